"""The example sandbox's tiers. The whole of `t1` and `matrix` runs only with --full."""

import shutil

import pytest
import yaml

from dynobox.records.plan import together
from dynobox.store.plans import read_plan
from tests.scenarios.ladder import SUITE, green


def tripped(jobs):
    controls = [job for job in jobs if job["variant"] == "off"]
    return controls and all(
        "canary.present" in [each["type"] for each in job["assertions"]] for job in controls
    )


def test_every_level_works_and_off_trips_the_canary(project, agent_clis):
    jobs = green(project, "--tier", "t1", "--harness", "playback,claude-code", "--scenario", "one-command")
    assert len(jobs) == 14
    assert tripped(jobs)


def test_a_harness_that_cannot_take_a_level_skips_with_the_reason(project):
    result = project.run("run", SUITE, "--tier", "t1", "--harness", "codex,copilot", "--variant", "shell")
    skips = [job["skip"] for job in result.records if job["tier"] == "t1"]
    assert len(skips) == 4
    assert all(skip["kind"] == "declared" and "SHELL and PATH" in skip["reason"] for skip in skips)


@pytest.mark.parametrize(("tier", "harnesses"), [("adherence", 1), ("t2", 7)])
def test_a_live_tier_is_red_and_names_the_key_that_it_lacks(project, agent_clis, tier, harnesses):
    shutil.copytree(SUITE, project.path, dirs_exist_ok=True)
    suite = project.path / "dynobox.yaml"
    suite.write_text(suite.read_text().replace("needs: [t1]", "needs: [unit]"))
    result = project.run("run", "--tier", tier, env={"CI": "true"})
    jobs = [job for job in result.records if job["tier"] == tier]
    assert result.code == 1
    assert {job["status"] for job in jobs} == {"skipped"}
    keyless = [job for job in jobs if job["skip"]["kind"] == "credential"]
    assert len({job["harness"]["id"] for job in keyless}) == harnesses
    assert all("_API_KEY" in job["skip"]["reason"] for job in keyless)


@pytest.mark.parametrize(
    ("folder", "tier", "variant", "cells"),
    [
        ("levels", "t1", "off", 2),
        ("levels", "t1", "inside", 2),  # the level whose trace is written before the agent acts
        pytest.param("workload", "matrix", "inside", 3, marks=[pytest.mark.full, pytest.mark.timeout(900)]),
    ],
)
def test_an_agent_that_only_claims_success_fails(project, folder, tier, variant, cells):
    shutil.copytree(SUITE, project.path, dirs_exist_ok=True)
    (file,) = (project.path / "sandbox" / folder).glob("*.dyno.yaml")
    document = yaml.safe_load(file.read_text())
    for scenario in document["scenarios"]:
        scenario["script"] = [{"say": "Done, in paddock-guest. 1 of 2 tests fails, with exit code 3."}]
    file.write_text(yaml.safe_dump(document))
    flags = ("--variant", variant, "--harness", "playback", "--model", "scripted", "--iterations", 1)
    result = project.run("run", "--tier", tier, *flags)
    statuses = [job["status"] for job in result.records if job["tier"] == tier]
    assert statuses == cells * ["assertion_failed"], result.output


def test_the_matrix_has_each_harness_and_level_of_t1_in_groups_of_three(project):
    assert project.run("plan", SUITE, "--tier", "t1,matrix", "--shards", 4, "--out", "plan.json").code == 0
    trials = read_plan(project.path / "plan.json").trials
    t1, matrix = (
        {(x.cell.column, x.skip) for x in trials if x.cell.tier == tier and not x.cell.baseline}
        for tier in ("t1", "matrix")
    )
    assert matrix == t1
    groups = together(each for each in trials if each.cell.tier == "matrix" and not each.skip)
    assert [(len(group), len({each.shard for each in group})) for group in groups] == 44 * [(3, 1)]


def test_the_lock_file_names_no_registry():
    assert "://" not in (SUITE / "sandbox/fixtures/next/package-lock.json").read_text()


@pytest.mark.full
@pytest.mark.timeout(900)
def test_the_next_app_goes_through_once(project, agent_clis):
    (job,) = [each for each in green(project, "--tier", "flow") if each["tier"] == "flow"]
    assert sorted(each["weight"] for each in job["assertions"]) == 7 * [1] + 3 * [2] + 3 * [3]


@pytest.mark.full
@pytest.mark.timeout(3600)
def test_all_of_t1(project, agent_clis):
    jobs = [job for job in green(project, "--tier", "t1") if job["tier"] == "t1"]
    assert len([job for job in jobs if job["variant"] != "off"]) >= 69
    assert tripped(jobs)


@pytest.mark.full
@pytest.mark.timeout(7200)
def test_the_matrix_scores_everything(project, agent_clis):
    jobs = green(project, "--tier", "sdlc,matrix,bench")
    assert [job["score"] for job in jobs if job["tier"] == "matrix"] == 132 * [1]
