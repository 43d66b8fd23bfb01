"""One trial in full, as lines for a terminal. Whoever prints them makes them inert."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from dynobox.records.plan import Plan
from dynobox.records.results import TrialResult
from dynobox.report.explain import aligned, located, place, rerun, status_words, trial_name, waiver_word
from dynobox.report.story import StoryEntry, story
from dynobox.store.evidence import read_evidence
from dynobox.text import clip, counted, duration, inert, one_line

_MAX_DIFF_LINES = 400
_MAX_DETAIL_LINES = 30
_MAX_WIDTH = 2000


def trial_text(result: TrialResult, plan: Plan, kept: Path | None, where: Path) -> Iterator[str]:
    """`kept` is the folder of its evidence, and `where` that place as the reader knows it: in a zip, say."""
    name = trial_name(result.cell, result.iteration)
    yield f"{name}: {status_words(result.status)} in {duration(result.duration_ms)}"
    yield from _facts(
        ("trial", result.trial), ("skipped", result.why_skipped), ("rerun", rerun(result, plan))
    )
    yield from _section("Complaints", result.complaints)
    yield from _section("Diagnostics", result.diagnostics)
    yield from _section("Warnings", (each for each in result.warnings if each not in result.complaints))
    yield from _section("Claims", _claims(result, plan))
    if kept:
        entries = story(read_evidence(kept), kept)
        yield from _section("Timeline", _timeline(entries))
        for diff in (each for each in entries if each.kind == "diff"):
            yield from _section("Diff", _first(diff.detail, _MAX_DIFF_LINES))
        names = ", ".join(sorted(file.name for file in kept.iterdir()))
        yield from _section("Logs", (str(where), names))


def _section(title: str, texts: Iterable[str]) -> Iterator[str]:
    """Every line is indented, so that none of an agent's can pass for a heading."""
    if lines := [f"  {clip(line, _MAX_WIDTH)}" for text in texts for line in inert(text).split("\n")]:
        yield from ("", title, *lines)


def _facts(*pairs: tuple[str, str]) -> Iterator[str]:
    return (
        f"  {line}"
        for line in aligned(tuple((name, inert(text).strip("\n")) for name, text in pairs if text))
    )


def _claims(result: TrialResult, plan: Plan) -> Iterator[str]:
    for claim in result.claims:
        planned, found = claim.planned, claim.finding
        state = f"{found.status.value}{', critical' if planned.critical else ''}"
        yield f"{state}: {one_line(planned.label or planned.type)} ({place(located(planned.source, plan))})"
        expected = "" if claim.passed else found.expected
        yield from _facts(("expected", expected), ("observed", found.observed), ("nearest", found.nearest))
        adds = f"{counted(found.characters, 'character')} to every session" if found.characters else ""
        yield from _facts((waiver_word(claim), found.waiver), ("adds", adds))


def _timeline(entries: Iterable[StoryEntry]) -> Iterator[str]:
    for entry in entries:
        if entry.kind != "diff":
            yield f"{entry.kind:<8}{entry.title}"
            yield from (f"{'':<8}| {line}" for line in _first(entry.detail, _MAX_DETAIL_LINES))


def _first(text: str, most: int) -> list[str]:
    lines = text.split("\n") if text else []
    more = [f"… and {counted(len(lines) - most, 'more line')} in the logs"] if len(lines) > most else []
    return lines[:most] + more
