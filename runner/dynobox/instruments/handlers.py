"""The Node process in which the `handler` functions of one trial's mocks run."""

import itertools
import os
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dynobox.logs import write_log
from dynobox.records.errors import HarnessFailed
from dynobox.suite.keys.cli_mocks import Handler
from dynobox.suite.node import process
from dynobox.suite.node.process import Node, NodeFailed

Reply = Future[dict[str, Any]]  # `response`, and how it is `shown`; or NodeFailed


class Handlers:
    """All of them share the process, and so the file's variables. Calls may overlap."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self._printed: list[str] = []
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self._node: Node | None = None
        self._outbox: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._waiting: dict[int, Reply] = {}
        self._ended: NodeFailed | None = None
        self._untold: str | None = None  # why the process ended, if no call was waiting to be told
        self.loaded = threading.Event()  # well or badly

    def start(self, handler: Handler) -> None:
        with self._lock:
            if not (self._node or self._ended):
                self._node = Node(Path(handler.source.file), self._printed.append)
                threading.Thread(target=self._listen, args=[self._node, handler], daemon=True).start()

    def call(self, handler: Handler, argument: dict[str, Any]) -> Reply:
        """Never blocks."""
        self.start(handler)
        reply: Reply = Future()
        with self._lock:
            if self._ended:
                reply.set_exception(self._ended)
            else:
                self._waiting[number := next(self._numbers)] = reply
                self._outbox.put({"number": number, "id": handler.id, "call": argument})
        return reply

    def ask(self, handler: Handler, argument: dict[str, Any]) -> dict[str, Any]:
        """Waits for the reply. A handler that takes too long ends the process."""
        reply = self.call(handler, argument)
        self.loaded.wait()
        try:
            return reply.result(process.SECONDS)
        except TimeoutError:
            self._end(NodeFailed(f"it gave no answer within {process.SECONDS:g} s"))
            return reply.result()

    def close(self) -> None:
        self._end(NodeFailed("the trial has ended"))
        if self._printed:
            write_log(self._log, "".join(self._printed))

    @contextmanager
    def failing_with(self, fault: Callable[[], str | None]) -> Iterator[None]:
        """A mock's fault is raised last, so that teardown is done and the evidence is whole."""

        def first() -> str | None:
            untold, self._untold = self._untold, None
            return fault() or untold

        try:
            yield
        except HarnessFailed as later:
            if why := first():
                raise HarnessFailed(f"{why}\nAfter that, {later}") from None
            raise
        if why := first():
            raise HarnessFailed(why)

    def _listen(self, node: Node, handler: Handler) -> None:
        try:
            node.load()
            self.loaded.set()
            threading.Thread(target=self._send, args=[node], daemon=True).start()
            while not self._ended:
                number, outcome = node.receive()
                with self._lock:
                    reply = self._waiting.pop(number, None)
                if reply is None:
                    continue
                if isinstance(outcome, NodeFailed):
                    reply.set_exception(outcome)
                else:
                    reply.set_result(outcome)
        except NodeFailed as error:
            self._end(error, f"outside any call, the code of a mock's handler {failed_at(handler, error)}")
        finally:
            self._end(NodeFailed("its answer could not be read"))
            node.close()

    def _send(self, node: Node) -> None:
        """A thread of its own, since a process that is busy reads nothing."""
        for request in iter(self._outbox.get, None):
            node.send(request)

    def _end(self, why: NodeFailed, untold: str | None = None) -> None:
        with self._lock:
            if not (self._ended or self._waiting):
                self._untold = untold
            self._ended = why = self._ended or why
            waiting, self._waiting = self._waiting, {}
        self._outbox.put(None)
        self.loaded.set()
        if self._node:
            self._node.end()
        for reply in waiting.values():
            reply.set_exception(why)


def failed_at(handler: Handler, why: NodeFailed) -> str:
    return f"failed at {os.path.relpath(handler.source.file)}:{why.line or handler.source.line}: {why}"
