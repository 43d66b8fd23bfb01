"""What the trials of one run have in common."""

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

from dynobox.assertions.base import Assertion
from dynobox.frozen import frozen
from dynobox.harnesses.registry import Harnesses
from dynobox.instruments.base import Instrument
from dynobox.records.habits import Habits
from dynobox.records.plan import Cell
from dynobox.records.protocols import Backend
from dynobox.records.results import Conditions
from dynobox.records.wiring import Program
from dynobox.store.folder import RunFolder
from dynobox.suite.cell import claims_of, for_cell
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.load import Suite
from dynobox.suite.readings import names_mentioned
from dynobox.suite.withheld import Withheld

T = TypeVar("T")
Keep = Literal["failed", "all", "none"]
GRACE_SECONDS = 60.0  # for teardown, when nobody is about to kill the run


@frozen
class CellWork:
    """What all iterations of a cell have in common."""

    scenario: Scenario
    claims: tuple[Assertion, ...]
    wanted: frozenset[str]  # names of channels
    templated: bool  # some claim holds a variable
    mentioned: frozenset[str]  # the names in what the claims forbid

    @staticmethod
    def of(scenario: Scenario, cell: Cell) -> "CellWork":
        claims = claims_of(scenario, cell)
        wanted = frozenset(need.channel.name for claim in claims for need in claim.needs())
        mentioned = frozenset(names_mentioned(claims))
        return CellWork(scenario, claims, wanted, bool(mentioned) or "${" in repr(claims), mentioned)


class Stop:
    """Asks running trials to end. It takes no lock, so a signal handler may set it."""

    requested: str | None = None  # why
    _until = math.inf

    def request(self, why: str, grace: float = GRACE_SECONDS) -> None:
        """`grace` is the time from now that teardown may take. A later request can only shorten it."""
        self._until = min(self._until, time.monotonic() + grace)
        self.requested = self.requested or why

    @property
    def overdue(self) -> bool:
        return time.monotonic() >= self._until


class Shared:
    """Things that the first trial to ask starts, and that end with the run."""

    def __init__(self) -> None:
        self._locks: dict[object, threading.Lock] = {}
        self._started: dict[object, Any] = {}
        self._stack = ExitStack()

    def get(self, key: object, start: Callable[[], AbstractContextManager[T]]) -> T:
        if key not in self._started:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self._started:
                    self._started[key] = self._stack.enter_context(start())
        thing: T = self._started[key]
        return thing

    def close(self) -> None:
        self._stack.close()


@dataclass(frozen=True)
class Runtime:
    suite: Suite
    harnesses: Harnesses
    backends: Mapping[str, Backend]
    programs: Mapping[
        tuple[str, str | None], Program
    ]  # by harness and pinned version; absent if not installed
    env: Mapping[str, str]
    scratch: Path
    folder: RunFolder
    conditions: Conditions
    keep: Keep
    debug: bool
    instruments: Sequence[type[Instrument]] = ()  # those of extensions
    shared: Shared = field(default_factory=Shared)
    stop: Stop = field(default_factory=Stop)
    # As `programs`, but from dynobox's cache alone, which is all that a container sees of the host's.
    cached_programs: Mapping[tuple[str, str | None], Program] = field(default_factory=dict)

    @cached_property
    def habits(self) -> Habits:
        return Habits.joined(each.habits for each in self.harnesses.profiles.values())

    @cached_property
    def withheld(self) -> Withheld:
        return Withheld(self.suite, self.scratch)  # TMPDIR may lie in the folder that is copied

    def cell(self, scenario: Scenario, cell: Cell) -> CellWork:
        def resolve() -> AbstractContextManager[CellWork]:
            return nullcontext(CellWork.of(for_cell(scenario, self.suite.config, cell), cell))

        return self.shared.get(cell, resolve)
