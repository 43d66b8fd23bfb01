"""Prices, and what trials have cost."""

from decimal import Decimal

from dynobox.frozen import frozen
from dynobox.records.events import Usage


@frozen
class Spend:
    """The sum over live trials whose agent started."""

    trials: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    known_usd: Decimal = Decimal(0)  # a lower bound while `unknown` is not 0
    unknown: int = 0  # trials whose cost is not known
    cost_usd: Decimal | None = None  # set only when every trial's cost is known


def priced(usage: Usage, per_million_in: Decimal, per_million_out: Decimal) -> Decimal:
    return (usage.input_tokens * per_million_in + usage.output_tokens * per_million_out) / 1_000_000


def dollars(amount: Decimal) -> str:
    """Never rounds a cost to nothing."""
    if 0 < amount < Decimal("0.0001"):
        return "<$0.0001"
    return (
        f"${amount:,.4f}" if 0 < amount < Decimal("0.1") and amount != round(amount, 2) else f"${amount:,.2f}"
    )
