"""`noRegression` over months: changing conditions, changing suites and baselines with holes."""

from dataclasses import replace

import pytest

from dynobox.gate.verdict import already_fails, gate
from dynobox.records.plan import ExpectedFailure, Skip
from dynobox.records.results import Attempt, Conditions
from dynobox.records.source import Source
from dynobox.records.status import SkipKind
from tests.gate.test_rules import planned, trials
from tests.support.records import claim

THEN = Conditions("1.0.0", "2.0.0", "aaa", 2, "Linux x86_64, 2 cores")
PASSES, FAILURES = "p" * 8, "f" * 8
OUTAGE, DECIDED = Skip(SkipKind.PROVIDER, "HTTP 529"), Skip(SkipKind.DECIDED, "certain")
DOWN = ("the provider kept failing, so codex could not go on: HTTP 529",)


def under(results, **conditions):
    return [replace(each, conditions=replace(THEN, **conditions)) for each in results]


def compared(before, now, conditions=None, **rules):
    now = under(now, **{"commit": "bbb", **(conditions or {})})
    plan = planned(now, min_pass_rate="0", min_cell_pass_rate="0", no_regression=True, **rules)
    outcome = gate(plan, [Attempt("p1", None, 1, now)], baseline=before and under(before))
    tier = outcome.tiers["t1"]
    blocking = {each.cell.scenario.id for each in now if outcome.blocks(each)}
    return " ".join(tier.reasons), " ".join(each.message for each in tier.warnings), blocking


def test_commit_jobs_and_cores_may_always_differ():
    other = {"concurrency": 16, "host": "Linux x86_64, 16 cores"}
    assert compared(trials(PASSES), trials(PASSES), other) == ("", "", set())
    assert "fell from 8/8" in compared(trials(PASSES), trials(FAILURES), other)[0]


@pytest.mark.parametrize(
    ("name", "conditions", "cell"),
    [
        ("harnessVersion", {"harness_version": "2.1.0"}, {}),
        ("harnessVersion", {"harness_version": "2.1.0"}, {"version": "2.1.0"}),
        ("dynoboxVersion", {"runner": "1.1.0"}, {}),
        ("host", {"host": "Darwin arm64, 2 cores"}, {}),
        ("harness", {"harness_version": "9"}, {"harness": "pi"}),
        ("model", {}, {"model": "other"}),
        ("permissionMode", {}, {"permission_mode": "ask"}),
        ("variant", {}, {"variant": "v2"}),
        ("backend", {}, {"backend": "docker"}),
    ],
)
def test_a_refusal_names_the_option_that_lets_the_runs_be_compared(name, conditions, cell):
    before, good, bad = trials(PASSES), trials(PASSES, **cell), trials(FAILURES, **cell)
    assert f"allowDifferent: [{name}]" in compared(before, good, conditions, if_missing="warn")[0]
    assert compared(before, good, conditions, allow_different=(name,)) == ("", "", set())
    assert "fell from 8/8" in compared(before, bad, conditions, allow_different=(name,))[0]


def test_on_one_commit_a_single_difference_is_what_is_tested():
    reasons, warnings, _ = compared(trials(PASSES), trials(PASSES), {"commit": "aaa", "harness_version": "3"})
    assert (reasons, "harness version (2.0.0 against 3)" in warnings) == ("", True)


def test_a_model_that_replaces_one_of_two_takes_its_baseline():
    before = trials(PASSES, model="kept") + trials(PASSES, model="old")
    now = trials(PASSES, model="kept") + trials(FAILURES, model="new")
    assert "fell" in compared(before, now, allow_different=("model",))[0]
    assert "is new or has changed" in compared(before, now)[1]


def test_only_the_failures_of_the_drop_block():
    before, now = trials(PASSES) + trials("ppf", "b"), trials(FAILURES) + trials("pfp", "b")
    assert compared(before, now)[2] == {"a"}


@pytest.mark.parametrize(
    ("before", "said"),
    [
        (None, "needs an earlier run"),
        (trials(PASSES, tier="other"), "no trial of the tier 't1'"),
        (trials("ppppkkkk", skip=DECIDED), "stopped early"),
        (trials("k" * 8, skip=OUTAGE), "the provider did not answer"),
        ([replace(each, diagnostics=DOWN) for each in trials("h" * 8)], "the provider did not answer"),
        (trials("s" * 8), "setup failed"),
    ],
)
def test_what_is_no_baseline_fails_or_warns(before, said):
    reasons, warnings, _ = compared(before, trials(FAILURES))
    assert (said in reasons, "ifMissing: warn" in reasons, warnings) == (True, True, "")
    reasons, warnings, _ = compared(before, trials(FAILURES), if_missing="warn")
    assert (reasons, said in warnings) == ("", True)


@pytest.mark.parametrize(
    "holed",
    [
        trials("k" * 8, skip=OUTAGE),
        trials("p" + "k" * 7, skip=OUTAGE),
        trials("i" * 8),
        trials("k" * 8, skip=Skip(SkipKind.UNAFFECTED, "nothing changed")),
        [replace(each, diagnostics=DOWN) for each in trials("p" + "h" * 7)],
    ],
)
def test_a_hole_in_the_baseline_hides_no_break(holed):
    before, other = holed + trials(PASSES, "b"), trials(PASSES, "b")
    reasons, _, blocking = compared(before, trials(FAILURES) + other)
    assert ("too few results of a (codex · scripted)" in reasons, blocking) == (True, {"a"})
    reasons, warnings, blocking = compared(before, trials(FAILURES) + other, if_missing="warn")
    assert (reasons, "too few results" in warnings, blocking) == ("", True, set())
    assert compared(before, trials(PASSES) + other) == ("", "", set())
    assert compared(before, trials("p" * 7 + "f") + other)[0] == ""


def test_scenarios_and_claims_come_and_go():
    before = trials(PASSES) + trials(PASSES, "removed")
    assert compared(before, trials(PASSES, "new")) == ("", "", set())
    edited = trials(FAILURES, claims=(claim("failed", digest="other"),))
    before += trials("k" * 8, "set-aside", skip=Skip(SkipKind.DECLARED, "later"))
    for now in (trials(FAILURES, "new"), edited, trials(FAILURES, "set-aside")):
        reasons, warnings, _ = compared(before, now)
        assert (reasons, "is new or has changed" in warnings) == ("", True)


def test_a_known_failure_is_no_drop():
    known = trials(FAILURES, expect_fail=ExpectedFailure("#1", Source("dynobox.yaml")))
    assert compared(trials(PASSES) + trials("p", "b"), known + trials("p", "b")) == ("", "", set())


def test_a_needed_tier_is_not_failed_early_for_lack_of_a_baseline():
    results = trials("s" * 8)
    assert not already_fails(planned(results, min_pass_rate="0", no_regression=True), "t1", results, None)


def test_a_lone_shard_leaves_the_baseline_to_the_gate(project):
    project.write({
        "a.dyno.yaml": "scenarios: [{name: a, passEnv: [BAD], run: 'test -z \"$BAD\"'}]",
        "dynobox.yaml": "tiers: {t: {iterations: 6, gate: {minPassRate: 0, noRegression: true}}}",
    })  # fmt: skip
    project.run("plan", "--out", "plan.json")
    first = project.run("run", "--shard", "1/1", "--jobs", "1", "--out", "old")
    assert (first.code, "UNDECIDED" in first.stdout) == (0, True)
    assert project.run("gate", "old", "--out", "merged").code == 1
    flags = ("--plan", "plan.json", "--shard", "1", "--jobs", "2", "--out", "new")
    assert project.run("run", *flags, env={"BAD": "1"}).code == 0
    dropped = project.run("gate", "new", "--baseline", "merged", "--out", "dropped")
    for shown in (dropped, project.run("show", "dropped")):
        assert ("fell from 6/6" in shown.stdout, "does not block" in shown.stdout) == (True, False)


def test_a_baseline_that_is_absent_or_one_shard_of_two_is_told(project):
    suite = "tiers: {t: {iterations: 16, gate: {minPassRate: 0, noRegression: %s}}}"
    project.write({
        "a.dyno.yaml": "scenarios: [{name: a, passEnv: [BAD], run: 'test -z \"$BAD\"'}]",
        "dynobox.yaml": suite % "{ifMissing: warn}",
    })  # fmt: skip
    first = project.run("run", "--baseline", "not-yet", "--iterations", "1")
    assert (first.code, "so a regression could pass" in first.stdout) == (0, True)
    project.write({"dynobox.yaml": suite % "true"})
    assert "not-yet is not a run folder" in project.run("run", "--baseline", "not-yet").stderr
    project.run("run", "--shard", "1/16", "--out", "part")
    broken = project.run("run", "--baseline", "part", "--iterations", "4", env={"BAD": "1"})
    assert (broken.code, "too few results" in broken.stdout) == (1, True)


def test_an_unaffected_tier_needs_no_baseline(project):
    project.write({
        "a.dyno.yaml": "scenarios: [{name: a, run: 'true'}]",
        "dynobox.yaml": "ignore: [notes.md]\ntiers: {t: {gate: {noRegression: {allowDifferent: host}}}}",
    })  # fmt: skip
    project.git("init")
    project.git("add", ".")
    project.git("commit", "-m", "first")
    project.write({"notes.md": "words"})
    done = project.run("run", "--changed", "HEAD")
    assert (done.code, done.gate["verdict"]) == (0, "passed"), done.output


def test_a_baseline_whose_cli_never_got_going_is_none():
    before = [replace(each, untried=True) for each in trials("h" * 8)]
    assert "no usable result" in compared(before, trials(FAILURES))[0]
