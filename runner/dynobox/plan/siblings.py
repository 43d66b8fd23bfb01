"""Keeps each group of siblings whole in a plan, and refuses one that cannot run at once."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from dynobox.records.errors import DynoboxError
from dynobox.records.plan import PlannedTrial, Skip, together

MAX_SIBLINGS = 16


def whole_groups(cells: Sequence[PlannedTrial], only: Collection[str]) -> list[PlannedTrial]:
    """Of one tier's cells, those in `only` with their siblings. An empty `only` takes all."""
    cells = _without_lone_ones(cells)
    groups = [group for group in together(cells) if not only or any(each.id in only for each in group)]
    for group in groups:
        _check(group)
    taken = {each.id for group in groups for each in group}
    return [each for each in cells if each.id in taken]


def _without_lone_ones(cells: Sequence[PlannedTrial]) -> list[PlannedTrial]:
    """One whose siblings all skip could only fail, so it skips for their reason."""
    sizes = Counter(each.group for each in cells)
    shared = {
        replace(each, skip=None).group: Skip(
            each.skip.kind, f"its sibling '{each.cell.scenario.name}' skips: {each.skip.reason}"
        )
        for each in cells
        if each.skip
    }
    return [
        replace(each, skip=shared.get(each.group)) if each.group and sizes[each.group] == 1 else each
        for each in cells
    ]


def _check(group: Sequence[PlannedTrial]) -> None:
    cell = group[0].cell
    start = f"{cell.scenario.source}: the tier '{cell.tier}' runs the scenarios of this file as siblings"
    if len(group) > MAX_SIBLINGS:
        raise DynoboxError(f"{start}, and {len(group)} are more than {MAX_SIBLINGS}; split the file")
    for lock, holders in Counter(each.lock for each in group).items():
        if lock and holders > 1:
            raise DynoboxError(f"{start}, but {holders} of them have the lock '{lock}' and must not overlap")
