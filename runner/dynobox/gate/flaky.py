"""Failures of an attempt that a re-run followed."""

from collections.abc import Sequence

from dynobox.gate.known import unexpected_pass
from dynobox.gate.rules import cell_name, few
from dynobox.records.plan import GateRules
from dynobox.records.results import ReplacedFailure, TrialResult, grouped
from dynobox.records.status import ClaimStatus, Status
from dynobox.text import counted, one_line

_MAX_CAUSE = 300
_CRITICAL = "a failed critical claim"
_STRICT = "that while allowFlaky is false"


def lasts(result: TrialResult, rules: GateRules) -> bool:
    """Whether it counts whatever a later attempt finds."""
    gated = result.status.failed and not result.cell.baseline
    return gated and (_broke_critical(result) or not rules.allow_flaky)


def outlives_a_skip(result: TrialResult) -> bool:
    """A later skip has seen nothing, so it erases nothing that was held against the trial."""
    return result.status.failed or unexpected_pass(result)


def _broke_critical(result: TrialResult) -> bool:
    """One that went unanswered, as after a broken set-up, is what a re-run is for."""
    return any(claim.finding.status is ClaimStatus.FAILED for claim in result.critical_misses)


def not_cleared(standing: Sequence[TrialResult]) -> list[str]:
    found = grouped(
        (each for each in standing if not each.failed_as_expected),
        lambda each: (each.cell, each.ran_in, _broke_critical(each)),
    )
    return few(
        [
            f"{cell_name(cell)} failed {counted(len(own), 'trial')} in attempt {attempt}, "
            f"and no re-run clears {_CRITICAL if critical else _STRICT}; "
            "fix the cause and start a new run, as a new commit does"
            for (cell, attempt, critical), own in found.items()
        ]
    )


def replaced_failure(result: TrialResult) -> ReplacedFailure:
    cause = next(iter(result.diagnostics), result.status.replace("_", " "))
    if result.status is Status.ASSERTION_FAILED and (misses := result.critical_misses or result.misses):
        planned, finding = misses[0].planned, misses[0].finding
        cause = ": ".join(filter(None, (planned.label or planned.type, finding.observed)))
    return ReplacedFailure(result.trial, result.ran_in, one_line(cause, _MAX_CAUSE), result.evidence)
