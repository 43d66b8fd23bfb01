"""How every page names a run, a rate and a cost."""

from collections.abc import Sequence
from datetime import UTC
from decimal import Decimal

from dynobox.dashboard.markup import Markup, tag
from dynobox.dashboard.summary import SavedRun, SavedTarget
from dynobox.records.money import dollars
from dynobox.report.figures import rate
from dynobox.report.stops import LABEL
from dynobox.text import counted

Totals = Sequence[SavedTarget]


def run_path(run: SavedRun) -> str:
    return f"runs/{run.id}.html"


def link_to(run: SavedRun) -> Markup:
    return tag("a", when(run), href=run_path(run))


def when(run: SavedRun) -> str:
    return run.at.astimezone(UTC).strftime("%Y-%m-%d %H:%M")


def marked(words: str, why: str) -> str:
    return f"{words} (partial: {why})" if why else words


def rate_of(totals: Totals) -> str:
    passed, judged = sum(t.passed for t in totals), sum(t.judged for t in totals)
    spared, lost = sum(t.unaffected for t in totals), sum(t.lost for t in totals)
    rest = {"skipped": sum(t.skipped for t in totals) - spared, "unaffected": spared, "unfinished": lost}
    words = rate(passed, judged)[0] if judged else "nothing judged"
    words += f", {LABEL}" if any(t.stopped for t in totals) else ""
    return ", ".join((words, *(f"{number:,} {word}" for word, number in rest.items() if number)))


def cost_of(totals: Totals) -> str:
    live, unknown = sum(t.live_trials for t in totals), sum(t.unknown_cost for t in totals)
    known = dollars(sum((t.known_usd for t in totals), Decimal(0)))
    if not unknown:
        return known if live else "no live model"
    return "unknown" if unknown >= live else f"at least {known} (unknown for {counted(unknown, 'trial')})"
