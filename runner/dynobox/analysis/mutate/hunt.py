"""Sets each mutant against the trials that use its thing, until one of them fails."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from dynobox.analysis.mutate.bench import Bench, bench_for
from dynobox.analysis.mutate.breaking import Shipped
from dynobox.analysis.mutate.subjects import Subjects
from dynobox.analysis.mutate.uses import Change, Use
from dynobox.analysis.mutate.verdicts import Fate, Told, cause, fate_in, is_sure, title
from dynobox.engine.run import RunOptions
from dynobox.records.pins import Pin
from dynobox.records.plan import PlannedTrial
from dynobox.records.results import TrialResult
from dynobox.records.source import Source
from dynobox.records.status import Status
from dynobox.text import counted

Progress = Callable[[str, int, int], object]  # the stage, and how many of how many trials are over


@dataclass(slots=True)
class _Chase:
    shipped: Shipped
    tries: list[tuple[Use, Change]]
    fates: list[tuple[Fate, str]] = field(default_factory=list)

    def why(self, fate: Fate) -> str | None:
        return next((why for each, why in self.fates if each is fate), None)


def hunt(subjects: Subjects, options: RunOptions, progress: Progress) -> tuple[list[Told], list[TrialResult]]:
    """Gives what became of each thing, and the results of the unbroken trials."""
    told = [Told(Fate.LEFT_ALONE, each.source, each.thing.title, each.why) for each in subjects.left_alone]
    chases, project = [], subjects.project
    chosen = {Pin.read(each).harness for each in project.plan.request.filters.harnesses}
    if not all(project.harnesses[each].shipping for each in chosen):
        chosen = set()  # what it reads is not known
    for shipped in subjects.shipped:
        mutant = shipped.mutant
        tries = [(use, change) for use in subjects.uses if (change := use.change(shipped))]
        scripted = [each for each in tries if not each[0].live]
        whole = Source(mutant.source.file) if mutant.thing.kind not in ("hook", "mcp") else mutant.source
        if not any(map(mutant.edit.file.is_relative_to, subjects.roots)):
            told.append(
                Told(Fate.LEFT_ALONE, whole, mutant.thing.title, "a link leads out of the repository to it")
            )
        elif scripted:
            chases.append(_Chase(shipped, scripted))
        elif not any(each.meant for each in shipped.bundles):
            continue  # only a CLI that the repository does not target would read it
        elif chosen and chosen.isdisjoint(each.harness.id for each in shipped.bundles):
            told.append(
                Told(Fate.LEFT_ALONE, whole, mutant.thing.title, "no CLI in --harness reads this file")
            )
        else:
            why = "only live scenarios use it, and those are not run" if tries else subjects.nobody
            told.append(Told(Fate.UNUSED, whole, mutant.thing.title, why))
    unbroken = _run_all(subjects, chases, options, progress) if chases else []
    return [*dict.fromkeys(told), *(each for chase in chases for each in _told(chase))], unbroken


def _run_all(
    subjects: Subjects, chases: Sequence[_Chase], options: RunOptions, progress: Progress
) -> list[TrialResult]:
    trials = list({use.trial.id: use.trial for each in chases for use, _ in each.tries}.values())
    tiers = {each.cell.tier for each in trials}
    limits = (options.jobs, *(each.concurrency for each in subjects.project.plan.tiers if each.name in tiers))
    jobs = min(min(filter(None, limits), default=os.cpu_count() or 1), sum(len(x.tries) for x in chases))
    unbroken: dict[str, TrialResult] = {}
    mutants = [each.shipped.mutant for each in chases]
    files = {file.resolve() for each in mutants for file in (each.edit.file, each.script) if file}

    def try_unbroken(at: int) -> None:
        unbroken[trials[at].id] = bench.unbroken(trials[at], files)

    with bench_for(subjects.project, subjects.roots, trials, replace(options, keep="none"), jobs) as bench:
        bench.each(trials, try_unbroken, _counter(progress, "unbroken", len(trials)))
        _run_mutants(bench, chases, unbroken, progress)
    return [unbroken[each.id] for each in trials]


def _run_mutants(
    bench: Bench, chases: Sequence[_Chase], unbroken: dict[str, TrialResult], progress: Progress
) -> None:
    """Every mutant's likeliest trial comes first, so that a catch spares the rest."""
    queue = []
    for chase in chases:
        sound = (x for x in chase.tries if (y := unbroken.get(x[0].trial.id)) and y.status is Status.PASSED)
        chase.tries = sorted(
            sound, key=lambda x: (not x[0].mentions(chase.shipped), unbroken[x[0].trial.id].duration_ms)
        )
        queue += [(rank, chase, use, change) for rank, (use, change) in enumerate(chase.tries)]
    queue.sort(key=lambda each: each[0])

    again: dict[str, TrialResult] = {}

    def doubt(trial: PlannedTrial) -> tuple[Fate, str] | None:
        """A scenario that only passes once, as when it leaves files outside its trial, would catch all."""
        if trial.id not in again:
            again[trial.id] = bench.unbroken(trial, ())
        if (result := again[trial.id]).status is Status.PASSED:
            return None
        return Fate.NOT_JUDGED, f"{title(result)} then did not pass unbroken either: {cause(result)}"

    def try_broken(at: int) -> None:
        _, chase, use, change = queue[at]
        if chase.why(Fate.CAUGHT) is None:
            result = bench.broken(use.trial, chase.shipped.mutant, change)
            if not is_sure(result) and result.status is not Status.INTERRUPTED:
                result = bench.broken(use.trial, chase.shipped.mutant, change)
            fate = fate_in(result, unbroken[use.trial.id], chase.shipped.mutant)
            chase.fates.append((fate[0] is Fate.CAUGHT and doubt(use.trial)) or fate)

    bench.each([use.trial for _, _, use, _ in queue], try_broken, _counter(progress, "broken", len(queue)))


def _counter(progress: Progress, stage: str, total: int) -> Callable[[], object]:
    numbers = iter(range(1, total + 1))
    if total:
        progress(stage, 0, total)
    return lambda: progress(stage, next(numbers), total)


def _told(chase: _Chase) -> Iterator[Told]:
    mutant = chase.shipped.mutant
    what = f"{mutant.thing.title} {mutant.what}"
    if why := chase.why(Fate.CAUGHT):
        yield Told(Fate.CAUGHT, mutant.source, what, why)
    elif passes := sum(fate is Fate.SURVIVED for fate, _ in chase.fates):
        yield Told(
            Fate.SURVIVED,
            mutant.source,
            what,
            f"{counted(passes, 'trial')} passed. To catch it: {mutant.hint}",
        )
    else:
        why = chase.why(Fate.NOT_JUDGED) or "no scenario that uses it passes unbroken"
        yield Told(Fate.NOT_JUDGED, mutant.source, what, why)
