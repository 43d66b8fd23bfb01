"""Claims on the order of tool calls and commands."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from dynobox.assertions.base import Assertion, check_steps, kind_as_type
from dynobox.assertions.families.command import CommandCalled
from dynobox.assertions.families.tool import ToolCalled
from dynobox.assertions.findings import failed, listing, passed, quote, unanswered
from dynobox.assertions.matching.occurrences import Candidate, Fit, nearest_miss
from dynobox.assertions.matching.seen import SeenCommand, commands_seen
from dynobox.frozen import frozen
from dynobox.records.channels import TOOLS
from dynobox.records.events import ToolCall
from dynobox.records.evidence import Evidence, Need
from dynobox.records.results import Finding

Step = Annotated[ToolCalled | CommandCalled, Field(discriminator="type"), BeforeValidator(kind_as_type)]
Span = tuple[int, int]
_UNPLACED = "the place of a mock's call among the other commands is not known"
_DEFERRED = "a function or trap in its line may run in another order"


@frozen
class _Position:
    """What earlier steps have used up. Commands go in the order of execution, text from left to right."""

    call: int = 0
    command: int = 0
    text: int = 0  # of this call's line, by any step
    floor: int = 0  # likewise, by steps that match text

    def within(self, call: int) -> "_Position":
        return self if call == self.call else _Position(call, self.command)


def _spans(calls: Sequence[ToolCall], commands: Sequence[SeenCommand]) -> Iterator[Span]:
    """Where each command stands in its line."""
    call, span = -1, (0, 0)
    for seen in commands:
        if seen.call != call:
            call, span = seen.call, (0, 0)
        if seen.logged:  # it shares the place of the text before it
            yield span
            continue
        line, text = calls[call].command or "", seen.command.text
        start = line.find(text, span[1])
        if start < 0:  # it encloses the previous one, or quoting changed its text
            start = line.rfind(text)
        span = (start, start + len(text)) if start >= 0 else (span[0], max(span[1], 1))
        yield span


class _Timeline:
    def __init__(self, steps: Sequence[Step], evidence: Evidence) -> None:
        self.steps, self.evidence = steps, evidence
        commands = [step for step in steps if isinstance(step, CommandCalled)]
        self.calls = evidence[TOOLS] if len(commands) < len(steps) else ()
        self.blind = evidence.gap(TOOLS) if len(commands) < len(steps) else None
        self.commands: Sequence[SeenCommand] = ()
        self.log_only = len(commands) == len(steps) and all(step.is_mocked(evidence) for step in commands)
        if commands:
            seen = commands_seen(evidence)
            self.commands = seen.commands
            for step in commands:
                self.blind = step.blind(seen, evidence) or self.blind
                if not self.log_only and any(
                    not each.placed and step.compare(each).fit.sure for each in seen.commands
                ):
                    self.blind = self.blind or _UNPLACED
        mixed = any(isinstance(step, ToolCalled) and step.command for step in steps)
        self.spans = list(_spans(self.calls, self.commands)) if mixed else [(0, 1)] * len(self.commands)

    def options(self, step: Step, position: _Position) -> Iterator[tuple[Candidate, _Position]]:
        """All that is left for the step, earliest first, each with the position after it."""
        if isinstance(step, CommandCalled):
            for seen in self.commands[: position.command]:  # written earlier, but it may have run later
                if seen.call == position.call and seen.command.deferred and step.counts(seen, self.evidence):
                    candidate = step.compare(seen)
                    yield replace(candidate, fit=candidate.fit & Fit(doubt=_DEFERRED)), position
            for index in range(position.command, len(self.commands)):
                seen, (start, end) = self.commands[index], self.spans[index]
                here = position.within(seen.call)
                if seen.call >= position.call and start >= here.floor and step.counts(seen, self.evidence):
                    candidate = step.compare(seen)
                    candidate = replace(candidate, fit=candidate.fit & self._follows(seen, position))
                    yield candidate, _Position(seen.call, index + 1, max(here.text, end), here.floor)
            return
        for index in range(position.call, len(self.calls)):
            call, here = self.calls[index], position.within(index)
            last = self.commands[position.command - 1] if position.command else None
            order = Fit(doubt=_UNPLACED) if last and last.adrift else Fit()
            candidate = step.compare(call, self.evidence)
            candidate = replace(candidate, fit=candidate.fit & order)
            span = step.command.find(call.command, here.text) if step.command and call.command else None
            if span:
                end = max(span[1], here.text + 1)
                yield candidate, _Position(index, here.command, end, end)
            elif not here.text:
                yield candidate, _Position(index + 1, here.command)

    def _follows(self, seen: SeenCommand, position: _Position) -> Fit:
        """Within one line, the place of a function's or trap's body says nothing of when it ran."""
        last = self.commands[position.command - 1] if position.command else None
        if last and last.logged and seen.logged:
            return Fit()
        if last and (last.adrift or (last.call == seen.call and not (last.placed and seen.placed))):
            return Fit(doubt=_UNPLACED)
        if last and last.call == seen.call and (last.command.deferred or seen.command.deferred):
            return Fit(doubt=_DEFERRED)
        return Fit()

    def follow(self, *, allow_doubt: bool) -> tuple[list[Candidate], _Position]:
        """Takes the earliest match of each step, which leaves the most for the steps after it."""
        matched, position = [], _Position()
        for step in self.steps:
            for candidate, after in self.options(step, position):
                if candidate.fit.sure or (allow_doubt and candidate.fit.doubt):
                    matched.append(candidate)
                    position = after
                    break
            else:
                break
        return matched, position


class InOrder(Assertion):
    type: Literal["sequence.inOrder"]
    steps: tuple[Step, ...]

    @model_validator(mode="after")
    def _single_steps(self) -> Self:
        check_steps(self.steps)
        if any(step.times for step in self.steps):
            raise ValueError("a step of a sequence takes no times; repeat the step instead")
        return self

    def describe(self) -> str:
        return ", then ".join(step.label or step.describe() for step in self.steps)

    def parts(self) -> Sequence[Assertion]:
        return self.steps

    def needs(self) -> frozenset[Need]:
        return frozenset(need for step in self.steps for need in step.needs())

    def check(self, evidence: Evidence) -> Finding:
        timeline = _Timeline(self.steps, evidence)
        matched, _ = timeline.follow(allow_doubt=False)
        if len(matched) == len(self.steps):
            return passed(f"in order: {listing((each.text for each in matched), len(matched))}")
        matched, position = timeline.follow(allow_doubt=True)
        if len(matched) == len(self.steps):
            doubtful = next(each for each in matched if each.fit.doubt)
            return unanswered(
                f"the order holds only if {quote(doubtful.text)} matches, but {doubtful.fit.doubt}"
            )
        step = self.steps[len(matched)]
        observed = f"step {len(matched) + 1} of {len(self.steps)} ({step.describe()}) has no match"
        if matched:
            observed += f" after {quote(matched[-1].text)}"
        if early := next((each for each, _ in timeline.options(step, _Position()) if each.fit.sure), None):
            nearest = f"{quote(early.text)} matches it, but does not come after step {len(matched)}"
        else:
            nearest = nearest_miss([each for each, _ in timeline.options(step, position)])
        return (
            unanswered(f"{observed}, but {timeline.blind}", nearest)
            if timeline.blind
            else failed(observed, nearest)
        )
