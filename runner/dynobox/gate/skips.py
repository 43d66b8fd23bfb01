"""Which skips a gate accepts."""

from dynobox.records.plan import GateRules
from dynobox.records.results import TrialResult
from dynobox.records.status import Status


def forbidden_skip(result: TrialResult, rules: GateRules) -> bool:
    skip = result.skip
    return result.status is Status.SKIPPED and (
        skip is None or skip.broken_promise or skip.kind not in rules.allow_skips
    )
