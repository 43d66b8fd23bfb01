"""A tier with `decided` skips, as the gate sees it once it has worked out their grounds again."""

from dataclasses import replace

from dynobox.gate.broken import broken_rules
from dynobox.gate.certainty import Outlook
from dynobox.gate.rules import rerun
from dynobox.gate.skips import checked_stop
from dynobox.gate.view import TierView
from dynobox.records.results import EarlyStop, unjudged
from dynobox.records.status import Status
from dynobox.text import counted


def stopped(view: TierView, *, blocked: bool) -> tuple[list[str], EarlyStop]:
    """It is held to the rules that even its best ending would break."""
    rules = view.tier.gate
    certain = Outlook(rules, view.trials, view.results, view.spared).verdict if rules else None
    stop = checked_stop(view.tier, view.results, certain)

    left = {each.trial: each.shard for each in view.results if each.decided}
    unrun = [*view.open, *(each for each in view.trials if each.id in left)]
    planned_skips = (unjudged(each, Status.SKIPPED, skip=each.skip) for each in unrun if each.skip)
    best = replace(view, results=[*view.results, *planned_skips], open=[x for x in unrun if not x.skip])
    reasons = broken_rules(best, blocked=blocked)

    trials, again = counted(stop.skipped, "trial"), rerun(left.values(), view.shards)
    if stop.why == "fail-fast":
        reasons.append(f"--fail-fast left {trials} of it unrun; mend what failed, then {again}")
    elif stop.why == "unconfirmed":
        reasons.append(
            f"{trials} skipped as decided, which the gate cannot confirm from these results; {again}"
        )
    elif stop.why == "lost" and not (blocked or reasons):
        reasons.append(f"it would fail however the {trials} that it left out had ended")
    return reasons, stop
