"""A repository of 15 skills, under act: pushes and pull requests on shallow checkouts."""

import json
from contextlib import chdir

import pytest
from click.testing import CliRunner

from dynobox.cli import init
from tests.action.act import WORKFLOW, act_in
from tests.action.origin import Origin
from tests.packaging.checkout import write
from tests.support import CACHE

SKILLS = [f"skill-{letter}" for letter in "abcdefghijklmno"]
SKILL = "---\nname: {0}\ndescription: Does the work of {0}. Use it when asked for {0}.\n---\n\n{1}\n"
SCENARIO = """\
name: {0}
scenarios:
  - name: {0}
    skills: [../skills/{0}/SKILL.md]
    prompt: Use {0}.
    script: [{{skill: {0}}}, {{say: Done.}}]
    assertions: [{{type: skill.loaded, skill: {0}}}]
"""
SUITE = """\
ignore: [docs/**]
tiers:
  scripted:
    harnesses: [claude-code]
    models: [scripted]
    gate: {noRegression: true}
"""
ONE_JOB = """\
on: [push, pull_request]
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: org/dynobox@v1
        with: {changed: auto, baseline: auto, history: true}
"""


def written_by_init(folder):
    with chdir(write(folder, {"empty": ""})):
        assert CliRunner().invoke(init.command).exit_code == 0
    return (folder / ".github/workflows/dynobox.yml").read_text()


@pytest.fixture(scope="module", params=["one job", pytest.param("init", marks=pytest.mark.full)])
def runs(request, tmp_path_factory, agent_clis, act):
    scratch = tmp_path_factory.mktemp("monorepo")
    workflow = written_by_init(scratch / "init") if request.param == "init" else ONE_JOB
    files = {WORKFLOW: workflow, "dynobox.yaml": SUITE, "docs/guide.md": "Read me.\n"}
    for name in SKILLS:
        files[f"skills/{name}/SKILL.md"] = SKILL.format(name, "Say done.")
        files[f"scenarios/{name}.dyno.yaml"] = SCENARIO.format(name)
    origin = Origin(scratch / "origin", files)
    env = {"DYNOBOX_CACHE_DIR": CACHE}  # with no cache service, which would restore over that shared folder

    def run(number, ref, **event):
        checkout = origin.checkout(ref, scratch / str(number) / "checkout")
        return act_in(checkout.parent, checkout, scratch / "github", number, env=env, **event)

    def pull_request(number, change):
        payload = origin.pull_request(origin.commit(f"topic-{number}", change), base)
        return run(
            number, "refs/pull/1/merge", event="pull_request", branch=f"topic-{number}", payload=payload
        )

    base = origin.commit("main", {"docs/guide.md": "Read me first.\n"})
    return {
        "first": run(1, "main"),
        "docs": pull_request(2, {"docs/guide.md": "Read me twice.\n"}),
        "skill": pull_request(3, {"skills/skill-g/SKILL.md": SKILL.format("skill-g", "Say finished.")}),
    }


def passed(run):
    """The scenarios that ran. Every other one must be unaffected."""
    report = run.artifacts.get("dynobox.report.gate.1") or run.artifacts["dynobox.results.1"]
    records = map(json.loads, (report / "results.ndjson").read_text().splitlines())
    jobs = [each for each in records if each["type"] == "job"]
    assert len(jobs) == len(SKILLS)
    assert {each["skip"]["kind"] for each in jobs if not each["passed"]} <= {"unaffected"}
    assert {each["harness"]["id"] for each in jobs} == {"claude-code"}
    return sorted(each["scenario"]["name"] for each in jobs if each["passed"])


def test_the_first_push_runs_everything_and_leaves_a_baseline(runs):
    run = runs["first"]
    assert (passed(run), "dynobox.state" in run.artifacts) == (SKILLS, True), run.log
    assert (run.results("gate"), "There is no baseline" in run.summary) == (["failure"], True)


def test_a_change_to_the_docs_runs_no_trial_and_is_green(runs):
    run = runs["docs"]
    assert (run.code, run.results("gate"), passed(run)) == (0, ["success"], []), run.log
    assert not [name for name in run.artifacts if "shard" in name]
    assert "dynobox-clis-" not in run.log
    assert run.annotations() == run.annotations("warning") == []


def test_a_change_to_one_skill_runs_only_its_trial(runs):
    run = runs["skill"]
    assert (run.code, run.results("gate"), passed(run)) == (0, ["success"], ["skill-g"]), run.log


def test_a_later_run_takes_the_first_as_its_baseline_and_uploads_a_dashboard(runs):
    run = runs["skill"]
    assert "run 1 of the default branch" in run.summary, run.log
    assert "2 runs" in (run.artifacts["dynobox.dashboard.gate.1"] / "index.html").read_text()
    assert "dynobox.state" not in run.artifacts
