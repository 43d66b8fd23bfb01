"""What the gate, or one shard, sees of each tier."""

from collections.abc import Sequence

from dynobox.frozen import frozen
from dynobox.gate.spared import spared_counts
from dynobox.records.plan import Plan, PlannedTier, PlannedTrial
from dynobox.records.results import TrialResult, grouped


@frozen
class TierView:
    tier: PlannedTier
    trials: Sequence[PlannedTrial]  # of every shard
    results: Sequence[TrialResult]  # one for each trial that is due
    open: Sequence[PlannedTrial]  # those that are assumed to pass, as on other shards
    spared: int  # as `spared.py` counts them
    shard: int | None  # None for the whole gate
    shards: int


def tier_views(plan: Plan, due: Sequence[TrialResult], shard: int | None) -> list[TierView]:
    trials = grouped(plan.trials, lambda each: each.cell.tier)
    results, spared = grouped(due, lambda each: each.cell.tier), spared_counts(plan)

    def view(tier: PlannedTier) -> TierView:
        own = trials.get(tier.name, [])
        elsewhere = [each for each in own if shard not in (None, each.shard) and not each.unaffected]
        return TierView(
            tier, own, results.get(tier.name, []), elsewhere, spared.get(tier.name, 0), shard, plan.shards
        )

    return list(map(view, plan.tiers))
