import json
import re
from functools import cache

import pytest
import yaml
from jsonschema import Draft202012Validator

from dynobox.engine.parts import Parts
from dynobox.suite.load import load
from dynobox.suite.schema import json_schema
from tests.support import REPO

pytestmark = pytest.mark.quick
SHORT_FORMS = """
version: 2.10
harnesses: codex
setup: git init
scenarios:
  - {name: 7, run: true, timeout: 90, tags: 2024, env: {A: 1, B: off}, skip: false}
  - id: "exits-${code}"
    run: {command: "exit ${code}", exitCode: "${code}"}
    timeout: 1h30m
    cases: [{code: 0}, {id: one, vars: {code: 1}}]
  - name: agent
    prompt: go
    harnesses: [codex, {id: opencode, models: scripted, version: latest}]
    script: [{tool: {name: own, input: {any: [1]}}}, {error: {status: "500"}}]
    assertions:
      - {kind: artifact.exists, path: a, critical: yes, weight: "2"}
      - {type: anyOf, steps: [{kind: artifact.exists, path: a}, {type: artifact.exists, path: b}]}
      - {type: sequence.inOrder, steps: [{kind: command.called, executable: git}]}
"""
SUITE = """
tiers:
  bare:
  off: {gate: false, needs: bare, exclude: {harness: codex}}
  rated: {iterations: "2", gate: {minPassRate: 0.9, allowSkips: quota}}
"""


@cache
def validator(kind):
    return Draft202012Validator(json_schema(kind))


def errors(kind, data):
    return [f"{error.json_path}: {error.message}" for error in validator(kind).iter_errors(data)]


def read(text):
    return json.loads(json.dumps(yaml.safe_load(text)))  # keys are text, as in an editor


def test_the_command_prints_valid_schemas(project):
    for args, key in (((), "scenarios"), (("suite",), "tiers")):
        schema = json.loads(project.run("schema", *args).stdout)
        Draft202012Validator.check_schema(schema)
        assert key in schema["properties"]


def test_short_forms_pass_both_the_loader_and_the_schema(project):
    project.write({"a.dyno.yaml": SHORT_FORMS, "dynobox.yaml": SUITE})
    assert not load(project.path, Parts().vocabulary()).problems
    assert not errors("scenario", read(SHORT_FORMS))
    assert not errors("suite", read(SUITE))


def test_the_projects_own_files_pass():
    for kind, pattern in (("scenario", "*.dyno.yaml"), ("suite", "dynobox.yaml")):
        files = list((REPO / "scenarios").rglob(pattern))
        assert files
        for file in files:
            assert not errors(kind, read(file.read_text(encoding="utf-8"))), file


def as_file(example):
    """The kind of file that an example is a part of, and that file; None for a workflow."""
    if isinstance(example, list):
        if "uses" in example[0] or ("run" in example[0] and not example[0].keys() & {"id", "name"}):
            return None
        if example[0].keys() & {"prompt", "run", "slashCommand"}:
            return "scenario", {"scenarios": example}
        example = {"assertions" if "type" in example[0] else "script": example}
    if example.keys() & {"jobs", "steps", "permissions", "workflow"}:
        return None
    if "scenarios" in example:
        return "scenario", example
    if example.keys() & validator("suite").schema["properties"].keys():
        return "suite", example
    return "scenario", {"scenarios": [{"name": "example", **example}]}


def test_the_examples_in_the_docs_pass():
    checked = 0
    for page in (REPO / "README.md", *(REPO / "docs").rglob("*.md")):
        for text in re.findall(r"^```yaml\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M):
            if file := as_file(read(text)):
                assert not errors(*file), f"{page.name}:\n{text}"
                checked += 1
    assert checked >= 7


@pytest.mark.parametrize(
    "wrong",
    [
        "promt: x",
        "run: {command: x, exitcode: 1}",
        "run: {command: x, exitCode: 256}",
        "run: [x]",
        "timeout: soon",
        "harnesses: {id: codex, modle: x}",
        "harnesses: [{id: codex, modle: x}]",
        "cases: [{vars: {a: 1}, nmae: x}]",
        "script: [{shel: x}]",
        "assertions: [{path: a}]",
        "assertions: [{type: artifact.exist, path: a}]",
        "assertions: [{kind: artifact.exists, path: a, extra: 1}]",
        "assertions: [{type: artifact.exists, path: a, critical: maybe}]",
        "assertions: [{type: anyOf, steps: [{type: artifact.exists}]}]",
    ],
)
def test_a_mistake_in_a_scenario_is_rejected(wrong):
    assert errors("scenario", read(f"scenarios: [{{name: a, {wrong}}}]"))


@pytest.mark.parametrize(
    "wrong",
    [
        "tier: {}",
        "tiers: {a: {need: b}}",
        "tiers: {a: {gate: {min: 1}}}",
        "tiers: {a: {gate: {minScore: 2}}}",
    ],
)
def test_a_mistake_in_the_suite_is_rejected(wrong):
    assert errors("suite", read(wrong))
