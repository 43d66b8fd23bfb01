"""Where a target stands now. A partial run can spoil the figure of a whole one, but never improve it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from dynobox.dashboard.summary import SavedCell, SavedTarget
from dynobox.dashboard.trends import UNLOADED, Point, covers, shards_in
from dynobox.frozen import frozen


class Seen(NamedTuple):
    cell: SavedCell
    point: Point


@frozen
class Standing:
    totals: SavedTarget  # of the whole run, or else of each cell's latest result
    whole: Point | None = None  # the last one, until later runs have judged all of its cells again
    worse: Sequence[Seen] = ()  # than in the whole run
    usual: str = ""  # with no whole run, the commonest reason for being partial
    unloaded: Point | None = None  # no later run has read the file that was broken in it


def standing(points: Sequence[Point]) -> Standing:
    """`points` come oldest first, and are those on the chart: a run that has left it is no headline."""
    start = max((index for index, each in enumerate(points) if not each.partial), default=None)
    later = points if start is None else points[start + 1 :]
    if unloaded := _still_unloaded(later):
        return Standing(unloaded.totals, unloaded=unloaded)
    if start is not None:
        whole, latest = points[start], _latest(points[start:])
        if not later or any(each.point is whole and each.cell.judged for each in latest):
            before = {cell.key: _failure_rate(cell) for cell in whole.cells}
            worse = [each for each in latest if _failure_rate(each.cell) > before.get(each.cell.key, 0)]
            return Standing(whole.totals, whole, worse)
    usual = Counter(each.partial for each in reversed(later)).most_common(1)[0][0]
    return Standing(_pieced(_latest(later), later[-1]), usual=usual)


def _still_unloaded(points: Sequence[Point]) -> Point | None:
    broken = None
    for point in points:
        if point.partial == UNLOADED:
            broken = point
        elif broken and covers(point.run.scope, broken.run.scope):
            broken = None
    return broken


def _latest(points: Sequence[Point]) -> list[Seen]:
    latest: dict[str, Seen] = {}
    for point in points:
        run, cells = point.run, {cell.key: cell for cell in point.cells if cell.rated}
        if run.scope and not (shards_in(run) or run.cells_left_out or point.partial == UNLOADED):
            # The same request gave the cell before, so it has been taken out of the suite.
            latest = {key: x for key, x in latest.items() if key in cells or x.point.run.scope != run.scope}
        for key, cell in cells.items():
            if key not in latest or _replaces(Seen(cell, point), latest[key]):
                latest[key] = Seen(cell, point)
    return list(latest.values())


def _replaces(new: Seen, old: Seen) -> bool:
    if new.cell.failed or new.cell.set_aside or not old.cell.judged:
        return True
    # The iterations that failed before may be just those that it lacks.
    some = new.cell.lost or (shards_in(new.point.run) and new.point.partial != old.point.partial)
    return bool(new.cell.passed and not some)


def _pieced(latest: Sequence[Seen], last: Point) -> SavedTarget:
    """The last run's own totals are exact, also where its summary had no room for every cell."""
    if all(each.point is last for each in latest):
        return last.totals
    names = ("passed", "failed", "skipped", "lost")
    counts = {name: sum(getattr(each.cell, name) for each in latest) for name in names}
    stopped = any(each.cell.stopped for each in latest)
    return last.totals.model_copy(update={**counts, "unaffected": 0, "stopped": stopped})


def _failure_rate(cell: SavedCell) -> float:
    return cell.failed / (cell.judged or 1)
