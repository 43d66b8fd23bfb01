"""The runner's own requests. They go straight to the service, so the front never sees them."""

import http.client
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import field
from urllib.parse import quote

from dynobox.frozen import frozen
from dynobox.logs import MAX_TEXT_BYTES


@frozen
class Fetched:
    status: int | None
    body: str = ""
    problem: str | None = None  # why there is no status, or only a part of the body


@frozen
class Target:
    address: str
    port: int
    host: str  # for the Host header
    # For a forwarded port, which accepts whether or not anything listens behind it.
    listening: Callable[[], bool] | None = field(default=None, compare=False)

    def connect(self, seconds: float | None) -> socket.socket:
        try:
            return socket.create_connection((self.address, self.port), seconds)
        except ConnectionRefusedError:
            if self.address != "127.0.0.1":
                raise
        # A server told to listen on `localhost` may take either family.
        return socket.create_connection(("::1", self.port), seconds)

    def accepts(self) -> bool:
        if self.listening:
            return self.listening()
        try:
            self.connect(2).close()
        except OSError:
            return False
        return True


class Fetch:
    """A GET on a thread of its own, so that the caller keeps its deadline and can be interrupted."""

    def __init__(self, target: Target, path: str, *, with_body: bool) -> None:
        self._socket: socket.socket | None = None
        self._status: int | None = None
        self._body = bytearray()
        self._problem: str | None = "it did not finish answering in time"
        self._thread = threading.Thread(target=self._get, args=(target, path, with_body), daemon=True)
        self._thread.start()

    def done(self, seconds: float) -> bool:
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def close(self) -> Fetched:
        problem = self._problem
        reply = Fetched(self._status, bytes(self._body).decode(errors="replace"), problem)
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        return reply

    def _get(self, target: Target, path: str, with_body: bool) -> None:
        try:
            self._socket = target.connect(2)
        except OSError:
            self._problem = "its port accepts no connection"
            return
        self._socket.settimeout(None)
        connection = http.client.HTTPConnection(target.address, target.port)
        try:
            with self._socket:
                connection.sock = self._socket.dup()
                headers = {"Host": target.host, "Accept": "*/*", "User-Agent": "dynobox"}
                connection.request("GET", quote(path, safe="/?&=%:@+,;$!*'()[]"), headers=headers)
                with connection.getresponse() as response:
                    self._status = response.status
                    self._problem = self._read(response) if with_body else None
        except (OSError, ValueError, http.client.HTTPException) as error:
            self._problem = f"the request failed ({type(error).__name__}: {error})"
        finally:
            connection.close()

    def _read(self, response: http.client.HTTPResponse) -> str | None:
        while chunk := response.read1(1 << 16):
            self._body += chunk
            if len(self._body) > MAX_TEXT_BYTES:
                return f"the body is longer than {MAX_TEXT_BYTES >> 20} MiB"
        return "the body ended early" if response.length else None
