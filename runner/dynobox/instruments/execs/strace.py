"""strace's flags, and the events in what it prints with them."""

import re
from dataclasses import replace

from dynobox.frozen import frozen

MAX_ARGUMENT_BYTES = 1 << 17  # Linux's own limit
FLAGS = (
    "-DD",  # the command keeps its own process, so a daemon that is still traced holds nothing open
    "-f",
    "--seccomp-bpf",
    "--pidns-translation",
    "-q",
    "-ttt",
    "-xx",  # all text in hex, so that no argument can pass for syntax
    "-y",
    f"-s{MAX_ARGUMENT_BYTES}",
    "-esignal=!SIGCHLD,SIGURG,SIGWINCH",  # these kill nothing; death by a hidden signal would be hidden too
    "-etrace=execve,execveat,clone,?clone3,?fork,?vfork,chdir,fchdir",
)

_UNNAMED = "unnamed"
_LINE = re.compile(r"(\d+) +(\d+\.\d+) (.*)")
_UNFINISHED = re.compile(r" <(?:unfinished|pid changed to \d+) \.\.\.>$")
_RESULT = re.compile(r"\) += (-?\d+|\?)(?: /\* (\d+) in strace's PID NS \*/)?")
_TEXT = re.compile(r'["<]((?:\\x[0-9a-f]{2})*)[">]')


@frozen
class Forked:
    pid: int
    child: int
    thread: bool


@frozen
class Executed:
    pid: int
    path: str
    argv: tuple[str, ...]
    whole: bool
    time: float
    thread: int | None = None  # the one that made the call, whose id is gone now


@frozen
class Moved:
    pid: int
    folder: str


@frozen
class Ended:
    pid: int


Event = Forked | Executed | Moved | Ended


class EventReader:
    def __init__(self) -> None:
        self._begun: dict[int, str] = {}

    def read(self, line: str) -> Event | None:
        """None for a call that failed or is not over. Raises ValueError for a line that is not strace's."""
        if not (found := _LINE.fullmatch(line)):
            raise ValueError(line)
        pid, time, text = int(found[1]), float(found[2]), found[3]
        if text.startswith("---"):  # a signal
            return None
        if text.startswith("+++ superseded by execve in pid "):  # a thread takes over its process's id
            return self._supersede(pid, int(text.split()[-2]), time)
        if text.startswith("+++"):
            self._begun.pop(pid, None)
            return Ended(pid)
        if cut := _UNFINISHED.search(text):
            self._begun[pid] = text[: cut.start()]
            return None
        if text.startswith("<... "):
            text = self._begun.pop(pid, "") + text.partition(" resumed>")[2]
        result = _RESULT.search(text)
        if not result or not result[1].isdigit():
            return None
        name, _, given = text[: result.start()].partition("(")
        if name in ("clone", "clone3", "fork", "vfork") or (name == _UNNAMED and result[1] != "0"):
            return Forked(pid, int(result[2] or result[1]), "CLONE_THREAD" in given)
        if name in ("chdir", "fchdir"):
            return Moved(pid, "".join(_texts(given)))
        if name not in ("execve", "execveat"):
            raise ValueError(line)
        return _executed(pid, given, time)

    def _supersede(self, pid: int, thread: int, time: float) -> Executed:
        # strace then prints the result of the next call as this one's. Only a fork's can be recognised.
        self._begun[pid] = f"{_UNNAMED}("
        return replace(_executed(pid, self._begun.pop(thread, "").partition("(")[2], time), thread=thread)


def _executed(pid: int, given: str, time: float) -> Executed:
    where, _, rest = given.partition("[")
    *folder, path = _texts(where)
    if folder and not path.startswith("/"):
        path = f"{folder[0]}/{path}" if path else folder[0]
    words = rest.partition("]")[0]
    return Executed(pid, path, tuple(_texts(words)), "..." not in words, time)


def _texts(part: str) -> list[str]:
    return [bytes.fromhex(each.replace("\\x", "")).decode(errors="replace") for each in _TEXT.findall(part)]
