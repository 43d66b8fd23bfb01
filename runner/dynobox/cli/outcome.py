"""Writes and reports an outcome that was gated from stored results, as `gate` and `judge` do."""

import os
import shutil
from collections.abc import Sequence
from contextlib import closing

import click

from dynobox.cli.save_run import Save
from dynobox.records.errors import ExitCode
from dynobox.records.results import Attempt, Outcome
from dynobox.records.status import Verdict
from dynobox.redaction.secrets import Secrets
from dynobox.report.base import Format, Reporter, Verbosity
from dynobox.report.registry import end_all, reporters
from dynobox.store.attempts import copy_evidence, is_gate_output
from dynobox.store.folder import EVIDENCE, RunFolder


def publish(
    outcome: Outcome,
    attempts: Sequence[Attempt],
    folder: RunFolder,
    reporter: Format,
    added: Sequence[type[Reporter]] = (),
    *,
    quiet: bool,
    save: Save | None = None,
) -> None:
    """Ends the command with the outcome's exit code."""
    if is_gate_output(folder.path):
        shutil.rmtree(folder.path / EVIDENCE, ignore_errors=True)
    with closing(folder):
        # First, so that no later gate can take these results for a shard's.
        rejudged = outcome.command == "judge"
        folder.write_attempt(
            outcome.plan.id, None, 1, merged=True, started=outcome.started, rejudged=rejudged
        )
        folder.write_plan(outcome.plan, outcome.results)
        copy_evidence(outcome.results, attempts, folder.path)
        folder.write_gate(outcome)
    due = [trial for trial in outcome.plan.trials if trial.cell.tier in outcome.tiers]
    verbosity: Verbosity = "quiet" if quiet else "normal"
    listeners = reporters(folder, os.environ, added, format=reporter, verbosity=verbosity)
    for listener in listeners:
        listener.begin(outcome.plan, due)
        for result in outcome.results:
            listener.finished(result)
    end_all(listeners, outcome)
    if save:
        save(outcome, Secrets.among(os.environ.items()))
    click.get_current_context().exit(
        ExitCode.FAILED if outcome.verdict is Verdict.FAILED else ExitCode.PASSED
    )
