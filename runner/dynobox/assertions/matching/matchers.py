"""Conditions on one text."""

from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from dynobox.assertions.findings import failed, passed, quote, unanswered
from dynobox.assertions.matching import patterns
from dynobox.assertions.matching.nearest import divergence, excerpt, nearest_line, nearest_text
from dynobox.assertions.matching.patterns import Pattern
from dynobox.records.evidence import Unrecorded
from dynobox.records.regexes import Regex
from dynobox.records.results import Finding
from dynobox.values import Value

_LINE_NUMBERS = Regex(r"(?:L?[0-9]+[:|→]?)*")


def not_empty(text: str) -> str:
    if not text:
        raise ValueError("the text is empty, so it checks nothing")
    return text


Text = Annotated[str, AfterValidator(not_empty)]


def filled(text: str) -> str:
    """A `Text` after its variables were replaced."""
    if not text:
        raise Unrecorded("the text is empty once its variables are replaced, so it checks nothing")
    return text


def bare(text: str) -> str:
    """Each line that says something, after a line end, without white space or a leading number."""
    lines = ("".join(line.split()) for line in text.splitlines())
    kept = (line[number.end() :] for line in lines if (number := _LINE_NUMBERS.match(line)))
    return "".join(f"\n{line}" for line in kept if line)


class TextMatcher(Value):
    equals: str | None = None
    includes: Text | None = None
    starts_with: Text | None = None
    matches: Pattern | None = None

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if (
            sum(each is not None for each in (self.equals, self.includes, self.starts_with, self.matches))
            != 1
        ):
            raise ValueError("a text matcher takes exactly one of equals, includes, startsWith and matches")
        return self

    @classmethod
    def including(cls, text: str) -> "TextMatcher":
        return cls.model_construct(includes=text)

    @classmethod
    def matching(cls, pattern: str) -> "TextMatcher":
        return cls.model_construct(matches=pattern)

    @property
    def wanted(self) -> str:
        return self.equals or self.includes or self.starts_with or self.matches or ""

    def describe(self) -> str:
        if self.matches is not None:
            return f"matches {patterns.shown(self.matches)}"
        verb = (
            "equals"
            if self.equals is not None
            else "includes"
            if self.includes is not None
            else "starts with"
        )
        return f"{verb} {quote(self.wanted)}"

    def find(self, text: str, start: int = 0) -> tuple[int, int] | None:
        """The span of the first match from `start` on. Raises Unrecorded when there is no answer."""
        if self.matches is not None:
            return patterns.search(self.matches, text, start)
        if self.equals is not None:
            at = 0 if text == self.equals else -1
        elif self.includes is not None:
            at = text.find(filled(self.includes), start)
        else:
            at = 0 if text.startswith(filled(self.wanted)) else -1
        return (at, at + len(self.wanted)) if at >= start else None

    def test(self, text: str) -> bool:
        return self.find(text) is not None

    def miss(self, text: str) -> str:
        """How a text that does not match comes closest."""
        if self.matches is not None:
            return nearest_line(self.matches, text)
        return nearest_text(self.wanted, text) if self.includes is not None else divergence(self.wanted, text)

    def examine(self, what: str, text: str, cut: str | None = None) -> Finding:
        """Judges the text called `what`. `cut` says why it may be only a part."""
        span = self.find(text)
        if span is None:
            if cut:
                return unanswered(f"no match in what was kept of {what}, but {cut}", self.miss(text))
            return failed(f"{what} is {quote(text) if text else 'empty'}", self.miss(text))
        if cut and (self.equals is not None or (self.matches and patterns.reads_ahead(self.matches))):
            decided = self.equals is None and "(?!" not in self.wanted and span[1] < len(text)
            if not decided:
                return unanswered(f"the match depends on the rest of {what}, but {cut}")
        return passed(f"{what} has {excerpt(text, *span)}")
