"""An outcome grouped and counted, for the reports that people read."""

from collections import Counter
from collections.abc import Iterable

from dynobox.gate.spend import spend_of
from dynobox.records.money import Spend, dollars
from dynobox.records.plan import Cell
from dynobox.records.results import Outcome, TrialResult, grouped
from dynobox.records.status import Verdict
from dynobox.report import leniency, outages, stops, things
from dynobox.report.explain import (
    Explanation,
    Failure,
    case_name,
    examples,
    located,
    own_warnings,
    place,
    trial_name,
)
from dynobox.text import counted, duration, first_few, inert, one_line

_NAMED_SKIPS = 10  # a table gives only the kind, so this is where a cell finds its reason
_PLACES = 10
_BLAME = {
    "harness": "the harness, since every model failed",
    "model": "the model, since another passed",
    "undetermined": "undetermined, since too few models were judged",
}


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
        return leniency.AS_CONTROL if leniency.as_intended(result) else "failed"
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
    trials += _with_examples(((outages.why_skipped(each), each) for each in untold), _NAMED_SKIPS)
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


def warnings(outcome: Outcome, shown: Iterable[tuple[Failure, Explanation]] = ()) -> list[tuple[str, str]]:
    """Each distinct warning, with where it comes from. Not those that a `shown` failure has in full."""
    plan = outcome.plan
    told: set[tuple[str, str]] = set()
    for failure, explanation in shown:
        body = _words(explanation.body())
        said = [text for text in failure.results[0].warnings if _words(text) in body]
        told.update((each.trial, text) for each in failure.results for text in said)
    loading = [
        (
            one_line(text, 1000),
            first_few((place(located(each.source, plan)) for each in own), len(own), _PLACES),
        )
        for text, own in grouped(plan.warnings, lambda each: each.message).items()
    ]
    return loading + _with_examples(
        (text, x) for x in outcome.results for text in own_warnings(x) if (x.trial, text) not in told
    )


def _words(text: str) -> str:
    return " ".join(inert(text).split())


def _with_examples(notes: Iterable[tuple[str, TrialResult]], most: int = 3) -> list[tuple[str, str]]:
    groups: dict[str, list[TrialResult]] = {}
    for text, result in notes:
        groups.setdefault(text, []).append(result)
    return [(one_line(text, 1000), examples(results, most)) for text, results in groups.items()]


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
