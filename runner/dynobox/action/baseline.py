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
from dynobox.gate.verdict import gate
from dynobox.records.plan import GateRules, Plan, PlannedTier
from dynobox.records.results import Attempt, Outcome, TrialResult, grouped, stopped_tiers
from dynobox.records.status import Status, Verdict
from dynobox.store.folder import RunFolder
from dynobox.text import counted

FORGET_SECONDS = 90 * 24 * 3600  # a cell that no run has had for so long has left the suite
_RUNS_NAMED = 5

Results = Sequence[TrialResult]


def write_baseline(job: Job, state: State) -> None:
    """As a gate's output, which `--baseline` reads."""
    if state.samples:
        with closing(RunFolder(job.found_baseline)) as folder:
            folder.write_attempt("", None, 1, merged=True)
            results = (result for each in state.samples.values() for result in each.results)
            folder.write_plan(Plan("", __version__, ".", (), ()), results)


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
    if outcome.tiers[tier.name].verdict is Verdict.FAILED and not job.inputs.rebaseline:
        drops = _drops(state, tier, results)
        if drops or (whole.keys() & state.samples.keys() and _fails_alone(outcome.plan, tier, results)):
            keeps("it is red. To accept its results, run the default branch with `rebaseline: true`")
            new = (own for key, own in whole.items() if key not in state.samples)
            return [own for own in new if drops.isdisjoint(each.trial for each in own)]
    return list(whole.values())


def _fails_alone(plan: Plan, tier: PlannedTier, results: Results) -> bool:
    """A tier that is red only for lack of a comparable baseline must be able to get one."""
    alone = replace(tier, needs=(), gate=tier.gate and replace(tier.gate, no_regression=False))
    trials = tuple(trial for trial in plan.trials if trial.cell.tier == tier.name)
    attempt = Attempt(plan.id, None, 1, results, planned_on=plan.checkout)
    return gate(replace(plan, tiers=(alone,), trials=trials), [attempt]).verdict is Verdict.FAILED


def _drops(state: State, tier: PlannedTier, results: Results) -> set[str]:
    """The trials that are worse, whatever else differs: a drop that comes with a CLI's release is a drop."""
    rules = replace(tier.gate or GateRules(), allow_different=tuple(CONDITIONS), if_missing="warn")
    before = [result for each in state.samples.values() for result in each.results]
    return set(regression(tier.name, rules, results, before).trials)
