"""Makes the snapshot that is kept: a tar of the work directory and its diff against the baseline."""

import difflib
import io
import os
import stat
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dynobox.instruments.snapshot.listing import ListedFile, Listing
from dynobox.logs import open_regular
from dynobox.records.channels import Change
from dynobox.redaction.opaque import is_opaque
from dynobox.redaction.secrets import Secrets

MAX_TAR_BYTES = 32 << 20
MAX_DIFF_BYTES = 1 << 20
MAX_DIFFED_LINES = 3000  # difflib is quadratic at worst
HEADER_BYTES = 1536


class Packed(NamedTuple):
    """What goes into the tar."""

    files: list[tuple[str, ListedFile, bytes]]
    folders: list[str]
    left_out: list[str]


def pack(work: Path, listing: Listing, changed: Sequence[Change]) -> Packed:
    """Changed files go first, so that the cap costs the least telling ones."""
    touched = {change.path for change in changed}
    files, left_out, room = [], [], MAX_TAR_BYTES
    for path, entry in sorted(
        listing.entries.items(), key=lambda each: (each[1].bulk, each[0] not in touched)
    ):
        if entry.bulk and path not in touched and ".git" not in path.split("/"):
            left_out.append(f"{_top_folder(path)}: installed or generated files that did not change")
        elif not (stat.S_ISREG(entry.mode) or stat.S_ISLNK(entry.mode)):
            left_out.append(f"{path}: not a file or a link")
        elif entry.size + HEADER_BYTES > room:
            left_out.append(f"{_top_folder(path) if entry.bulk else path}: over the snapshot's size limit")
        else:
            room -= entry.size + HEADER_BYTES
            try:
                files.append((path, entry, _content(work, path, entry)))
            except (FileNotFoundError, PermissionError):
                left_out.append(f"{path}: could not be read")
    # An empty folder may be what a claim was about, and git needs some.
    folders = [each for each in listing.folders if "node_modules/" not in each][: room // HEADER_BYTES]
    return Packed(files, folders, list(dict.fromkeys(left_out)))


def _top_folder(path: str) -> str:
    return path.partition("/")[0] + "/"


def _content(work: Path, path: str, entry: ListedFile) -> bytes:
    if entry.content is not None:
        return entry.content
    with open_regular(f"{work}/{path}") as file:
        return file.read(entry.size)


def as_tar(packed: Packed) -> bytes:
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as tar:
        for path, entry, content in packed.files:
            info = tarfile.TarInfo(path)
            info.mode, info.mtime = stat.S_IMODE(entry.mode) & 0o777, entry.stamp[1] // 10**9
            if stat.S_ISLNK(entry.mode):
                info.type, info.linkname = tarfile.SYMTYPE, os.fsdecode(content)
            else:
                info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
        for folder in packed.folders:
            info = tarfile.TarInfo(folder)
            info.type, info.mode = tarfile.DIRTYPE, 0o755
            tar.addfile(info)
    return file.getvalue()


def diff(before: Listing, after: Listing, changed: Sequence[Change], secrets: Secrets) -> str:
    """Files are redacted first: a diff's margin and hunks would break up a secret of several lines."""
    parts, size = [], 0
    for index, change in enumerate(changed):
        if size > MAX_DIFF_BYTES:
            parts.append(f"# {len(changed) - index} more changed files are not shown\n")
            break
        parts.append(
            "".join(
                _diff_one(change, before.entries.get(change.path), after.entries.get(change.path), secrets)
            )
        )
        size += len(parts[-1])
    return "".join(parts)


def _diff_one(
    change: Change, old: ListedFile | None, new: ListedFile | None, secrets: Secrets
) -> Iterator[str]:
    yield f"# {change.kind if change.sure else 'written to'}: {change.path}\n"
    sides = []
    for entry in (old, new):
        content = entry.content if entry else b""
        if content is None or b"\0" in content or content.count(b"\n") > MAX_DIFFED_LINES:
            return
        if secrets and is_opaque(change.path, content):
            return
        sides.append(secrets.file("", content).decode(errors="replace").splitlines())
    names = (f"a/{change.path}" if old else "/dev/null", f"b/{change.path}" if new else "/dev/null")
    yield from (line + "\n" for line in difflib.unified_diff(sides[0], sides[1], *names, lineterm=""))
