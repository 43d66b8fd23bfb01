"""Runs trials on worker threads. The main thread alone decides what starts and hears what ends."""

import queue
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from dynobox.engine.budget import Budget
from dynobox.records.plan import PlannedTrial, Skip
from dynobox.records.results import TrialResult, unjudged
from dynobox.records.status import Status
from dynobox.trial.runtime import Stop


class Turns:
    """Hands out trials in order, but never two that share a lock, and nothing beside one that runs alone."""

    def __init__(self, trials: Sequence[PlannedTrial], jobs: int, budget: Budget | None) -> None:
        # Those that run alone come last, so that the others do not keep draining for them.
        self._waiting = deque(sorted(trials, key=lambda trial: trial.alone))
        self._parked: dict[str, deque[PlannedTrial]] = defaultdict(deque)
        self._jobs = jobs
        self._budget = budget
        self.running: dict[str, PlannedTrial] = {}

    def take(self) -> PlannedTrial | None:
        if len(self.running) == self._jobs or any(each.alone for each in self.running.values()):
            return None
        while self._waiting and not self._must_wait(self._waiting[0]):
            trial = self._waiting.popleft()
            if trial.lock and any(each.lock == trial.lock for each in self.running.values()):
                self._parked[trial.lock].append(trial)
            else:
                self.running[trial.id] = trial
                return trial
        return None

    def _must_wait(self, trial: PlannedTrial) -> bool:
        if self._budget and self._budget.must_wait(trial, self.running.values()):
            return True
        return trial.alone and bool(self.running)

    def release(self, trial_id: str) -> None:
        lock = self.running.pop(trial_id).lock
        if lock and self._parked[lock]:
            self._waiting.appendleft(self._parked[lock].popleft())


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
    with ThreadPoolExecutor(jobs) as pool:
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
