"""Decides, from every attempt of every shard, the one result that counts for each trial."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from dynobox.gate.damage import Damage
from dynobox.gate.flaky import lasts, outlives_a_skip
from dynobox.gate.known import unexpected_pass
from dynobox.gate.skips import confirmed_unaffected, doubted_outage, forbidden_skip
from dynobox.gate.spend import in_place_of
from dynobox.gate.statistics import score
from dynobox.records.plan import GateRules, Plan, PlannedClaim, PlannedTrial
from dynobox.records.results import Attempt, Claim, TrialResult, unjudged
from dynobox.records.status import Status


class Merged:
    def __init__(self, plan: Plan, attempts: Sequence[Attempt]) -> None:
        self._plan = plan
        self._planned = {trial.id: trial for trial in plan.trials}
        self._rules = {tier.name: tier.gate or GateRules() for tier in plan.tiers}
        self._spared = confirmed_unaffected(plan)  # these need no result
        self._latest = _Latest(plan, attempts)
        self._all: dict[str, list[TrialResult]] = defaultdict(list)  # of every attempt
        self._found: dict[str, TrialResult] = {}  # those that count
        self._failed_earlier: set[str] = set()
        self.overruled: dict[str, TrialResult] = {}  # skips that left an earlier failure standing
        self.standing: set[str] = set()  # trials whose failure no re-run may replace
        self.doubted: dict[str, str] = {}  # why each `provider` skip that is not believed is not
        self.damage = Damage(plan, self._spared)

        strays = [self._take(attempt) for attempt in attempts]
        awaited = (trial for trial in plan.trials if trial.id not in self._spared)
        short = {trial.shard for trial in awaited if trial.id not in self._found}
        for attempt, stray in zip(attempts, strays, strict=True):
            if not self._latest.replaces(attempt):
                lacks_one = bool(short) if attempt.shard is None else attempt.shard in short
                self.damage.look_at(attempt, stray, short=lacks_one)
        self._found = {trial: self._or_lasting(self._unless_a_skip(x)) for trial, x in self._found.items()}

    def result(self, trial: PlannedTrial) -> TrialResult:
        if trial.id in self._spared:
            return self._left_out(trial)
        found = self._found.get(trial.id) or replace(
            unjudged(trial, Status.MISSING), plan=self._plan.id, attempt=self._latest.of(trial.shard) or 1
        )
        others = [each for each in self._all.get(trial.id, ()) if each is not found]
        return in_place_of(found, others) if others else found

    def flaky(self, result: TrialResult) -> bool:
        replaced = result.trial in self._failed_earlier and not result.status.failed
        return replaced or result.trial in self.standing

    def replaced(self, result: TrialResult) -> TrialResult:
        """The last failure of a flaky trial."""
        failures = (each for each in self._all[result.trial] if each.status.failed)
        return result if result.status.failed else max(failures, key=lambda each: each.attempt)

    def _take(self, attempt: Attempt) -> int:
        """Gives the number of results that are not this plan's."""
        if attempt.plan != self._plan.id:
            return len(attempt.results)
        strays = 0
        for result in attempt.results:
            trial = self._planned.get(result.trial)
            if trial is None or not self._as_planned(result, trial):
                strays += 1
                continue
            self._all[trial.id].append(result)
            if attempt.number < self._latest.of(attempt.shard or trial.shard):
                if result.status.failed:
                    self._failed_earlier.add(trial.id)
                continue
            if why := doubted_outage(result, trial):
                self.doubted[trial.id] = why
            if (rival := self._found.get(trial.id)) is None or self._harm(result) > self._harm(rival):
                self._found[trial.id] = result
        return strays

    def _as_planned(self, result: TrialResult, trial: PlannedTrial) -> bool:
        return (
            result.plan == self._plan.id
            and result.cell == trial.cell
            and result.iteration == trial.iteration
            and result.unaffected == (trial.id in self._spared)
            and len(result.claims) == len(trial.claims)
            and all(map(_same_claim, result.claims, trial.claims))
        )

    def _unless_a_skip(self, found: TrialResult) -> TrialResult:
        """An earlier failure takes its place. `decided` stays, since it is confirmed for a failure too."""
        if found.status is not Status.SKIPPED or found.decided:
            return found
        if not (failures := list(filter(outlives_a_skip, self._all[found.trial]))):
            return found
        self.overruled[found.trial] = found
        return max(failures, key=lambda each: (self._harm(each), each.attempt))

    def _or_lasting(self, found: TrialResult) -> TrialResult:
        """An earlier failure that no re-run clears takes its place, if that is worse."""
        if found.trial not in self._failed_earlier:
            return found
        lasting = (each for each in self._all[found.trial] if lasts(each, self._rules[each.cell.tier]))
        if (worst := max((found, *lasting), key=self._harm)) is not found:
            self.standing.add(found.trial)
        return worst

    def _left_out(self, trial: PlannedTrial) -> TrialResult:
        """Made from the plan. A shard can only add where it ran."""
        made = replace(unjudged(trial, Status.SKIPPED, skip=trial.skip), plan=self._plan.id)
        told = self._found.get(trial.id, made)
        return replace(made, attempt=told.attempt, conditions=told.conditions)

    def _harm(self, result: TrialResult) -> tuple[bool | Fraction, ...]:
        """Orders two results of one trial by what they do to the gate."""
        status = result.status
        return (
            status in (Status.MISSING, Status.INTERRUPTED),
            forbidden_skip(result, self._rules[result.cell.tier]),
            bool(result.critical_misses),
            bool(result.cell.expect_fail) and status.failed and not result.failed_as_expected,
            unexpected_pass(result),
            status in (Status.SETUP_FAILED, Status.HARNESS_FAILED),
            status is not Status.PASSED and status is not Status.SKIPPED,
            status is Status.SKIPPED,
            -(score([result]) or Fraction(0)) if status.judged else Fraction(0),
        )


class _Latest:
    """The number of each shard's last attempt. An attempt with no shard is one of them all."""

    def __init__(self, plan: Plan, attempts: Sequence[Attempt]) -> None:
        self._highest: dict[int | None, int] = defaultdict(int)
        for attempt in attempts:
            if attempt.plan == plan.id:
                self._highest[attempt.shard] = max(self._highest[attempt.shard], attempt.number)
        self._lowest = min(map(self.of, range(1, plan.shards + 1)), default=0)

    def of(self, shard: int) -> int:
        return max(self._highest[shard], self._highest[None])

    def replaces(self, attempt: Attempt) -> bool:
        return 0 < attempt.number < (self._lowest if attempt.shard is None else self.of(attempt.shard))


def _same_claim(claim: Claim, planned: PlannedClaim) -> bool:
    """A result's label is redacted, so it may differ from the plan's."""
    return claim.planned == planned or replace(claim.planned, label=planned.label) == planned
