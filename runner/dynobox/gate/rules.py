"""The rules of one tier's gate, and the wording of the reasons for which one is not met."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from dynobox.gate.skips import forbidden_skip
from dynobox.gate.statistics import score
from dynobox.records.plan import Cell, GateRules
from dynobox.records.results import TierVerdict, TrialResult, grouped
from dynobox.records.status import ClaimStatus, Status
from dynobox.text import counted, percent

_FAILURES = {
    Status.ASSERTION_FAILED: "on a claim",
    Status.SETUP_FAILED: "in set-up",
    Status.HARNESS_FAILED: "in the harness",
}
_NEEDS = "it needs the tier"
_MAX_SHARDS_NAMED = 12
_MAX_ALIKE = 5


def unmet_need(tier: str, reason: str) -> str:
    return f"{_NEEDS} '{tier}', which failed: {reason}"


def is_blocked(verdict: TierVerdict) -> bool:
    """By a failed tier that it needs, however indirectly, which `--tier` may have left out of the outcome."""
    return any(reason.startswith(_NEEDS) for reason in verdict.reasons)


def unfinished(results: Sequence[TrialResult], shards: int) -> Iterator[str]:
    for status, words in ((Status.MISSING, "gave no result"), (Status.INTERRUPTED, "got interrupted")):
        if lost := [result.shard for result in results if result.status is status]:
            yield f"{len(lost)} of {counted(len(results), 'trial')} {words} ({status}); {rerun(lost, shards)}"


def critical(results: Sequence[TrialResult], shards: int) -> list[str]:
    misses: dict[tuple[Cell, str, str], list[int]] = defaultdict(list)
    for result in results:
        for claim in result.critical_misses:
            label = claim.planned.label or claim.planned.type
            misses[result.cell, label, claim.finding.status].append(result.shard)
    return few(
        [
            f"the critical claim '{label}' {'failed' if status == 'failed' else 'went unanswered'} "
            f"in {counted(len(seen), 'trial')} of {cell_name(cell)}{where(seen, shards)}"
            for (cell, label, status), seen in misses.items()
        ]
    )


def skips(results: Sequence[TrialResult], rules: GateRules, shards: int) -> list[str]:
    found = grouped((each for each in results if forbidden_skip(each, rules)), _why)
    return few(
        [
            f"{counted(len(own), 'trial')} skipped {why}{where((each.shard for each in own), shards)}"
            for why, own in found.items()
        ]
    )


def doubted_outages(results: Sequence[TrialResult], doubts: Mapping[str, str], shards: int) -> list[str]:
    found = grouped((each for each in results if each.trial in doubts), lambda each: doubts[each.trial])
    return few(
        [
            f"{counted(len(own), 'trial')} skipped as provider, which the gate cannot confirm: "
            f"{why}{where((each.shard for each in own), shards)}"
            for why, own in found.items()
        ]
    )


def _why(result: TrialResult) -> str:
    if (skip := result.skip) is None:
        return "with no reason"
    if result.provider_down and not skip.broken_promise:  # the headline has the reason
        return "as provider, which is not in allowSkips"
    if skip.broken_promise:
        return f"for a capability that the harness or backend declares: {skip.reason}"
    return f"as {skip.kind}, which is not in allowSkips: {skip.reason}"


def counts_as_judged(result: TrialResult) -> bool:
    """A trial of `check` that skips for one thing has still judged the others."""
    shown = any(each.planned.thing and each.finding.status is ClaimStatus.PASSED for each in result.claims)
    partly = result.status is Status.SKIPPED and shown and not result.provider_down
    return (result.status.judged or partly) and result.cell.rated


def enough(judged: int, rules: GateRules) -> Iterator[str]:
    if judged < rules.min_judged:
        few_judged = f"only {counted(judged, 'trial')} judged, and minJudged is {rules.min_judged}"
        yield few_judged if judged else "no trial was judged"


def has_thresholds(rules: GateRules) -> bool:
    return any(each is not None for each in (rules.min_pass_rate, rules.min_cell_pass_rate, rules.min_score))


def all_passed(rated: Sequence[TrialResult], shards: int) -> Iterator[str]:
    judged = under_the_tier(rated)
    for status, words in _FAILURES.items():
        if failed := [result.shard for result in judged if result.status is status]:
            total = counted(len(judged), "judged trial")
            yield f"{len(failed)} of {total} failed {words}{where(failed, shards)}"


def under_the_tier(judged: Iterable[TrialResult]) -> list[TrialResult]:
    """Less the cells that `overrides` holds to a rate of their own."""
    return [each for each in judged if each.cell.min_cell_pass_rate is None]


def own_rates(judged: Sequence[TrialResult], shards: int) -> list[str]:
    return _cell_rates([each for each in judged if each.cell.min_cell_pass_rate is not None], None, shards)


def _cell_rates(judged: Sequence[TrialResult], floor: Decimal | None, shards: int) -> list[str]:
    return few(
        [
            f"{cell_name(cell)}: {reason}"
            for cell, trials in grouped(judged, lambda each: each.cell).items()
            for reason in _rate(trials, "minCellPassRate", cell.min_cell_pass_rate or floor, shards)
        ]
    )


def thresholds(rated: Sequence[TrialResult], rules: GateRules, shards: int) -> Iterator[str]:
    if not (judged := under_the_tier(rated)):
        return
    yield from _rate(judged, "minPassRate", rules.min_pass_rate, shards)
    if rules.min_cell_pass_rate is not None:
        yield from _cell_rates(judged, rules.min_cell_pass_rate, shards)
    if rules.min_score is not None:
        pooled = score(judged)
        if pooled is None:
            yield "no judged claim has any weight, so minScore cannot be met"
        elif pooled < Fraction(rules.min_score):
            failed = (result.shard for result in judged if result.status.failed)
            yield f"the score is {percent(pooled)}, below minScore {rules.min_score}{where(failed, shards)}"


def _rate(judged: Sequence[TrialResult], key: str, floor: Decimal | None, shards: int) -> Iterator[str]:
    failed = [result.shard for result in judged if result.status.failed]
    passed = len(judged) - len(failed)
    rate = Fraction(passed, len(judged))
    if floor is not None and rate < Fraction(floor):
        figure = f"{passed} of {counted(len(judged), 'trial')} passed ({percent(rate)})"
        yield f"{figure}, below {key} {floor}{where(failed, shards)}"


def cell_name(cell: Cell) -> str:
    return f"{cell.scenario.name} ({cell.column})"


def shard_names(shards: Iterable[int], total: int) -> str:
    numbers = sorted(set(shards))
    named = ", ".join(map(str, numbers[:_MAX_SHARDS_NAMED]))
    more = f" and {len(numbers) - _MAX_SHARDS_NAMED} more" if len(numbers) > _MAX_SHARDS_NAMED else ""
    return f"shard{'s' if len(numbers) > 1 else ''} {named} of {total}{more}"


def rerun(shards: Iterable[int], total: int) -> str:
    return f"re-run {shard_names(shards, total)}" if total > 1 else "run it again"


def where(shards: Iterable[int], total: int) -> str:
    return f", in {shard_names(shards, total)}" if total > 1 else ""


def few(reasons: Sequence[str]) -> list[str]:
    """Reasons of one kind, cut so that they cannot bury those of another."""
    rest = len(reasons) - _MAX_ALIKE
    return [*reasons[:_MAX_ALIKE], f"and {rest} more like that"] if rest > 1 else list(reasons)
