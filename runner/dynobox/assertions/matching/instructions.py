"""Tells how much of an instruction file is in the texts that the model was sent."""

import re
from collections.abc import Iterator, Sequence

from dynobox.frozen import frozen
from dynobox.records.offers import InstructionFile
from dynobox.text import without_code

IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s`])+)")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?=[\w-]+:).*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_LEAST = 200  # characters; fewer may match by chance, or be a heading that another file shares


@frozen
class Arrival:
    characters: int  # that arrived in order from the start, without white space
    missing_line: int | None = None  # the first that did not
    rest_arrived: bool = False  # its last line did, so it was changed and not cut


def for_the_model(text: str) -> str:
    """With blank lines in place of what a CLI may leave out: front matter and comments."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    for pattern in (_FRONT_MATTER, _COMMENT):
        text = pattern.sub(lambda found: "\0" + "\n" * found[0].count("\n"), text)
    return text


def imports_in(text: str) -> Iterator[tuple[int, str]]:
    """Each word after an @ as a path, with the number of its line."""
    for number, line in enumerate(without_code(for_the_model(text)).split("\n"), 1):
        for word in IMPORT.findall(line.replace("\0", " ")):
            yield number, word.partition("#")[0].replace("\\ ", " ").rstrip(".,;:!?)")


def squeezed(text: str) -> str:
    return "".join(text.split())


def arrival(text: str, sent: Sequence[str]) -> Arrival:
    """`sent` is squeezed. Anything may stand between two lines or in place of an import."""
    pieces = [
        (number, piece)
        for number, line in enumerate(for_the_model(text).split("\n"), 1)
        for piece in map(squeezed, IMPORT.sub("\0", line).split("\0"))
        if piece
    ]
    arrivals = (_arrival(pieces, each) for each in (*sent, ""))
    return max(arrivals, key=lambda each: (each.missing_line is None, each.characters))


def characters_sent(text: str, sent: Sequence[str]) -> int:
    missing = arrival(text, sent).missing_line
    return len(("\n".join(text.split("\n")[: missing - 1]) if missing else text).strip())


def _arrival(pieces: Sequence[tuple[int, str]], sent: str) -> Arrival:
    at = characters = 0
    for number, piece in pieces:
        if (found := sent.find(piece, at)) < 0:
            return Arrival(characters, number, sent.find(pieces[-1][1], at) >= 0)
        at, characters = found + len(piece), characters + len(piece)
    return Arrival(characters)


def shortfall(file: InstructionFile, came: Arrival) -> str | None:
    """What kept the file from reaching the model whole, if anything did."""
    if file.text is None and file.imported_at:
        return f"{file.imported_at} imports {file.path}, which is not there"
    if file.text is None:
        return f"{file.path} is not a file in the work directory after set-up"
    if came.missing_line is None:
        return None
    limit = f"; {file.limit}" if file.limit else ""
    if came.characters < _LEAST:
        subject = f"{file.imported_at} imports {file.path}, which" if file.imported_at else file.path
        return f"{subject} was not sent to the model{limit}"
    if came.rest_arrived:
        return f"{file.path}:{came.missing_line} was not sent to the model as it is written"
    lines = len(file.text.rstrip().split("\n"))
    return f"{file.path} was cut: the model was not sent it from line {came.missing_line} of {lines}{limit}"
