"""One run, from its plan to its reports."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from dynobox.engine.host import Programs, conditions_of, programs_for
from dynobox.engine.ledger import Ledger
from dynobox.engine.planning import Project
from dynobox.engine.scratch import scratch_folder
from dynobox.engine.signals import Signals
from dynobox.engine.tier import TierRun
from dynobox.frozen import frozen
from dynobox.records.errors import ANY_FAULT, ExitCode
from dynobox.records.plan import PlannedTier, PlannedTrial, Skip
from dynobox.records.protocols import Backend
from dynobox.records.results import Attempt, Outcome, TrialResult, grouped
from dynobox.records.status import SkipKind, Verdict
from dynobox.report.base import Reporter
from dynobox.report.registry import end_all
from dynobox.store.folder import RunFolder
from dynobox.trial.runtime import Keep, Runtime, Stop
from dynobox.trial.steps import milliseconds_since

if TYPE_CHECKING:
    from dynobox.engine.early import EarlyStops


@frozen
class RunOptions:
    jobs: int | None = None
    install: bool = False
    keep: Keep = "failed"
    debug: bool = False
    shard: int | None = None
    attempt: int = 1
    deadline: float | None = None
    resume: bool = False
    baseline: Sequence[TrialResult] | None = None
    replaces: Sequence[Attempt] = ()
    may_stop: bool = False  # whether `stopEarly` and `fail_fast` count; an analysis needs every result
    fail_fast: bool = False


class Run:
    def __init__(
        self,
        project: Project,
        options: RunOptions,
        folder: RunFolder,
        reporters: Sequence[Reporter],
        env: Mapping[str, str],
    ) -> None:
        self._project = project
        self._plan = project.plan
        self._options = options
        self._folder = folder
        self._reporters = reporters
        self._env = dict(env)
        self._stop = Stop()
        self._signals = Signals(self._stop, options.deadline)
        self._ledger = Ledger(
            project, folder, options.shard, options.attempt, options.replaces, options.baseline
        )
        self._late_fault: BaseException | None = None

    def execute(self) -> Outcome:
        began = time.monotonic()
        with self._signals.handled(), closing(self._folder):
            trials = self._ledger.begin(resume=self._options.resume)
            with self.runtime(trials) as runtime:
                for reporter in self._reporters:
                    reporter.begin(self._plan, self._ledger.due)
                    for result in self._ledger.results:
                        reporter.finished(result)
                self._run_tiers(trials, runtime)
            outcome = replace(self._ledger.outcome(), duration_ms=milliseconds_since(began))
            self._folder.write_gate(outcome)
            end_all(self._reporters, outcome)
        if self._late_fault:
            raise self._late_fault
        return outcome

    def exit_code(self, outcome: Outcome) -> int:
        red = outcome.verdict is Verdict.FAILED
        return self._signals.exit_code or (ExitCode.FAILED if red else ExitCode.PASSED)

    def _run_tiers(self, trials: Sequence[PlannedTrial], runtime: Runtime) -> None:
        by_tier = grouped(trials, lambda each: each.cell.tier)
        needed = {name for tier in self._plan.tiers for name in tier.needs}
        failed: set[str] = set()
        stops = self._early_stops()
        for tier in self._plan.tiers:
            due = by_tier.get(tier.name, [])
            unmet = next((name for name in tier.needs if name in failed), None)
            if unmet and not self._stop.requested:
                skip = Skip(SkipKind.NEEDS, f"it needs the tier '{unmet}', which failed")
                due = [replace(trial, skip=trial.skip or skip) for trial in due]
            self._run_tier(tier, due, runtime, stops)
            if (
                stops
                and self._options.fail_fast
                and not self._stop.requested
                and self._ledger.regressed(tier)
            ):
                stops.failed(tier.name)
            if tier.name in needed and (unmet or self._ledger.cannot_pass(tier)):
                failed.add(tier.name)

    def _early_stops(self) -> "EarlyStops | None":
        options = self._options
        asked = options.fail_fast or any(tier.stop_early for tier in self._plan.tiers)
        if not (asked and options.may_stop):
            return None
        from dynobox.engine.early import EarlyStops

        return EarlyStops(self._plan, self._ledger.results, options.attempt, fail_fast=options.fail_fast)

    def _run_tier(
        self, tier: PlannedTier, trials: Sequence[PlannedTrial], runtime: Runtime, stops: "EarlyStops | None"
    ) -> None:
        run = TierRun(self._project, tier, runtime, self._ledger, stops, self._options.jobs, self._started)
        with closing(run.results(trials)) as results:
            for result in results:
                self._ledger.add(result)
                if stops:
                    stops.add(result)
                for reporter in self._reporters:
                    reporter.finished(result)

    def _started(self, trial: PlannedTrial) -> None:
        for reporter in self._reporters:
            reporter.started(trial)

    @contextmanager
    def runtime(self, trials: Sequence[PlannedTrial]) -> Iterator[Runtime]:
        project, options = self._project, self._options
        programs: Programs = {}
        cached: Programs = {}
        with self._signals.abandoning():
            programs, cached = programs_for(project, trials, self._env, fetch=options.install)
        with ExitStack() as stack:
            runtime = Runtime(
                project.suite,
                project.harnesses,
                project.backends,
                programs,
                self._env,
                stack.enter_context(scratch_folder(project.suite.root)),
                self._folder,
                conditions_of(project),
                options.keep,
                options.debug,
                project.parts.instruments,
                stop=self._stop,
                cached_programs=cached,
            )
            for backend in project.backends.values():
                stack.callback(self._close, backend)
            stack.callback(runtime.shared.close)
            yield runtime

    def _close(self, backend: Backend) -> None:
        try:
            backend.close()
        except ANY_FAULT as error:  # the trials are over, so their reports are written first
            self._late_fault = error


def results_of(project: Project, options: RunOptions, out: Path) -> Sequence[TrialResult]:
    run = Run(project, options, RunFolder(out), (), os.environ)
    outcome = run.execute()
    if (code := run.exit_code(outcome)) > 128:
        raise SystemExit(code)
    return outcome.results
