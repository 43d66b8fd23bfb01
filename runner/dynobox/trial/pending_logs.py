"""Evidence that nothing reads while a trial runs.

It goes from memory to the run folder, if at all: by then the trial's own folders may be full or gone.
"""

import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from dynobox.logs import write_log

# A service's log, for one, is read back and shared with its process.
_UNREAD = frozenset({"setup.log", "run.log", "verify.log", "teardown.log"})
MAX_HELD_CHARACTERS = 1 << 20


class PendingLogs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._texts = defaultdict[str, str](str)
        self._makers: dict[str, Callable[[], bytes]] = {}

    def append(self, log: str, text: str) -> None:
        self._texts[log] += text
        if log not in _UNREAD or len(self._texts[log]) > MAX_HELD_CHARACTERS:
            self._write(log)

    def add(self, log: str, make: Callable[[], bytes]) -> None:
        self._makers[log] = make

    def held(self) -> dict[str, Callable[[], bytes]]:
        """By name, what makes each log. A text whose start is in the folder already is added to that."""
        for log in [each for each in self._texts if os.path.lexists(self._folder / each)]:
            with suppress(OSError):  # then its end is what is kept
                self._write(log)
        texts = {log: partial(text.encode, errors="replace") for log, text in self._texts.items()}
        return {**texts, **self._makers}

    def close(self) -> None:
        """A maker may hold a snapshot's content, and refer back to the trial."""
        self._makers.clear()

    def _write(self, log: str) -> None:
        write_log(self._folder / log, self._texts[log], append=True)
        del self._texts[log]
