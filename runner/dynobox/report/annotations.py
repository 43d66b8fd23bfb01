"""GitHub annotations, as workflow commands."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from dynobox.records.plan import Plan
from dynobox.records.results import Outcome, grouped
from dynobox.records.source import Source
from dynobox.records.status import Verdict
from dynobox.report import digest, leniency, outages, things
from dynobox.report.base import Reporter
from dynobox.report.explain import Failure, Kept, aligned, failures, located, own_warnings, trial_name
from dynobox.report.terminal.screen import write
from dynobox.report.upload import Upload
from dynobox.text import and_more, clip, counted, inert, one_line

_PER_KIND = 10  # GitHub drops the rest of a step's without a word
_MESSAGE_LIMIT = 4000
_FACT_LIMIT = 700  # so that GitHub's cut never takes the rerun command
_COMPLAINT_LIMIT = 400
_MAX_FACTS = 4
_DATA = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_MESSAGE = str.maketrans(_DATA)
_IN_PROPERTY = str.maketrans({**_DATA, ":": "%3A", ",": "%2C"})


@dataclass(frozen=True, slots=True)
class _Annotation:
    title: str
    message: str
    source: Source | None = None


class Annotations(Reporter):
    def __init__(self, stream: TextIO, kept: Kept, workspace: Path) -> None:
        self._stream = stream
        self._kept = kept
        self._workspace = workspace.resolve()

    def end(self, outcome: Outcome) -> None:
        plan, outage = outcome.plan, outages.headline(outcome)
        if self._kept is Upload.SHARD:
            # The gate annotates every result, and only it knows which of them block.
            if outcome.verdict is Verdict.FAILED:
                message = f"{digest.totals(outcome)}\nThe gate annotates each failure."
                message += f"\n{outage}" if outage else ""
                self._emit(
                    "error", iter([_Annotation(f"dynobox: shard {outcome.shard or 1} failed", message)]), plan
                )
            return
        red = failures(outcome)
        blocking, excused = [each for each in red if not each.excuse], [each for each in red if each.excuse]
        down = [_Annotation("dynobox: provider outage", outage)] if outage else []
        failed = outcome.verdict is Verdict.FAILED
        self._emit("error", chain(down if failed else (), self._errors(outcome, blocking)), plan)
        self._emit("warning", chain(() if failed else down, self._warnings(outcome, excused)), plan)
        notes = (
            ("known failure", leniency.known(outcome)),
            ("skipped", digest.skips(outcome)),
            ("accepted", things.accepted(outcome)),
        )
        notices = (
            _Annotation(f"dynobox: {word}", f"{why}\n{who}") for word, own in notes for why, who in own
        )
        self._emit("notice", notices, plan)

    def _errors(self, outcome: Outcome, blocking: list[Failure]) -> Iterator[_Annotation]:
        plan = outcome.plan
        for problem in plan.problems:
            yield _Annotation("dynobox: load problem", problem.message, located(problem.source, plan))
        if outcome.verdict is Verdict.FAILED and not plan.problems and (outcome.reasons or not blocking):
            yield _Annotation(
                "dynobox: the gate failed", "\n".join(digest.gate_reasons(outcome)) or "the gate failed"
            )
        else:
            explained = {result.cell.tier for failure in blocking for result in failure.results}
            for name, tier in outcome.tiers.items():
                untold = name not in explained or tier.regressed or tier.replaced
                if tier.verdict is Verdict.FAILED and untold and not plan.problems:
                    yield _Annotation(
                        f"dynobox: tier {name} failed", "\n".join(tier.reasons) or "the gate failed"
                    )
        gated = (x for x in outcome.tiers.values() if x.verdict is Verdict.FAILED)
        fixed = {trial for tier in gated for trial in tier.fixed}
        for cell in dict.fromkeys(each.cell for each in outcome.results if each.trial in fixed):
            if entry := cell.expect_fail:
                text = f"{trial_name(cell)}: {leniency.outdated(entry, plan)}"
                yield _Annotation(f"dynobox: {leniency.FIXED}", text, located(entry.source, plan))
        yield from self._trials(outcome, blocking)

    def _warnings(self, outcome: Outcome, excused: list[Failure]) -> Iterator[_Annotation]:
        plan = outcome.plan
        for name, tier in outcome.tiers.items():
            for each in tier.warnings:
                yield _Annotation(
                    f"dynobox: tier {name}", each.message, each.source and located(each.source, plan)
                )
        for text, who in leniency.flaky(outcome):
            yield _Annotation("dynobox: flaky", f"{text}\n{who}")
        yield from self._trials(outcome, [each for each in excused if not each.known])
        for warning in plan.warnings:
            yield _Annotation("dynobox", warning.message, located(warning.source, plan))
        warned = ((text, each) for each in outcome.results for text in own_warnings(each))
        for (text, source), own in grouped(warned, lambda x: (x[0], x[1].cell.scenario.source)).items():
            first = own[0][1]
            name = and_more(trial_name(first.cell, first.iteration), len(own))
            yield _Annotation(name, text, located(source, plan))

    def _trials(self, outcome: Outcome, red: list[Failure]) -> Iterator[_Annotation]:
        """Each line of a file is marked once before any is marked again."""
        marked: set[Source] = set()
        repeats: list[_Annotation] = []
        for failure in red:
            why = failure.explained(outcome.plan, self._kept)
            title = why.cell + failure.note
            complaints = [f"{name}: {text}" for name, text in why.shortened(3, _COMPLAINT_LIMIT).complaints]
            for cause in why.shortened(len(why.causes), _FACT_LIMIT).causes:
                lines = (
                    title,
                    *complaints,
                    cause.headline,
                    *aligned(cause.facts[:_MAX_FACTS] + why.next_steps),
                )
                note = _Annotation(title, "\n".join(lines), cause.source)
                if cause.source is None:
                    yield note
                elif cause.source not in marked:
                    marked.add(cause.source)
                    yield note
                else:
                    # Past the limit a note is only counted, so its text need not be held.
                    repeats.append(note if len(repeats) < _PER_KIND else repeats[0])
        yield from repeats

    def _emit(self, kind: str, notes: Iterator[_Annotation], plan: Plan) -> None:
        first = list(islice(notes, _PER_KIND))
        if rest := sum(1 for _ in notes):
            left_out = counted(rest + 1, f"more {kind}")
            first[-1] = _Annotation("dynobox", f"{left_out} left out; see the summary or junit.xml")
        write(self._stream, "".join(self._command(kind, note, plan) for note in first))

    def _in_repository(self, source: Source, plan: Plan) -> Path | None:
        file = Path(inert(source.file))
        if plan.ci_root is not None:  # a gate has no checkout, and may stand in another folder
            from_root = os.path.relpath(file, inert(plan.root) or ".")
            file = Path(os.path.normpath(os.path.join(plan.ci_root, from_root)))
            return None if file.is_absolute() or ".." in file.parts else file
        file = Path(os.path.realpath(file.parent), file.name)
        return file.relative_to(self._workspace) if file.is_relative_to(self._workspace) else None

    def _command(self, kind: str, note: _Annotation, plan: Plan) -> str:
        properties = {}
        if note.source and (file := self._in_repository(note.source, plan)):
            properties = {"file": inert(str(file)), "line": str(note.source.line)}
        properties["title"] = one_line(note.title, 250)
        listed = ",".join(f"{key}={value.translate(_IN_PROPERTY)}" for key, value in properties.items())
        return f"::{kind} {listed}::{clip(inert(note.message), _MESSAGE_LIMIT).translate(_IN_MESSAGE)}\n"
