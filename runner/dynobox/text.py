"""Text for people: made inert for whatever shows it, cut to length, and worded the same everywhere."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import islice
from math import floor

_ANSI = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor movement
    r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # titles, links and other strings
    r"|\x1b[ -/]*[0-~]"
)
_BREAK = re.compile(r"\r\n?|[\x85\u2028\u2029]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")
_NOT_A_CHARACTER = re.compile(r"[\ud800-\udfff\ufffe\uffff]")
# GitHub obeys `::cmd::` at the start of a line, where wrapping can put any word, and `##[cmd]` anywhere.
_COMMAND = re.compile(r"^([^\S\n]*:)(?=:)|(?<![\w:])(:)(?=:[A-Za-z])|(##)(?=\[)", re.MULTILINE)
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})(.*)")
_CODE_SPAN = re.compile(r"``.*?``|`[^`]*`")


def inert(text: str) -> str:
    """Safe for a terminal, a CI log, XML and UTF-8. Line feeds and tabs stay."""
    if not text.isprintable() or not text.isascii():
        text = _CONTROL.sub("", _BREAK.sub("\n", _ANSI.sub("", text)))
        text = _NOT_A_CHARACTER.sub("\ufffd", text)
    return _COMMAND.sub(r"\g<0> ", text) if "::" in text or "##[" in text else text


def one_line(text: str, limit: int = 300) -> str:
    return clip(" ".join(inert(text).split()), limit)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def abridged(text: str, head: int = 5, tail: int = 3, width: int = 500) -> str:
    """For output whose cause may stand at either end."""
    lines = [clip(line, width) for line in text.splitlines() if line.strip()]
    return "\n".join([*lines[:head], "…", *lines[-tail:]] if len(lines) > head + tail + 1 else lines)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: Iterable[str], total: int, most: int = 3) -> str:
    return "; ".join(islice(names, most)) + (f"; and {total - most:,} more" if total > most else "")


def and_more(first: str, total: int) -> str:
    return f"{first} (and {total - 1} more)" if total > 1 else first


def percent(share: Fraction | float) -> str:
    """Rounded down, so that a figure just under a threshold never reads as equal to it. Only none is 0%."""
    tenths = floor(share * 1000)
    return "<0.1%" if share and not tenths else f"{tenths / 10:g}%"


def duration(ms: int) -> str:
    if ms < 1000:
        return f"{ms}ms"
    minutes, seconds = divmod(round(ms / 1000), 60)
    return f"{minutes}m {seconds:02}s" if minutes else f"{ms / 1000:.1f}s"


def without_code(markdown: str) -> str:
    """With nothing in its fenced blocks and code spans, and every line in its place."""
    lines, fence = [], ""
    for line in markdown.split("\n"):
        mark = _FENCE.match(line)
        lines.append("" if fence or mark else _CODE_SPAN.sub("`", line))
        if mark and not fence:
            fence = mark[1]
        elif mark and mark[1].startswith(fence) and not mark[2].strip():
            fence = ""
    return "\n".join(lines)


def texts_in(value: object) -> Iterator[str]:
    """Those in nested lists and in the values of mappings, in order and however deep."""
    pending = [value]
    while pending:
        if isinstance(part := pending.pop(), str):
            yield part
        elif isinstance(part, Mapping | list | tuple):
            pending += reversed(list(part.values() if isinstance(part, Mapping) else part))
