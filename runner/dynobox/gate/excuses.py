"""Which failures do not block the gate, and who is to blame for them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from dynobox.gate.refused import refused_skips
from dynobox.gate.rules import has_thresholds, own_rates, thresholds, under_the_tier
from dynobox.records.plan import Cell, ExpectedFailure, GateRules
from dynobox.records.results import Blame, Excuse, Outcome, TrialResult, grouped
from dynobox.records.status import Status, Verdict
from dynobox.text import one_line

_CONTROL = Excuse("a control", expected=True)
_ADVISORY = Excuse("advisory tier")
_LEFT_TO_THE_GATE = Excuse("left to the gate")
_ON_THE_MODEL = Excuse("blamed on the model")
WITHIN_THRESHOLDS = Excuse("within the tier's thresholds")
_WITHIN_ITS_RATE = Excuse("within its own minCellPassRate")


def with_excuses(outcome: Outcome) -> Outcome:
    """They follow from the plan, the results and the verdicts, so a stored run gets them here too."""
    rules = {tier.name: tier.gate for tier in outcome.plan.tiers}
    verdicts = {name: tier.verdict for name, tier in outcome.tiers.items()}
    excuses: dict[str, Excuse] = {}
    for name, results in grouped(outcome.results, lambda each: each.cell.tier).items():
        failed = [result for result in results if result.status.failed]
        if verdicts.get(name) is Verdict.ADVISORY:
            excuses |= {result.trial: _ADVISORY for result in results}
        elif outcome.shard and verdicts.get(name) is Verdict.PASSED:
            excuses |= {result.trial: _LEFT_TO_THE_GATE for result in failed}
        elif failed and (own := rules.get(name)):
            excuses |= tolerated(results, own, outcome.tiers[name].regressed if name in verdicts else ())
        excuses |= {
            x.trial: _known(x.cell.expect_fail) for x in failed if x.cell.expect_fail and x.failed_as_expected
        }
        excuses |= {result.trial: _CONTROL for result in failed if result.cell.baseline}
    return replace(outcome, excuses=excuses, refused_skips=refused_skips(outcome))


def _known(failure: ExpectedFailure) -> Excuse:
    return Excuse(f"a known failure: {one_line(failure.reason)}", expected=True)


def tolerated(
    results: Sequence[TrialResult], rules: GateRules, regressed: Iterable[str]
) -> dict[str, Excuse]:
    """Not read off the verdict, since a tier can meet its thresholds and fail for something else."""
    judged = [result for result in results if result.status.judged and result.cell.rated]
    found = dict.fromkeys(assign_blame(judged, rules)[1], _ON_THE_MODEL)
    rated = [result for result in judged if result.trial not in found]
    own = grouped((x for x in rated if x.cell.min_cell_pass_rate is not None), lambda x: x.cell).values()
    met = [(_WITHIN_ITS_RATE, cell) for cell in own if not own_rates(cell, shards=1)]
    if has_thresholds(rules) and not any(thresholds(rated, rules, shards=1)):
        met.append((WITHIN_THRESHOLDS, under_the_tier(rated)))
    found |= {each.trial: why for why, own in met for each in own if each.red and not each.critical_misses}
    blocking = set(regressed)
    return {trial: why for trial, why in found.items() if trial not in blocking}


def assign_blame(results: Iterable[TrialResult], rules: GateRules) -> tuple[tuple[Blame, ...], set[str]]:
    """Tells a failure of the harness from one of a model, by holding everything but the model constant.

    Gives the blame for each group that has a failure, and the ids of the trials that `blockOn` excuses.
    """
    live = (each for each in results if each.cell.live and each.cell.rated and not each.provider_down)
    groups: dict[Cell, list[list[TrialResult]]] = defaultdict(list)
    for cell, trials in grouped(live, lambda each: each.cell).items():
        if any(trial.status.judged for trial in trials):
            groups[replace(cell, model=None, min_cell_pass_rate=None)].append(trials)

    blames, excused = [], set[str]()
    for models in groups.values():
        failures = [trial for trials in models for trial in trials if trial.status.failed]
        if not failures:
            continue
        flawless = any(all(trial.status is Status.PASSED for trial in trials) for trials in models)
        let_off = [x.trial for x in failures if flawless and rules.block_on == "harness" and excusable(x)]
        excused.update(let_off)
        failed_cells = tuple(dict.fromkeys(trial.cell for trial in failures))
        blames.append(Blame(failed_cells, _culprit(models), len(let_off) == len(failures)))
    return tuple(blames), excused


def excusable(result: TrialResult) -> bool:
    """By `blockOn: harness`, if another model never failed."""
    return result.status is Status.ASSERTION_FAILED and not result.critical_misses


def _culprit(models: list[list[TrialResult]]) -> Literal["harness", "model", "undetermined"]:
    if len(models) < 2:
        return "undetermined"
    some_pass = any(trial.status is Status.PASSED for trials in models for trial in trials)
    return "model" if some_pass else "harness"
