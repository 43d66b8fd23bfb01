"""Runs again the trials that an outage ended, once the rest of their tier has had its turn."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from time import monotonic, sleep

from dynobox.gate.spend import tries_of
from dynobox.records.plan import PlannedTrial, Skip, together
from dynobox.records.results import TrialResult
from dynobox.records.status import SkipKind, Status
from dynobox.text import counted
from dynobox.trial.context import POLL_SECONDS
from dynobox.trial.cooldown import pause_after
from dynobox.trial.outage import cooldown_of
from dynobox.trial.runtime import Runtime

Results = Generator[TrialResult, None, None]


def with_retries(
    trials: Sequence[PlannedTrial],
    run: Callable[[Sequence[PlannedTrial]], Results],
    retries: int,
    earlier: Mapping[str, TrialResult],
    runtime: Runtime,
    refusal: Callable[[PlannedTrial], Skip | None],
) -> Results:
    """Yields one result for each trial. `earlier` has those that a resumed run replaces.

    There is no pause for a trial with a `refusal`, as when the budget is spent: `run` will not start it.
    Siblings are run again together, and not at all once one has failed, since that would replace its failure.
    """
    last = {each.id: earlier[each.id] for each in trials if each.id in earlier}
    groups = {each.id: group for group in together(trials) for each in group}
    for again in range(retries + 1):
        waiting: set[str] = set()
        now: dict[str, TrialResult] = {}
        # A scenario that always upsets its provider must not keep the others from ever starting.
        with closing(run(sorted(trials, key=lambda each: _tries(last.get(each.id))))) as ends:
            for ended in ends:
                last[ended.trial] = _after(last.get(ended.trial), ended, retried=again > 0)
                now[ended.trial] = ended
                group = [each.id for each in groups[ended.trial]]
                if not all(each in now for each in group):
                    continue
                down = any(now[each].provider_down for each in group)
                if down and again < retries and not any(now[each].status.failed for each in group):
                    waiting.update(group)
                else:
                    yield from (last[each] for each in group)
        if not (trials := [each for each in trials if each.id in waiting]):
            return
        if outages := [last[each.id].outage for each in trials if not refusal(each)]:
            left = (cooldown_of(each.provider, runtime).seconds_left for each in outages if each)
            until = monotonic() + max(pause_after(again + 1), *left, 0)
            while not runtime.stop.requested and monotonic() < until:
                sleep(POLL_SECONDS)


def _tries(result: TrialResult | None) -> int:
    return result.outage.tries if result and result.outage else 0


def _after(before: TrialResult | None, now: TrialResult, *, retried: bool) -> TrialResult:
    if before is None:
        return now
    refused = now.skip.reason if now.skip and now.skip.kind is SkipKind.BUDGET else ""
    unstarted = now.diagnostics[0] if now.status is Status.INTERRUPTED and not now.timing else ""
    if retried and (why := refused or unstarted):  # the outage is still why it was not judged
        return replace(before, warnings=(*before.warnings, f"it was not tried again: {why}"))
    paid = before.earlier_tries if before.status is Status.MISSING else tries_of(before)
    now = replace(now, earlier_tries=paid)
    if now.outage:
        return replace(now, outage=replace(now.outage, tries=now.outage.tries + _tries(before)))
    if before.outage and before.outage.tries and now.status.judged:
        lost = counted(before.outage.tries, "earlier start")
        note = f"an outage of {before.outage.provider} ended {lost}: {before.outage.trouble}"
        return replace(now, warnings=(*now.warnings, note))
    return now
