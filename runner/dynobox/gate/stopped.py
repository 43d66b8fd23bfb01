"""A tier with `decided` skips, as the gate sees it once it has worked out their grounds again."""

from collections.abc import Sequence
from dataclasses import dataclass

from dynobox.gate.certainty import Outlook
from dynobox.gate.rules import rerun
from dynobox.gate.skips import checked_stop
from dynobox.records.plan import Plan, PlannedTier, PlannedTrial
from dynobox.records.results import EarlyStop, TrialResult, unjudged
from dynobox.records.status import Status
from dynobox.text import counted


@dataclass(frozen=True, slots=True)
class Stopped:
    stop: EarlyStop
    results: Sequence[TrialResult]  # with the skips that the plan has for the open trials
    unrun: Sequence[PlannedTrial]  # the other open ones
    again: str

    def reasons(self, *, explained: bool) -> list[str]:
        """`explained`: a rule has named the failure already."""
        trials = counted(self.stop.skipped, "trial")
        if self.stop.why == "fail-fast":
            return [f"--fail-fast left {trials} of it unrun; mend what failed, then {self.again}"]
        if self.stop.why == "unconfirmed":
            return [
                f"{trials} skipped as decided, which the gate cannot confirm from these results; {self.again}"
            ]
        if self.stop.why == "lost" and not explained:
            return [f"it would fail however the {trials} that it left out had ended"]
        return []


def stopped(
    plan: Plan,
    tier: PlannedTier,
    results: Sequence[TrialResult],
    elsewhere: Sequence[PlannedTrial],
    spared: int,
) -> Stopped:
    trials = [each for each in plan.trials if each.cell.tier == tier.name]
    certain = Outlook(tier.gate, trials, results, spared).verdict if tier.gate else None
    left = {each.trial: each.shard for each in results if each.decided}
    unrun = [*elsewhere, *(each for each in trials if each.id in left)]
    return Stopped(
        checked_stop(tier, results, certain),
        [*results, *(unjudged(each, Status.SKIPPED, skip=each.skip) for each in unrun if each.skip)],
        [each for each in unrun if not each.skip],
        rerun(left.values(), plan.shards),
    )
