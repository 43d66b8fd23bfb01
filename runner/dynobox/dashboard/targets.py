"""A target's section of the index: its headlines, its charts and its cells in trouble."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

from dynobox.dashboard.markup import Dot, Markup, chart, table, tag
from dynobox.dashboard.standing import Standing, standing
from dynobox.dashboard.trends import UNLOADED, Point
from dynobox.dashboard.words import cost_of, link_to, marked, rate_of, run_path, when
from dynobox.records.money import dollars
from dynobox.text import counted

CHARTED = 100
MAX_WORSE = 10


def section(every: Sequence[Point]) -> Iterator[Markup]:
    points = every[-CHARTED:]
    stands = standing(points)
    headlines = _headlines(stands, every[-1])
    yield tag("p", *_sources(stands, every[-1]), class_="note")
    rates, costs, flakes = zip(*(_dots(point, stands.usual) for point in points), strict=True)
    dearest = max(point.totals.known_usd for point in points) or Decimal(1)
    most = max(len(point.flaky) for point in points) or 1
    yield tag(
        "div",
        chart("Pass rate", headlines[0], rates, 1, ("0%", "100%")),
        chart("Cost", headlines[1], costs, float(dearest) or 1, ("$0", dollars(dearest))),
        chart("Flaky cells", headlines[2], flakes, most, ("0", str(most))),
        class_="charts",
    )
    if worse := [(x.cell.scenario, link_to(x.point.run), x.cell.column) for x in stands.worse[:MAX_WORSE]]:
        yield table(("Scenario", "Failed in", "Cell"), worse)
    latest = {cell.key: (cell, point.run) for point in points for cell in point.flaky}
    times = Counter(cell.key for point in points for cell in point.flaky)
    rows = []
    for key, number in times.most_common():
        cell, run = latest[key]
        rows.append((cell.scenario, counted(number, "run"), cell.column, link_to(run)))
    if rows:
        yield table(("Flaky scenario", "Flaky in", "Cell", "Last"), rows)


def _headlines(stands: Standing, last: Point) -> list[str]:
    """The pass rate, the cost and the flaky cells."""
    if stands.unloaded:
        return [tag("span", UNLOADED, class_="failed"), "–", "–"]
    rate = rate_of([stands.totals])
    if stands.worse:
        rate = tag(
            "span", f"was {rate}, but {counted(len(stands.worse), 'cell')} failed since", class_="failed"
        )
    elif not stands.whole:
        rate = tag("span", f"partial: {rate}", class_="failed" if stands.totals.failed else "limited")
    source = stands.whole or last
    return [rate, cost_of([source.totals]), _flaky(source)]


def _sources(stands: Standing, last: Point) -> Iterator[str]:
    """Which runs the headlines are of, and what came after them."""
    if stands.unloaded:
        yield from ("In the run of ", link_to(stands.unloaded.run), ", a file ")
        yield from (tag("b", UNLOADED, class_="failed"), ". ")
    elif stands.whole:
        yield from ("The last whole run: ", link_to(stands.whole.run), ". ")
    else:
        yield "No recent run was whole, so the pass rate is of each cell's latest result. "
    if last.partial not in ("", UNLOADED):
        figure = tag("span", rate_of([last.totals]), class_="failed" if last.totals.failed else "note")
        cost = f", {cost_of([last.totals])}" if last.totals.live_trials else ""
        yield from (
            "The latest run, ",
            link_to(last.run),
            f", is partial ({last.partial}): ",
            figure,
            f"{cost}.",
        )


def _flaky(point: Point) -> str:
    return counted(len(point.flaky), "cell") if point.totals.judged else "nothing judged"


def _dots(point: Point, usual: str) -> tuple[Dot, Dot, Dot]:
    totals, why = point.totals, point.partial
    judged = totals.judged
    priced = not totals.unknown_cost or totals.unknown_cost < totals.live_trials
    place = when(point.run), run_path(point.run)

    def dot(value: float | None, words: str, *, partial: bool = False) -> Dot:
        if why == UNLOADED:  # a gap in the line: the figure before it no longer holds
            return Dot(None, UNLOADED, *place)
        return Dot(value, marked(words, why), *place, partial or bool(why), why not in ("", usual))

    return (
        dot(totals.passed / judged if judged else None, rate_of([totals])),
        dot(
            float(totals.known_usd) if priced else None, cost_of([totals]), partial=bool(totals.unknown_cost)
        ),
        dot(len(point.flaky) if judged else None, _flaky(point), partial=bool(point.run.cells_left_out)),
    )
