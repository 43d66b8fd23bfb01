"""Each way of getting dynobox ends in a scenario that passes through the real Claude Code."""

import json
import re
import subprocess

import pytest

from tests.packaging.checkout import (
    BASE_PYTHON,
    TOOLS,
    call,
    commit_all,
    export,
    offline_env,
    user_env,
    write,
)
from tests.support import CACHE

UV = TOOLS / "uv"
SCENARIO = """\
name: installed
scenarios:
  - name: writes a note
    prompt: Write a note.
    harnesses: [{id: claude-code, model: scripted}]
    script:
      - shell: echo "$PATH" > path.txt
      - say: Done.
    assertions:
      - {type: command.called, executable: echo}
      - {type: artifact.contains, path: path.txt, text: /usr/bin}
      - {type: verify.command, command: "! grep -F .venv/bin path.txt", exitCode: 0}
"""


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    return {**user_env(tmp_path_factory.mktemp("home")), **offline_env()}


@pytest.fixture
def checkout(tmp_path):
    return commit_all(export(tmp_path / "my checkout"))


@pytest.fixture
def passes(tmp_path, env, agent_clis):
    def check(program):
        # The click.py stands for any module of the user's that shares a name with one of ours.
        suite = write(tmp_path / "suite", {"note.dyno.yaml": SCENARIO, "click.py": "raise SystemExit(9)"})
        run_env = {**env, "DYNOBOX_CACHE_DIR": str(CACHE)}
        report = call(program, "run", ".", "--install", "--reporter", "json", cwd=suite, env=run_env)
        job, _summary = map(json.loads, report.splitlines())
        assert (job["harness"]["id"], job["status"]) == ("claude-code", "passed")

    return check


def install(source, venv, env):
    call(UV, "venv", "--python", BASE_PYTHON, venv, env=env, cwd=venv.parent)
    call(UV, "pip", "install", "--python", venv, source, env=env, cwd=venv.parent)
    return venv / "bin/dynobox"


def test_from_a_wheel_built_from_the_source_archive(tmp_path, checkout, env, passes):
    call(UV, "build", "--python", BASE_PYTHON, "--out-dir", tmp_path / "dist", cwd=checkout, env=env)
    checkout.rename(tmp_path / "gone")
    [wheel] = (tmp_path / "dist").glob("*.whl")
    program = install(wheel, tmp_path / "venv", env)
    passes(program)
    (tmp_path / "new").mkdir()
    for command in ("init", "validate"):
        call(program, command, cwd=tmp_path / "new", env=env)
    assert "command: gate" in (tmp_path / "new/.github/workflows/dynobox.yml").read_text()
    (tmp_path / "js").mkdir()
    (tmp_path / "js/a.dyno.mjs").write_text(
        "import {defineDyno} from '@dynobox/sdk';\n"
        "export default defineDyno({scenarios: [{name: 'a', run: 'true'}]});"
    )
    call(program, "validate", cwd=tmp_path / "js", env=env)


@pytest.mark.full
def test_from_a_git_url(tmp_path, checkout, env, passes):
    repository = checkout.rename(tmp_path / "repository")
    program = install(f"git+{repository.as_uri()}", tmp_path / "venv", env)
    repository.rename(tmp_path / "gone")
    passes(program)


def test_the_script_sets_up_once_and_again_when_a_lock_changes(checkout, env, passes):
    script = checkout / "scripts/dynobox"
    passes(script)
    assert call("git", "status", "--short", cwd=checkout) == ""

    def messages():
        return subprocess.run([script, "--help"], env=env, capture_output=True, text=True, check=True).stderr

    assert messages() == ""
    with (checkout / "requirements/runtime.txt").open("a") as lock:
        lock.write("\n")
    assert "installing" in messages()


@pytest.mark.full
def test_the_venv_that_the_action_caches_holds_the_bytecode_of_a_run(tmp_path, checkout, env):
    venv = tmp_path / "venv"
    call(BASE_PYTHON, "-I", checkout / "scripts/bootstrap.py", venv, cwd=tmp_path, env=env)
    [site] = venv.glob("lib/*/site-packages")
    for module in (
        "dynobox/cli/gate",
        "dynobox/action/transfer",
        "pydantic/main",
        "yaml/loader",
        "click/core",
    ):
        file = site / module
        assert any(file.parent.glob(f"__pycache__/{file.name}.*.pyc")), module


def test_a_package_that_does_not_match_its_hash_is_refused(checkout, env):
    lock = checkout / "requirements/build.txt"
    lock.write_text(re.sub(r"sha256:\w+", "sha256:" + "0" * 64, lock.read_text()))
    done = subprocess.run([checkout / "scripts/dynobox", "--help"], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "hash mismatch" in done.stderr.lower()
    assert "Traceback" not in done.stderr
