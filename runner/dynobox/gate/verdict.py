"""The gate: from a plan and what its shards reported, to a verdict for each tier and for the run."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from dynobox.gate.checkouts import of_the_plans_commit
from dynobox.gate.excuses import with_excuses
from dynobox.gate.merge import Merged
from dynobox.gate.rules import unmet_need
from dynobox.gate.spend import spend_of
from dynobox.gate.tier import tier_verdict
from dynobox.gate.view import TierView, tier_views
from dynobox.records.ci_events import UNKNOWN_EVENT
from dynobox.records.errors import DynoboxError
from dynobox.records.plan import Plan
from dynobox.records.results import (
    Attempt,
    Outcome,
    TierVerdict,
    TrialResult,
)
from dynobox.records.source import unknown_name
from dynobox.records.status import Verdict

_PRECEDENCE = (Verdict.FAILED, Verdict.PASSED, Verdict.ADVISORY)


def gate(
    plan: Plan,
    attempts: Sequence[Attempt],
    *,
    tiers: Collection[str] = (),
    shard: int | None = None,
    baseline: Sequence[TrialResult] | None = None,
) -> Outcome:
    """With `shard`, only its trials are due, and every other trial is assumed to pass."""
    names = [tier.name for tier in plan.tiers]
    for name in tiers:
        # A suite that did not load has lost its tiers, and its problems are the better message.
        if name not in names and not plan.problems:
            raise DynoboxError(unknown_name("tier", name, names))
    current, stale = of_the_plans_commit(plan, attempts)
    merged = Merged(plan, current)
    due = [merged.result(trial) for trial in plan.trials if shard in (None, trial.shard)]
    verdicts = _verdicts(tier_views(plan, due, shard), merged, baseline)
    chosen = {name: verdict for name, verdict in verdicts.items() if not tiers or name in tiers}

    reasons = [f"{problem.source}: {problem.message}" for problem in plan.problems]
    reasons += [*stale, *_nothing_ran(plan, chosen.values())]
    seen = {Verdict.FAILED} if reasons else {tier.verdict for tier in chosen.values()}
    verdict = next((each for each in _PRECEDENCE if each in seen), Verdict.NOT_RUN)
    results = [result for result in due if result.cell.tier in chosen]
    outcome = Outcome(plan, results, verdict, chosen, tuple(reasons), shard=shard, spend=spend_of(results))
    started = sorted({start for each in current if each.plan == plan.id for start in each.started})
    return with_excuses(replace(outcome, started=tuple(started)))


def already_fails(plan: Plan, tier: str, results: Sequence[TrialResult], shard: int | None) -> bool:
    """Whether a tier that this shard has finished cannot pass, whatever the other shards report."""
    attempt = Attempt(plan.id, shard, 1, results, planned_on=plan.checkout)
    outcome = gate(without_regression(plan), [attempt], tiers=[tier], shard=shard)
    return outcome.tiers[tier].verdict is Verdict.FAILED


def without_regression(plan: Plan) -> Plan:
    """For a verdict that leaves `noRegression` to the final gate."""
    tiers = (replace(x, gate=x.gate and replace(x.gate, no_regression=False)) for x in plan.tiers)
    return replace(plan, tiers=tuple(tiers))


def _verdicts(
    views: Sequence[TierView], merged: Merged, baseline: Sequence[TrialResult] | None
) -> dict[str, TierVerdict]:
    verdicts: dict[str, TierVerdict] = {}
    blockers: dict[str, list[str]] = {}  # the failed tiers that stop whatever needs this one
    for view in views:
        tier = view.tier
        unmet = list(dict.fromkeys(each for need in tier.needs for each in blockers.get(need, ())))
        if tier.not_run:
            found = TierVerdict(Verdict.NOT_RUN, (tier.not_run,))
        else:
            why = [unmet_need(each, verdicts[each].reasons[0]) for each in unmet]
            found = tier_verdict(view, merged, why, baseline)
        verdicts[tier.name] = found
        blockers[tier.name] = unmet or ([tier.name] if found.verdict is Verdict.FAILED else [])
    return verdicts


def _nothing_ran(plan: Plan, chosen: Collection[TierVerdict]) -> Iterator[str]:
    if not plan.trials and not any(tier.not_run for tier in plan.tiers):
        yield "no scenario matched, so nothing was judged"
    if plan.request.event == UNKNOWN_EVENT and {each.verdict for each in chosen} == {Verdict.NOT_RUN}:
        yield "no tier ran, since this CI job does not say what started it; pass --event or --tier"
