"""`--failed`: the cells of an earlier run that are still open, found again in today's suite."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from dynobox.engine.extensions import load_suite
from dynobox.engine.planning import Project, project_of, require_loaded
from dynobox.frozen import frozen
from dynobox.gate.skips import forbidden_skip
from dynobox.plan.narrowing import lies_under
from dynobox.plan.shards import cell_key
from dynobox.records.errors import DynoboxError, UsageError
from dynobox.records.plan import Cell, Filters, GateRules, Plan, PlannedTrial, PlanRequest
from dynobox.records.results import Outcome, TrialResult, grouped, unjudged
from dynobox.records.status import LASTING_SKIPS, SkipKind, Status, Verdict
from dynobox.records.things import Thing
from dynobox.suite.discover import SUITE_FILES, absolute, repository_root, suite_files
from dynobox.suite.validation.tiers import named

_NEEDLESS = (SkipKind.DECIDED, SkipKind.UNAFFECTED)


@frozen
class Gone:
    cell: Cell
    thing: Thing | None = None  # of a cell of `check`


@frozen
class Rerun:
    path: Path
    filters: Filters  # with no `cells` if there is nothing to run
    gone: Sequence[Gone]
    settled: Sequence[Cell]  # today's suite skips them, or expects them to fail
    left_out: int  # by the command line's own filters


def open_results(outcome: Outcome) -> list[TrialResult]:
    """One for each cell with a trial that failed or was never judged."""
    rules = _rules(outcome.plan)
    found = [each for each in outcome.results if _is_open(each, rules[each.cell.tier])]
    return list({cell_key(each.trial): each for each in (*_not_reached(outcome), *found)}.values())


def _not_reached(outcome: Outcome) -> Iterator[TrialResult]:
    """A run that stopped at a failure says nothing of the cells after it, which may have failed before."""
    judged = {each.cell for each in outcome.results if each.status.judged}
    for each in outcome.results:
        if not (each.skip and each.decided) or not each.cell.rated or each.cell in judged:
            continue
        if each.skip.fail_fast or outcome.tiers[each.cell.tier].verdict is not Verdict.PASSED:
            yield each


def _rules(plan: Plan) -> dict[str, GateRules]:
    return {tier.name: tier.gate or GateRules() for tier in plan.tiers}


def _is_open(result: TrialResult, rules: GateRules) -> bool:
    kind = result.skip.kind if result.skip else None
    if not result.cell.rated or result.status is Status.PASSED or kind in _NEEDLESS:
        return False
    return kind not in LASTING_SKIPS or forbidden_skip(result, rules)


def rerun_of(outcome: Outcome, paths: Sequence[Path], asked: Filters, config: Path | None) -> Rerun:
    """`paths` and `asked` choose among the cells, and make no others."""
    saved = outcome.plan
    root = _root_here(saved, paths)
    path, today = _today(saved, root, config)
    cells = list({cell_key(each.id): each for each in today.plan.trials}.values())
    if not cells:
        require_loaded(today.suite)
    wanted, gone = _found_again(open_results(outcome), root, today, cells)
    wanted += _not_loaded_before(saved, root, today, cells)
    rules, unique = _rules(today.plan), {cell_key(each.id): each for each in wanted}
    settled = {key for key, each in unique.items() if not _is_open(_unrun(each), rules[each.cell.tier])}
    fits = _narrowing(today, cells, paths, asked)
    kept = sorted(key for key, each in unique.items() if key not in settled and fits(each))
    if gone or not kept:
        require_loaded(today.suite)  # they may only be out of sight
    filters = _still_matching(today)
    filters = replace(filters, cells=tuple(kept), iterations=asked.iterations or filters.iterations)
    excused = [each.cell for key, each in unique.items() if key in settled]
    return Rerun(path, filters, gone, excused, len(unique) - len(settled) - len(kept))


def _found_again(
    results: Sequence[TrialResult], root: Path, today: Project, cells: Sequence[PlannedTrial]
) -> tuple[list[PlannedTrial], list[Gone]]:
    places = {_place(each.cell, today.suite.root): each for each in cells}
    # An edit may move a thing to another launch of `check`, or take it out of one that stays.
    launches = (each for each in cells if each.cell.scenario.checked is not None)
    claims = ((each, claim.thing) for each in launches for claim in each.claims)
    proofs = grouped(claims, lambda each: (each[0].cell.tier, each[0].cell.harness, each[1]))
    found, gone = list[PlannedTrial](), list[Gone]()
    for result in results:
        cell, same = result.cell, places.get(_place(result.cell, root))
        missed = (each.planned.thing for each in result.misses if cell.scenario.checked is not None)
        homes = {x: proofs.get((cell.tier, cell.harness, x), []) for x in missed if x}
        stays = {each.thing for each in same.claims} if same else set()
        found += [same] if same else []
        found += (trial for thing, own in homes.items() if thing not in stays for trial, _ in own)
        gone += (Gone(cell, thing) for thing, own in homes.items() if not own)
        gone += [] if same or homes else [Gone(cell)]
    return found, gone


def _still_matching(today: Project) -> Filters:
    """A glob, tag or PATH of the earlier run whose scenarios are gone is no mistake of this one."""
    filters, scenarios = today.plan.request.filters, today.suite.scenarios
    paths = zip(filters.paths, today.suite.paths, strict=True)
    return replace(
        filters,
        scenarios=tuple(x for x in filters.scenarios if any(named(each, [x]) for each in scenarios)),
        tags=tuple(x for x in filters.tags if any(x in each.tags for each in scenarios)),
        paths=tuple(name for name, x in paths if any(lies_under(x, each) for each in scenarios)),
    )


def _unrun(trial: PlannedTrial) -> TrialResult:
    return unjudged(trial, Status.SKIPPED if trial.skip else Status.MISSING, skip=trial.skip)


def _place(cell: Cell, root: Path) -> tuple[str, ...]:
    """Unlike a trial's id, it does not depend on which folder counted as the root."""
    return cell.tier, os.path.normpath(root / cell.scenario.source.file), cell.scenario.id, cell.column


def _root_here(saved: Plan, paths: Sequence[Path]) -> Path:
    """The folder on this machine at which the plan's paths start."""
    start = absolute(paths[0]) if paths else Path.cwd()
    start = start if start.is_dir() else start.parent
    repository, suite = repository_root(start), [each.parent for each in suite_files(start)]
    near = [repository / (saved.ci_root or ".")] if repository else []
    guesses = [each.resolve() for each in (*near, *suite, Path(saved.root), start)]
    files = {each.cell.scenario.source.file for each in saved.trials} | {
        x.source.file for x in saved.problems
    }
    # A plan made here leads to its root, even if that is a repository inside this one.
    own = Path(saved.root).resolve()
    if own.is_relative_to(Path.cwd()) and (own / ".git").exists():
        guesses.insert(0, own)
    return max(guesses, key=lambda root: sum(os.path.exists(root / file) for file in files))


def _today(saved: Plan, root: Path, config: Path | None) -> tuple[Path, Project]:
    """What the earlier command would plan now, less the PATHs and tiers that are no more."""
    request = saved.request
    asked = Path(os.path.normpath(root / request.path))
    path = next(each for each in (asked, *asked.parents) if each.exists())
    if not path.is_relative_to(root):
        raise DynoboxError(f"the run was of {request.path}, which is not in {root}")
    paths = tuple(each for each in request.filters.paths if (asked / each).exists())
    suite, parts = load_suite(path, config, check=request.check, paths=paths)
    tiers = tuple(each for each in request.filters.tiers if each in suite.config.tiers)
    filters = replace(request.filters, paths=paths, tiers=tiers, cells=())
    again = PlanRequest(os.path.relpath(path, suite.root), filters, request.event, request.check)
    try:
        return Path(os.path.relpath(path)), project_of(suite, parts, again)
    except UsageError as error:
        require_loaded(suite)
        raise DynoboxError(f"the earlier run's flags do not fit today's suite: {error}") from None


def _not_loaded_before(
    saved: Plan, root: Path, today: Project, cells: Sequence[PlannedTrial]
) -> Iterator[PlannedTrial]:
    """What a file that did not load kept out of the earlier plan was never judged either."""
    broken = {os.path.normpath(root / each.source.file) for each in saved.problems}
    planned = {_place(each.cell, root) for each in saved.trials}
    for trial in cells if broken else ():
        scenario = today.scenario(trial.cell)
        files = {each.source.file for each in (scenario, *scenario.assertions, *(scenario.script or ()))}
        new = _place(trial.cell, today.suite.root) not in planned
        if new and (not saved.partial or not broken.isdisjoint(files)):
            yield trial


def _narrowing(
    today: Project, cells: Sequence[PlannedTrial], paths: Sequence[Path], asked: Filters
) -> Callable[[PlannedTrial], bool]:
    def in_path(name: str, cell: Cell) -> bool:
        path = absolute(Path(name))
        return lies_under(path.parent if path.name in SUITE_FILES else path, today.scenario(cell))

    flags: dict[str, tuple[Sequence[str], Callable[[str, Cell], bool]]] = {
        "PATH": ([str(each) for each in paths], in_path),
        "--scenario": (
            asked.scenarios,
            lambda x, cell: named(today.scenario(cell), [x]),
        ),
        "--tag": (asked.tags, lambda x, cell: x in today.scenario(cell).tags),
        "--tier": (asked.tiers, lambda x, cell: x == cell.tier),
        "--harness": (asked.harnesses, lambda x, cell: x in (cell.harness, f"{cell.harness}@{cell.version}")),
        "--model": (asked.models, lambda x, cell: x == cell.model),
        "--variant": (asked.variants, lambda x, cell: x == cell.variant),
        "--backend": (asked.backends, lambda x, cell: x == cell.backend),
    }
    for flag, (names, fits) in flags.items():
        for name in names:
            if not any(map(partial(fits, name), (each.cell for each in cells))):
                require_loaded(today.suite)
                run = " holds no run, and" if flag == "PATH" else ""
                raise UsageError(f"{flag} '{name}'{run} matches no cell of the earlier run")
    used = [(names, fits) for names, fits in flags.values() if names]
    return lambda trial: all(any(fits(name, trial.cell) for name in names) for names, fits in used)
