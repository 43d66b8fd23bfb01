"""What the `*.works` claims share: how faults, accepted faults and outside needs become a finding."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from dynobox.assertions.base import Assertion
from dynobox.assertions.findings import failed, passed, quote, unanswered
from dynobox.assertions.matching.matchers import Text
from dynobox.assertions.matching.outside import outside_need
from dynobox.assertions.matching.patterns import Pattern, search
from dynobox.frozen import frozen
from dynobox.records.channels import COMPLAINTS
from dynobox.records.complaints import Complaint, Subject
from dynobox.records.evidence import Evidence, Need
from dynobox.records.results import Finding
from dynobox.records.status import ClaimStatus
from dynobox.records.things import Thing, ThingKind

MAX_SHOWN = 3


@frozen
class Seen:
    """What a trial shows of a thing, beside the complaints about it."""

    shown: str = ""  # that it works
    faults: tuple[str, ...] = ()
    doubt: str = ""  # why the evidence does not tell
    waiver: str = ""  # why no trial could tell
    remark: str = ""  # on a pass
    characters: int | None = None

    @staticmethod
    def of(*findings: Finding, characters: int | None = None, remark: str = "") -> "Seen":
        """From other claims, each of which needs the one before it to hold."""
        for each in findings:
            said = "; ".join(filter(None, (each.observed, each.nearest)))
            if each.status is ClaimStatus.FAILED:
                return Seen(faults=(said,), characters=characters)
            if each.status is ClaimStatus.UNANSWERED:
                return Seen(doubt=said, characters=characters)
        return Seen("; ".join(each.observed for each in findings), remark=remark, characters=characters)


class Works(Assertion):
    kind: ClassVar[ThingKind]
    name: Text
    plugin: Text | None = None
    folder: Text | None = None  # tells it from a namesake elsewhere in the repository
    hint: Text | None = None  # the likely cause, should it fail
    flaws: tuple[Text, ...] = ()  # faults that its file shows, and that no CLI reports
    accept: dict[Text, Text] = Field(default_factory=dict)  # a part of a fault's text, and the reason
    skip_on: dict[Pattern, Text] = Field(default_factory=dict)  # a fault's pattern, and the need it shows

    @abstractmethod
    def observe(self, evidence: Evidence, *, complained: bool) -> Seen: ...

    @abstractmethod
    def subjects(self) -> Sequence[Subject]:
        """The kinds of complaint that can be about such a thing."""

    def concerns(self, complaint: Complaint, evidence: Evidence) -> bool:
        """Asked only of a complaint with one of its subjects."""
        return True

    def thing(self) -> Thing:
        return Thing(self.kind, self.name, self.plugin or self.folder or "")

    @property
    def full_name(self) -> str:
        return f"{self.plugin}:{self.name}" if self.plugin else self.name

    def describe(self) -> str:
        return f"the {self.thing().title} {'arrive whole' if self.kind == 'instructions' else 'works'}"

    def needs(self) -> frozenset[Need]:
        return frozenset({Need(COMPLAINTS)})

    def complaints(self, evidence: Evidence) -> list[str]:
        possible = (each for each in evidence.get(COMPLAINTS) if each.about in self.subjects())
        own = (each.text for each in possible if self.concerns(each, evidence))
        return list(dict.fromkeys((*own, *self.flaws)))

    def check(self, evidence: Evidence) -> Finding:
        complaints = self.complaints(evidence)
        seen = self.observe(evidence, complained=bool(complaints))
        finding = self.weigh(complaints, seen.faults) or passed(seen.shown)
        if finding.status is ClaimStatus.PASSED:
            if seen.waiver:
                finding = replace(unanswered(seen.waiver), waiver=seen.waiver)
            elif doubt := seen.doubt or self.gap(evidence):
                finding = unanswered(doubt)
        return replace(finding, characters=seen.characters)

    def gap(self, evidence: Evidence) -> str | None:
        """Why a complaint about it may have gone unheard."""
        return None

    def weigh(self, complaints: Sequence[str], faults: Sequence[str] = ()) -> Finding | None:
        """None where there is neither. A fault is shown only with no complaint, which it often repeats."""
        if not (complaints or faults):
            return None
        left = [[each for each in texts if not self._accepted(each)] for texts in (complaints, faults)]
        if not (open_ := left[0] or left[1]):
            first = (*complaints, *faults)[0]
            return replace(passed(first), waiver=self._accepted(first))
        if real := [each for each in open_ if not self._need(each)]:
            more = [f"and {len(real) - MAX_SHOWN} more"] if real[MAX_SHOWN:] else []
            lead = f"{self.hint}; " if self.hint and not left[0] else ""
            return failed(lead + "\n".join((*real[:MAX_SHOWN], *more)))
        return replace(unanswered(open_[0]), waiver=self._need(open_[0]))

    def _accepted(self, fault: str) -> str:
        said = f"{self.hint}; {fault}" if self.hint else fault
        return next((reason for text, reason in self.accept.items() if text in said), "")

    def _need(self, fault: str) -> str:
        own = (reason for pattern, reason in self.skip_on.items() if search(pattern, fault))
        return next(own, "") or (outside_need(fault) if self.runs_code else "")

    @property
    def runs_code(self) -> bool:
        return False

    def blind_spot(self, evidence: Evidence) -> str | None:
        complaints = self.complaints(evidence)
        seen = self.observe(evidence, complained=bool(complaints))
        said = "\n".join((self.hint or "", *complaints, *seen.faults))
        if stale := [text for text in self.accept if text not in said]:
            return f"the accepted finding {quote(stale[0])} did not occur; remove it if it is mended"
        return seen.remark or None
