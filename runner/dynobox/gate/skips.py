"""Which skips a gate accepts."""

from dynobox.records.plan import GateRules, PlannedTrial
from dynobox.records.results import TrialResult
from dynobox.records.status import ClaimStatus, Status


def forbidden_skip(result: TrialResult, rules: GateRules) -> bool:
    skip = result.skip
    return result.status is Status.SKIPPED and (
        skip is None or skip.broken_promise or skip.kind not in rules.allow_skips
    )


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
