"""Where a run's folder goes, and what a resumed run or a later attempt takes over from it."""

import errno
import os
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from pathlib import Path

from dynobox.engine.checkout import changed_files
from dynobox.engine.given import differences, have_changed
from dynobox.engine.latest import RUNS, runs_by_age
from dynobox.engine.planning import Project
from dynobox.frozen import frozen
from dynobox.gate.flaky import lasts, outlives_a_skip
from dynobox.plan.shards import cell_key
from dynobox.records.errors import DynoboxError
from dynobox.records.plan import GateRules, Uncommitted
from dynobox.records.results import Attempt, TrialResult
from dynobox.records.status import Status
from dynobox.store.attempts import sound_label
from dynobox.store.folder import PLAN, RESULTS, AttemptLabel
from dynobox.store.plans import read_plan
from dynobox.store.stream import read_results


def folder_to_resume(out: Path | None) -> Path:
    folders = [out] if out else runs_by_age()
    if not folders or not (folders[-1] / PLAN).exists():
        raise DynoboxError(f"there is no run to resume in {out or RUNS}; name its folder with --out")
    return folders[-1]


@frozen
class Earlier:
    uncommitted: Uncommitted  # the files to watch from now on, without the output of the run so far
    done: Sequence[TrialResult] = ()
    undone: Mapping[str, TrialResult] = field(default_factory=dict)  # by trial; they were paid for
    attempts: Sequence[Attempt] = ()  # the one that is overwritten
    failures: Mapping[str, TrialResult] = field(default_factory=dict)  # of that one, which no skip erases


def run_earlier(folder: Path, project: Project, attempt: int) -> Earlier:
    """Only a judged trial is done: what made another skip or stop may have passed."""
    results = read_results(folder / RESULTS)[0] if (folder / RESULTS).exists() else []
    plan, label = project.plan, sound_label(folder)
    own = [each for each in results if each.plan == plan.id]
    done = {each.trial: each for each in own if each.status.judged and not _starved(each)}
    undone = {each.trial: each for each in own if each.trial not in done}
    kept = [_carried(each, attempt) for each in done.values()]
    before = label.uncommitted if label else None
    rests_on_files = kept or any(trial.unaffected for trial in plan.trials)
    if why := _other_commit(results, label, project) or (
        rests_on_files and _other_files(folder, kept, before, project)
    ):
        raise DynoboxError(f"{folder} cannot be resumed: {why}; run again without --resume")
    return Earlier(before if rests_on_files and before else project.uncommitted, kept, undone)


def run_overwritten(folder: Path, project: Project, shard: int | None, attempt: int) -> Earlier:
    """A failure that no re-run clears is kept, since this folder is the only record of it."""
    plan, label = project.plan, sound_label(folder)
    if not (label and (label.plan, label.shard) == (plan.id, shard) and (folder / RESULTS).exists()):
        return Earlier(project.uncommitted)
    results = [x for x in read_results(folder / RESULTS)[0] if x.plan == plan.id and x.ran_in < attempt]
    if _other_commit(results, label, project):
        return Earlier(project.uncommitted)
    rules = {tier.name: tier.gate or GateRules() for tier in plan.tiers}
    failures = {each.trial: _carried(each, attempt) for each in results if outlives_a_skip(each)}
    return Earlier(
        project.uncommitted,
        [each for each in failures.values() if lasts(each, rules[each.cell.tier])],
        attempts=[Attempt(plan.id, shard, label.number, results, planned_on=label.planned_on)],
        failures=failures,
    )


def _carried(result: TrialResult, attempt: int) -> TrialResult:
    return replace(result, attempt=attempt, carried_from=result.ran_in if result.ran_in < attempt else None)


def _other_commit(results: Sequence[TrialResult], label: AttemptLabel | None, project: Project) -> str | None:
    # Jobs that each make the same merge get different commits, with one tree, and run one plan.
    then, here = label and label.ran_on, project.checkout
    if label and then and here and then.tree == here.tree and label.planned_on == project.plan.checkout:
        return None
    now = project.checkout.commit if project.checkout else None
    for before in {each.conditions.commit for each in results}:
        if before and before.removesuffix("-dirty") != now:
            return f"it has results of commit {before}, and the checkout is now {now or 'unknown to git'}"
    return None


def _other_files(
    folder: Path, done: Sequence[TrialResult], before: Uncommitted | None, project: Project
) -> str | None:
    if before is None and any((each.conditions.commit or "").endswith("-dirty") for each in done):
        return "it does not say which uncommitted changes it ran on"
    changed = changed_files(before or Uncommitted(), project.uncommitted, project.suite.root)
    if not changed:
        old, new = read_plan(folder / PLAN).given, project.plan.given
        cells = {cell_key(each.trial) for each in done} & old.keys() & new.keys()
        changed = sorted({name for key in cells for name in differences(old[key], new[key])})
    return f"{have_changed(changed)} since it began" if changed else None


def _starved(result: TrialResult) -> bool:
    """A full disk fails the set-up of every waiting trial within seconds, and says nothing about them."""
    causes = [os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT)]
    return result.status is Status.SETUP_FAILED and any(
        cause in text for text in result.diagnostics for cause in causes
    )
