"""Every fenced block that no walkthrough plays is checked against the product."""

import json
import re
import shlex
import shutil
import subprocess
import textwrap

import click
import pytest
import yaml

from dynobox.assertions.findings import settle
from dynobox.cli.main import cli
from dynobox.engine.extensions import load_suite
from dynobox.records.channels import TOOLS
from dynobox.records.events import Closing, Message, ToolCall, ToolResult
from dynobox.records.evidence import Evidence, Recording
from dynobox.records.wiring import ModelRoute, Task, Wiring
from tests.docs.pages import Block, loose_blocks
from tests.support import need
from tests.support.project import REPO
from tests.support.records import cell

ACTION = yaml.safe_load((REPO / "action.yml").read_text(encoding="utf-8"))
# `text` is for output and diagrams, which have nothing to run.
LANGUAGES = {"sh": "shell", "bash": "shell", "console": "shell", "js": "module", "ts": "module"} | {
    same: same for same in ("json", "python", "text", "toml")
}
YAML_KINDS = {
    "workflow": {"jobs", "uses"},
    "pipeline": {"workflow"},
    "file": {"scenarios"},
    "scenario": {"run", "prompt", "slashCommand"},
    "suite": {"tiers", "variants", "backends", "models", "harnesses", "secrets", "extensions"},
    "keys": {"assertions", "script", "services", "cliMocks", "hooks"},
    "steps": {"shell", "say"},
}
CLAIM = "{type: artifact.exists, path: notes}"
AGENT = f"scenarios: [{{name: slow-example, prompt: Go., assertions: [{CLAIM}]}}]"
NOTES_SERVER = """#!/usr/bin/env python3
import json, sys
result = {  # one answer serves initialize, tools/list and tools/call
    "protocolVersion": "2025-06-18",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "notes", "version": "1"},
    "tools": [{"name": "save", "inputSchema": {"type": "object"}}],
    "content": [{"type": "text", "text": "saved"}],
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def kind(block):
    if block.language != "yaml":
        return LANGUAGES.get(block.language)
    data = yaml.safe_load(block.text)
    first = data[0] if isinstance(data, list) else data
    return next((name for name, keys in YAML_KINDS.items() if keys & set(first)), None)


KINDS = {block: kind(block) for block in loose_blocks()}


def of_kind(*kinds):
    return [block for block, name in KINDS.items() if name in kinds]


def each(*kinds):
    assert of_kind(*kinds)
    return pytest.mark.parametrize("block", of_kind(*kinds), ids=lambda block: block.place)


def completed(block):
    """The files of a project around the example."""
    name, text = kind(block), block.text
    if name == "suite":
        plain = "scenarios: [{name: example, run: 'true'}]"
        files = {"dynobox.yaml": text, "unit/a.dyno.yaml": plain, "agents/b.dyno.yaml": AGENT}
        files |= {"skills/tidy/SKILL.md": "Sort it."} if "check:" in text else {}
        return files | {"checks.py": of_kind("python")[0].text}
    if name == "module":
        if "export default" not in text:
            text = f"export default {{scenarios: [{{name: 'example', run: 'true', {text}}}]}};"
        return {f"example.dyno.{block.language}": text}
    if name == "steps":
        name, text = "keys", f"script:\n{text}"
    if name == "keys":
        claim = "" if "assertions" in yaml.safe_load(text) else f"assertions: [{CLAIM}]\n"
        text = "- name: example\n" + textwrap.indent(f"prompt: Go.\n{claim}{text}", "  ")
    text = text.replace("plugins: [..]", "plugins: [kit]")  # the folder above is not this test's own
    files = {"example.dyno.yaml": text if name == "file" else f"scenarios:\n{text}"}
    files |= {"skills/tidy/SKILL.md": "Sort it."} if '"skills/*"' in text else {}
    for plugin in re.findall(r"plugins: \[([\w-]+)\]", text):
        files[f"{plugin}/.claude-plugin/plugin.json"] = json.dumps({"name": plugin})
    return files | ({"notes-server": NOTES_SERVER} if "notes-server" in text else {})


def problems(block, folder):
    for name, text in completed(block).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    suite = load_suite(folder)[0]
    return list(suite.problems) or ([] if suite.scenarios else ["no scenario"])


def command_lines(block):
    """The arguments of each call of dynobox, with 1 for every shell variable."""
    lines = block.text.replace("\\\n", " ").splitlines()
    if block.language == "console":
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    for line in lines:
        lexer = shlex.shlex(re.sub(r"\$\w+", "1", line), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        for command in re.split(r"\0[|&;<>]+\0", "\0".join(lexer)):
            if found := re.match(r"(?:\w+=[^\0]*\0)*(?:[^\0]*/)?dynobox\0(.*)", command):
                yield found[1].split("\0")


def parse(arguments):
    """As the program would, but without running the command."""
    try:
        root = cli.make_context("dynobox", list(arguments))
        cli.get_command(root, arguments[0]).make_context(arguments[0], arguments[1:], root)
    except click.exceptions.Exit as done:  # --help and --version
        assert done.exit_code == 0
    except click.BadParameter as error:  # an example's folders are not here
        assert isinstance(error.__context__, FileNotFoundError), error


def recipe(name):
    (block,) = [block for block in of_kind("python") if f"class {name}(" in block.text]
    names = {"__name__": __name__}
    exec(compile(block.text, block.place, "exec"), names)
    return names[name]


def test_every_block_is_of_a_known_kind():
    assert not [block.place for block in of_kind(None)]
    assert len(of_kind("python", "toml")) == 5, "a new recipe needs a test in tests/engine/test_extensions.py"


def test_a_wrong_example_is_noticed(tmp_path):
    assert kind(Block("", "ruby", "")) is kind(Block("", "yaml", "colour: red")) is None
    assert problems(Block("", "yaml", "assertions: [{type: canary.gone}]\n"), tmp_path)
    (line,) = command_lines(Block("", "sh", "cd x && A=b scripts/dynobox run --teir t1 > log  # why"))
    assert line == ["run", "--teir", "t1"]
    with pytest.raises(click.NoSuchOption):
        parse(line)


@each("file", "suite", "scenario", "keys", "steps", "module")
def test_it_loads(block, tmp_path):
    need(kind(block) != "module" or shutil.which("node"), "node is not installed")
    assert not problems(block, tmp_path)


def test_whole_scenarios_pass_on_playback_or_else_on_a_real_cli(project, agent_clis):
    need(shutil.which("curl"), "curl is not installed")
    whole = of_kind("file")
    for block in whole:
        project.write({f"{block.place}/{name}": text for name, text in completed(block).items()})
    result = project.run("run", "--harness", "playback", "--model", "scripted")
    count = sum(len(yaml.safe_load(block.text)["scenarios"]) for block in whole)
    records = [job for job in result.records if job["status"] != "skipped"]
    assert result.code == 0, result.output
    if beyond := [job["scenario"]["id"] for job in result.records if job not in records]:
        result = project.run(
            "run", "--harness", "claude-code", "--model", "scripted", "--scenario", ",".join(beyond)
        )
        records += result.records
    assert [job["status"] for job in records] == ["passed"] * count, result.output


@each("workflow")
def test_a_workflow_uses_real_inputs(block):
    data = yaml.safe_load(block.text)
    steps = (
        data if isinstance(data, list) else [step for job in data["jobs"].values() for step in job["steps"]]
    )
    ours = [step for step in steps if "/dynobox@" in step.get("uses", "")]
    assert ours
    assert {name for step in ours for name in step.get("with", {})} <= set(ACTION["inputs"])


@each("pipeline")
def test_a_pipeline_has_the_rules_that_init_writes(block):
    written = (REPO / "runner/dynobox/cli/templates/gitlab-pipeline.yml").read_text(encoding="utf-8")
    assert yaml.safe_load(block.text)["workflow"] == yaml.safe_load(written)["workflow"]


@each("shell")
def test_command_lines_parse(block):
    if block.language != "console":
        subprocess.run(["bash", "-n"], input=block.text, encoding="utf-8", check=True)
    for arguments in command_lines(block):
        parse(arguments)


@each("json")
def test_json_is_valid(block):
    assert json.loads(block.text)


@pytest.mark.parametrize(
    ("calls", "gap", "status"),
    [(1, None, "passed"), (2, None, "failed"), (1, "cut", "unanswered"), (2, "cut", "failed")],
)
def test_the_assertion_recipe(calls, gap, status):
    assertion = recipe("FewCalls").model_validate({"type": "tool.fewCalls", "atMost": 1})
    made = tuple(ToolCall(str(number), "shell", "run", {}) for number in range(calls))
    assert settle(assertion, Evidence([Recording(TOOLS, made, gap)])).status == status
    assert settle(assertion, Evidence()).status == "unanswered"


def test_the_harness_recipe():
    harness = recipe("Acme")()
    task = Task(cell(harness="acme"), "Go.", None, ("acme",), 60)
    launch = harness.launch(task, Wiring(model=ModelRoute({"chat": "URL"}, "KEY", "small")))
    assert (launch.argv, launch.stdin) == (("acme", "--json", "--model", "small"), "Go.")
    assert launch.env == {"ACME_URL": "URL", "ACME_API_KEY": "KEY"}
    stream = [
        {"type": "call", "id": "1", "name": "run", "input": {"cmd": "ls"}},
        {"type": "result", "id": "1", "output": "no", "code": 2},
        {"type": "say", "text": "Done."},
        {"type": "end"},
    ]
    assert list(harness.parse(map(json.dumps, stream))) == [
        ToolCall("1", "shell", "run", {"cmd": "ls"}, command="ls"),
        ToolResult("1", "no", True, 2, "ran"),
        Message("Done."),
        Closing(),
    ]
