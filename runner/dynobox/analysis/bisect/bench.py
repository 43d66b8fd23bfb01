"""Runs the chosen trials on one release at a time, each in a run folder of its own."""

import os
import shutil
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from dynobox.analysis.bisect.releases import borrowed
from dynobox.analysis.bisect.symptoms import place_of
from dynobox.engine.planning import Project
from dynobox.engine.run import Run, RunOptions
from dynobox.frozen import frozen
from dynobox.plan.build import digest
from dynobox.records.errors import DynoboxError
from dynobox.records.plan import Cell, GateRules, Plan, PlannedTrial
from dynobox.records.protocols import Harness
from dynobox.records.results import TrialResult, grouped
from dynobox.report.registry import file_reporters
from dynobox.store.folder import RunFolder


@frozen
class Tried:
    version: str
    plan: Plan
    results: dict[Cell, list[TrialResult]] = field(default_factory=dict)  # by `place_of`
    folder: Path | None = None  # None if nothing ran
    why_not: str = ""


def about_the_cli(trials: Sequence[PlannedTrial]) -> list[PlannedTrial]:
    """A `run` scenario starts no CLI, and a control is meant to fail."""
    return [each for each in trials if each.cell.harness and not each.cell.baseline]


@dataclass
class Bench:
    plan_on: Callable[[str], Project]  # given a version
    cli: Harness
    options: RunOptions
    out: Path
    live: bool
    runs: int = 0
    trials: int = 0

    def run(self, version: str, places: Collection[Cell] | None = None) -> Tried:
        project = self.plan_on(version)
        project = replace(project, plan=self._narrowed(project.plan, places))
        if not project.plan.trials:
            return Tried(version, project.plan, why_not="the suite excludes the scenarios on this release")
        with ExitStack() as stack:
            try:
                env = stack.enter_context(borrowed(self.cli, version, os.environ))
            except DynoboxError as error:
                return Tried(version, project.plan, why_not=str(error))
            folder = self.out / version
            run = Run(project, self.options, RunFolder(folder), file_reporters(folder), env)
            with project.redacting_errors():
                outcome = run.execute()
        if (code := run.exit_code(outcome)) > 128:
            shutil.rmtree(folder)
            raise SystemExit(code)
        self.runs += 1
        self.trials += sum(each.has_findings for each in outcome.results)
        return Tried(version, project.plan, grouped(outcome.results, lambda x: place_of(x.cell)), folder)

    def _narrowed(self, plan: Plan, places: Collection[Cell] | None) -> Plan:
        """Every trial runs: no tier waits for another, or stops early."""
        allowed = (each for each in about_the_cli(plan.trials) if self.live or not each.live)
        trials = tuple(each for each in allowed if places is None or place_of(each.cell) in places)
        used = {each.cell.tier for each in trials}
        tiers = tuple(
            replace(each, gate=GateRules(), needs=(), stop_early=False)
            for each in plan.tiers
            if each.name in used
        )
        identity = digest(plan.id, *(each.id for each in trials))
        return replace(plan, id=identity, tiers=tiers, trials=trials, problems=())
