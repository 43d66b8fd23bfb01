"""`baseline: auto`: which results of the default branch become the baseline, cell by cell."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from dynobox import __version__
from dynobox.action.job import Job
from dynobox.action.notes import note
from dynobox.action.state import Sample, State, identity
from dynobox.gate.baselines import CONDITIONS, usable
from dynobox.gate.regression import regression
from dynobox.gate.verdict import already_fails
from dynobox.records.plan import GateRules, Plan, PlannedTier
from dynobox.records.results import Outcome, TrialResult, grouped, stopped_tiers
from dynobox.records.status import Status, Verdict
from dynobox.store.folder import RunFolder
from dynobox.text import counted

FORGET_SECONDS = 90 * 24 * 3600  # a cell that no run has had for so long has left the suite
_RUNS_NAMED = 5
_ACCEPT = "To accept its results, run the default branch with `rebaseline: true`"

Results = Sequence[TrialResult]


def write_baseline(job: Job, state: State) -> None:
    """As a gate's output, which `--baseline` reads."""
    if state.samples:
        with closing(RunFolder(job.found_baseline)) as folder:
            folder.write_attempt("", None, 1, merged=True)
            folder.write_plan(Plan("", __version__, ".", (), ()), _results(state))


def _results(state: State) -> list[TrialResult]:
    """The newest first: a new column is compared with the first that it could have replaced."""
    samples = sorted(state.samples.values(), key=lambda each: each.run, reverse=True)
    return [result for each in samples for result in each.results]


def say_which(job: Job, state: State, outcome: Outcome) -> None:
    cells = {identity(each.cell) for each in outcome.results}
    found = [state.samples[key] for key in cells if key in state.samples]
    runs = Counter((each.run, each.commit) for each in found)
    for (run, commit), number in sorted(runs.items(), reverse=True)[:_RUNS_NAMED]:
        text = f"Baseline for {counted(number, 'cell')}: run {run} of the default branch, at {commit[:12]}."
        note(job, text, url=job.url_of(run))
    if len(runs) > _RUNS_NAMED:
        note(job, f"Other cells have their baseline from {counted(len(runs) - _RUNS_NAMED, 'older run')}.")
    judged = {identity(each.cell) for each in outcome.results if each.status.judged}
    if not state.samples:
        why = f"no run of the default branch has left one for the name '{job.name}' and these tiers"
        note(job, f"There is no baseline: {why}, or its artifact has expired.")
    elif new := judged - state.samples.keys():
        note(
            job, f"No baseline for {counted(len(new), 'cell')}, which the default branch has not yet judged."
        )


def next_samples(job: Job, state: State, outcome: Outcome, now: int) -> Iterator[Sample]:
    """The earlier samples that are still wanted, then those of this run that replace them."""
    planned = {identity(trial.cell) for trial in outcome.plan.trials}
    for key, sample in state.samples.items():
        if key in planned:
            yield replace(sample, planned=now)
        elif now - sample.planned < FORGET_SECONDS:
            yield sample
    by_tier = grouped(outcome.results, lambda each: each.cell.tier)
    for tier in outcome.plan.tiers:
        if results := by_tier.get(tier.name):
            for cell in _accepted(job, state, outcome, tier, results):
                yield Sample(job.run_id, job.env.get("GITHUB_SHA", ""), now, tuple(cell))


def _accepted(job: Job, state: State, outcome: Outcome, tier: PlannedTier, results: Results) -> list[Results]:
    def keeps(why: str) -> None:
        if job.inputs.auto_baseline:
            note(job, f"This run is no new baseline for the tier '{tier.name}': {why}.")

    if stopped_tiers(results):
        keeps("it stopped early")
        return []
    if any(each.status in (Status.MISSING, Status.INTERRUPTED) for each in results):
        keeps("it did not finish")
        return []
    cells = grouped(results, lambda each: identity(each.cell))
    whole = {key: own for key, own in cells.items() if len(usable(own)) == len(own)}
    if job.inputs.rebaseline:
        return list(whole.values())
    known = {key: state.samples[key].results for key in whole if key in state.samples}
    new: list[Results] = [own for key, own in whole.items() if key not in known]
    red = outcome.tiers[tier.name].verdict is Verdict.FAILED
    # A job with `history` alone has compared nothing, and may be green after a drop.
    drops = _drops(state, tier, results) if red or (tier.gate and tier.gate.no_regression) else set()
    if drops or (red and known and _fails_alone(outcome.plan, tier, results)):
        keeps(f"it is {'red' if red else 'worse'}. {_ACCEPT}")
        return [own for own in new if drops.isdisjoint(each.trial for each in own)]
    if why := _experiment(job, outcome.plan, [(before, whole[key]) for key, before in known.items()]):
        keeps(f"{why}. {_ACCEPT}")
        return new
    return list(whole.values())


def _experiment(job: Job, plan: Plan, cells: Sequence[tuple[Results, Results]]) -> str | None:
    """Why the job's inputs make its results a poorer baseline for other jobs than the one that they have."""
    asked = plan.request.filters
    if asked.iterations and any(asked.iterations < len(grouped(x, lambda r: r.iteration)) for x, _ in cells):
        return "`iterations` gave it fewer trials than the baseline has"
    # A push runs with the inputs that pull requests get.
    if asked.harnesses and job.env.get("GITHUB_EVENT_NAME") != "push":
        versions = (({each.cell.version for each in side} for side in cell) for cell in cells)
        if any(before != now for before, now in versions):
            return "`harnesses` gave it another version of a CLI than the baseline has"
    return None


def _fails_alone(plan: Plan, tier: PlannedTier, results: Results) -> bool:
    """A tier that is red only for lack of a comparable baseline must be able to get one."""
    trials = tuple(trial for trial in plan.trials if trial.cell.tier == tier.name)
    alone = replace(plan, tiers=(replace(tier, needs=()),), trials=trials)
    return bool(plan.problems) or already_fails(alone, tier.name, results, None)


def _drops(state: State, tier: PlannedTier, results: Results) -> set[str]:
    """The trials that are worse, whatever else differs: a drop that comes with a CLI's release is a drop."""
    rules = replace(tier.gate or GateRules(), allow_different=tuple(CONDITIONS), if_missing="warn")
    return set(regression(tier.name, rules, results, _results(state)).trials)
