"""`dynobox validate`"""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from dynobox.cli.shipped import checked_things, loaded, no_files, written_count
from dynobox.engine.extensions import load_suite
from dynobox.plan.narrowing import unmatched
from dynobox.plan.reach import unreached
from dynobox.plan.skips import blind_claims
from dynobox.records.errors import ExitCode
from dynobox.records.plan import Filters
from dynobox.records.results import grouped
from dynobox.records.source import Problem, Source
from dynobox.suite.inputs import Inputs
from dynobox.suite.load import Suite
from dynobox.suite.paths import gathered
from dynobox.suite.validation.skills import flawed_skills
from dynobox.suite.validation.strictness import lax_commands
from dynobox.text import counted, inert

SCHEMA = "dynobox.validate.v1"


@click.command("validate")
@click.argument("written", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]...")
@click.option(
    "--reporter", type=click.Choice(["text", "json"]), default="text", help="json prints a record a line."
)
@click.option("--config", type=click.Path(path_type=Path), help="Read this in place of ./dyno.config.json.")
def command(written: tuple[Path, ...], reporter: str, config: Path | None) -> None:
    """Check the scenario files under PATH and the suite file, without running anything."""
    top, paths = gathered(written)
    suite, _ = load_suite(path := top or Path(), config, paths=paths)
    if paths and not suite.problems:
        lost = tuple(Problem(Source(str(path)), each) for each in unmatched(suite, Filters()))
        suite = replace(suite, problems=lost)
    suite = replace(suite, warnings=suite.warnings + unreached(suite, Filters()) + blind_claims(suite))
    suite = replace(suite, warnings=suite.warnings + lax_commands(suite.config, suite.scenarios))
    suite = replace(suite, warnings=suite.warnings + flawed_skills(suite) + Inputs(suite).warnings())
    nothing = None if suite.files or suite.scenarios or paths else no_files(path)
    if reporter == "json":
        for record in _records(suite, nothing):
            # GitHub acts on "##[" anywhere in a line; in JSON it can only be inside a string.
            click.echo(json.dumps({"schema": SCHEMA, **record}).replace("##[", "#\\u0023["))
    else:
        for line in _lines(suite, nothing):
            click.echo(inert(line.replace("\n", "\\n")))
    if suite.problems or nothing:
        raise click.exceptions.Exit(ExitCode.FAILED)


def _findings(suite: Suite) -> Iterator[tuple[str, Problem]]:
    yield from (("warning", each) for each in suite.warnings)
    yield from (("error", each) for each in suite.problems)


def _place(problem: Problem) -> str:
    return f"{os.path.relpath(problem.source.file)}:{problem.source.line}"


def _lines(suite: Suite, nothing: str | None) -> Iterator[str]:
    for level, each in _findings(suite):
        yield f"{_place(each)}: {level}: {each.message}"
    yield nothing or (
        f"{counted(len(suite.files), 'file')}, {loaded(suite)}, "
        f"{counted(len(suite.problems), 'error')}, {counted(len(suite.warnings), 'warning')}"
    )


def _why_invalid(problems: Iterable[Problem]) -> str:
    return "\n".join(dict.fromkeys(f"{_place(each)}: {each.message}" for each in problems))


def _files(suite: Suite) -> Iterator[dict[str, Any]]:
    counts = Counter(scenario.source.file for scenario in suite.scenarios)
    faulty, files = grouped(suite.problems, lambda each: each.source.file), set(suite.files)
    # With no fault of its own, a file was left out for one that they all share, as in the suite file.
    shared = [each for each in suite.problems if Path(each.source.file) not in files] or suite.problems
    for file in map(str, suite.files):
        valid = counts[file] and file not in faulty
        own = [*suite.causes.get(file, ()), *faulty.get(file, ())]
        yield {
            "type": "file",
            "file": os.path.relpath(file),
            "filePath": file,
            "status": "valid" if valid else "invalid",
            "scenarios": counts[file],
            **(
                {"name": suite.names.get(file)}
                if valid
                else {"error": {"message": _why_invalid(own or shared)}}
            ),
        }


def _records(suite: Suite, nothing: str | None) -> Iterator[dict[str, Any]]:
    files = list(_files(suite))
    yield from files
    for level, each in _findings(suite):
        where = {"file": os.path.relpath(each.source.file), "line": each.source.line}
        yield {"type": level, **where, "message": each.message}
    if nothing:
        yield {"type": "error", "file": None, "line": None, "message": nothing}
    errors = len(suite.problems) + bool(nothing)
    totals = {"files": len(suite.files), "scenarios": written_count(suite), "errors": errors}
    totals |= {status: sum(each["status"] == status for each in files) for status in ("valid", "invalid")}
    if things := checked_things(suite):
        totals["things"] = len(things)
    status = "failed" if errors else "passed"
    yield {"type": "summary", "status": status, "totals": {**totals, "warnings": len(suite.warnings)}}
