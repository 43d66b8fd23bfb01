"""A comparison in words, for the terminal and the summary."""

import statistics
from collections.abc import Iterator, Sequence

from dynobox.gate.comparison import Comparison, Difference, Incomparable, against_controls, compare
from dynobox.gate.spend import spend_of
from dynobox.records.money import dollars
from dynobox.records.results import Outcome, TrialResult
from dynobox.report import digest, stops
from dynobox.text import counted, duration


def row(found: Difference) -> tuple[str, str, str, str, str]:
    """Name, A, B, the difference with its interval, and the verdict."""
    passed_a, total_a, passed_b, total_b = found.counts
    low, high, change = (
        round(100 * each) for each in (*found.interval, passed_b / total_b - passed_a / total_a)
    )
    points = f"{change:+} points (95% CI {low:+} to {high:+})"
    return found.name, f"{passed_a}/{total_a}", f"{passed_b}/{total_b}", points, found.verdict


def sampled(found: Comparison) -> bool:
    """Without a live model, the counts are all there is to say."""
    return any(each.cell.live for each in (*found.a, *found.b))


def resources(found: Comparison) -> list[tuple[str, str, str]]:
    return [
        ("median time of a trial", _time(found.a), _time(found.b)),
        ("mean cost of a trial", _cost(found.a), _cost(found.b)),
    ]


def _time(results: Sequence[TrialResult]) -> str:
    return duration(statistics.median_high(result.duration_ms for result in results))


def _cost(results: Sequence[TrialResult]) -> str:
    if (spend := spend_of(results)) is None:
        return "no live model"
    return "unknown" if spend.cost_usd is None else dollars(spend.cost_usd / spend.trials)


def with_controls(outcome: Outcome) -> Iterator[tuple[str, Comparison | None]]:
    """For each tier with a `baseline` variant: does each other variant help? One shard sees too little."""
    for tier, results in digest.by_tier(outcome).items() if outcome.shard is None else ():
        label = f" ({stops.LABEL})" if any(each.decided for each in results) else ""
        for control, name, a, b in against_controls(results):
            title = f"{tier}: {name} against {control}{label}"
            try:
                found = compare(a, b)
            except Incomparable as error:
                yield f"{title}: not compared, since {error}", None
                continue
            _, before, after, points, verdict = row(found.overall)
            if not sampled(found):
                yield f"{title}: {after} passed against {before}", found
                continue
            clear = [each for each in found.claims if each.verdict in ("better", "worse")]
            claims = f"; {counted(len(clear), 'claim')} changed clearly" if clear else ""
            yield f"{title}: {verdict}, {after} passed against {before}, {points}{claims}", found
