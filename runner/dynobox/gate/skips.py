"""Which skips a gate accepts."""

from dynobox.records.plan import GateRules, Plan, PlannedTrial
from dynobox.records.results import TrialResult
from dynobox.records.status import ClaimStatus, Status
from dynobox.suite.affected import effect_of


def forbidden_skip(result: TrialResult, rules: GateRules) -> bool:
    """No `unaffected` result comes this far unless it is confirmed."""
    skip = result.skip
    return result.status is Status.SKIPPED and (
        skip is None or skip.broken_promise or not (skip.kind in rules.allow_skips or result.unaffected)
    )


def confirmed_unaffected(plan: Plan) -> set[str]:
    """The trials that the plan leaves out, if its changed paths and its scenarios' inputs bear that out."""
    if not (plan.changes and (left_out := [each for each in plan.trials if each.unaffected])):
        return set()
    spared = {each.scenario for each in plan.changes.uses} - effect_of(plan.changes).reasons.keys()
    return {each.id for each in left_out if each.cell.scenario_key in spared}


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
