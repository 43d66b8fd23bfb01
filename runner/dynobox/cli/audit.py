"""`dynobox audit`"""

import sys
from collections import defaultdict
from pathlib import Path
from typing import NoReturn

import click

from dynobox.analysis.audit import BOASTING, audited_cells, expects_results, without_work
from dynobox.cli.options import config_option, jobs_option, names, paths_argument
from dynobox.engine.planning import prepare, require_loaded
from dynobox.engine.run import RunOptions, results_of
from dynobox.engine.scratch import scratch_folder
from dynobox.records.errors import DynoboxError, ExitCode, UsageError
from dynobox.records.plan import Filters
from dynobox.records.results import TrialResult
from dynobox.records.status import ClaimStatus, Status
from dynobox.report.explain import located, place
from dynobox.text import counted, inert, one_line

_ON_EXPANSION = ("model.", "slashCommand.")
_ON_WORDS = {"finalMessage.matches", "transcript.matches"}


@click.command()
@paths_argument
@names("--tier", "tiers", "Only these tiers' scenarios.")
@names("--scenario", "scenarios", "Only scenarios whose id or name matches one of these globs.")
@names("--tag", "tags", "Only scenarios that have one of these tags.")
@names("--variant", "variants", "Use this variant in place of the first that each scenario has.")
@click.option(
    "--mutate",
    is_flag=True,
    help="Break each shipped thing on a copy, and name the breakages that no scripted scenario notices.",
)
@names("--harness", "harnesses", "With --mutate: use these harnesses in place of the suite's.")
@click.option("--install", is_flag=True, help="With --mutate: fetch the pinned agent CLIs, and use those.")
@jobs_option
@config_option
def command(
    path: Path | None,
    paths: tuple[str, ...],
    tiers: tuple[str, ...],
    scenarios: tuple[str, ...],
    tags: tuple[str, ...],
    variants: tuple[str, ...],
    mutate: bool,
    harnesses: tuple[str, ...],
    install: bool,
    jobs: int | None,
    config: Path | None,
) -> None:
    """Name the scenarios under PATH that pass for an agent that does nothing, or only claims success.

    With --mutate, name what they would not notice. That runs the repository's code.
    """
    if mutate and paths:
        raise UsageError("--mutate takes one PATH; name the folder that holds these, or audit each in turn")
    if mutate:
        filters = Filters(tiers, scenarios, harnesses, variants=variants, tags=tags)
        _mutate(path or Path(), filters, config, RunOptions(jobs=jobs, install=install))
    if harnesses or install:
        raise UsageError("--harness and --install go with --mutate; without it, no agent CLI runs")
    project = prepare(
        path or Path(),
        Filters(tiers, scenarios, variants=variants, tags=tags, paths=paths),
        config=config,
        all_events=True,
    )
    require_loaded(project.suite)
    if project.plan.problems:
        raise DynoboxError("\n".join(each.message for each in project.plan.problems))
    if not (cells := audited_cells(project)):
        raise DynoboxError("no agent scenario matched, so nothing was audited")
    to_play = [cell for cell in cells if not expects_results(project.scenario(cell))]
    played = defaultdict(list)
    with scratch_folder(project.suite.root) as scratch:
        options = RunOptions(jobs=jobs, keep="none")
        for result in results_of(without_work(project, to_play), options, scratch / "run") if to_play else ():
            played[result.cell.scenario.source.file, result.cell.scenario.id.rpartition(".")[0]].append(
                result
            )
    tally = {"can fail": 0, "cannot fail": 0, "broken": 0, "skipped": 0}
    for cell in cells:
        ref = cell.scenario
        kind, why = _finding(
            played[ref.source.file, ref.id], typed=bool(project.scenario(cell).slash_command)
        )
        tally[kind] += 1
        if why:
            click.echo(inert(f"{place(located(ref.source, project.plan))}: {one_line(ref.name)}: {why}"))
    click.echo(
        f"{counted(len(cells), 'scenario')}: " + ", ".join(f"{n} {kind}" for kind, n in tally.items() if n)
    )
    red = tally["cannot fail"] or tally["broken"] or not tally["can fail"]
    click.get_current_context().exit(ExitCode.FAILED if red else ExitCode.PASSED)


def _mutate(path: Path, filters: Filters, config: Path | None, options: RunOptions) -> NoReturn:
    from dynobox.analysis.mutate import summary
    from dynobox.analysis.mutate.hunt import hunt
    from dynobox.analysis.mutate.subjects import subjects_of

    subjects = subjects_of(path, filters, config)
    project = subjects.project
    with project.redacting_errors():
        told, unbroken = hunt(subjects, options, _progress)
    for line in summary.lines(told, unbroken, project.plan):
        click.echo(inert(project.secrets.text(line)))
    click.get_current_context().exit(ExitCode.FAILED if summary.is_red(told) else ExitCode.PASSED)


def _progress(stage: str, over: int, total: int) -> None:
    """A log gets one line for each stage."""
    if sys.stderr.isatty():
        click.echo(f"\r{stage}: {over} of {counted(total, 'trial')}", nl=over == total, err=True)
    elif not over:
        click.echo(f"{stage}: up to {counted(total, 'trial')}", err=True)


def _finding(results: list[TrialResult], *, typed: bool) -> tuple[str, str]:
    """With `typed`, a real CLI would have expanded a slash command, whatever the agent then did."""
    agents = [each.cell.scenario.id.rpartition(".")[2] for each in results if each.status is Status.PASSED]
    if agents:
        return "cannot fail", "passes for an agent that " + ", and one that ".join(agents).replace("-", " ")
    for result in results:
        if result.skip:
            return "skipped", f"not audited ({result.skip.kind}): {result.skip.reason}"
        if result.status is not Status.ASSERTION_FAILED:
            return (
                "broken",
                f"could not be audited: {one_line(' '.join(result.diagnostics) or result.status, 300)}",
            )
    for result in results:
        failed = {each.planned.type for each in result.claims if each.finding.status is ClaimStatus.FAILED}
        unseen = [each for each in result.claims if each.finding.status is ClaimStatus.UNANSWERED]
        if typed and all(each.startswith(_ON_EXPANSION) for each in failed):
            return (
                "skipped",
                "not audited: it rests on what a real CLI sends for its slash command",
            )
        if not failed and unseen:
            why = one_line(f"{unseen[0].planned.label}: {unseen[0].finding.observed}", 300)
            return "broken", f"could not be audited: no claim failed, and one is unanswered: {why}"
        if failed <= _ON_WORDS and not unseen and result.cell.scenario.id.endswith(BOASTING):
            return "cannot fail", "passes for an agent that claims success in words that fit its pattern"
    return "can fail", ""
