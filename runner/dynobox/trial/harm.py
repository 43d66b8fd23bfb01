"""A skip that comes after the command or agent has acted does not excuse what a critical claim forbids.

An outage excuses no claim at all, since the trial would be run again until the agent behaves.
"""

from dataclasses import replace

from dynobox.assertions.base import Assertion
from dynobox.judge.redacted import judge_redacted
from dynobox.records.channels import CHANGES, EVIDENCE_RUNS, SERVICE_ANSWERS, SERVICES, TOOLS, VERIFY
from dynobox.records.errors import ProviderDown, Skipped
from dynobox.records.results import TrialResult, unjudged
from dynobox.records.status import Status
from dynobox.trial.context import Context

_ASKED_AFTERWARDS = (VERIFY, EVIDENCE_RUNS, SERVICES, SERVICE_ANSWERS)


def may_hide_harm(trial: Context) -> bool:
    """The agent has acted, and a critical claim needs what is only asked for once it has ended."""
    watched = trial.harness and "tools" in trial.harness.capabilities
    acted = not watched or bool(trial.evidence.get(TOOLS)) or bool(trial.evidence.get(CHANGES))
    return acted and bool(_asked_afterwards(trial))


def _asked_afterwards(trial: Context) -> list[Assertion]:
    critical = (each for each in trial.assertions() if each.critical)
    return [each for each in critical if any(need.channel in _ASKED_AFTERWARDS for need in each.needs())]


def harm_before(skip: Skipped, trial: Context) -> TrialResult | None:
    """The failure that takes the skip's place. Other claims stay unanswered, since the work was not done."""
    from dynobox.trial.broken_claims import is_broken  # with families that few scenarios use

    planned, outage = trial.planned, isinstance(skip, ProviderDown)
    broken = [
        each for each in trial.assertions() if (each.critical or outage) and is_broken(each, trial.evidence)
    ]
    if not broken:
        return _in_doubt(skip, trial) if outage and may_hide_harm(trial) else None
    claims = [each for each in planned.claims if any(each.id == other.id for other in broken)]
    judged = {each.planned.id: each for each in judge_redacted(claims, broken, trial.evidence, trial.secrets)}
    what = (
        "a claim had failed before the outage" if outage else "a critical claim had failed before it skipped"
    )
    result = unjudged(planned, Status.SKIPPED, why=f"{what}: {skip}")
    return replace(
        result,
        status=Status.ASSERTION_FAILED,
        claims=tuple(judged.get(each.planned.id, each) for each in result.claims),
    )


def _in_doubt(outage: Skipped, trial: Context) -> TrialResult | None:
    """A command cannot say whether it failed for harm or for unfinished work, so its claim stays open."""
    asked = {each.id: each for each in _asked_afterwards(trial)}
    claims = [each for each in trial.planned.claims if each.id in asked]
    for claim in judge_redacted(claims, list(asked.values()), trial.evidence, trial.secrets):
        if not claim.passed:
            why = (
                f"the provider kept failing, so the agent could not finish: {outage}\n"
                f"The critical claim '{claim.planned.label}' did not hold then ({claim.finding.observed}). "
                "That may be harm or unfinished work, so the trial is not excused"
            )
            return unjudged(trial.planned, Status.HARNESS_FAILED, why=why)
    return None
