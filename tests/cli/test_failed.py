"""`run --failed`, and `show` with no argument. The commands run in this process, to keep it quick."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from dynobox.analysis.failed import rerun_of
from dynobox.cli.main import cli
from dynobox.dashboard.archive import Archive
from dynobox.dashboard.site import index_page
from dynobox.dashboard.trends import trends
from dynobox.engine.latest import runs_by_age
from dynobox.engine.planning import prepare
from dynobox.gate.verdict import gate
from dynobox.records.plan import Filters
from dynobox.redaction.secrets import Secrets
from dynobox.report import explain
from dynobox.store.plans import read_plan

pytestmark = pytest.mark.quick


def scenario(name, command="true", more=""):
    return {f"{name}/x.dyno.yaml": f"scenarios: [{{name: {name}, run: '{command}', {more}}}]"}


@pytest.fixture(autouse=True)
def suite(project, monkeypatch):
    project.write(scenario("a", "false") | scenario("b", "false", "tags: [git]") | scenario("c"))
    project.write({"dynobox.yaml": "tiers: {unit: {gate: {minJudged: 3}}}"})
    monkeypatch.chdir(project.path)
    for name in [each for each in os.environ if each.startswith(("GITHUB_", "GITLAB_", "CI"))]:
        monkeypatch.delenv(name)


def dynobox(*args):
    return CliRunner().invoke(cli, [str(each) for each in args], catch_exceptions=False)


def rerun(*args):
    """The exit code, the scenarios that ran, and the output."""
    before = runs_by_age()
    done = dynobox("run", "--failed", *args)
    plans = [read_plan(each / "plan.json") for each in runs_by_age() if each not in before]
    return done.exit_code, sorted(x.cell.scenario.id for each in plans for x in each.trials), done.output


def test_a_trial_of_the_latest_run_is_shown_by_its_name_alone(project):
    project.write({"c/y.dyno.yaml": "scenarios: [{name: loud, run: 'exit 7'}]"})
    dynobox("run")
    assert "exit code 7" in dynobox("show", "loud").output
    for missing in ("runs/loud", "loud.zip"):
        assert f"{missing} is not a run folder" in dynobox("show", missing).output
    assert dynobox("show", "quiet").exit_code == 1


def test_a_folder_with_no_scenario_says_how_to_start(monkeypatch, tmp_path_factory):
    assert "dynobox init" not in dynobox("run", "--scenario", "none-such").output
    monkeypatch.chdir(tmp_path_factory.mktemp("empty"))
    done = dynobox("run")
    assert done.exit_code == 1 and "`dynobox check` needs none" in done.output


def test_repeating_it_narrows_until_green_and_never_poses_as_a_whole_run(project):
    code, ran, said = rerun()
    assert (code, ran) == (1, []) and "no earlier run" in said
    assert dynobox("show").exit_code == 1
    dynobox("run")
    project.write(scenario("a"))
    assert rerun()[:2] == (1, ["a", "b"])
    project.write(scenario("b"))
    code, ran, said = rerun()
    assert (code, ran) == (0, ["b"]) and "a partial run, of 1 cell" in said
    code, ran, said = rerun()
    assert (code, ran) == (0, []) and "Nothing failed" in said and "partial" in said
    assert rerun("--tag", "gti")[0] == 2

    latest = runs_by_age()[-1]
    shown = dynobox("show").output
    assert f"The latest run is {latest}" in shown and "a partial run" in shown
    assert json.loads((latest / "gate.json").read_text())["partial"] is True
    refused = dynobox("run", "--baseline", latest)
    assert refused.exit_code and "partial run" in refused.output
    history = Archive(latest.parent, Secrets({})).read()
    assert {len(points) for points in trends(history.runs).values()} == {1}
    assert "passed (partial run)" in index_page(history)


def test_a_path_or_filter_chooses_among_the_failures(project):
    dynobox("run", "--out", "out")
    assert rerun("out", "--tag", "git")[:2] == (1, ["b"])
    assert rerun("out", "a", "c", "--iterations", "2")[:2] == (1, ["a", "a"])
    assert rerun(".", "--iterations", "1")[:2] == (1, ["a"])  # a PATH, although a run lies in it
    code, ran, said = rerun("out", "c")
    assert (code, ran) == (1, []) and "leave nothing to run" in said
    (project.path / "empty").mkdir()
    for wrong in (["empty"], ["nowhere"], ["out", "--tag", "gti"], ["a", "out"], ["--shard", "1/2"]):
        code, ran, said = rerun(*wrong)
        assert code and not ran and "error" in said


def test_what_is_gone_or_settled_is_said(project):
    dynobox("run", "--out", "out")
    shutil.rmtree("a")
    code, ran, said = rerun("out", "--quiet")
    assert ran == ["b"] and "(a/x.dyno.yaml) did not pass in out, and is gone" in said
    project.write(scenario("b", "false", "skip: later"))
    code, ran, said = rerun("out")
    assert (code, ran) == (1, []) and "it is now skipped" in said


def test_a_file_that_does_not_load_loses_no_failure(project):
    project.write({"c/x.dyno.yaml": "scenarios: ["})
    dynobox("run")
    project.write({"a/x.dyno.yaml": "scenarios: ["})
    code, ran, said = rerun()
    assert (code, ran) == (1, []) and "does not load" in said
    project.write(scenario("a"))
    assert rerun()[:2] == (1, ["a", "b"])
    project.write(scenario("b") | scenario("c"))
    assert rerun()[:2] == (0, ["b", "c"])


def test_a_red_run_with_no_failed_cell_stays_red(project):
    assert dynobox("run", "c").exit_code == 1
    code, ran, said = rerun()
    assert (code, ran) == (1, []) and "the run was red" in said


def test_controls_and_known_failures_are_left_out_and_events_are_not_in_the_way(project):
    config = """
        variants: {with: {}, without: {baseline: true}}
        tiers:
          nightly: {events: [schedule], variants: [with, without], expectFail: [{scenario: a, reason: old}]}
    """
    project.write({"dynobox.yaml": config})
    dynobox("run", "--event", "schedule")
    assert rerun()[:2] == (1, ["b"])


def test_the_run_in_out_is_read_before_it_is_replaced(project):
    dynobox("run", "--out", "out")
    project.write(scenario("a") | scenario("b"))
    assert dynobox("run", "--failed", "--out", "out").exit_code == 0
    assert len(read_plan(Path("out/plan.json")).trials) == 2
    assert dynobox("run", "--failed", "out", "--out", "out").exit_code == 0
    assert Path("out/gate.json").exists()
    assert dynobox("run", "--failed", "nowhere", "--out", "out").exit_code == 1
    assert not Path("out/gate.json").exists()


def test_downloads_from_another_checkout(project, monkeypatch):
    downloads, zips, elsewhere = (project.base / each for each in ("downloads", "zips", "elsewhere"))
    project.git("init", "-q")
    project.git("add", ".")
    project.git("commit", "-qm", "one")
    monkeypatch.chdir(project.base)
    dynobox("plan", project.path, "--shards", "3", "--out", downloads / "plan/plan.json")
    for shard in "123":
        out = downloads / f"shard-{shard}"
        dynobox("run", "--plan", downloads / "plan/plan.json", "--shard", shard, "--out", out)
        shutil.make_archive(zips / out.name, "zip", out)
    dynobox("gate", downloads, "--out", project.base / "merged/report")
    shutil.make_archive(project.base / "report", "zip", project.base / "merged/report")
    project.write(scenario("a")).git("commit", "-qam", "two")
    project.path.rename(elsewhere)
    monkeypatch.chdir(elsewhere / "c")
    for source in (downloads, zips, *(project.base / x for x in ("merged", "merged/report", "report.zip"))):
        assert rerun(source)[:2] == (1, ["a", "b"])
    (lost,) = (x.shard for x in read_plan(downloads / "plan/plan.json").trials if x.cell.scenario.id == "c")
    (zips / f"shard-{lost}.zip").unlink()
    assert rerun(zips)[:2] == (1, ["a", "b", "c"])
    shutil.copy(project.base / "report.zip", zips)
    assert rerun(zips)[:2] == (1, ["a", "b"])
    dynobox("run", "--out", zips / "other")
    assert "runs of different plans" in rerun(zips)[2]


def test_a_tag_or_path_whose_scenarios_are_gone_fails_no_other(project):
    project.write(scenario("a", "false", "tags: [old]"))
    dynobox("run", "a", "b", "--tag", "old,git")
    Path("a/x.dyno.yaml").unlink()
    project.write(scenario("b", "true", "tags: [git]"))
    code, ran, said = rerun()
    assert (code, ran) == (0, ["b"]) and "is gone" in said


def test_of_a_run_of_check_a_thing_that_is_gone_is_named(project):
    skill = "---\nname: {0}\ndescription: Use when asked for {0}.\n---\nSay {0}.\n"
    project.write({f"skills/{name}/SKILL.md": skill.format(name) for name in ("one", "two")})
    plan = prepare(Path(), Filters(harnesses=("codex",)), check=True).plan
    shutil.rmtree("skills/two")
    again = rerun_of(gate(plan, []), [], Filters(), None)
    assert again.filters.cells and {each.thing.name for each in again.gone} == {"two"}


def test_a_run_from_a_checkout_without_git_is_found_in_one_with_it(project, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(project.base))
    dynobox("run", "--out", project.base / "out")
    monkeypatch.delenv("GITHUB_WORKSPACE")
    (project.base / ".git").mkdir()
    monkeypatch.chdir(project.base)
    assert rerun("out")[:2] == (1, ["a", "b"])


@pytest.mark.parametrize(("flags", "tier"), [(["--fail-fast"], "{}"), ([], "{stopEarly: true}")])
def test_a_run_that_stopped_at_a_failure_loses_none_of_those_after_it(project, flags, tier):
    project.write({"dynobox.yaml": f"tiers: {{unit: {tier}}}"})
    dynobox("run", "-j1", *flags)
    project.write(scenario("a"))
    assert rerun("-j1", *flags)[:2] == (1, ["a", "b", "c"])
    project.write(scenario("b"))
    assert rerun("-j1", *flags)[:2] == (0, ["b", "c"])


def test_what_a_won_tier_left_out_is_not_paid_for(project):
    project.write(scenario("a") | {"dynobox.yaml": "tiers: {t: {stopEarly: true, gate: {minPassRate: 0.3}}}"})
    assert "2 skipped" in dynobox("run", "-j1").output
    assert rerun()[:2] == (0, [])


@pytest.mark.parametrize(
    "tier",
    [
        "gate: {minJudged: 3}",
        "gate: {noRegression: true}",
        "gate: {minPassRate: 0}",
        "expectFail: [{scenario: a, reason: old}]",
        "overrides: [{scenario: a, minCellPassRate: 0}]",
        "variants: [without]",
    ],
)
def test_a_printed_rerun_has_the_verdict_of_its_trial(project, tier):
    project.write({"dynobox.yaml": f"variants: {{without: {{baseline: true}}}}\ntiers: {{t: {{{tier}}}}}"})
    plan = prepare(Path("a"), Filters()).plan
    command = shlex.split(explain.rerun(gate(plan, []).results[0], plan))[1:]
    assert dynobox(*command).exit_code == 1
    project.write(scenario("a"))
    done = dynobox(*command, "--out", "out")
    assert done.exit_code == 0 and "PASSED" in done.output and "a partial run, of 1 cell" in done.output
    assert "partial run" in dynobox("run", "--baseline", "out").output


def test_exact_goes_with_neither_a_baseline_nor_failed():
    dynobox("run", "--out", "out")
    for flag in ("--baseline", "--failed"):
        assert dynobox("run", "--exact", flag, "out").exit_code == 2
