"""Whether a tier's verdict is the same however its open trials end.

An open trial may pass, fail any of its claims, or fail in set-up or in the harness. The rules of `rules.py`
are applied to running sums, so that a run can ask after every trial.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from dynobox.frozen import frozen
from dynobox.gate.excuses import excusable
from dynobox.gate.rules import counts_as_judged, has_thresholds
from dynobox.gate.skips import forbidden_skip
from dynobox.gate.spared import stands_in
from dynobox.records.plan import Cell, GateRules, PlannedTrial
from dynobox.records.results import TrialResult, grouped, unjudged
from dynobox.records.status import Status, Verdict

_ZERO = Fraction(0)


@frozen
class _Sum:
    """What some trials add to the figures that a gate reads."""

    trials: int = 0
    passed: int = 0
    weight: Fraction = _ZERO
    surplus: Fraction = _ZERO  # the weight earned, less that which minScore asks for
    short_cells: int = 0  # those below minCellPassRate

    def plus(self, other: "_Sum", times: int = 1) -> "_Sum":
        return _Sum(
            self.trials + times * other.trials,
            self.passed + times * other.passed,
            self.weight + times * other.weight,
            self.surplus + times * other.surplus,
            self.short_cells + times * other.short_cells,
        )


class _Tally:
    """One cell."""

    def __init__(self, trials: Sequence[PlannedTrial], rules: GateRules) -> None:
        cell = trials[0].cell
        self.pooled = cell.min_cell_pass_rate is None
        self._min_score = Fraction(rules.min_score or 0)
        self._floor = Fraction((rules.min_cell_pass_rate if self.pooled else cell.min_cell_pass_rate) or 0)
        self._counted = self._excusable = _Sum()
        self.open = len(trials)
        weights = [(Fraction(claim.weight) * self.pooled, claim.critical) for claim in trials[0].claims]
        self.weight = sum((weight for weight, _ in weights), _ZERO)
        # The least that a failure can cost without failing the tier by itself.
        self.slip = min((weight for weight, critical in weights if not critical), default=None)
        # While it holds, `blockOn: harness` may yet excuse the other models by this one.
        self.flawless = rules.block_on == "harness" and cell.live

    def add(self, result: TrialResult) -> None:
        passed = result.status is Status.PASSED
        self.open -= 1
        self.flawless &= passed
        if excusable(result):
            self._excusable = self._excusable.plus(self._one(False, result.score))
        elif result.status.judged:
            self._counted = self._counted.plus(self._one(passed, result.score if passed else _ZERO))

    def ending(self, *, passing: bool, excused: bool) -> _Sum:
        """If its open trials all pass, or all fail in the harness."""
        total = self._counted.plus(self._one(passing, Fraction(passing)), self.open)
        total = total if excused else total.plus(self._excusable)
        short = int(total.passed < self._floor * total.trials)
        return replace(total if self.pooled else _Sum(), short_cells=short)

    def _one(self, passed: bool, score: Fraction | None) -> _Sum:
        return _Sum(1, int(passed), self.weight, self.weight * ((score or 0) - self._min_score))


def _together(models: Iterable[_Tally], *, passing: bool, excused: bool) -> _Sum:
    total = _Sum()
    for each in models:
        total = total.plus(each.ending(passing=passing, excused=excused))
    return total


def _best(models: Sequence[_Tally]) -> _Sum:
    """Each figure at its highest, for cells that differ only in their model."""
    flawless = [each for each in models if each.flawless]
    best = _together(models, passing=True, excused=bool(flawless))
    if flawless and all(each.open and each.slip is not None for each in flawless):
        # An excused failure may have had a good score, which counts again once every model has slipped.
        other = _together(models, passing=True, excused=False)
        surplus = other.surplus - sum(each.slip or 0 for each in flawless)
        return replace(best, surplus=max(best.surplus, surplus), weight=other.weight)
    return best


def _worst(models: Sequence[_Tally]) -> _Sum:
    """Each figure at its lowest."""
    flawless = [each for each in models if each.flawless]
    worst = _together(models, passing=False, excused=any(not each.open for each in flawless))
    if flawless:
        # Likewise, a model that passes to the end takes the others' failed claims out of the score.
        other = _together(models, passing=False, excused=True)
        gain = min(each.open * each.weight for each in flawless)
        weight = other.weight - sum(each.open * each.weight for each in models) + gain
        return replace(worst, surplus=min(worst.surplus, other.surplus + gain), weight=weight)
    return worst


class _Known:
    """The cells under `expectFail`. Each open trial could still fail the tier, if only in set-up."""

    def __init__(self, trials: Iterable[PlannedTrial]) -> None:
        self.open = {trial.id: trial.cell for trial in trials}
        self._left = Counter(self.open.values())
        self._passed, self._failed = set[Cell](), set[Cell]()

    @property
    def tried(self) -> bool:
        """Some trial was judged, or may be."""
        return bool(self.open or self._passed or self._failed)

    def loses(self, result: TrialResult) -> bool:
        cell = self.open.pop(result.trial)
        self._left[cell] -= 1
        if result.status.judged:
            (self._failed if result.status.failed else self._passed).add(cell)
        fixed = not self._left[cell] and cell in self._passed and cell not in self._failed
        return fixed or (result.status.failed and not result.failed_as_expected)


class Outlook:
    """Of one gated tier. `trials` are those of every shard, and `spared` counts as in `spared.py`."""

    def __init__(
        self,
        rules: GateRules,
        trials: Sequence[PlannedTrial],
        results: Iterable[TrialResult] = (),
        spared: int = 0,
    ) -> None:
        self._rules, self._spared = rules, spared
        self.may_win = not rules.no_regression and not any(
            claim.critical for trial in trials for claim in trial.claims
        )
        groups: dict[Cell, list[_Tally]] = defaultdict(list)
        self._open: dict[str, tuple[_Tally, list[_Tally]]] = {}
        for cell, own in grouped((each for each in trials if each.cell.rated), lambda x: x.cell).items():
            tally = _Tally(own, rules)
            models = groups[replace(cell, model=None, min_cell_pass_rate=None) if tally.flawless else cell]
            models.append(tally)
            self._open |= {trial.id: (tally, models) for trial in own}
        self._known = _Known(trial for trial in trials if trial.cell.expect_fail)
        self._only_known = not groups
        # Trials without weight cannot meet minScore, unless a model outside the pool excuses them all.
        self._may_empty = any(x.flawless and not x.pooled for own in groups.values() for x in own)
        self._judged, self._broken = 0, False
        self._best = self._worst = _Sum()
        planned = (unjudged(each, Status.SKIPPED, skip=each.skip) for each in trials if each.skip)
        for result in (*results, *planned):
            self._settle(result)
        for models in groups.values():
            self._count(models, 1)

    def add(self, result: TrialResult) -> None:
        models = self._open[result.trial][1] if result.trial in self._open else []
        self._count(models, -1)
        self._settle(result)
        self._count(models, 1)

    @property
    def verdict(self) -> Verdict | None:
        """None while it is open."""
        seen, least = self._judged + self._spared, self._rules.min_judged
        too_few = seen + len(self._open) < least and not (self._only_known and self._known.tried)
        weighed = not (self._open and self._may_empty)
        if self._broken or too_few or not self._meets(self._best, weighed=weighed):
            return Verdict.FAILED
        # minJudged asks for trials that were seen, so the open ones do not count towards it here.
        enough = self._judged and seen >= least and not self._known.open
        return Verdict.PASSED if self.may_win and enough and self._meets(self._worst) else None

    def _settle(self, result: TrialResult) -> None:
        """A trial that was lost, interrupted or left out stays open, and a control was never so."""
        if not (result.status.judged or (result.status is Status.SKIPPED and not result.decided)):
            return
        if result.trial in self._open:
            self._open.pop(result.trial)[0].add(result)
        elif result.trial in self._known.open:
            self._broken |= self._known.loses(result)
        else:
            return
        self._judged += counts_as_judged(result)
        self._spared = stands_in(self._spared, [result], counts_as_judged)
        self._broken |= bool(result.critical_misses) or forbidden_skip(result, self._rules)

    def _count(self, models: Sequence[_Tally], times: int) -> None:
        self._best = self._best.plus(_best(models), times)
        self._worst = self._worst.plus(_worst(models), times)

    def _meets(self, total: _Sum, *, weighed: bool = True) -> bool:
        rules = self._rules
        floor = Fraction(rules.min_pass_rate or 0) if has_thresholds(rules) else 1
        if weighed and rules.min_score is not None and total.trials and not total.weight:
            return False
        return total.passed >= floor * total.trials and not total.short_cells and total.surplus >= 0
