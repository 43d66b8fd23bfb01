"""Puts a tier's results to its rules, and counts its open trials as passed."""

from collections.abc import Sequence

from dynobox.gate import known
from dynobox.gate import rules as rule
from dynobox.gate.excuses import assign_blame
from dynobox.gate.rules import counts_as_judged
from dynobox.gate.spared import stands_in
from dynobox.gate.view import TierView
from dynobox.records.plan import GateRules, PlannedTrial
from dynobox.records.results import Claim, Finding, TrialResult
from dynobox.records.status import ClaimStatus, SkipKind, Status
from dynobox.text import counted

_HELD = Finding(ClaimStatus.PASSED)


def broken_rules(view: TierView, *, blocked: bool) -> list[str]:
    """A tier is `blocked` if one that it needs has failed."""
    rules, shards = view.tier.gate or GateRules(), view.shards
    gated = [result for result in view.results if not (result.cell.baseline or result.decided)]
    if blocked:  # the failed tier is the reason; the skips that follow from it add nothing
        gated = [result for result in gated if not (result.skip and result.skip.kind is SkipKind.NEEDS)]
    assumed = [_passing(trial) for trial in view.open if trial.cell.rated]
    excused = assign_blame([*gated, *assumed], rules)[1] if rules.block_on == "harness" else ()
    judged = [result for result in gated if result.status.judged]
    rated = [result for result in judged if result.cell.rated and result.trial not in excused]

    # No open trial could mend these.
    settled = [*rule.unfinished(view.results, shards), *rule.critical(judged, shards)]
    settled += known.not_as_expected(gated, view.open)
    if not rule.has_thresholds(rules):
        settled += rule.all_passed(rated, shards)
    if view.tier.gate:
        settled += rule.skips(gated, rules, shards)

    pooled: list[str] = []
    if not (blocked or known.only_known(gated, view.open)):
        seen = sum(map(counts_as_judged, gated)) + stands_in(view.spared, gated, counts_as_judged)
        pooled += rule.enough(seen + len(assumed), rules)
    pooled += rule.own_rates([*rated, *assumed], shards)
    pooled += rule.thresholds([*rated, *assumed], rules, shards)
    return settled + [_even_if(view.results, len(assumed)) + each for each in pooled]


def _even_if(results: Sequence[TrialResult], assumed: int) -> str:
    if not assumed:
        return ""
    if any(each.decided for each in results):
        return f"even with the {counted(assumed, 'open trial')} counted as passed, "
    return "even if the other shards pass, "


def _passing(trial: PlannedTrial) -> TrialResult:
    claims = tuple(Claim(planned, _HELD) for planned in trial.claims)
    return TrialResult(trial.id, trial.cell, trial.iteration, Status.PASSED, claims, shard=trial.shard)
