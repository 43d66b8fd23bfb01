"""Places in users' files, and what is wrong there."""

import difflib
from collections.abc import Iterable

from dynobox.frozen import frozen


@frozen
class Source:
    """The path is absolute in a loaded suite, and relative to the project's root in plans and results."""

    file: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@frozen
class Problem:
    source: Source
    message: str


def unknown_name(what: str, name: str, valid: Iterable[str]) -> str:
    """The message for a name that is not one of `valid`, with the nearest one that is."""
    names = sorted(valid)
    by_lower = {candidate.lower(): candidate for candidate in names}
    near = difflib.get_close_matches(name.lower(), by_lower, n=1)
    if near:
        return f"unknown {what} '{name}'; did you mean '{by_lower[near[0]]}'?"
    return f"unknown {what} '{name}'; " + (
        f"expected one of: {', '.join(names)}" if names else "there are none"
    )
