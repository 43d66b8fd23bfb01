"""Notes of the `stop` and `teardown` commands that trials have yet to run, kept for `dynobox clean`.

`clean` runs what they hold. So they lie in the user's state folder: agents write to the scratch and the
workspace, and run folders and caches come from other machines.
"""

import fcntl
import functools
import json
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from dynobox.frozen import frozen
from dynobox.logs import open_regular
from dynobox.store.codec import decode, encode
from dynobox.store.files import parse

SCHEMA = "dynobox.duties.v1"


@frozen
class Borrowed:
    """A variable whose value is not written down, and is taken from the environment of `clean`."""

    name: str
    required: bool
    check: int | None = None  # of a value that must be the same again, such as an engine's address


@frozen
class Duty:
    what: str  # "teardown", or a service's `stop`
    commands: tuple[str, ...]
    env: Mapping[str, str]
    borrowed: tuple[Borrowed, ...] = ()
    obstacle: str | None = None  # why `clean` can only name it


@frozen
class Note:
    trial: str  # as people know it
    project: str  # where the run was started
    run: str  # the run folder
    root: str  # the trial's folder
    inode: int  # of that folder, since anyone may make another of its name
    strict: bool
    timeout: float
    duties: tuple[Duty, ...]  # in the order in which they run


def check_of(value: str) -> int:
    """Long enough to notice another value, and too short to give this one away."""
    return zlib.crc32(os.fsencode(value)) & 0xFFFF


def notes_folder() -> Path:
    return _notes_folder(os.environ.get("XDG_STATE_HOME", ""), os.path.expanduser("~"))


@functools.cache  # every trial asks
def _notes_folder(state: str, home: str) -> Path:
    if os.path.isabs(state):
        return Path(state, "dynobox/teardown")
    return Path("/", home, ".local/state/dynobox/teardown")  # with no HOME, never in the current folder


def note_of(root: Path) -> Path:
    return notes_folder() / f"{'.'.join(root.parts[-2:])}.json"


def notes_of(scratch: Path | None = None) -> list[Path]:
    """Those of one run, or of all."""
    start = f"{scratch.name}." if scratch else ""
    try:
        names = sorted(os.listdir(notes_folder()))
    except OSError:
        return []
    return [notes_folder() / name for name in names if name.startswith(start) and name.endswith(".json")]


class NoteFile:
    """Locked for as long as a run or a `clean` works on it."""

    def __init__(self, path: Path, held: BinaryIO | None = None) -> None:
        self.path, self._held = path, held

    def read(self) -> Note:
        """Raises ValueError for one that dynobox did not write here."""
        assert self._held
        info = os.fstat(self._held.fileno())
        if info.st_uid != os.getuid() or info.st_mode & 0o077:
            raise ValueError("it is not private to you")
        return decode(Note, parse(self._held.read(), SCHEMA))

    def write(self, note: Note) -> None:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        draft = self.path.with_suffix(".new")
        earlier, self._held = self._held, open(draft, "wb", 0, opener=_private)  # noqa: SIM115
        try:
            fcntl.flock(self._held, fcntl.LOCK_EX)
            self._held.write(json.dumps({"schema": SCHEMA, **encode(note)}).encode())
            draft.rename(self.path)
        finally:
            draft.unlink(missing_ok=True)
            if earlier:
                earlier.close()

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

    def close(self) -> None:
        if self._held:
            self._held.close()


@contextmanager
def unheld(path: Path) -> Iterator[NoteFile | None]:
    """None if someone else is at work on it."""
    file, free = NoteFile(path), False
    try:
        with suppress(BlockingIOError, FileNotFoundError):
            held = open_regular(path)
            file = NoteFile(path, held)
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
            free = os.path.samestat(os.fstat(held.fileno()), path.stat())  # not replaced meanwhile
        yield file if free else None
    finally:
        file.close()


def _private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o600)
