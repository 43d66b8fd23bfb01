"""Decides, trial by trial, whether `stopEarly` or `--fail-fast` leaves out the rest."""

from collections.abc import Sequence
from dataclasses import replace

from dynobox.gate.certainty import Outlook
from dynobox.gate.rules import has_thresholds
from dynobox.gate.spared import spared_counts
from dynobox.records.plan import Filters, Plan, PlannedTier, PlannedTrial, Skip
from dynobox.records.results import TrialResult, grouped
from dynobox.records.status import SkipKind, Verdict


class EarlyStops:
    """It hears only this shard's results, so the trials of the others stay open."""

    def __init__(self, plan: Plan, earlier: Sequence[TrialResult], attempt: int, *, fail_fast: bool) -> None:
        self._fail_fast = fail_fast
        self._stopping = {tier.name for tier in plan.tiers if tier.stop_early}
        self._outlooks: dict[str, Outlook] = {}
        self._tier_skips: dict[str, Skip] = {}
        self._run_skip: Skip | None = None
        if plan.problems:
            self._red("a file did not load")
        trials = grouped(plan.trials, lambda each: each.cell.tier)
        results, spared = grouped(earlier, lambda each: each.cell.tier), spared_counts(plan)
        filters = plan.request.filters
        narrowed = filters != Filters(tiers=filters.tiers) or plan.request.path != "."
        for tier in plan.tiers:
            if tier.gate and not tier.not_run and (fail_fast or tier.stop_early):
                name, rules = tier.name, tier.gate
                own, others = trials.get(name, []), spared.get(name, 0)
                # Whoever repeats one trial wants to see it, although it cannot meet minJudged.
                too_few = (
                    narrowed and sum(x.cell.rated and not x.skip for x in own) + others < rules.min_judged
                )
                rules = replace(rules, min_judged=0) if too_few else rules
                outlook = self._outlooks[name] = Outlook(rules, own, results.get(name, ()), others)
                # The gate may count an earlier attempt's failures, which are not known here.
                outlook.may_win &= not too_few and (attempt == 1 or rules.allow_flaky)
                self._review(name)

    def in_order(self, tier: PlannedTier, trials: Sequence[PlannedTrial]) -> Sequence[PlannedTrial]:
        """No tier is won while a known failure is open, so those come first where a win could save trials."""
        if tier.stop_early and tier.gate and has_thresholds(tier.gate) and trials:
            may_win = self._outlooks[tier.name].may_win
            return sorted(trials, key=lambda trial: not (may_win and trial.cell.expect_fail))
        return trials

    def add(self, result: TrialResult) -> None:
        if outlook := self._outlooks.get(result.cell.tier):
            outlook.add(result)
            self._review(result.cell.tier)

    def failed(self, tier: str) -> None:
        self._red(f"the tier '{tier}' fails")

    def refusal(self, trial: PlannedTrial) -> Skip | None:
        return self._tier_skips.get(trial.cell.tier) or self._run_skip

    def _review(self, tier: str) -> None:
        verdict = self._outlooks[tier].verdict
        if verdict is Verdict.FAILED:
            self.failed(tier)
        if verdict and tier in self._stopping:
            ends = "fails" if verdict is Verdict.FAILED else "passes"
            self._tier_skips[tier] = Skip(SkipKind.DECIDED, f"its tier {ends}, however this trial would end")

    def _red(self, why: str) -> None:
        if self._fail_fast and not self._run_skip:
            self._run_skip = Skip(
                SkipKind.DECIDED, f"--fail-fast stopped the run, since {why}", fail_fast=True
            )
