"""Where the terminal report's lines go."""

import unicodedata
from collections.abc import Iterable
from typing import TextIO

Line = tuple[tuple[str, str], ...]  # pieces of inert text, each with a rich style
SIGNS = {  # by the tone of a trial's standing
    "bad": ("✗", "red"),
    "warn": ("!", "yellow"),
    "flaky": ("↻", "yellow"),
    "good": ("✓", "green"),
    "expected": ("◇", "cyan"),
    "plain": ("–", "yellow"),
}
BLANK: Line = ()


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))


def fitted(text: str, width: int) -> str:
    """The middle goes, since like names and paths differ at either end."""
    kept, short = min(len(text), width), text
    while width_of(short) > width and kept > 1:
        kept -= 1
        short = f"{text[: kept // 2]}…{text[-(kept - kept // 2) :]}"
    return short


def write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "replace").decode(encoding))
    stream.flush()


class Screen:
    """Plain text, for a pipe or a CI log."""

    live = False

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    @property
    def width(self) -> int:
        return 80

    def show(self, lines: Iterable[Line]) -> None:
        write(self._stream, "".join("".join(text for text, _ in line) + "\n" for line in lines))

    def progress(self, done: int, total: int, failed: int, running: Iterable[str]) -> None:
        return None

    def stop(self) -> None:
        return None
