"""Puts every trial of a plan into exactly one shard."""

import heapq
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from dynobox.plan import budgets
from dynobox.plan.build import digest
from dynobox.records.plan import Plan, PlannedShard, PlannedTier, PlannedTrial
from dynobox.records.results import TrialResult
from dynobox.records.source import Problem, Source

Labels = tuple[str, ...]


def cell_key(trial_id: str) -> str:
    return trial_id.rpartition(".")[0]


def timings_of(results: Iterable[TrialResult]) -> dict[str, int]:
    """The median milliseconds of each cell that really ran."""
    samples = defaultdict(list)
    for result in results:
        if result.status.judged:
            samples[cell_key(result.trial)].append(max(result.duration_ms, 1))
    return {key: statistics.median_high(times) for key, times in samples.items()}


def runner_kinds(plan: Plan) -> list[Labels]:
    return sorted({tier.runs_on for tier in plan.tiers if not tier.not_run}) or [()]


def sharded(plan: Plan, count: int, timings: Mapping[str, int] | None = None) -> Plan:
    """Longest first, each to the emptiest shard. Without timings that balances by count."""
    weights, timed = _weights(plan.trials, timings or {})
    kinds, warnings = runner_kinds(plan), plan.warnings
    labels = {tier.name: tier.runs_on for tier in plan.tiers}
    if len(kinds) > count:
        if count > 1:
            message = f"runsOn is ignored: {len(kinds)} kinds of runner need as many shards"
            warnings += (Problem(Source(plan.request.path), message),)
        kinds, labels = [()], dict.fromkeys(labels, ())
    groups: dict[Labels, list[int]] = {kind: [] for kind in kinds}
    siblings: dict[object, list[int]] = defaultdict(list)  # the first is dealt for them all
    for index, trial in enumerate(plan.trials):
        if key := trial.group:
            siblings[key].append(index)
        if key and (first := siblings[key][0]) != index:
            weights[first] += weights[index]
        else:
            groups[labels[trial.cell.tier]].append(index)
    counts = _shard_counts([sum(weights[index] for index in group) for group in groups.values()], count)
    placed, layout = list(plan.trials), list[PlannedShard]()
    for (kind, group), share in zip(groups.items(), counts, strict=True):
        loads = [(0, 0, len(layout) + offset + 1) for offset in range(share)]
        # Equal trials are dealt variant by variant and cell by cell, so that each spreads over the shards.
        group.sort(
            key=lambda i: (-weights[i], placed[i].cell.tier, placed[i].cell.variant or "", placed[i].id)
        )
        for index in group:
            load, size, shard = loads[0]
            heapq.heapreplace(loads, (load + weights[index], size + 1, shard))
            for each in siblings.get(placed[index].group, (index,)):
                if shard != placed[each].shard:
                    placed[each] = replace(placed[each], shard=shard)
        loads.sort(key=lambda each: each[2])
        layout += (PlannedShard(kind, load if timed else None) for load, _, _ in loads)
    tiers = tuple(_budgeted(tier, placed, count) for tier in plan.tiers)
    return replace(
        plan,
        tiers=tiers,
        id=digest(plan.id, count),
        shards=count,
        trials=tuple(placed),
        layout=tuple(layout),
        warnings=warnings,
    )


def _budgeted(tier: PlannedTier, trials: Sequence[PlannedTrial], count: int) -> PlannedTier:
    if tier.budget_usd is None:
        return tier
    own = (trial for trial in trials if trial.cell.tier == tier.name)
    return replace(tier, shard_budgets_usd=budgets.shares(tier.budget_usd, own, count))


def _weights(trials: Sequence[PlannedTrial], timings: Mapping[str, int]) -> tuple[list[int], bool]:
    known = [0 if trial.skip else timings.get(cell_key(trial.id)) for trial in trials]
    measured = [each for each in known if each]
    typical = statistics.median_high(measured or [1])
    return [typical if each is None else each for each in known], bool(measured)


def _shard_counts(totals: Sequence[int], count: int) -> list[int]:
    """One shard for each kind of runner, and each further one to the kind whose shards are fullest."""
    shares = [1] * len(totals)
    for _ in range(count - len(totals)):
        shares[max(range(len(totals)), key=lambda index: totals[index] / shares[index])] += 1
    return shares
