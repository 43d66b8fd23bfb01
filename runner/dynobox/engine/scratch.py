"""The scratch folder of a run, and the removal of those that killed runs left."""

import fcntl
import functools
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dynobox.backends.process_table import end_all, members
from dynobox.store.duties import notes_of
from dynobox.text import counted
from dynobox.trial.workspace import remove_tree

PREFIX = "dynobox-run-"
_PREFIXES = (PREFIX, "dynobox-npm-", "dynobox-version-")
_LOCK = "owner.lock"  # held for as long as the run lives; unlike a process id, it cannot be reused
_FALLBACK = Path("/tmp")
MAX_AGE_SECONDS = 3 * 24 * 3600


@contextmanager
def scratch_folder(project: Path) -> Iterator[Path]:
    parent = _parent(project)
    sweep(parent, killed=False)
    _tell_of_unfinished(parent)
    with scratch_in(parent) as folder:
        yield folder


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
    with open(folder / f"{_LOCK}.new", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            os.rename(lock.name, folder / _LOCK)
            yield folder
        finally:
            if notes := notes_of(folder):
                left = f"the teardown of {counted(len(notes), 'trial')} was not finished"
                print(f"warning: {left}; run `dynobox clean`", file=sys.stderr)
            else:
                remove_tree(folder)


def clean(project: Path) -> list[Path]:
    return sweep(_parent(project), killed=True)


def sweep(parent: Path, *, killed: bool) -> list[Path]:
    """Removes this user's old scratch and, with `killed`, that of ended runs which owe no teardown."""
    removed = []
    for folder in (parent / name for name in os.listdir(parent) if name.startswith(_PREFIXES)):
        try:
            info = folder.lstat()
        except FileNotFoundError:
            continue
        if info.st_uid != os.getuid() or folder.is_symlink() or not folder.is_dir():
            continue
        old = time.time() - info.st_mtime > MAX_AGE_SECONDS
        ended = killed and (folder / _LOCK).exists() and not notes_of(folder)
        if (old or ended) and not in_use(folder):
            discard(folder)
            removed.append(folder)
    return removed


def discard(folder: Path) -> None:
    """The scratch of a run that has ended."""
    end_processes(folder)
    remove_tree(folder)


def end_processes(folder: Path) -> None:
    end_all(lambda: members(mark=folder.name))


def in_use(folder: Path) -> bool:
    try:
        with open(folder / _LOCK) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@functools.cache
def _tell_of_unfinished(parent: Path) -> None:
    """A killed run could not say so itself, and what it left may be in this one's way."""
    runs = {parent / note.name.partition(".")[0] for note in notes_of()}
    if any(each.exists() and not in_use(each) for each in runs):
        print("warning: an earlier run did not finish its teardown; run `dynobox clean`", file=sys.stderr)


def _parent(project: Path) -> Path:
    """Inside the repository, an agent would find the project's own instruction files and git."""
    parent = Path(tempfile.gettempdir()).resolve()
    inside = parent.is_relative_to(project.resolve()) and (project / ".git").exists()
    return _FALLBACK.resolve() if inside else parent
