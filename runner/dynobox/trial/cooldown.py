"""Spaces out the trials that follow one which an outage ended, and stops them once it lasts."""

import threading
from time import monotonic

from dynobox.records.trouble import Outage

PAUSES_SECONDS = (5.0, 15.0, 30.0, 60.0)
MAX_LIMITED_SECONDS = 300.0
MIN_TRIALS = 3


class Cooldown:
    """Of one provider, for the whole run."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ended: list[float] = []  # when each trial ended, since the last that got through
        self._until = 0.0
        self._lasting: Outage | None = None

    @property
    def seconds_left(self) -> float:
        return max(self._until - monotonic(), 0)

    @property
    def lasting(self) -> Outage | None:
        """While no trial is to start. After the longest pause, one may see whether it is over."""
        return self._lasting if self.seconds_left else None

    def failed(self, outage: Outage, began: float) -> None:
        """Trials that ran side by side count as one, since a single blip ends them all."""
        with self._lock:
            now = monotonic()
            if not self._ended or began >= self._ended[-1]:
                self._ended.append(now)
            patience = MAX_LIMITED_SECONDS if outage.trouble.limited else 0
            if len(self._ended) >= MIN_TRIALS and now - self._ended[0] >= patience:
                self._lasting = outage
            pause = PAUSES_SECONDS[-1] if self._lasting else pause_after(len(self._ended))
            self._until = max(self._until, now + min(max(pause, outage.trouble.wait), PAUSES_SECONDS[-1]))

    def got_through(self) -> None:
        with self._lock:
            self._ended.clear()
            if self._lasting:
                self._lasting, self._until = None, 0.0


def pause_after(failures: int) -> float:
    return PAUSES_SECONDS[min(failures, len(PAUSES_SECONDS)) - 1]
