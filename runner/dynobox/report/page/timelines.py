"""The trials' timelines, cut to what a page can hold. Every cut is said."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from dynobox.records.errors import DynoboxError
from dynobox.records.results import Outcome
from dynobox.report import leniency
from dynobox.report.story import StoryEntry, story
from dynobox.report.upload import Upload
from dynobox.store.evidence import FILE, read_evidence
from dynobox.store.folder import EVIDENCE
from dynobox.text import counted, inert

MAX_DETAIL = 8_000  # characters, as are the next two
MAX_TRIAL = 200_000
MAX_IN_ALL = 8_000_000
MAX_ENTRIES = 400
MAX_TIMELINES = 500
MAX_FILE_BYTES = 32 << 20
_LEAST_DETAIL = 100


def timelines(outcome: Outcome, folder: Path, upload: Upload | None) -> dict[int, dict[str, Any]]:
    """By the trial's index, for those that kept evidence in any attempt. Blocking failures get room first."""
    kept = [(index, result) for index, result in enumerate(outcome.results) if result.evidence]
    kept.sort(key=lambda pair: (not pair[1].red, pair[1].trial in outcome.excuses, pair[1].iteration))
    found: dict[int, dict[str, Any]] = {}
    room, read, root = MAX_IN_ALL, 0, folder.resolve()
    for index, result in kept:
        path = result.evidence or ""
        where = upload.place_of(result, outcome.plan) if upload else path
        timeline = found[index] = dict[str, Any](place=inert(where))
        if not _lies_in(root, path):
            timeline["state"] = "elsewhere"
        elif (
            room < MAX_TRIAL or read >= MAX_TIMELINES or (root / path / FILE).stat().st_size > MAX_FILE_BYTES
        ):
            timeline["state"] = "left out"
        else:
            read += 1
            try:
                entries = story(read_evidence(root / path), root / path)
            except DynoboxError as error:
                timeline.update(state="unreadable", problem=inert(str(error).replace(f"{root}/", "")))
                continue
            rows, cut = _fitted(entries)
            room -= sum(len(part) for row in rows for part in row)
            timeline.update(state="cut" if cut else "whole", entries=rows)
    for index, place in _replaced_evidence(outcome, upload).items():
        found.setdefault(index, {})["earlier"] = inert(place)
    return found


def _replaced_evidence(outcome: Outcome, upload: Upload | None) -> dict[int, str]:
    """Where each flaky trial's failure left its evidence, which no later attempt copies."""
    failures, found = leniency.replaced(outcome), {}
    for index, result in enumerate(outcome.results):
        failure = failures.get(result.trial)
        if not (failure and failure.evidence) or result.status.failed:
            continue
        if upload and upload is not Upload.NONE:
            then = replace(result, evidence=failure.evidence, carried_from=failure.attempt)
            found[index] = upload.place_of(then, outcome.plan)
        else:
            found[index] = f"{failure.evidence}, in the run folder of attempt {failure.attempt}"
    return found


def _lies_in(root: Path, path: str) -> bool:
    """The path comes from a results file, which may have been downloaded."""
    file = root / path / FILE
    inside = "\0" not in path and file.is_relative_to(root / EVIDENCE)
    return inside and os.path.isfile(file) and os.path.realpath(file) == str(file)


def _fitted(entries: list[StoryEntry]) -> tuple[list[list[str]], bool]:
    """The middle goes, since the start and the end say most."""
    over = len(entries) - MAX_ENTRIES
    if over > 0:
        gap = StoryEntry("note", f"{counted(over, 'step')} left out for size", tone="warn")
        entries = [*entries[: MAX_ENTRIES // 2], gap, *entries[-MAX_ENTRIES // 2 :]]
    most = MAX_DETAIL
    while most > _LEAST_DETAIL and sum(len(e.title) + min(len(e.detail), most) for e in entries) > MAX_TRIAL:
        most //= 2
    rows = [[each.kind, each.title, _ends(each.detail, most), each.tone] for each in entries]
    return rows, over > 0 or any(len(each.detail) > most for each in entries)


def _ends(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}\n[{counted(len(text) - 2 * half, 'character')} cut for size]\n{text[-half:]}"
