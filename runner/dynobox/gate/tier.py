"""The verdict of one tier."""

from collections.abc import Sequence
from dataclasses import replace

from dynobox.gate import known
from dynobox.gate import rules as rule
from dynobox.gate.broken import broken_rules
from dynobox.gate.excuses import WITHIN_THRESHOLDS, assign_blame, tolerated
from dynobox.gate.flaky import lasts, not_cleared, replaced_failure
from dynobox.gate.merge import Merged
from dynobox.gate.regression import Regression, regression
from dynobox.gate.rules import counts_as_judged
from dynobox.gate.spared import stands_in
from dynobox.gate.spend import spend_of
from dynobox.gate.view import TierView
from dynobox.records.plan import GateRules
from dynobox.records.results import EarlyStop, GateWarning, TierVerdict, TrialResult
from dynobox.records.status import SHARD_VIEW, Verdict


def tier_verdict(
    view: TierView, merged: Merged, unmet: Sequence[str], baseline: Sequence[TrialResult] | None
) -> TierVerdict:
    """`unmet` has a reason for each failed tier that this one needs."""
    results = view.results
    broken, stop = _ruled(view, blocked=bool(unmet))
    flaky = [merged.replaced(result) for result in results if merged.flaky(result)]
    reasons = (
        *unmet,
        *rule.few(merged.damage.to({each.shard for each in view.trials})),
        *broken,
        *rule.doubted_outages(results, merged.doubted, view.shards),
        *(() if unmet else _overruled_skips(view, merged)),
    )
    found = TierVerdict(
        Verdict.ADVISORY if view.tier.gate is None else Verdict.FAILED if reasons else Verdict.PASSED,
        reasons,
        flaky=tuple(each.trial for each in flaky),
        spend=spend_of(results),
        fixed=tuple(each.trial for each in known.fixed(results, view.open)),
        stopped=stop,
        replaced=tuple(map(replaced_failure, flaky)),
    )
    if view.shard is not None:
        note = f"{SHARD_VIEW} {rule.shard_names([view.shard], view.shards)}; the gate decides"
        return replace(found, reasons=(*reasons, note))
    found = replace(found, blame=assign_blame(results, view.tier.gate or GateRules())[0])
    return _as_a_whole(found, view, view.tier.gate, merged, baseline) if view.tier.gate else found


def _ruled(view: TierView, *, blocked: bool) -> tuple[list[str], EarlyStop | None]:
    if view.shard is not None and not view.results:
        return [], None
    if not any(each.decided for each in view.results):
        return broken_rules(view, blocked=blocked), None
    from dynobox.gate.stopped import stopped

    return stopped(view, blocked=blocked)


def _overruled_skips(view: TierView, merged: Merged) -> list[str]:
    """An earlier failure took their place, which must not hide that they are forbidden."""
    skips = (merged.overruled.get(each.trial) for each in view.results if not each.cell.baseline)
    return rule.skips(list(filter(None, skips)), view.tier.gate, view.shards) if view.tier.gate else []


def _as_a_whole(
    found: TierVerdict,
    view: TierView,
    rules: GateRules,
    merged: Merged,
    baseline: Sequence[TrialResult] | None,
) -> TierVerdict:
    """Adds what takes the results of every shard."""
    results, compared = view.results, rules.no_regression and not found.stopped
    drop = regression(view.tier.name, rules, results, baseline) if compared else Regression()
    excused = tolerated(results, rules, drop.trials)
    carried = {trial for trial, why in excused.items() if why is WITHIN_THRESHOLDS}
    warnings = (*map(GateWarning, drop.warnings), *known.dead_cells(results, rules, carried))
    found = replace(found, warnings=warnings, regressed=drop.trials)

    earlier = (x for x in results if x.trial in merged.standing or (x.carried_from and lasts(x, rules)))
    if reasons := (
        *found.reasons,
        *drop.reasons,
        *not_cleared([x for x in earlier if x.trial not in excused]),
    ):
        return replace(found, verdict=Verdict.FAILED, reasons=reasons)
    if any(map(counts_as_judged, results)) or stands_in(view.spared, results, counts_as_judged):
        return found
    only_known = any(each.cell.expect_fail and each.status.judged for each in results)
    why = known.ONLY_KNOWN if only_known else "no trial was judged, which minJudged 0 allows"
    return replace(found, verdict=Verdict.ADVISORY, reasons=(why,))
