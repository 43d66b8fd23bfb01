"""What a watch and one of its rounds tell each other, through a file."""

from pathlib import Path

from dynobox.frozen import frozen
from dynobox.store.codec import decode, encode
from dynobox.store.files import parse, write_json

_SCHEMA = "dynobox.round.v1"


@frozen
class Used:
    """What the suite reads, as the round found it."""

    root: str
    globs: tuple[str, ...] = ()  # from the root
    places: tuple[str, ...] = ()  # files and folders, wherever they lie


@frozen
class Handover:
    saved: tuple[str, ...] | None  # None in the first round, which runs everything
    used: Used | None = None  # filled in by a round that came as far as a plan

    def write(self, file: Path) -> None:
        write_json(file, _SCHEMA, encode(self))


def read_handover(file: Path) -> Handover:
    return decode(Handover, parse(file.read_bytes(), _SCHEMA))
