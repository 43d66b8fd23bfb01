"""`--failed [DIR]`"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import click

from dynobox.analysis.downloads import names_a_run, read_download
from dynobox.analysis.failed import Gone, open_results, rerun_of
from dynobox.cli.out import void
from dynobox.engine.latest import RUNS, runs_by_age
from dynobox.engine.planning import Project, prepare
from dynobox.gate.checkouts import warned
from dynobox.records.errors import DynoboxError, ExitCode, UsageError
from dynobox.records.plan import Cell, Filters
from dynobox.records.results import Outcome
from dynobox.records.status import Verdict
from dynobox.report.digest import gate_reasons
from dynobox.report.explain import trial_name
from dynobox.store.folder import PLAN
from dynobox.store.plans import read_plan
from dynobox.text import counted, first_few, inert, one_line


def failed_project(
    value: str,
    path: Path | None,
    filters: Filters,
    out: Path | None,
    name: str,
    config: Path | None,
    *,
    check: bool,
) -> Project:
    """Ends the command if there is nothing to run. `value` is DIR, a PATH, or empty."""
    paths, source = [path / each for each in filters.paths or (".",)] if path else [], None
    try:
        source, paths = _source(value, paths, out, check=check)
        return _project(source, paths, filters, name, config, check=check)
    finally:
        # Whatever happens, no old verdict stays in --out, unless that is the run which was read.
        if out and not (source and source.resolve() == out.resolve()):
            void(out)


def _project(
    source: Path, paths: Sequence[Path], filters: Filters, name: str, config: Path | None, *, check: bool
) -> Project:
    outcome = read_download(source)
    saved = outcome.plan
    if check and not saved.request.check:
        raise UsageError(f"{source} is a run of the written scenarios; give it to `dynobox run --failed`")
    origin = f"{source} (shard {outcome.shard} of {saved.shards})" if outcome.shard else str(source)
    if not (open_results(outcome) or saved.problems or paths or filters != Filters()):
        _nothing_failed(outcome, origin)
    rerun = rerun_of(outcome, paths, filters, config)
    gone = [f"{_gone(each)} did not pass in {origin}, and is gone" for each in rerun.gone]
    for cell in rerun.settled:
        _say(f"{_name(cell)} is left out: it is now skipped, a control or a known failure.")
    if not rerun.filters.cells:
        for each in gone:
            _say(f"warning: {each}")
        if rerun.left_out:
            raise DynoboxError(
                f"of what did not pass in {origin}, the PATHs and filters leave nothing to run"
            )
        if not gone and not rerun.settled:
            _nothing_failed(outcome, origin)
        _end(f"Nothing is left to run of what did not pass in {origin}.", red=bool(gone))
    rest = f"; the PATHs and filters leave out {rerun.left_out} more" if rerun.left_out else ""
    _say(f"Running the {counted(len(rerun.filters.cells), 'cell')} that did not pass in {origin}{rest}.")
    project = prepare(
        rerun.path, rerun.filters, name=name or saved.name, config=config, check=saved.request.check
    )
    for each in gone:  # --quiet prints no report's warnings
        _say(f"warning: {each}")
    return replace(project, plan=warned(project.plan, gone))


def _source(value: str, paths: Sequence[Path], out: Path | None, *, check: bool) -> tuple[Path, list[Path]]:
    named = Path(value)
    if value and named.resolve() not in (RUNS.resolve(), RUNS.parent.resolve()):
        if not named.exists():
            raise DynoboxError(f"--failed {value}: no such run, file or folder")
        if names_a_run(named):
            return named, list(paths)
        paths = [named, *paths]
    if misplaced := next(filter(names_a_run, paths), None):
        raise UsageError(f"{misplaced} is a run, not a PATH; write --failed {misplaced}")
    for folder in reversed(runs_by_age(out)):
        if not check or read_plan(folder / PLAN).request.check:
            return folder, list(paths)
    kind = "run of check" if check else "run"
    raise DynoboxError(
        f"there is no earlier {kind} in {RUNS}; run without --failed, or name one: --failed DIR"
    )


def _nothing_failed(outcome: Outcome, origin: str) -> NoReturn:
    if outcome.verdict is Verdict.FAILED:
        reasons = gate_reasons(outcome)
        why = first_few(reasons, len(reasons))
        _end(f"No cell of {origin} is to be run again, but the run was red: {why}", red=True)
    more = " That was a partial run; run without --failed for a whole one." if outcome.plan.partial else ""
    _end(f"Nothing failed in {origin}, so nothing was run.{more}", red=False)


def _gone(gone: Gone) -> str:
    return one_line(f"the {gone.thing.title} on {gone.cell.harness}") if gone.thing else _name(gone.cell)


def _name(cell: Cell) -> str:
    return f"{trial_name(cell)} ({one_line(cell.scenario.source.file)})"


def _say(text: str) -> None:
    click.echo(inert(text), err=True)


def _end(text: str, *, red: bool) -> NoReturn:
    _say(text)
    click.get_current_context().exit(ExitCode.FAILED if red else ExitCode.PASSED)
