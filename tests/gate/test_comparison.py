import random
from dataclasses import replace
from math import comb

import pytest

from dynobox.gate import statistics
from dynobox.gate.comparison import Incomparable, compare
from dynobox.gate.regression import regression
from dynobox.gate.statistics import Counts, interval, tails
from dynobox.records.plan import Cell, GateRules, PlannedClaim, ScenarioRef
from dynobox.records.results import Claim, Conditions, Finding, TrialResult
from dynobox.records.source import Source
from dynobox.records.status import ClaimStatus, Status


def trial(held, scenario="s", variant=None, model="m", **conditions):
    cell = Cell("t", ScenarioRef(scenario, scenario, Source("f"), ""), "codex", model, variant)
    claims = tuple(
        Claim(
            PlannedClaim(f"c{n}", "x", f"c{n}", Source("f")),
            Finding(ClaimStatus("passed" if ok else "failed")),
        )
        for n, ok in enumerate(held)
    )
    status = Status.PASSED if all(held) else Status.ASSERTION_FAILED
    return TrialResult("id", cell, 1, status, claims, conditions=Conditions(**conditions))


def regressions(results, baseline):
    return regression("t", GateRules(), results, baseline).reasons


def side(passed, total, **more):
    return [trial([n < passed], **more) for n in range(total)]


def test_one_cell_is_fishers_exact_test():
    assert tails([Counts(5, 5, 0, 5)])[0] == pytest.approx(1 / comb(10, 5))
    assert tails([Counts(1, 4, 3, 4)])[1] == pytest.approx(17 / 70)


def test_the_interval_is_newcombes():
    # 56/70 against 48/80, the worked example of the method.
    assert interval(Counts(48, 80, 56, 70)) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_the_approximation_agrees_with_the_exact_test(monkeypatch):
    strata = [Counts(12, 20, 10, 20)] * 10
    exact = tails(strata)
    monkeypatch.setattr(statistics, "_EXACT_UP_TO", 0)
    assert tails(strata) == pytest.approx(exact, abs=0.003)


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [
        ((0, 2), (2, 2), "too few samples"),
        ((0, 3), (3, 3), "no clear difference"),
        ((1, 10), (9, 10), "better"),
        ((5, 5), (0, 5), "worse"),
    ],
)
def test_verdicts(a, b, verdict):
    assert compare(side(*a, variant="off"), side(*b, variant="on")).overall.verdict == verdict


def test_running_an_easy_cell_more_often_is_no_difference():
    a = side(40, 40, scenario="easy") + side(0, 4, scenario="hard")
    b = side(4, 4, scenario="easy") + side(0, 40, scenario="hard")
    assert compare(a, b).overall.verdict == "no clear difference"


def test_a_variants_signature_is_not_held_against_it():
    found = compare(10 * [trial([True], variant="off")], 10 * [trial([True, False], variant="on")])
    assert (found.overall.counts, len(found.claims)) == ((10, 10, 10, 10), 1)


@pytest.mark.parametrize(("other", "word"), [({"model": "n"}, "model"), ({"concurrency": 4}, "concurrency")])
def test_a_second_difference_is_refused_by_name(other, word):
    old, new = side(5, 5, commit="a"), side(5, 5, commit="b", **other)
    with pytest.raises(Incomparable, match=word):
        compare(old, new)


def test_a_failure_in_the_harness_is_a_drop():
    broken = [replace(each, status=Status.HARNESS_FAILED) for each in side(0, 8)]
    assert "8/8 in the baseline to 0/8" in regressions(broken, side(8, 8))[0]


@pytest.mark.parametrize(
    ("scenarios", "claims", "iterations"), [(1, 1, 5), (1, 1, 40), (6, 3, 10), (20, 1, 1)]
)
def test_equal_variants_raise_a_false_alarm_at_most_one_time_in_twenty(scenarios, claims, iterations):
    seeded, runs, alarms, blocks = random.Random(7), 200, 0, 0
    for _ in range(runs):
        rates = {f"s{n}": [seeded.uniform(0.4, 0.95) for _ in range(claims)] for n in range(scenarios)}
        a, b = (
            [
                trial([seeded.random() < rate for rate in own], name, variant)
                for name, own in rates.items()
                for _ in range(iterations)
            ]
            for variant in "ab"
        )
        found = compare(a, b)
        alarms += any(each.verdict in ("better", "worse") for each in (found.overall, *found.claims))
        blocks += bool(regressions(b, a))
    assert blocks <= alarms <= runs * 0.05
