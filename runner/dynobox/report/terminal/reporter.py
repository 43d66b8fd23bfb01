"""The report for a person at a terminal or reading a CI log."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dynobox.records.plan import Plan, PlannedTrial
from dynobox.records.results import Outcome, TrialResult
from dynobox.records.status import Status
from dynobox.report import changes, comparisons, digest, figures, leniency, outages, things
from dynobox.report.base import Reporter, Verbosity
from dynobox.report.explain import (
    Failure,
    Kept,
    aligned,
    failures,
    located,
    place,
    shown,
    status_words,
    trial_name,
)
from dynobox.report.terminal.screen import Line, Screen, width_of
from dynobox.report.terminal.things import thing_lines
from dynobox.text import counted, duration, inert, one_line

_MAX_ROWS = 60
_MAX_FAILURES = 100
_SIGNS = {
    "passed": ("✓", "green"),
    "failed": ("✗", "red"),
    "excused": ("!", "yellow"),
    "skipped": ("–", "yellow"),
}
_BLANK: Line = ()


class Terminal(Reporter):
    def __init__(
        self,
        screen: Screen,
        folder: Path,
        verbosity: Verbosity,
        *,
        ids: bool = False,
        kept: Kept | None = None,
    ) -> None:
        self._ids = ids
        self._screen = screen
        self._folder = folder
        self._kept = kept or folder
        self._quiet = verbosity == "quiet"
        self._verbose = verbosity in ("verbose", "debug")
        self._debug = verbosity == "debug"
        self._running: dict[str, str] = {}
        self._total = self._done = self._failed = 0

    def begin(self, plan: Plan, due: Sequence[PlannedTrial]) -> None:
        self._total = sum(not each.unaffected for each in due)
        if not self._quiet:
            title = f"dynobox {one_line(plan.runner)}"
            spared = f" · {len(due) - self._total:,} unaffected" if len(due) > self._total else ""
            self._screen.show(
                [((title, "bold"), (f" · {counted(self._total, 'trial')}{spared}", "")), _BLANK]
            )

    def started(self, trial: PlannedTrial) -> None:
        if self._quiet:
            return
        name = self._running[trial.id] = trial_name(trial.cell, trial.iteration)
        if self._verbose and not self._screen.live:
            self._screen.show([((f"… {name}", "dim"),)])
        self._progress()

    def finished(self, result: TrialResult) -> None:
        if self._quiet or result.unaffected:
            return
        self._running.pop(result.trial, None)
        self._done += 1
        self._failed += result.red and not result.failed_as_expected
        self._progress()
        if self._verbose or result.red or not (self._screen.live or result.decided):
            claims = _claims(result) if self._verbose else ()
            self._screen.show(
                [_trial(result), *_turns(result), *claims, *(_internals(result) if self._debug else ())]
            )

    def end(self, outcome: Outcome) -> None:
        self._screen.stop()
        if not self._quiet:
            for table in digest.tables(outcome, None if self._verbose else _MAX_ROWS):
                self._screen.show(_table(table))
        shipped = things.thing_table(outcome)
        if shipped and not self._quiet:
            rows = shipped if self._verbose else things.folded(shipped, _MAX_ROWS)
            self._screen.show(thing_lines(rows, self._screen.width))
        self._screen.show(_notes(changes.TITLE, [(x, "") for x in changes.of_outcome(outcome)], brief=True))
        self._screen.show(_notes("Skipped", digest.skips(outcome), brief=self._quiet and not shipped))
        self._screen.show(_notes("Accepted", things.accepted(outcome)))
        if not self._quiet:
            self._screen.show(_notes("Warnings", digest.warnings(outcome)))
            self._screen.show(_notes("Blame", digest.blame(outcome)))
        self._screen.show(_notes(leniency.WARNINGS, leniency.warnings(outcome)))
        self._screen.show(_notes("Flaky", leniency.flaky(outcome)))
        self._screen.show(_notes("Cost", [(line, "") for line in digest.costs(outcome)], brief=True))
        if not self._quiet:
            lines = [(one_line(line, 400), "") for line, _ in comparisons.with_controls(outcome)]
            self._screen.show(_notes("Against the baseline", lines, brief=True))
        if self._verbose:
            self._screen.show(_scores(outcome))
        red = failures(outcome)
        listed = red if self._verbose else red[:_MAX_FAILURES]
        controls = [] if self._verbose else [each for each in listed if each.control]
        known = [] if self._verbose else [each for each in listed if each.known]
        for failure in listed:
            if self._verbose or not (failure.control or failure.known):
                self._screen.show(_failure(failure, outcome.plan, self._kept))
                if self._ids and failure.of_a_trial:
                    (line,) = aligned((("trial", one_line(failure.results[0].trial)),))
                    self._screen.show([((f"  {line}", "bold"),)])
        self._screen.show(_expected("Controls that failed", controls, outcome.plan, self._kept))
        self._screen.show(_expected(leniency.KNOWN, known, outcome.plan, self._kept))
        if more := len(red) - len(listed):
            note = f"… and {counted(more, 'more failure')}; junit.xml has them all"
            self._screen.show([_BLANK, ((note, "dim"),)])
        self._screen.show([*_problems(outcome.plan), *_verdict(outcome, self._folder, shipped)])

    def _progress(self) -> None:
        self._screen.progress(self._done, self._total, self._failed, self._running.values())


def _trial(result: TrialResult) -> Line:
    name = trial_name(result.cell, result.iteration)
    if result.status is Status.SKIPPED:
        why = (
            one_line(f" ({outages.why_skipped(result)})")
            if result.skip and not things.tells_skip(result)
            else ""
        )
        return _SIGNS["skipped"], (f" {name}", ""), (f"  skipped {why}".rstrip(), "yellow")
    time = (f"  {duration(result.duration_ms)}  {digest.trial_cost(result)}".rstrip(), "dim")
    if result.cell.expect_fail and (result.failed_as_expected or not result.red):
        words = leniency.AS_EXPECTED if result.red else "passed, though it is expected to fail"
        return _SIGNS["excused"], (f" {name}", ""), (f"  {words}", "yellow"), time
    if result.red:
        return _SIGNS["failed"], (f" {name}", ""), (f"  {status_words(result.status)}", "red"), time
    return _SIGNS["passed"], (f" {name}", ""), time


def _turns(result: TrialResult) -> Iterator[Line]:
    for number, turn in enumerate(result.turns[1:], 2):
        yield ((f"    turn {number}: {one_line(turn.prompt)}", "dim"),)


def _claims(result: TrialResult) -> Iterator[Line]:
    if result.has_findings and result.status not in (Status.SETUP_FAILED, Status.HARNESS_FAILED):
        for claim in result.claims:
            label = one_line(claim.planned.label or claim.planned.type)
            seen = f"  {one_line(claim.finding.observed, 120)}" if claim.finding.observed else ""
            skipped = claim.waived or result.status is Status.SKIPPED
            yield (
                ("    ", ""),
                _SIGNS["passed" if claim.passed else "skipped" if skipped else "failed"],
                (f" {label}", ""),
                (seen, "dim"),
            )


def _internals(result: TrialResult) -> Iterator[Line]:
    facts = [
        ("trial", result.trial),
        *(
            ("setup", f"{step.command} (exit {step.exit_code}, {duration(step.duration_ms)})")
            for step in result.setup
        ),
        ("version", result.conditions.harness_version),
        ("exit", None if result.exit_code is None else str(result.exit_code)),
        (
            "timing",
            ", ".join(f"{key.removesuffix('Ms')} {duration(ms)}" for key, ms in result.timing.items()),
        ),
        ("evidence", result.evidence),
        ("work dir", result.work_dir),
    ]
    for line in aligned(tuple((name, inert(text)) for name, text in facts if text)):
        yield ((f"    {line}", "dim"),)


def _table(table: digest.Table) -> Iterator[Line]:
    yield _BLANK
    yield ((table.title, "bold"),)
    if not table.rows:
        return
    rows = [[(text, "dim") for text in ("scenario", *table.columns)]]
    for name, marks in table.rows:
        cells = ((f"{_SIGNS[m.tone][0]} {m.text}", _SIGNS[m.tone][1]) if m else ("", "") for m in marks)
        rows.append([(name, ""), *cells])
    widths = [max(width_of(text) for text, _ in column) for column in zip(*rows, strict=True)]
    for row in rows:
        while not row[-1][0] and len(row) > 1:
            row.pop()
        *first, (last, last_style) = row
        padded = (
            (f"  {text}{' ' * (widths[i] - width_of(text))} ", style) for i, (text, style) in enumerate(first)
        )
        yield (*padded, (f"  {last}", last_style))
    if table.left_out:
        yield ((f"  … and {table.left_out}; results.ndjson has them all", "dim"),)


def _notes(title: str, notes: list[tuple[str, str]], *, brief: bool = False) -> Iterator[Line]:
    if notes:
        yield _BLANK
        yield ((title, "bold yellow"),)
    for text, where in notes:
        yield ((f"  {text}", ""),)
        if where and not brief:
            yield ((f"    {where}", "dim"),)


def _scores(outcome: Outcome) -> Iterator[Line]:
    for title, rows in (("harness", figures.by_harness(outcome)), ("variant", figures.by_variant(outcome))):
        notes = [(one_line(f"{tier} › {name}"), found.line) for tier, name, found in rows]
        yield from _notes(f"Scores by {title}", notes)
    yield from _notes(
        "Conditions",
        [(f"{k}: {v}", "") for k, v in figures.conditions(outcome) if k != "harnesses"],
        brief=True,
    )


def _failure(failure: Failure, plan: Plan, kept: Kept) -> Iterator[Line]:
    explanation = failure.explained(plan, kept)
    sign, colour = _SIGNS["excused" if failure.excuse else "failed"]
    yield _BLANK
    yield ((f"{sign} {explanation.cell}{failure.note}", f"bold {colour}"),)
    for line in explanation.body().split("\n"):
        yield ((f"  {line}", "" if line.startswith(" ") else "bold"),)


def _expected(title: str, meant: Sequence[Failure], plan: Plan, kept: Kept) -> Iterator[Line]:
    """These are meant to fail, so their details would bury the failures that matter."""
    if meant:
        yield _BLANK
        yield (title, "bold yellow"), ("  --verbose shows them in full", "dim")
    for failure in meant:
        explanation = failure.explained(plan, kept)
        cause = f"  {one_line(explanation.message, 160)}"
        yield _SIGNS["excused"], (f" {explanation.cell}{failure.note}", ""), (cause, "dim")


def _problems(plan: Plan) -> Iterator[Line]:
    if plan.problems:
        yield _BLANK
        yield (("Load problems", "bold red"),)
    for problem in plan.problems:
        message = inert(problem.message).replace("\n", "\n    ")
        yield (f"  {place(located(problem.source, plan))}: ", "bold"), (message, "")


def _verdict(outcome: Outcome, folder: Path, shipped: things.ThingTable | None) -> Iterator[Line]:
    words = digest.verdict_words(outcome.verdict, outcome)
    colour = {"passed": "green", "failed": "red"}.get(words, "yellow")
    yield _BLANK
    yield (words.upper(), f"bold {colour}"), (f"  {digest.totals(outcome)}", "")
    notes = (
        outages.headline(outcome),
        digest.shard_notice(outcome) if outcome.shard else "",
        digest.own_cases(outcome),
        shipped.tally if shipped else "",
        *outcome.reasons,
    )
    for note in filter(None, notes):
        yield ((f"  {one_line(note, 1000)}", ""),)
    results = digest.by_tier(outcome)
    for name, tier in outcome.tiers.items():
        yield (
            (f"  {one_line(name)}: {digest.verdict_words(tier.verdict, outcome)}", "bold"),
            (f"  {figures.gated(results[name]).line}".rstrip(), "dim"),
        )
        for reason in tier.reasons:
            yield ((f"    {one_line(reason, 1000)}", ""),)
    if clis := figures.cli_versions(outcome):
        yield ((f"CLIs: {clis}", "dim"),)
    yield ((f"Run folder: {inert(shown(folder))}", "dim"),)
