"""Turns the file system's events into the files that were saved, made or deleted."""

import os
import re
import signal
import stat
from collections.abc import Collection, Generator, Iterable, Iterator
from pathlib import Path

import watchfiles

from dynobox.suite.discover import UNTRACKED

_PASSED_OVER = UNTRACKED | frozenset(watchfiles.DefaultFilter.ignore_dirs) | {".ruff_cache", ".vscode"}
# What editors keep beside a file while it is open, or write before they rename it.
_TRANSIENT = re.compile(
    r"\..*\.sw[a-px]|.*~|\.#.*|#.*#|\._.*|4913|\.goutputstream-.*|.*___jb_\w+___|.*\.(?:tmp|crswap|kate-swp)"
    r"|.*\.tmp[.-]\d[\w.-]*",
    re.S,
)
_QUIET_MS = 150  # one save is often several writes
Stamp = tuple[int, int, int, int]


class Saves:
    """Events only say where to look. A file that came and went, or is as it was, is no save."""

    def __init__(self, outputs: Collection[Path]) -> None:
        self._outputs = outputs
        self._folders: list[Path] = []
        self._files: set[Path] = set()
        self._known: dict[Path, Stamp] = {}
        self._events: Generator[set[tuple[watchfiles.Change, str]]] | None = None
        self._unseen: set[Path] = set()

    def follow(self, places: Iterable[Path]) -> None:
        """Adds files and folders. What was saved in the others meanwhile is not lost."""
        new = [each for each in sorted(set(places)) if not self._covers(each) and each.exists()]
        before = [each for each in self._folders if each.is_dir()]
        for place in new:
            if not place.is_dir():
                self._files.add(place)
            elif not self._covers(place):
                self._folders.append(place)
        if added := [each for each in new if each in self._folders]:
            self.close()
            self._events = watchfiles.watch(
                *before,
                *added,
                watch_filter=None,
                step=_QUIET_MS,
                rust_timeout=_QUIET_MS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            )
            self._unseen |= {*before, *self._touched()}  # it starts with the first look
        self._known |= {file: stamp for place in new for file, stamp in self._stamps(place)}

    def take(self) -> set[Path]:
        """Those since the last call. It waits a moment for more."""
        touched = {*self._unseen, *self._touched(), *self._files}
        self._unseen = set()
        now = {file: stamp for place in touched for file, stamp in self._stamps(place)}
        folders = touched - now.keys()  # or they were, or might have been
        inside = (x for x in self._known if not folders.isdisjoint((x, *x.parents))) if folders else ()
        deleted = {each for each in inside if each not in now and not os.path.lexists(each)}
        saved = {file for file, stamp in now.items() if self._known.get(file) != stamp}
        self._known |= now
        for file in deleted:
            del self._known[file]
        return saved | deleted

    def close(self) -> None:
        if self._events:
            self._events.close()

    def _touched(self) -> set[Path]:
        # watchfiles would turn each of these into Ctrl-C, and so lose its exit code.
        earlier = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))
        try:
            events = next(self._events) if self._events else ()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, earlier)
        return {path for path in {Path(name) for _, name in events} if self._covers(path)}

    def _covers(self, path: Path) -> bool:
        if any(map(path.is_relative_to, self._outputs)):
            return False
        ways = (path.relative_to(each).parts for each in self._folders if path.is_relative_to(each))
        return path in self._files or any(not any(map(_is_noise, parts)) for parts in ways)

    def _stamps(self, place: Path) -> Iterator[tuple[Path, Stamp]]:
        found = [place]
        for folder, folders, names in os.walk(place):
            folders[:] = (x for x in folders if not _is_noise(x) and Path(folder, x) not in self._outputs)
            found += (Path(folder, each) for each in names if not _is_noise(each))
        for file in found:
            try:
                facts = file.stat()
            except OSError:
                continue
            if stat.S_ISREG(facts.st_mode):
                yield file, (facts.st_mtime_ns, facts.st_size, facts.st_ino, facts.st_mode)


def _is_noise(name: str) -> bool:
    return name in _PASSED_OVER or _TRANSIENT.fullmatch(name) is not None
