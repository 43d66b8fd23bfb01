"""The results of one attempt, as its run folder and its gate get them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from dynobox.engine.planning import Project
from dynobox.engine.resume import Earlier, run_earlier, run_overwritten
from dynobox.gate.checkouts import of_the_plans_commit
from dynobox.gate.verdict import already_fails, gate
from dynobox.records.plan import PlannedTier, PlannedTrial, together
from dynobox.records.results import Attempt, Outcome, TrialResult
from dynobox.records.status import Status, Verdict
from dynobox.store.attempts import sound_label
from dynobox.store.folder import RunFolder


class Ledger:
    def __init__(
        self,
        project: Project,
        folder: RunFolder,
        shard: int | None,
        attempt: int,
        replaces: Sequence[Attempt],
        baseline: Sequence[TrialResult] | None,
    ) -> None:
        self._project, self._plan, self._folder = project, project.plan, folder
        self._replaces, self._baseline = replaces, baseline
        self.attempt = attempt
        self.shard = shard if project.plan.shards > 1 else None
        # The only shard of a plan sees all that the gate will, except a baseline that it was not given.
        compares = any(_compared(tier) for tier in project.plan.tiers if not tier.not_run)
        self._view = shard if compares and not baseline else self.shard
        self.due = [trial for trial in project.plan.trials if self.shard in (None, trial.shard)]
        self.results: list[TrialResult] = []
        self.undone: dict[str, TrialResult] = {}  # what a resumed run replaces
        self._earlier = Earlier(project.uncommitted)
        self._started: tuple[str, ...] = ()

    def begin(self, *, resume: bool) -> list[PlannedTrial]:
        """Starts the run folder, and gives the trials that are still to run."""
        project, plan, path = self._project, self._plan, self._folder.path
        if resume:
            self._earlier = run_earlier(path, project, self.attempt)
        elif self.attempt > 1:
            self._earlier = run_overwritten(path, project, self.shard, self.attempt)
        earlier, due = self._earlier, {trial.id: trial for trial in self.due}
        again = _needed_again(self.due, earlier.done)
        done = (result for result in earlier.done if result.trial not in again)
        self.results = [result for result in done if due.pop(result.trial, None)]
        self.undone = {trial: result for trial, result in earlier.undone.items() if trial in due} | again
        self._started = self._starts(resume=resume)
        self._folder.write_plan(plan, self.results)
        self._folder.write_attempt(
            plan.id,
            self.shard,
            self.attempt,
            planned_on=plan.checkout,
            ran_on=project.checkout,
            uncommitted=earlier.uncommitted,
            started=self._started,
        )
        return list(due.values())

    def _starts(self, *, resume: bool) -> tuple[str, ...]:
        """A run that is resumed or tried again stays the run that it was."""
        label = sound_label(self._folder.path) if resume or self._earlier.attempts else None
        before = label.started if label and label.plan == self._plan.id else ()
        replaced = (start for each in self._lower(self._replaces) for start in each.started)
        own = () if resume and before else (datetime.now(UTC).isoformat(timespec="microseconds"),)
        return tuple(sorted({*before, *replaced, *own}))

    def _lower(self, attempts: Sequence[Attempt]) -> Sequence[Attempt]:
        plan = self._plan
        lower = [
            each
            for each in attempts
            if each.plan == plan.id and 0 < each.number < self.attempt and each.shard == self.shard
        ]
        return of_the_plans_commit(plan, lower)[0]

    def add(self, result: TrialResult) -> None:
        failure = self._earlier.failures.get(result.trial)
        if failure and result.status is Status.SKIPPED and not result.decided:
            self._folder.append(failure)  # a skip erases none, and a later gate has only this folder
        self._folder.append(result)
        self.results.append(result)

    def outcome(self, *tiers: str) -> Outcome:
        plan = self._plan
        own = Attempt(plan.id, self.shard, self.attempt, self.results, planned_on=plan.checkout)
        attempts = [
            *self._lower((*self._replaces, *self._earlier.attempts)),
            replace(own, started=self._started),
        ]
        return gate(plan, attempts, tiers=tiers, shard=self._view, baseline=self._baseline)

    def regressed(self, tier: PlannedTier) -> bool:
        """Whether a tier with `noRegression` fails, which shows only once it has ended."""
        return _compared(tier) and self.outcome(tier.name).tiers[tier.name].verdict is Verdict.FAILED

    def cannot_pass(self, tier: PlannedTier) -> bool:
        """Of a tier that has ended. With no baseline here, a later gate may still be given one."""
        lost = already_fails(self._plan, tier.name, self.results, self.shard)
        return lost or (bool(self._baseline) and self.regressed(tier))


def _needed_again(due: Sequence[PlannedTrial], done: Sequence[TrialResult]) -> dict[str, TrialResult]:
    """The passes of those whose sibling is still to run. No failure is given up."""
    results, again = {each.trial: each for each in done}, dict[str, TrialResult]()
    for group in together(due):
        ended = [results[each.id] for each in group if each.id in results]
        if len(ended) < len(group) and all(each.status is Status.PASSED for each in ended):
            again |= {each.trial: each for each in ended}
    return again


def _compared(tier: PlannedTier) -> bool:
    return bool(tier.gate and tier.gate.no_regression)
