"""Decides, trial by trial, whether a tier's budget allows one more."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal

from dynobox.gate.spend import may_have_spent
from dynobox.plan.budgets import costs_money
from dynobox.records.events import Usage
from dynobox.records.money import dollars
from dynobox.records.plan import PlannedTrial, Skip
from dynobox.records.results import TrialResult
from dynobox.records.status import SkipKind

Column = tuple[str | None, str | None]  # harness and model


class Budget:
    """A trial is expected to cost as much as the dearest so far on its harness and model."""

    def __init__(self, limit: Decimal, earlier: Iterable[TrialResult] = ()) -> None:
        self._limit = limit
        self._spent = Decimal(0)
        self._dearest: dict[Column, Decimal] = {}
        self._per_token: dict[Column, Decimal] = {}
        # Tries of unknown cost, which are charged as soon as another trial shows what one may cost.
        self._cut_short: dict[Column, list[Usage | None]] = defaultdict(list)
        self._closed: str | None = None
        for result in earlier:
            self.charge(result, replaced=not result.status.judged)

    def must_wait(self, trial: PlannedTrial, running: Collection[PlannedTrial]) -> bool:
        """True when only the end of a running trial can tell whether this one fits."""
        flying = [each for each in running if costs_money(each)]
        if self._closed or not flying or not costs_money(trial):
            return False
        expected = [self._expected(each) for each in (trial, *flying)]
        return None in expected or self._spent + sum(filter(None, expected)) > self._limit

    def refusal(self, trial: PlannedTrial, count: int = 1) -> Skip | None:
        """Once it refuses it refuses all, so that cheap cells are not sampled more often than dear ones.

        `count` is how many start together.
        """
        if not costs_money(trial):
            return None
        if self._spent >= self._limit or self._spent + count * (self._expected(trial) or 0) > self._limit:
            self._closed = self._closed or (
                f"{dollars(self._spent)} of the budget of {dollars(self._limit)} is spent, "
                "and another trial would exceed it"
            )
        return Skip(SkipKind.BUDGET, self._closed) if self._closed else None

    def charge(self, result: TrialResult, *, replaced: bool = False) -> None:
        """Also for its earlier tries. One that is `replaced` will be run again."""
        key = (result.cell.harness, result.cell.model)
        self._cut_short[key] += (each.usage for each in result.earlier_tries)
        if may_have_spent(result) and (replaced or result.provider_down):
            self._cut_short[key].append(result.usage)
        elif may_have_spent(result) and not self._pay(key, result.usage, whole=True):
            self._closed = (
                self._closed or f"the cost of {result.trial} is unknown, so the budget cannot be kept"
            )
        self._cut_short[key] = [each for each in self._cut_short[key] if not self._pay(key, each)]

    def _pay(self, key: Column, usage: Usage | None, *, whole: bool = False) -> bool:
        """False when its cost is unknown, and there is nothing to go by."""
        cost = usage.cost_usd if usage else None
        tokens = usage.input_tokens + usage.output_tokens if usage else 0
        if cost and tokens:
            self._per_token[key] = max(cost / tokens, self._per_token.get(key, Decimal(0)))
        if cost is None and key in self._dearest:  # one that timed out may have used far more than any other
            cost = max(self._dearest[key], tokens * self._per_token.get(key, Decimal(0)))
        self._spent += cost or 0
        if cost and (whole or key in self._dearest):  # one that was refused says little about the next
            self._dearest[key] = max(cost, self._dearest.get(key, cost))
        return cost is not None

    def _expected(self, trial: PlannedTrial) -> Decimal | None:
        return self._dearest.get((trial.cell.harness, trial.cell.model))
