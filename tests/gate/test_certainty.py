"""The running sums, against the gate's verdict on every way in which the open trials could end."""

import itertools
import random
from collections import Counter
from dataclasses import replace
from decimal import Decimal

import pytest

from dynobox.gate import certainty
from dynobox.gate.certainty import Outlook
from dynobox.gate.verdict import gate
from dynobox.records.plan import ExpectedFailure, GateRules, Plan, PlannedTier, PlannedTrial, Skip
from dynobox.records.results import Attempt, Claim, Finding, unjudged
from dynobox.records.source import Source
from dynobox.records.status import ClaimStatus, SkipKind, Status, Verdict
from tests.support.records import cell, claim

SEEDS = 300
SHARES = [Decimal(each) for each in ("0", "0.3", "0.5", "0.7", "0.8", "1")]
KNOWN = ExpectedFailure("#1", Source("dynobox.yaml", 3))
ALLOWED, FORBIDDEN = Skip(SkipKind.DECLARED, "later"), Skip(SkipKind.CREDENTIAL, "no key")


def ended(trial, held):
    findings = (Finding(ClaimStatus.PASSED if each else ClaimStatus.FAILED) for each in held)
    result = unjudged(trial, Status.PASSED if all(held) else Status.ASSERTION_FAILED)
    return replace(result, claims=tuple(map(Claim, trial.claims, findings)), plan="p1")


def skipped(trial, skip):
    return replace(unjudged(trial, Status.SKIPPED, skip=skip), plan="p1")


def endings(trial):
    """A pass comes first."""
    judged = [ended(trial, held) for held in itertools.product((True, False), repeat=len(trial.claims))]
    broken = (unjudged(trial, status) for status in (Status.SETUP_FAILED, Status.HARNESS_FAILED))
    return [*judged, *(replace(each, plan="p1") for each in broken)]


def random_plan(rng):
    def sometimes(chance, value):
        return value if rng.random() < chance else None

    rules = GateRules(
        *(sometimes(0.4, rng.choice(SHARES)) for _ in range(3)),
        min_judged=rng.choice((0, 1, 1, 1, 1, 3, 6)),
        block_on=rng.choice(("any", "harness")),
    )
    trials = []
    for name in "abc"[: rng.randint(1, 3)]:
        claims = tuple(
            claim(line=line, weight=Decimal(rng.choice((0, 1, 1, 9))), critical=rng.random() < 0.04).planned
            for line in range(rng.randint(1, 2))
        )
        for model in rng.choice((["scripted"], ["m1"], ["m1", "m2"], ["m1", "m2"], ["m1", "m2", "m3"])):
            kinds = ({"baseline": True}, {"expect_fail": KNOWN}, {"min_cell_pass_rate": rng.choice(SHARES)})
            where = cell(name, model=model, **(sometimes(0.3, rng.choice(kinds)) or {}))
            skip = sometimes(0.06, rng.choice((ALLOWED, ALLOWED, FORBIDDEN)))
            for n in range(1, rng.randint(1, 3) + 1):
                trials.append(PlannedTrial(f"{name}-{model}.{n}", where, claims, n, skip=skip))
    rng.shuffle(trials)
    return Plan("p1", "1.0.0", ".", (PlannedTier("t1", rules, stop_early=True),), tuple(trials))


def random_result(rng, trial, luck):
    if trial.skip or rng.random() < 0.04:
        return skipped(trial, trial.skip or rng.choice((ALLOWED, ALLOWED, ALLOWED, FORBIDDEN)))
    return endings(trial)[0] if rng.random() < luck else rng.choice(endings(trial)[1:])


def verdict_of(plan, results):
    return gate(plan, [Attempt("p1", None, 1, results)]).verdict


def by_brute_force(plan, results, rest):
    ways = itertools.product(*([skipped(each, each.skip)] if each.skip else endings(each) for each in rest))
    seen = set()
    for way in ways:
        seen.add(verdict_of(plan, [*results, *way]))
        if len(seen) > 1:
            return None
    return seen.pop()


def may_win(plan, results):
    judged = sum(each.status.judged and each.cell.rated for each in results)
    critical = any(each.critical for trial in plan.trials for each in trial.claims)
    return not critical and judged >= max(plan.tiers[0].gate.min_judged, 1)


def two_figures_pull_apart(plan):
    """An excuse raises the pass rate and may lower the score, and each is bounded by itself."""
    rules = plan.tiers[0].gate
    return rules.block_on == "harness" and rules.min_score is not None


def test_a_verdict_is_certain_exactly_when_every_ending_gives_it():
    found = Counter()
    for seed in range(SEEDS):
        rng = random.Random(seed)
        plan, luck = random_plan(rng), rng.choice((0.5, 0.8, 0.95))
        rules, cut = plan.tiers[0].gate, max(len(plan.trials) - rng.randint(1, 3), 0)
        results, rest = [random_result(rng, each, luck) for each in plan.trials[:cut]], plan.trials[cut:]
        outlook = Outlook(rules, plan.trials)
        for result in results:
            outlook.add(result)
        assert outlook.verdict == Outlook(rules, plan.trials, results).verdict, seed

        truth = by_brute_force(plan, results, rest)
        if truth is Verdict.ADVISORY or (truth is Verdict.PASSED and not may_win(plan, results)):
            truth = None
        late = truth is Verdict.FAILED and outlook.verdict is None and two_figures_pull_apart(plan)
        assert outlook.verdict == truth or late, seed
        found["late" if late else truth] += 1

        left_out = [skipped(each, each.skip or Skip(SkipKind.DECIDED, "certain")) for each in rest]
        if any(each.decided for each in left_out):
            assert verdict_of(plan, [*results, *left_out]) == (outlook.verdict or Verdict.FAILED), seed
    assert min(found[each] for each in (None, Verdict.PASSED, Verdict.FAILED)) > SEEDS / 20, found
    assert found["late"] <= SEEDS / 200, found


@pytest.mark.parametrize(
    ("weights", "floor", "other", "own_rate"),
    [
        ((90, 1), "0.93", 9, None),  # only a slip of the open trial keeps the good failure in the score
        ((0, 0), "0.5", None, Decimal(0)),  # an excuse may leave nothing to be scored
    ],
)
def test_an_excuse_that_changes_the_score_keeps_the_verdict_open(weights, floor, other, own_rate):
    claims = tuple(claim(line=n, weight=Decimal(each)).planned for n, each in enumerate(weights))
    done = PlannedTrial("a-m1", cell("a", model="m1", min_cell_pass_rate=own_rate), claims)
    rest = PlannedTrial("a-m2", cell("a", model="m2"), claims)
    trials, results = [done, rest], [ended(done, [True, own_rate is not None])]
    if other:
        trials.append(PlannedTrial("b", cell("b"), (claim(weight=Decimal(other)).planned,)))
        results.append(ended(trials[-1], [False]))
    rules = GateRules(min_score=Decimal(floor), block_on="harness")
    plan = Plan("p1", "1.0.0", ".", (PlannedTier("t1", rules),), tuple(trials))
    assert by_brute_force(plan, results, [rest]) is Outlook(rules, trials, results).verdict is None


def test_a_model_that_passes_to_the_end_can_still_lose_the_score():
    heavy = (claim(weight=Decimal(90)).planned, claim(line=1).planned)
    done = PlannedTrial("a-m1", cell("a", model="m1"), heavy)
    rest = PlannedTrial("a-m2", cell("a", model="m2"), heavy[1:])
    other = PlannedTrial("b", cell("b"), (claim(weight=Decimal(9)).planned,))
    results = [ended(done, [True, False]), ended(other, [False])]
    rules = GateRules(min_score=Decimal("0.5"), block_on="harness")
    plan = Plan("p1", "1.0.0", ".", (PlannedTier("t1", rules),), (done, rest, other))
    assert by_brute_force(plan, results, [rest]) is Outlook(rules, plan.trials, results).verdict is None


def test_each_result_costs_the_same_however_many_came_before(monkeypatch):
    claims, sums = (claim().planned,), Counter()
    plus = certainty._Sum.plus

    def counting(*args):
        sums[size] += 1
        return plus(*args)

    monkeypatch.setattr(certainty._Sum, "plus", counting)
    for size in (10, 40):
        cells = [cell(f"s{n}", model=model) for n in range(size // 10) for model in ("m1", "m2")]
        trials = [PlannedTrial(f"{each}.{n}", each, claims, n) for n in range(size) for each in cells]
        outlook = Outlook(GateRules(*[Decimal("0.5")] * 3, block_on="harness"), trials)
        for trial in trials:
            outlook.add(ended(trial, [trial.iteration % 2]))
        assert outlook.verdict is Verdict.PASSED
    assert sums[40] <= 16 * sums[10]
