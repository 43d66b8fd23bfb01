"""Which skips a failed tier is held to."""

from dataclasses import replace

import pytest

from dynobox.gate.verdict import gate
from dynobox.records.plan import GateRules, PlannedTier, Skip
from dynobox.records.results import Attempt
from dynobox.records.status import SkipKind
from tests.gate.test_rules import BROKEN, DECLARED, planned, trials

RED = trials("f", "red")


def refused(plan, results):
    return list(gate(plan, [Attempt("p1", None, 1, results)]).refused_skips.values())


@pytest.mark.parametrize(
    ("results", "rules", "why"),
    [
        (RED + trials("k"), {}, "credential is not in the tier's allowSkips"),
        (RED + trials("k"), {"allow_skips": (SkipKind.CREDENTIAL,)}, None),
        (RED + trials("k", skip=DECLARED), {}, None),
        (RED + trials("k", baseline=True), {}, None),
        (RED + trials("k", skip=BROKEN), {}, "declares the capability"),
        (trials("k", skip=DECLARED), {}, "no trial was judged"),
        (trials("k", skip=DECLARED) + trials("k", "keyless"), {}, "credential is not in"),
        (trials("pk", skip=DECLARED), {"min_judged": 2}, "minJudged is 2"),
        (trials("pk", skip=Skip(SkipKind.DECIDED, "won")), {}, "cannot confirm"),
        (RED + trials("k", skip=Skip(SkipKind.DECIDED, "lost")), {}, None),
        (
            trials("pk", skip=Skip(SkipKind.PROVIDER, "down")),
            {"allow_skips": (SkipKind.PROVIDER,)},
            "no live model",
        ),
    ],
)
def test_a_skip_is_refused_only_where_it_is_a_cause(results, rules, why):
    unplanned = [replace(each, skip=None) for each in results]
    assert [why in each for each in refused(planned(unplanned, **rules), results)] == [True] * bool(why)


def test_an_advisory_tier_and_one_behind_a_failed_tier_refuse_none():
    results = RED + trials("k", tier="t2", skip=Skip(SkipKind.NEEDS, "t1 failed")) + trials("k", tier="t3")
    tiers = (
        PlannedTier("t1", GateRules()),
        PlannedTier("t2", GateRules(), needs=("t1",)),
        PlannedTier("t3", None),
    )
    assert refused(replace(planned(results), tiers=tiers), results) == []
