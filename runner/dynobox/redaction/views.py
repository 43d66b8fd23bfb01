"""A text as it reads once colour codes, entities or quotes are undone, and the way back to the original."""

import html
import re
from collections.abc import Callable, Iterable, Iterator

from dynobox.frozen import frozen

Span = tuple[int, int]


@frozen
class Undoing:
    pattern: re.Pattern[str]
    sign: re.Pattern[str]  # found wherever `pattern` is, by a much faster search
    decode: Callable[[re.Match[str]], str] | None = None  # without it, a match is dropped

    def applied(self, text: str) -> str:
        return self.pattern.sub(self.decode or "", text) if self.sign.search(text) else text

    def sources(self, text: str, places: Iterable[int]) -> Iterator[Span]:
        """For rising places in `applied(text)`, the part of `text` that the character there came from."""
        matches, shift = self.pattern.finditer(text), 0
        match = next(matches, None)
        for place in places:
            while match and match.start() - shift + (size := self._size(match)) <= place:
                shift += len(match[0]) - size
                match = next(matches, None)
            inside = match and match.start() - shift <= place
            yield match.span() if match and inside else (place + shift, place + shift + 1)

    def _size(self, match: re.Match[str]) -> int:
        return len(self.decode(match)) if self.decode else 0


def _character(found: re.Match[str]) -> str:
    return chr(int(found[1], 16)) if found[1] else html.unescape(found[0])


_CONTROL = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff"
_ESCAPED = r"\\{1,4}(?:u001[bB]|x1[bB]|033|[eE])"
# All that reports drop from a text, raw and as JSON or a program's source spells it. That includes the
# zero bytes of UTF-16.
INVISIBLE = Undoing(
    re.compile(
        rf"(?=[\\{_CONTROL}])(?:"
        rf"(?:(?:\x1b|{_ESCAPED})\[|\x9b|\\{{1,4}}u009b)[0-?]*[ -/]*[@-~]"
        r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"
        r"|(\\{1,4})u001b[\]PX^_][^\\\n]*\1(?:u0007|u001b\1\1)"
        r"|(?:\x1b|\\{1,4}u001b)[ -/]*[0-~]"
        rf"|[{_CONTROL}]"
        r"|\\{1,4}(?:u00[0189][0-9a-f]|u007f|u200b|u202[a-e]|u206[6-9]|ufeff|x00|[bf]))"
    ),
    re.compile(rf"[\\{_CONTROL}](?:(?<!\\)|[ux0eEbf])"),
)
# HTML's and XML's, and the \u0026 with which some JSON writers keep their output fit for HTML.
ENTITIES = Undoing(
    re.compile(r"\\{1,2}u([0-9a-fA-F]{4})|&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z0-9]{2,10});"),
    re.compile(r"[\\&](?:u|(?<=&)[#\w])"),
    _character,
)
# A shell has many ways to quote one word, and reports join words that a line break or tab had parted.
QUOTING = Undoing(re.compile(r"""\\+[nrt]?|['"\s]+"""), re.compile(r"""[\\'"\s]"""))


@frozen
class View:
    text: str
    source: "tuple[View, Undoing] | None" = None

    def without(self, undoing: Undoing) -> "View":
        """Itself, if there is nothing to undo."""
        text = undoing.applied(self.text)
        return self if text == self.text else View(text, (self, undoing))

    def original(self, spans: list[Span]) -> list[Span]:
        if not (self.source and spans):
            return spans
        before, undoing = self.source
        places = sorted({place for start, end in spans for place in (start, end - 1)})
        found = dict(zip(places, undoing.sources(before.text, places), strict=True))
        return before.original([(found[start][0], found[end - 1][1]) for start, end in spans])
