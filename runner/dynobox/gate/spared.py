"""How `minJudged` is met by a tier of which `--changed` left a part out."""

from collections.abc import Callable, Iterable

from dynobox.records.plan import Plan
from dynobox.records.results import TrialResult
from dynobox.records.status import LASTING_SKIPS, SkipKind

_NEVER_JUDGED = (SkipKind.UNAFFECTED, *LASTING_SKIPS)


def spared_counts(plan: Plan) -> dict[str, int]:
    """By tier, the unaffected trials that a whole run would gate. If nothing is affected, they are enough."""
    if not plan.changes:
        return {}
    counts = {each.tier: each.trials - each.controls for each in plan.changes.saved}
    # Otherwise the change may be what has taken scenarios out of a tier.
    if all(each.unaffected for each in plan.trials):
        filled = {each.cell.tier for each in plan.trials}
        counts |= {x.name: max(x.gate.min_judged, 1) for x in plan.tiers if x.gate and x.name in filled}
    return counts


def stands_in(spared: int, results: Iterable[TrialResult], counts: Callable[[TrialResult], bool]) -> int:
    """They count only once every affected trial does, or they would hide that none had a key."""
    gated = (each for each in results if not each.cell.baseline)
    whole = spared and all(
        counts(x) or x.status.judged or (x.skip and x.skip.kind in _NEVER_JUDGED) for x in gated
    )
    return spared if whole else 0
