"""Each tier's table of scenarios by CLIs, for the terminal and the summary."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

from dynobox.frozen import frozen
from dynobox.records.plan import Cell, ScenarioRef
from dynobox.records.results import Outcome, TrialResult
from dynobox.records.status import Status
from dynobox.report import leniency, stops, things
from dynobox.report.digest import by_tier, tally
from dynobox.report.explain import place
from dynobox.report.standing import Standings, Tone
from dynobox.text import counted, duration, one_line

_MAX_COLUMNS = 24
_NEWS: tuple[Tone, ...] = ("bad", "warn", "flaky")
_ORDER: tuple[Tone, ...] = (*_NEWS, "expected", "good", "plain")


@frozen
class Mark:
    tone: Tone
    text: str


@frozen
class Table:
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, tuple[Mark | None, ...]], ...]
    left_out: str  # empty when the table is whole


def tables(outcome: Outcome, max_rows: int | None) -> Iterator[Table]:
    standings = Standings(outcome)
    for name, results in by_tier(outcome).items():
        rest = [result for result in results if not (result.unaffected or things.in_table(result))]
        if rest:
            yield _table(name, rest, max_rows, outcome, standings)


def _table(
    tier: str, results: list[TrialResult], max_rows: int | None, outcome: Outcome, standings: Standings
) -> Table:
    models = {result.cell.model for result in results} - {None}
    model = next(iter(models)) if len(models) == 1 else None  # said once, in the title
    grid: dict[ScenarioRef, dict[str, list[TrialResult]]] = {}
    columns: dict[str, None] = {}
    for result in results:
        column = _heading(result.cell, model)
        columns[column] = None
        grid.setdefault(result.cell.scenario, {}).setdefault(column, []).append(result)
    scenarios, kept = list(grid), list(columns)[:_MAX_COLUMNS]
    if max_rows is not None and len(scenarios) > max_rows:
        seen = {(standings.of(each).tone, each.cell.scenario) for each in results}
        scenarios = sorted(scenarios, key=lambda x: [(tone, x) not in seen for tone in _NEWS])[:max_rows]
    names = Counter(scenario.name for scenario in scenarios)
    timed = any(each.timed for each in outcome.plan.tiers if each.name == tier)

    def mark(own: list[TrialResult]) -> Mark:
        plain = _mark(own, standings)
        return _with_median(plain, own) if timed else plain

    rows = tuple(
        (
            one_line(each.name, 70) + (f" ({place(each.source)})" if names[each.name] > 1 else ""),
            tuple(mark(grid[each][x]) if x in grid[each] else None for x in kept),
        )
        for each in scenarios
    )
    cut = ((len(grid) - len(rows), "more scenario"), (len(columns) - len(kept), "more column"))
    left_out = " and ".join(counted(number, noun) for number, noun in cut if number)
    title = f"Tier {one_line(tier)}" + (f" (model {one_line(model)})" if model else "")
    if tier in outcome.tiers and outcome.tiers[tier].stopped:
        title += f", {stops.LABEL}"
    return Table(title, tuple(one_line(column, 70) for column in kept), rows, left_out)


def _heading(cell: Cell, shared_model: str | None) -> str:
    column = cell.column.replace(f" · {shared_model}", "", 1) if shared_model else cell.column
    return f"{column} (control)" if cell.baseline else column


def _mark(results: list[TrialResult], standings: Standings) -> Mark:
    """The trial that stands worst gives the cell its tone."""
    pairs = ((each, standings.of(each)) for each in results)
    worst, standing = min(pairs, key=lambda pair: _ORDER.index(pair[1].tone))
    tone, passed = standing.tone, sum(each.status is Status.PASSED for each in results)
    if all(each.status is Status.SKIPPED for each in results):
        kind = worst.skip.kind.value if worst.skip else "skipped"
        return Mark(tone, f"{standing.status} ({kind})" if tone == "bad" else kind)
    meant = tone == "expected" and all(each.status.failed for each in results)
    if meant or standing.status == leniency.FIXED:
        return Mark(tone, standing.status)
    if len(results) > 1:
        judged = sum(result.status.judged for result in results)
        parts = [f"{passed}/{judged}"] if judged else []
        parts += [tally(each for each in results if not each.status.judged)] if judged < len(results) else []
        return Mark(tone, ", ".join([*parts, "flaky"] if tone == "flaky" else parts))
    if worst.status is Status.ASSERTION_FAILED and worst.misses:
        return Mark(tone, f"{len(worst.misses)} of {counted(len(worst.claims), 'claim')} not met")
    return Mark(tone, duration(worst.duration_ms) if tone == "good" else standing.status)


def _with_median(mark: Mark, results: list[TrialResult]) -> Mark:
    """Of the command or agent alone, and of passes alone: a failure may have ended at any point."""
    passes = (each for each in results if each.status is Status.PASSED)
    times = [each.timing["harnessMs"] for each in passes if "harnessMs" in each.timing]
    if not times:
        return mark
    time = duration(round(median(times)))
    if len(results) == 1 and mark.tone == "good":
        return Mark(mark.tone, time)  # in place of the whole trial's
    return Mark(mark.tone, f"{mark.text}, median {time}")
