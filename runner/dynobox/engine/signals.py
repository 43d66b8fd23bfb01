"""Turns SIGINT, SIGTERM, SIGHUP and a deadline into an orderly stop."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from dynobox.records.errors import Interrupted
from dynobox.trial.runtime import Stop

# GitHub sends SIGINT, SIGTERM after 7.5 s and SIGKILL after 10 s; `docker stop` also kills after 10 s.
# The rest of that time is for ending processes and writing reports.
SIGNAL_GRACE_SECONDS = 6.0
ECHO_SECONDS = 0.3  # `timeout` and launchers pass on a signal that the whole group has had already


class Signals:
    def __init__(self, stop: Stop, deadline: float | None) -> None:
        self._stop = stop
        self._deadline = deadline
        self._raising = False
        self._first: float | None = None
        self.exit_code: int | None = None

    @contextmanager
    def handled(self) -> Iterator[None]:
        numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGALRM]
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
            numbers.append(signal.SIGHUP)
        earlier = {number: signal.signal(number, self._receive) for number in numbers}
        signal.setitimer(signal.ITIMER_REAL, self._deadline or 0)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            for number, handler in earlier.items():
                signal.signal(number, handler)

    @contextmanager
    def abandoning(self) -> Iterator[None]:
        """For slow work of the main thread that a stop should cut short."""
        self._raising = True
        try:
            yield
        except Interrupted:
            pass
        finally:
            self._raising = False

    def _receive(self, number: int, _frame: object) -> None:
        if number == signal.SIGALRM:
            self._stop.request(f"the run reached its deadline of {self._deadline:g}s")
        else:
            self.exit_code = self.exit_code or 128 + number
            self._first = self._first or time.monotonic()
            grace = 0 if time.monotonic() - self._first > ECHO_SECONDS else SIGNAL_GRACE_SECONDS
            self._stop.request(f"the run was stopped by {signal.Signals(number).name}", grace)
        if self._raising:
            self._raising = False
            raise Interrupted
