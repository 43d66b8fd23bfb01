"""What a re-run job pays for, and what still counts of the attempts before it."""

import json
import shutil
from pathlib import Path

import pytest

from tests.action.runs import Run
from tests.engine.test_outages import AGENT
from tests.packaging.checkout import commit_all, write
from tests.support.servers import serving


@pytest.fixture
def run(server, tmp_path):
    """Each trial notes its name, and fails while a file of that name exists."""
    scenarios = [
        {"name": name, "tags": [name], "run": f"cd '{tmp_path}'; printf {name} >> ran; test ! -e {name}"}
        for name in "abc"
    ]
    files = {"a.dyno.yaml": json.dumps({"name": "x", "scenarios": scenarios}), "code": ""}
    return Run(server, commit_all(write(tmp_path / "checkout", files)), 1)


def ran(tmp_path):
    names = "".join(sorted((tmp_path / "ran").read_text()))
    (tmp_path / "ran").unlink()
    return names


def first_attempt(run, tmp_path, inputs, *, killed):
    """A killed job has uploaded the results up to then, and no verdict."""
    if inputs:
        run.job("plan")
    artifact = run.store / run.job(**inputs, jobs=1)["results-name"]
    if killed:
        lines = (artifact / "results.ndjson").read_text().splitlines(keepends=True)
        (artifact / "results.ndjson").write_text("".join(lines[:2]))
        (artifact / "gate.json").unlink()
    assert ran(tmp_path) == "abc"
    return artifact


FORMS = pytest.mark.parametrize("inputs", [{}, {"command": "run", "shard": 1}], ids=["one job", "shard"])


@FORMS
@pytest.mark.parametrize(("killed", "again", "verdict"), [(True, "c", "failed"), (False, "abc", "passed")])
def test_only_an_unfinished_attempt_is_resumed(run, tmp_path, inputs, killed, again, verdict):
    (tmp_path / "a").touch()
    first_attempt(run, tmp_path, inputs, killed=killed)
    (tmp_path / "a").unlink()
    job = run.again().job(**inputs)
    assert (ran(tmp_path), "Kept 2 judged trials" in job["summary"]) == (again, killed), job["log"]
    last = run.job("gate") if inputs else job
    assert (last["verdict"], "flaky" in last["summary"].lower()) == (verdict, not killed), last["log"]
    assert ("evidence." + "shard-1." * bool(inputs) + "1" in last["summary"]) == killed
    # A failure's evidence stayed with its own attempt. The page names a replaced failure's too.
    for name, named in (("junit.xml", killed), ("report.html", True)):
        text = Path(last["run-dir"], name).read_text()
        assert ("in the artifact dynobox.evidence." + "shard-1." * bool(inputs) + "1" in text) == named
    assert run.again().job(**inputs)["verdict"] == "passed"


@FORMS
def test_after_an_outage_only_its_trials_are_paid_for_again(server, tmp_path, inputs):
    claims = [{"type": "artifact.notExists", "path": "junk"}]
    scenarios = [
        {"name": name, "prompt": "p", "env": {"NAME": name, "STATE": str(tmp_path)}, "assertions": claims}
        for name in "abc"
    ]
    suite = {
        "harnesses": {"cli": {"command": ["./agent"], "like": "claude-code"}},
        "tiers": {"t": {"harnesses": ["cli"], "models": ["m"], "concurrency": 1}},
    }
    files = {"a.dyno.yaml": json.dumps({"scenarios": scenarios}), "dynobox.yaml": json.dumps(suite)}
    checkout = write(tmp_path / "checkout", files | {"agent": AGENT, "../down": "c\n"})
    (checkout / "agent").chmod(0o755)
    run = Run(server, commit_all(checkout), 1, ANTHROPIC_API_KEY="a-made-up-key")
    if inputs:
        run.job("plan")
    assert run.job(**inputs, install="false")["verdict"] == "failed"
    # Where there is one job, to re-run it is to re-run all.
    job = run.again(all_jobs=not inputs).job(**inputs, install="false")
    last = run.job("gate") if inputs else job
    assert (last["verdict"], "".join((tmp_path / "started").read_text().split())) == ("passed", "abcc")
    assert "$4.00" in last["log"]


@FORMS
def test_an_attempt_on_other_files_is_not_resumed(run, tmp_path, inputs):
    first_attempt(run, tmp_path, inputs, killed=True)
    write(run.checkout, {"code": "built anew"})
    job = run.again().job(**inputs)
    assert (job["verdict"], ran(tmp_path), "code has changed" in job["summary"]) == ("passed", "abc", True)


def whole_run(run, inputs):
    if inputs:
        matrix = json.loads(run.job("plan", shards=2)["matrix"])["include"]
        for each in matrix:
            run.job("run", shard=each["shard"])
    return run.job("gate" if inputs else "")


@FORMS
def test_no_kind_of_rerun_clears_a_lasting_failure_unless_it_warns(run, tmp_path, inputs):
    write(run.checkout, {"dynobox.yaml": "tiers: {t: {gate: {allowFlaky: false}}}"})
    (tmp_path / "a").touch()
    whole_run(run, inputs)
    (tmp_path / "a").unlink()
    for all_jobs in (False, True, True):
        job = whole_run(run.again(all_jobs=all_jobs), inputs)
        assert (job["verdict"], "allowFlaky" in job["tiers"]) == ("failed", True), job["log"]
    for entry in run.cache.iterdir():
        shutil.rmtree(entry)
    job = whole_run(run.again(all_jobs=True), inputs)
    assert (job["verdict"], "no results of an earlier attempt" in job["summary"]) == ("passed", True)
    assert "::warning" in job["log"]


@FORMS
def test_rerunning_all_jobs_still_clears_a_flaky_failure_and_names_it(run, tmp_path, inputs):
    (tmp_path / "a").touch()
    whole_run(run, inputs)
    (tmp_path / "a").unlink()
    job = whole_run(run.again(all_jobs=True), inputs)
    assert (job["verdict"], "flaky" in job["summary"].lower()) == ("passed", True), job["log"]


def test_tags_and_fail_fast_reach_the_run(run, tmp_path):
    (tmp_path / "b").touch()
    run.job(tags="b, c", fail_fast="true", jobs=1)
    assert ran(tmp_path) == "b"


def test_save_run_posts_once_for_a_single_job_and_for_a_gate(run):
    with serving() as dashboard:
        run.env["DYNOBOX_UPLOAD_URL"] = f"http://127.0.0.1:{dashboard.server_port}/runs"
        run.job("plan")
        run.job("run", shard=1)
        run.job("gate", save_run="true")
        run.job(name="whole", save_run="true")
    assert [path for path, _ in dashboard.seen] == ["/runs", "/runs"]


def test_run_dir_is_a_run_folder_for_each_command_that_has_results(run, tmp_path):
    (tmp_path / "a").touch()
    assert "run-dir" not in run.job("plan")
    for job in (run.job("run", shard=1), run.job("gate"), run.job(name="whole")):
        kept = {file.name for file in Path(job["run-dir"]).iterdir()}
        assert kept >= {"plan.json", "results.ndjson", "gate.json", "summary.md"}
