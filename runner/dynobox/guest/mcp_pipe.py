"""What a harness starts as an MCP server. It is copied into the trial, so it uses only the standard library.

Its one argument is a JSON file. It joins its stdio to a mock in the runner, or runs a real server and tells
the runner how that fared.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from typing import Any

UNSUPPORTED_VERSION = -32022


def connect(spec: dict[str, Any]) -> socket.socket:
    runner = socket.create_connection((spec["host"], spec["port"]))
    runner.sendall(spec["ticket"].encode() + b"\n")
    return runner


def write_out(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def mock(spec: dict[str, Any]) -> int:
    runner = connect(spec)

    def forward() -> None:
        with contextlib.suppress(OSError):
            while data := os.read(0, 65536):
                runner.sendall(data)
            runner.shutdown(socket.SHUT_WR)

    threading.Thread(target=forward, daemon=True).start()
    with contextlib.suppress(OSError):
        while data := runner.recv(65536):
            write_out(data)
    return 0


def listed_tools(line: bytes) -> list[str] | None:
    try:
        return [tool["name"] for tool in json.loads(line)["result"]["tools"]]
    except (ValueError, LookupError, TypeError):
        return None


def refuses_version(line: bytes) -> bool:
    try:
        return bool(json.loads(line)["error"]["code"] == UNSUPPORTED_VERSION)
    except (ValueError, LookupError, TypeError):
        return False


def real(spec: dict[str, Any]) -> int:
    def tell(**news: Any) -> None:
        # The server must work even where a sandbox keeps the runner out of reach.
        with contextlib.suppress(OSError), connect(spec) as runner:
            runner.sendall(json.dumps(news).encode() + b"\n")
            runner.shutdown(socket.SHUT_WR)
            runner.recv(1)

    tell(state="was started, but never listed its tools")
    env = {**spec["defaults"], **os.environ, **spec["env"]}  # some harnesses pass on only a few variables
    try:
        with open(spec["log"], "ab") as log:
            server = subprocess.Popen(spec["argv"], env=env, stdout=subprocess.PIPE, stderr=log)
    except OSError as error:
        tell(state=f"could not start: {error}")
        return 127
    stopped = threading.Event()

    def stop(received: int, _: object) -> None:
        stopped.set()
        server.send_signal(received)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    refused = False
    with contextlib.suppress(OSError):
        for line in server.stdout or ():
            if b'"error"' in line and refuses_version(line):
                refused = True
                tell(state="does not speak the version of MCP that this harness asked for")
            if b'"tools"' in line and (tools := listed_tools(line)) is not None:
                tell(tools=tools)
            write_out(line)
    code = server.wait()
    if code > 0 and not stopped.is_set():
        tell(crash=code)
    if code >= 0 and not refused:
        tell(state=f"exited with code {code} before it listed its tools")
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as file:
        given = json.load(file)
    sys.exit((real if "argv" in given else mock)(given))
