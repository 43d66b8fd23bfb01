"""Mistakes in action.yml that GitHub would accept in silence."""

import os
import re
import shutil
import sys

import pytest
import yaml

from dynobox.capture import captured
from tests.action.act import STANDINS
from tests.packaging.checkout import ROOT, TOOLS, call

TEXT = (ROOT / "action.yml").read_text(encoding="utf-8")
ACTION = yaml.safe_load(TEXT)
STEPS = ACTION["runs"]["steps"]
FALSE = shutil.which("false")
BY_ID = {step["id"]: step for step in STEPS if "id" in step}


def standin_of(step):
    name = re.match(r"actions/([\w/-]+)@", step["uses"])[1]
    return yaml.safe_load((STANDINS / name / "action.yml").read_text(encoding="utf-8"))


def test_the_inputs_used_are_those_declared():
    assert set(re.findall(r"\binputs\.([\w-]+)", TEXT)) == set(ACTION["inputs"])


def test_every_step_output_that_is_read_exists():
    files = [*(ROOT / "runner/dynobox/action").glob("*.py"), ROOT / "scripts/bootstrap.py"]
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    ours = set(re.findall(r'"([\w-]+)"(?::|\] =)', source))
    ours |= {f"{kind}-{what}" for kind in ("results", "evidence") for what in ("name", "path")}
    read = re.findall(r"\bsteps\.([\w-]+)\.outputs\.([\w-]+)", TEXT)
    assert len(read) == TEXT.count("steps.")
    for step, output in read:
        assert output in (standin_of(BY_ID[step])["outputs"] if "uses" in BY_ID[step] else ours)


def test_other_actions_are_pinned_by_commit_and_get_only_inputs_that_they_have():
    for step in STEPS:
        if "uses" in step:
            assert re.search("@[0-9a-f]{40}$", step["uses"])
            assert step["with"].keys() <= standin_of(step)["inputs"].keys()


def test_a_cancelled_job_signals_dynobox_and_still_uploads():
    assert BY_ID["dynobox"]["run"].startswith("exec ")
    uploads = [step for step in STEPS if "upload-artifact" in step.get("uses", "")]
    assert {step["if"].split()[0] for step in [BY_ID["finish"], *uploads]} == {"always()"}


def test_every_input_reaches_the_runner_under_its_own_name():
    names = set(ACTION["inputs"]) - {"working-directory", "token"}
    env = {f"DYNOBOX_INPUT_{name.upper().replace('-', '_')}": f"${{{{ inputs.{name} }}}}" for name in names}
    assert BY_ID["begin"]["env"] == env
    assert [step for step in STEPS if env.keys() & step.get("env", {})] == [BY_ID["begin"]]


def test_only_steps_that_load_no_suite_get_the_token():
    assert [step["id"] for step in STEPS if "token" in str(step).lower()] == ["recall", "base", "comment"]


@pytest.mark.parametrize(
    ("given", "installed", "chosen"),
    [
        (sys.executable, {"python3": sys.executable}, sys.executable),
        (FALSE, {"python3": sys.executable}, "python3"),
        ("", {"python3": FALSE, "python3.12": sys.executable}, "python3.12"),
        ("", {}, None),
    ],
    ids=["starts", "does not start", "python3 is too old", "none"],
)
def test_a_python_that_does_not_start_gives_way_to_the_jobs_own(tmp_path, given, installed, chosen):
    outputs = tmp_path / "outputs"
    for name, program in installed.items():
        (tmp_path / name).symlink_to(os.path.realpath(program))
    env = {"PATH": str(tmp_path), "DYNOBOX_PYTHON": given, "GITHUB_OUTPUT": str(outputs)}
    done = captured([shutil.which("bash"), "-ec", BY_ID["interpreter"]["run"]], env=env)
    if chosen:
        assert (done.returncode, outputs.read_text()) == (0, f"path={chosen}\n")
    else:
        assert (done.returncode, done.stdout[:7], "3.11 or later" in done.stdout) == (1, "::error", True)


def test_windows_is_refused_before_anything_is_installed():
    """act has no Windows runner. The script has no character that cmd and sh read differently."""
    first = STEPS[0]
    assert (first["if"], first["shell"]) == ("runner.os == 'Windows'", "cmd")
    assert re.fullmatch(r"[\w\s:=.,-]+", first["run"])
    done = captured(["sh", "-c", first["run"]])
    assert (done.returncode, done.stdout[:7], "Linux or macOS" in done.stdout) == (1, "::error", True)


def test_a_failing_cache_fails_no_job():
    caches = [step for step in STEPS if step.get("uses", "").startswith("actions/cache")]
    assert {step.get("continue-on-error") for step in caches} == {True}


def test_no_script_holds_an_expression_or_changes_the_job():
    assert not [step for step in STEPS if "${{" in step.get("run", "")]
    assert not re.search("GITHUB_(PATH|ENV)", TEXT + (ROOT / "scripts/bootstrap.py").read_text())


def test_the_manual_lists_every_input_and_output():
    manual = (ROOT / "docs/reference/action.md").read_text(encoding="utf-8")
    assert [name for name in [*ACTION["inputs"], *ACTION["outputs"]] if f"| `{name}` |" not in manual] == []


def test_linters_accept_it():
    call(TOOLS / "check-jsonschema", "--builtin-schema", "vendor.github-actions", ROOT / "action.yml")
    call(TOOLS / "zizmor", "--offline", ROOT / "action.yml")
