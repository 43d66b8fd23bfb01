"""Each import is paid for at every start, so what a command does not need stays out of it."""

import fnmatch
import json
import os
import subprocess
import sys

import pytest

from dynobox.suite.keys.config import Config

PROGRAM = """
import atexit, json, os, sys

def tell():
    models = [sys.modules["dynobox.values"].Value] if "dynobox.values" in sys.modules else []
    for model in models:
        models += model.__subclasses__()
    built = [each.__name__ for each in models if each.__pydantic_complete__]
    with open(os.environ["LOADED"], "w") as file:
        json.dump([list(sys.modules), built], file)

atexit.register(tell)
from dynobox.__main__ import main
main()
"""
AGENT = """
scenarios:
  - name: a
    prompt: Go.
    harnesses: [playback]
    script: [{say: Done.}]
    assertions: [{type: finalMessage.contains, text: Done}]
"""
LIBRARIES = "asyncio docker h11 http mitmproxy regex requests rich ssl tornado watchfiles"
OWN = """
    action analysis.audit analysis.judge check dashboard engine.changed
    assertions.families.artifact assertions.families.groups assertions.families.tool
    harnesses.*.harness instruments.http instruments.mcp.* instruments.model instruments.services
"""


def loaded_by(folder, *arguments, program=PROGRAM, **env):
    """The modules, and the models whose validators were built."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LOADED": str(folder / "loaded.json"), **env}
    subprocess.run([sys.executable, "-c", program, *arguments], cwd=folder, env=env, check=True)
    return json.loads((folder / "loaded.json").read_text())


def test_a_plain_run_loads_only_what_it_uses(tmp_path):
    (tmp_path / "a.dyno.yaml").write_text("scenarios: [{name: a, run: echo hi}]")
    modules, built = loaded_by(tmp_path, "run", "a.dyno.yaml")
    unused = [*LIBRARIES.split(), *(f"dynobox.{each}" for each in OWN.split())]
    assert "dynobox.trial.command" in modules
    assert [name for name in modules if any(fnmatch.fnmatch(name, each) for each in unused)] == []
    assert "Scenario" in built
    assert not {"Config", "Tier", "Variant", "Step"} & set(built)


def test_a_run_loads_the_code_of_no_harness_but_its_own(tmp_path):
    (tmp_path / "a.dyno.yaml").write_text(AGENT)
    modules, _ = loaded_by(tmp_path, "run", "a.dyno.yaml")
    assert fnmatch.filter(modules, "dynobox.harnesses.*.harness") == ["dynobox.harnesses.playback.harness"]


def test_a_harness_whose_code_is_missing_fails_the_run(tmp_path, capfd):
    (tmp_path / "a.dyno.yaml").write_text(AGENT)
    program = f"import sys; sys.modules['dynobox.harnesses.playback.harness'] = None\n{PROGRAM}"
    with pytest.raises(subprocess.CalledProcessError):
        loaded_by(tmp_path, "run", "a.dyno.yaml", program=program)
    assert "dynobox.harnesses.playback.harness" in "".join(capfd.readouterr())


def test_the_steps_that_keep_the_actions_books_load_no_pydantic(tmp_path):
    job = {"GITHUB_OUTPUT": str(tmp_path / "outputs"), "RUNNER_TEMP": str(tmp_path)}
    loaded = {"begin": loaded_by(tmp_path, "action", "begin", **job)[0]}
    (work,) = tmp_path.glob("dynobox-run-*")
    for step in ("base", "finish", "teardown", "comment"):
        loaded[step] = loaded_by(tmp_path, "action", step, DYNOBOX_WORK=str(work), **job)[0]
    assert all("dynobox.action.job" in modules for modules in loaded.values())
    assert [step for step, modules in loaded.items() if {"pydantic", "yaml"} & set(modules)] == []


def test_no_suite_file_is_as_an_empty_one():
    absent, empty = Config.absent(), Config()
    assert (absent, repr(absent)) == (empty, repr(empty))
    assert absent.model_fields_set == absent.tiers["default"].model_fields_set == set()
