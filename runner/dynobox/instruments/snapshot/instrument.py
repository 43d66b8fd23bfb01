"""Records the work directory at the baseline and as the agent left it."""

import hashlib
import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from dynobox.assertions.matching.paths import first_named, is_glob
from dynobox.instruments.base import Instrument, Phase
from dynobox.instruments.snapshot.archive import as_tar, diff, pack
from dynobox.instruments.snapshot.comparison import changes, digests
from dynobox.instruments.snapshot.listing import Listing, scan
from dynobox.logs import MAX_TEXT_BYTES, open_regular
from dynobox.records.channels import BASELINE, CHANGES, FILES, Change, FileState
from dynobox.records.errors import HarnessFailed
from dynobox.records.evidence import Channel, Recording

MAX_HASHED_BYTES = 256 << 20


class Snapshot(Instrument):
    _before: Listing | None = None
    _digests: Mapping[str, bytes] = {}
    _taken = False

    def collect(self, phase: Phase) -> Iterator[Recording[Any]]:
        work = self.trial.dirs.work
        if phase is Phase.BASELINE:
            self._before = scan(work)
            if self.trial.wants(CHANGES):
                self._digests = digests(work, self._before)
            yield self._files(BASELINE, self._before)
        elif phase is Phase.SNAPSHOT:
            self._taken = True
            if work.is_symlink() or not work.is_dir():
                raise HarnessFailed("the work directory was removed or replaced")
            after = scan(work)
            yield self._files(FILES, after)
            yield self._take(after)
        elif phase is Phase.TEARDOWN and not self._taken and not work.is_symlink():
            self._take(scan(work))  # the agent never started; what set-up left may show why

    def _files(self, channel: Channel[FileState], listing: Listing) -> Recording[FileState]:
        paths, gap = self.trial.needed(channel), None
        if any(map(is_glob, paths)):
            paths += sorted(first_named(paths, [*listing.entries, *listing.folders]) - set(paths))
            gap = listing.gap
        states = (_capture(self.trial.dirs.work, path) for path in paths)
        return Recording(channel, tuple(self._without_edge(state) for state in states if state), gap)

    def _without_edge(self, state: FileState) -> FileState:
        if state.truncated and state.text:
            return replace(state, text=self.trial.secrets.without_edge(state.text))
        return state

    def _take(self, after: Listing) -> Recording[Any]:
        before = self._before or after
        changed = changes(self.trial.dirs.work, before, after, self._digests)
        if self.trial.keeps_evidence and (after.entries or after.folders or changed):
            self._keep(before, after, changed)
        return Recording(CHANGES, tuple(changed), before.gap or after.gap)

    def _keep(self, before: Listing, after: Listing, changed: Sequence[Change]) -> None:
        """The files are read now, since verify commands and teardown may change them."""
        trial = self.trial
        try:
            packed = pack(trial.dirs.work, after, changed)
        except OSError as error:
            trial.warn(f"its snapshot could not be kept: {error.strerror or error}")
            return
        trial.log_if_kept("workdir.tar", lambda: as_tar(packed))
        trial.log_if_kept("left-out.txt", lambda: _saved("".join(f"{line}\n" for line in packed.left_out)))
        trial.log_if_kept("changes.diff", lambda: _saved(diff(before, after, changed, trial.secrets)))


def _saved(text: str) -> bytes:
    return text.encode(errors="replace")  # a file's name need not be UTF-8


def _capture(work: Path, path: str) -> FileState | None:
    """None when it cannot be told whether the file is there."""
    place = work / path
    if not _inside(work, place if place == work else place.parent):
        return FileState(path, "outside")
    try:
        mode = place.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return FileState(path, "absent")
    except (OSError, ValueError):
        return None
    kind: Literal["file", "directory", "link", "other"]
    kind = "file" if stat.S_ISREG(mode) else "link" if stat.S_ISLNK(mode) else "other"
    if stat.S_ISDIR(mode):
        return FileState(path, "directory")
    if kind == "other" or not _inside(work, place):
        return FileState(path, kind)
    try:
        with open_regular(os.path.realpath(place)) as file:
            size = os.fstat(file.fileno()).st_size
            text = file.read(min(size, MAX_TEXT_BYTES)).decode(errors="replace")
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256").hexdigest() if size <= MAX_HASHED_BYTES else None
    except OSError:
        return FileState(path, kind)
    return FileState(path, kind, size, digest, text, truncated=size > MAX_TEXT_BYTES)


def _inside(work: Path, place: Path) -> bool:
    return Path(os.path.realpath(place)).is_relative_to(work)
