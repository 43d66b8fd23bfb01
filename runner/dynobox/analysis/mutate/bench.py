"""Runs the user's trials on copies of the repository, unbroken or with one mutant."""

import os
import queue
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from dynobox.analysis.mutate.copies import Copy
from dynobox.analysis.mutate.mutant import Mutant
from dynobox.analysis.mutate.uses import Change, Use
from dynobox.engine.planning import Project, prepare, require_loaded
from dynobox.engine.run import Run, RunOptions
from dynobox.engine.scheduler import schedule
from dynobox.engine.scratch import scratch_folder
from dynobox.engine.signals import Signals
from dynobox.frozen import frozen
from dynobox.records.plan import PlannedTrial, Skip
from dynobox.records.results import TrialResult, unjudged
from dynobox.records.status import SkipKind, Status
from dynobox.store.folder import RunFolder
from dynobox.suite.cell import for_cell
from dynobox.trial.result import run_trial
from dynobox.trial.runtime import CellWork, Runtime, Shared, Stop


@frozen
class _Seat:
    """One trial runs on it at a time."""

    copy: Copy
    project: Project
    runtime: Runtime


class Bench:
    def __init__(self, seats: Sequence[_Seat], stop: Stop) -> None:
        self._jobs, self._stop = len(seats), stop
        self._free: queue.SimpleQueue[_Seat] = queue.SimpleQueue()
        for seat in seats:
            self._free.put(seat)

    def each(
        self, trials: Sequence[PlannedTrial], work: Callable[[int], object], done: Callable[[], object]
    ) -> None:
        """Calls `work` with each position, in parallel but for the locks of the trial there."""
        numbered = [replace(each, id=str(at), skip=None) for at, each in enumerate(trials)]

        def run(trial: PlannedTrial) -> TrialResult:
            work(int(trial.id))
            return unjudged(trial, Status.SKIPPED)

        with closing(schedule(numbered, run, lambda _: None, self._jobs, self._stop)) as ends:
            for _ in ends:
                done()

    def unbroken(self, trial: PlannedTrial, files: Collection[Path]) -> TrialResult:
        """`files` are those that will be broken."""
        with self._seat() as seat:
            skip, paths = trial.skip, sorted(Use(seat.project, trial).paths)
            if own := next((path for path in paths if any(x.is_relative_to(path) for x in files)), None):
                why = f"it names {own} by an absolute path, which does not lead to the copy"
                skip = Skip(SkipKind.UNSUPPORTED, why)
            if trial.group:
                skip = Skip(SkipKind.UNSUPPORTED, "it needs its siblings, and a mutant is tried on one trial")
            return unjudged(trial, Status.SKIPPED, skip=skip) if skip else _run(seat, trial, None)

    def broken(self, trial: PlannedTrial, mutant: Mutant, change: Change) -> TrialResult:
        with self._seat() as seat, seat.copy.edited(change.edits):
            return _run(seat, trial, mutant if change.rewired else None)

    @contextmanager
    def _seat(self) -> Iterator[_Seat]:
        seat = self._free.get()
        try:
            yield seat
        finally:
            self._free.put(seat)


def _run(seat: _Seat, trial: PlannedTrial, rewiring: Mutant | None) -> TrialResult:
    """Trials share nothing, since what `prep` made for one mutant would be wrong for the next."""
    scenario, cell = seat.project.scenario(trial.cell), trial.cell
    with closing(Shared()) as shared:
        if rewiring:
            real = rewiring.rewire(for_cell(scenario, seat.project.suite.config, cell))
            shared.get(cell, lambda: nullcontext(CellWork.of(real, cell)))
        return run_trial(trial, scenario, replace(seat.runtime, shared=shared))


@contextmanager
def bench_for(
    project: Project, roots: Sequence[Path], trials: Sequence[PlannedTrial], options: RunOptions, seats: int
) -> Iterator[Bench]:
    """Ends the program, once all is cleared away, if a signal asked for that."""
    stop, request = Stop(), project.plan.request
    signals, made = Signals(stop, None), list[_Seat]()
    with signals.handled(), scratch_folder(project.suite.root) as scratch, ExitStack() as stack:
        with signals.abandoning():
            while len(made) < seats and not stop.requested:
                copy = Copy(roots, scratch / f"copy-{len(made)}", {scratch})
                path = Path(os.path.normpath(project.suite.root / request.path))
                own = prepare(copy.of(path), request.filters, all_events=True)
                if not {each.id for each in trials} <= {each.id for each in own.plan.trials}:
                    require_loaded(own.suite, " on a copy of the repository")
                run = Run(own, options, RunFolder(scratch / f"run-{len(made)}"), (), os.environ)
                runtime = stack.enter_context(run.runtime(trials))
                made.append(_Seat(copy, own, replace(runtime, stop=stop, scratch=scratch)))
        if signals.exit_code:
            raise SystemExit(signals.exit_code)
        yield Bench(made, stop)
    if signals.exit_code:
        raise SystemExit(signals.exit_code)
