"""Copies a trial's logs, written or pending: redacted, capped, and under names that can be uploaded."""

import hashlib
import io
import itertools
import os
import re
import tarfile
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import BinaryIO

from dynobox.instruments.snapshot.archive import MAX_TAR_BYTES
from dynobox.logs import MAX_OUTPUT_BYTES, open_log
from dynobox.redaction.opaque import is_opaque
from dynobox.redaction.secrets import Secrets
from dynobox.store import evidence

MAX_LOG_BYTES = 8 << 20
MAX_LOGS = 100
MAX_TOTAL_BYTES = 128 << 20
MAX_LISTED = 1000
SNAPSHOT, LEFT_OUT = "workdir.tar", "left-out.txt"
OPAQUE = "it cannot be redacted, and the trial had a secret"
# Copied first, so that a flood of other files cannot crowd them out.
_OWN = (
    *(LEFT_OUT, "stream.jsonl", "stderr.log", "run.log", "setup.log", "verify.log", "teardown.log"),
    *("launch.json", "model-requests.jsonl", "changes.diff", SNAPSHOT),
)


def uploadable(name: str) -> str:
    """Artifacts refuse some characters, pass over hidden files, and may be unpacked where case is ignored."""
    plain = re.sub(r"[^a-z0-9._-]+|^\.|\.$", "_", name.lower())[-100:]
    if plain == name and name != evidence.FILE:
        return name
    return f"{hashlib.sha256(os.fsencode(name)).hexdigest()[:8]}-{plain}"


class LogCopier:
    def __init__(self, secrets: Secrets, exposed: bool, target: Path) -> None:
        self._secrets = secrets
        self._exposed = exposed  # the trial had a secret, which may so be in anything that it wrote
        self._target = target
        self._left_out: list[str] = []
        self.warnings: list[str] = []

    def copy(self, logs: Path, held: Mapping[str, Callable[[], bytes]]) -> None:
        room = MAX_TOTAL_BYTES
        for name in self._names(logs, held):
            try:
                with io.BytesIO(held[name]()) if name in held else open_log(logs / name) as file:
                    content = self._content(name, file) if room > 0 else None
            except (OSError, tarfile.TarError):
                self._left_out.append(f"logs/{name}: not a plain, readable file")
                continue
            if content is None or len(content) > room:
                self._left_out.append(f"logs/{name}: over the size limit")
                room = 0 if content else room
            elif content:
                room -= len(content)
                self._write(name, content)
        self._list_left_out()

    def _write(self, name: str, content: bytes) -> None:
        file = self._target / uploadable(self._secrets.text(name))
        try:
            file.write_bytes(content)
        except OSError as error:
            if name != SNAPSHOT:
                raise
            file.unlink(missing_ok=True)  # it is the largest, so the rest may still fit
            self.warnings.append(f"its snapshot could not be kept: {error.strerror or error}")

    def _names(self, logs: Path, held: Collection[str]) -> list[str]:
        found = set(held)
        if Path(os.path.realpath(logs)) != logs or not os.path.isdir(logs):
            self._left_out.append("logs/: the folder was removed or replaced")
        else:
            found.update(name for name in _OWN if os.path.lexists(logs / name))
            try:
                with os.scandir(logs) as listing:
                    found.update(item.name for item in itertools.islice(listing, MAX_LISTED))
            except PermissionError:
                self._left_out.append("logs/: the folder could not be read")
        names = [name for name in _OWN if name in found] + sorted(found.difference(_OWN))
        if len(names) > MAX_LOGS:
            self._left_out.append(f"logs/: files after the first {MAX_LOGS}")
        return names[:MAX_LOGS]

    def _content(self, name: str, file: BinaryIO) -> bytes | None:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        if name == SNAPSHOT:
            if size > MAX_OUTPUT_BYTES:
                return None
            return self._snapshot(file) if self._secrets else file.read(size)
        if size <= MAX_LOG_BYTES:
            content = file.read(size)
        else:
            start = file.read(MAX_LOG_BYTES // 2)
            file.seek(size - MAX_LOG_BYTES // 2)
            start, end = self._secrets.without_edges(start, file.read(MAX_LOG_BYTES // 2))
            content = start + f"\n[{size - len(start) - len(end):,} bytes are left out here]\n".encode() + end
        clean = self._secrets.file(name, content)
        self._exposed |= clean is not content
        if self._exposed and is_opaque(name, content):
            self._left_out.append(f"logs/{name}: {OPAQUE}")
            return b""
        return clean

    def _snapshot(self, file: BinaryIO) -> bytes:
        secrets, members, room = self._secrets, [], MAX_TAR_BYTES
        with tarfile.open(fileobj=file, mode="r:") as tar:
            for member in tar:
                if (room := room - member.size) < 0:
                    raise tarfile.TarError("larger than any snapshot")
                source = tar.extractfile(member) if member.isreg() else None
                content = source.read() if source else b""
                info = tarfile.TarInfo(secrets.text(member.name))
                info.type, info.mode, info.mtime = member.type, member.mode, member.mtime
                info.linkname = secrets.text(member.linkname)
                clean = secrets.file(member.name, content)
                self._exposed |= clean is not content or info.name != member.name
                members.append((info, content, clean))
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as tar:
            for info, content, clean in members:
                if self._exposed and info.isreg() and is_opaque(info.name, content):
                    self._left_out.append(f"{re.sub(r'(?<=[.]git/objects/).*', '', info.name)}: {OPAQUE}")
                else:
                    info.size = len(clean)
                    tar.addfile(info, io.BytesIO(clean))
        return packed.getvalue()

    def _list_left_out(self) -> None:
        if lines := list(dict.fromkeys(self._left_out)):
            if len(lines) > MAX_LISTED:
                lines[MAX_LISTED:] = [f"and {len(lines) - MAX_LISTED:,} more"]
            with open(self._target / LEFT_OUT, "a", encoding="utf-8", errors="replace") as file:
                file.write(self._secrets.text("".join(f"{line}\n" for line in lines)))
