"""A re-run job takes over what its earlier attempt judged, if that left some trials unjudged."""

from pathlib import Path

import click

from dynobox.action.attempts import ONLY_THIS_ATTEMPT, copy_attempt, restore_attempts
from dynobox.action.job import Job
from dynobox.action.notes import note
from dynobox.action.project import load_project
from dynobox.engine.resume import run_earlier
from dynobox.records.errors import DynoboxError
from dynobox.records.status import Status
from dynobox.store.attempts import find_attempts
from dynobox.text import counted


def take_over(job: Job) -> int:
    """Leaves the run folder ready for `--resume`, or else empty."""
    restore_attempts(job, job.earlier)
    attempts = [each for each in find_attempts([job.earlier]) if 0 < each.number < int(job.attempt)]
    if not attempts:
        if job.inputs.shard:
            note(job, "GitHub has no results of an earlier attempt of this shard, so every trial runs.")
        else:
            note(job, ONLY_THIS_ATTEMPT, "warning")
        return 0
    last = max(attempts, key=lambda each: each.number)
    try:
        project = load_project(job)
    except (DynoboxError, click.ClickException):
        return 0  # the run meets the same fault, and reports it
    due = {
        each.id for each in project.plan.trials if job.inputs.shard in (None, each.shard) and not each.skip
    }
    unfinished = (Status.MISSING, Status.INTERRUPTED)
    ended = {each.trial for each in last.results if not (each.status in unfinished or each.provider_down)}
    if last.plan != project.plan.id or due <= ended:
        return 0
    try:
        done = run_earlier(Path(last.folder), project, int(job.attempt)).done
    except DynoboxError as error:
        why = str(error).replace(last.folder, f"attempt {last.number}").rpartition(";")[0]
        note(job, f"Every trial runs again, because {why}.")
        return 0
    copy_attempt(last, job.folder)
    note(job, f"Kept {counted(len(done), 'judged trial')} of attempt {last.number}. Only the rest run again.")
    return 0
