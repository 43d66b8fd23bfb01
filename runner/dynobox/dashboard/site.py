"""The pages: an index with each target over time, and one page for each run."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from dynobox.dashboard.archive import History
from dynobox.dashboard.markup import Markup, page, table, tag
from dynobox.dashboard.summary import SavedCell, SavedRun
from dynobox.dashboard.targets import section
from dynobox.dashboard.trends import Point, shards_in, trends
from dynobox.dashboard.words import cost_of, link_to, marked, rate_of, run_path, when
from dynobox.report.stops import LABEL
from dynobox.store.files import write_text
from dynobox.text import counted, duration


def write_site(history: History, out: Path) -> None:
    targets = trends(history.runs)
    parts = _parts(targets)
    pages = {run_path(run): run_page(run, parts.get(run.id)) for run in history.runs}
    for name, text in {**pages, "index.html": _index(history, targets), ".nojekyll": ""}.items():
        write_text(out / name, text)
    # A run that was taken out of the folder must not stay published.
    for file in out.glob("runs/*.html"):
        if re.fullmatch(r"[0-9a-f]{16}", file.stem) and f"runs/{file.name}" not in pages:
            file.unlink()


def error_page(why: str, depth: int) -> str:
    """`depth` is the number of folders in its address. The link is relative, so it holds behind a proxy."""
    return page(why.capitalize(), tag("p", tag("a", "All runs", href="../" * depth + "index.html")))


def page_of(history: History, run_id: str) -> str | None:
    run_id = history.aliases.get(run_id, run_id)
    run = next((each for each in history.runs if each.id == run_id), None)
    return run_page(run, _parts(trends(history.runs)).get(run_id)) if run else None


def index_page(history: History) -> str:
    return _index(history, trends(history.runs))


def _index(history: History, targets: Mapping[str, Sequence[Point]]) -> str:
    legend = "Times are UTC. A hollow point rests on only a part of its target, and ? is not known."
    body = [tag("p", f"{counted(len(history.runs), 'run')}. {legend}", class_="note")]
    if history.damaged:
        names = (tag("li", name) for name, _ in history.damaged)
        body += [tag("p", "Left out, because they could not be read:", class_="failed"), tag("ul", *names)]
    parts = _parts(targets)
    for name, points in targets.items():
        body.append(tag("section", tag("h2", name), *section(points)))
    rows = (
        (
            link_to(run),
            _verdict(run, parts.get(run.id, {})),
            rate_of(run.targets),
            cost_of(run.targets),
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
        (each.name, marked(rate_of([each]), parts.get(each.name, "")), cost_of([each]))
        for each in run.targets
    ]
    absent = sorted(parts.keys() - {each.name for each in run.targets})
    targets += [(name, tag("span", parts[name], class_="failed"), "") for name in absent]
    cells = ((each.scenario, _trials(each), each.target, each.column, each.cause) for each in run.cells)
    left_out = f"Left out to keep the summary small: {counted(run.cells_left_out, 'cell')}."
    return page(
        f"Run of {when(run)} UTC",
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


def _trials(cell: SavedCell) -> Markup:
    counts = {"passed": cell.passed, "failed": cell.failed, "skipped": cell.skipped, "unfinished": cell.lost}
    words = [f"{number:,} {word}" for word, number in counts.items() if number]
    marks = {"after a re-run": cell.retried, "control": cell.control, "expectFail": cell.expect_fail}
    words += [word for word, holds in (marks | {LABEL: cell.stopped}).items() if holds]
    colour = "failed" if cell.failed or cell.lost else "passed" if cell.passed else "note"
    return tag("span", ", ".join(words), class_=colour if cell.rated else "note")
