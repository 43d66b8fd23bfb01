"""An outcome grouped and counted, for the reports that people read."""

from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import median
from typing import Literal

from dynobox.frozen import frozen
from dynobox.gate.spend import spend_of
from dynobox.records.money import Spend, dollars
from dynobox.records.plan import Cell, ScenarioRef
from dynobox.records.results import Outcome, TrialResult, grouped
from dynobox.records.status import Status, Verdict
from dynobox.report import leniency, outages, stops, things
from dynobox.report.explain import case_name, examples, located, own_warnings, place, status_words, trial_name
from dynobox.text import counted, duration, first_few, one_line

Tone = Literal["passed", "failed", "excused", "skipped"]

_MAX_COLUMNS = 24
_BLAME = {
    "harness": "the harness, since every model failed",
    "model": "the model, since another passed",
    "undetermined": "undetermined, since too few models were judged",
}


@frozen
class Mark:
    tone: Tone
    text: str


@frozen
class Table:
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, tuple[Mark | None, ...]], ...]
    left_out: str  # empty when the table is whole


def tally(results: Iterable[TrialResult]) -> str:
    counts = Counter(_counted_as(result) for result in results)
    order = (
        "passed",
        "failed",
        leniency.AS_EXPECTED,
        leniency.AS_CONTROL,
        "interrupted",
        "missing",
        "skipped",
        "unaffected",
    )
    return ", ".join(f"{counts[name]:,} {name}" for name in order if counts[name]) or "no trials"


def _counted_as(result: TrialResult) -> str:
    if result.failed_as_expected:
        return leniency.AS_EXPECTED
    if result.status.failed:
        return leniency.AS_CONTROL if result.cell.baseline else "failed"
    return "unaffected" if result.unaffected else result.status.value


def verdict_words(verdict: Verdict, outcome: Outcome) -> str:
    """One shard can fail a gate, but never pass it."""
    return "undecided" if outcome.shard and verdict is Verdict.PASSED else verdict.value


def shard_notice(outcome: Outcome) -> str:
    return (
        f"Only shard {outcome.shard} of {outcome.plan.shards}. The gate gives the verdict, from all shards."
    )


def own_cases(outcome: Outcome) -> str:
    counts = Counter(case.status for result in outcome.results for case in result.cases)
    listed = ", ".join(f"{counts[name]:,} {name}" for name in ("passed", "failed", "skipped") if counts[name])
    return listed and f"Test cases of commands: {listed}"


def totals(outcome: Outcome) -> str:
    problems = [counted(len(outcome.plan.problems), "load problem")] if outcome.plan.problems else []
    trials = [tally(outcome.results)] if outcome.results or not problems else []
    took = f" in {duration(outcome.duration_ms)}" if outcome.duration_ms else ""
    cells = {each.cell for each in outcome.plan.trials} if outcome.plan.partial else ()
    part = f" (a partial run, of {counted(len(cells), 'cell')})" if cells else ""
    return f"{', '.join(trials + problems)}{took}{part}"


def by_tier(outcome: Outcome) -> dict[str, list[TrialResult]]:
    return {name: [] for name in outcome.tiers} | grouped(outcome.results, lambda each: each.cell.tier)


def gate_reasons(outcome: Outcome) -> list[str]:
    tiers = [f"{name}: {reason}" for name, tier in outcome.tiers.items() for reason in tier.reasons]
    return [one_line(reason, 1000) for reason in (*outcome.reasons, *tiers)]


def skips(outcome: Outcome) -> list[tuple[str, str]]:
    """Each distinct kind and reason, with the trials that it holds for."""
    untold = (x for x in outcome.results if x.skip and not (x.decided or things.tells_skip(x)))
    trials = stops.notes(outcome) + things.skipped(outcome)
    trials += _with_examples((outages.why_skipped(each), each) for each in untold)
    skipped = (case for result in outcome.results for case in result.cases if case.status == "skipped")
    cases = grouped(skipped, lambda case: case.message)
    return trials + [
        (
            one_line(f"{counted(len(group), 'test case')}: {reason}", 1000),
            first_few(map(case_name, group), len(group)),
        )
        for reason, group in cases.items()
    ]


def blame(outcome: Outcome) -> list[tuple[str, str]]:
    """Each finding, with the cells that it holds for."""
    groups: dict[str, list[Cell]] = {}
    for tier in outcome.tiers.values():
        for each in tier.blame:
            groups.setdefault(_BLAME[each.on] + (" (excused)" if each.excused else ""), []).extend(each.cells)
    return [
        (f"{counted(len(cells), 'cell')}: {why}", first_few(map(trial_name, cells), len(cells), 10))
        for why, cells in groups.items()
    ]


def warnings(outcome: Outcome) -> list[tuple[str, str]]:
    """Each distinct warning, with where it comes from."""
    plan = outcome.plan
    loading = [(one_line(each.message, 1000), place(located(each.source, plan))) for each in plan.warnings]
    return loading + _with_examples(
        (text, result) for result in outcome.results for text in own_warnings(result)
    )


def _with_examples(notes: Iterable[tuple[str, TrialResult]]) -> list[tuple[str, str]]:
    groups: dict[str, list[TrialResult]] = {}
    for text, result in notes:
        groups.setdefault(text, []).append(result)
    return [(one_line(text, 1000), examples(results)) for text, results in groups.items()]


def tables(outcome: Outcome, max_rows: int | None) -> Iterator[Table]:
    for name, results in by_tier(outcome).items():
        rest = [result for result in results if not (result.unaffected or things.in_table(result))]
        if rest:
            yield _table(name, rest, max_rows, outcome)


def _table(tier: str, results: list[TrialResult], max_rows: int | None, outcome: Outcome) -> Table:
    models = {result.cell.model for result in results} - {None}
    model = next(iter(models)) if len(models) == 1 else None  # said once, in the title
    grid: dict[ScenarioRef, dict[str, list[TrialResult]]] = {}
    columns: dict[str, None] = {}
    for result in results:
        column = _heading(result.cell, model)
        columns[column] = None
        grid.setdefault(result.cell.scenario, {}).setdefault(column, []).append(result)
    scenarios, kept = list(grid), list(columns)[:_MAX_COLUMNS]
    if max_rows is not None and len(scenarios) > max_rows:
        red = {result.cell.scenario for result in results if result.red}
        scenarios = sorted(scenarios, key=lambda scenario: scenario not in red)[:max_rows]
    names = Counter(scenario.name for scenario in scenarios)
    fixed = leniency.fixed(outcome)
    timed = any(each.timed for each in outcome.plan.tiers if each.name == tier)

    def mark(own: list[TrialResult]) -> Mark:
        plain = _mark(own, outcome, fixed)
        return _with_median(plain, own) if timed else plain

    rows = tuple(
        (
            one_line(each.name, 70) + (f" ({place(each.source)})" if names[each.name] > 1 else ""),
            tuple(mark(grid[each][x]) if x in grid[each] else None for x in kept),
        )
        for each in scenarios
    )
    cut = ((len(grid) - len(rows), "more scenario"), (len(columns) - len(kept), "more column"))
    left_out = " and ".join(counted(number, noun) for number, noun in cut if number)
    title = f"Tier {one_line(tier)}" + (f" (model {one_line(model)})" if model else "")
    if tier in outcome.tiers and outcome.tiers[tier].stopped:
        title += f", {stops.LABEL}"
    return Table(title, tuple(one_line(column, 70) for column in kept), rows, left_out)


def _heading(cell: Cell, shared_model: str | None) -> str:
    column = cell.column.replace(f" · {shared_model}", "", 1) if shared_model else cell.column
    return f"{column} (control)" if cell.baseline else column


def _mark(results: list[TrialResult], outcome: Outcome, fixed: set[str]) -> Mark:
    if any(each.trial in fixed for each in results):
        return Mark("excused" if results[0].trial in outcome.excuses else "failed", leniency.FIXED)
    red = next((result for result in results if result.red), None)
    passed = sum(result.status is Status.PASSED for result in results)
    if not red and not passed:
        return Mark("skipped", results[0].skip.kind.value if results[0].skip else "skipped")
    tone: Tone = "failed" if any(map(outcome.blocks, results)) else "excused" if red else "passed"
    if tone == "excused" and all(each.failed_as_expected for each in results):
        return Mark(tone, leniency.AS_EXPECTED)
    if results[0].cell.baseline and all(each.status is Status.ASSERTION_FAILED for each in results):
        return Mark(tone, "failed as intended")
    if len(results) > 1:
        judged = sum(result.status.judged for result in results)
        rest = [tally(each for each in results if not each.status.judged)] if judged < len(results) else []
        return Mark(tone, ", ".join([f"{passed}/{judged}", *rest] if judged else rest))
    if red and red.status is Status.ASSERTION_FAILED:
        return Mark(
            tone, f"{sum(claim.passed for claim in red.claims)} of {counted(len(red.claims), 'claim')}"
        )
    return Mark(tone, status_words(red.status) if red else duration(results[0].duration_ms))


def _with_median(mark: Mark, results: list[TrialResult]) -> Mark:
    """Of the command or agent alone, and of passes alone: a failure may have ended at any point."""
    passes = (each for each in results if each.status is Status.PASSED)
    times = [each.timing["harnessMs"] for each in passes if "harnessMs" in each.timing]
    if not times:
        return mark
    time = duration(round(median(times)))
    if len(results) == 1 and mark.tone == "passed":
        return Mark(mark.tone, time)  # in place of the whole trial's
    return Mark(mark.tone, f"{mark.text}, median {time}")


def _spent(spend: Spend) -> str:
    tokens = f"{spend.input_tokens:,} tokens in, {spend.output_tokens:,} out"
    if spend.unknown == spend.trials:
        return "cost unknown" + (f", {tokens}" if spend.input_tokens or spend.output_tokens else "")
    if spend.unknown:
        return (
            f"at least {dollars(spend.known_usd)} (unknown for {counted(spend.unknown, 'trial')}), {tokens}"
        )
    return f"{dollars(spend.known_usd)}, {tokens}"


def trial_cost(result: TrialResult) -> str:
    spend = spend_of([result])
    return _spent(spend) if spend else ""


def costs(outcome: Outcome) -> list[str]:
    budgets = {tier.name: tier.budget_usd for tier in outcome.plan.tiers}
    lines = []
    for name, tier in outcome.tiers.items():
        if tier.spend:
            budget = budgets.get(name)
            lines.append(f"{name}: {_spent(tier.spend)}" + (f"; budget {dollars(budget)}" if budget else ""))
    return [*lines, f"in all: {_spent(outcome.spend)}"] if outcome.spend and len(lines) > 1 else lines
