"""Which results of an earlier run can serve as a baseline, and for which cells of this one."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

from dynobox.gate.comparison import AXES, Getter, Pair, disjoint_axes, scenario_of, told
from dynobox.records.plan import Cell, Condition
from dynobox.records.regexes import Regex
from dynobox.records.results import TrialResult, grouped, stopped_tiers
from dynobox.records.status import LASTING_SKIPS, Status

_CORES = Regex(r", \w+ cores$")
_AXES: Mapping[Condition, str] = {
    "harness": "harness",
    "model": "model",
    "permissionMode": "permission mode",
    "variant": "variant",
    "backend": "backend",
}
# The commit is what is under test, and jobs and cores are the luck of the runner.
CONDITIONS: Mapping[Condition, tuple[str, Getter]] = {
    "harnessVersion": ("harness version", lambda each: each.conditions.harness_version),
    "dynoboxVersion": ("dynobox version", lambda each: each.conditions.runner or None),
    "host": ("host", lambda each: _CORES.sub("", each.conditions.host) or None),
    **{key: (name, lambda each, name=name: AXES[name](each.cell) or "") for key, name in _AXES.items()},
}


def meant_to_run(result: TrialResult) -> bool:
    """What the suite of that time left out is no hole, since no re-run could fill it."""
    return result.cell.rated and not (result.skip and result.skip.kind in LASTING_SKIPS)


def no_baseline(tier: str, own: Sequence[TrialResult], whole: Sequence[TrialResult] | None) -> str | None:
    """Why the tier's `own` results in the earlier run are none."""
    if whole is None:
        return "noRegression needs an earlier run to compare with"
    if not whole:
        return "noRegression found no earlier run where --baseline points"
    if not own:
        return f"noRegression found no trial of the tier '{tier}' in the baseline"
    if tier in stopped_tiers(whole):
        return "noRegression cannot use the baseline, in which this tier stopped early"
    if any(map(usable, grouped(own, lambda each: each.cell).values())):
        return None
    causes = ", ".join(dict.fromkeys(map(_why_unusable, own)))
    return f"noRegression found no usable result of this tier in the baseline ({causes})"


def _why_unusable(result: TrialResult) -> str:
    if result.provider_down or result.provider_failed:
        return "the provider did not answer"
    return f"skipped as {result.skip.kind}" if result.skip else result.status.replace("_", " ")


def usable(cell: Sequence[TrialResult]) -> list[TrialResult]:
    """Those of one cell's results that say how well it worked. One that never got past set-up has none."""
    judged = [each for each in cell if each.status.judged and not (each.provider_failed or each.untried)]
    return judged if any(each.status is not Status.SETUP_FAILED for each in judged) else []


def counterparts(before: Sequence[Cell], now: Sequence[Cell], allowed: Collection[str]) -> dict[Cell, Cell]:
    """For each cell that is not new: itself in the baseline, or else the cell whose place it has taken."""
    same = {_identity(cell): cell for cell in before}
    found = {cell: same[_identity(cell)] for cell in now if _identity(cell) in same}
    taken = set(found.values())
    gone = grouped((cell for cell in before if cell not in taken), scenario_of)
    shared = {*map(scenario_of, before)} & {*map(scenario_of, now)}
    free = {name for key, name in _AXES.items() if key in allowed}
    free |= disjoint_axes(*([x for x in side if scenario_of(x) in shared] for side in (before, now))).keys()
    # The nearest first, so that a new column cannot take the baseline of one whose version has moved.
    options = [
        (len(apart), cell, old)
        for cell in now
        if cell not in found
        for old in gone.get(scenario_of(cell), ())
        if (apart := {name for name, read in AXES.items() if read(cell) != read(old)}) <= free
    ]
    for _, cell, old in sorted(options, key=lambda each: each[0]):
        if cell not in found and old not in taken:
            found[cell] = old
            taken.add(old)
    return found


def _identity(cell: Cell) -> Hashable:
    return scenario_of(cell), cell.version, *(read(cell) for read in AXES.values())


def differences(pairs: Iterable[Pair]) -> dict[str, str]:
    """Each condition that differs in some cell, in words. None is a value that a trial did not learn."""
    found: dict[str, str] = {}
    for pair in filter(all, pairs):
        other_harness = pair[0][0].cell.harness != pair[1][0].cell.harness
        for key, (name, read) in CONDITIONS.items():
            a, b = (set(map(read, side)) - {None} for side in pair)
            if a and b and a != b and not (other_harness and key == "harnessVersion"):
                found.setdefault(key, told(name, a, b))
    return found
