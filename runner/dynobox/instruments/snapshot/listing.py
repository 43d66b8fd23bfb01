"""Lists a work directory. Follows no link."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from dynobox.frozen import frozen
from dynobox.logs import open_regular

MAX_ENTRIES = 500_000
MAX_HELD_FILE_BYTES = 1 << 20
MAX_HELD_BYTES = 16 << 20
_BULK = frozenset({".git", "node_modules", ".venv", ".next"})


@frozen
class ListedFile:
    mode: int
    size: int
    stamp: tuple[int, int, int]  # inode, and the times of the last write and of the last change
    content: bytes | None  # of a small file, or the target of a link
    bulk: bool  # lies in a folder that tools generate


@dataclass
class Listing:
    entries: dict[str, ListedFile] = field(default_factory=dict)  # everything but folders
    folders: list[str] = field(default_factory=list)
    gap: str | None = None


def scan(work: Path) -> Listing:
    listing, room = Listing(), MAX_HELD_BYTES
    for path, item, bulk in _walk(work, listing):
        try:
            info = item.stat(follow_symlinks=False)
            content = None
            if stat.S_ISLNK(info.st_mode):
                content = os.fsencode(os.readlink(item))
            elif stat.S_ISREG(info.st_mode) and not bulk and info.st_size <= min(room, MAX_HELD_FILE_BYTES):
                with open_regular(item.path) as file:
                    content = file.read(info.st_size)
                room -= info.st_size
        except FileNotFoundError:
            continue
        except OSError as error:
            listing.gap = f"{path} could not be read: {error.strerror}"
            continue
        stamp = (info.st_ino, info.st_mtime_ns, info.st_ctime_ns)
        listing.entries[path] = ListedFile(info.st_mode, info.st_size, stamp, content, bulk)
    return listing


def _walk(work: Path, listing: Listing) -> Iterator[tuple[str, os.DirEntry[str], bool]]:
    pending = [("", False)]
    for prefix, bulk in pending:
        try:
            with os.scandir(f"{work}/{prefix}") as found:
                items = sorted(found, key=lambda item: item.name)
        except OSError as error:
            listing.gap = f"{prefix[:200] or '.'} could not be listed: {error.strerror}"
            continue
        for item in items:
            if len(listing.entries) + len(pending) > MAX_ENTRIES:
                listing.gap = f"the work directory holds more than {MAX_ENTRIES:,} files"
                return
            if item.is_dir(follow_symlinks=False):
                pending.append((f"{prefix}{item.name}/", bulk or item.name in _BULK))
                listing.folders.append(prefix + item.name)
            else:
                yield prefix + item.name, item, bulk
