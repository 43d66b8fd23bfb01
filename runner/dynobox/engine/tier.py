"""Runs the trials of one tier within its limits: jobs, budget, early stops and retries."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from dynobox.engine.budget import Budget
from dynobox.engine.ledger import Ledger
from dynobox.engine.planning import Project
from dynobox.engine.retries import Results, with_retries
from dynobox.engine.scheduler import schedule
from dynobox.plan.budgets import evenly
from dynobox.records.plan import PlannedTier, PlannedTrial, Skip, together
from dynobox.records.results import TrialResult, unjudged
from dynobox.records.status import Status
from dynobox.trial.result import run_trial
from dynobox.trial.runtime import Runtime
from dynobox.trial.siblings import Siblings

if TYPE_CHECKING:
    from dynobox.engine.early import EarlyStops


class TierRun:
    def __init__(
        self,
        project: Project,
        tier: PlannedTier,
        runtime: Runtime,
        ledger: Ledger,
        stops: "EarlyStops | None",
        jobs: int | None,
        started: Callable[[PlannedTrial], None],
    ) -> None:
        self._project, self._tier, self._ledger = project, tier, ledger
        self._stops, self._started = stops, started
        self._jobs = min(filter(None, (jobs, tier.concurrency)), default=os.cpu_count() or 1)
        self._runtime = replace(runtime, conditions=replace(runtime.conditions, concurrency=self._jobs))
        self._budget = _budget(tier, ledger)
        groups = together(each for each in ledger.due if each.group and each.cell.tier == tier.name)
        self._groups = {group[0].group: [each.id for each in group] for group in groups}

    def results(self, trials: Sequence[PlannedTrial]) -> Results:
        """One for each trial, as it ends."""
        if self._budget:
            trials = evenly(trials, self._ledger.shard or 1)
        elif self._stops:
            trials = self._stops.in_order(self._tier, trials)
        retries = self._project.suite.config.tiers[self._tier.name].retries.provider
        return with_retries(trials, self._round, retries, self._ledger.undone, self._runtime, self._refusal)

    def _round(self, trials: Sequence[PlannedTrial]) -> Results:
        runtime, ledger = self._runtime, self._ledger
        due, siblings = {each.id for each in trials}, dict[str, Siblings]()
        for group in self._groups.values():
            siblings |= dict.fromkeys(group, Siblings(group, runtime.scratch))

        def run(trial: PlannedTrial) -> TrialResult:
            if absent := [each for each in self._groups.get(trial.group, ()) if each not in due]:
                why = f"it cannot run without its sibling {absent[0]}, whose earlier failure stands"
                return unjudged(trial, Status.INTERRUPTED, why=why)
            return run_trial(trial, self._project.scenario(trial.cell), runtime, siblings.get(trial.id))

        ends = schedule(trials, run, self._started, self._jobs, runtime.stop, self._budget, self._refusal)
        with closing(ends):
            for ended in ends:
                if ended.trial in siblings:
                    siblings[ended.trial].end(ended, stopped=bool(runtime.stop.requested))
                yield replace(
                    ended,
                    plan=self._project.plan.id,
                    shard=ledger.shard or ended.shard,
                    attempt=ledger.attempt,
                    conditions=ended.conditions if ended.conditions.runner else runtime.conditions,
                )

    def _refusal(self, trial: PlannedTrial) -> Skip | None:
        decided = self._stops.refusal(trial) if self._stops else None
        count = len(self._groups.get(trial.group, ())) or 1
        return decided or (self._budget.refusal(trial, count) if self._budget else None)


def _budget(tier: PlannedTier, ledger: Ledger) -> Budget | None:
    if tier.budget_usd is None:
        return None
    limit = tier.shard_budgets_usd[ledger.shard - 1] if ledger.shard else tier.budget_usd
    paid = (*ledger.results, *ledger.undone.values())
    return Budget(limit, (each for each in paid if each.cell.tier == tier.name))
