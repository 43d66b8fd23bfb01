"""Which tiers run, by what the CI system says started the job."""

import pytest

from dynobox.records.ci_events import event_in
from tests.plan.test_tiers import plan_of

TIERS = """night: {events: [schedule]}, review: {events: [pull_request]}, queue: {events: [merge_group]},
           button: {events: [workflow_dispatch]}, web: {events: [web]}"""
MERGE_REQUEST = {"CI": "true", "CI_PIPELINE_SOURCE": "merge_request_event", "CI_MERGE_REQUEST_IID": "7"}
NIGHTLY = {
    "a.dyno.yaml": "scenarios: [{name: a, run: 'true'}]",
    "dynobox.yaml": "tiers: {night: {events: [schedule]}}",
}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("env", "running"),
    [
        ({"CI": "true", "CI_PIPELINE_SOURCE": "schedule"}, {"night"}),
        ({"CI": "true", "CI_PIPELINE_SOURCE": "push"}, set()),
        ({"CI": "true", "CI_PIPELINE_SOURCE": "web"}, {"button", "web"}),
        ({"CI": "true", "CI_PIPELINE_SOURCE": "api"}, {"button"}),
        (MERGE_REQUEST, {"review"}),
        (MERGE_REQUEST | {"CI_PIPELINE_SOURCE": "parent_pipeline"}, {"review"}),
        (MERGE_REQUEST | {"CI_MERGE_REQUEST_EVENT_TYPE": "merge_train"}, {"queue"}),
        (MERGE_REQUEST | {"GITHUB_EVENT_NAME": "schedule"}, {"night"}),
        ({"CI": "true"}, set()),
    ],
)
def test_a_tier_runs_on_its_event(project, env, running):
    plan = plan_of(project, TIERS, event_in(env, tiers_named=False))
    assert {trial.cell.tier for trial in plan.trials} == running


@pytest.mark.parametrize(
    ("env", "event"),
    [
        ({}, None),
        ({"CI": "false"}, None),
        ({"CI": "1"}, "unknown"),
        ({"TF_BUILD": "True"}, "unknown"),
        ({"CI": "true", "CI_PIPELINE_SOURCE": "parent_pipeline"}, "unknown"),
    ],
)
def test_a_job_that_does_not_say_is_told_from_a_laptop(env, event):
    assert event_in(env, tiers_named=False) == event


def test_in_ci_with_no_event_a_run_of_no_tier_is_red(project):
    project.write(NIGHTLY)
    assert project.run("run").code == 0
    silent = project.run("run", env={"CI": "true"})
    assert silent.code == 1
    assert "no tier ran" in silent.output and "--event schedule" in silent.output
    assert project.run("gate", silent.folder).code == 1  # the plan remembers
    assert project.run("run", "--event", "push", env={"CI": "true"}).gate["verdict"] == "not-run"


@pytest.mark.parametrize("flags", [("--event", "schedule"), ("--tier", "night")])
def test_a_flag_starts_the_tier_on_another_event(project, flags):
    done = project.write(NIGHTLY).run("run", *flags, env={"CI": "true", "CI_PIPELINE_SOURCE": "push"})
    assert (done.code, done.job("a")["status"]) == (0, "passed")


def test_a_plan_keeps_its_event(project):
    project.write(NIGHTLY)
    assert "did you mean 'schedule'" in project.run("plan", "--event", "scheduled").stderr
    assert project.run("plan", "--event", "schedule").code == 0
    assert project.run("run", "--plan", "plan.json", env={"CI": "true"}).job("a")["status"] == "passed"
    other = project.run("run", "--plan", "plan.json", "--event", "push")
    assert other.code == 2 and "not made for the event push" in other.stderr
