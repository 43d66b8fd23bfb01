"""Trials that run at the same time, in worktrees of one repository: what they share, and where they wait."""

import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from enum import IntEnum, auto
from pathlib import Path

from dynobox.instruments.base import Phase
from dynobox.records.channels import SERVICES_AT_LAUNCH, SIBLINGS, Sibling
from dynobox.records.errors import ProviderDown, Skipped
from dynobox.records.evidence import Recording
from dynobox.records.results import TrialResult
from dynobox.store.duties import note_of
from dynobox.trial.context import POLL_SECONDS, Context
from dynobox.trial.workspace import remove_tree
from dynobox.trial.worktrees import add_worktree, listed_worktrees, make_worktree


class Stage(IntEnum):
    """How far a trial has come. One that fails leaps ahead, so nobody waits for it in vain."""

    NEW = auto()
    IN_REPOSITORY = auto()
    FILLED = auto()
    READY = auto()
    PROBED = auto()
    VERIFIED = auto()
    DOWN = auto()
    ENDED = auto()


class Siblings:
    """One group, in one round. The trials' threads call all but `end`."""

    def __init__(self, trials: Sequence[str], scratch: Path) -> None:
        self._scratch = scratch
        self._stages = dict.fromkeys(trials, Stage.NEW)
        self._moved = threading.Condition()
        self._turn = threading.Lock()
        self._folder: Path | None = None
        self._roots: list[Path] = []  # of the trials in the repository
        self._launched: dict[str, Sibling] = {}
        self._results: dict[str, TrialResult] = {}

    def folder(self) -> Path:
        with self._moved:
            if self._folder is None:
                folder = Path(tempfile.mkdtemp(prefix="", dir=self._scratch))
                (folder / "tmp").mkdir()
                self._folder = folder
            return self._folder

    def end(self, result: TrialResult, *, stopped: bool) -> None:
        """Also for one that never started.

        The folder is left to go with the scratch if the run is stopped, or a trial's stays for `clean`.
        """
        self._results[result.trial] = result
        self._reach(result.trial, Stage.ENDED)
        over = len(self._results) == len(self._stages)
        if self._folder and over and not (stopped or any(note_of(each).exists() for each in self._roots)):
            remove_tree(self._folder)

    def join_repository(self, trial: Context) -> None:
        """In the plan's order, since git's commands would trip over each other's locks."""
        order = list(self._stages)
        place = order.index(trial.planned.id)
        self._await(trial, Stage.IN_REPOSITORY, order[:place])
        (add_worktree if self._roots else make_worktree)(trial, f"trial-{place + 1}")
        self._roots.append(trial.dirs.root)
        self._reach(trial.planned.id, Stage.IN_REPOSITORY)

    @contextmanager
    def in_step(self, trial: Context, phase: Phase) -> Iterator[None]:
        """Around the instruments' work in a phase. Probes take turns, or they would see each other."""
        if phase is Phase.WORKSPACE:
            self._meet(trial, Stage.IN_REPOSITORY)
            with self._turn:
                yield
            self._meet(trial, Stage.FILLED)
        elif phase is Phase.LAUNCH:
            self._meet(trial, Stage.READY)
            self._share_a_skip()
            yield
            self._witness(trial)
        elif phase is Phase.TEARDOWN:
            self._reach(trial.planned.id, Stage.VERIFIED)
            while not (trial.runtime.stop.requested or self._all_at(Stage.VERIFIED, list(self._stages))):
                continue  # a stopped run must get on with its teardown
            yield
        elif phase is Phase.LEFTOVERS:
            self._meet(trial, Stage.DOWN)  # so a sibling's sandbox is no leftover
            with self._turn:
                yield
        else:
            yield

    def _witness(self, trial: Context) -> None:
        """A service that was ready before all met, and is the same after, was up at the moment they did."""
        own, listed = trial.planned.id, listed_worktrees(trial)
        self._launched[own] = Sibling(own, str(trial.dirs.work), trial.evidence.get(SERVICES_AT_LAUNCH))
        self._meet(trial, Stage.PROBED)
        seen = (self._launched.get(each) or Sibling(each) for each in self._stages if each != own)
        found = (replace(each, linked=each.worktree in listed) for each in seen)
        trial.evidence.add(Recording(SIBLINGS, tuple(found)))

    def _share_a_skip(self) -> None:
        """Without that sibling the trial could only fail, for no fault of what it tests."""
        for each in list(self._results.values()):
            if each.skip:
                why = f"its sibling {each.trial} skipped: {each.skip.reason}"
                raise ProviderDown(each.outage, why) if each.outage else Skipped(each.skip.kind, why)

    def _meet(self, trial: Context, stage: Stage) -> None:
        self._reach(trial.planned.id, stage)
        self._await(trial, stage, list(self._stages))

    def _reach(self, trial: str, stage: Stage) -> None:
        with self._moved:
            self._stages[trial] = stage
            self._moved.notify_all()

    def _await(self, trial: Context, stage: Stage, others: Sequence[str]) -> None:
        """It needs no time limit: each step of the others has one."""
        while not self._all_at(stage, others):
            trial.pause(0)
        trial.pause(0)  # a sibling that a stop ended has leapt ahead, which must not fail this trial

    def _all_at(self, stage: Stage, trials: Sequence[str]) -> bool:
        with self._moved:
            return self._moved.wait_for(lambda: all(self._stages[x] >= stage for x in trials), POLL_SECONDS)
