"""Finds the things to break, and the user's own trials to set against them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dynobox.analysis.mutate.breaking import Shipped, break_all
from dynobox.analysis.mutate.copies import outermost
from dynobox.analysis.mutate.mutant import LeftAlone
from dynobox.analysis.mutate.uses import Use
from dynobox.check.search import search
from dynobox.engine.planning import Project, prepare, require_loaded
from dynobox.frozen import frozen
from dynobox.records.errors import DynoboxError
from dynobox.records.plan import Filters
from dynobox.records.results import grouped
from dynobox.suite.discover import SUITE_FILES, absolute, is_scenario_file


@frozen
class Subjects:
    project: Project
    uses: Sequence[Use]
    roots: Sequence[Path]  # all that a copy must hold
    shipped: Sequence[Shipped]
    left_alone: Sequence[LeftAlone]
    nobody: str  # says that no trial uses a thing


def subjects_of(path: Path, filters: Filters, config: Path | None) -> Subjects:
    """Where PATH holds only things or only scenarios, the others are looked for above it."""
    path = absolute(path)
    project = prepare(path, filters, config=config, all_events=True) if _may_hold_scenarios(path) else None
    has_scenarios = bool(project and project.suite.files)
    if not project or not has_scenarios:
        suite = (project or prepare(path.parent, Filters(), config=config)).suite
        above = suite.directory if suite.config_file else suite.root
        project = prepare(above, filters, config=config, all_events=True)
    require_loaded(project.suite)
    if project.plan.problems:
        raise DynoboxError("\n".join(each.message for each in project.plan.problems))
    uses, root = list(_uses(project)), project.suite.root
    if not uses and filters != Filters():
        raise DynoboxError("none of your own scenarios matched, so nothing was audited")
    # A folder that is only named may be anything, such as the one that holds all of the user's checkouts.
    given = (x for use in uses for x in (*use.folders, *filter(os.path.isfile, use.paths)))
    roots = outermost((root, *filter(os.path.exists, given)))
    narrowed = filters != Filters() or root / project.plan.request.path != project.suite.directory
    nobody = f"no {'selected ' if narrowed else ''}scenario uses it"
    above_path = ([each] for each in (path, *path.parents) if any(map(each.is_relative_to, roots)))
    for folders in (*above_path, [each for each in roots if each.is_dir() and not root.is_relative_to(each)]):
        searches = [search(project.suite, project.harnesses, each) for each in folders]
        found = [break_all(each) for each in searches]
        shipped, alone = [x for each, _ in found for x in each], [x for _, each in found for x in each]
        if shipped or alone:
            return Subjects(project, uses, roots, shipped, alone, nobody)
        sources = (item.source.file for each in searches for _, items in each.stock for item in items)
        if not has_scenarios or any(Path(each).is_relative_to(path) for each in sources):
            break  # the second is so when all that PATH ships is excluded
    raise DynoboxError(
        f"nothing to break was found in {path}. `dynobox check` says where it looks, "
        "and `check.exclude` leaves things out"
    )


def _may_hold_scenarios(path: Path) -> bool:
    return path.is_dir() or path.name in SUITE_FILES or is_scenario_file(path.name)


def _uses(project: Project) -> Iterator[Use]:
    """Each cell once, whatever its tiers. A control is never gated, so its failure would stop nothing."""
    tiers = project.plan.request.filters.tiers
    own = (x for x in project.plan.trials if x.cell.scenario.checked is None and not x.cell.baseline)
    chosen = (each for each in own if not tiers or each.cell.tier in tiers)
    for first, *_ in grouped(chosen, lambda each: replace(each.cell, tier="")).values():
        yield Use(project, first)
