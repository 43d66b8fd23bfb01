"""Adds up tokens and cost. An unknown cost is counted as unknown, never as nothing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal

from dynobox.records.money import Spend
from dynobox.records.results import TrialResult, Try
from dynobox.records.status import Status


def may_have_spent(result: TrialResult) -> bool:
    started = result.usage is not None or "harnessMs" in result.timing or result.status is Status.MISSING
    return result.cell.live and started


def cost_of(result: TrialResult) -> Decimal | None:
    if not may_have_spent(result):
        return Decimal(0)
    return result.usage.cost_usd if result.usage else None


def tries_of(result: TrialResult) -> tuple[Try, ...]:
    """All that may have cost something, its own last."""
    own = [Try(result.ran_in, result.usage, result.duration_ms)] if may_have_spent(result) else []
    return (*result.earlier_tries, *own)


def in_place_of(result: TrialResult, replaced: Iterable[TrialResult]) -> TrialResult:
    """Adds what other results of its trial have cost. A try that several of them tell of counts once."""
    own = Counter(tries_of(result))
    known = own.copy()
    for each in replaced:
        known |= Counter(each.earlier_tries if each.status is Status.MISSING else tries_of(each))
    added = sorted((known - own).elements(), key=lambda each: (each.attempt, each.duration_ms))
    return replace(result, earlier_tries=(*added, *result.earlier_tries)) if added else result


def spend_of(results: Iterable[TrialResult]) -> Spend | None:
    """None when no live model was used."""
    live = [tries for result in results if (tries := tries_of(result))]
    if not live:
        return None
    usages = [each.usage for tries in live for each in tries if each.usage]
    known = sum((usage.cost_usd for usage in usages if usage.cost_usd), Decimal(0))
    unknown = sum(any(not each.usage or each.usage.cost_usd is None for each in tries) for tries in live)
    tokens_in = sum(each.input_tokens for each in usages)
    tokens_out = sum(each.output_tokens for each in usages)
    return Spend(len(live), tokens_in, tokens_out, known, unknown, None if unknown else known)
