"""The `daemon` tier catches the faults that `unit` cannot see."""

import shutil
import subprocess

import pytest
import yaml

from tests.scenarios.ladder import SUITE, failures, green, with_this_python
from tests.support import Project

pytestmark = pytest.mark.slow

PATCHES = SUITE / "sandbox/faults"

# Each patch is named after the scenario that catches it. The words show that it failed for that cause.
FAULTS = {
    "allow-list.1": "the allow-listed host retired.invalid does not resolve",
    "allow-list.2": "UnboundLocalError",
    "exit-code.1": "exit 4`: got '0', expected '4'",
    "exit-code.2": "seq 100000; exit 3`: got '0', expected '3'",
    "linked-worktree.1": "where a command of adopts ran",
    "linked-worktree.2": "whose set-up main/.tasks/nested got",
    "loopback.1": "listens on 0.0.0.0",
    "loopback.2": "listens on 0.0.0.0",
    "mcp-url.1": "/site: got 'port 3000 in the guest'",
    "mcp-url.2": "the root link: got 'port 3000 in the guest'",
    "own-command.1": "when the command ends-at-once",
    "own-command.2": "when the command is-missing",
    "restart.1": "web serves at its old address after a restart",
    "restart.2": "a restart brings back a guest that was killed",
    "reused-path.1": "set-up after the old checkout was brought down and deleted",
    "reused-path.2": "set-up in the second linked worktree",
    "shim.1": "npm as the first command failed or hung",
    "shim.2": "npm with the shims on PATH several times failed or hung",
}


def scenario_of(fault):
    return fault.partition(".")[0]


SCENARIOS = sorted(set(map(scenario_of, FAULTS)))


def run_faults(project, patches):
    """One run for all, so that the waits overlap: each patch is a variant, with its own copy of paddock."""
    direct = yaml.safe_load((SUITE / "dynobox.yaml").read_text())["variants"]["direct"]
    for folder in ("daemon", "fixtures/site"):
        shutil.copytree(SUITE / "sandbox" / folder, project.path / folder)
    (file,) = (project.path / "daemon").glob("*.dyno.yaml")
    scenarios = {each["id"] for each in yaml.safe_load(file.read_text())["scenarios"]}
    variants, others = {}, []
    for patch in patches:
        fault = patch.stem
        for folder in ("paddock", "unit"):
            shutil.copytree(SUITE / "sandbox" / folder, project.path / fault / folder)
        subprocess.run(["git", "apply", patch], cwd=project.path / fault, check=True)
        variants[fault] = direct | {"path": [f"{fault}/paddock/bin"]}
        others.append({"variant": fault, "scenario": sorted(scenarios - {scenario_of(fault)})})
    tiers = {
        "unit": {"scenarios": ["*/unit/**"]},
        "daemon": {"scenarios": ["daemon/**"], "variants": list(variants), "exclude": others},
    }
    project.write({"dynobox.yaml": yaml.safe_dump({"variants": variants, "tiers": tiers})})
    return with_this_python(project).run("run", "--jobs", 6)


# The second versions hide deeper in their scenarios, and so cost more to reach.
@pytest.fixture(scope="module", params=[1, pytest.param(2, marks=pytest.mark.full)])
def version(request):
    return request.param


@pytest.fixture(scope="module")
def faulty(tmp_path_factory, version):
    return run_faults(Project(tmp_path_factory.mktemp("faults")), sorted(PATCHES.glob(f"*.{version}.patch")))


def test_the_daemon_tier_is_green_without_a_fault(project):
    jobs = green(with_this_python(project), "--tier", "daemon", "--jobs", 4)
    assert {job["scenario"]["id"] for job in jobs} > set(SCENARIOS)


def test_each_patch_applies_and_has_a_test(tmp_path):
    assert {patch.stem for patch in PATCHES.iterdir()} == set(FAULTS)
    shutil.copytree(SUITE / "sandbox/paddock", tmp_path / "paddock")
    for patch in PATCHES.iterdir():
        subprocess.run(["git", "apply", "--check", patch], cwd=tmp_path, check=True)


def test_each_fault_passes_the_unit_tier_and_fails_the_next(faulty, version):
    assert [job["status"] for job in faulty.records if job["tier"] == "unit"] == len(SCENARIOS) * ["passed"]
    verdicts = {name: tier["verdict"] for name, tier in faulty.gate["tiers"].items()}
    assert verdicts == {"unit": "passed", "daemon": "failed"}
    if version == 1:  # allow-list.2 is a crash of paddock
        assert "Traceback" not in faulty.stdout


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_fault_is_caught_by_the_scenario_of_its_name(faulty, version, scenario):
    fault = f"{scenario}.{version}"
    (job,) = [each for each in faulty.records if each["variant"] == fault]
    assert (job["scenario"]["id"], job["status"]) == (scenario, "assertion_failed")
    assert any(FAULTS[fault] in words for words in failures(job)), failures(job)
