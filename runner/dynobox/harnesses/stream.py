"""Reads JSON lines written by another program, where any value may have the wrong type."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from dynobox.records.events import Unreadable
from dynobox.records.regexes import Regex

Json = Mapping[str, Any]


def json_lines(lines: Iterable[str], key: str = "type") -> Iterator[Json | Unreadable]:
    """Plain text between events, such as a launcher's banner, is passed over."""
    for number, raw in enumerate(lines, 1):
        line = raw.lstrip("\ufeff").strip()
        if not line.startswith("{") and f'"{key}":' not in line:
            continue
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            event = None
        if isinstance(event, dict) and isinstance(event.get(key), str):
            yield event
        else:
            yield Unreadable(f"line {number} of the stream is not a whole event: {line[:80]!r}")


def table(value: object) -> Json:
    return value if isinstance(value, Mapping) else {}


def tables(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, Mapping)] if isinstance(value, list) else []


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def integer(value: object) -> int | None:
    return value if type(value) is int else None


def count(value: object) -> int:
    return max(integer(value) or 0, 0)


def money(value: object) -> Decimal | None:
    known = type(value) is int or (type(value) is float and math.isfinite(value))
    return Decimal(str(value)) if known and Decimal(str(value)) >= 0 else None


def content_text(value: object) -> str:
    """The text of a string or of a list of content blocks."""
    return text(value) or "\n".join(filter(None, (text(block.get("text")) for block in tables(value))))


def status_in(error: str, pattern: Regex) -> int | None:
    """The HTTP status that a CLI quotes in its own words."""
    found = pattern.search(error)
    return int(found[1]) if found else None
