"""What is printed while the trials run."""

from collections.abc import Iterator
from time import monotonic

from dynobox.records.plan import Cell, Plan, PlannedTrial
from dynobox.records.results import TrialResult
from dynobox.records.status import Status
from dynobox.report import digest, leniency, outages, things
from dynobox.report.base import Verbosity
from dynobox.report.explain import aligned, status_words, trial_name
from dynobox.report.standing import Tone
from dynobox.report.terminal.screen import BLANK, SIGNS, Line, Screen
from dynobox.text import counted, duration, inert, one_line

_SILENCE = 30  # seconds, before a run says how it is going, and between two such lines in a log


class Progress:
    """The tables at the end have every result, so a trial gets a line here only if it is news."""

    def __init__(self, screen: Screen, verbosity: Verbosity, total: int, plan: Plan) -> None:
        self._screen = screen
        self._verbose = verbosity in ("verbose", "debug")
        self._debug = verbosity == "debug"
        self._total = total
        self._advisory = {tier.name for tier in plan.tiers if tier.gate is None}
        self._done = self._failed = 0
        self._running: dict[str, str] = {}
        self._told: set[tuple[Cell, Status]] = set()
        self._gap = [BLANK]
        self._held: list[Line] = []
        self._start = self._last = monotonic()

    def started(self, trial: PlannedTrial) -> None:
        name = self._running[trial.id] = trial_name(trial.cell, trial.iteration)
        if self._verbose and not self._screen.live:
            self._show(((f"… {name}", "dim"),))
        self._update()

    def finished(self, result: TrialResult) -> None:
        self._running.pop(result.trial, None)
        self._done += 1
        self._failed += _unwanted(result)
        self._update()
        red = self._red_tone(result)
        if self._verbose:
            internals = _internals(result) if self._debug else ()
            self._show(_trial(result, red), *_turns(result), *_claims(result, red), *internals)
            return
        key = (result.cell, result.status)
        fresh = _unwanted(result) and key not in self._told
        self._told.add(key)
        if self._has_more(result, fresh):
            self._show(_trial(result, red), *_turns(result))
        elif fresh:
            self._held.append(_trial(result, red))
        if self._done < self._total:
            self._while_waiting()

    def _red_tone(self, result: TrialResult) -> Tone:
        """How it stands if it is red, as far as that is known before the gate has ruled."""
        if leniency.as_intended(result):
            return "expected"
        return "warn" if leniency.meant_to_fail(result) or result.cell.tier in self._advisory else "bad"

    def _has_more(self, result: TrialResult, fresh: bool) -> bool:
        """Than the report will say: the turns that led to a failure, or in a log what a live trial cost."""
        paid = result.cell.live and result.status.judged and not self._screen.live
        return paid or (fresh and len(result.turns) > 1)

    def _while_waiting(self) -> None:
        """A short run leaves its failures to the report. A long one names them early."""
        now = monotonic()
        if self._held and now - self._start > _SILENCE:
            self._show(*self._held)
            self._held = []
        elif not self._screen.live and now - self._last > _SILENCE:
            failed = f", {self._failed:,} failed" if self._failed else ""
            self._show(((f"… {self._done:,} of {counted(self._total, 'trial')} done{failed}", "dim"),))

    def _show(self, *lines: Line) -> None:
        self._screen.show([*self._gap, *lines])
        self._gap, self._last = [], monotonic()

    def _update(self) -> None:
        self._screen.progress(self._done, self._total, self._failed, self._running.values())


def _unwanted(result: TrialResult) -> bool:
    return result.red and not leniency.meant_to_fail(result)


def _trial(result: TrialResult, red: Tone) -> Line:
    name = trial_name(result.cell, result.iteration)
    if result.status is Status.SKIPPED:
        why = (
            one_line(f" ({outages.why_skipped(result)})")
            if result.skip and not things.tells_skip(result)
            else ""
        )
        return SIGNS["plain"], (f" {name}", ""), (f"  skipped {why}".rstrip(), "yellow")
    time = (f"  {duration(result.duration_ms)}  {digest.trial_cost(result)}".rstrip(), "dim")
    if result.red:
        tone, words = red, status_words(result.status)
        if tone == "expected":
            words = leniency.AS_EXPECTED if result.failed_as_expected else leniency.AS_CONTROL
    elif result.cell.expect_fail:
        tone, words = "warn", "passed, though it is expected to fail"
    else:
        return SIGNS["good"], (f" {name}", ""), time
    return SIGNS[tone], (f" {name}", ""), (f"  {words}", SIGNS[tone][1]), time


def _turns(result: TrialResult) -> Iterator[Line]:
    for number, turn in enumerate(result.turns[1:], 2):
        yield ((f"    turn {number}: {one_line(turn.prompt)}", "dim"),)


def _claims(result: TrialResult, missed: Tone) -> Iterator[Line]:
    if result.has_findings and result.status not in (Status.SETUP_FAILED, Status.HARNESS_FAILED):
        for claim in result.claims:
            label = one_line(claim.planned.label or claim.planned.type)
            seen = f"  {one_line(claim.finding.observed, 120)}" if claim.finding.observed else ""
            skipped = claim.waived or result.status is Status.SKIPPED
            yield (
                ("    ", ""),
                SIGNS["good" if claim.passed else "plain" if skipped else missed],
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
