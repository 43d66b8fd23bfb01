"""Builds values from the YAML parser's events, which keeps lines, repeated keys and the author's spelling."""

from pathlib import Path
from typing import Any

import yaml

from dynobox.records.regexes import Regex
from dynobox.records.source import Source
from dynobox.suite.reading.document import BadFile, LocatedList, read_text
from dynobox.suite.reading.review import Review
from dynobox.values import Bare, Located

MAX_DEPTH = 64
MAX_ALIASED = 200_000  # values that aliases may add; a text counts one more for each 100 characters

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_INTEGER = Regex(r"0|-?[1-9][0-9]{0,18}")
_DECIMAL = Regex(r"-?[0-9]{1,17}\.[0-9]{1,17}")
_BOOLEANS = frozenset({"true", "True", "TRUE", "false", "False", "FALSE"})
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_CUT_SHORT = Regex(r" (#[0-9]+)")  # as in: Fix issue #12
_HINTS = {
    "mapping values are not allowed": "check the indentation, and quote text that holds ': '",
    "cannot start any token": "indent with spaces, not tabs, and quote text that starts with @, ` or %",
    "tab character": "indent with spaces, not tabs",
    "expected ','": "inside [...] or {...}, quote text that holds ${NAME}, a comma or a bracket",
    "unknown escape": "put text with backslashes in single quotes",
}


def read_yaml(file: Path, review: Review) -> Any:
    """None for an empty file. Faults that leave the rest readable go to `review`."""
    text = read_text(file)
    try:
        return _Builder(str(file), text, review).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        message = f"not valid YAML: {error.problem}"
        if error.context and error.context_mark and error.context_mark.line + 1 != line:
            message += f" ({error.context} that starts on line {error.context_mark.line + 1})"
        for number, near in enumerate(text.split("\n")[:line], 1):
            if number >= line - 1 and "\xa0" in near:
                message += f"; line {number} has a non-breaking space, which YAML does not take for a space"
        message += next((f"; {hint}" for sign, hint in _HINTS.items() if sign in message), "")
        raise BadFile(Source(str(file), min(line, len(text.splitlines()) or 1)), message) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        message = f"YAML does not allow the character U+{error.character:04X}; save as plain UTF-8 text"
        raise BadFile(Source(str(file), line), message) from None


def _scalar(event: Any) -> Any:
    text = event.value
    if event.style:
        return text
    if text in _NULLS:
        return None
    if _INTEGER.fullmatch(text):
        return int(text)
    if text in _BOOLEANS or (_DECIMAL.fullmatch(text) and repr(float(text)) == text):
        return Bare(text)
    return text


class _Builder:
    def __init__(self, file: str, text: str, review: Review) -> None:
        self._file = file
        self._events = yaml.parse(text, Loader=_LOADER)
        self._text = text
        self._review = review
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # value, size, height
        self._size = 0
        self._aliased = 0
        self._deepest = 0

    def document(self) -> Any:
        found = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._value(next(self._events), 0)
                if found is None:
                    found = value
                elif value is not None:
                    raise BadFile(
                        self._at(event), "a second YAML document starts here; give it a file of its own"
                    )
        return found

    def _at(self, event: Any) -> Source:
        return Source(self._file, event.start_mark.line + 1)

    def _reach(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise BadFile(self._at(event), f"values are nested more than {MAX_DEPTH} deep")
        self._deepest = max(self._deepest, depth)

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if event.tag is not None:
            tag = event.tag.replace("tag:yaml.org,2002:", "!!")
            message = f"YAML tags such as '{tag}' are not supported; quote text that starts with '!'"
            self._review.refuse(self._at(event), message)
        size, deepest, self._deepest = self._size, self._deepest, 0
        self._reach(event, depth)
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value) // 100
            value = _scalar(event)
            self._notice_cut(event)
        else:
            value = (self._list if isinstance(event, yaml.SequenceStartEvent) else self._mapping)(
                event, depth + 1
            )
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size, self._deepest - depth
        self._deepest = max(self._deepest, deepest)
        return value

    def _notice_cut(self, event: Any) -> None:
        if not event.style and (cut := _CUT_SHORT.match(self._text, event.end_mark.index)):
            message = f"YAML reads '{cut[1]}' as the start of a comment; quote the text to keep it whole"
            self._review.warn(self._at(event), message)

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            message = f"no anchor '&{event.anchor}' ends before this alias; quote text that starts with '*'"
            raise BadFile(self._at(event), message)
        value, size, height = self._anchors[event.anchor]
        self._reach(event, depth + height)
        self._size += size
        self._aliased += size
        if self._aliased > MAX_ALIASED:
            raise BadFile(self._at(event), f"aliases expand to more than {MAX_ALIASED:,} values")
        return value

    def _list(self, start: Any, depth: int) -> LocatedList:
        items = LocatedList()
        items.source, items.lines = self._at(start), []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.lines.append(self._at(event).line)
            items.append(self._value(event, depth))
        return items

    def _mapping(self, start: Any, depth: int) -> Located:
        mapping = Located()
        lines: dict[str, int] = {}
        merged: list[Any] = []
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            at = self._at(event)
            if not isinstance(event, yaml.ScalarEvent):
                raise BadFile(at, "a key must be plain text; quote a value that starts with '{' or '['")
            self._value(event, depth)
            key, value = event.value, self._value(next(self._events), depth)
            if key in lines:
                self._review.refuse(at, f"repeated key '{key}'; it is already on line {lines[key]}")
                continue
            lines[key] = at.line
            if key == "<<" and not event.style:
                merged = value if isinstance(value, list) else [value]
            else:
                mapping[key] = value
        for other in merged:
            if not isinstance(other, Located):
                raise BadFile(Source(self._file, lines["<<"]), "'<<' takes a mapping or a list of mappings")
            for key in other:
                if key not in mapping:
                    mapping[key], lines[key] = other[key], other.lines[key]
        mapping.source, mapping.lines = self._at(start), lines
        return mapping
