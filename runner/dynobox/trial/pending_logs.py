"""Evidence that nothing reads while a trial runs. It is written only once the trial is known to keep it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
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
        self._writers: dict[str, Callable[[], None]] = {}

    def append(self, log: str, text: str) -> None:
        self._texts[log] += text
        if log not in _UNREAD or len(self._texts[log]) > MAX_HELD_CHARACTERS:
            self._write_text(log)

    def add(self, what: str, write: Callable[[], None]) -> None:
        self._writers[what] = write

    def write(self) -> Iterator[str]:
        """No claim is judged on these files, so a full disk costs only them. Gives a warning for each."""
        writers: dict[str, Callable[[], None]] = {log: partial(self._write_text, log) for log in self._texts}
        for what, write in (writers | self._writers).items():
            try:
                write()
            except OSError as error:
                yield f"its {what} could not be kept: {error.strerror or error}"

    def close(self) -> None:
        """A writer may hold a snapshot's content, and refer back to the trial."""
        self._writers.clear()

    def _write_text(self, log: str) -> None:
        write_log(self._folder / log, self._texts.pop(log), append=True)
