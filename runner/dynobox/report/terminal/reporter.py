"""The report for a person at a terminal or reading a CI log."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dynobox.records.plan import GateRules, Plan, PlannedTrial
from dynobox.records.results import Outcome, TrialResult
from dynobox.report import changes, comparisons, digest, figures, leniency, matrix, outages, things, verdicts
from dynobox.report.base import Reporter, Verbosity
from dynobox.report.explain import (
    Explanation,
    Failure,
    Kept,
    aligned,
    failures,
    located,
    place,
    shown,
)
from dynobox.report.standing import Standings
from dynobox.report.terminal.progress import Progress
from dynobox.report.terminal.screen import BLANK, SIGNS, Line, Screen, width_of
from dynobox.report.terminal.things import thing_lines
from dynobox.text import counted, first_few, inert, one_line

_MAX_ROWS = 60
_MAX_FAILURES = 100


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
        self._verbosity = verbosity
        self._progress: Progress | None = None

    def begin(self, plan: Plan, due: Sequence[PlannedTrial]) -> None:
        if self._quiet:
            return
        total = sum(not each.unaffected for each in due)
        self._progress = Progress(self._screen, self._verbosity, total, plan)
        spared = f" · {len(due) - total:,} unaffected" if len(due) > total else ""
        title = f"dynobox {one_line(plan.runner)}"
        self._screen.show([((title, "bold"), (f" · {counted(total, 'trial')}{spared}", ""))])

    def started(self, trial: PlannedTrial) -> None:
        if self._progress:
            self._progress.started(trial)

    def finished(self, result: TrialResult) -> None:
        if self._progress and not result.unaffected:
            self._progress.finished(result)

    def end(self, outcome: Outcome) -> None:
        self._screen.stop()
        red, standings = failures(outcome), Standings(outcome)
        listed = [
            (x, x.explained(outcome.plan, self._kept))
            for x in (red if self._verbose else red[:_MAX_FAILURES])
        ]
        whole = [(x, why) for x, why in listed if self._verbose or not (x.control or x.known)]
        if not self._quiet:
            for table in matrix.tables(outcome, None if self._verbose else _MAX_ROWS):
                self._screen.show(_table(table))
        shipped = things.thing_table(outcome)
        if shipped and not self._quiet:
            rows = shipped if self._verbose else things.folded(shipped, _MAX_ROWS)
            self._screen.show(thing_lines(rows, self._screen.width))
        self._screen.show(_notes(changes.TITLE, [(x, "") for x in changes.of_outcome(outcome)], brief=True))
        self._screen.show(_notes("Skipped", digest.skips(outcome), brief=self._quiet and not shipped))
        self._screen.show(_notes("Accepted", things.accepted(outcome)))
        if not self._quiet:
            self._screen.show(_notes("Warnings", digest.warnings(outcome, whole)))
            self._screen.show(_notes("Blame", digest.blame(outcome)))
        self._screen.show(_notes(leniency.WARNINGS, leniency.warnings(outcome)))
        self._screen.show(_notes("Flaky", leniency.flaky(outcome)))
        self._screen.show(_notes("Cost", [(line, "") for line in digest.costs(outcome)], brief=True))
        if not self._quiet:
            lines = [(one_line(line, 400), "") for line, _ in comparisons.with_controls(outcome)]
            self._screen.show(_notes("Against the baseline", lines, brief=True))
        if self._verbose:
            self._screen.show(_scores(outcome))
        for failure, why in whole:
            self._screen.show(_failure(failure, why, standings))
            if self._ids and failure.of_a_trial:
                self._screen.show(_ids(failure))
        if not self._verbose:
            self._screen.show(
                _expected("Controls that failed", [x for x in listed if x[0].control], standings)
            )
            self._screen.show(_expected(leniency.KNOWN, [x for x in listed if x[0].known], standings))
        if more := len(red) - len(listed):
            note = f"… and {counted(more, 'more failure')}; junit.xml has them all"
            self._screen.show([BLANK, ((note, "dim"),)])
        self._screen.show([*_problems(outcome.plan), *_verdict(outcome, shipped, self._verbose)])
        self._screen.show([((f"Run folder: {inert(shown(self._folder))}", "dim"),)])


def _table(table: matrix.Table) -> Iterator[Line]:
    yield BLANK
    yield ((table.title, "bold"),)
    rows = [[(text, "dim") for text in ("scenario", *table.columns)]]
    for name, marks in table.rows:
        cells = ((f"{SIGNS[m.tone][0]} {m.text}", SIGNS[m.tone][1]) if m else ("", "") for m in marks)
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
        yield BLANK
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


def _failure(failure: Failure, explanation: Explanation, standings: Standings) -> Iterator[Line]:
    sign, colour = SIGNS[standings.of(failure.results[0]).tone]
    yield BLANK
    yield ((f"{sign} {explanation.cell}{failure.note}", f"bold {colour}"),)
    for line in explanation.body().split("\n"):
        yield ((f"  {line}", "" if line.startswith(" ") else "bold"),)


def _ids(failure: Failure) -> Iterator[Line]:
    first, *rest = (one_line(each.trial) for each in failure.results)
    for line in aligned((("trial", first), *([("like it", first_few(rest, len(rest)))] if rest else ()))):
        yield ((f"  {line}", "bold"),)


def _expected(
    title: str, meant: Sequence[tuple[Failure, Explanation]], standings: Standings
) -> Iterator[Line]:
    """These are meant to fail, so their details would bury the failures that matter."""
    if meant:
        yield BLANK
        yield (title, "bold yellow"), ("  they do not block; --verbose shows them in full", "dim")
    for failure, explanation in meant:
        cause = f"  {one_line(explanation.message, 160)}"
        others = f" and {counted(more, 'more cell')}" if (more := len(failure.cells) - 1) else ""
        note = "" if failure.control else failure.note  # a known failure's has its reason
        sign = SIGNS[standings.of(failure.results[0]).tone]
        yield sign, (f" {explanation.cell}{others}{note}", ""), (cause, "dim")


def _problems(plan: Plan) -> Iterator[Line]:
    if plan.problems:
        yield BLANK
        hint = "" if plan.request.check else "  `dynobox validate` checks the files without a run"
        yield ("Load problems", "bold red"), (hint, "dim")
    for problem in plan.problems:
        message = inert(problem.message).replace("\n", "\n    ")
        yield (f"  {place(located(problem.source, plan))}: ", "bold"), (message, "")


def _verdict(outcome: Outcome, shipped: things.ThingTable | None, verbose: bool) -> Iterator[Line]:
    words = digest.verdict_words(outcome.verdict, outcome)
    colour = {"passed": "green", "failed": "red"}.get(words, "yellow")
    yield BLANK
    yield (words.upper(), f"bold {colour}"), (f"  {digest.totals(outcome)}", "")
    notes = (
        outages.headline(outcome),
        digest.shard_notice(outcome) if outcome.shard else "",
        digest.own_cases(outcome),
        shipped.tally if shipped else "",
        *verdicts.reasons(outcome),
    )
    for note in filter(None, notes):
        yield ((f"  {one_line(note, 1000)}", ""),)
    yield from _tiers(outcome, verbose)
    if left_out := verdicts.not_run(outcome):
        yield ("  not-run: ", "bold"), (left_out, "dim")
    if clis := figures.cli_versions(outcome):
        yield ((f"CLIs: {clis}", "dim"),)


def _tiers(outcome: Outcome, verbose: bool) -> Iterator[Line]:
    results = digest.by_tier(outcome)
    rules = {tier.name: tier.gate for tier in outcome.plan.tiers}
    for name, tier in verdicts.tiers(outcome).items():
        own = results[name]
        # For a whole tier with the default rules and no live model, a rate only repeats the counts.
        plain = rules.get(name) == GateRules() and not any(
            x.cell.live or x.decided or x.unaffected for x in own
        )
        rate = figures.gated(own).line if verbose or not plain else ""
        reasons = [one_line(reason, 1000) for reason in tier.reasons]
        if len(outcome.tiers) == 1 and tier.verdict is outcome.verdict and not (rate or reasons):
            continue
        beside = (reasons.pop(), "") if len(reasons) == 1 and not rate else (rate, "dim")
        words = digest.verdict_words(tier.verdict, outcome)
        yield (f"  {one_line(name)}: {words}", "bold"), (f"  {beside[0]}".rstrip(), beside[1])
        yield from (((f"    {reason}", ""),) for reason in reasons)
