"""One way of breaking one shipped thing."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from dynobox.frozen import frozen
from dynobox.records.source import Source
from dynobox.records.things import Thing
from dynobox.suite.keys.scenario import Scenario

FILLER = "Nothing."  # in place of a whole text, since a CLI may refuse a blank one
# No part is tried again from within a word or an unclosed mark, which would cost the square of a long line.
_FILLED_IN = re.compile(
    r"!`[^`]*`|!\{[^}]*\}?|\{\{.*?(?:\}\}|$)|<!--.*?(?:-->|$)|(?:(?<!\S)[^\s$@]*+)?[$@]\S*|\0"
)
_MARKER = re.compile(r"\s*(?:[-*+>]|\d+[.)])\s+")
_QUOTED = 60  # characters


@frozen
class Edit:
    file: Path  # the user's own, with links resolved; only its copy is written
    content: bytes


@frozen
class Mutant:
    thing: Thing
    source: Source
    what: str  # follows the thing's title
    hint: str  # what a scenario needs in order to catch it
    edit: Edit
    # A scenario may start the script of a hook or server by itself, and never load the edited settings.
    script: Path | None = None
    script_edit: Edit | None = None
    rewire: Callable[[Scenario], Scenario] = lambda scenario: scenario


@frozen
class LeftAlone:
    """A thing that there is no way to break."""

    thing: Thing
    source: Source
    why: str


def text_of(file: Path) -> str:
    """`edit_of` gives the same bytes back, whatever the encoding and line endings."""
    return file.read_bytes().decode(errors="surrogateescape")


def edit_of(file: Path, text: str) -> Edit:
    return Edit(file.resolve(), text.encode(errors="surrogateescape"))


def saw_claim(text: str) -> str:
    """A claim on some words of the text that a CLI sends as they are written."""
    lines = (line[found.end() :] if (found := _MARKER.match(line)) else line for line in text.splitlines())
    pieces = (piece.strip() for line in lines for piece in _FILLED_IN.split(line))
    words = max(pieces, key=lambda each: min(len(each), _QUOTED), default="")
    if len(words) > _QUOTED:
        words = words[: _QUOTED + 1].rsplit(" ", 1)[0][:_QUOTED]
    return f"{{type: model.saw, text: {json.dumps(words or '...', ensure_ascii=False)}}}"
