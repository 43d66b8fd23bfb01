"""A comparison in words, for the terminal and the summary."""

import statistics
from collections.abc import Iterator, Sequence

from dynobox.gate.comparison import Comparison, Difference, Incomparable, against_controls, compare
from dynobox.gate.spend import spend_of
from dynobox.records.money import dollars
from dynobox.records.results import Outcome, TrialResult, grouped
from dynobox.report import digest, stops
from dynobox.text import counted, duration, first_few, one_line

Row = tuple[str, str, str, str, str]  # name, A, B, the difference, and what B is


def rows(found: Comparison) -> list[Row]:
    """All trials, each claim, then time and cost."""
    live = sampled(found)
    return [
        *(_row(each, live) for each in (found.overall, *found.claims)),
        ("median time of a trial", _time(found.a), _time(found.b), "", ""),
        ("mean cost of a trial", _cost(found.a), _cost(found.b), "", ""),
    ]


def _row(found: Difference, live: bool) -> Row:
    passed_a, total_a, passed_b, total_b = found.counts
    change = passed_b / total_b - passed_a / total_a
    points = f"{round(100 * change):+} points"
    verdict = "better" if change > 0 else "worse" if change else "the same"
    if live:
        low, high = (round(100 * each) for each in found.interval)
        points, verdict = f"{points} (95% CI {low:+} to {high:+})", found.verdict
    return found.name, f"{passed_a}/{total_a}", f"{passed_b}/{total_b}", points, verdict


def sampled(found: Comparison) -> bool:
    """Without a live model, the counts are all there is to say."""
    return any(each.cell.live for each in (*found.a, *found.b))


def _time(results: Sequence[TrialResult]) -> str:
    return duration(statistics.median_high(result.duration_ms for result in results))


def _cost(results: Sequence[TrialResult]) -> str:
    if (spend := spend_of(results)) is None:
        return "no live model"
    return "unknown" if spend.cost_usd is None else dollars(spend.cost_usd / spend.trials)


def _unbroken(found: Comparison) -> str:
    """A scenario that passes without the variant shows nothing about it."""
    by_scenario = grouped(found.a, lambda each: each.cell.scenario)
    names = [one_line(x.name, 70) for x, own in by_scenario.items() if not any(each.red for each in own)]
    return f"; the control never failed in: {first_few(names, len(names))}" if names else ""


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
            _, before, after, points, verdict = _row(found.overall, sampled(found))
            idle = _unbroken(found)
            if not sampled(found):
                yield f"{title}: {after} passed against {before}{idle}", found
                continue
            clear = [each for each in found.claims if each.verdict in ("better", "worse")]
            claims = f"; {counted(len(clear), 'claim')} changed clearly" if clear else ""
            yield (
                f"{title}: {verdict}, {after} passed against {before}, {points}{claims}{idle}",
                found,
            )
