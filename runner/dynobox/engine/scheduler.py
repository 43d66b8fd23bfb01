"""Runs trials on worker threads. The main thread alone decides what starts and hears what ends."""

import queue
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from dynobox.engine.budget import Budget
from dynobox.records.plan import PlannedTrial, Skip, together
from dynobox.records.results import TrialResult, unjudged
from dynobox.records.status import Status
from dynobox.trial.runtime import Stop


class Turns:
    """Hands out trials in order, but never two that share a lock, and nothing beside one that runs alone.

    Siblings wait for each other, so they start as one. More of them than there are jobs run by themselves.
    """

    def __init__(self, trials: Sequence[PlannedTrial], jobs: int, budget: Budget | None) -> None:
        groups = together(trials)
        self.width = max([jobs, *map(len, groups)])  # the most that run at once
        # Those that run alone come last, so that the others do not keep draining for them.
        self._waiting = deque(sorted(groups, key=_alone))
        self._starting: deque[PlannedTrial] = deque()
        self._parked: dict[str, deque[list[PlannedTrial]]] = defaultdict(deque)
        self._jobs = jobs
        self._budget = budget
        self.running: dict[str, PlannedTrial] = {}

    def take(self) -> PlannedTrial | None:
        while not self._starting and self._waiting and not self._must_wait(self._waiting[0]):
            group = self._waiting.popleft()
            held = {each.lock for each in self.running.values()}
            if lock := next((each.lock for each in group if each.lock and each.lock in held), None):
                self._parked[lock].append(group)
            else:
                self._starting += group
        if not self._starting:
            return None
        trial = self._starting.popleft()
        self.running[trial.id] = trial
        return trial

    def _must_wait(self, group: Sequence[PlannedTrial]) -> bool:
        running = self.running.values()
        if not running:
            return False
        if len(running) + len(group) > self._jobs or _alone(group) or _alone(running):
            return True
        return bool(self._budget and self._budget.must_wait(group[0], [*running, *group[1:]]))

    def release(self, trial_id: str) -> None:
        if lock := self.running.pop(trial_id).lock:
            # The first may be parked again for another of its locks, and then frees nobody behind it.
            while self._parked[lock]:
                self._waiting.appendleft(group := self._parked[lock].popleft())
                if len(group) == 1:
                    break


def _alone(trials: Iterable[PlannedTrial]) -> bool:
    return any(each.alone for each in trials)


def schedule(
    trials: Sequence[PlannedTrial],
    run: Callable[[PlannedTrial], TrialResult],
    started: Callable[[PlannedTrial], None],
    jobs: int,
    stop: Stop,
    budget: Budget | None = None,
    refusal: Callable[[PlannedTrial], Skip | None] = lambda _: None,
) -> Generator[TrialResult, None, None]:
    """Yields one result for each trial, as it ends."""
    turns = Turns(trials, jobs, budget)
    done: queue.SimpleQueue[Future[TrialResult]] = queue.SimpleQueue()
    with ThreadPoolExecutor(turns.width) as pool:
        try:
            while (trial := turns.take()) or turns.running:
                if trial is None:
                    result = _next(done)
                    if budget:
                        budget.charge(result)
                elif skip := trial.skip or refusal(trial):
                    result = unjudged(trial, Status.SKIPPED, skip=skip)
                elif stop.requested:
                    result = unjudged(
                        trial, Status.INTERRUPTED, why=f"{stop.requested} before this trial started"
                    )
                else:
                    started(trial)
                    pool.submit(run, trial).add_done_callback(done.put)
                    continue
                turns.release(result.trial)
                yield result
        finally:
            if turns.running:
                stop.request("the run failed")


def _next(done: queue.SimpleQueue[Future[TrialResult]]) -> TrialResult:
    """Wakes now and then: a signal's handler runs only in this thread, whichever one the signal reached."""
    while True:
        with suppress(queue.Empty):
            return done.get(timeout=0.1).result()
