"""Keeps a red run's results in the cache, since "Re-run all jobs" drops its artifacts."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from dynobox.action.job import Job
from dynobox.records.results import Attempt
from dynobox.store.attempts import find_attempts
from dynobox.store.folder import ATTEMPT, PLAN, RESULTS

ONLY_THIS_ATTEMPT = "GitHub gave no results of an earlier attempt, so any failures there do not count."


def restore_attempts(job: Job, folder: Path, plan: str | None = None) -> None:
    """Adds to the downloaded artifacts in `folder` those that GitHub no longer has."""
    cached = find_attempts([job.cached_attempts])
    _add((x for x in cached if x.number < int(job.attempt) and plan in (None, x.plan)), folder)


def keep_attempts(job: Job, own: Path | None) -> None:
    """Each entry holds the attempts before it too, because a job can restore only one."""
    folders = [job.results] if job.inputs.command == "gate" else [job.earlier, *([own] if own else [])]
    _add(find_attempts(folders), job.cached_attempts)
    if job.cached_attempts.exists():
        job.output({"attempts": "true"})


def copy_attempt(attempt: Attempt, target: Path) -> None:
    """Without its evidence."""
    target.mkdir(parents=True, exist_ok=True)
    for name in (RESULTS, ATTEMPT, PLAN):
        if (file := Path(attempt.folder, name)).exists():
            shutil.copyfile(file, target / name)


def _add(attempts: Iterable[Attempt], folder: Path) -> None:
    there = {(each.shard, each.number) for each in find_attempts([folder])}
    for each in attempts:
        if each.number and (each.shard, each.number) not in there:
            copy_attempt(each, folder / f"shard-{each.shard or 0}.{each.number}")
