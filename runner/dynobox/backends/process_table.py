"""Finds and ends the processes that belong to a trial. Standard library only: the keeper imports it."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Callable, Collection, Iterator

MARK = "DYNOBOX_SITE"
GRACE_SECONDS = 1.0
KILL_SECONDS = 3.0

Row = tuple[int, int, int, bool]  # pid, parent, group, whether it carries the mark


def _proc_file(pid: int, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return file.read()
    except OSError:  # it ended meanwhile, or is another user's
        return b""


def _ps(*args: str) -> str:
    import subprocess

    return subprocess.run(["ps", *args], capture_output=True, errors="replace", check=False).stdout


def rows_from_proc(mark: str | None) -> Iterator[Row]:
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        stat = _proc_file(pid, "stat").rpartition(b")")[2].split()
        if stat and (stat[0] != b"Z" or int(stat[17]) > 1):  # other threads may outlive the first
            marked = mark is not None and f"{MARK}={mark}".encode() in _proc_file(pid, "environ")
            yield pid, int(stat[1]), int(stat[2]), marked


def rows_from_ps(mark: str | None) -> Iterator[Row]:
    with_environment = "-axwwE" if sys.platform == "darwin" else "axwwe"
    for line in _ps(with_environment, "-o", "pid=,ppid=,pgid=,stat=,command=").splitlines():
        row = line.split(None, 4)
        if len(row) == 5 and "".join(row[:3]).isdigit() and not row[3].startswith("Z"):
            yield int(row[0]), int(row[1]), int(row[2]), mark is not None and f"{MARK}={mark}" in row[4]


def members(*, parent: int | None = None, groups: Collection[int] = (), mark: str | None = None) -> list[int]:
    """The live processes under `parent`, in `groups` or carrying `mark`, with their descendants."""
    found, children = [], dict[int, list[int]]()
    for pid, its_parent, group, marked in (rows_from_proc if sys.platform == "linux" else rows_from_ps)(mark):
        if its_parent == parent or group in groups or marked:
            found.append(pid)
        else:
            children.setdefault(its_parent, []).append(pid)
    for pid in found:
        found.extend(children.pop(pid, ()))
    return found


def command_of(pid: int) -> str:
    if sys.platform == "linux":
        return _proc_file(pid, "cmdline").replace(b"\0", b" ").decode(errors="replace").strip()
    return _ps("-ww", "-o", "command=", "-p", str(pid)).strip()


def end_all(find: Callable[[], list[int]]) -> None:
    """Asks once, then kills until `find` finds nothing, since a process may fork while it dies."""
    pids = find()
    _send(pids, signal.SIGTERM)
    asked = time.monotonic()
    while pids and (waited := time.monotonic() - asked) < GRACE_SECONDS + KILL_SECONDS:
        if waited > GRACE_SECONDS:
            _send(pids, signal.SIGKILL)
        time.sleep(0.02)
        pids = find()


def _send(pids: list[int], number: int) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)
