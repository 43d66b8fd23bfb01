"""Pass rates and scores, each with how far it can be trusted."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from dynobox.frozen import frozen
from dynobox.gate.statistics import MIN_SAMPLES, pass_power, score, wilson
from dynobox.records.plan import Cell, PlannedClaim
from dynobox.records.results import Outcome, TrialResult, grouped, stopped_tiers
from dynobox.records.status import Status
from dynobox.report.stops import LABEL
from dynobox.report.things import in_table
from dynobox.text import one_line, percent

FEW = f"fewer than {MIN_SAMPLES} samples"


@frozen
class Figures:
    """Each is empty where there is nothing to measure."""

    rate: str = ""
    interval: str = ""
    power: str = ""
    score: str = ""

    @property
    def line(self) -> str:
        rate = ", ".join(filter(None, (self.rate, self.interval)))
        parts = (f"pass rate {rate}", self.power, self.score and f"score {self.score}")
        return "; ".join(filter(None, parts)) if self.rate else ""

    def labelled(self, stopped: bool, partial: bool) -> "Figures":
        words = self.rate + (" of the affected trials" if partial else "") + (f", {LABEL}" if stopped else "")
        return replace(self, rate=words) if self.rate else self


def rate(passed: int, total: int, sampled: bool = True) -> tuple[str, str]:
    """Only a live model's trials are `sampled`. A script's count is no estimate, and has no interval."""
    low, high = map(percent, wilson(passed, total))
    interval = f"95% CI {low.removesuffix('%')}–{high}" + (f", {FEW}" if total < MIN_SAMPLES else "")
    return f"{percent(Fraction(passed, total))} ({passed:,}/{total:,})", interval if sampled else ""


def figures(results: Iterable[TrialResult]) -> Figures:
    judged = [result for result in results if result.status.judged]
    if not judged:
        return Figures()
    pooled = score(judged)
    passed = sum(result.status is Status.PASSED for result in judged)
    sampled = any(result.cell.live for result in judged)
    power = _power(judged) if sampled or 0 < passed < len(judged) else ""
    return Figures(*rate(passed, len(judged), sampled), power, "" if pooled is None else percent(pooled))


def gated(results: Sequence[TrialResult]) -> Figures:
    if all(map(in_table, results)):  # proofs of different things are no samples of one rate
        return Figures()
    found = figures(result for result in results if result.cell.rated)
    return found.labelled(any(x.decided for x in results), any(x.unaffected for x in results))


def _power(judged: Sequence[TrialResult]) -> str:
    """The mean over repeated cells, with the largest k that each of them can estimate."""
    if all(result.iteration == 1 for result in judged):
        return ""
    totals = Counter(result.cell for result in judged)
    passes = Counter(result.cell for result in judged if result.status is Status.PASSED)
    shapes = Counter((passes[cell], total) for cell, total in totals.items() if total > 1)
    if not shapes:
        return ""
    k = min(total for _, total in shapes)
    mean = (
        sum((pass_power(*shape, k) * cells for shape, cells in shapes.items()), Fraction()) / shapes.total()
    )
    notes = [FEW] if k < MIN_SAMPLES else []
    if shapes.total() < len(totals):
        notes.append(f"{shapes.total():,} of {len(totals):,} cells")
    return f"pass^{k} {percent(mean)}" + (f" ({', '.join(notes)})" if notes else "")


Row = tuple[str, str, Figures]  # tier, name


def by_harness(outcome: Outcome) -> list[Row]:
    agents = (each for each in outcome.results if each.cell.harness and each.cell.rated)
    return _labelled(_rows(agents, _harness), outcome)


def _harness(cell: Cell) -> str:
    return f"{cell.harness}{f'@{cell.version}' if cell.version else ''} · {cell.model}"


def by_variant(outcome: Outcome) -> list[Row]:
    varied = (each for each in outcome.results if each.cell.variant and not each.cell.expect_fail)
    rows = _rows(varied, lambda cell: f"{cell.variant}{' (control)' if cell.baseline else ''}")
    return _labelled(rows, outcome)


def _labelled(rows: Iterable[Row], outcome: Outcome) -> list[Row]:
    stopped = stopped_tiers(outcome.results)
    partial = {each.cell.tier for each in outcome.results if each.unaffected}
    return [(tier, name, found.labelled(tier in stopped, tier in partial)) for tier, name, found in rows]


def _rows(results: Iterable[TrialResult], name_of: Callable[[Cell], str]) -> list[Row]:
    judged = (each for each in results if each.status.judged and not in_table(each))
    groups = grouped(judged, lambda each: (each.cell.tier, name_of(each.cell)))
    return [(tier, name, figures(own)) for (tier, name), own in groups.items()]


def by_claim(outcome: Outcome) -> list[Row]:
    """The weakest first."""
    counts: dict[tuple[str, str, PlannedClaim], list[int]] = {}
    for result in outcome.results:
        if result.status.judged and result.cell.rated and not in_table(result):
            for claim in (each for each in result.claims if not each.waived):
                entry = counts.setdefault(
                    (result.cell.tier, result.cell.scenario.name, claim.planned), [0, 0]
                )
                entry[0] += claim.passed
                entry[1] += 1
    ranked = sorted(counts.items(), key=lambda item: item[1][0] / item[1][1])
    live = {result.cell.tier for result in outcome.results if result.cell.live}
    shapes = {(passed, total, tier in live) for (tier, _, _), (passed, total) in counts.items()}
    rates = {shape: Figures(*rate(*shape)) for shape in shapes}
    rows = (
        (tier, f"{scenario} › {claim.label or claim.type}", rates[passed, total, tier in live])
        for (tier, scenario, claim), (passed, total) in ranked
    )
    return _labelled(rows, outcome)


def cli_versions(outcome: Outcome) -> str:
    """Those that trials ran on, as in `codex 0.9.1, codex 0.9.2`."""
    ran = (each for each in outcome.results if each.has_findings and each.cell.harness)
    seen = dict.fromkeys((each.cell.harness, each.conditions.harness_version) for each in ran)
    return one_line(", ".join(f"{name} {version}" for name, version in seen if version), 1000)


def conditions(outcome: Outcome) -> list[tuple[str, str]]:
    """Every value that occurred, since shards may differ."""
    ran = [result for result in outcome.results if result.status.judged]
    seen = dict.fromkeys((result.cell.harness, result.conditions) for result in ran)
    plan = outcome.plan
    values: dict[str, Iterable[object]] = {
        "dynobox": [plan.runner, *(each.runner for _, each in seen)],
        "plan": [plan.id],
        "commit": (each.commit for _, each in seen),
        "event": [plan.request.event],
        "harnesses": (f"{name} {each.harness_version or ''}".strip() for name, each in seen if name),
        "models": (result.cell.model for result in ran),
        "backends": (result.cell.backend for result in ran),
        "host": (each.host for _, each in seen),
        "concurrency": (each.concurrency for _, each in seen),
        "shards": [plan.shards],
        "attempts": (result.attempt for result in ran),
    }
    listed = ((name, ", ".join(map(str, dict.fromkeys(filter(None, each))))) for name, each in values.items())
    return [(name, one_line(text, 1000)) for name, text in listed if text]
