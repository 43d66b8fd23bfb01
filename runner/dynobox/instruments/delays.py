"""The time that a trial loses to its provider, which does not count against its timeout."""

import threading
from time import monotonic

from dynobox.records.trouble import Trouble

MAX_REQUEST_SECONDS = 180.0
MAX_TRIAL_SECONDS = 600.0
UNNAMED_SECONDS = 60.0  # allowed to a CLI that waits for a rate limit and does not say how long


class Delays:
    """Waits that overlap count once. Any thread may call it."""

    def __init__(self) -> None:
        self.last: Trouble | None = None
        self._lock = threading.Lock()
        self._total = 0.0
        self._until = 0.0
        self._open = False

    @property
    def seconds(self) -> float:
        """So far."""
        with self._lock:
            return min(self._total - max(self._until - monotonic(), 0), MAX_TRIAL_SECONDS)

    @property
    def pending(self) -> Trouble | None:
        """What is being waited out now."""
        return self.last if self._open or monotonic() < self._until else None

    def allows(self, seconds: float, earlier: float) -> bool:
        """Whether a request that has waited `earlier` seconds may wait these too."""
        return earlier + seconds <= MAX_REQUEST_SECONDS and self.seconds + seconds <= MAX_TRIAL_SECONDS

    def begin(self, trouble: Trouble, seconds: float | None) -> None:
        """A wait of unknown length is pending until `end`."""
        with self._lock:
            now = monotonic()
            until = max(self._until, now + (UNNAMED_SECONDS if seconds is None else seconds))
            self._total += until - max(self._until, now)
            self.last, self._until, self._open = trouble, until, seconds is None

    def add(self, seconds: float) -> None:
        """A wait that is over, and was for no request of this trial's."""
        with self._lock:
            self._total += seconds

    def end(self) -> None:
        with self._lock:
            self._total -= max(self._until - monotonic(), 0)
            self._until, self._open = 0.0, False
