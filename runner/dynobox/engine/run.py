"""One run, from its plan to its reports."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from dynobox import __version__
from dynobox.agent_clis.programs import find_programs
from dynobox.engine.budget import Budget
from dynobox.engine.planning import Project
from dynobox.engine.resume import Earlier, run_earlier
from dynobox.engine.retries import Results, with_retries
from dynobox.engine.scheduler import schedule
from dynobox.engine.scratch import scratch_folder
from dynobox.engine.signals import Signals
from dynobox.gate.checkouts import of_the_plans_commit
from dynobox.gate.verdict import already_fails, gate
from dynobox.plan.budgets import evenly
from dynobox.records.errors import ANY_FAULT, ExitCode
from dynobox.records.plan import PlannedTier, PlannedTrial, Skip
from dynobox.records.protocols import Backend
from dynobox.records.results import Attempt, Conditions, Outcome, TrialResult
from dynobox.records.status import SkipKind, Verdict
from dynobox.report.base import Reporter
from dynobox.report.registry import end_all
from dynobox.store.folder import RunFolder
from dynobox.trial.result import run_trial
from dynobox.trial.runtime import Keep, Runtime, Stop
from dynobox.trial.steps import milliseconds_since

if TYPE_CHECKING:
    from dynobox.engine.early import EarlyStops


@dataclass(frozen=True, slots=True)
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
        self._conditions = _conditions(project)
        self._stop = Stop()
        self._signals = Signals(self._stop, options.deadline)
        self._shard = options.shard if project.plan.shards > 1 else None
        self._due = [trial for trial in project.plan.trials if self._shard in (None, trial.shard)]
        self._results: list[TrialResult] = []
        self._undone: Mapping[str, TrialResult] = {}  # what a resumed run replaces
        self._late_fault: BaseException | None = None

    def execute(self) -> Outcome:
        began = time.monotonic()
        with self._signals.handled(), closing(self._folder):
            self._run_tiers(self._begin())
            outcome = replace(self._gated(), duration_ms=milliseconds_since(began))
            self._folder.write_gate(outcome)
            end_all(self._reporters, outcome)
        if self._late_fault:
            raise self._late_fault
        return outcome

    def _view(self) -> int | None:
        """The only shard of a plan sees all that the gate will, except a baseline that it was not given."""
        compares = any(tier.gate and tier.gate.no_regression for tier in self._plan.tiers if not tier.not_run)
        return self._options.shard if compares and not self._options.baseline else self._shard

    def exit_code(self, outcome: Outcome) -> int:
        red = outcome.verdict is Verdict.FAILED
        return self._signals.exit_code or (ExitCode.FAILED if red else ExitCode.PASSED)

    def _gated(self, *tiers: str) -> Outcome:
        plan, options = self._plan, self._options
        attempt = Attempt(plan.id, self._shard, options.attempt, self._results, planned_on=plan.checkout)
        earlier = (
            each
            for each in options.replaces
            if each.plan == plan.id and 0 < each.number < attempt.number and each.shard == self._shard
        )
        attempts = [*of_the_plans_commit(plan, list(earlier))[0], attempt]
        return gate(plan, attempts, tiers=tiers, shard=self._view(), baseline=options.baseline)

    def _regressed(self, tier: PlannedTier) -> bool:
        """That shows only once a tier has ended."""
        compared = tier.gate and tier.gate.no_regression and not self._stop.requested
        return bool(compared) and self._gated(tier.name).tiers[tier.name].verdict is Verdict.FAILED

    def _early_stops(self) -> "EarlyStops | None":
        options = self._options
        if not (
            options.may_stop and (options.fail_fast or any(tier.stop_early for tier in self._plan.tiers))
        ):
            return None
        from dynobox.engine.early import EarlyStops

        return EarlyStops(self._plan, self._results, options.attempt, fail_fast=options.fail_fast)

    def _begin(self) -> list[PlannedTrial]:
        """Starts the run folder, and gives the trials that are still to run."""
        plan, attempt = self._plan, self._options.attempt
        due = {trial.id: trial for trial in self._due}
        project = self._project
        earlier = (
            run_earlier(self._folder.path, project, attempt)
            if self._options.resume
            else Earlier(project.uncommitted)
        )
        self._results = [result for result in earlier.done if due.pop(result.trial, None)]
        self._undone = {trial: result for trial, result in earlier.undone.items() if trial in due}
        self._folder.write_plan(plan, self._results)
        self._folder.write_attempt(
            plan.id,
            self._shard,
            attempt,
            planned_on=plan.checkout,
            ran_on=project.checkout,
            uncommitted=earlier.uncommitted,
        )
        return list(due.values())

    def _run_tiers(self, trials: Sequence[PlannedTrial]) -> None:
        by_tier = defaultdict(list)
        for trial in trials:
            by_tier[trial.cell.tier].append(trial)
        failed: set[str] = set()
        needed = {name for tier in self._plan.tiers for name in tier.needs}
        stops = self._early_stops()
        with self.runtime(trials) as runtime:
            for reporter in self._reporters:
                reporter.begin(self._plan, self._due)
                for result in self._results:
                    reporter.finished(result)
            for tier in self._plan.tiers:
                due = by_tier[tier.name]
                unmet = next((name for name in tier.needs if name in failed), None)
                if unmet and not self._stop.requested:
                    skip = Skip(SkipKind.NEEDS, f"it needs the tier '{unmet}', which failed")
                    due = [replace(trial, skip=trial.skip or skip) for trial in due]
                self._run_tier(tier, due, runtime, stops)
                if stops and self._options.fail_fast and self._regressed(tier):
                    stops.failed(tier.name)
                if tier.name in needed and (
                    unmet or already_fails(self._plan, tier.name, self._results, self._shard)
                ):
                    failed.add(tier.name)

    def _run_tier(
        self, tier: PlannedTier, trials: Sequence[PlannedTrial], runtime: Runtime, stops: "EarlyStops | None"
    ) -> None:
        limits = [limit for limit in (self._options.jobs, tier.concurrency) if limit]
        jobs = min(limits, default=os.cpu_count() or 1)
        runtime = replace(runtime, conditions=replace(runtime.conditions, concurrency=jobs))

        def run(trial: PlannedTrial) -> TrialResult:
            return run_trial(trial, self._project.scenario(trial.cell), runtime)

        def started(trial: PlannedTrial) -> None:
            for reporter in self._reporters:
                reporter.started(trial)

        budget = None
        if tier.budget_usd is not None:
            limit = tier.shard_budgets_usd[self._shard - 1] if self._shard else tier.budget_usd
            paid = (*self._results, *self._undone.values())
            budget = Budget(limit, (each for each in paid if each.cell.tier == tier.name))
            trials = evenly(trials, self._shard or 1)
        elif stops:
            trials = stops.in_order(tier, trials)

        def refusal(trial: PlannedTrial) -> Skip | None:
            return (stops.refusal(trial) if stops else None) or (budget.refusal(trial) if budget else None)

        def once(due: Sequence[PlannedTrial]) -> Results:
            with closing(schedule(due, run, started, jobs, self._stop, budget, refusal)) as ends:
                for ended in ends:
                    yield replace(
                        ended,
                        plan=self._plan.id,
                        shard=self._shard or ended.shard,
                        attempt=self._options.attempt,
                        conditions=ended.conditions if ended.conditions.runner else runtime.conditions,
                    )

        retries = self._project.suite.config.tiers[tier.name].retries.provider
        with closing(with_retries(trials, once, retries, self._undone, runtime, refusal)) as results:
            for result in results:
                self._folder.append(result)
                self._results.append(result)
                if stops:
                    stops.add(result)
                for reporter in self._reporters:
                    reporter.finished(result)

    @contextmanager
    def runtime(self, trials: Sequence[PlannedTrial]) -> Iterator[Runtime]:
        project, options, programs = self._project, self._options, {}
        declared, cached = project.suite.config.harnesses, {}
        containing = {name for name, backend in project.backends.items() if backend.contains_trial}
        contained = [each for each in trials if each.cell.backend in containing]
        on_host = [each for each in trials if each.cell.backend not in containing]
        with self._signals.abandoning():
            programs = find_programs(on_host, project.harnesses, declared, self._env, fetch=options.install)
            cached = find_programs(
                contained, project.harnesses, declared, self._env, fetch=options.install, cache_only=True
            )
        with ExitStack() as stack:
            runtime = Runtime(
                project.suite,
                project.harnesses,
                project.backends,
                programs,
                self._env,
                stack.enter_context(scratch_folder(project.suite.root)),
                self._folder,
                self._conditions,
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


def _conditions(project: Project) -> Conditions:
    system = os.uname()
    host = f"{system.sysname} {system.machine}, {os.cpu_count()} cores"
    dirty = "-dirty" if project.uncommitted.edited else ""
    commit = project.checkout.commit + dirty if project.checkout else None
    return Conditions(runner=__version__, commit=commit, host=host)
