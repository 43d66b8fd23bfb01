"""`stopEarly` and `--fail-fast`, through the whole program."""

import json
from collections import Counter

import pytest

SCENARIOS = """
scenarios:
  - {name: good, tags: [good], run: 'echo good >> "$LOG"'}
  - {name: bad, tags: [bad], run: 'echo bad >> "$LOG"; false'}
"""


@pytest.fixture
def suite(project):
    log = project.base / "log"
    log.touch()

    def write(tiers):
        scenarios = SCENARIOS.replace("$LOG", str(log))
        return project.write({"a.dyno.yaml": scenarios, "dynobox.yaml": f"tiers: {{{tiers}}}"})

    write.ran = lambda: Counter(log.read_text().split())
    return write


def tier(name, tag, gate="{minPassRate: 0.75}", more="stopEarly: true"):
    return f"{name}: {{tags: [{tag}], iterations: 20, gate: {gate}, {more}}}, "


def test_tiers_stop_at_their_verdict_and_every_report_says_so(suite):
    project = suite(tier("won", "good") + tier("lost", "bad"))
    result = project.run("run", "-j", 1, "--out", "runs/a")
    assert (result.code, suite.ran()) == (1, {"good": 15, "bad": 6}), result.output
    stops = {
        "won": {"why": "won", "judged": 15, "skipped": 5},
        "lost": {"why": "lost", "judged": 6, "skipped": 14},
    }
    tiers = result.gate["tiers"]
    assert {name: each["stopped"] for name, each in tiers.items()} == stops
    assert (tiers["won"]["verdict"], tiers["lost"]["reasons"]) == (
        "passed",
        [
            "even with the 14 open trials counted as passed, "
            "14 of 20 trials passed (70%), below minPassRate 0.75"
        ],
    )
    last = json.loads((result.folder / "results.ndjson").read_text().splitlines()[-1])
    assert last["stoppedEarly"] == stops
    assert result.stdout.count("decided:") == 2
    summary, page = ((result.folder / name).read_text() for name in ("summary.md", "report.html"))
    for text in (result.stdout, summary.replace("\\", ""), page):
        assert "stopped early after 6 judged trials, when no result could make it pass; that saved 14" in text
    assert "100% (15/15), stopped early" in result.stdout and "100% (15/15), stopped early" in summary
    assert '"stopped":{"won":"stopped early","lost":"stopped early"}' in page
    assert "In B, the tier 'won' stopped early" in project.run("compare", "runs/a", "runs/a").stdout
    assert project.run("dashboard", "runs", "--out", "site").code == 0
    assert "(15/21), stopped early" in (project.path / "site/index.html").read_text()

    resumed = project.run("run", "--resume", "--out", "runs/a")
    assert (resumed.gate["tiers"]["won"]["verdict"], suite.ran().total()) == ("passed", 21)

    suite(tier("won", "good", "{minPassRate: 0.8, allowSkips: [decided]}") + tier("lost", "bad"))
    judged = project.run("judge", "runs/a", "--out", "judged").gate["tiers"]["won"]
    assert (judged["verdict"], judged["stopped"]["why"]) == ("failed", "unconfirmed")


def test_a_shard_stops_only_on_what_the_others_cannot_change(suite):
    project = suite(tier("won", "good") + tier("lost", "bad"))
    codes = [project.run("run", "-j", 1, "--shard", f"{n}/2", "--out", f"shards/{n}").code for n in (1, 2)]
    assert (codes, suite.ran()) == ([1, 1], {"good": 20, "bad": 12})
    tiers = project.run("gate", "shards").gate["tiers"]
    assert ("stopped" in tiers["won"], tiers["lost"]["stopped"]["why"]) == (False, "lost")


def test_fail_fast_waits_for_a_failure_that_blocks_and_passes_nothing_that_it_cut(suite):
    project = suite(
        "advice: {tags: [bad], gate: false}, lax: {gate: {minPassRate: 0.5}}, "
        "known: {expectFail: [{scenario: bad, reason: later}]}, "
        + tier("strict", "bad", "{}", "")
        + tier("cut", "good", "{minJudged: 0, allowSkips: [decided]}", "")
    )
    result = project.run("run", "-j", 1, "--fail-fast", "--out", "out")
    assert (result.code, suite.ran()) == (1, {"good": 2, "bad": 4}), result.output
    assert result.gate["tiers"]["strict"]["reasons"] == ["1 of 1 judged trial failed on a claim"]
    alone = project.run("gate", "out", "--tier", "cut")
    assert alone.code == 1 and "--fail-fast left 20 trials" in alone.stdout
    assert project.run("run", "--resume", "--out", "out").gate["tiers"]["cut"]["verdict"] == "passed"


def test_known_failures_run_first_and_a_rerun_that_may_be_overruled_runs_all(suite):
    known = "stopEarly: true, expectFail: [{scenario: bad, reason: later}]"
    project = suite(tier("t", "good, bad", "{minPassRate: 0.25, allowFlaky: false}", known))
    assert (project.run("run", "-j", 1).code, suite.ran()) == (0, {"good": 5, "bad": 20})
    assert (project.run("run", "--attempt", 2).code, suite.ran()) == (0, {"good": 25, "bad": 40})


def test_a_tier_that_cannot_meet_min_judged_runs_only_what_is_asked_for_by_name(suite):
    project = suite(tier("t", "good, bad", "{minJudged: 41}"))
    assert (project.run("run").code, suite.ran()) == (1, {})
    assert (project.run("run", "--scenario", "good", "--iterations", 1).code, suite.ran()) == (1, {"good": 1})


def test_unaffected_trials_are_settled_by_the_plan(suite):
    project = suite(tier("t", "good, bad", "{minPassRate: 0.25, minJudged: 30}"))
    project.write({"a.dyno.yaml": "scenarios: [{name: bad, tags: [bad], run: 'false'}]"})
    for args in (["init"], ["add", "."], ["commit", "-m", "first"]):
        project.git(*args)
    project.write({"b.dyno.yaml": "scenarios: [{name: good, tags: [good], run: 'true'}]"})
    result = project.run("run", "-j", 1, "--changed", "HEAD")
    assert (result.code, result.gate["tiers"]["t"]["stopped"]) == (
        0,
        {"why": "won", "judged": 10, "skipped": 10},
    )


def test_a_tier_with_no_gate_cannot_stop_early(suite):
    result = suite(tier("t", "good, bad", "false")).run("validate")
    assert result.code and "dynobox.yaml:1" in result.output and "'stopEarly' needs a gate" in result.output


@pytest.mark.parametrize(
    ("flags", "needs", "kind"), [(["--fail-fast"], "", "decided"), ([], "needs: [t]", "needs")]
)
def test_nothing_is_paid_for_after_a_regression(project, flags, needs, kind):
    scenarios = """
    scenarios:
      - {name: a, tags: [a], passEnv: [BROKEN], run: 'test -z "$BROKEN"'}
      - {name: b, tags: [b], run: 'true'}
    """
    first = "{tags: [a], iterations: 5, gate: {minPassRate: 0, noRegression: {ifMissing: warn}}}"
    project.write(
        {"a.dyno.yaml": scenarios, "dynobox.yaml": f"tiers: {{t: {first}, u: {{tags: [b], {needs}}}}}"}
    )
    assert project.run("run", "--out", "base").code == 0
    result = project.run("run", "--baseline", "base", *flags, env={"BROKEN": "1"})
    assert (result.code, (result.job("b")["skip"] or {}).get("kind")) == (1, kind), result.output
