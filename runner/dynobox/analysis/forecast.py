"""What a plan is likely to cost, from earlier runs of its cells."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal

from dynobox.gate.spend import cost_of, may_have_spent
from dynobox.plan.budgets import costs_money
from dynobox.plan.shards import cell_key, timings_of
from dynobox.records.plan import Plan
from dynobox.records.results import TrialResult, grouped


@dataclass
class Forecast:
    usd: Decimal = Decimal(0)
    known: int = 0  # trials in `usd`
    unknown: int = 0


def forecast(plan: Plan, earlier: Iterable[TrialResult]) -> dict[str, Forecast]:
    """For each tier that has live trials."""
    means = _mean_costs(earlier)
    tiers: dict[str, Forecast] = defaultdict(Forecast)
    for trial in filter(costs_money, plan.trials):
        tier = tiers[trial.cell.tier]
        if (mean := means.get(cell_key(trial.id))) is None:
            tier.unknown += 1
        else:
            tier.usd += mean
            tier.known += 1
    return dict(tiers)


def with_savings(plan: Plan, earlier: Iterable[TrialResult]) -> Plan:
    """Adds what its unaffected trials would have taken."""
    if not (plan.changes and plan.changes.saved):
        return plan
    earlier = list(earlier)
    times, costs = timings_of(earlier), _mean_costs(earlier)
    spared = grouped((each for each in plan.trials if each.unaffected), lambda each: each.cell.tier)
    saved = []
    for each in plan.changes.saved:
        keys = [cell_key(trial.id) for trial in spared[each.tier]]
        ms = [times[key] for key in keys if key in times]
        live = (cell_key(trial.id) for trial in spared[each.tier] if trial.cell.live)
        usd = sum((costs[key] for key in keys if key in costs), Decimal(0))
        saved.append(replace(each, timed=len(ms), ms=sum(ms), usd=usd, priced=all(x in costs for x in live)))
    return replace(plan, changes=replace(plan.changes, saved=tuple(saved)))


def _mean_costs(earlier: Iterable[TrialResult]) -> Mapping[str, Decimal]:
    samples = defaultdict(list)
    for result in earlier:
        if result.status.judged and may_have_spent(result) and (cost := cost_of(result)) is not None:
            samples[cell_key(result.trial)].append(cost)
    return {key: sum(costs, Decimal(0)) / len(costs) for key, costs in samples.items()}
