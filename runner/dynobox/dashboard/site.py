"""The pages: an index with each target over time, and one page for each run."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC
from decimal import Decimal
from pathlib import Path

from dynobox.dashboard.archive import History
from dynobox.dashboard.markup import Dot, Markup, chart, page, table, tag
from dynobox.dashboard.summary import SavedCell, SavedRun, SavedTarget
from dynobox.frozen import frozen
from dynobox.records.money import dollars
from dynobox.report.figures import rate
from dynobox.report.stops import LABEL
from dynobox.store.files import write_text
from dynobox.text import counted, duration

CHARTED = 100
Totals = Sequence[SavedTarget]


@frozen
class Point:
    run: SavedRun
    totals: SavedTarget
    flaky: Sequence[SavedCell]


def trends(runs: Sequence[SavedRun]) -> dict[str, list[Point]]:
    """Each target's figures, run by run. `runs` come oldest first."""
    points = defaultdict(list)
    last: dict[tuple[str, str, str], bool] = {}
    for run in (each for each in runs if not each.partial):  # its cells are no sample of the suite
        flaky = defaultdict(list)
        committed = bool(run.commit) and not run.commit.endswith("-dirty")
        for cell in (each for each in run.cells if not each.control and (each.passed or each.failed)):
            same, green = (run.commit, run.plan, cell.key), not cell.failed
            # Where the last run was itself mixed, it has been counted, and this one shows nothing new.
            flipped = committed and last.pop(same, green) != green
            mixed = bool(cell.passed and (cell.failed or cell.retried))
            if mixed or flipped:
                flaky[cell.target].append(cell)
            if not mixed:
                last[same] = green
        for totals in run.targets:
            points[totals.name].append(Point(run, totals, flaky[totals.name]))
    return dict(sorted(points.items()))


def write_site(history: History, out: Path) -> None:
    pages = {run_path(run): run_page(run) for run in history.runs}
    for name, text in {**pages, "index.html": index_page(history), ".nojekyll": ""}.items():
        write_text(out / name, text)
    # A run that was taken out of the folder must not stay published.
    for file in out.glob("runs/*.html"):
        if re.fullmatch(r"[0-9a-f]{16}", file.stem) and f"runs/{file.name}" not in pages:
            file.unlink()


def run_path(run: SavedRun) -> str:
    return f"runs/{run.id}.html"


def index_page(history: History) -> str:
    legend = "Times are UTC. A hollow point rests on part of the trials, and ? is not known."
    body = [tag("p", f"{counted(len(history.runs), 'run')}. {legend}", class_="note")]
    if history.damaged:
        names = (tag("li", name) for name, _ in history.damaged)
        body += [tag("p", "Left out, because they could not be read:", class_="failed"), tag("ul", *names)]
    for name, points in trends(history.runs).items():
        body += [tag("h2", name), *_target(points[-CHARTED:])]
    rows = (
        (
            tag("a", _when(run), href=run_path(run)),
            run.name,
            run.commit[:10] + ("-dirty" if run.commit.endswith("-dirty") else ""),
            _verdict(run),
            _rate(run.targets),
            _cost(run.targets),
        )
        for run in reversed(history.runs)
    )
    body += [tag("h2", "Runs"), table(("When", "Name", "Commit", "Verdict", "Pass rate", "Cost"), rows)]
    return page("Saved runs", *body)


def run_page(run: SavedRun) -> str:
    facts = (
        run.name,
        run.commit and f"commit {run.commit}",
        f"dynobox {run.runner}",
        duration(run.duration_ms),
    )
    cells = ((each.target, each.scenario, each.column, _trials(each), each.cause) for each in run.cells)
    left_out = f"Left out to keep the summary small: {counted(run.cells_left_out, 'cell')}."
    return page(
        f"Run of {_when(run)} UTC",
        tag("p", tag("a", "All runs", href="../index.html")),
        tag("p", _verdict(run), *(f" · {each}" for each in facts if each)),
        tag("ul", *(tag("li", each) for each in run.reasons)),
        table(("Target", "Pass rate", "Cost"), ((t.name, _rate([t]), _cost([t])) for t in run.targets)),
        tag("h2", "Cells"),
        table(("Target", "Scenario", "Cell", "Trials", "Cause"), cells),
        tag("p", left_out) if run.cells_left_out else "",
    )


def _target(points: Sequence[Point]) -> Iterator[Markup]:
    rates, costs, flakes = zip(*map(_dots, points), strict=True)
    dearest = max(point.totals.known_usd for point in points) or Decimal(1)
    most = max(len(point.flaky) for point in points) or 1
    yield tag(
        "div",
        chart("Pass rate", rates, 1, ("0%", "100%")),
        chart("Cost", costs, float(dearest) or 1, ("$0", dollars(dearest))),
        chart("Flaky cells", flakes, most, ("0", str(most))),
        class_="charts",
    )
    latest = {cell.key: (cell, point.run) for point in points for cell in point.flaky}
    times = Counter(cell.key for point in points for cell in point.flaky)
    rows = []
    for key, number in times.most_common():
        cell, run = latest[key]
        link = tag("a", _when(run), href=run_path(run))
        rows.append((cell.scenario, cell.column, counted(number, "run"), link))
    if rows:
        yield table(("Flaky scenario", "Cell", "Flaky in", "Last"), rows)


def _dots(point: Point) -> tuple[Dot, Dot, Dot]:
    totals, place = point.totals, (_when(point.run), run_path(point.run))
    judged, shard = totals.passed + totals.failed, point.run.shard is not None
    partial = bool(totals.lost) or shard or totals.stopped or bool(totals.unaffected)
    priced = not totals.unknown_cost or totals.unknown_cost < totals.live_trials
    flaky = counted(len(point.flaky), "cell") if judged else "nothing judged"
    return (
        Dot(totals.passed / judged if judged else None, _rate([totals]), *place, partial),
        Dot(
            float(totals.known_usd) if priced else None,
            _cost([totals]),
            *place,
            bool(totals.unknown_cost or totals.unaffected) or shard,
        ),
        Dot(len(point.flaky) if judged else None, flaky, *place, partial or bool(point.run.cells_left_out)),
    )


def _when(run: SavedRun) -> str:
    return run.at.astimezone(UTC).strftime("%Y-%m-%d %H:%M")


def _verdict(run: SavedRun) -> Markup:
    if run.shard is not None:
        return tag("span", f"{run.verdict} (shard {run.shard} only)")
    if any(each.unaffected for each in run.targets):
        return tag("span", f"{run.verdict} (only what changed)", class_=run.verdict)
    if run.partial:
        return tag("span", f"{run.verdict} (partial run)")
    return tag("b", run.verdict, class_=run.verdict)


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
