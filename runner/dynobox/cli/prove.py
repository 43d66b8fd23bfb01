"""`dynobox prove`"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import click

from dynobox.analysis.faults import shows_the_fault
from dynobox.analysis.prove import check_out
from dynobox.cli.options import config_option, filter_options, jobs_option, paths_argument
from dynobox.cli.out import run_folder, writes_to
from dynobox.cli.tables import echo_table
from dynobox.engine.planning import prepare, require_loaded
from dynobox.engine.run import RunOptions, results_of
from dynobox.engine.scratch import scratch_folder
from dynobox.records.errors import DynoboxError, ExitCode
from dynobox.records.plan import Cell, Filters
from dynobox.records.results import TrialResult
from dynobox.records.status import Status
from dynobox.text import counted, inert, one_line

_INCONCLUSIVE = {
    Status.SETUP_FAILED: "fails in set-up",
    Status.HARNESS_FAILED: "fails in the harness",
    Status.ASSERTION_FAILED: "unanswered",
}


@contextmanager
def _both_folders(out: Path) -> Iterator[None]:
    with run_folder(out / "old"), run_folder(out / "new"):
        yield


@click.command(cls=writes_to(_both_folders))
@paths_argument
@click.option("--base", required=True, metavar="REF", help="The commit before the change.")
@filter_options
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="Keep both runs here, as old/ and new/."
)
@jobs_option
@click.option(
    "--install", is_flag=True, help="Fetch the pinned agent CLIs that the runs need, and use those."
)
@config_option
def command(
    path: Path | None,
    base: str,
    filters: Filters,
    out: Path | None,
    jobs: int | None,
    install: bool,
    config: Path | None,
) -> None:
    """Show that today's scenarios under PATH fail on the tree of REF and pass on today's."""
    if out:
        click.get_current_context().with_resource(_both_folders(out))
    today, options = prepare(path or Path(), filters, config=config), RunOptions(jobs=jobs, install=install)
    require_loaded(today.suite)
    if today.plan.problems:
        raise DynoboxError("\n".join(each.message for each in today.plan.problems))
    with scratch_folder(today.suite.root) as scratch:
        loaders = [each.plugin_loader for each in today.harnesses.values() if each.plugin_loader]
        for lent in check_out(today.suite, base, scratch / "base", loaders):
            note = f"{base} got today's {lent}, which a clone lacks, so no change to that can be proven"
            click.echo(inert(f"warning: {note}"), err=True)
        earlier = prepare(scratch / "base" / today.plan.request.path, filters, config=config)
        require_loaded(earlier.suite, f" on {base}")
        kept = out or scratch
        old = _by_cell(results_of(earlier, options, kept / "old"))
        new = _by_cell(results_of(today, options, kept / "new"))
    rows, fixed, broken = [], 0, 0
    for cell, results in new.items():
        before, after = _state(old[cell]), _state(results)
        is_fixed = any(map(shows_the_fault, old[cell])) and after == "passes"
        is_broken = _passes(results) < _passes(old[cell])
        fixed, broken = fixed + is_fixed, broken + is_broken
        why = _cause(results if after != "passes" else old[cell])
        rows.append((one_line(f"{cell.tier} › {cell.scenario.name} › {cell.column}"), before, after, why))
    echo_table(("", f"on {base}", "today", "why"), rows)
    proven = fixed and not broken
    click.echo(
        inert(f"{'PROVEN' if proven else 'NOT PROVEN'}  {counted(fixed, 'cell')} fixed, {broken} broken")
    )
    click.get_current_context().exit(ExitCode.PASSED if proven else ExitCode.FAILED)


def _by_cell(results: Iterable[TrialResult]) -> dict[Cell, list[TrialResult]]:
    cells = defaultdict(list)
    for result in results:
        if not result.cell.baseline:
            # A default target is its folder's name, which the clone of the base does not share.
            cell = replace(result.cell, scenario=replace(result.cell.scenario, target=""))
            cells[cell].append(result)
    return cells


def _passes(results: list[TrialResult]) -> int:
    return sum(result.status is Status.PASSED for result in results)


def _state(results: list[TrialResult]) -> str:
    if failures := sum(map(shows_the_fault, results)):
        return "fails" if failures == len(results) else f"fails {failures} of {len(results)}"
    for status, words in _INCONCLUSIVE.items():
        if any(each.status is status for each in results):
            return words
    return "passes" if results and all(each.status is Status.PASSED for each in results) else "not judged"


def _cause(results: list[TrialResult]) -> str:
    for result in (each for each in results if each.status is not Status.PASSED):
        claims = (
            f"{each.planned.label}: {each.finding.observed}" for each in result.claims if not each.passed
        )
        return one_line(
            result.skip.reason if result.skip else next(iter((*result.diagnostics, *claims)), ""), 160
        )
    return ""
