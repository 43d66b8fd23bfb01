"""Matrix limits, escaping, cancellation and re-runs: whole jobs, where act differs from GitHub."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import chdir
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from click.testing import CliRunner

from dynobox import action
from tests.action.test_command import PASSING, read_outputs
from tests.packaging.checkout import write


class Workflow:
    """Takes the steps in the order of action.yml, with a dictionary for an artifact store."""

    def __init__(self, folder):
        self.folder, self.artifacts, self.jobs = folder, {}, 0
        self.repository = write(folder / "repository", {"a.dyno.yaml": PASSING})

    def step(self, name, env):
        with chdir(self.repository):
            return CliRunner().invoke(action.command, [name], env=env, catch_exceptions=False)

    def begin(self, command, attempt=1, **inputs):
        self.jobs += 1
        temp = write(self.folder / f"job-{self.jobs}", {"outputs": ""})
        env = {f"DYNOBOX_INPUT_{key.upper()}": str(value) for key, value in inputs.items()}
        env |= {"DYNOBOX_INPUT_COMMAND": command, "GITHUB_RUN_ATTEMPT": str(attempt)}
        env |= {"GITHUB_OUTPUT": str(temp / "outputs"), "RUNNER_TEMP": str(temp)}
        assert self.step("begin", env).exit_code == 0
        outputs = read_outputs(temp / "outputs")
        for kind in ("plans", "results"):
            found = [name for name in self.artifacts if fnmatchcase(name, outputs.get(kind, ""))]
            for name in found:
                shutil.copytree(self.artifacts[name], Path(outputs["work"], kind, name if found[1:] else ""))
        later = {name: value for name, value in env.items() if not name.startswith("DYNOBOX_INPUT_")}
        return later | {"DYNOBOX_WORK": outputs["work"], "DYNOBOX_ARTIFACTS": outputs.get("artifacts")}

    def finish(self, env):
        assert self.step("finish", env).exit_code == 0
        outputs = read_outputs(Path(env["GITHUB_OUTPUT"]))
        if "results-name" in outputs:
            assert outputs["results-name"] not in self.artifacts
            self.artifacts[outputs["results-name"]] = outputs["results-path"]
        return outputs

    def job(self, command, attempt=1, **inputs):
        env = self.begin(command, attempt, **inputs)
        result = self.step("perform", env)
        outputs = self.finish(env)
        assert (result.exit_code == 0) == (outputs["verdict"] != "failed"), result.output
        return outputs | {"log": result.output}


@pytest.fixture
def workflow(tmp_path):
    return Workflow(tmp_path)


def one_command(command):
    return {"a.dyno.yaml": json.dumps({"name": "a", "scenarios": [{"name": "one", "run": command}]})}


@pytest.mark.parametrize(("shards", "entries"), [("", 1), (256, 256), (0, 0), (257, 0)])
def test_a_matrix_has_1_to_256_entries_or_the_plan_is_red(workflow, shards, entries):
    plan = workflow.job("plan", shards=shards, iterations=128)
    if entries:
        expected = [{"shard": number + 1, "runsOn": "ubuntu-latest"} for number in range(entries)]
        assert json.loads(plan["matrix"]) == {"include": expected}
    else:
        assert (plan["verdict"], "matrix" in plan, "256" in plan["log"]) == ("failed", False, True)
        assert "there is no plan" in workflow.job("gate")["log"]


def test_the_matrix_has_an_entry_when_no_tier_runs_on_this_event(workflow, monkeypatch):
    monkeypatch.setenv("GITHUB_EVENT_NAME", "push")
    write(workflow.repository, {"dynobox.yaml": "tiers: {nightly: {events: [schedule]}}"})
    plan = workflow.job("plan", shards=3)
    assert (len(json.loads(plan["matrix"])["include"]), plan["trials"]) == (1, "0")
    assert workflow.job("gate")["verdict"] == "not-run"
    assert workflow.job("run", shard=1)["verdict"] == "not-run"
    assert json.loads(workflow.job("gate", 2)["tiers"])["nightly"]["verdict"] == "not-run"


def test_the_matrix_leaves_out_shards_with_no_trial_and_the_gate_misses_only_the_others(workflow):
    suite = "tiers: {a: {runsOn: arm}, b: {runsOn: x64}}"
    write(workflow.repository, one_command("true") | {"dynobox.yaml": suite})
    plan = workflow.job("plan", shards=4)
    first, second = json.loads(plan["matrix"])["include"]
    assert (first["runsOn"], second["runsOn"], plan["trials"]) == ("arm", "x64", "2")
    workflow.job("run", shard=first["shard"])
    assert workflow.job("gate")["verdict"] == "failed"
    workflow.job("run", shard=second["shard"])
    assert workflow.job("gate", 2)["verdict"] == "passed"
    # A workflow may list its shards itself.
    for shard in {1, 2, 3, 4} - {first["shard"], second["shard"]}:
        assert workflow.job("run", shard=shard)["verdict"] != "failed"
    assert workflow.job("gate", 3)["verdict"] == "passed"


def test_each_kind_of_runner_gets_a_shard(workflow):
    suite = "tiers: {a: {}, b: {runsOn: macos-latest}, c: {runsOn: [self-hosted, gpu]}}"
    write(workflow.repository, {"dynobox.yaml": suite})
    entries = json.loads(workflow.job("plan")["matrix"])["include"]
    labels = sorted((entry["runsOn"] for entry in entries), key=str)
    assert [sorted(labels[0]), *labels[1:]] == [["gpu", "self-hosted"], "macos-latest", "ubuntu-latest"]


def test_a_plan_that_matches_nothing_is_red_and_so_is_its_gate(workflow):
    assert workflow.job("plan", scenarios="absent")["verdict"] == "failed"
    assert workflow.job("gate")["verdict"] == "failed"


def test_an_input_cannot_issue_a_command_through_its_error(workflow):
    log = workflow.job("plan", path="50%0A\n::warning::x ##[warning]y")["log"]
    [line] = log.splitlines()
    assert line.startswith("::error")
    assert "50%250A" in line
    assert "##[" not in line


def test_a_rerun_of_the_red_shard_replaces_it_and_keeps_the_others(workflow, tmp_path):
    write(workflow.repository, one_command(f"test -e '{tmp_path}/fixed'") | {"b.dyno.yaml": PASSING})
    workflow.job("plan", shards=2)
    [red] = [shard for shard in (1, 2) if workflow.job("run", shard=shard)["verdict"] == "failed"]
    assert workflow.job("gate")["verdict"] == "failed"
    (tmp_path / "fixed").touch()
    workflow.job("run", attempt=2, shard=red)
    gate = workflow.job("gate", attempt=2)
    assert [gate[key] for key in ("verdict", "passed", "failed")] == ["passed", "2", "0"]
    assert "flaky" in Path(gate["results-path"], "summary.md").read_text().lower()
    (tmp_path / "fixed").unlink()
    workflow.job("run", attempt=10, shard=red)
    assert workflow.job("gate", attempt=10)["verdict"] == "failed"


def test_a_shard_that_never_started_is_red_even_if_the_only_other_is_green(workflow):
    write(workflow.repository, one_command("true") | {"b.dyno.yaml": PASSING.replace("plain", "b")})
    workflow.job("plan", shards=2)
    assert workflow.job("run", shard=1)["verdict"] == "passed"
    gate = workflow.job("gate")
    assert (gate["verdict"], "shard 2" in gate["tiers"]) == ("failed", True)


def test_a_cancelled_shard_uploads_its_results_and_the_gate_is_red(workflow, tmp_path):
    write(workflow.repository, one_command(f"touch '{tmp_path}/started'; sleep 120"))
    workflow.job("plan")
    env = workflow.begin("run", shard=1)
    argv = [sys.executable, "-m", "dynobox", "action", "perform"]
    with subprocess.Popen(argv, cwd=workflow.repository, env=os.environ | env) as step:
        while not (tmp_path / "started").exists() and step.poll() is None:
            time.sleep(0.05)
        step.send_signal(signal.SIGINT)
    assert step.returncode == 130
    assert workflow.finish(env)["verdict"] == "failed"
    gate = workflow.job("gate")
    assert (gate["verdict"], "interrupted" in gate["tiers"]) == ("failed", True)


@pytest.mark.full
def test_a_killed_step_has_its_teardown_finished_by_that_job_alone(workflow, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    waits = {"name": "a", "run": f"touch '{tmp_path}/up'; sleep 120", "teardown": [f"rm '{tmp_path}/up'"]}
    write(workflow.repository, {"a.dyno.yaml": json.dumps({"scenarios": [waits]})})
    env = workflow.begin("")
    argv = [sys.executable, "-m", "dynobox", "action", "perform"]
    with subprocess.Popen(argv, cwd=workflow.repository, env=os.environ | env) as step:
        while not (tmp_path / "up").exists() and step.poll() is None:
            time.sleep(0.05)
        step.kill()
    assert workflow.step("teardown", workflow.begin("")).output == ""
    assert (tmp_path / "up").exists()
    assert "finished teardown of a" in workflow.step("teardown", env).output
    assert [*tmp_path.glob("up"), *tmp_path.glob("dynobox-run-*")] == []


def test_the_comment_gets_the_summary_or_says_that_there_is_none(workflow, monkeypatch):
    posted = []
    monkeypatch.setattr(
        "dynobox.report.summary.comment.post_comment",
        lambda text, marker, env: posted.append(text) or "read-only",
    )
    for _ in ("without a plan", "with one"):
        env = workflow.begin("gate", comment="true")
        workflow.step("perform", env)
        result = workflow.step("comment", env)
        assert (result.exit_code, result.output) == (0, "::notice title=dynobox::read-only\n")
        workflow.job("plan", attempt=len(posted))
    assert "before it reached a verdict" in posted[0]
    assert posted[1] == Path(env["DYNOBOX_WORK"], "run/summary.md").read_text()


def test_the_gate_is_given_the_baseline(workflow):
    write(workflow.repository, {"dynobox.yaml": "tiers: {t: {gate: {noRegression: true}}}"})
    workflow.job("plan")
    earlier = workflow.job("run", shard=1)["results-path"]
    assert "pass --baseline" in workflow.job("gate")["log"]
    assert workflow.job("gate", 2, baseline=earlier)["verdict"] == "passed"


def test_each_release_in_harnesses_has_its_place_in_the_cache(workflow):
    scenario = {"name": "talks", "prompt": "Hi.", "script": [{"say": "Hello."}]}
    scenario["assertions"] = [{"type": "finalMessage.contains", "text": "Hello"}]
    write(workflow.repository, {"a.dyno.yaml": json.dumps({"scenarios": [scenario]})})
    asked = {"harnesses": "claude-code@2.0.1, claude-code@2.0.2", "models": "scripted"}
    workflow.job("plan", **asked)
    for env in (workflow.begin("", **asked), workflow.begin("run", shard=1)):
        workflow.step("clis", env)
        folders = read_outputs(Path(env["GITHUB_OUTPUT"]))["path"].split()
        assert [each.partition("/harnesses/")[2] for each in folders] == [
            "claude-code/2.0.1",
            "claude-code/2.0.2",
        ]
