"""What went wrong on the bad release, and whether another release shows it too."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum

from dynobox.analysis.faults import shows_the_fault
from dynobox.frozen import frozen
from dynobox.records.plan import Cell
from dynobox.records.results import TrialResult
from dynobox.records.status import ClaimStatus, Status
from dynobox.report.explain import status_words
from dynobox.text import one_line

_JUDGED_BY_CLAIMS = (Status.PASSED, Status.ASSERTION_FAILED, Status.SKIPPED)
_PARTICULARS = re.compile(r"\S*/\S*|\d+")  # paths, times and versions


class State(StrEnum):
    GOOD = "good"
    BAD = "bad"
    UNKNOWN = "not judged"


def place_of(cell: Cell) -> Cell:
    """The same on every release."""
    return Cell(
        cell.tier, cell.scenario, cell.harness, cell.model, cell.variant, cell.backend, cell.permission_mode
    )


@frozen
class Symptom:
    """A claim that did not hold, or else the fault that ended a trial."""

    place: Cell
    claim: str | None = None
    unanswered: bool = False
    fault: tuple[Status, str] | None = None

    def on(self, results: Sequence[TrialResult]) -> State:
        """`results` are those of its place. It is gone only if every one of them shows that."""
        states = {self.in_trial(each) for each in results}
        return State.BAD if State.BAD in states else State.GOOD if states == {State.GOOD} else State.UNKNOWN

    def in_trial(self, result: TrialResult) -> State:
        whole = _ran_to_its_end(result)
        if self.fault:
            return State.GOOD if whole else State.BAD if _fault(result) == self.fault else State.UNKNOWN
        if whole and any(each.passed for each in result.claims if each.planned.id == self.claim):
            return State.GOOD
        shown = (self, replace(self, unanswered=False))
        return State.BAD if any(each in shown for each in _of_claims(result)) else State.UNKNOWN


def symptoms_in(results: Iterable[TrialResult]) -> list[Symptom]:
    found: list[Symptom] = []
    for result in results:
        found += _of_claims(result)
        if fault := _fault(result):
            found.append(Symptom(place_of(result.cell), fault=fault))
    return list(dict.fromkeys(found))


def _ran_to_its_end(result: TrialResult) -> bool:
    """A trial that an outage or a skip cut short still fails on harm already done, and says so."""
    cut_short = result.status is Status.ASSERTION_FAILED and result.diagnostics
    return result.has_findings and result.status in _JUDGED_BY_CLAIMS and not cut_short


def _of_claims(result: TrialResult) -> Iterator[Symptom]:
    for claim in result.misses if result.status.failed else ():
        unanswered = claim.finding.status is ClaimStatus.UNANSWERED
        if not unanswered or _ran_to_its_end(result):
            yield Symptom(place_of(result.cell), claim.planned.id, unanswered)


def _fault(result: TrialResult) -> tuple[Status, str] | None:
    """A crash is known again by its words, so that a release which dies of something else is not blamed."""
    if result.status not in (Status.SETUP_FAILED, Status.HARNESS_FAILED):
        return None
    if result.status is Status.HARNESS_FAILED and (result.cell.live or result.provider_failed):
        return None  # it may have been the provider's
    lines = "\n".join(result.diagnostics[:1]).split("\n")
    words = lines[0].partition(":")[0] if shows_the_fault(result) else "\n".join(lines[:2])
    return result.status, _PARTICULARS.sub("", words)


def cause_of(result: TrialResult, claim: str | None = None) -> str:
    """Why a trial, or this claim of it, did not pass."""
    misses = (each for each in result.misses if claim in (None, each.planned.id))
    claims = (f"{each.planned.label}: {each.finding.observed}" for each in misses)
    why = result.why_skipped or next(iter((*(() if claim else result.diagnostics), *claims)), "")
    what = "failed" if result.status is Status.ASSERTION_FAILED else status_words(result.status)
    return one_line(f"{result.cell.scenario.name} {what}: {why}")
