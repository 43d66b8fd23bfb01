"""The action as a user's workflow calls it, through the real Claude Code."""

import json
import re

import pytest
from junitparser import Failure, JUnitXml

from tests.support import CACHE

WORKFLOW = """\
on: push
jobs:
  agents:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - id: before
        run: &look echo "$PATH"; command -v python3 node; command -v dynobox || true; git status --short
      - id: check
        uses: org/dynobox@v1
        with: %s
      - id: after
        if: always()
        run: *look
      - id: outputs
        if: always()
        env:
          OUTPUTS: ${{ toJSON(steps.check.outputs) }}
          JUNIT: ${{ steps.check.outputs.junit }}
        run: test -s "$JUNIT" && echo "$OUTPUTS"
"""

SCENARIO = """\
name: notes
scenarios:
  - name: writes a note
    prompt: Write a note.
    harnesses: [{id: claude-code, model: scripted}]
    script:
      - shell: echo hello > note.txt
      - shell: echo "$PATH" > path.txt
      - say: Done.
    assertions:
      - {type: artifact.contains, path: path.txt, text: /usr/bin}
      - {type: verify.command, command: "! grep dynobox-runner path.txt", exitCode: 0}
      - {type: artifact.contains, path: note.txt, text: %s}
"""
LAST_ASSERTION_LINE = SCENARIO.count("\n")


@pytest.fixture(scope="module")
def green(tmp_path_factory, agent_clis, act):
    files = {"scenarios/note.dyno.yaml": SCENARIO % "hello"}
    env = {"DYNOBOX_CACHE_DIR": CACHE}
    return act(tmp_path_factory.mktemp("green"), WORKFLOW % "{path: scenarios}", files, env=env)


@pytest.fixture(scope="module")
def red(tmp_path_factory, agent_clis, act):
    files = {"my app/scenarios/note.dyno.yaml": SCENARIO % "goodbye"}
    inputs = "{path: scenarios, working-directory: my app, name: skills/notes, jobs: 1}"
    env = {"DYNOBOX_CACHE_DIR": CACHE, "GITHUB_RUN_ATTEMPT": "2", "STANDIN_PYTHON": ""}
    return act(tmp_path_factory.mktemp("red"), WORKFLOW % inputs, files, env=env)


def test_a_passing_suite_is_green(green):
    assert green.code == 0, green.log
    outputs = json.loads(green.printed("outputs"))
    assert [outputs[key] for key in ("verdict", "passed", "failed", "skipped")] == ["passed", "1", "0", "0"]
    assert json.loads(outputs["tiers"])["default"]["verdict"] == "passed"
    assert outputs["evidence-url"] == ""
    assert green.annotations() == []


def test_a_green_run_uploads_only_results_and_they_name_the_real_cli(green):
    assert list(green.artifacts) == ["dynobox.results.1"], green.log
    lines = (green.artifacts["dynobox.results.1"] / "results.ndjson").read_text().splitlines()
    [job] = [record for record in map(json.loads, lines) if record["type"] == "job"]
    assert job["harness"]["id"] == "claude-code"
    assert job["observations"]["toolEventCount"] == 2


def test_the_job_keeps_its_path_its_python_and_a_clean_workspace(green):
    assert "python3" in green.printed("before"), green.log
    assert green.printed("after") == green.printed("before")
    assert not [record for record in green.records if record.get("command") in ("add-path", "set-env")]


def test_a_runner_that_lacks_nothing_is_checked_without_a_warning(green):
    assert re.search("Success - Main Give the runner what the trials need", green.log), green.log
    assert green.annotations("warning") == []


def test_a_planted_failure_is_red_and_still_gives_outputs(red):
    assert red.code == 1, red.log
    outputs = json.loads(red.printed("outputs"))
    assert [outputs[key] for key in ("verdict", "passed", "failed")] == ["failed", "0", "1"]
    assert outputs["evidence-url"] == red.artifacts["skills%2Fnotes.evidence.2"].as_uri()


def test_the_annotation_is_at_the_assertion(red):
    [annotation] = [found for found in red.annotations() if "file" in found]
    assert annotation["file"] == "my app/scenarios/note.dyno.yaml"
    assert annotation["line"] == str(LAST_ASSERTION_LINE)
    assert "goodbye" in annotation["message"]


def test_the_annotation_names_the_artifact_that_has_the_evidence(red):
    [annotation] = [found for found in red.annotations() if "file" in found]
    place, artifact = re.search(r"evidence: (\S+), in the artifact (\S+)", annotation["message"]).groups()
    assert (red.artifacts[artifact] / place / "evidence.json").is_file()


def test_the_jobs_python_is_used_where_setup_python_fails(red):
    assert "was not found for this operating system" in red.log
    assert "the job's python3 is used" in red.log


def test_the_summary_explains_the_failure(red):
    assert "writes a note" in red.summary, red.log
    assert "goodbye" in red.summary


def test_the_junit_report_holds_the_failure(red):
    report = JUnitXml.fromfile(str(red.artifacts["skills%2Fnotes.results.2"] / "junit.xml"))
    [failure] = [result for suite in report for case in suite for result in case.result]
    assert isinstance(failure, Failure)
    assert "goodbye" in failure.text


def test_evidence_travels_apart_from_results(red):
    assert not (red.artifacts["skills%2Fnotes.results.2"] / "evidence").exists()
    evidence = red.artifacts["skills%2Fnotes.evidence.2"]
    job = json.loads((evidence / "results.ndjson").read_text().splitlines()[0])
    kept = {file.name for file in (evidence / job["evidence"]).iterdir()}
    assert kept >= {"evidence.json", "workdir.tar", "stream.jsonl"}


@pytest.mark.full
def test_the_teardown_of_a_killed_step_is_finished_after_the_uploads(tmp_path, act):
    up = tmp_path / "up"
    # The command's parent is its supervisor, whose parent is the step.
    kills = {"name": "a", "run": f"touch '{up}'; kill -9 $(ps -o ppid= $PPID)", "teardown": [f"rm '{up}'"]}
    files = {"scenarios/a.dyno.yaml": json.dumps({"scenarios": [kills]})}
    run = act(tmp_path, WORKFLOW % "{path: scenarios}", files, env={"XDG_STATE_HOME": tmp_path / "state"})
    assert (run.code, "dynobox: finished teardown of a" in run.log) == (1, True), run.log
    assert [*tmp_path.glob("up"), *tmp_path.glob("tmp/dynobox-run-*")] == []
