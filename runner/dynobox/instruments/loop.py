"""An asyncio loop on a thread of its own, for servers that threaded code starts and stops."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from dynobox.frozen import frozen

T = TypeVar("T")


@frozen
class BackgroundLoop:
    loop: asyncio.AbstractEventLoop

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Runs `work` on the loop and waits for its result or exception. Call it from any other thread."""
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()


@contextmanager
def background_loop(name: str) -> Iterator[BackgroundLoop]:
    """On exit, tasks that still run are cancelled and the thread ends."""
    loop, stop = asyncio.new_event_loop(), asyncio.Event()

    def main() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(stop.wait())

    thread = threading.Thread(target=main, name=name, daemon=True)
    thread.start()
    try:
        yield BackgroundLoop(loop)
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
