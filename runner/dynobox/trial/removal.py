"""Removes the folder of a trial that has ended while the next one starts."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dynobox.trial.disk import LOW_BYTES, free_bytes
from dynobox.trial.workspace import remove_tree


class Remover:
    """It takes one folder at a time, so that they cannot pile up."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1)
        self._busy = threading.Lock()

    def remove(self, folder: Path) -> None:
        # On a disk that is nearly full, the next trial may need the room.
        if free_bytes(folder.parent) > LOW_BYTES and self._busy.acquire(blocking=False):
            self._pool.submit(remove_tree, folder).add_done_callback(lambda _: self._busy.release())
        else:
            remove_tree(folder)

    def close(self) -> None:
        self._pool.shutdown()
