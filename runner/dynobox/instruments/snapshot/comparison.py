"""Tells what changed between two listings of a work directory."""

import hashlib
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

from dynobox.instruments.snapshot.listing import ListedFile, Listing
from dynobox.logs import open_regular
from dynobox.records.channels import Change
from dynobox.records.regexes import Regex

MAX_COMPARED_BYTES = 1 << 30
_CHUNK_BYTES = 1 << 18
# Git rewrites its own state at every command. Hooks and configuration are not state: they change what runs.
_GIT_STATE = Regex(r"(^|/)\.git/(?!config$|hooks/(?!.*\.sample$))")


def digests(work: Path, listing: Listing) -> dict[str, bytes]:
    """Of the files whose content is not held. The project's own come first, and small ones before large."""
    found, room = {}, MAX_COMPARED_BYTES
    for path, entry in sorted(listing.entries.items(), key=lambda each: (each[1].bulk, each[1].size)):
        wanted = entry.content is None and stat.S_ISREG(entry.mode) and not _GIT_STATE.search(path)
        if wanted and entry.size <= room and (digest := _digest(work, path, entry.size)):
            found[path] = digest
            room -= entry.size
    return found


def changes(work: Path, before: Listing, after: Listing, known: Mapping[str, bytes]) -> list[Change]:
    """`known` has the digests that were taken with `before`; `work` must still be as `after` lists it."""
    found = (each for each in _changes(work, before, after, known) if not _GIT_STATE.search(each.path))
    return sorted(found, key=lambda each: each.path)


def _changes(work: Path, before: Listing, after: Listing, known: Mapping[str, bytes]) -> Iterator[Change]:
    yield from (Change(path, "removed") for path in before.entries if path not in after.entries)
    for path, new in after.entries.items():
        if (old := before.entries.get(path)) is None:
            yield Change(path, "added")
        elif (differ := _differ(work, path, old, new, known.get(path))) is not False:
            yield Change(path, "modified", sure=bool(differ))


def _differ(work: Path, path: str, old: ListedFile, new: ListedFile, digest: bytes | None) -> bool | None:
    """None when only its times show that it was written to."""
    if (old.mode, old.size) != (new.mode, new.size):
        return True
    if old.content is not None and new.content is not None:
        return old.content != new.content
    untouched = old.stamp == new.stamp
    # A write through a memory map may leave the times alone, so only installed files are taken on trust.
    if untouched and old.bulk:
        return False
    if old.content is not None:
        digest = hashlib.sha256(old.content).digest()
    if digest and (now := _digest(work, path, new.size)):
        return now != digest
    return False if untouched else None


def _digest(work: Path, path: str, size: int) -> bytes | None:
    """Reads no more than was listed, since a server may keep writing."""
    digest = hashlib.sha256()
    try:
        with open_regular(f"{work}/{path}") as file:
            while chunk := file.read(min(size, _CHUNK_BYTES)):
                digest.update(chunk)
                size -= len(chunk)
    except OSError:
        return None
    return digest.digest()
