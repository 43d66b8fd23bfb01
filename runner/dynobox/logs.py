"""Reads files that a trial's processes wrote, whatever they have put in their place."""

import os
import re
import shutil
import stat
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

MAX_OUTPUT_BYTES = 64 << 20  # a process that prints more is ended
MAX_TEXT_BYTES = 8 << 20  # of one output or file that claims can read
_TELLING = re.compile(
    r"^\s*(?:Uncaught )?[\w.]*(?:Error|Exception)\b[^:\n]{0,40}:|^(?:error|fatal|panic)\b"
    r"|^[^`]*\d: syntax error",  # bash goes on to quote the line
    re.IGNORECASE,
)


def open_regular(path: Path | str, *, follow: bool = False) -> BufferedReader:
    """Raises OSError for a FIFO or device, which could block for ever, and without `follow` for a link."""
    return open(_regular(path, follow)[0], "rb")


def _regular(path: Path | str, follow: bool = False) -> tuple[int, os.stat_result]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | (0 if follow else os.O_NOFOLLOW))
    if not stat.S_ISREG((info := os.fstat(descriptor)).st_mode):
        os.close(descriptor)
        raise OSError(f"{path} is not a regular file")
    return descriptor, info


def open_log(path: Path) -> BufferedReader:
    """Also refuses a folder that a link has replaced, and a hard link to some other file."""
    return open(_log(str(path))[0], "rb")


def _log(path: str) -> tuple[int, int]:
    """Its descriptor and its size."""
    if not os.path.islink(os.path.dirname(path)):
        descriptor, info = _regular(path)
        if info.st_nlink <= 1:
            return descriptor, info.st_size
        os.close(descriptor)
    raise OSError(f"{path} is a link")


def clear_way(log: Path) -> Path:
    """Removes what a trial has put in the place of a log or its folder, so that a write goes nowhere else."""
    if log.parent.is_symlink() or not log.parent.is_dir():
        log.parent.unlink(missing_ok=True)
        log.parent.mkdir()
    if os.path.lexists(log):
        info = os.lstat(log)
        if stat.S_ISDIR(info.st_mode):
            shutil.rmtree(log)
        elif not stat.S_ISREG(info.st_mode) or info.st_nlink > 1:
            log.unlink()
    return log


def create_log(log: Path, *, append: bool = False) -> BinaryIO:
    flags = os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK | (os.O_APPEND if append else os.O_TRUNC)
    return open(os.open(clear_way(log), flags, 0o644), "wb")


def write_log(log: Path, text: str, *, append: bool = False) -> None:
    with create_log(log, append=append) as file:
        file.write(text.encode(errors="replace"))


def create_file(path: Path | str, content: bytes = b"") -> None:
    """A small one that is not there yet."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644)
    try:
        while content:
            content = content[os.write(descriptor, content) :]
    finally:
        os.close(descriptor)


def size_of(path: Path) -> int:
    try:
        return os.lstat(path).st_size
    except OSError:
        return 0


def read_log(path: Path, limit: int = MAX_TEXT_BYTES) -> tuple[str, bool]:
    """The text, and whether some of it is missing."""
    try:
        descriptor, size = _log(str(path))
        content = b""
        try:
            while (left := min(size, limit) - len(content)) and (more := os.read(descriptor, left)):
                content += more
        finally:
            os.close(descriptor)
    except OSError:
        return "", True
    return content.decode(errors="replace"), size > limit


def read_linked(path: Path) -> str:
    """A file that users may keep behind a link, such as a skill or settings. Empty if it cannot be read."""
    try:
        with open_regular(path, follow=True) as file:
            return file.read(min(os.fstat(file.fileno()).st_size, MAX_TEXT_BYTES)).decode(errors="replace")
    except OSError:
        return ""


def tail(text: str, lines: int = 15, characters: int = 2000) -> str:
    return "\n".join(text.rstrip()[-characters:].splitlines()[-lines:])


def telling_line(stderr: str) -> str:
    """The one that most likely says why a process failed. It is whole, so a secret in it can be redacted."""
    lines = [line for line in stderr.rstrip().splitlines()[-40:] if line.strip()]
    return next(filter(_TELLING.match, reversed(lines)), lines[-1] if lines else "").strip()
