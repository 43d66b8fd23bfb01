"""Each import is paid for at every start, so what a command does not need stays out of it."""

import json
import os
import subprocess
import sys
from fnmatch import fnmatchcase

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
LIBRARIES = "asyncio docker h11 http mitmproxy regex requests rich ssl tornado watchfiles"
OWN = """
    action analysis.audit analysis.judge check dashboard engine.changed
    assertions.families.artifact assertions.families.groups assertions.families.tool
    instruments.http instruments.mcp.* instruments.model instruments.services
"""


def loaded_by(folder, *arguments, **env):
    """The modules, and the models whose validators were built."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LOADED": str(folder / "loaded.json"), **env}
    subprocess.run([sys.executable, "-c", PROGRAM, *arguments], cwd=folder, env=env, check=True)
    return json.loads((folder / "loaded.json").read_text())


def test_a_plain_run_loads_only_what_it_uses(tmp_path):
    (tmp_path / "a.dyno.yaml").write_text("scenarios: [{name: a, run: echo hi}]")
    modules, built = loaded_by(tmp_path, "run", "a.dyno.yaml")
    unused = [*LIBRARIES.split(), *(f"dynobox.{each}" for each in OWN.split())]
    assert "dynobox.trial.command" in modules
    assert [name for name in modules if any(fnmatchcase(name, each) for each in unused)] == []
    assert "Scenario" in built
    assert not {"Config", "Tier", "Variant", "Step"} & set(built)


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
