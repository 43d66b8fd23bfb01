"""Which skips a failed tier is held to, so that a report can tell them from the harmless ones."""

from collections.abc import Sequence

from dynobox.gate.rules import counts_as_judged, enough, is_blocked
from dynobox.gate.skips import doubted_outage, forbidden_skip
from dynobox.records.plan import GateRules, PlannedTrial
from dynobox.records.results import Outcome, TierVerdict, TrialResult, grouped
from dynobox.records.status import SkipKind, Status, Verdict

_UNCONFIRMED = "the gate cannot confirm this skip"


def refused_skips(outcome: Outcome) -> dict[str, str]:
    """Why each of them blocks, by trial."""
    planned = {trial.id: trial for trial in outcome.plan.trials}
    by_tier = grouped(outcome.results, lambda each: each.cell.tier)
    failed = {name for name, tier in outcome.tiers.items() if tier.verdict is Verdict.FAILED}
    found: dict[str, str] = {}
    for tier in outcome.plan.tiers:
        if not (tier.gate and tier.name in failed):
            continue
        verdict, results = outcome.tiers[tier.name], by_tier.get(tier.name, [])
        blocked = is_blocked(verdict)
        too_few = _too_few(results, tier.gate, verdict)
        for each in results:
            # The tier that it needs is the cause, not this skip.
            follows = blocked and each.skip and each.skip.kind is SkipKind.NEEDS
            if each.status is Status.SKIPPED and not follows:
                found[each.trial] = _why(each, planned[each.trial], tier.gate, verdict) or (
                    too_few if each.cell.rated and not (each.unaffected or each.decided) else ""
                )
    return {trial: why for trial, why in found.items() if why}


def _why(result: TrialResult, trial: PlannedTrial, rules: GateRules, verdict: TierVerdict) -> str:
    if doubt := doubted_outage(result, trial):
        return f"{_UNCONFIRMED}: {doubt}"
    if result.decided:
        return _UNCONFIRMED if verdict.stopped and verdict.stopped.why == "unconfirmed" else ""
    if result.cell.baseline or not forbidden_skip(result, rules):
        return ""
    if result.skip is None:
        return "it gives no reason"
    if result.skip.broken_promise:
        return "the harness or backend declares the capability that it lacked"
    return f"{result.skip.kind} is not in the tier's allowSkips"


def _too_few(results: Sequence[TrialResult], rules: GateRules, verdict: TierVerdict) -> str:
    """Skips that are each allowed fail a tier together, where they leave it too little to judge."""
    judged = sum(map(counts_as_judged, results))
    forbidden = sum(x.status is Status.SKIPPED and x.cell.rated and forbidden_skip(x, rules) for x in results)
    if not any(enough(judged + forbidden, rules)):  # running those would be enough
        return ""
    return next((each for each in enough(judged, rules) if each in verdict.reasons), "")
