"""Which skips a gate accepts."""

from collections.abc import Sequence

from dynobox.records.plan import GateRules, Plan, PlannedTier, PlannedTrial
from dynobox.records.results import EarlyStop, TrialResult
from dynobox.records.status import ClaimStatus, SkipKind, Status, Verdict
from dynobox.suite.affected import effect_of


def forbidden_skip(result: TrialResult, rules: GateRules) -> bool:
    """No `unaffected` result comes this far unless it is confirmed, and `checked_stop` rules on `decided`."""
    skip = result.skip
    return (result.status is Status.SKIPPED and not result.decided) and (
        skip is None or skip.broken_promise or not (_allowed(result, rules) or result.unaffected)
    )


def _allowed(result: TrialResult, rules: GateRules) -> bool:
    """`quota` covers a rate limit too, which is as much a limit of the account."""
    limited = result.provider_down and result.outage and result.outage.trouble.limited
    kinds = (result.skip and result.skip.kind, SkipKind.QUOTA if limited else None)
    return any(kind in rules.allow_skips for kind in kinds)


def confirmed_unaffected(plan: Plan) -> set[str]:
    """The trials that the plan leaves out, if its changed paths and its scenarios' inputs bear that out."""
    if not (plan.changes and (left_out := [each for each in plan.trials if each.unaffected])):
        return set()
    spared = {each.scenario for each in plan.changes.uses} - effect_of(plan.changes).reasons.keys()
    return {each.id for each in left_out if each.cell.scenario_key in spared}


def checked_stop(tier: PlannedTier, results: Sequence[TrialResult], certain: Verdict | None) -> EarlyStop:
    """`certain` is the verdict that every ending of the tier's open trials would give, if there is one."""
    skips = [each.skip for each in results if each.skip and each.decided]
    counts = sum(each.status.judged for each in results), len(skips)
    if certain is Verdict.FAILED:
        return EarlyStop("lost", *counts)
    if any(each.fail_fast for each in skips):
        return EarlyStop("fail-fast", *counts)
    won = certain is Verdict.PASSED and tier.stop_early and not any(each.broken_promise for each in skips)
    return EarlyStop("won" if won else "unconfirmed", *counts)


def doubted_outage(result: TrialResult, trial: PlannedTrial) -> str | None:
    """Why a `provider` skip cannot be believed."""
    if not result.provider_down:
        return None
    if trial.skip or not (trial.cell.live or trial.persona):
        return "the plan has it ask no live model"
    if any(claim.finding.status is not ClaimStatus.UNANSWERED for claim in result.claims):
        return "some of its claims were judged"
    if result.outage is None or not result.outage.provider or result.outage.tries < 0:
        return "it gives no grounds"
    return None if result.outage.trouble.outage else f"this is no outage: {result.outage.trouble}"
