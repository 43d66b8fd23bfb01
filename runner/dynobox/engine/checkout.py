"""Asks git which code is under test. A plan's id covers only the suite."""

import functools
import hashlib
import os
import stat
import subprocess
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from dynobox.capture import captured_names
from dynobox.plan.build import digest
from dynobox.records.plan import Checkout, Uncommitted
from dynobox.store.folder import CONTENTS, RESULTS
from dynobox.store.plans import is_plan
from dynobox.suite.discover import LOG_ENDINGS, UNTRACKED

MAX_UNTRACKED = 2_000
_MAX_READ = 1 << 20  # a larger untracked file goes by its size and time
_EMPTY = "empty"


def read_checkout(root: Path, suite_files: Iterable[str] = ()) -> tuple[Checkout | None, Uncommitted]:
    """None outside git, or before the first commit."""
    head = _git(root, "rev-parse", "HEAD", "HEAD^{tree}", "--show-toplevel")
    listed = head and _git(root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    if not head or listed is None:
        return None, Uncommitted()
    commit, tree, top = head.removesuffix("\n").split("\n", 2)
    is_output = output_test(top)
    entries = [(entry[:2] == "??", entry[3:]) for entry in listed.split("\0")[:-1]]
    edited = {
        path: _state(Path(top, path), whole=True) for new, path in entries if not new and not is_output(path)
    }
    untracked = (
        path
        for new, path in entries
        if new
        and UNTRACKED.isdisjoint(path.split("/"))
        and not path.endswith(LOG_ENDINGS)
        and not is_output(path)
    )
    states = {path: _state(Path(top, path)) for path in islice(untracked, MAX_UNTRACKED)}
    own = {os.path.relpath(os.path.realpath(file), top) for file in set(suite_files)} if edited else ()
    changes = sorted(pair for pair in edited.items() if pair[0] not in own)
    return Checkout(commit, tree, digest(changes) if changes else ""), Uncommitted(edited, states)


def output_test(top: str) -> Callable[[str], bool]:
    """Tells whether a path in the repository is a plan or a part of a run folder."""
    is_run = functools.cache(lambda folder: os.path.exists(os.path.join(top, *folder, RESULTS)))

    def is_output(path: str) -> bool:
        parts = tuple(path.split("/"))
        return (path.endswith(".json") and is_plan(Path(top, path))) or any(
            part in CONTENTS and is_run(parts[:at]) for at, part in enumerate(parts)
        )

    return is_output


def changed_files(before: Uncommitted, now: Uncommitted, root: Path) -> list[str]:
    """An untracked file that is new, was empty or is ignored by now is taken for output, as of `tee`."""
    old, new = {**before.edited, **before.untracked}, {**now.edited, **now.untracked}
    top = (_git(root, "rev-parse", "--show-toplevel") or "").removesuffix("\n")
    inputs = (
        path
        for path, state in before.untracked.items()
        if state != _EMPTY and (path in new or not os.path.lexists(os.path.join(top or root, path)))
    )
    return sorted(path for path in {*before.edited, *now.edited, *inputs} if old.get(path) != new.get(path))


def _state(path: Path, *, whole: bool = False) -> str:
    try:
        info = path.lstat()
        if stat.S_ISLNK(info.st_mode):
            return digest(os.readlink(path))
        if stat.S_ISDIR(info.st_mode):  # a submodule
            return digest(read_checkout(path)[0] if (path / ".git").exists() else None)
        if not info.st_size:
            return _EMPTY
        if info.st_size > _MAX_READ and not whole:
            return digest(info.st_mode, info.st_size, info.st_mtime_ns)
        with path.open("rb") as stream:
            return digest(info.st_mode & stat.S_IXUSR, hashlib.file_digest(stream, "sha256").digest())
    except OSError:
        return "absent"


def _git(folder: Path, *args: str) -> str | None:
    argv = ["git", "--no-optional-locks", "-C", str(folder), *args]
    try:
        done = captured_names(argv, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout
