"""What became of a mutant, and what one trial says about it."""

from enum import StrEnum

from dynobox.analysis.mutate.mutant import Mutant
from dynobox.frozen import frozen
from dynobox.records.results import TrialResult
from dynobox.records.source import Source
from dynobox.records.status import ClaimStatus, Status
from dynobox.text import one_line

_ON_COMPLAINTS = "harness.noComplaints"


class Fate(StrEnum):
    CAUGHT = "caught"
    SURVIVED = "survived"
    UNUSED = "unused"
    NOT_JUDGED = "not judged"
    LEFT_ALONE = "left alone"


@frozen
class Told:
    """One entry of the report."""

    fate: Fate
    source: Source
    what: str
    why: str = ""


def title(result: TrialResult) -> str:
    return f"{result.cell.scenario.name} › {result.cell.column}"


def cause(result: TrialResult) -> str:
    if result.skip:
        return one_line(result.why_skipped, 200)
    claims = (f"{each.planned.label}: {each.finding.observed}" for each in result.misses)
    return one_line(next(iter((*result.diagnostics, *claims)), result.status), 200)


def is_sure(result: TrialResult) -> bool:
    """Any other failure may be the machine's, such as a time-out, until it comes a second time."""
    return not result.red or any(each.finding.status is ClaimStatus.FAILED for each in result.claims)


def fate_in(result: TrialResult, unbroken: TrialResult, mutant: Mutant) -> tuple[Fate, str]:
    """A mutant that does not load would fail any scenario, so that says nothing about this one."""
    if result.status is Status.PASSED:
        return Fate.SURVIVED, ""
    if not result.red or result.status is Status.INTERRUPTED:
        return Fate.NOT_JUDGED, f"{title(result)} did not run: {cause(result)}"
    new = result.complaints if len(result.complaints) > len(unbroken.complaints) else ()
    own = [each for each in new if mutant.thing.name in each or mutant.edit.file.name in each]
    only = result.status.judged and all(each.planned.type == _ON_COMPLAINTS for each in result.misses)
    if own or (new and only):
        return (
            Fate.NOT_JUDGED,
            f"the mutant raised a complaint in {title(result)}: {one_line((own or new)[0], 200)}",
        )
    return Fate.CAUGHT, f"by {title(result)}: {cause(result)}"
