"""The workflow that `init` writes, under act."""

import json
import os
import shutil
from contextlib import chdir

import pytest
from click.testing import CliRunner

from dynobox.cli import init
from dynobox.store.plans import read_plan
from tests.support import CACHE

SCENARIO, SUITE, WORKFLOW = init.TEMPLATES
COMMANDS = "name: plain\nscenarios:\n  - {name: works, run: 'true'}\n  - {name: planted, run: '%s'}\n"
NEEDS_KEY = "  - {name: live, run: 'true', requires: {env: [ANTHROPIC_API_KEY]}}\n"
ALWAYS = ["dynobox.dashboard.gate.1", "dynobox.plan.1", "dynobox.report.gate.1", "dynobox.state"]
PLAIN = "tiers: {unit: {}}\n"
# The step's process is the trial's nearest ancestor that runs `dynobox action perform`.
KILL = (
    'p=$$; while [ "$p" -gt 1 ]; do case "$(ps -ww -o args= -p $p)" in *dynobox?action?perform) '
    "kill -9 $p; exit;; esac; p=$(( $(ps -o ppid= -p $p) )); done"
)
TWO_USES = """\
on: push
jobs:
  both:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - {uses: org/dynobox@v1, with: {command: plan, path: scenarios}}
      - {uses: org/dynobox@v1, with: {command: plan, name: dynobox-2, working-directory: other}}
      - {uses: org/dynobox@v1, with: {command: run, shard: 1}}
      - uses: org/dynobox@v1
        continue-on-error: true
        with: {command: run, shard: 1, name: dynobox-2, working-directory: other}
      - {uses: org/dynobox@v1, with: {command: gate}}
      - {uses: org/dynobox@v1, with: {command: gate, name: dynobox-2}}
"""


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("init")
    with chdir(folder):
        assert CliRunner().invoke(init.command).exit_code == 0
    return {name: (folder / name).read_text() for name in init.TEMPLATES}


@pytest.fixture(scope="module")
def caches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("caches")
    yield {"DYNOBOX_CACHE_DIR": folder / "machine", "STANDIN_CACHE": folder / "service"}
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def green(tmp_path_factory, written, caches, agent_clis, sharded):
    """npm is offline, so the CLI starts on the machine. Afterwards only the cache service can have it."""
    machine, cli = caches["DYNOBOX_CACHE_DIR"], f"harnesses/claude-code/{agent_clis['claude-code'].version}"
    same_disk = CACHE.stat().st_dev == machine.parent.stat().st_dev
    shutil.copytree(CACHE / cli, machine / cli, True, copy_function=os.link if same_disk else shutil.copy2)
    run = sharded(tmp_path_factory.mktemp("green"), written, caches)
    shutil.rmtree(machine)
    return run


@pytest.fixture(scope="module")
def later(tmp_path_factory, written, caches, green, sharded):
    other = {f"other/{SUITE}": PLAIN, f"other/{SCENARIO}": COMMANDS % "false"}
    return sharded(tmp_path_factory.mktemp("later"), written | other | {WORKFLOW: TWO_USES}, caches)


@pytest.fixture(scope="module")
def sharded(act):
    def run(scratch, files, env):
        return act(
            scratch, files[WORKFLOW], {name: files[name] for name in files.keys() - {WORKFLOW}}, env=env
        )

    return run


def jobs_in(artifact):
    records = map(json.loads, (artifact / "results.ndjson").read_text().splitlines())
    return [record for record in records if record["type"] == "job"]


def test_init_replaces_nothing_without_force(project, tmp_path):
    project.write({SUITE: PLAIN})
    refused = project.run("init")
    assert (refused.code, "--force" in refused.stderr) == (1, True)
    assert next(tmp_path.rglob(SUITE)).read_text() == PLAIN
    assert not list(tmp_path.rglob(WORKFLOW))
    assert project.run("init", "--yaml", "--force", "--harness=codex").code == 0
    assert "codex" in next(tmp_path.rglob(SUITE)).read_text()
    assert project.run("validate").code == 0


def test_it_is_green_as_written(green):
    assert (green.code, green.results("gate")) == (0, ["success"]), green.log
    assert sorted(green.artifacts) == sorted([*ALWAYS, "dynobox.results.shard-1.1"])
    [job] = jobs_in(green.artifacts["dynobox.report.gate.1"])
    assert (job["harness"]["id"], job["status"]) == ("claude-code", "passed")
    assert green.annotations() == []


@pytest.mark.full
def test_with_no_trial_no_shard_starts_and_the_gate_still_reports(written, sharded, tmp_path):
    run = sharded(tmp_path, written | {SUITE: "tiers: {nightly: {events: [schedule]}}"}, {})
    assert (run.code, run.results("gate")) == (0, ["success"]), run.log
    assert sorted(run.artifacts) == ALWAYS


def test_timings_come_back_from_the_cache_under_their_own_name(green, later):
    def expected(run, name):
        return sum(each.expected_ms or 0 for each in read_plan(run.artifacts[name] / "plan-1.json").layout)

    assert expected(green, "dynobox.plan.1") == expected(later, "dynobox-2.plan.1") == 0
    assert expected(later, "dynobox.plan.1") > 0, later.log


def test_the_cli_comes_back_from_the_cache(later):
    assert "Cache restored from key: dynobox-clis-" in later.log
    [job] = jobs_in(later.artifacts["dynobox.results.shard-1.1"])
    assert (job["harness"]["id"], job["status"]) == ("claude-code", "passed")


def test_two_uses_keep_their_own_results_and_verdicts(later):
    found = {}
    for name in ("dynobox", "dynobox-2"):
        assert f"{name}.report.both.1" in later.artifacts, later.log
        report = later.artifacts[f"{name}.report.both.1"]
        verdict = json.loads((report / "gate.json").read_text())["verdict"]
        found[name] = verdict, sorted(job["status"] for job in jobs_in(report))
    assert found == {
        "dynobox": ("passed", ["passed"]),
        "dynobox-2": ("failed", ["assertion_failed", "passed"]),
    }


def test_the_gates_page_leads_to_the_artifact_that_has_the_timeline(later, browser):
    browser.open(later.artifacts["dynobox-2.report.both.1"] / "report.html")
    assert browser.texts("#trial h2") == ["✗ assertion failed planted"]
    assert "shard 1 of 1" in browser.texts("#trial .where")[0]
    assert "open report.html in the artifact named above" in browser.texts("#trial")[0]
    place, artifact = browser.texts("#trial .evidence")[0].split(", in the artifact ")
    assert (later.artifacts[artifact] / place / "evidence.json").is_file()
    browser.open(later.artifacts[artifact] / "report.html", "#" + browser.texts("#trial .id")[0])
    assert browser.texts("#trial .evidence") == [f"{place}, in the artifact {artifact}"]
    assert "exit 1" in browser.texts("#trial .step code")[0]
    assert browser.complaints() == []


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        pytest.param({SUITE: PLAIN, SCENARIO: COMMANDS % "false"}, "planted", marks=pytest.mark.full),
        ({SUITE: PLAIN, SCENARIO: COMMANDS % KILL}, "missing"),
        pytest.param({SUITE: "tiers: ["}, "not valid YAML", marks=pytest.mark.full),
        pytest.param(
            {SUITE: PLAIN, SCENARIO: COMMANDS % "true" + NEEDS_KEY}, "credential", marks=pytest.mark.full
        ),
    ],
    ids=["failed trial", "killed shard", "failed plan job", "missing key"],
)
def test_the_gate_is_red(written, sharded, tmp_path, changes, reason):
    # GitHub gives a secret that is not there as empty text.
    run = sharded(tmp_path, written | changes, {"ANTHROPIC_API_KEY": ""})
    assert run.results("gate") == ["failure"], run.log
    records = [record for record in run.records if record.get("jobID") == "gate" and "command" in record]
    said = [each["arg"] for each in records if each["command"] == "error"]
    assert reason in "".join(said), run.log
