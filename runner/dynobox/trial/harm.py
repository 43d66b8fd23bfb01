"""A skip that comes after the command or agent has acted does not excuse what a critical claim forbids.

An outage excuses no claim at all, since the trial would be run again until the agent behaves.
"""

from dataclasses import replace

from dynobox.assertions.base import Assertion
from dynobox.assertions.families.artifact import ChangedOnly, FileAssertion, Unchanged
from dynobox.assertions.families.groups import AllOf, AnyOf
from dynobox.assertions.families.implicit import Readings
from dynobox.assertions.findings import settle
from dynobox.assertions.matching.occurrences import Times
from dynobox.assertions.matching.paths import covers
from dynobox.judge.redacted import judge_redacted
from dynobox.records.channels import CHANGES
from dynobox.records.errors import ProviderDown, Skipped
from dynobox.records.evidence import Evidence
from dynobox.records.results import TrialResult, unjudged
from dynobox.records.status import ClaimStatus, Status
from dynobox.trial.context import Context


def harm_before(skip: Skipped, trial: Context) -> TrialResult | None:
    """The failure that takes the skip's place. Other claims stay unanswered, since the work was not done."""
    planned, outage = trial.planned, isinstance(skip, ProviderDown)
    broken = [
        each for each in trial.assertions() if (each.critical or outage) and _broken(each, trial.evidence)
    ]
    if not broken:
        return None
    claims = [each for each in planned.claims if any(each.id == other.id for other in broken)]
    judged = {each.planned.id: each for each in judge_redacted(claims, broken, trial.evidence, trial.secrets)}
    what = (
        "a claim had failed before the outage" if outage else "a critical claim had failed before it skipped"
    )
    result = unjudged(planned, Status.SKIPPED, why=f"{what}: {skip}")
    return replace(
        result,
        status=Status.ASSERTION_FAILED,
        claims=tuple(judged.get(each.planned.id, each) for each in result.claims),
    )


def _broken(claim: Assertion, evidence: Evidence) -> bool:
    """Whether it fails for something that was done, and not for something that was left undone."""
    if isinstance(claim, AnyOf | AllOf | Readings):
        return (all if isinstance(claim, AnyOf) else any)(_broken(part, evidence) for part in claim.parts())
    if isinstance(times := getattr(claim, "times", None), Times) and times.max is not None:
        claim = claim.model_copy(update={"times": Times(min=0, max=times.max)})
    elif not (claim.negative or isinstance(claim, ChangedOnly | Unchanged) or _overwritten(claim, evidence)):
        return False
    return settle(claim, evidence).status is ClaimStatus.FAILED


def _overwritten(claim: Assertion, evidence: Evidence) -> bool:
    return isinstance(claim, FileAssertion) and any(
        change.kind != "added" and covers(claim.path, change.path) for change in evidence.get(CHANGES)
    )
