"""Follows the traced processes, to know under which of the harness's shells each program ran."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from dynobox.frozen import frozen
from dynobox.instruments.execs.identity import Identities
from dynobox.instruments.execs.strace import Ended, Event, Executed, Forked, Moved
from dynobox.instruments.tool_shells import is_one_of
from dynobox.records.channels import Execution

# Any other origin is an index into `ProcessTree.lines`.
HARNESS = -1  # under no shell
OWN = -2  # under a hook or a helper that dynobox installed
UNKNOWN = -3
SERVER = -4  # under one of the scenario's MCP servers
_SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh", "ash", "fish"})
_RUNS_LINE = re.compile(r"-[a-z]*c[a-z]*")
_OWN_FILE = re.compile(r"/proc/(?:self|thread-self)/exe")


@dataclass(slots=True)
class _Process:
    pid: int
    origin: int
    cwd: str
    program: str = ""
    in_shim: bool = False
    depth: int = 0  # how many programs lie between it and the CLI, or a server's pipe, counting itself
    forked: bool = False  # it is still a copy of its parent


@frozen
class Launched:
    """What dynobox gave a harness that shows its tool calls."""

    private: Path  # holds dynobox's helpers
    hooks: Sequence[Sequence[str]] = ()
    servers: Sequence[Sequence[str]] = ()


@frozen
class Line:
    text: str
    direct: bool  # the CLI itself started its shell


@frozen
class Ran:
    origin: int
    direct: bool  # it is the CLI, or the CLI itself started it
    execution: Execution


class ProcessTree:
    def __init__(
        self, cwd: Path, shims: Path, identities: Identities, launched: Launched | None = None
    ) -> None:
        self._cwd, self._shims, self._identities, self._launched = str(cwd), str(shims), identities, launched
        self._last_arguments: tuple[str, ...] = ()  # of the first program
        self._live: dict[int, _Process] = {}
        # A child's events may be printed before the fork that made it has returned.
        self._early: defaultdict[int, list[Event]] = defaultdict(list)
        self._threads: defaultdict[int, set[int]] = defaultdict(set)  # by their process
        self._root: int | None = None
        self.ended = False  # the first process has
        self.lines: list[Line] = []
        self.ran: list[Ran] = []

    @property
    def busy(self) -> bool:
        return bool(self._live)

    def successor(self) -> "ProcessTree":
        """For another start of the harness. What either finds is in the lists of both."""
        tree = ProcessTree(Path(self._cwd), Path(self._shims), self._identities, self._launched)
        tree.lines, tree.ran = self.lines, self.ran
        return tree

    def add(self, event: Event) -> None:
        if self._root is None:
            self._root = event.pid
            self._live[event.pid] = _Process(event.pid, HARNESS, self._cwd)
        process = self._live.get(event.pid)
        if process is None:
            self._early[event.pid].append(event)
        elif isinstance(event, Forked):
            if event.thread:
                self._threads[process.pid].add(event.child)
            self._adopt(event.child, process if event.thread else _child(process, event.child))
        elif isinstance(event, Moved):
            process.cwd = os.path.join(process.cwd, event.folder)
        elif isinstance(event, Ended):
            del self._live[event.pid]
            # strace prints no end for a thread that was killed before it first ran.
            for thread in self._threads.pop(event.pid, ()):
                if self._live.get(thread) is process:
                    del self._live[thread]
            self.ended |= event.pid == self._root
        else:
            self._execute(process, event)

    def adopt_orphans(self) -> None:
        """Those whose parent died inside its fork."""
        while self._early:
            pid = next(iter(self._early))
            self._adopt(pid, _Process(pid, UNKNOWN, self._cwd))

    def _adopt(self, pid: int, process: _Process) -> None:
        self._live[pid] = process
        for event in self._early.pop(pid, ()):
            self.add(event)

    def _execute(self, process: _Process, event: Executed) -> None:
        path = process.program if _OWN_FILE.fullmatch(event.path) else os.path.join(process.cwd, event.path)
        process.program, process.forked = path, False
        self._live.pop(event.thread or 0, None)
        if process.in_shim or os.path.dirname(path) == self._shims:  # a mock, and then its interpreter
            process.in_shim = not process.in_shim
            return
        if process.origin == HARNESS and not self._is_cli(process, event.argv):
            process.origin = self._origin(process, event.argv)
            if process.origin == HARNESS and (line := _line(path, event.argv)) is not None:
                process.origin = len(self.lines)
                self.lines.append(Line(line, process.depth <= 1))
                return
        if process.origin != OWN and (process.origin != SERVER or process.depth > 1):
            names, identified = self._identities.of(path, event.argv, event.time)
            execution = Execution(path, event.argv, names, identified, event.whole)
            self.ran.append(Ran(process.origin, process.depth <= 1, execution))

    def _is_cli(self, process: _Process, argv: tuple[str, ...]) -> bool:
        """Or one of its launchers, each of which passes the arguments on."""
        self._last_arguments = self._last_arguments or argv[-2:]
        passed_on = any(pair == self._last_arguments for pair in pairwise(argv))
        if self._launched and process.depth <= 1 and passed_on:
            process.depth = 0
            return True
        return False

    def _origin(self, process: _Process, argv: Sequence[str]) -> int:
        if not (launched := self._launched) or not argv:
            return HARNESS
        if is_one_of(" ".join(argv), launched.servers):
            process.depth = 0
            return SERVER
        helper = _is_helper(argv, launched.private)
        return OWN if helper or is_one_of(" ".join(argv), launched.hooks) else HARNESS


def _is_helper(argv: Sequence[str], private: Path) -> bool:
    """One of dynobox's Python programs, or a shell whose whole line starts one."""
    if (line := _line(argv[0], argv)) and str(private) in line:
        with suppress(ValueError):
            argv = words if shlex.join(words := shlex.split(line)) == line else argv
    script = next((word for word in argv[1:] if not word.startswith("-")), "")
    return os.path.basename(argv[0]).startswith("python") and script.startswith(f"{private}/")


def _child(parent: _Process, pid: int) -> _Process:
    return replace(parent, pid=pid, depth=parent.depth + (not parent.forked), forked=True)


def _line(path: str, argv: Sequence[str]) -> str | None:
    """What a shell was told to run; empty when it reads its input. None for any other program."""
    if os.path.basename(path) not in _SHELLS:
        return None
    place = next((at for at in range(1, len(argv)) if not argv[at].startswith("-")), None)
    if place is None:
        return ""
    return argv[place] if any(map(_RUNS_LINE.fullmatch, argv[1:place])) else None
