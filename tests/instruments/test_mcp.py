"""MCP mocks and real servers: through every harness, and through the official client."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import ClientSession, McpError, StdioServerParameters
from mcp.client.stdio import stdio_client

from dynobox.assertions.families.mcp import difference
from dynobox.guest import mcp_pipe
from dynobox.instruments.mcp.mock import MockServer
from dynobox.instruments.mcp.pipes import PipeServer
from dynobox.suite.keys.mcp import McpMock
from tests.support.harnesses import each_harness

NOTES = Path(__file__).parent / "mcp_servers" / "notes.py"
SERVE = {"serve": f'#!/bin/sh\nexec "{sys.executable}" "{NOTES}" "$@"\n'}
MOCK = "mcpMocks: {tracker: {tools: {close: {response: {content: [{type: text, text: closed}]}}}}}"
BROKEN = 'mcpServers: {notes: {command: "echo no database >&2; exit 3"}}'

BATCH = """
scenarios:
  - name: "passed: mocks and servers"
    prompt: Go.
    timeout: 3m
    path: [tools]
    setup:
      - mkdir -p ~/.codex ~/.config/opencode
      - cp ${DYNOBOX_SCENARIO_DIR}/own/claude.json ~/.claude.json
      - cp ${DYNOBOX_SCENARIO_DIR}/own/config.toml ~/.codex/
      - cp ${DYNOBOX_SCENARIO_DIR}/own/opencode.json ~/.config/opencode/
    mcpMocks:
      my-tracker.v2:
        tools:
          get_issue-by.id:
            description: Reads an issue
            responses:
              - {content: [{type: text, text: "first ${DYNOBOX_NONCE}"}]}
              - {content: [{type: text, text: gone away}], isError: true}
            onExhausted: repeat-last
          close: {response: {content: []}}
    mcpServers:
      slow_notes: {command: ./serve, env: {DELAY: 7, OWN: mine}}
      remote: {url: "URL", headers: {X-Team: blue}}
    script:
      - mcp:
          server: slow_notes
          tool: read-env.v1
          input: {names: [OWN, DYNOBOX_NONCE, TMPDIR, PATH]}
        expect: {matches: "mine ${DYNOBOX_NONCE} /[^ ]+/tmp .*/tools:"}
      - mcp: {server: my-tracker.v2, tool: get_issue-by.id, input: {id: 7, with: {a: true, b: 1.5}}}
        expect: {includes: "first ${DYNOBOX_NONCE}"}
      - mcp: {server: my-tracker.v2, tool: get_issue-by.id, input: {id: 8}}
        expect: {includes: gone away}
      - mcp: {server: remote, tool: read_header, input: {name: x-team}}
        expect: {includes: blue}
      - mcp: {server: own, tool: read-env.v1, input: {names: [NOTHING]}}
        expect: {includes: unset}
        when: {harness: [claude-code, codex, opencode]}
    assertions:
      - {type: mcp.called, server: my-tracker.v2, tool: get_issue-by.id, times: {min: 2, max: 2}}
      - {type: mcp.called, server: my-tracker.v2, tool: get_issue-by.id, input: {id: 7, with: {a: true}}}
      - {type: mcp.notCalled, server: my-tracker.v2, tool: close}
      - {type: mcp.called, server: slow_notes, tool: read-env.v1, times: {max: 1}}
      - {type: mcp.notCalled, server: slow_notes, tool: read_header}
      - {type: mcp.called, server: remote, tool: read_header, input: {name: x-team}, times: {max: 1}}
      - {type: mcp.notCalled, server: remote, tool: read-env.v1}
      - {type: mcp.notCalled, server: own, tool: read_header, when: {harness: [claude-code, codex, opencode]}}
      - {type: tool.called, tool: mcp, times: {min: 4, max: 5}}
      - {type: artifact.changedOnly, paths: []}
  - name: "setup_failed: a step's server does not come up"
    prompt: Go.
    BROKEN
    script: [{mcp: {server: notes, tool: read}}]
    assertions: [{type: mcp.called, server: notes}]
"""


@pytest.fixture(scope="module")
def remote():
    with subprocess.Popen([sys.executable, NOTES, "--http"], stdout=subprocess.PIPE, text=True) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}/mcp"
        server.kill()


@each_harness
def test_through_each_harness(project, agent_clis, remote, harness):
    own = str(project.path / "serve")
    files = {
        "mcp.dyno.yaml": BATCH.replace("URL", remote).replace("BROKEN", BROKEN),
        "own/claude.json": json.dumps({"mcpServers": {"own": {"command": own}}}),
        "own/config.toml": f"[mcp_servers.own]\ncommand = '{own}'\nstartup_timeout_sec = 60\n",
        "own/opencode.json": json.dumps({"mcp": {"own": {"type": "local", "command": [own]}}}),
    }
    result = project.write(SERVE | files).run("run", "--harness", harness, "--model", "scripted")
    result.assert_statuses_as_named()
    assert "no database" in str(result.job("setup_failed: a step's server does not come up")["diagnostics"])


def scenario(name, setting, steps, *claims):
    return (
        f"  - name: {name}\n    prompt: Go.\n    {setting}\n"
        f"    script: [{steps}]\n    assertions: [{', '.join(claims)}]\n"
    )


def test_what_is_caught_and_what_is_not_known(project):
    close, idle = "{mcp: {server: tracker, tool: close, input: {id: 1}}}", "{say: Done.}"
    read = "{mcp: {server: notes, tool: read-env.v1, input: {names: []}}}"
    not_mock, not_real = "{type: mcp.notCalled, server: tracker}", "{type: mcp.notCalled, server: notes}"
    real = "mcpServers: {notes: {command: ./serve --quiet 2>/dev/null}}"
    once = MOCK.replace("response: {", "responses: [{").replace("closed}]}", "closed}]}]")
    deny = "hooks: [{event: preToolUse, command: exit 2}]"
    no_pipe = """wrap: [sh, -c, 'rm "$(dirname "$4")/mcp_pipe.py"; exec "$@"', sh]"""
    cases = {
        "mock called": (MOCK, close, not_mock, "failed", "tracker.close"),
        "mock refused": (f"{MOCK}\n    {deny}", close, not_mock, "failed", "tracker.close"),
        "mock blind": (f"{MOCK}\n    {no_pipe}", idle, not_mock, "unanswered", "never connected"),
        "other input": (MOCK, close, "{type: mcp.called, server: tracker, input: {id: 2}}", "failed", "id"),
        "real called": (real, read, not_real, "failed", "notes.read-env.v1"),
        "real down": (BROKEN, idle, not_real, "unanswered", "no database"),
        "no program": ("mcpServers: {notes: {command: ./absent}}", idle, not_real, "unanswered", "not start"),
        "wrong url": (
            'mcpServers: {notes: {url: "${DYNOBOX_MODEL_URL}"}}',
            idle,
            not_real,
            "unanswered",
            "404",
        ),
        "undeclared": ("tags: []", idle, not_real, "unanswered", "offered no tool"),
        "misspelt": (real, idle, "{type: mcp.notCalled, server: notes, tool: raed}", "unanswered", "raed"),
    }
    text = "".join(scenario(name, *case[:3]) for name, case in cases.items())
    text += scenario("runs out", once, f"{close}, {close}", "{type: mcp.called, server: tracker}")
    text += scenario("no such tool", real, "{mcp: {server: notes, tool: gone}}", not_real)
    text += scenario("hangs", "timeout: 20s\n    mcpServers: {notes: {command: sleep 600}}", read, not_real)
    project.write(SERVE | {"mcp.dyno.yaml": "scenarios:\n" + text})
    result = project.run("run", "--harness", "playback", "--model", "scripted", "--jobs", "3")
    for name, (*_, status, cause) in cases.items():
        (claim,) = result.job(name)["assertions"]
        assert (result.job(name)["status"], claim["status"]) == ("assertion_failed", status), (name, claim)
        assert cause in claim["message"], name
    for name, status, cause in (
        ("runs out", "harness_failed", "ran out of responses: call 2 of 'close'"),
        ("no such tool", "harness_failed", "gone"),
        ("hangs", "setup_failed", "never listed its tools"),
    ):
        assert result.job(name)["status"] == status
        assert cause in str(result.job(name)["diagnostics"])


def test_misspelt_names_do_not_load(project):
    claims = (
        "{type: mcp.notCalled, server: trakcer}",
        "{type: anyOf, steps: [{type: mcp.notCalled, server: tracker, tool: clsoe}]}",
    )
    result = project.write({"a.dyno.yaml": "scenarios:\n" + scenario("a", MOCK, "{say: x}", *claims)}).run(
        "validate"
    )
    assert result.code == 1
    for part in ("a.dyno.yaml:6", "trakcer", "'tracker'", "clsoe", "'close'"):
        assert part in result.output


def test_input_is_a_deep_subset():
    given = {"a": {"b": 1, "c": [{"d": True, "e": 2}]}}
    assert difference({"a": {"c": [{"d": True}]}}, given) is None
    assert difference({"a": {"b": True}}, given) == "input.a.b is 1, not true"
    assert difference({"a": {"c": []}}, given)
    assert difference({"z": None}, given) == "input.z is missing"


def test_the_official_client_talks_to_a_mock(tmp_path):
    first, later = ({"content": [{"type": "text", "text": text}]} for text in ("é\n1", "later"))
    tool = {"description": "Reads", "responses": [first], "onExhausted": {**later, "isError": True}}
    calls = []
    server = MockServer("m", McpMock.model_validate({"tools": {"read": tool}, "instructions": "Ask."}), calls)

    async def talk(spec):
        program = StdioServerParameters(command=sys.executable, args=[mcp_pipe.__file__, str(spec)])
        async with stdio_client(program, sys.__stderr__) as streams, ClientSession(*streams) as session:
            assert (await session.initialize()).instructions == "Ask."
            await session.send_ping()
            assert server.state().down
            (listed,) = (await session.list_tools()).tools
            assert (listed.name, listed.description) == ("read", "Reads")
            with pytest.raises(McpError, match="unknown tool"):
                await session.call_tool("write")
            return [await session.call_tool("read", {"n": n}) for n in (1, 2)]

    with PipeServer("127.0.0.1") as pipes:
        spec = tmp_path / "spec.json"
        spec.write_text(
            json.dumps({"host": pipes.host, "port": pipes.port, "ticket": pipes.ticket(server.answer)})
        )
        answers = asyncio.run(talk(spec))
    assert [(each.content[0].text, each.isError) for each in answers] == [("é\n1", False), ("later", True)]
    assert [(call.tool, call.input) for call in calls] == [
        ("write", {}),
        ("read", {"n": 1}),
        ("read", {"n": 2}),
    ]
    assert server.state().listed
