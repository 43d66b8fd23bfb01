"""One round of a watch: chooses the cells that the saved files affect and that cost nothing."""

import os
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from dynobox.cli.watch.handover import Used, read_handover
from dynobox.engine.changed import affected
from dynobox.engine.changed.uses import Finder
from dynobox.engine.planning import Project, prepare
from dynobox.plan.budgets import may_ask_a_model
from dynobox.plan.shards import cell_key
from dynobox.records.errors import ExitCode
from dynobox.records.plan import PlannedTrial
from dynobox.report.explain import located, place, trial_name
from dynobox.suite.affected import ALL
from dynobox.suite.cell import for_cell
from dynobox.suite.discover import is_scenario_file
from dynobox.suite.fingerprint import definitions
from dynobox.suite.named_files import places_of
from dynobox.suite.plugins import folders_of
from dynobox.suite.skills import skill_folders
from dynobox.text import counted, first_few, inert


def round_project(whole: Project, file: Path, config: Path | None, *, paid: bool) -> Project:
    """Ends the command if there is nothing to run."""
    plan, handover = whole.plan, read_handover(file)
    trials = plan.trials if handover.saved is None else _affected(whole, handover.saved)
    replace(handover, used=_used(whole)).write(file)
    held = [each for each in trials if not paid and _is_paid(whole, each)]
    if held:
        _hold_back(whole, held)
    free = [each for each in trials if paid or not _is_paid(whole, each)]
    # A tier of skips alone would be red for having judged nothing.
    tiers = {each.cell.tier for each in free if not each.skip}
    if cells := sorted({cell_key(each.id) for each in free if each.cell.tier in tiers}):
        request, path = plan.request, Path(os.path.relpath(whole.suite.root / plan.request.path))
        filters = replace(request.filters, cells=tuple(cells))
        project = prepare(
            path, filters, name=plan.name, config=config, event=request.event, check=request.check
        )
        # A file may have been saved again since the first look, and that save starts the next round.
        if paid or not any(_is_paid(project, each) for each in project.plan.trials):
            return project
    for each in plan.problems:
        _say(f"{place(located(each.source, plan))}: error: {each.message}")
    if skips := list(dict.fromkeys(f"{x.skip.kind}: {x.skip.reason}" for x in free if x.skip)):
        _say(f"Nothing ran, since these scenarios are skipped: {first_few(skips, len(skips))}")
    elif not (held or plan.problems):
        unrun = [f"tier '{each.name}': {each.not_run}" for each in plan.tiers if each.not_run]
        _say("No scenario is affected." if plan.trials else "; ".join(unrun) or "No scenario matched.")
    raise click.exceptions.Exit(ExitCode.FAILED)


def _is_paid(project: Project, trial: PlannedTrial) -> bool:
    real = for_cell(project.scenario(trial.cell), project.suite.config, trial.cell)
    return may_ask_a_model(trial, real) and not trial.skip


def _affected(project: Project, saved: Collection[str]) -> list[PlannedTrial]:
    suite, plan = project.suite, project.plan
    # A scenario that is given something from outside the project counts as affected by any change.
    defining = set(definitions(suite))
    placed = (each for each in saved if each in defining or Path(each).is_relative_to(suite.root))
    paths = {os.path.relpath(each, suite.root) for each in placed}
    effect = affected(suite, project.harnesses, plan, paths)
    # Nothing claims a scenario's file once it is deleted or broken, yet no other scenario reads it.
    broken = {each.source.file for each in plan.problems}
    if idle := {each for each in effect.unclaimed if each in broken or is_scenario_file(Path(each).name)}:
        if len(idle) == len(saved):
            return []
        effect = affected(suite, project.harnesses, plan, paths - idle)
    if effect.everything and plan.trials:
        _say(f"Every scenario is affected: {effect.everything}.")
    return [each for each in plan.trials if each.cell.scenario_key in effect.reasons]


def _hold_back(project: Project, held: Sequence[PlannedTrial]) -> None:
    cells = list(dict.fromkeys(each.cell for each in held))
    _say(
        f"Held back {counted(len(held), 'paid trial')}: {first_few(map(trial_name, cells), len(cells))}\n"
        f"  To run them once: {_command(project, held)}\n"
        "  To run them after each save, add --paid to this command."
    )


def _command(project: Project, held: Sequence[PlannedTrial]) -> str:
    plan, cells = project.plan, [each.cell for each in held]
    filters, everything = plan.request.filters, len(held) == sum(_is_paid(project, x) for x in plan.trials)
    files = dict.fromkeys(located(each.scenario.source, plan).file for each in cells)
    narrowed = project.suite.paths or [project.suite.root / plan.request.path]
    paths = [os.path.relpath(each) for each in narrowed] if everything and len(files) > 3 else files
    flags = {
        "--tier": dict.fromkeys(each.tier for each in cells),
        "--scenario": filters.scenarios if everything else dict.fromkeys(each.scenario.id for each in cells),
        "--tag": filters.tags if everything else (),
        "--harness": filters.harnesses,
        "--model": filters.models,
        "--variant": filters.variants,
        "--backend": filters.backends,
        "--iterations": [str(filters.iterations)] if filters.iterations else (),
        "--permission-mode": [filters.permission_mode] if filters.permission_mode else (),
    }
    words = [f"./{each}" if each.startswith("-") else each for each in paths]
    words += (word for flag, values in flags.items() if values for word in (flag, ",".join(values)))
    return shlex.join(["dynobox", "run", *words])


def _used(project: Project) -> Used:
    suite = project.suite
    finder = Finder(suite, project.harnesses, ())
    inputs = {*finder.shared(), *(each for uses in finder.uses({}) for each in uses.inputs)}
    globs = sorted({each.glob for each in inputs if each.claims} - {ALL})
    return Used(str(suite.root), tuple(globs), tuple(sorted({*definitions(suite), *_given(project)})))


def _given(project: Project) -> Iterator[str]:
    suite = project.suite
    for each in (*suite.scenarios, *suite.config.settings):
        folder = Path(each.source.file).parent
        yield from (os.path.realpath(folder / name) for name in each.fixtures)
        yield from (os.path.realpath(x) for name in each.skills for x in skill_folders(folder, name))
        for harness in project.harnesses if each.plugins else ():
            yield from map(
                os.path.realpath, folders_of(each, places_of(each, suite) | {"DYNOBOX_HARNESS": harness})
            )


def _say(text: str) -> None:
    click.echo(inert(text), err=True)
