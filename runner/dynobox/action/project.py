"""The suite and plan that a job is about to run, for the steps that get ready for it."""

from dataclasses import fields
from pathlib import Path

from dynobox.action.base import changed_flag
from dynobox.action.inputs import plan_arguments
from dynobox.action.job import Job
from dynobox.cli import plan
from dynobox.engine.planning import Project, prepare, prepare_again
from dynobox.records.plan import Filters
from dynobox.store.plans import read_plan


def load_project(job: Job) -> Project:
    arguments = [*changed_flag(job), *plan_arguments(job.inputs, job.folder)]
    flags = plan.command.make_context("plan", arguments).params
    filters = Filters(**{field.name: flags[field.name] for field in fields(Filters) if field.name in flags})
    if job.inputs.shard:
        file = job.newest_plan()
        return prepare_again(read_plan(file), file, flags["path"], filters, flags["name"], None)
    event = job.env.get("GITHUB_EVENT_NAME") or None
    asked = {name: flags[name] for name in ("name", "check", "changed")}
    return prepare(flags["path"] or Path(), filters, event=event, **asked)
