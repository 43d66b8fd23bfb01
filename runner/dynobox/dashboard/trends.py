"""Each target's figures run by run, and which of them rest on only a part of it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

from dynobox.dashboard.summary import SavedCell, SavedRun, SavedTarget, Scope, key_of
from dynobox.frozen import frozen
from dynobox.records.results import grouped
from dynobox.report.stops import LABEL

UNLOADED = "did not load"
# A reason that starts with a file and a line is a problem of the plan. Every release words it so.
_PROBLEM = re.compile(r"([^:]+\.\w+):\d+: ")
Cells = frozenset[tuple[str, str]]  # by name, which outlives the move of a file


@frozen
class Point:
    run: SavedRun
    totals: SavedTarget
    cells: Sequence[SavedCell]
    flaky: Sequence[SavedCell]
    partial: str  # why it does not stand for the whole target


def trends(runs: Sequence[SavedRun]) -> dict[str, list[Point]]:
    """`runs` come oldest first."""
    points: dict[str, list[Point]] = defaultdict(list)
    results: dict[tuple[str, str, str], bool] = {}
    whole: dict[str, tuple[SavedRun, Cells]] = {}
    loaded: dict[Scope | None, dict[str, Cells]] = {}  # what the last sound run of each scope had
    owners: dict[str, list[str]] = {}  # the targets that each file last had
    for run in (each for each in runs if not each.partial):  # its cells are no sample of the suite
        flaky = grouped(_flaky(run, results), lambda each: each.target)
        own = grouped(run.cells, lambda each: each.target)
        cells = {x.name: frozenset((y.scenario, y.column) for y in own.get(x.name, ())) for x in run.targets}
        unloaded: Collection[str] = ()
        if files := [found[1] for found in map(_PROBLEM.match, run.reasons) if found]:
            named = {name for file in files for name in _owners(file, run, owners)} & {*points, *cells}
            unloaded = _unloaded(named, cells, _expected(run, loaded, whole))
        elif not shards_in(run):
            loaded[run.scope] = cells
        pairs = grouped(((file, x.name) for x in run.targets for file in x.files), lambda each: each[0])
        owners |= {file: [name for _, name in own] for file, own in pairs.items()}
        targets = {name: _nothing(name) for name in unloaded} | {each.name: each for each in run.targets}
        for name, totals in targets.items():
            why = UNLOADED if name in unloaded else _own_reason(run, totals)
            if not why and name in whole and (lacking := whole[name][1] - cells[name]):
                why = _narrower(run, whole[name][0]) if lacking and not run.cells_left_out else ""
            if not why:
                whole[name] = run, cells[name]
            points[name].append(Point(run, totals, own.get(name, ()), flaky.get(name, ()), why))
    return dict(sorted(points.items()))


def shards_in(run: SavedRun) -> str:
    """Which shards it has, if not all."""
    seen = run.shards_seen or (() if run.shard is None else (run.shard,))
    if not seen or len(seen) == run.shards:
        return ""
    listed = f"shard{'s' * (len(seen) > 1)} {', '.join(map(str, seen))}"
    return f"only {listed} of {run.shards}" if run.shards else f"{listed} of an unknown number"


def _flaky(run: SavedRun, last: dict[tuple[str, str, str], bool]) -> Iterator[SavedCell]:
    committed = bool(run.commit) and not run.commit.endswith("-dirty")
    for cell in (each for each in run.cells if not each.control and each.judged):
        same, green = (run.commit, run.plan, cell.key), not cell.failed
        # Where the last run was itself mixed, it has been counted, and this one shows nothing new.
        flipped = committed and last.pop(same, green) != green
        mixed = bool(cell.passed and (cell.failed or cell.retried))
        if mixed or flipped:
            yield cell
        if not mixed:
            last[same] = green


def _own_reason(run: SavedRun, totals: SavedTarget) -> str:
    marks = (("only what changed", totals.unaffected), (LABEL, totals.stopped), ("unfinished", totals.lost))
    return shards_in(run) or next((words for words, holds in marks if holds), totals.partial)


def _narrower(run: SavedRun, than: SavedRun) -> str:
    """Of a run that lacks cells which an earlier one had. They were removed, unless it was asked for less."""
    if not (run.scope and than.scope):  # an earlier release uploaded it
        return "fewer cells than an earlier run of this commit" if run.commit == than.commit else ""
    if run.scope.check != than.scope.check:
        return "only what `check` makes" if run.scope.check else ""
    return "" if covers(run.scope, than.scope) else f"only {', '.join(run.scope.paths)}"


def covers(scope: Scope | None, other: Scope | None) -> bool:
    """Whether its PATHs hold all of the other's. One that was not recorded is the project's root."""
    here, there = ([PurePosixPath(x) for x in (each.paths if each else (".",))] for each in (scope, other))
    return all(any(path.is_relative_to(own) for own in here) for path in there)


def _expected(
    run: SavedRun, loaded: dict[Scope | None, dict[str, Cells]], whole: dict[str, tuple[SavedRun, Cells]]
) -> dict[str, Cells]:
    """What it would have had if every file had loaded, as far as earlier runs tell."""
    if shards_in(run):
        return {}
    if run.scope in loaded:
        return loaded[run.scope]
    if run.scope and run.scope.flags:
        return {}
    return {
        name: cells
        for name, (earlier, cells) in whole.items()
        if not (run.scope and earlier.scope and _narrower(run, earlier))
    }


def _owners(file: str, run: SavedRun, owners: dict[str, list[str]]) -> list[str]:
    """A broken file names no target. It had some before, or else it has its folder's name."""
    root = run.scope.paths[0] if run.scope and run.scope.paths else ""
    return owners.get(key_of(file)) or [PurePosixPath(root, file).parent.name]


def _unloaded(named: set[str], cells: dict[str, Cells], expected: dict[str, Cells]) -> set[str]:
    """Also those that lost cells. With none named, any that cannot be compared is suspect."""
    short = {name for name, before in expected.items() if not before <= cells.get(name, frozenset())}
    return named | short | (set() if named else cells.keys() - expected.keys())


def _nothing(name: str) -> SavedTarget:
    counts = ("passed", "failed", "skipped", "lost", "live_trials", "known_usd", "unknown_cost")
    return SavedTarget.model_validate({"name": name, **dict.fromkeys(counts, 0)})
