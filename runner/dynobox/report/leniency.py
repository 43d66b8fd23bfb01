"""What a gate let through, or would not let go: known failures, replaced failures and its warnings."""

from dynobox.records.plan import ExpectedFailure, Plan
from dynobox.records.results import Outcome, ReplacedFailure, TrialResult, grouped
from dynobox.records.status import Status
from dynobox.report.explain import examples, located, place
from dynobox.text import counted, one_line

KNOWN = "Known failures"
WARNINGS = "Gate warnings"
AS_EXPECTED = "failed as expected"
AS_CONTROL = "failed as a control"
FIXED = "passed unexpectedly"

Notes = list[tuple[str, str]]


def meant_to_fail(result: TrialResult) -> bool:
    """It failed, as a control or a known failure may."""
    return result.failed_as_expected or (result.status.failed and result.cell.baseline)


def as_intended(result: TrialResult) -> bool:
    """Likewise, less a control that broke before its claims were judged, which has shown nothing."""
    return result.failed_as_expected or (result.status is Status.ASSERTION_FAILED and result.cell.baseline)


def known(outcome: Outcome) -> Notes:
    """Each entry of `expectFail` that excused something, with its trials."""
    found = grouped((x for x in outcome.results if x.failed_as_expected), lambda each: each.cell.expect_fail)
    return [
        (one_line(f"{entry.reason} ({place(located(entry.source, outcome.plan))})", 1000), examples(own))
        for entry, own in found.items()
        if entry
    ]


def fixed(outcome: Outcome) -> set[str]:
    return {trial for tier in outcome.tiers.values() for trial in tier.fixed}


def outdated(entry: ExpectedFailure, plan: Plan) -> str:
    where = place(located(entry.source, plan))
    return f"it passed, but is expected to fail ({entry.reason}); remove it from expectFail at {where}"


def warnings(outcome: Outcome) -> Notes:
    return [
        (
            one_line(f"{name}: {each.message}", 1000),
            place(located(each.source, outcome.plan)) if each.source else "",
        )
        for name, tier in outcome.tiers.items()
        for each in tier.warnings
    ]


def replaced(outcome: Outcome) -> dict[str, ReplacedFailure]:
    return {each.trial: each for tier in outcome.tiers.values() for each in tier.replaced}


def flaky(outcome: Outcome) -> Notes:
    """By cause. A run that an earlier release stored has none."""
    ids, causes = {trial for tier in outcome.tiers.values() for trial in tier.flaky}, replaced(outcome)
    groups = grouped(
        (each for each in outcome.results if each.trial in ids),
        lambda each: (each.status.failed, told(causes[each.trial]) if each.trial in causes else ""),
    )
    return [
        (
            f"{counted(len(own), 'trial')} failed in an attempt that a later one "
            + ("cannot replace" if stands else "replaced")
            + (cause and f" ({cause})"),
            examples(own, 10),
        )
        for (stands, cause), own in groups.items()
    ]


def told(failure: ReplacedFailure) -> str:
    return one_line(f"attempt {failure.attempt}: {failure.cause}", 400)
