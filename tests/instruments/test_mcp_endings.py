"""`mcp.called` with `isError`, on mocks and on real servers."""

import json
import sys

import pytest

from dynobox.assertions.families.groups import AnyOf
from dynobox.assertions.families.mcp import McpCalled

FAILS = """
from mcp.server.fastmcp import FastMCP
server = FastMCP("real")
@server.tool()
def go(isError: bool) -> str:
    assert not isError
    return "said"
server.run()
"""
CLIS = ("claude-code", "codex", "opencode", "gemini", "copilot", "qwen")


@pytest.mark.parametrize("harness", ["playback", *(pytest.param(h, marks=pytest.mark.full) for h in CLIS)])
def test_only_calls_that_ended_so_count(project, request, harness):
    if harness != "playback":
        request.getfixturevalue("agent_clis")
    answers = [{"content": [{"type": "text", "text": "said"}], "isError": each} for each in (True, False)]
    calls = [
        {"server": s, "tool": "go", "input": {"isError": e}} for s in ("mock", "real") for e in (True, False)
    ]
    claims = [{"type": "mcp.called", **call, "isError": each} for call in calls for each in (True, False)]
    scenario = {
        "name": "endings",
        "prompt": "Go.",
        "timeout": "3m",
        "mcpMocks": {"mock": {"tools": {"go": {"responses": answers}}}},
        "mcpServers": {"real": {"command": sys.executable, "args": ["-c", FAILS]}},
        "script": [{"mcp": call} for call in calls],
        "assertions": claims,
    }
    project.write({"a.dyno.yaml": json.dumps({"harnesses": [harness], "scenarios": [scenario]})})
    result = project.run("run")
    found = [each["status"] for each in result.job("endings")["assertions"]]
    assert found == ["passed", "failed", "failed", "passed"] * 2, result.output
    assert "it ended in an error" in result.output


def test_a_server_that_dies_in_a_call_leaves_its_last_words(project):
    dies = FAILS.replace("assert not isError", "if isError: os.write(2, b'no database'); os._exit(3)")
    scenarios = [
        {
            "name": name,
            "prompt": "Go.",
            "mcpServers": {"real": {"command": sys.executable, "args": ["-c", "import os" + dies]}},
            "script": [{"mcp": {"server": "real", "tool": "go", "input": {"isError": name == "dies"}}}],
            "assertions": [{"type": "mcp.called", "server": "real", "isError": False}],
        }
        for name in ("dies", "lives")
    ]
    project.write({"a.dyno.yaml": json.dumps({"harnesses": ["playback"], "scenarios": scenarios})})
    result = project.run("run")
    assert "the MCP server 'real' exited with code 3" in result.output and "no database" in result.output
    assert (result.job("lives")["status"], result.job("lives")["warnings"]) == ("passed", [])


@pytest.mark.parametrize(
    ("harness", "cause"),
    [
        ("codex", "no database"),
        *(
            pytest.param(each, "no database", marks=pytest.mark.full)
            for each in ("gemini", "qwen", "opencode")
        ),
        *(pytest.param(each, "`mcpServers`", marks=pytest.mark.full) for each in ("claude-code", "copilot")),
    ],
)
def test_a_shipped_server_that_dies_in_a_call_is_named(project, agent_clis, harness, cause):
    dies = "import os" + FAILS.replace("assert not isError", "os.write(2, b'no database\\n'); os._exit(3)")
    server = {"command": sys.executable, "args": ["-c", dies]}
    scenario = {
        "name": "dies",
        "prompt": "Go.",
        **({"project": "kit"} if harness == "opencode" else {"plugins": ["kit"]}),
        "script": [{"mcp": {"server": "real", "tool": "go", "input": {"isError": True}}}],
        "assertions": [{"type": "mcp.called", "server": "real", "isError": False}],
    }
    files = {
        "kit/.claude-plugin/plugin.json": {"name": "kit"},
        "kit/.mcp.json": {"mcpServers": {"real": server}},
        "kit/gemini-extension.json": {"name": "kit", "version": "1.0.0", "mcpServers": {"real": server}},
        "kit/opencode.json": {"mcp": {"real": {"type": "local", "command": [sys.executable, "-c", dies]}}},
        "a.dyno.yaml": {"harnesses": [harness], "scenarios": [scenario]},
    }
    project.write({name: json.dumps(each) for name, each in files.items()})
    warnings = project.run("run").job("dies")["warnings"]
    [lost] = (each for each in map(str, warnings) if "closed its connection" in each)
    assert ("'real' closed" if harness == "opencode" else "'real' of the plugin 'kit' closed") in lost
    assert cause in lost


def test_a_later_key_counts_in_a_digest_only_once_it_is_set():
    written = {"type": "mcp.called", "server": "notes"}
    for more, counts in (({}, False), ({"isError": False}, True)):
        assert ("is_error" in dict(McpCalled.model_validate(written | more).digested())) is counts
        group = AnyOf.model_validate({"type": "anyOf", "steps": [written | more]})
        assert ("is_error" in repr(list(group.digested()))) is counts
