"""Judges evidence that held secrets, so that no finding quotes one and none passes for want of one."""

from collections.abc import Sequence
from dataclasses import replace

from dynobox.assertions.base import Assertion
from dynobox.judge.claims import blind_spots, judge
from dynobox.records.evidence import Evidence, Recording
from dynobox.records.plan import PlannedClaim
from dynobox.records.results import Claim
from dynobox.records.status import ClaimStatus
from dynobox.redaction.secrets import Secrets


def redact_evidence(evidence: Evidence, secrets: Secrets) -> Evidence:
    """The same object when it holds no secret."""
    clean = [Recording(each.channel, secrets.value(each.items), secrets.value(each.gap)) for each in evidence]
    pairs = zip(clean, evidence, strict=True)
    same = all(new.items is old.items and new.gap is old.gap for new, old in pairs)
    return evidence if same else Evidence(clean)


def judge_redacted(
    planned: Sequence[PlannedClaim], assertions: Sequence[Assertion], evidence: Evidence, secrets: Secrets
) -> tuple[Claim, ...]:
    """Findings come from the redacted evidence. The original can only take a pass away."""
    if not secrets:
        return judge(planned, assertions, evidence)
    clean = redact_evidence(evidence, secrets)
    worded = [secrets.value(each).model_copy(update={"id": each.id}) for each in assertions]
    claims = judge(planned, worded, clean)
    if clean is evidence and worded == list(assertions):
        return claims
    return tuple(map(_reconciled, claims, judge(planned, assertions, evidence)))


def blind_spots_redacted(
    claims: Sequence[Claim], assertions: Sequence[Assertion], evidence: Evidence, secrets: Secrets
) -> list[str]:
    """A warning cuts what it quotes, so redacting it afterwards could leave half of a secret."""
    found = list(blind_spots(claims, assertions, evidence))
    if found and secrets:
        return list(blind_spots(claims, assertions, redact_evidence(evidence, secrets)))
    return found


def _reconciled(claim: Claim, original: Claim) -> Claim:
    if claim.passed == original.passed:
        return claim
    if claim.passed:
        status, why = (
            original.finding.status,
            "it does not hold, because of text that is redacted as a secret",
        )
    else:
        status, why = ClaimStatus.UNANSWERED, "it depends on text that is redacted as a secret"
    # Its counts and its passing step were those of the overruled finding.
    bare = replace(claim.finding, waiver="", matched_branch_index=None, mcp=None, mcp_branches=())
    return replace(claim, finding=replace(bare, status=status, observed=why))
