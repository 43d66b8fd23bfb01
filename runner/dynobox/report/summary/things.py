"""The table of things, in Markdown."""

from collections.abc import Iterator

from dynobox.report.summary.markdown import SIGNS, escaped, row, table_head
from dynobox.report.things import Answer, State, ThingTable, characters

_SIGNS = {
    State.WORKS: "✅",
    State.BROKEN: "❌",
    State.NOT_SEEN: "❓",
    State.SKIPPED: "⏭️",
    State.NOT_SUPPORTED: "🚫",
    State.ACCEPTED: "⚠️",
}


def thing_head(table: ThingTable) -> str:
    """The legend and the totals come first, where a cut for size cannot take them."""
    totals = characters(table.rows)
    legend = " ".join(table.legend)
    total = row("**Characters in all**", *map(_total, totals)) if any(totals) else ""
    return (legend and f"\n{legend}\n") + table_head("Thing", *map(escaped, table.columns)) + total


def thing_rows(table: ThingTable) -> Iterator[str]:
    """One block for each row of the table."""
    for group in table.groups:
        titled = len(table.groups) > 1 and group.title
        title = row(f"**{escaped(group.title)}**", *map(_total, characters(group.rows))) if titled else ""
        for each in group.rows:
            file = each.file and f"<br><sub>{escaped(each.file)}</sub>"
            yield title + row(escaped(each.name) + file, *map(_cell, each.answers))
            title = ""


def _total(number: int) -> str:
    return f"**{number:,}**" if number else ""


def _cell(answer: Answer | None) -> str:
    if answer is None:
        return "–"
    number = f"<br><sub>{answer.characters:,}</sub>" if answer.characters else ""
    look = answer.look
    return f"{SIGNS[look.ruling] if look.ruling else _SIGNS[look.state]}&nbsp;{look.words}{number}"
