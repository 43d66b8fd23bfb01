"""`--changed`, as `run`, `check` and `plan` take it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import click

from dynobox.analysis.forecast import with_savings
from dynobox.analysis.runs import earlier_results
from dynobox.engine.latest import RUNS
from dynobox.engine.planning import Project
from dynobox.records.results import TrialResult

_RECENT_RUNS = 20

changed_option = click.option(
    "--changed", metavar="REF", help="Run only the scenarios that the changes since this git ref affect."
)


def estimated(project: Project, earlier: Iterable[TrialResult] | None) -> Project:
    """With the time and cost of what it leaves out, by `earlier` or else by the latest runs here."""
    return replace(project, plan=with_savings(project.plan, earlier or _recent()))


def _recent() -> Iterator[TrialResult]:
    for folder in sorted(RUNS.glob("*/"))[-_RECENT_RUNS:]:
        yield from earlier_results(folder)
