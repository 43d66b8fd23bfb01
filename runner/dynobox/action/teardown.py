"""The step that finishes the teardown for which a cancelled run had no time."""

import click

from dynobox.action.job import Job
from dynobox.action.notes import annotate
from dynobox.store.duties import notes_of
from dynobox.text import one_line


def finish_teardown(job: Job) -> int:
    """Only this job's: on a runner that is used again, another's must not get this job's secrets."""
    if not notes_of():  # as in nearly every job
        return 0
    from dynobox.engine.duties import finish_duties

    for ending in finish_duties(of_run=job.folder):
        if ending.failed:
            annotate("warning", ending.text)
        else:
            click.echo(f"dynobox: {one_line(ending.text, 4000)}")
    return 0
