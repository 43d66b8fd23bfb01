"""Divides a tier's budget among its shards and cells."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import ROUND_DOWN, Decimal
from itertools import zip_longest

from dynobox.records.plan import PlannedTrial
from dynobox.suite.keys.scenario import Scenario


def costs_money(trial: PlannedTrial) -> bool:
    return trial.cell.live and not trial.skip


def may_ask_a_model(trial: PlannedTrial, real: Scenario) -> bool:
    """`real` is its scenario for its cell. A command that is handed the user's keys may ask one too."""
    keyed = real.run and (real.requires.env or real.pass_env or real.home == "inherit")
    return bool(trial.live or keyed)


def shares(budget: Decimal, trials: Iterable[PlannedTrial], shards: int) -> tuple[Decimal, ...]:
    """In proportion to each shard's live trials, rounded down so that the sum is never more."""
    counts = Counter(trial.shard for trial in trials if costs_money(trial))
    exact = (budget * counts[shard] / max(counts.total(), 1) for shard in range(1, shards + 1))
    return tuple(share.quantize(Decimal("0.000001"), ROUND_DOWN) for share in exact)


def evenly(trials: Sequence[PlannedTrial], shard: int) -> list[PlannedTrial]:
    """Takes turns between the matrix's columns. Each shard starts with another, as it may afford few."""
    columns: dict[str, list[PlannedTrial]] = defaultdict(list)
    for trial in trials:
        columns[trial.cell.column].append(trial)
    queues = list(columns.values())
    start = (shard - 1) % max(len(queues), 1)
    return [trial for turn in zip_longest(*queues[start:], *queues[:start]) for trial in turn if trial]
