"""`--baseline DIR`"""

from collections.abc import Sequence
from pathlib import Path

from dynobox.analysis.runs import read_run
from dynobox.records.errors import DynoboxError, UsageError
from dynobox.records.plan import Plan
from dynobox.records.results import TrialResult, unjudged
from dynobox.records.status import Status


class _Absent(list[TrialResult]):
    """No run is there, as before the first one. Only the plan can say whether that is a mistake."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder


def read_baseline(folder: Path) -> Sequence[TrialResult]:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return _Absent(folder)
    plan, results = read_run(folder)
    if plan.partial:
        raise DynoboxError(f"--baseline {folder} is a partial run, of a few chosen cells; name a whole one")
    # Or, given one shard of several, the cells of the others would pass for new ones.
    seen = {each.trial for each in results}
    return [*results, *(unjudged(each, Status.MISSING) for each in plan.trials if each.id not in seen)]


def check_baseline(baseline: Sequence[TrialResult] | None, plan: Plan) -> None:
    if baseline is not None and plan.partial:
        raise UsageError("a partial run, as of --exact, is compared with nothing; leave out --baseline")
    if isinstance(baseline, _Absent) and not any(x.gate and x.gate.if_missing == "warn" for x in plan.tiers):
        raise DynoboxError(
            f"{baseline.folder} is not a run folder; if a baseline may be absent, "
            "set `noRegression: {ifMissing: warn}`"
        )
