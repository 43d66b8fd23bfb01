"""What claims on tool calls and on commands share: outcomes, and counting what may have matched."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

from pydantic import Field, StrictInt, model_validator

from dynobox.assertions.base import Assertion, Negative
from dynobox.assertions.findings import failed, listing, passed, quote, unanswered
from dynobox.assertions.matching.nearest import NEAR
from dynobox.frozen import frozen
from dynobox.records.channels import TOOLS
from dynobox.records.events import CallOutcome, Denier, ToolResult
from dynobox.records.evidence import Evidence, Need
from dynobox.records.results import Finding
from dynobox.text import counted
from dynobox.values import Value


@frozen
class Fit:
    """How one call or command compares with a claim. With neither field set, it matches."""

    differs: str | None = None
    doubt: str | None = None

    @property
    def sure(self) -> bool:
        return not self.differs and not self.doubt

    def __and__(self, other: "Fit") -> "Fit":
        differs = self.differs or other.differs
        return Fit(differs, None if differs else self.doubt or other.doubt)


@frozen
class Candidate:
    text: str
    fit: Fit
    closeness: float  # ranks the misses
    may_repeat: bool = False


class Times(Value):
    min: StrictInt | None = Field(default=None, ge=0)
    max: StrictInt | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> Self:
        if self.max is not None and self.least > self.max:
            raise ValueError(f"times has min {self.least} above max {self.max}, so it can never hold")
        if self.max is None and self.least == 0:
            raise ValueError("times with min 0 and no max always holds, so it checks nothing")
        return self

    @property
    def least(self) -> int:
        return self.min if self.min is not None else 0 if self.max == 0 else 1

    def describe(self) -> str:
        if self.max is None:
            return f"at least {counted(self.least, 'time')}"
        if self.least == self.max:
            return f"exactly {counted(self.max, 'time')}"
        return f"{self.least} to {self.max} times"


def allows_none(times: Times | None) -> bool:
    return times is not None and times.least == 0


class Counting(Assertion):
    """A family of `called` and `notCalled`. Its two types mix in Occurs and NeverOccurs."""

    @abstractmethod
    def _subject(self) -> str: ...

    @abstractmethod
    def _count(self, evidence: Evidence, least: int, most: int | None) -> Finding: ...


class Occurs(Counting):
    times: Times | None = None

    @property
    def negative(self) -> bool:
        return allows_none(self.times)

    def describe(self) -> str:
        return self._subject() + (f", {self.times.describe()}" if self.times else "")

    def check(self, evidence: Evidence) -> Finding:
        times = self.times or Times()
        return self._count(evidence, times.least, times.max)


class NeverOccurs(Negative, Counting):
    def describe(self) -> str:
        return f"no {self._subject()}"

    def check(self, evidence: Evidence) -> Finding:
        return self._count(evidence, 0, 0)


class CallAssertion(Assertion):
    exit_code: StrictInt | None = None
    outcome: CallOutcome | None = None
    denied_by: Denier | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.denied_by and self.outcome == "ran":
            raise ValueError("deniedBy cannot go with `outcome: ran`")
        return self

    def needs(self) -> frozenset[Need]:
        return frozenset({Need(TOOLS)})

    def _ending(self) -> str:
        parts = (
            f"denied by {self.denied_by}" if self.denied_by else self.outcome,
            None if self.exit_code is None else f"exit code {self.exit_code}",
        )
        return f" ({', '.join(filter(None, parts))})" if any(parts) else ""

    def _fit_result(self, result: ToolResult | None, own_code: int | None, started: bool = True) -> Fit:
        """`own_code` and `started` are what the result proves about the one thing that is claimed."""
        result = result or ToolResult("")
        fit = Fit()
        if wanted := "denied" if self.denied_by else self.outcome:
            if result.outcome is None:
                fit = Fit(doubt="the harness did not show whether it ran or was denied")
            elif result.outcome != wanted:
                fit = Fit("it was denied" if result.outcome == "denied" else "it was not denied")
            elif wanted == "ran" and result.rewritten:
                fit = Fit(doubt="a hook rewrote it, and what ran was the hook's version")
            elif wanted == "ran" and not started:
                fit = Fit(doubt="its line ran, but may not have reached it")
            elif self.denied_by and result.denied_by is None:
                fit = Fit(doubt="the harness did not show what denied it")
            elif self.denied_by and result.denied_by != self.denied_by:
                fit = Fit(f"it was denied by {result.denied_by}")
        if self.exit_code is None:
            return fit
        if result.outcome == "denied" and (result.denied_by != "sandbox" or result.exit_code is None):
            return fit & Fit("it was denied, so it has no exit code")
        if result.exit_code is None or result.rewritten:
            why = "a hook rewrote it" if result.rewritten else "the harness did not show its exit code"
            return fit & Fit(doubt=why)
        if own_code is None:
            return fit & Fit(doubt=f"its line's exit code, {result.exit_code}, may be another command's")
        return fit if own_code == self.exit_code else fit & Fit(f"its exit code was {own_code}")


def nearest_miss(candidates: Sequence[Candidate]) -> str:
    best = max(
        (each for each in candidates if each.fit.differs), key=lambda each: each.closeness, default=None
    )
    return f"{quote(best.text)}: {best.fit.differs}" if best and best.closeness >= NEAR else ""


def tally(
    candidates: Sequence[Candidate], noun: str, least: int, most: int | None, blind: str | None
) -> Finding:
    """Passes only if the count is in range however the doubts turn out. `blind`: why some may be unseen."""
    sure = [each.text for each in candidates if each.fit.sure]
    doubtful = [each for each in candidates if each.fit.doubt]
    if sure:
        observed = f"{len(sure)} of {counted(len(candidates), noun)} matched: {listing(sure, len(sure))}"
    elif candidates:
        seen = listing((each.text for each in candidates), len(candidates))
        observed = f"no match in {counted(len(candidates), noun)}: {seen}"
    else:
        observed = f"no {noun} was seen"
    if most is not None and len(sure) > most:
        return failed(observed, f"{quote(sure[most])} is the first match too many")
    if repeated := next((each for each in candidates if each.may_repeat and not each.fit.differs), None):
        blind = blind or f"{quote(repeated.text)} may have run any number of times"
    if len(sure) + len(doubtful) < least and not blind:
        return failed(observed, nearest_miss(candidates))
    if len(sure) >= least and (most is None or (len(sure) + len(doubtful) <= most and not blind)):
        return passed(observed)
    why = f"{quote(doubtful[0].text)} may match: {doubtful[0].fit.doubt}" if doubtful else blind
    return unanswered(f"{len(sure)} matched for certain, but {why}", nearest_miss(candidates))
