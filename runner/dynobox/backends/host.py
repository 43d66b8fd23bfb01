"""The `host` backend: a trial's processes run on this machine, each trial under a keeper."""

import functools
import marshal
import os
import secrets
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dynobox
from dynobox.backends import ports
from dynobox.backends.process_table import end_all, members
from dynobox.records.errors import HarnessFailed, Untried
from dynobox.records.protocols import Backend, Listener, LiveProcess, Process, Site, Spawn
from dynobox.records.wiring import TrialDirs

LOOPBACK = "127.0.0.1"
PYTHON = (sys.executable, "-I", "-S")
_SERVE = (
    "import sys; sys.path.append(sys.argv[1]); from dynobox.backends.keeper import serve; serve(sys.argv[2])"
)


class KeeperLink:
    """The runner's end of one keeper."""

    def __init__(self, run: str) -> None:
        self._mark = f"{run}.{secrets.token_hex(8)}"  # `clean` looks for the run's part
        self._lock = threading.Lock()
        self.vacant = False  # it said in its last reply that no process is left
        # Some builds of Python find their own library only through this.
        libraries = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
        self._process = subprocess.Popen(
            [*PYTHON, "-c", _SERVE, str(Path(dynobox.__file__).parent.parent), self._mark],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": os.defpath, "LC_ALL": "C.UTF-8", **libraries},
            cwd="/",
            start_new_session=True,
        )

    def ask(self, method: str, *args: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            with self._lock:
                self.vacant = False
                # Wrapped in bytes, a message is read in one piece rather than value by value.
                marshal.dump(marshal.dumps((method, args)), self._process.stdin)
                self._process.stdin.flush()
                error, value, self.vacant = marshal.loads(marshal.load(self._process.stdout))
        except (EOFError, BrokenPipeError):
            end_all(lambda: members(mark=self._mark))
            raise Untried("the process that supervises this trial was killed") from None
        if error:
            raise OSError(error)
        return value

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self._process.communicate()


@dataclass
class HostProcess:
    pid: int
    keeper: KeeperLink
    brief_code: int | None  # if it ended at once

    def wait(self, timeout: float) -> int | None:
        return self.keeper.ask("wait", self.pid, timeout) if self.brief_code is None else self.brief_code

    def end(self) -> None:
        self.keeper.ask("end", self.pid)


class HostSite:
    def __init__(self, keeper: KeeperLink) -> None:
        self._keeper = keeper
        self._unused = True
        self.held = ExitStack()  # released once the trial's processes have ended

    def spawn(self, spec: Spawn) -> Process:
        argv = [str(word) for word in spec.argv]
        program = argv[0] if "/" in argv[0] else self.which(argv[0], spec.env.get("PATH", os.defpath))
        if program is None:
            raise OSError(f"{argv[0]} is not on PATH")
        env = {str(name): str(value) for name, value in spec.env.items()}
        files = [str(spec.stdin or os.devnull), str(spec.stdout), str(spec.stderr)]
        first, self._unused = self._unused, False
        pid, code = self._keeper.ask("spawn", program, argv, env, str(spec.cwd), files, first)
        return HostProcess(pid, self._keeper, code)

    def environment(self, host: Mapping[str, str]) -> Mapping[str, str]:
        return host

    def root(self) -> str:
        return ""

    def listen(self) -> str:
        return LOOPBACK

    def reach(self, port: int) -> tuple[str, int]:
        return LOOPBACK, port

    def reserve_port(self) -> int:
        port, lock = ports.reserve()
        self.held.enter_context(lock)
        return port

    def listeners(self, port: int | None) -> Sequence[Listener]:
        return ports.listeners(port)

    def python(self) -> tuple[str, ...]:
        return PYTHON

    def shell(self) -> str:
        return _shell()

    def which(self, program: str, path: str) -> str | None:
        return shutil.which(program, path=path)

    def processes(self) -> Sequence[LiveProcess]:
        return [LiveProcess(*row) for row in self._keeper.ask("processes")]


@functools.cache
def _shell() -> str:
    return shutil.which("bash") or "/bin/sh"


class HostBackend(Backend):
    def __init__(self) -> None:
        self._idle: list[KeeperLink] = []

    @contextmanager
    def open(self, dirs: TrialDirs) -> Iterator[Site]:
        try:
            keeper = self._idle.pop()
        except IndexError:
            keeper = KeeperLink(dirs.root.parent.name)
        site = HostSite(keeper)
        try:
            yield site
        finally:
            try:
                if keeper.vacant or keeper.ask("sweep"):
                    self._idle.append(keeper)
                else:
                    keeper.close()  # or the next trial would be blamed for what is left
            except HarnessFailed:
                keeper.close()
            finally:
                site.held.close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
