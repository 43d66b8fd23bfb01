"""Cells that are known to fail, and those that look as if they were."""

from collections.abc import Collection, Sequence

from dynobox.gate.rules import cell_name, few, under_the_tier
from dynobox.records.plan import Cell, GateRules, PlannedTrial
from dynobox.records.results import GateWarning, TrialResult, grouped
from dynobox.records.status import Status
from dynobox.text import counted

ONLY_KNOWN = "only known failures were judged, so nothing was shown to work"


def unexpected_pass(result: TrialResult) -> bool:
    return bool(result.cell.expect_fail) and result.status is Status.PASSED


def only_known(gated: Sequence[TrialResult], elsewhere: Sequence[PlannedTrial]) -> bool:
    """The tier has no other cell, as when `--scenario` names one that is known to fail."""
    alone = not any(each.cell.rated for each in gated) and not any(each.cell.rated for each in elsewhere)
    return alone and (any(x.status.judged for x in gated) or any(x.cell.expect_fail for x in elsewhere))


def fixed(results: Sequence[TrialResult], elsewhere: Sequence[PlannedTrial]) -> list[TrialResult]:
    """The passes of known failures in which no trial failed, nor can on another shard."""
    cells = grouped((x for x in results if x.cell.expect_fail and x.status.judged), lambda x: x.cell)
    undecided = {each.cell for each in elsewhere if each.cell.expect_fail}
    undecided |= {each.cell for each in results if each.cell.expect_fail and (each.red or each.decided)}
    return [each for cell, own in cells.items() if cell not in undecided for each in own]


def not_as_expected(results: Sequence[TrialResult], elsewhere: Sequence[PlannedTrial]) -> list[str]:
    """The reasons for which known failures fail a tier."""
    passed = grouped(fixed(results, elsewhere), lambda each: each.cell)
    failed = (x for x in results if x.cell.expect_fail and x.status.failed and not x.failed_as_expected)
    other = dict.fromkeys(f"{cell_name(x.cell)}: expectFail does not cover {_uncovered(x)}" for x in failed)
    return few([_now_passes(cell, len(own)) for cell, own in passed.items()]) + few(list(other))


def _uncovered(failure: TrialResult) -> str:
    if failure.status is Status.SETUP_FAILED:
        return "a failure in set-up"
    if failure.untried:
        return "a CLI that never got going, or a fault of dynobox, an extension or the machine"
    return "a request that the provider refused" if failure.provider_failed else "a critical claim"


def _now_passes(cell: Cell, trials: int) -> str:
    assert cell.expect_fail
    times = f" {trials} of {trials} trials" if trials > 1 else ""
    return (
        f"{cell_name(cell)} passed{times}, but is expected to fail ({cell.expect_fail.reason}); "
        f"remove it from expectFail at {cell.expect_fail.source}"
    )


def dead_cells(
    results: Sequence[TrialResult], rules: GateRules, carried: Collection[str]
) -> list[GateWarning]:
    """Warnings of the cells that never passed. `carried` has the failures that are within the thresholds."""
    floors = (("minPassRate", rules.min_pass_rate), ("minScore", rules.min_score))
    lax = " and ".join(f"{key} {floor}" for key, floor in floors if floor is not None)
    if not (lax and carried) or rules.min_cell_pass_rate is not None:
        return []
    judged = under_the_tier(each for each in results if each.status.judged)
    return [
        GateWarning(
            f"{cell_name(cell)} passed 0 of {counted(len(own), 'trial')}, and got through under {lax}; "
            "set minCellPassRate to block such a cell, or list it under expectFail",
            cell.scenario.source,
        )
        for cell, own in grouped(judged, lambda each: each.cell).items()
        if all(each.trial in carried for each in own)
    ]
