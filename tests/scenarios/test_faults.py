"""The `daemon` tier catches the faults that `unit` cannot see."""

import shutil
import subprocess

import pytest

from tests.scenarios.ladder import SUITE, green

# Each patch is named after the scenario of the `daemon` tier that catches it. The words point at the cause.
FAULTS = {
    "exit-code": "exit code 0",
    "allow-list": "paddock: the allow-listed host retired.invalid does not resolve",
    "mcp-url": "port 3000 in the guest",
    "restart": "it serves after the restart",
    "reused-path": "set-up ran the second time",
    "loopback": "listens on 0.0.0.0",
    "own-command": "first process has exited, and its services with it",
    "linked-worktree": "did not run unsandboxed",
    "shim": "`run shims npm --version` on paddock-guest waits for its turn",
}


def test_the_daemon_tier_is_green_without_a_fault(project):
    assert {job["scenario"]["id"] for job in green(project, "--tier", "daemon")} > set(FAULTS)


def test_there_is_a_test_for_each_patch():
    assert {patch.stem for patch in (SUITE / "sandbox/faults").iterdir()} == set(FAULTS)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_passes_the_unit_tier_and_is_caught_above_it(project, fault):
    shutil.copytree(SUITE, project.path, dirs_exist_ok=True)
    subprocess.run(["git", "apply", f"faults/{fault}.patch"], cwd=project.path / "sandbox", check=True)
    result = project.run("run", "--tier", "daemon", "--scenario", f"unit,{fault}")
    assert {name: tier["verdict"] for name, tier in result.gate["tiers"].items()} == {
        "unit": "passed",
        "daemon": "failed",
    }
    assert FAULTS[fault] in result.stdout
    assert "Traceback" not in result.stdout
