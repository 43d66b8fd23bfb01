"""The pages: an index with each target over time, and one page for each run."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC
from decimal import Decimal
from pathlib import Path

from dynobox.dashboard.archive import History
from dynobox.dashboard.markup import Dot, Markup, chart, page, table, tag
from dynobox.dashboard.summary import SavedCell, SavedRun, SavedTarget
from dynobox.dashboard.trends import UNLOADED, Point, shards_in, trends
from dynobox.records.money import dollars
from dynobox.report.figures import rate
from dynobox.report.stops import LABEL
from dynobox.store.files import write_text
from dynobox.text import counted, duration

CHARTED = 100
Totals = Sequence[SavedTarget]


def write_site(history: History, out: Path) -> None:
    parts = _parts(trends(history.runs))
    pages = {run_path(run): run_page(run, parts.get(run.id)) for run in history.runs}
    for name, text in {**pages, "index.html": index_page(history), ".nojekyll": ""}.items():
        write_text(out / name, text)
    # A run that was taken out of the folder must not stay published.
    for file in out.glob("runs/*.html"):
        if re.fullmatch(r"[0-9a-f]{16}", file.stem) and f"runs/{file.name}" not in pages:
            file.unlink()


def run_path(run: SavedRun) -> str:
    return f"runs/{run.id}.html"


def error_page(why: str, depth: int) -> str:
    """`depth` is the number of folders in its address. The link is relative, so it holds behind a proxy."""
    return page(why.capitalize(), tag("p", tag("a", "All runs", href="../" * depth + "index.html")))


def page_of(history: History, run_id: str) -> str | None:
    run_id = history.aliases.get(run_id, run_id)
    run = next((each for each in history.runs if each.id == run_id), None)
    return run_page(run, _parts(trends(history.runs)).get(run_id)) if run else None


def index_page(history: History) -> str:
    legend = "Times are UTC. A hollow point rests on only a part of its target, and ? is not known."
    body = [tag("p", f"{counted(len(history.runs), 'run')}. {legend}", class_="note")]
    if history.damaged:
        names = (tag("li", name) for name, _ in history.damaged)
        body += [tag("p", "Left out, because they could not be read:", class_="failed"), tag("ul", *names)]
    targets = trends(history.runs)
    parts = _parts(targets)
    for name, points in targets.items():
        body.append(tag("section", tag("h2", name), *_target(points)))
    rows = (
        (
            _link(run),
            _verdict(run, parts.get(run.id, {})),
            _rate(run.targets),
            _cost(run.targets),
            run.commit[:10] + ("-dirty" if run.commit.endswith("-dirty") else ""),
            run.name,
        )
        for run in reversed(history.runs)
    )
    body += [tag("h2", "Runs"), table(("Started", "Verdict", "Pass rate", "Cost", "Commit", "Name"), rows)]
    return page("Saved runs", *body)


def run_page(run: SavedRun, parts: Mapping[str, str] | None = None) -> str:
    """`parts` says why each target is partial, where other runs help to tell."""
    parts = _parts(trends([run])).get(run.id, {}) if parts is None else parts
    facts = (
        run.name,
        run.commit and f"commit {run.commit}",
        f"dynobox {run.runner}",
        duration(run.duration_ms) if run.duration_ms else "",
    )
    targets = [
        (each.name, _marked(_rate([each]), parts.get(each.name, "")), _cost([each])) for each in run.targets
    ]
    absent = sorted(parts.keys() - {each.name for each in run.targets})
    targets += [(name, tag("span", parts[name], class_="failed"), "") for name in absent]
    cells = ((each.scenario, _trials(each), each.target, each.column, each.cause) for each in run.cells)
    left_out = f"Left out to keep the summary small: {counted(run.cells_left_out, 'cell')}."
    return page(
        f"Run of {_when(run)} UTC",
        tag("p", tag("a", "All runs", href="../index.html")),
        tag("p", _verdict(run, parts), *(f" · {each}" for each in facts if each)),
        tag("ul", *(tag("li", each) for each in run.reasons)),
        table(("Target", "Pass rate", "Cost"), targets),
        tag("h2", "Cells"),
        table(("Scenario", "Trials", "Target", "Cell", "Cause"), cells),
        tag("p", left_out) if run.cells_left_out else "",
    )


def _parts(targets: Mapping[str, Sequence[Point]]) -> dict[str, dict[str, str]]:
    """By run and target, why it is partial."""
    parts: dict[str, dict[str, str]] = {}
    for name, points in targets.items():
        for point in points:
            parts.setdefault(point.run.id, {}).update({name: point.partial} if point.partial else {})
    return parts


def _target(every: Sequence[Point]) -> Iterator[Markup]:
    points, last = every[-CHARTED:], every[-1]
    whole = next((each for each in reversed(every) if not each.partial), None)
    if last.partial == UNLOADED:
        headlines = [tag("span", UNLOADED, class_="failed"), "–", "–"]
    else:
        headlines = [each.words for each in _dots(whole)] if whole else ["no whole run", "–", "–"]
    yield tag("p", *_standing(whole, last), class_="note")
    rates, costs, flakes = zip(*map(_dots, points), strict=True)
    dearest = max(point.totals.known_usd for point in points) or Decimal(1)
    most = max(len(point.flaky) for point in points) or 1
    yield tag(
        "div",
        chart("Pass rate", headlines[0], rates, 1, ("0%", "100%")),
        chart("Cost", headlines[1], costs, float(dearest) or 1, ("$0", dollars(dearest))),
        chart("Flaky cells", headlines[2], flakes, most, ("0", str(most))),
        class_="charts",
    )
    latest = {cell.key: (cell, point.run) for point in points for cell in point.flaky}
    times = Counter(cell.key for point in points for cell in point.flaky)
    rows = []
    for key, number in times.most_common():
        cell, run = latest[key]
        rows.append((cell.scenario, counted(number, "run"), cell.column, _link(run)))
    if rows:
        yield table(("Flaky scenario", "Flaky in", "Cell", "Last"), rows)


def _standing(whole: Point | None, last: Point) -> Iterator[str]:
    """Which run the headlines are of, and what came after it."""
    if whole:
        yield from ("The last whole run: ", _link(whole.run), ". ")
    if last.partial == UNLOADED:
        yield from (
            "In the latest run, ",
            _link(last.run),
            ", a file ",
            tag("b", UNLOADED, class_="failed"),
            ".",
        )
    elif last.partial:
        figure = tag("span", _rate([last.totals]), class_="failed" if last.totals.failed else "note")
        cost = f", {_cost([last.totals])}" if last.totals.live_trials else ""
        yield from (
            "The latest run, ",
            _link(last.run),
            f", is partial ({last.partial}): ",
            figure,
            f"{cost}.",
        )


def _dots(point: Point) -> tuple[Dot, Dot, Dot]:
    totals, why = point.totals, point.partial
    judged = totals.passed + totals.failed
    priced = not totals.unknown_cost or totals.unknown_cost < totals.live_trials
    flaky = counted(len(point.flaky), "cell") if judged else "nothing judged"

    def dot(value: float | None, words: str, *, partial: bool = False) -> Dot:
        place = _when(point.run), run_path(point.run)
        if why == UNLOADED:  # a gap in the line: the figure before it no longer holds
            return Dot(None, UNLOADED, *place)
        return Dot(value, _marked(words, why), *place, partial, bool(why))

    return (
        dot(totals.passed / judged if judged else None, _rate([totals])),
        dot(float(totals.known_usd) if priced else None, _cost([totals]), partial=bool(totals.unknown_cost)),
        dot(len(point.flaky) if judged else None, flaky, partial=bool(point.run.cells_left_out)),
    )


def _marked(words: str, why: str) -> str:
    return f"{words} (partial: {why})" if why else words


def _link(run: SavedRun) -> Markup:
    return tag("a", _when(run), href=run_path(run))


def _when(run: SavedRun) -> str:
    return run.at.astimezone(UTC).strftime("%Y-%m-%d %H:%M")


def _verdict(run: SavedRun, parts: Mapping[str, str]) -> Markup:
    """Only the pass of a whole, gated run is green."""
    if shards := shards_in(run):
        limit = shards
    elif any(each.unaffected for each in run.targets):
        limit = "only what changed"
    elif run.partial:
        limit = "partial run"
    elif parts:
        limit = f"partial: {min(parts.values())}"
    elif run.shard is not None:
        limit = f"{counted(run.shards or 1, 'shard')}, not gated"
    elif run.scope and run.scope.flags:
        limit = run.scope.flags
    else:
        return tag("b", run.verdict, class_=run.verdict)
    return tag("span", f"{run.verdict} ({limit})", class_="failed" if run.verdict == "failed" else "limited")


def _rate(totals: Totals) -> str:
    passed, judged = sum(t.passed for t in totals), sum(t.passed + t.failed for t in totals)
    spared, lost = sum(t.unaffected for t in totals), sum(t.lost for t in totals)
    rest = {"skipped": sum(t.skipped for t in totals) - spared, "unaffected": spared, "unfinished": lost}
    words = rate(passed, judged)[0] if judged else "nothing judged"
    words += f", {LABEL}" if any(t.stopped for t in totals) else ""
    return ", ".join((words, *(f"{number:,} {word}" for word, number in rest.items() if number)))


def _cost(totals: Totals) -> str:
    live, unknown = sum(t.live_trials for t in totals), sum(t.unknown_cost for t in totals)
    known = dollars(sum((t.known_usd for t in totals), Decimal(0)))
    if not unknown:
        return known if live else "no live model"
    return "unknown" if unknown >= live else f"at least {known} (unknown for {counted(unknown, 'trial')})"


def _trials(cell: SavedCell) -> Markup:
    counts = {"passed": cell.passed, "failed": cell.failed, "skipped": cell.skipped, "unfinished": cell.lost}
    words = [f"{number:,} {word}" for word, number in counts.items() if number]
    marks = (("after a re-run", cell.retried), ("control", cell.control), (LABEL, cell.stopped))
    words += [word for word, holds in marks if holds]
    colour = "failed" if cell.failed or cell.lost else "passed" if cell.passed else "note"
    return tag("span", ", ".join(words), class_="note" if cell.control else colour)
