"""What a tier that stopped early had decided, after how many trials, and what that saved."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from dynobox.gate.spend import cost_of
from dynobox.records.money import dollars
from dynobox.records.results import EarlyStop, Outcome, TrialResult, grouped
from dynobox.report.explain import examples
from dynobox.text import counted, duration, one_line

LABEL = "stopped early"
_WHY = {
    "won": "when no result could make it fail",
    "lost": "when no result could make it pass",
    "fail-fast": "when --fail-fast ended the run",
    "unconfirmed": "on grounds that the gate cannot confirm",
}


def notes(outcome: Outcome) -> list[tuple[str, str]]:
    """One for each such tier, with some of the trials that it left out."""
    stopped = {name: tier.stopped for name, tier in outcome.tiers.items() if tier.stopped}
    results = grouped((each for each in outcome.results if each.cell.tier in stopped), lambda x: x.cell.tier)
    return [_note(name, stopped[name], own) for name, own in results.items()]


def _note(tier: str, stop: EarlyStop, results: Sequence[TrialResult]) -> tuple[str, str]:
    left = [each for each in results if each.decided]
    judged = [each for each in results if each.status.judged]
    time = _estimate(judged, left, lambda each: Decimal(each.duration_ms))
    paid = _estimate([x for x in judged if x.cell.live], [x for x in left if x.cell.live], cost_of)
    amounts = [f"{duration(int(time))} of trial time" if time else "", dollars(paid) if paid else ""]
    about = f" (about {' and '.join(filter(None, amounts))})" if any(amounts) else ""
    when = f"after {counted(stop.judged, 'judged trial')}" if stop.judged else "with no trial judged"
    text = (
        f"decided: the tier '{one_line(tier)}' {LABEL} {when}, "
        f"{_WHY[stop.why]}; that saved {counted(stop.skipped, 'trial')}{about}"
    )
    return text, examples(left)


def _estimate(
    judged: Sequence[TrialResult],
    left: Sequence[TrialResult],
    amount: Callable[[TrialResult], Decimal | None],
) -> Decimal | None:
    """Each trial that was left out counts as its cell's mean, or else its tier's."""
    known = [(each.cell, value) for each in judged if (value := amount(each)) is not None]
    if not known:
        return None
    overall = sum(value for _, value in known) / Decimal(len(known))
    cells = grouped(known, lambda pair: pair[0])
    means = {cell: sum(value for _, value in own) / Decimal(len(own)) for cell, own in cells.items()}
    return sum((means.get(each.cell, overall) for each in left), Decimal(0))
