"""`dynobox run`"""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import click

from dynobox.cli.baseline import check_baseline
from dynobox.cli.changed import changed_option, estimated
from dynobox.cli.event import event_of, event_option
from dynobox.cli.loop import LOOP_OPTIONS, Loop
from dynobox.cli.options import (
    Decorator,
    baseline_option,
    config_option,
    filter_options,
    jobs_option,
    name_option,
    paths_argument,
    with_options,
)
from dynobox.cli.out import run_folder, writes_to
from dynobox.cli.save_run import save_run_option, saver
from dynobox.engine.planning import Project, prepare, prepare_again
from dynobox.engine.resume import folder_to_resume
from dynobox.engine.run import Run, RunOptions
from dynobox.plan.limits import MAX_SHARDS
from dynobox.records.errors import UsageError
from dynobox.records.plan import Filters
from dynobox.report.base import Verbosity
from dynobox.report.registry import reporters
from dynobox.store.attempts import find_attempts, shard_and_attempt
from dynobox.store.folder import PLAN
from dynobox.store.plans import read_plan
from dynobox.suite.keys.fields import seconds
from dynobox.text import inert

Shard = tuple[int, int | None]


def _shard(text: str) -> Shard:
    if not (found := re.fullmatch(r"([0-9]{1,9})(?:/([0-9]{1,9}))?", text)):
        raise ValueError(f"write it like 2/4, not '{text}'")
    index, total = int(found[1]), int(found[2]) if found[2] else None
    if not 1 <= index <= (index if total is None else total) <= MAX_SHARDS:
        raise ValueError(f"there is no shard {text}: they count from 1, and there are at most {MAX_SHARDS}")
    return index, total


_OPTIONS: tuple[Decorator, ...] = (
    paths_argument,
    filter_options,
    event_option,
    changed_option,
    click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="The run folder."),
    jobs_option,
    click.option(
        "--install", is_flag=True, help="Fetch the pinned agent CLIs that the run needs, and use those."
    ),
    click.option(
        "--keep",
        type=click.Choice(["failed", "all", "none"]),
        default="failed",
        help="Whose evidence to keep.",
    ),
    click.option("--shard", type=_shard, metavar="I/N", help="Run only shard I of N."),
    click.option(
        "--plan", "plan_file", type=click.Path(dir_okay=False, path_type=Path), help="From `dynobox plan`."
    ),
    click.option(
        "--attempt", type=click.IntRange(min=1), default=1, help="Higher than that of the run it replaces."
    ),
    click.option(
        "--replaces",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        callback=lambda _ctx, _param, folder: find_attempts([folder]) if folder else (),
        metavar="DIR",
        help="Lower attempts of this run, whose failures count as they do in `dynobox gate`.",
    ),
    click.option(
        "--deadline", type=seconds, metavar="DURATION", help="Stop in order after this long, such as 20m."
    ),
    click.option(
        "--resume", is_flag=True, help="Finish the run in --out, or the latest, keeping what it judged."
    ),
    click.option("--fail-fast", is_flag=True, help="Start no more trials once the run is certain to fail."),
    *LOOP_OPTIONS,
    baseline_option,
    name_option,
    click.option("--reporter", type=click.Choice(["text", "json"]), default="text", show_default=True),
    click.option("--quiet", is_flag=True, help="Print only failures and the verdict."),
    click.option("--verbose", is_flag=True, help="Print every claim."),
    click.option("--debug", is_flag=True, help="Like --verbose, and keep each work directory with its logs."),
    save_run_option,
    config_option,
)


def options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Those that `perform` takes."""
    return with_options(command, _OPTIONS)


@click.command(cls=writes_to(run_folder))
@options
def command(**flags: Any) -> None:
    """Plan, run, gate and report the scenarios under PATH."""
    perform(check=False, **flags)


def perform(
    path: Path | None,
    filters: Filters,
    out: Path | None,
    shard: Shard | None,
    plan_file: Path | None,
    name: str,
    reporter: Literal["text", "json"],
    quiet: bool,
    verbose: bool,
    save_run: bool,
    config: Path | None,
    check: bool,
    event: str | None,
    changed: str | None,
    **flags: Any,
) -> None:
    loop = Loop.taken_from(flags)
    chosen = loop.start(path, filters, out, name, config, check=check)
    settings = RunOptions(shard=shard[0] if shard else None, may_stop=True, **flags)
    found = folder_to_resume(out) if settings.resume else out
    hold = click.get_current_context().with_resource
    folder = hold(run_folder(found, named=out is not None)) if found else None
    if quiet and (verbose or settings.debug):
        raise UsageError("--quiet cannot be combined with --verbose or --debug")
    save = saver(reporter) if save_run else None
    if folder and settings.resume:
        plan_file = plan_file or folder.path / PLAN
        # With a lower number, the gate would prefer an attempt that this one had replaced.
        index, attempt = shard_and_attempt(folder.path)
        settings = replace(settings, shard=settings.shard or index, attempt=max(settings.attempt, attempt))
    project = chosen or _project(
        path, filters, shard, plan_file, name, config, check=check, event=event, changed=changed
    )
    if changed is not None and not plan_file:
        project = estimated(project, settings.baseline)
    check_baseline(settings.baseline, project.plan)
    project = loop.narrowed(project, config)
    folder = folder or hold(run_folder(None))
    verbosity: Verbosity = (
        "debug" if settings.debug else "verbose" if verbose else "quiet" if quiet else "normal"
    )
    with project.redacting_errors():
        listeners = reporters(
            folder, os.environ, project.parts.reporters, format=reporter, verbosity=verbosity
        )
        run = Run(project, settings, folder, listeners, os.environ)
        outcome = run.execute()
    if not (check or project.plan.trials or project.suite.scenarios or project.suite.problems):
        click.echo(
            "No scenario was found. `dynobox check` needs none, and `dynobox init` writes one.", err=True
        )
    if save:
        save(outcome, project.secrets)
    click.get_current_context().exit(run.exit_code(outcome))


def _project(
    path: Path | None,
    filters: Filters,
    shard: Shard | None,
    plan_file: Path | None,
    name: str,
    config: Path | None,
    *,
    check: bool,
    event: str | None,
    changed: str | None,
) -> Project:
    index, total = shard or (1, None)
    if plan_file:
        saved = read_plan(plan_file)
        if check and not saved.request.check:
            raise UsageError(f"{plan_file} plans the written scenarios; make it with `dynobox plan --check`")
        if event not in (None, saved.request.event):
            raise UsageError(
                f"{plan_file} was not made for the event {event}; give --event to `dynobox plan`"
            )
        if changed not in (None, saved.changes and saved.changes.ref):
            raise UsageError(
                f"{plan_file} was not made with --changed {changed}; give that to `dynobox plan`"
            )
        if total not in (None, saved.shards) or index > saved.shards:
            raise UsageError(f"--shard does not fit {plan_file}, whose shards are 1 to {saved.shards}")
        project = prepare_again(saved, plan_file, path, filters, name, config)
        planned, here = saved.checkout, project.plan.checkout
        if planned and here and planned != here:
            note = f"{plan_file} was made on commit {planned.commit[:12]}, and this is {here.commit[:12]}"
            click.echo(
                inert(f"warning: {note}; a gate with that plan will not count these results"), err=True
            )
        return project
    if shard and total is None:
        raise UsageError(f"without --plan, --shard needs the number of shards, as in {index}/4")
    event = event_of(event, filters)
    return prepare(
        path or Path(),
        filters,
        name=name,
        config=config,
        event=event,
        shards=total or 1,
        check=check,
        changed=changed,
    )
