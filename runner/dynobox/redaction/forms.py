"""The ways in which a secret may be spelled, and where a text holds one."""

import base64
import functools
import json
import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

from dynobox.frozen import frozen
from dynobox.redaction.views import ENTITIES, INVISIBLE, QUOTING

MIN_LENGTH = 8
PIECE = 16  # a start or an end this long is a secret that another program has cut
MIN_EDGE = 4
_MIN_UNQUOTED = 6
_NEEDS_QUOTES = re.compile(r"[^A-Za-z0-9_@%+=:./-]")
_BREAK = re.compile(r"\r?\n|(?:\\{1,2}r)?\\{1,2}n")  # also as JSON writes it, once or twice over
_BREAK_BEFORE = re.compile(rf"(?:{_BREAK.pattern})\Z")


@frozen
class Form:
    text: str
    anchors: tuple[int, ...]  # wherever the form is wrapped or cut, what starts at one of these is whole
    width: int  # of an anchor
    enough: int  # how much of its start or end counts as the secret

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        for offset in self.anchors:
            anchor = self.text[offset : offset + self.width]
            at = text.find(anchor)
            while at >= 0:
                start, first = self._back(text, at, offset)
                end, last = self._forward(text, at + self.width, offset + self.width)
                found = last - first >= self.enough and (first == 0 or last == len(self.text))
                if found:
                    yield start, end
                at = text.find(anchor, end if found else at + 1)

    def edge(self, text: str, end: int) -> int:
        """Where a start of this form begins that runs up to `end`; `end` if none does."""
        head = self.text[:MIN_EDGE]
        at = text.find(head, max(end - len(self.text), 0), end)
        while at >= 0 and not self.text.startswith(text[at:end]):
            at = text.find(head, at + 1, end)
        return end if at < 0 else at

    def _forward(self, text: str, at: int, index: int) -> tuple[int, int]:
        while index < len(self.text):
            if text.startswith(self.text[index], at):
                at += 1
            elif (gap := _BREAK.match(text, at)) and text.startswith(self.text[index], gap.end()):
                at = gap.end() + 1
            else:
                break
            index += 1
        return at, index

    def _back(self, text: str, at: int, index: int) -> tuple[int, int]:
        while index:
            wanted = self.text[index - 1]
            gap = _BREAK_BEFORE.search(text, max(at - 6, 0), at)  # first, as its "n" may be the wanted letter
            if gap and text.endswith(wanted, 0, gap.start()):
                at = gap.start() - 1
            elif text.endswith(wanted, 0, at):
                at -= 1
            else:
                break
            index -= 1
        return at, index


@functools.lru_cache(maxsize=1024)
def forms_of(value: str) -> tuple[Form, ...]:
    pieces, data = _has_pieces(value), value.encode(errors="surrogateescape")
    forms = [_form(text, pieces) for text in {*_escaped(value), *_url_encoded(data), *_wide(value)}]
    forms += (_form(text, pieces, wraps=True) for text in {*_base64(data), data.hex(), data.hex().upper()})
    lines = {line.strip() for line in value.splitlines()} - {value}
    forms += (_form(text, pieces) for line in lines if len(line) >= MIN_LENGTH for text in _escaped(line))
    return tuple(forms)


@functools.lru_cache(maxsize=1024)
def unquoted_forms_of(value: str) -> tuple[Form, ...]:
    """What is left of it in a text without `QUOTING`. None for a value that no shell would quote."""
    lines = {value, *(line for line in map(str.strip, value.splitlines()) if len(line) >= MIN_LENGTH)}
    spelled = (text for line in lines if _NEEDS_QUOTES.search(line) for text in (line, *_as_bytes(line)))
    # What looks like an escape or an entity in the value is undone in the text too.
    texts = {
        QUOTING.applied(each)
        for text in spelled
        for each in (text, ENTITIES.applied(INVISIBLE.applied(text)))
    }
    return tuple(_form(text, _has_pieces(value)) for text in texts if len(text) >= _MIN_UNQUOTED)


def _has_pieces(value: str) -> bool:
    """Many innocent texts start as a path or an address does."""
    return not (value.startswith(("/", "~/")) or "://" in value)


def _form(text: str, pieces: bool, *, wraps: bool = False) -> Form:
    size = len(text)
    width = min(PIECE, size // 2 if wraps else size)
    anchors = {0, size - width, width if wraps else 0}
    return Form(text, tuple(sorted(anchors)), width, min(PIECE, size) if pieces else size)


def _escaped(text: str) -> set[str]:
    once = {json.dumps(text, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)}
    once |= {each.replace("/", "\\/") for each in once}
    # A stream holds, as a JSON string, the JSON that a tool printed.
    return {text, *once, *(json.dumps(each, ensure_ascii=False)[1:-1] for each in once)}


def _wide(text: str) -> Iterator[str]:
    """UTF-16 that was read as UTF-8, without what is invisible. Of ASCII that leaves the text itself."""
    for encoding in () if text.isascii() else ("utf-16-le", "utf-16-be"):
        for errors in ("surrogateescape", "replace"):
            read = text.encode(encoding, "surrogatepass").decode(errors=errors)
            yield from (each for each in (read, INVISIBLE.applied(read)) if len(each) >= MIN_LENGTH)


def _as_bytes(text: str) -> Iterator[str]:
    """As bash and Python write what is not ASCII."""
    data = text.encode(errors="surrogateescape")
    for code in ("\\{:03o}", "\\x{:02x}"):
        yield "".join(chr(byte) if byte < 128 else code.format(byte) for byte in data)


def _url_encoded(data: bytes) -> set[str]:
    upper = {encode(data, safe) for encode in (quote, quote_plus) for safe in ("", "/", "!*'()")}
    return upper | {re.sub("%..", lambda code: code[0].lower(), each) for each in upper}


def _base64(data: bytes) -> Iterator[str]:
    """At each alignment, the characters that do not depend on what comes before and after."""
    for shift, skipped in enumerate((0, 2, 3)):
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            yield encode(bytes(shift) + data).decode()[skipped : (shift + len(data)) * 4 // 3]
