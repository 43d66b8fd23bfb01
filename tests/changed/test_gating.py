"""What the gate makes of a plan that leaves trials out."""

from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from dynobox.analysis.forecast import with_savings
from dynobox.dashboard.site import run_page
from dynobox.dashboard.summary import condense
from dynobox.gate.verdict import gate
from dynobox.plan.affected import with_changes
from dynobox.plan.shards import sharded
from dynobox.records.changes import Changes, Input, Uses
from dynobox.records.events import Usage
from dynobox.records.plan import GateRules, PlannedTier, PlannedTrial, Skip
from dynobox.records.results import Attempt, unjudged
from dynobox.records.status import SkipKind, Status, Verdict
from dynobox.redaction.secrets import Secrets
from dynobox.report.changes import change_lines
from tests.support import records

NAMES = "abcdef"
UNAFFECTED = Skip(SkipKind.UNAFFECTED, "it says so")


def planned(paths, shards=1, skipped="", **rules):
    """Each scenario uses the folder of its name."""
    whole = records.plan(
        [
            records.result(name=x, skip=Skip(SkipKind.DECLARED, "off") if x in skipped else None)
            for x in NAMES
        ],
        tiers=(PlannedTier("t1", GateRules(**rules)),),
    )
    uses = (Uses(x.cell.scenario_key, (Input(x.cell.scenario.id, "is its own"),)) for x in whole.trials)
    changes = Changes("main", "0" * 40, paths=tuple(paths), ignore=("docs",), uses=tuple(uses))
    return sharded(with_changes(whole, changes), shards)


def outcome(plan, **ends):
    """Each end is a status, or a skip."""
    results = [
        unjudged(trial, Status.SKIPPED, skip=end) if isinstance(end, Skip) else records.result(end, name)
        for trial in plan.trials
        if (end := ends.get(name := trial.cell.scenario.id))
    ]
    own = [replace(each, plan=plan.id) for each in results]
    return gate(plan, [Attempt(plan.id, None, 1, own)] if own else [])


def test_with_nothing_affected_no_result_is_needed():
    found = outcome(planned(["docs/a"], 3, min_judged=50, allow_skips=()))
    assert found.verdict is Verdict.PASSED
    assert [each.unaffected for each in found.results] == [True] * 6


def test_an_affected_trial_is_still_due():
    plan = planned(["a/x"])
    assert outcome(plan).verdict is outcome(plan, a="assertion_failed").verdict is Verdict.FAILED
    assert (
        outcome(plan, a="passed").verdict is outcome(plan, a="passed", b=UNAFFECTED).verdict is Verdict.PASSED
    )


@pytest.mark.parametrize("paths", [["a/x", "b/x"], ["unclaimed"]])
def test_a_shard_cannot_call_a_trial_unaffected(paths):
    plan = planned(paths, allow_skips=tuple(SkipKind))
    due = {each.cell.scenario.id: "passed" for each in plan.trials if not each.unaffected}
    found = outcome(plan, **due | {"a": UNAFFECTED})
    assert found.verdict is Verdict.FAILED
    assert "1 trial as unaffected, which the plan does not bear out" in found.tiers["t1"].reasons[0]


def test_a_plan_whose_changes_do_not_bear_it_out_is_red():
    plan = planned(["docs/a"])
    for changes in (None, replace(plan.changes, paths=("a/x",)), replace(plan.changes, uses=())):
        assert outcome(replace(plan, changes=changes)).verdict is Verdict.FAILED


def test_a_pass_for_an_unaffected_trial_cannot_lift_a_rate():
    plan = planned(["a/x"], min_pass_rate=0.5)
    assert outcome(plan, a="assertion_failed", b="passed", c="passed").verdict is Verdict.FAILED


def test_min_judged_asks_for_no_more_than_is_affected():
    no_key, unable = Skip(SkipKind.CREDENTIAL, "no key"), Skip(SkipKind.UNSUPPORTED, "it cannot")
    allowed = (*GateRules().allow_skips, SkipKind.CREDENTIAL)
    plan = planned(["a/x", "b/x"], min_judged=5, allow_skips=allowed)
    assert outcome(plan, a="passed", b="passed").verdict is Verdict.PASSED
    assert outcome(plan, a="passed", b=no_key).verdict is Verdict.FAILED
    assert outcome(planned(["a/x"], allow_skips=allowed), a=no_key).verdict is Verdict.FAILED
    assert outcome(planned(["a/x"]), a=unable).verdict is Verdict.PASSED
    # A whole run would judge too few as well.
    assert outcome(planned(["a/x"], skipped="bc", min_judged=5), a="passed").verdict is Verdict.FAILED
    assert outcome(planned(["a/x"], skipped="bcdef"), a=unable).verdict is Verdict.FAILED


def test_shards_share_the_affected_trials_and_the_id_covers_the_selection():
    plan = planned(["a/x", "b/x", "f/x"], 3)
    assert sorted(each.shard for each in plan.trials if not each.unaffected) == [1, 2, 3]
    assert planned(["a/y", "b/y", "f/y"], 3).id == plan.id != planned(["a/x"], 3).id


def test_a_saved_run_does_not_pose_as_a_whole_one():
    page = run_page(condense(outcome(planned(["a/x"]), a="passed"), "0" * 16, datetime.now(UTC), Secrets()))
    assert "passed (only what changed)" in page and "5 unaffected" in page


def test_what_was_saved_comes_from_earlier_runs():
    plan = planned(["a/x"], skipped="cdef")
    plan = replace(plan, trials=tuple(live(each) for each in plan.trials))
    earlier = replace(live(records.result(name="b")), usage=Usage(cost_usd=Decimal("0.25")))
    saved = change_lines(with_savings(plan, [earlier]), plan.trials)[-1]
    assert (
        saved == "Saved: 1 trial, about 1.2s of trial time, at least $0.25; 4 more would have skipped anyway"
    )


def live(trial):
    """With an id as a plan gives it."""
    name = "id" if isinstance(trial, PlannedTrial) else "trial"
    return replace(trial, cell=replace(trial.cell, model="big"), **{name: f"{trial.cell.scenario.id}.1"})


def test_a_tier_that_a_change_has_left_too_small_is_red_though_the_rest_is_unaffected():
    def verdict(least):
        plan = planned(["a/x"], min_judged=least)
        moved = [x if x.unaffected else replace(x, cell=replace(x.cell, tier="t2")) for x in plan.trials]
        plan = replace(plan, trials=tuple(moved), tiers=(*plan.tiers, PlannedTier("t2", None)))
        return gate(plan, []).tiers["t1"].verdict

    assert (verdict(5), verdict(6)) == (Verdict.PASSED, Verdict.FAILED)
