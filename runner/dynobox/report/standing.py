"""How each trial stands with the gate, which decides its look and its place in the list."""

from typing import Literal, NamedTuple

from dynobox.records.results import Outcome, TrialResult
from dynobox.records.status import Status
from dynobox.report import leniency
from dynobox.report.explain import culprits, no_cause, status_words
from dynobox.text import and_more, one_line

_MAX_CAUSE = 240

Tone = Literal["bad", "warn", "flaky", "good", "expected", "plain"]


class Standing(NamedTuple):
    tone: Tone
    status: str
    cause: str = ""
    ruling: str = ""  # what the gate makes of it
    earlier: str = ""  # the failure that makes it flaky


class Standings:
    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome
        self._fixed = leniency.fixed(outcome)
        self._flaky = {trial for tier in outcome.tiers.values() for trial in tier.flaky}
        self._replaced = leniency.replaced(outcome)

    def of(self, result: TrialResult) -> Standing:
        found = self._now(result)
        if result.trial not in self._flaky:
            return found
        failure = self._replaced.get(result.trial)  # a run that an earlier release stored has none
        earlier = f"it failed in {leniency.told(failure) if failure else 'an earlier attempt'}"
        if found.tone == "good":
            return Standing("flaky", "passed on a later attempt", earlier=earlier)
        return found._replace(earlier=earlier)

    def _now(self, result: TrialResult) -> Standing:
        status, excuse = status_words(result.status), self._outcome.excuses.get(result.trial)
        if result.status is Status.SKIPPED:
            if why := self._outcome.refused_skips.get(result.trial):
                return Standing("bad", "skipped, fails the gate", result.why_skipped, f"Blocks: {why}")
            return Standing("plain", status, result.why_skipped)
        if result.trial in self._fixed and (entry := result.cell.expect_fail):
            status, cause = leniency.FIXED, leniency.outdated(entry, self._outcome.plan)
        elif result.red:
            cause = _cause(result)
        else:
            return Standing("good", status)
        if not excuse:
            return Standing("bad", status, cause)
        ruling = f"Does not block: {excuse.reason}"
        if not (excuse.expected and leniency.as_intended(result)):
            return Standing("warn", status, cause, ruling)
        status = leniency.AS_CONTROL if result.cell.baseline else leniency.AS_EXPECTED
        return Standing("expected", status, cause, ruling)


def _cause(result: TrialResult) -> str:
    """In one line, so that it fits under the heading whatever else the trial has to say."""
    claims = sorted(culprits(result), key=lambda each: not each.planned.critical)
    if result.status is not Status.ASSERTION_FAILED or not claims:
        return one_line(next(iter(result.diagnostics), no_cause(result.status)), _MAX_CAUSE)
    planned, finding = claims[0].planned, claims[0].finding
    subject = planned.thing.title if planned.thing else f"not met: {planned.label or planned.type}"
    return and_more(one_line(" — ".join(filter(None, (subject, finding.observed))), _MAX_CAUSE), len(claims))
