"""A Node process that has loaded one scenario file."""

import json
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from dynobox.records.machine import forbidden
from dynobox.suite.node import stripper

SECONDS = 30.0
MAX_BYTES = 64 << 20
_MAIN = Path(__file__).with_name("main.mjs")
_OWN_TOKENS = ("GH_TOKEN", "DYNOBOX_TOKEN")


class NodeFailed(Exception):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class _NeedsStripper(NodeFailed):
    pass


class Node:
    def __init__(self, file: Path, on_print: Callable[[str], None] = lambda _: None) -> None:
        self._file, self._on_print = file, on_print
        self._env = {
            name: value
            for name, value in os.environ.items()
            if not forbidden(name) and name not in _OWN_TOKENS
        }
        self._open = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None

    def load(self) -> dict[str, Any]:
        try:
            return self._start()
        except _NeedsStripper:
            self.close()
            if why := stripper.fetch(self._env):
                raise NodeFailed(why) from None
            return self._start()

    def send(self, request: dict[str, Any]) -> None:
        with suppress(OSError):  # the missing reply tells why
            self._link.sendall(json.dumps(request).encode() + b"\n")

    def receive(self) -> tuple[int, dict[str, Any] | NodeFailed]:
        """Waits for the outcome of any call, and gives its number too. Raises if the process has ended."""
        while "print" in (reply := self._read()):
            self._on_print(reply["print"])
        if "number" not in reply:
            raise _failure(reply)
        return reply["number"], _failure(reply) if "error" in reply else reply

    def end(self) -> None:
        """Any thread may call this."""
        if self._process and self._process.returncode is None:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def close(self) -> None:
        self._open.close()

    def _start(self) -> dict[str, Any]:
        self._link, theirs = socket.socketpair()
        self._open.enter_context(self._link).settimeout(SECONDS)
        self._lines = self._open.enter_context(self._link.makefile("rb"))
        self._stderr = self._open.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        # The first flag lends us Node's own parser, which finds the line of each value.
        argv = ["node", "--expose-internals", "--no-warnings", str(_MAIN), str(theirs.fileno())]
        with theirs:
            try:
                self._process = subprocess.Popen(
                    [*argv, self._file, stripper.location(self._env)],
                    env=self._env,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=self._stderr,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            except OSError as error:
                raise NodeFailed(
                    f"JavaScript and TypeScript need Node 20.6 or later on PATH (node: {error.strerror})"
                ) from None
        self._open.callback(self.end)
        if "error" in (reply := self._read()):
            raise _failure(reply)
        self._link.settimeout(None)
        return reply

    def _read(self) -> dict[str, Any]:
        try:
            line = self._lines.readline(MAX_BYTES)
        except TimeoutError:
            self.end()
            raise NodeFailed(f"the file did not finish loading within {SECONDS:g} s") from None
        except (OSError, ValueError):
            line = b""
        if not line.endswith(b"\n"):
            self.end()
            raise NodeFailed(
                f"it gave more than {MAX_BYTES >> 20} MiB" if len(line) == MAX_BYTES else self._exit()
            )
        try:
            reply: dict[str, Any] = json.loads(line)
        except RecursionError:
            raise NodeFailed("its response is nested too deeply") from None
        return reply

    def _exit(self) -> str:
        assert self._process
        said = ""
        with suppress(OSError, ValueError):
            self._stderr.seek(0)
            said = " ".join(self._stderr.read(500).decode(errors="replace").split())
        return f"Node ended early, with exit code {self._process.returncode}{said and ': '}{said}"


def _failure(reply: dict[str, Any]) -> NodeFailed:
    other = reply.get("elsewhere")
    where = f" (at {os.path.relpath(other['file'])}:{other['line']})" if other else ""
    kind = _NeedsStripper if reply.get("needsStripper") else NodeFailed
    return kind(reply["error"] + where, reply.get("line"))
