"""What the gate makes of `decided` skips."""

from dataclasses import replace
from decimal import Decimal

import pytest

from dynobox.gate.verdict import gate
from dynobox.records.events import Usage
from dynobox.records.plan import GateRules, Plan, PlannedTier, PlannedTrial, Skip
from dynobox.records.results import Attempt
from dynobox.records.status import SkipKind
from dynobox.report import stops
from tests.gate.test_certainty import FORBIDDEN, ended, skipped
from tests.support.records import cell, claim

DECIDED = Skip(SkipKind.DECIDED, "certain")
HALF = GateRules(Decimal("0.5"), allow_skips=(SkipKind.DECIDED,))


def planned(*sizes, rules=HALF, stop_early=True, critical=False):
    """One cell, with so many trials on each shard."""
    shards = [shard for shard, size in enumerate(sizes, 1) for _ in range(size)]
    claims, where = (claim(critical=critical).planned,), cell(model="m")
    trials = tuple(PlannedTrial(f"a.{n}", where, claims, n, shard) for n, shard in enumerate(shards, 1))
    tier = PlannedTier("t1", rules, stop_early=stop_early)
    return Plan("p1", "1.0.0", ".", (tier,), trials, shards=len(sizes))


def attempt(plan, shard, letters, number=1):
    """Passed, failed, decided, cut by --fail-fast, or lost."""
    ends = {
        "p": lambda trial: ended(trial, [True]),
        "f": lambda trial: ended(trial, [False]),
        "d": lambda trial: skipped(trial, DECIDED),
        "c": lambda trial: skipped(trial, replace(DECIDED, fail_fast=True)),
    }
    own = zip((each for each in plan.trials if each.shard == shard), letters, strict=True)
    return Attempt("p1", shard, number, [ends[letter](trial) for trial, letter in own if letter != "-"])


@pytest.mark.parametrize(
    ("first", "second", "settings", "why", "reason"),
    [
        ("pppd", "ff", {}, "won", None),
        ("ppdd", "pf", {}, "won", None),
        ("ppdd", "ff", {}, "unconfirmed", "cannot confirm from these results; re-run shard 1 of 2"),
        ("pppd", "pp", {"stop_early": False}, "unconfirmed", "cannot confirm"),
        ("pppd", "pp", {"critical": True}, "unconfirmed", "cannot confirm"),
        ("pppd", "pp", {"rules": replace(HALF, no_regression=True)}, "unconfirmed", "cannot confirm"),
        ("pppd", "pp", {"rules": replace(HALF, min_judged=6)}, "unconfirmed", "cannot confirm"),
        ("pppc", "pp", {}, "fail-fast", "--fail-fast left 1 trial of it unrun"),
        ("ffff", "dd", {"rules": replace(HALF, min_judged=6)}, "lost", "2 of 6 trials passed"),
        ("ffff", "dd", {"rules": replace(HALF, no_regression=True)}, "lost", "2 of 6 trials passed"),
        ("fddd", "dd", {"critical": True}, "lost", "the critical claim"),
    ],
)
def test_a_stop_counts_only_on_its_grounds(first, second, settings, why, reason):
    plan = planned(4, 2, **settings)
    tier = gate(plan, [attempt(plan, 1, first), attempt(plan, 2, second)]).tiers["t1"]
    assert (tier.stopped.why, tier.verdict) == (why, "failed" if reason else "passed")
    assert [reason in each for each in tier.reasons] == ([True] if reason else [])


@pytest.mark.parametrize("again", ["---", "fff"])
def test_grounds_that_were_lost_or_replaced_confirm_nothing(again):
    plan = planned(3, 3)
    attempts = [attempt(plan, 1, "ppp"), attempt(plan, 2, "ddd")]
    assert gate(plan, attempts).verdict == "passed"
    tier = gate(plan, [*attempts, attempt(plan, 1, again, 2)]).tiers["t1"]
    assert tier.verdict == "failed" and tier.reasons[-1].endswith("re-run shard 2 of 2")


def test_a_rerun_that_stops_does_not_erase_a_critical_failure():
    plan = planned(3, critical=True)
    tier = gate(plan, [attempt(plan, 1, "pfd"), attempt(plan, 1, "pdd", 2)]).tiers["t1"]
    assert tier.stopped.why == "lost" and "the critical claim" in tier.reasons[0]


def test_a_shard_names_the_planned_skip_elsewhere_that_stopped_it():
    plan = planned(2, 1)
    plan = replace(plan, trials=(*plan.trials[:2], replace(plan.trials[2], skip=FORBIDDEN)))
    tier = gate(plan, [attempt(plan, 1, "dd")], shard=1).tiers["t1"]
    assert (
        tier.reasons[0]
        == "1 trial skipped as credential, which is not in allowSkips: no key, in shard 2 of 2"
    )


def test_the_saving_is_estimated_from_the_trials_that_ran():
    plan = planned(5, rules=GateRules())
    ran = attempt(plan, 1, "pfddd")
    paid = [
        replace(each, timing={"totalMs": 1000 * n}, usage=Usage(cost_usd=Decimal(n)))
        for n, each in zip((2, 4), ran.results, strict=False)
    ]
    ((line, _),) = stops.notes(gate(plan, [replace(ran, results=[*paid, *ran.results[2:]])]))
    assert line.endswith("that saved 3 trials (about 9.0s of trial time and $9.00)")
