"""The gate's verdicts and reasons, less what a report says elsewhere. `gate.json` has them all."""

from dataclasses import replace

from dynobox.records.regexes import Regex
from dynobox.records.results import Outcome, TierVerdict, grouped
from dynobox.records.status import SHARD_VIEW, Verdict
from dynobox.text import one_line

_EVENTS = Regex(r"it runs on (.+?)(?:; |, and (?=this is ))(.+)")


def reasons(outcome: Outcome) -> list[str]:
    """Those of no tier. Load problems have their own list, and explain why nothing matched."""
    plan = outcome.plan
    told = {f"{problem.source}: {problem.message}" for problem in plan.problems}
    return [] if told and not plan.trials else [reason for reason in outcome.reasons if reason not in told]


def tiers(outcome: Outcome) -> dict[str, TierVerdict]:
    """Those that ran. One that a load problem left without trials has nothing to add to that problem."""
    plan = outcome.plan
    kept = {trial.cell.tier for trial in plan.trials} if plan.problems else outcome.tiers
    return {
        name: replace(tier, reasons=tuple(x for x in tier.reasons if not x.startswith(SHARD_VIEW)))
        for name, tier in outcome.tiers.items()
        if name in kept and tier.verdict is not Verdict.NOT_RUN
    }


def not_run(outcome: Outcome) -> str:
    """Every tier that did not run, and why, in one line."""
    if outcome.plan.problems and not outcome.plan.trials:
        return ""
    left = {name: "; ".join(x.reasons) for name, x in outcome.tiers.items() if x.verdict is Verdict.NOT_RUN}
    if len(left) > 1:
        left = {
            name: why.replace(f"it here, pass --tier {name}", "one here, pass --tier NAME")
            for name, why in left.items()
        }
    parts = {name: found for name, why in left.items() if (found := _EVENTS.fullmatch(why))}
    endings = {found[2] for found in parts.values()}
    shared = list(endings) if len(endings) == 1 and len(parts) == len(left) else []
    if shared:
        left = {name: f"only on {found[1]}" for name, found in parts.items()}
    groups = (f"{', '.join(names)} ({why})" for why, names in grouped(left, left.__getitem__).items())
    return one_line("; ".join((*groups, *shared)), 2000)
