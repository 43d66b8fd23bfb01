"""Tells a claim that the agent broke from one that it had yet to meet."""

from dynobox.assertions.base import Assertion
from dynobox.assertions.families.artifact import ChangedOnly, FileAssertion, Unchanged
from dynobox.assertions.families.groups import AllOf, AnyOf
from dynobox.assertions.families.implicit import Readings
from dynobox.assertions.findings import settle
from dynobox.assertions.matching.occurrences import Times
from dynobox.assertions.matching.paths import covers
from dynobox.records.channels import CHANGES
from dynobox.records.evidence import Evidence
from dynobox.records.status import ClaimStatus


def is_broken(claim: Assertion, evidence: Evidence) -> bool:
    """Whether it fails for something that was done, and not for something that was left undone."""
    if isinstance(claim, AnyOf | AllOf | Readings):
        return (all if isinstance(claim, AnyOf) else any)(is_broken(part, evidence) for part in claim.parts())
    if isinstance(times := getattr(claim, "times", None), Times) and times.max is not None:
        claim = claim.model_copy(update={"times": Times(min=0, max=times.max)})
    elif not (claim.negative or isinstance(claim, ChangedOnly | Unchanged) or _overwritten(claim, evidence)):
        return False
    return settle(claim, evidence).status is ClaimStatus.FAILED


def _overwritten(claim: Assertion, evidence: Evidence) -> bool:
    return isinstance(claim, FileAssertion) and any(
        change.kind != "added" and covers(claim.path, change.path) for change in evidence.get(CHANGES)
    )
