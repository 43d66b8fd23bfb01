"""The gate: from a plan and what its shards reported, to a verdict for each tier and for the run."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from dynobox.gate import known
from dynobox.gate import rules as rule
from dynobox.gate.checkouts import of_the_plans_commit
from dynobox.gate.excuses import WITHIN_THRESHOLDS, assign_blame, tolerated, with_excuses
from dynobox.gate.flaky import lasts, not_cleared, replaced_failure
from dynobox.gate.merge import Merged
from dynobox.gate.regression import Regression, regression
from dynobox.gate.rules import counts_as_judged, few, shard_names
from dynobox.gate.spared import spared_counts, stands_in
from dynobox.gate.spend import spend_of
from dynobox.records.ci_events import UNKNOWN_EVENT
from dynobox.records.errors import DynoboxError
from dynobox.records.plan import GateRules, Plan, PlannedTier, PlannedTrial
from dynobox.records.results import (
    Attempt,
    Claim,
    EarlyStop,
    Finding,
    GateWarning,
    Outcome,
    TierVerdict,
    TrialResult,
    grouped,
)
from dynobox.records.source import unknown_name
from dynobox.records.status import ClaimStatus, SkipKind, Status, Verdict
from dynobox.text import counted

_PRECEDENCE = (Verdict.FAILED, Verdict.PASSED, Verdict.ADVISORY)
_HELD = Finding(ClaimStatus.PASSED)


def gate(
    plan: Plan,
    attempts: Sequence[Attempt],
    *,
    tiers: Collection[str] = (),
    shard: int | None = None,
    baseline: Sequence[TrialResult] | None = None,
) -> Outcome:
    """With `shard`, only its trials are due, and every other trial is assumed to pass."""
    names = [tier.name for tier in plan.tiers]
    for name in tiers:
        # A suite that did not load has lost its tiers, and its problems are the better message.
        if name not in names and not plan.problems:
            raise DynoboxError(unknown_name("tier", name, names))
    current, stale = of_the_plans_commit(plan, attempts)
    merged = Merged(plan, current)
    due = [merged.result(trial) for trial in plan.trials if shard in (None, trial.shard)]
    verdicts = _verdicts(plan, merged, due, shard, baseline)
    chosen = {name: verdict for name, verdict in verdicts.items() if not tiers or name in tiers}

    reasons = [f"{problem.source}: {problem.message}" for problem in plan.problems]
    reasons += stale
    if not plan.trials and not any(tier.not_run for tier in plan.tiers):
        reasons.append("no scenario matched, so nothing was judged")
    if (
        plan.request.event == UNKNOWN_EVENT
        and chosen
        and all(each.verdict is Verdict.NOT_RUN for each in chosen.values())
    ):
        reasons.append("no tier ran, since this CI job does not say what started it; pass --event or --tier")
    seen = {Verdict.FAILED} if reasons else {tier.verdict for tier in chosen.values()}
    verdict = next((each for each in _PRECEDENCE if each in seen), Verdict.NOT_RUN)
    results = [result for result in due if result.cell.tier in chosen]
    outcome = Outcome(plan, results, verdict, chosen, tuple(reasons), shard=shard, spend=spend_of(results))
    return with_excuses(outcome)


def already_fails(plan: Plan, tier: str, results: Sequence[TrialResult], shard: int | None) -> bool:
    """Whether a tier that this shard has finished cannot pass, whatever the other shards report."""
    attempt = Attempt(plan.id, shard, 1, results, planned_on=plan.checkout)
    outcome = gate(without_regression(plan), [attempt], tiers=[tier], shard=shard)
    return outcome.tiers[tier].verdict is Verdict.FAILED


def without_regression(plan: Plan) -> Plan:
    """For a verdict that leaves `noRegression` to the final gate."""
    tiers = (replace(x, gate=x.gate and replace(x.gate, no_regression=False)) for x in plan.tiers)
    return replace(plan, tiers=tuple(tiers))


def _verdicts(
    plan: Plan,
    merged: Merged,
    due: Sequence[TrialResult],
    shard: int | None,
    baseline: Sequence[TrialResult] | None,
) -> dict[str, TierVerdict]:
    own = grouped(due, lambda each: each.cell.tier)
    elsewhere, homes = defaultdict(list), defaultdict(set)
    for trial in plan.trials:
        homes[trial.cell.tier].add(trial.shard)
        if shard not in (None, trial.shard) and not trial.unaffected:
            elsewhere[trial.cell.tier].append(trial)
    used, spared = set().union(*homes.values()), spared_counts(plan)

    verdicts: dict[str, TierVerdict] = {}
    blockers: dict[str, list[str]] = {}  # the failed tiers that stop whatever needs this one
    for tier in plan.tiers:
        name, results = tier.name, own.get(tier.name, [])
        unmet = list(dict.fromkeys(each for need in tier.needs for each in blockers.get(need, ())))
        blockers[name] = unmet
        if tier.not_run:
            verdicts[name] = TierVerdict(Verdict.NOT_RUN, (tier.not_run,))
            continue
        reasons = [f"it needs the tier '{each}', which failed: {verdicts[each].reasons[0]}" for each in unmet]
        damage = (notes for at, notes in merged.damage.items() if at in homes[name] or at not in used)
        reasons += few(list(dict.fromkeys(note for notes in damage for note in notes)))
        stop = None
        if results or shard is None:
            broken, stop = _ruled(
                plan, tier, results, elsewhere[name], spared.get(name, 0), blocked=bool(unmet)
            )
            reasons += broken
        reasons += rule.doubted_outages(results, merged.doubted, plan.shards)
        if tier.gate and not unmet:
            hidden = (merged.overruled.get(each.trial) for each in results if not each.cell.baseline)
            reasons += rule.skips(list(filter(None, hidden)), tier.gate, plan.shards)
        drop, warnings = Regression(), list[GateWarning]()
        if tier.gate and shard is None:
            drop = (
                regression(name, tier.gate, results, baseline)
                if tier.gate.no_regression and not stop
                else drop
            )
            reasons += drop.reasons
            warnings = list(map(GateWarning, drop.warnings))
            excused = tolerated(results, tier.gate, drop.trials)
            carried = {trial for trial, why in excused.items() if why is WITHIN_THRESHOLDS}
            warnings += known.dead_cells(results, tier.gate, carried)
            reasons += not_cleared(
                [
                    x
                    for x in results
                    if (x.trial in merged.standing or (x.carried_from and lasts(x, tier.gate)))
                    and x.trial not in excused
                ]
            )
        verdict = Verdict.ADVISORY if tier.gate is None else Verdict.FAILED if reasons else Verdict.PASSED
        if verdict is Verdict.FAILED:
            blockers[name] = unmet or [name]
        unproven = not any(map(counts_as_judged, results)) and not stands_in(
            spared.get(name, 0), results, counts_as_judged
        )
        if verdict is Verdict.PASSED and shard is None and unproven:
            verdict, reasons = Verdict.ADVISORY, ["no trial was judged, which minJudged 0 allows"]
            if any(each.cell.expect_fail and each.status.judged for each in results):
                reasons = [known.ONLY_KNOWN]
        if shard is not None:
            reasons.append(f"this is only the view of {shard_names([shard], plan.shards)}; the gate decides")
        # One shard sees too few of the models to lay blame.
        blame = assign_blame(results, tier.gate or GateRules())[0] if shard is None else ()
        flaky = [merged.replaced(result) for result in results if merged.flaky(result)]
        verdicts[name] = TierVerdict(
            verdict,
            tuple(reasons),
            blame,
            tuple(each.trial for each in flaky),
            spend_of(results),
            warnings=tuple(warnings),
            fixed=tuple(each.trial for each in known.fixed(results, elsewhere[name])),
            regressed=drop.trials,
            stopped=stop,
            replaced=tuple(map(replaced_failure, flaky)),
        )
    return verdicts


def _ruled(
    plan: Plan,
    tier: PlannedTier,
    results: Sequence[TrialResult],
    elsewhere: Sequence[PlannedTrial],
    spared: int,
    *,
    blocked: bool,
) -> tuple[list[str], EarlyStop | None]:
    """A tier that stopped is held to the rules that even its best ending would break."""
    if not any(each.decided for each in results):
        return _broken_rules(tier, results, elsewhere, plan.shards, blocked=blocked, spared=spared), None
    from dynobox.gate.stopped import stopped

    found = stopped(plan, tier, results, elsewhere, spared)
    broken = _broken_rules(tier, found.results, found.unrun, plan.shards, blocked=blocked, spared=spared)
    return broken + found.reasons(explained=blocked or bool(broken)), found.stop


def _broken_rules(
    tier: PlannedTier,
    results: Sequence[TrialResult],
    elsewhere: Sequence[PlannedTrial],
    shards: int,
    *,
    blocked: bool,
    spared: int = 0,
) -> list[str]:
    rules = tier.gate or GateRules()
    gated = [result for result in results if not (result.cell.baseline or result.decided)]
    if blocked:  # the failed tier is the reason; the skips that follow from it add nothing
        gated = [result for result in gated if not (result.skip and result.skip.kind is SkipKind.NEEDS)]
    assumed = [_passing(trial) for trial in elsewhere if trial.cell.rated]
    excused = assign_blame([*gated, *assumed], rules)[1] if rules.block_on == "harness" else ()
    judged = [result for result in gated if result.status.judged]
    rated = [result for result in judged if result.cell.rated and result.trial not in excused]

    reasons = [*rule.unfinished(results, shards), *rule.critical(judged, shards)]
    seen = sum(map(counts_as_judged, gated)) + len(assumed) + stands_in(spared, gated, counts_as_judged)
    pooled = [] if blocked else list(rule.enough(seen, rules))
    if known.only_known(gated, elsewhere):
        pooled = []
    reasons += known.not_as_expected(gated, elsewhere)
    pooled += rule.own_rates([*rated, *assumed], shards)
    if rule.has_thresholds(rules):
        pooled += rule.thresholds([*rated, *assumed], rules, shards)
    else:
        reasons += rule.all_passed(rated, shards)
    if tier.gate:
        reasons += rule.skips(gated, rules, shards)
    hope = "even if the other shards pass"
    if any(each.decided for each in results):
        hope = f"even with the {counted(len(assumed), 'open trial')} counted as passed"
    return reasons + [f"{hope}, {each}" if assumed else each for each in pooled]


def _passing(trial: PlannedTrial) -> TrialResult:
    claims = tuple(Claim(planned, _HELD) for planned in trial.claims)
    return TrialResult(trial.id, trial.cell, trial.iteration, Status.PASSED, claims, shard=trial.shard)
