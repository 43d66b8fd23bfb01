"""Reads a plugin's files as a JavaScript CLI does, to name the faults that it passes over in silence."""

import functools
import json
import re
from collections.abc import Callable
from pathlib import Path

from dynobox.guest.hook_format import refuse_constant
from dynobox.harnesses.stream import Json, text
from dynobox.logs import read_linked
from dynobox.records.regexes import Regex

_NAME = Regex(r'"name"\s*:\s*"([^"\\\n]+)"')
_TEXT_OR_COMMENT = Regex(r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)


def without_comments(content: str) -> str:
    """Every line keeps its number."""
    return _TEXT_OR_COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), content)


def json_file(file: Path, *, mark_ok: bool = False, plain: Callable[[str], str] = str) -> tuple[Json, str]:
    """Its object, and why there is none. A file that is absent has no fault. `plain` makes its text JSON."""
    if not file.exists():
        return {}, ""
    return _parsed(file, read_linked(file), mark_ok, plain)


@functools.lru_cache(maxsize=64)  # a marketplace is read again for each of its plugins
def _parsed(file: Path, content: str, mark_ok: bool, plain: Callable[[str], str]) -> tuple[Json, str]:
    if content.startswith("\ufeff") and not mark_ok:
        return {}, f"{file}:1 is not valid JSON: it starts with a byte order mark"
    try:
        value = json.loads(plain(content.removeprefix("\ufeff")), parse_constant=refuse_constant)
    except json.JSONDecodeError as error:
        return {}, f"{file}:{error.lineno} is not valid JSON: {error.msg}"
    except (ValueError, RecursionError) as error:
        return {}, f"{file} is not valid JSON: {error}"
    return (value, "") if isinstance(value, dict) else ({}, f"{file} holds no JSON object")


def mark_in(file: Path) -> str:
    """To follow a parser's own message, in which the mark cannot be seen."""
    return "; the file starts with a byte order mark" if read_linked(file).startswith("\ufeff") else ""


def name_in(manifest: Path) -> str:
    """A corrupt manifest keeps its name where it can, so that claims still find the plugin."""
    value, fault = json_file(manifest)
    found = _NAME.search(read_linked(manifest)) if fault else None
    return found[1] if found else text(value.get("name"))


def texts(value: object) -> list[str]:
    """Of a key that takes one string or several."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def server_line(settings: Json) -> str:
    return " ".join((*texts(settings.get("command")), *texts(settings.get("args"))))
