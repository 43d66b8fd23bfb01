"""`dynobox bisect`"""

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from dynobox.analysis.bisect import report
from dynobox.analysis.bisect.bench import Bench, about_the_cli
from dynobox.analysis.bisect.releases import releases
from dynobox.analysis.bisect.search import Search
from dynobox.cli.check import NOTICE, require_scripted
from dynobox.cli.options import config_option, filter_options, jobs_option, paths_argument
from dynobox.engine.latest import new_run_folder
from dynobox.engine.planning import Project, prepare
from dynobox.engine.run import RunOptions
from dynobox.records.errors import DynoboxError, ExitCode, UsageError
from dynobox.records.pins import LATEST, Pin, is_version
from dynobox.records.plan import Filters
from dynobox.text import counted, inert

NOT_NARROWED = 3  # an exit code


def _version(text: str) -> str:
    if text != LATEST and not is_version(text):
        raise ValueError(f"{text!r}: give a full version such as 1.2.3, or {LATEST}")
    return text


@click.command()
@click.argument("harness")
@click.argument("good", type=_version)
@click.argument("bad", type=_version)
@paths_argument
@filter_options
@click.option("--check", is_flag=True, help="Try what PATH ships, as `dynobox check` does.")
@click.option(
    "--live", is_flag=True, help="Also run trials on live models, and pay for them on each release."
)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="A new or empty folder for the evidence."
)
@jobs_option
@config_option
def command(
    harness: str,
    good: str,
    bad: str,
    path: Path | None,
    filters: Filters,
    check: bool,
    live: bool,
    out: Path | None,
    jobs: int | None,
    config: Path | None,
) -> None:
    """Find the first release of a CLI, after GOOD and up to BAD, on which the scenarios under PATH fail.

    BAD may be `latest`. Exits with 0 if it names one release, with 3 if it can only give a range, and with 1
    if GOOD is not good or BAD is not bad.
    """
    if "@" in harness:
        raise UsageError(f"{harness!r}: HARNESS takes no version here; give the versions as GOOD and BAD")
    if out and out.exists() and any(out.iterdir()):
        raise UsageError(f"--out {out} is not empty; name another folder")
    if check:
        require_scripted(filters)
        click.echo(NOTICE, err=True)

    def plan_on(version: str) -> Project:
        pinned = replace(filters, harnesses=(str(Pin(harness, version)),))
        return prepare(path or Path(), pinned, config=config, check=check)

    project = plan_on(bad)
    declared = project.suite.config.harnesses.get(harness)
    cli = project.harnesses[(declared and declared.like) or harness]
    if not cli.package:
        raise UsageError(f"{harness} has no npm package, so there are no releases to search")
    notes = _notes(project, live=live)
    versions = releases(cli.package, good, bad, os.environ)
    _say([f"{harness}: {counted(len(versions), 'release')} from {versions[0]} to {versions[-1]}", *notes, ""])
    bench = Bench(plan_on, cli, RunOptions(jobs=jobs), out or new_run_folder(), live)
    search = Search(versions, bench.run, lambda line: _say([line]))
    try:
        search.verify_ends()
        search.narrow()
        search.confirm()
    except (KeyboardInterrupt, SystemExit):
        _say(["", "Stopped."])
        if search.evidence:
            _say([*report.finding(search, harness), f"To go on: {_again(search)}"])
        raise
    finally:
        with suppress(OSError):
            bench.out.rmdir()  # if it is empty
    spent = (
        f"  {counted(bench.runs, 'run')} with {counted(bench.trials, 'trial')}, for {len(versions)} releases"
    )
    _say(["", *report.failures(search), "", *report.finding(search, harness), spent])
    if len(search.suspects) > 1:
        _say([f"To try these again: {_again(search)}"])
    click.get_current_context().exit(NOT_NARROWED if len(search.suspects) > 1 else ExitCode.PASSED)


command.params = [each for each in command.params if each.name != "harnesses"]  # HARNESS says which


def _notes(project: Project, *, live: bool) -> list[str]:
    """What the search leaves out or pays for. Raises DynoboxError if it would have nothing to run."""
    plan = project.plan
    notes = [f"warning: {each.source}: {each.message}" for each in plan.problems]
    notes += (f"The tier {each.name} is left out: {each.not_run}." for each in plan.tiers if each.not_run)
    trials = about_the_cli(plan.trials)
    if paid := sum(each.live and not each.skip for each in trials):
        notes.append(
            f"Each release costs up to {counted(paid, 'trial')} on live models."
            if live
            else f"Left out: {counted(paid, 'trial')} on live models. Pass --live to pay for them on each "
            "release, or --model scripted to follow their scripts."
        )
    if not any(live or not each.live for each in trials):
        raise DynoboxError("\n".join(("there is no agent scenario to run", *notes)))
    return notes


def _again(search: Search) -> str:
    """This command, for the releases that are left."""
    context = click.get_current_context()
    given = context.params
    words = ["dynobox", "bisect", given["harness"], search.last_good, search.suspects[-1]]
    for path in (given["path"] / each for each in given["paths"] or (".",) if given["path"]):
        words.append(f"./{path}" if str(path).startswith("-") else str(path))
    for option in context.command.params:
        if isinstance(option, click.Option) and option.name != "out" and (value := given[option.name or ""]):
            written = ",".join(value) if isinstance(value, tuple) else str(value)
            words += option.opts[:1] if option.is_flag else (option.opts[0], written)
    return shlex.join(words)


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(inert(line))
