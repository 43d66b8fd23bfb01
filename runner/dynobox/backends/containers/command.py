"""One shell script, run in a container through the engine."""

import socket
import struct
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from dynobox.backends.containers.daemon import CALL_SECONDS, Daemon, DaemonError
from dynobox.records.errors import Untried

_STDOUT = 1


class ContainerCommand:
    def __init__(
        self, daemon: Daemon, container: str, script: str, *args: str, env: Mapping[str, str] | None = None
    ) -> None:
        self.daemon = daemon
        # It waits for a line first: the SDK loses output that arrives together with the response's head.
        argv = ["/bin/sh", "-c", f"read -r _ || exit; {script}", "sh", *args]
        with daemon.session("run a command in the trial's container") as api:
            self._id = api.exec_create(container, argv, stdin=True, environment=dict(env or {}))["Id"]
            stream: Any = api.exec_start(self._id, socket=True)
            self.socket: socket.socket = stream._sock.dup()
            stream._response.close()
        self.socket.settimeout(CALL_SECONDS)
        self.socket.sendall(b"\n")

    def output(self) -> Iterator[bytes]:
        """Its stdout, piece by piece."""
        with self.socket.makefile("rb") as frames, suppress(ConnectionResetError):
            while len(head := frames.read(8)) == 8:
                stream, size = struct.unpack(">BxxxL", head)
                data = frames.read(size)
                if stream == _STDOUT:
                    yield data

    def exit_code(self) -> int:
        """Waits for it."""
        pause = 0.02
        with self.daemon.session("tell how a command ended") as api:
            while (state := api.exec_inspect(self._id))["Running"] or state["ExitCode"] is None:
                time.sleep(pause)
                pause = min(2 * pause, 0.25)
        return int(state["ExitCode"])

    def result(self) -> str:
        with self.socket:
            printed = b"".join(self.output()).decode(errors="replace")
        if code := self.exit_code():
            raise DaemonError(f"a look into the trial's container exited with code {code}: {printed[-300:]}")
        return printed


class ContainerProcess:
    """A command that first prints its process id, or why it cannot start. A thread waits for its end."""

    def __init__(self, command: ContainerCommand, end: Callable[[int], object]) -> None:
        self._command, self._output, self._end = command, command.output(), end
        self._code: int | None = None
        self._lost = ""
        said = b""
        while not said.endswith(b"\n") and (more := next(self._output, None)) is not None:
            said += more
        if not (line := said.decode(errors="replace").strip()).isdigit():
            command.socket.close()
            raise OSError(line or f"{command.daemon.name} did not start it")
        self.pid = int(line)  # inside
        command.socket.settimeout(None)
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def wait(self, timeout: float) -> int | None:
        self._thread.join(timeout)
        if self._lost:
            raise Untried(f"the trial's container ended under it: {self._lost}")
        return self._code

    def end(self) -> None:
        with suppress(OSError):  # whatever is left ends with the container
            self._end(self.pid)

    def _watch(self) -> None:
        try:
            with self._command.socket:
                for _ in self._output:
                    pass
            self._code = self._command.exit_code()
        except OSError as error:
            self._lost = str(error)
