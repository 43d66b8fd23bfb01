"""Compares two sets of results that differ in one condition."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Literal

from dynobox.frozen import frozen
from dynobox.gate.statistics import MIN_SAMPLES, Counts, interval, pooled, tails
from dynobox.records.errors import DynoboxError
from dynobox.records.plan import Cell
from dynobox.records.results import Claim, TrialResult, grouped
from dynobox.records.status import Status

ALPHA = 0.05  # for a whole comparison: half for the pass rate, half shared by the claims

Pair = tuple[list[TrialResult], list[TrialResult]]  # one cell's results in A, and in B
ClaimKey = str
Getter = Callable[[TrialResult], Hashable]
AXES: Mapping[str, Callable[[Cell], str | None]] = {
    "harness": lambda cell: cell.harness,
    "model": lambda cell: cell.model,
    "permission mode": lambda cell: cell.permission_mode,
    "variant": lambda cell: cell.variant,
    "backend": lambda cell: cell.backend,
}
_CONDITIONS: Mapping[str, Getter] = {
    "harness version": lambda each: each.conditions.harness_version,
    "commit": lambda each: each.conditions.commit,
    "dynobox version": lambda each: each.conditions.runner,
    "concurrency": lambda each: each.conditions.concurrency,
    "host": lambda each: each.conditions.host,
}


class Incomparable(DynoboxError):
    pass


@frozen
class Difference:
    name: str
    counts: Counts
    interval: tuple[float, float]
    verdict: Literal["better", "worse", "no clear difference", "too few samples"]  # of B against A
    lost: tuple[str, ...] = ()  # when worse: the trials of B that failed it, in the cells that fell


@frozen
class Comparison:
    varied: str  # the one condition that differs, in words; empty for two runs of the same thing
    overall: Difference
    claims: tuple[Difference, ...]
    a: Sequence[TrialResult]  # those that had a counterpart
    b: Sequence[TrialResult]
    unmatched: int


def compare(a: Iterable[TrialResult], b: Iterable[TrialResult]) -> Comparison:
    sides = [[each for each in side if each.status.judged] for side in (a, b)]
    shared = set.intersection(*({scenario_of(each.cell) for each in side} for side in sides))
    a, b = ([each for each in side if scenario_of(each.cell) in shared] for side in sides)
    differences = disjoint_axes([x.cell for x in a], [x.cell for x in b]) if shared else {}
    cells = _paired(a, b, differences)
    if not cells:
        raise Incomparable("they have no judged cell in common")
    differences |= _differing_conditions(cells.values(), harness_differs="harness" in differences)
    if len(differences) > 1:
        raise Incomparable(f"more than one condition differs: {'; '.join(differences.values())}")
    overall, claims = weighed(cells.values())
    assert overall
    used_a, used_b = ([each for pair in cells.values() for each in pair[side]] for side in (0, 1))
    unmatched = sum(map(len, sides)) - len(used_a) - len(used_b)
    return Comparison("".join(differences.values()), overall, claims, used_a, used_b, unmatched)


def weighed(pairs: Iterable[Pair]) -> tuple[Difference | None, tuple[Difference, ...]]:
    """The pass rate and each claim, over the pairs whose sides share a claim. None if none does."""
    passes, claims = [], defaultdict(list)
    for pair in filter(all, pairs):
        keys, first = _shared_claims(pair), pair[0][0]
        passes += [(pair, keys)] if keys else []
        labels = {claim_key(claim): claim.planned.label for claim in first.claims}
        for key in keys:
            name = f"{first.cell.scenario.name} › {labels[key]}"
            claims[name, scenario_of(first.cell), key].append((pair, [key]))
    return (
        _difference("pass rate", passes, ALPHA / 2) if passes else None,
        tuple(_difference(name, cells, ALPHA / 2 / len(claims)) for (name, *_), cells in claims.items()),
    )


def against_controls(
    results: Iterable[TrialResult],
) -> Iterator[tuple[str, str, list[TrialResult], list[TrialResult]]]:
    """For one tier: each `baseline` variant with each other one, and the results of both."""
    by_variant = grouped(results, lambda each: (each.cell.variant or "", each.cell.baseline))
    for (control, is_control), its in by_variant.items():
        for (name, other_is_control), others in by_variant.items():
            if is_control and not other_is_control:
                yield control, name, its, others


def scenario_of(cell: Cell) -> Hashable:
    return cell.tier, cell.scenario.source.file, cell.scenario.id


def told(name: str, a: Collection[Hashable], b: Collection[Hashable]) -> str:
    left, right = (", ".join(sorted(str(each or "none") for each in side)) for side in (a, b))
    return f"{name} ({left} against {right})"


def disjoint_axes(a: Sequence[Cell], b: Sequence[Cell]) -> dict[str, str]:
    """An axis differs when the sides share no value on it. Values that only one side adds are left out."""
    agents = [[each for each in side if each.harness] or side for side in (a, b)]
    values = {name: [set(map(read, side)) for side in agents] for name, read in AXES.items()}
    return {name: told(name, *sides) for name, sides in values.items() if sides[0].isdisjoint(sides[1])}


def _paired(
    a: Sequence[TrialResult], b: Sequence[TrialResult], varied: Collection[str]
) -> dict[Hashable, Pair]:
    cells: dict[Hashable, Pair] = defaultdict(lambda: ([], []))
    fixed = [read for name, read in AXES.items() if name not in varied]
    for index, side in enumerate((a, b)):
        for result in side:
            cells[scenario_of(result.cell), *(read(result.cell) for read in fixed)][index].append(result)
    return {key: pair for key, pair in cells.items() if all(pair) and _shared_claims(pair)}


def _differing_conditions(pairs: Iterable[Pair], *, harness_differs: bool) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in pairs:
        for name, read in _CONDITIONS.items():
            a, b = (set(map(read, side)) for side in pair)
            if a != b and not (harness_differs and name == "harness version"):
                found.setdefault(name, told(name, a, b))
    return found


def _shared_claims(pair: Pair) -> list[ClaimKey]:
    """Only claims that both sides make: a variant's signature has nothing to be compared with."""
    theirs = {claim_key(claim) for claim in pair[1][0].claims}
    return [key for key in dict.fromkeys(map(claim_key, pair[0][0].claims)) if key in theirs]


def claim_key(claim: Claim) -> ClaimKey:
    """By what it checks: a label may be reworded, or hold a variant's value."""
    return claim.planned.digest or claim.planned.label


def _holds(result: TrialResult, keys: Collection[ClaimKey]) -> bool:
    judged = result.status in (Status.PASSED, Status.ASSERTION_FAILED)
    return judged and all(claim.passed for claim in result.claims if claim_key(claim) in keys)


def _counts(pair: Pair, keys: Collection[ClaimKey]) -> Counts:
    a, b = (sum(_holds(result, keys) for result in side) for side in pair)
    return Counts(a, len(pair[0]), b, len(pair[1]))


def _difference(name: str, cells: Sequence[tuple[Pair, Collection[ClaimKey]]], alpha: float) -> Difference:
    strata = [_counts(pair, keys) for pair, keys in cells]
    counts = pooled(strata)
    if min(counts.total_a, counts.total_b) < MIN_SAMPLES:
        return Difference(name, counts, interval(counts), "too few samples")
    seldom, often = tails(strata)
    if min(seldom, often) > alpha / 2:
        return Difference(name, counts, interval(counts), "no clear difference")
    if seldom >= often:
        return Difference(name, counts, interval(counts), "better")
    fell = (
        cell for cell, x in zip(cells, strata, strict=True) if x.passed_b * x.total_a < x.passed_a * x.total_b
    )
    lost = tuple(each.trial for pair, keys in fell for each in pair[1] if not _holds(each, keys))
    return Difference(name, counts, interval(counts), "worse", lost)
