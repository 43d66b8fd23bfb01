"""Tells a failure of the thing under test from one that any trial might have met."""

from dynobox.records.results import TrialResult
from dynobox.records.script import THWARTED
from dynobox.records.status import ClaimStatus, Status


def shows_the_fault(result: TrialResult) -> bool:
    """A trial that never got to its claims would have failed for any change, or for none."""
    if result.status is Status.SETUP_FAILED:
        return bool(result.complaints)  # a plugin could not be installed
    if result.status is Status.HARNESS_FAILED:  # a hang is a fault, unless a provider may have been slow
        return not result.cell.live and any(
            each.startswith(THWARTED) or "timed out" in each.partition("\n")[0]
            for each in result.diagnostics[:1]
        )
    return any(claim.finding.status is ClaimStatus.FAILED for claim in result.claims)
