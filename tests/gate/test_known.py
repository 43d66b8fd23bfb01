"""`expectFail`, `overrides`, `allowFlaky` and the warning of dead cells."""

import json
from dataclasses import replace
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from dynobox.gate.verdict import gate
from dynobox.records.plan import ExpectedFailure, Skip
from dynobox.records.results import Attempt
from dynobox.records.source import Source
from dynobox.records.status import SkipKind
from tests.gate.test_rules import DECLARED, judge, planned, trials
from tests.support.records import claim

KNOWN = {"expect_fail": ExpectedFailure("#123", Source("dynobox.yaml", 7))}
HALF = {"min_cell_pass_rate": Decimal("0.5")}
CRITICAL = (claim("failed", critical=True),)
REFUSED = ("the provider refused the request, so codex could not go on: HTTP 401",)
GOOD = trials("p", "good")


@pytest.mark.parametrize(
    ("results", "rules", "reason"),
    [
        (GOOD + trials("ffh", **KNOWN), {}, None),
        (GOOD + trials("pf", **KNOWN), {}, None),
        (GOOD + trials("fff", **KNOWN), {"min_pass_rate": "1", "min_score": "1", **HALF}, None),
        (GOOD + trials("k", skip=DECLARED, **KNOWN), {}, None),
        (GOOD + trials("pp", **KNOWN), {"min_pass_rate": "0"}, "from expectFail at dynobox.yaml:7"),
        (GOOD + trials("pk", skip=DECLARED, **KNOWN), {}, "is expected to fail (#123)"),
        (GOOD + trials("s", **KNOWN), {"min_pass_rate": "0"}, "does not cover a failure in set-up"),
        ([*GOOD, replace(trials("h", **KNOWN)[0], diagnostics=REFUSED)], {}, "the provider refused"),
        (GOOD + trials("f", claims=CRITICAL, **KNOWN), {}, "does not cover a critical claim"),
        (GOOD + trials("i", **KNOWN), {}, "interrupted"),
        (GOOD + trials("k", **KNOWN), {}, "not in allowSkips"),
        (trials("k", "b", skip=DECLARED) + trials("f", **KNOWN), {}, "no trial was judged"),
        (trials("f", "b") + trials("ppf", **KNOWN), {"min_pass_rate": "0.5"}, "0 of 1 trial passed"),
        (GOOD + trials("pf", **HALF), {}, None),
        (GOOD + trials("pff", **HALF), {}, "1 of 3 trials passed (33.3%), below minCellPassRate 0.5"),
        (trials("pf", "b") + trials("pf", **HALF), {}, "1 of 2 judged trials failed"),
        (GOOD + trials("pf", **HALF), {"min_pass_rate": "0.9", "min_cell_pass_rate": Decimal(1)}, None),
        (trials("f", "b") + trials("p" * 20, **HALF), {"min_pass_rate": "0.9"}, "0 of 1 trial passed"),
        (GOOD + trials("ff", min_cell_pass_rate=Decimal(0)), HALF, None),
        (trials("p", **HALF) + trials("f", "b", claims=CRITICAL, min_cell_pass_rate=0), {}, "critical"),
    ],
)
def test_rule(results, rules, reason):
    tier = judge(results, **rules)
    assert tier.verdict == ("failed" if reason else "passed")
    assert reason is None or any(reason in each for each in tier.reasons), tier.reasons


def test_a_tier_of_known_failures_alone_is_neither_passed_nor_red():
    tier = judge(trials("f", **KNOWN))
    assert (tier.verdict, "only known failures" in tier.reasons[0]) == ("advisory", True)


def test_a_result_cannot_declare_itself_known():
    failed = GOOD + trials("f")
    forged = [replace(each, cell=replace(each.cell, **KNOWN)) if each.red else each for each in failed]
    assert gate(planned(failed), [Attempt("p1", None, 1, forged)]).verdict == "failed"


def test_a_shard_leaves_a_known_cell_open_while_another_has_trials_of_it():
    first, second = trials("p", **KNOWN), trials("p", shard=2, **KNOWN)
    plan = planned(GOOD + first + second, shards=2)
    attempts = [Attempt("p1", 1, 1, GOOD + first), Attempt("p1", 2, 1, second)]
    assert gate(plan, attempts[:1], shard=1).verdict == "passed"
    assert gate(plan, attempts[1:], shard=2).verdict == "passed"
    assert gate(plan, attempts).verdict == "failed"


def test_of_two_results_for_a_known_failure_the_pass_is_the_worse():
    both = GOOD + trials("f", **KNOWN) + trials("p", **KNOWN)
    assert gate(planned(both[:2]), [Attempt("p1", None, 1, both)]).verdict == "failed"


def test_only_the_failures_of_a_cell_that_meets_its_own_rate_are_excused():
    results = trials("pf", "b") + trials("pf", **HALF) + trials("pff", "c", **HALF)
    outcome = gate(planned(results), [Attempt("p1", None, 1, results)])
    assert [each.cell.scenario.id for each in results if outcome.blocks(each)] == ["b", "c", "c"]


@pytest.mark.parametrize(
    ("letters", "rules", "warned"),
    [
        ("ff", {"min_pass_rate": "0.8"}, True),
        ("fh", {"min_score": "0.8"}, True),
        ("fp", {"min_pass_rate": "0.8"}, False),
        ("ff", {"min_pass_rate": "0.9"}, False),
        ("ff", {"min_pass_rate": "0.8", "min_cell_pass_rate": "0"}, False),
    ],
)
def test_a_dead_cell_that_gets_through_is_a_warning(letters, rules, warned):
    tier = judge(trials("p" * 8, "good") + trials(letters), **rules)
    assert ["a (codex · scripted) passed 0 of 2" in each.message for each in tier.warnings] == [True] * warned


def attempts(*rounds, **rules):
    made = [
        Attempt("p1", None, number, [replace(each, attempt=number) for each in results])
        for number, results in enumerate(rounds, 1)
    ]
    return gate(planned(rounds[0], **rules), made)


HELD, OPEN = (claim(critical=True),), (claim("unanswered", critical=True),)
STRICT = {"allow_flaky": False}
OUT_OF_BUDGET = Skip(SkipKind.BUDGET, "spent")


@pytest.mark.parametrize(
    ("rounds", "rules", "red"),
    [
        ((trials("f"), trials("p")), {}, False),
        ((trials("f"), trials("p")), STRICT, True),
        ((trials("h"), trials("p"), trials("p")), STRICT, True),
        ((trials("i"), trials("p")), STRICT, False),
        ((trials("pf"), trials("pp")), {**STRICT, "min_pass_rate": "0.5"}, False),
        ((trials("ff"), trials("pp")), {**STRICT, "min_pass_rate": "0.5"}, True),
        ((trials("f", claims=CRITICAL), trials("p", claims=HELD)), {"min_pass_rate": "0"}, True),
        ((trials("f", claims=CRITICAL), trials("f", claims=HELD)), {"min_pass_rate": "0"}, True),
        ((trials("s", claims=OPEN), trials("p", claims=HELD)), {}, False),
        ((GOOD + trials("f", baseline=True), GOOD + trials("p", baseline=True)), STRICT, False),
    ],
)
def test_which_failures_a_rerun_clears(rounds, rules, red):
    outcome = attempts(*rounds, **rules)
    tier = outcome.tiers["t1"]
    assert (tier.verdict == "failed", any(map(outcome.blocks, outcome.results))) == (red, red)
    assert any("start a new run" in each for each in tier.reasons) == red


def test_a_skip_does_not_erase_the_pass_of_a_known_failure():
    rounds = GOOD + trials("p", **KNOWN), GOOD + trials("k", skip=OUT_OF_BUDGET, **KNOWN)
    assert attempts(*rounds, allow_skips=(SkipKind.BUDGET,)).verdict == "failed"


SCENARIOS = """
    scenarios:
      - {id: good, name: good, run: "true"}
      - {id: dead, name: dead, run: "false"}
      - {id: deploy, name: deploy, passEnv: [FIXED], run: 'test -n "$FIXED"'}
"""
GITHUB = {"GITHUB_ACTIONS": "true"}


def reports(done):
    files = ("summary.md", "junit.xml", "report.html", "gate.json")
    notes = "\n".join(line for line in done.stdout.splitlines() if line.startswith("::"))
    shown = "\n".join(line for line in done.stdout.splitlines() if not line.startswith("::"))
    return {"terminal": shown, "annotations": notes} | {x: (done.folder / x).read_text() for x in files}


def lacking(text, done):
    return [name for name, report in reports(done).items() if text not in report]


def junit(done):
    cases = ElementTree.parse(done.folder / "junit.xml").iter("testcase")
    return {case.get("name"): [x.tag for x in case if x.tag != "system-out"] for case in cases}


def test_known_and_dead_cells_reach_every_report(project):
    suite = """
        tiers:
          t:
            gate: {minPassRate: 0.5}
            expectFail:
              - scenario: deploy
                reason: ticket 123 </details>
    """
    project.write({"a.dyno.yaml": SCENARIOS, "dynobox.yaml": suite})
    env = GITHUB | {"GITHUB_WORKSPACE": str(project.path)}
    done = project.run("run", "--quiet", env=env)
    assert done.code == 0, done.output
    assert (lacking("ticket 123", done), lacking("set minCellPassRate", done)) == (["gate.json"], [])
    assert done.job("deploy")["expectFail"]["reason"] == "ticket 123 </details>"
    assert "123 </details>" not in reports(done)["summary.md"]
    assert "1 passed, 1 failed, 1 failed as expected" in done.stdout
    assert "pass rate 50% (1/2)" in done.stdout
    assert junit(done)["deploy [run]"] == ["skipped"]

    fixed = project.run("run", env=env | {"FIXED": "1"})
    assert fixed.code == 1
    assert lacking("remove it from expectFail at dynobox.yaml:5", fixed) == []
    assert "::error file=dynobox.yaml,line=5" in fixed.stdout
    assert junit(fixed)["deploy [run]"] == ["failure"]


def test_a_failure_that_stands_is_shown_with_the_way_to_green(project):
    suite = "tiers: {t: {gate: {allowFlaky: false}}}"
    project.write({"a.dyno.yaml": SCENARIOS, "dynobox.yaml": suite})
    project.run("run", "--scenario", "deploy", "--out", "runs/1")
    project.run("run", "--scenario", "deploy", "--out", "runs/2", "--attempt", "2", env={"FIXED": "1"})
    done = project.run("gate", "runs", env=GITHUB)
    assert (done.code, done.job("deploy")["status"]) == (1, "assertion_failed")
    assert lacking("start a new run", done) == []
    assert done.evidence("deploy").is_dir()


def plan_of(project, tier, *flags):
    project.write({"a.dyno.yaml": SCENARIOS, "dynobox.yaml": f"tiers:\n  t: {tier}\n"})
    done = project.run("plan", "--out", "plan.json", *flags)
    file = project.path / "plan.json"
    return done, json.loads(file.read_text()) if file.exists() else None


def test_overrides_are_planned_round_by_round_and_the_later_wins_key_by_key(project):
    entries = "[{scenario: 'de*', iterations: 3, minCellPassRate: 0}, {scenario: dead, iterations: 1}]"
    tier = f"{{iterations: 2, overrides: {entries}}}"
    _, plan = plan_of(project, tier)
    order = [plan["cells"][each["cell"]]["scenario"]["id"] for each in plan["trials"]]
    assert order == ["good", "dead", "deploy", "good", "deploy", "deploy"]
    assert [each.get("minCellPassRate") for each in plan["cells"]] == [None, 0, 0]
    assert len(plan_of(project, tier, "--iterations", "1")[1]["trials"]) == 3


@pytest.mark.parametrize(
    ("tier", "code", "said"),
    [
        ("{expectFail: [{scenario: dead}]}", 1, "reason"),
        ("{expectFail: [{reason: all}]}", 1, "give names under at least one of"),
        ("{gate: {noRegression: {allowDifferent: [hots]}}}", 1, "of allowDifferent 'hots'; did you"),
        ("{overrides: [{scenario: dead}]}", 1, "give 'iterations', 'minCellPassRate' or both"),
        ("{expectFail: {scenario: dead, harness: codex, reason: x}}", 0, "dynobox.yaml:2: warning"),
        ("{overrides: {scenario: gone, iterations: 2}}", 0, "entry of overrides matches no cell"),
    ],
)
def test_a_wrong_entry_is_named(project, tier, code, said):
    done, _ = plan_of(project, tier)
    assert (bool(done.code), said in done.output) == (bool(code), True), done.output


def test_an_entry_that_a_filter_leaves_out_is_no_warning(project):
    done, plan = plan_of(project, "{expectFail: {scenario: dead, reason: x}}", "--scenario", "good")
    assert (done.code, plan["warnings"]) == (0, [])
