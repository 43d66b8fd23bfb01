"""The JSON fields that scripts written for the npm tool read."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from dynobox.assertions.families.groups import AnyOf
from dynobox.assertions.findings import settle
from dynobox.cli.validate import command as validate
from dynobox.instruments.mcp.mock import MockServer
from dynobox.judge.redacted import judge_redacted
from dynobox.records.channels import MCP_CALLS, MCP_SERVERS, TOOLS, McpMockCall, ServerState
from dynobox.records.evidence import Evidence, Recording
from dynobox.records.results import Conditions
from dynobox.redaction.secrets import Secrets
from dynobox.store.codec import Decoded, encode
from dynobox.store.stream import job_record, job_result
from dynobox.suite.keys.mcp import McpMock
from dynobox.trial.mcp_use import MAX_LISTED, MAX_NAME, mcp_use
from tests.support.records import cell, claim, result

SECRET = "hunter2-9f8e7d6c5b4a"
SUITE = """
harnesses: [playback]
scenarios:
  - name: "assertion_failed: library"
    prompt: Find two books.
    setup: ["true"]
    mcpMocks: &shelf
      shelf:
        tools:
          find:
            responses:
              - {content: [{type: text, text: Found.}]}
              - {content: [{type: text, text: Lost.}], isError: true}
          burn: {response: {content: [{type: text, text: Gone.}]}}
    script:
      - mcp: {server: shelf, tool: find, input: {title: Emma}}
      - {mcp: {server: shelf, tool: find, input: {title: Ulysses}}, expect: {includes: "."}}
      - say: Done.
    assertions:
      - {type: mcp.called, server: shelf, tool: find, input: {title: Emma}}
      - type: anyOf
        steps:
          - {type: mcp.called, server: shelf, tool: burn}
          - {type: finalMessage.contains, text: Done}
          - {type: mcp.called, server: shelf}
      - {type: anyOf, steps: [{type: artifact.exists, path: a}, {type: artifact.exists, path: b}]}
  - name: "setup_failed: no shelf"
    prompt: Go.
    setup: ["false"]
    mcpMocks: *shelf
    script: [{say: Done.}]
    assertions: [{type: harness.finished}]
  - name: "harness_failed: greedy"
    prompt: Go.
    env: {SHELF_TOKEN: SECRET}
    mcpMocks:
      shelf: {tools: {SECRET: {responses: [{content: [{type: text, text: Found.}]}]}}}
    script:
      - mcp: {server: shelf, tool: SECRET}
      - {mcp: {server: shelf, tool: SECRET}, expect: {includes: ran out}}
    assertions: [{type: harness.finished}]
  - name: "passed: hidden"
    prompt: Go.
    env: {SHELF_TOKEN: SECRET}
    mcpMocks:
      shelf: {tools: {SECRET: {response: {content: [{type: text, text: Found.}]}}}}
    script: [{mcp: {server: shelf, tool: SECRET}}]
    assertions:
      - &hidden {type: mcp.called, server: shelf, tool: SECRET}
      - {type: anyOf, steps: [*hidden]}
  - {name: "skipped: later", skip: Not yet., run: {command: "true"}}
""".replace("SECRET", SECRET)


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def counts(tool, calls, matches, has_input=False, **more):
    named = {"server": "shelf", "tool": tool, "hasInput": has_input}
    return {**named, "callCount": calls, "matchCount": matches, **more}


def test_a_run_has_them_and_judge_keeps_them(project):
    run = project.write({"a.dyno.yaml": SUITE}).run("run", "--debug", "--reporter", "json")
    run.assert_statuses_as_named()
    assert SECRET not in run.stdout + (run.folder / "results.ndjson").read_text()
    jobs = {name.partition(": ")[2]: job for name, (job,) in run.jobs.items()}
    assert {name for name, job in jobs.items() if job["setup"]["success"] is False} == {"no shelf", "later"}

    library = jobs["library"]
    assert library["mcp"] == {
        "ready": True,
        "finalized": True,
        "failures": [],
        "callCount": 2,
        "calls": [
            {"sequence": 1, "server": "shelf", "tool": "find", "category": "success"},
            {"sequence": 2, "server": "shelf", "tool": "find", "category": "tool_error"},
        ],
    }
    called, either, neither = library["assertions"][:3]
    assert called["mcp"] == counts("find", 2, 1, has_input=True)
    assert either["matchedBranchIndex"] == 2
    assert either["mcpBranches"] == [
        counts("burn", 0, 0, branchIndex=1, passed=False),
        counts(None, 2, 2, branchIndex=3, passed=True),
    ]
    assert not {"matchedBranchIndex", "mcp", "mcpBranches"} & neither.keys()
    assert list(jobs["no shelf"]["mcp"].values()) == [False, False, ["not_ready"], 0, []]
    assert jobs["greedy"]["mcp"]["failures"] == ["exhausted"]
    assert [each["category"] for each in jobs["greedy"]["mcp"]["calls"]] == ["success", "exhausted"]
    assert jobs["hidden"]["assertions"][0]["mcp"] == counts("REDACTED_SHELF_TOKEN", 1, 1)
    assert not {"mcp", "debugLogPaths"} & jobs["later"].keys()

    logs = {key: Path(path).read_text() for key, path in library["debugLogPaths"].items()}
    assert logs.keys() == {"transcript", "chatHistory", "toolEvents", "cliMocks", "stderr"}
    assert ("Done." in logs["transcript"], len(json.loads(logs["toolEvents"]))) == (True, 2)
    totals = lines(run.stdout)[-1]["totals"]
    assert totals["elapsedMs"] == totals["durationMs"] >= library["timing"]["totalMs"] > 0

    *again, summary = lines(project.run("judge", run.folder, "--reporter", "json").stdout)
    assert library in again
    assert (summary["totals"]["elapsedMs"], summary["totals"]["durationMs"]) == (None, 0)


@pytest.mark.parametrize(("pin", "shown"), [(None, "2.10.4"), ("2.10", "2.10")])
def test_a_probed_version_is_shown_but_never_read_back_as_a_pin(pin, shown):
    ran = result(cell=cell(version=pin), conditions=Conditions(harness_version="2.10.4"))
    record = job_record(ran)
    assert (record["harness"]["version"], record["harness"]["pinned"]) == (shown, bool(pin))
    assert job_result(record, Decoded()) == ran
    del record["harness"]["pinned"]  # as it was stored before
    assert job_result(record, Decoded()).cell == replace(ran.cell, version=shown)


def shelf(*calls, **state):
    server = replace(ServerState("shelf", "mock", ("find",), listed=True), **state)
    return Evidence([Recording(MCP_SERVERS, (server,)), Recording(MCP_CALLS, calls), Recording(TOOLS, ())])


def any_of(**step):
    return AnyOf.model_validate({"type": "anyOf", "id": "a9", "steps": [{"server": "shelf", **step}]})


@pytest.mark.parametrize("evidence", [Evidence(), shelf(listed=False, down="never connected")])
@pytest.mark.parametrize("kind", ["mcp.called", "mcp.notCalled"])
def test_a_count_of_nothing_says_when_nothing_could_be_seen(evidence, kind):
    found = encode(settle(any_of(type=kind, tool="find"), evidence))
    unseen = counts("find", 0, 0, failure="observation_unavailable", branchIndex=1, passed=False)
    assert (found["mcpBranches"], found.get("matchedBranchIndex")) == ([unseen], None)


def test_a_pass_that_a_secret_overrules_names_no_passing_step():
    forbidden = any_of(type="mcp.notCalled", input={"title": {"includes": SECRET[:7]}})
    evidence = shelf(McpMockCall("shelf", "find", {"title": SECRET}))
    secrets = Secrets.among([("SHELF_TOKEN", SECRET)])
    (judged,) = judge_redacted([claim().planned], [forbidden], evidence, secrets)
    assert "redacted as a secret" in judged.finding.observed
    assert (judged.finding.matched_branch_index, judged.finding.mcp_branches) == (None, ())


def test_a_flood_of_made_up_tools_is_listed_briefly_and_with_no_part_of_a_secret():
    mock, calls = McpMock.model_validate({"tools": {"find": {"response": {"content": []}}}}), []
    server = MockServer("shelf", mock, calls)
    asked = {"id": 1, "method": "tools/call", "params": {"name": "x" * (MAX_NAME - 12) + SECRET + "y" * 5000}}
    for _ in range(MAX_LISTED + 1):
        server.answer(json.dumps(asked).encode())
    trial = SimpleNamespace(
        scenario=SimpleNamespace(mcp_mocks={"shelf": mock}),
        evidence=Evidence(
            [Recording(MCP_SERVERS, (server.state(),)), Recording(MCP_CALLS, tuple(calls), "too much")]
        ),
        secrets=Secrets.among([("SHELF_TOKEN", SECRET)]),
    )
    use = mcp_use(trial)
    assert use.failures == ("not_ready", "unknown_tool", "limit_exceeded")
    assert (use.call_count, len(use.calls)) == (MAX_LISTED + 1, MAX_LISTED)
    assert len(use.calls[0].tool) <= MAX_NAME
    assert SECRET[:4] not in use.calls[0].tool


def test_validate_names_each_file_or_its_own_error(tmp_path, monkeypatch):
    def validated():
        *records, summary = lines(CliRunner().invoke(validate, ["--reporter=json"]).stdout)
        return {each["file"][0]: each for each in records if each["type"] == "file"}, summary["totals"]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHELF_TOKEN", SECRET)
    sound = "scenarios: [{name: NAME, prompt: Go., assertions: [{type: artifact.exists, path: x}]}]\n"
    more = {"a": f"name: Books {SECRET}\n", "b": "", "c": f"{SECRET}: 1\n", "d": "", "e": ""}
    for name, header in more.items():
        Path(f"{name}.dyno.yaml").write_text(header + sound.replace("NAME", name))
    for name in "de":
        Path(f"{name}.script.yaml").write_text("[]")

    files, totals = validated()
    assert SECRET not in json.dumps(files)
    assert files["a"]["filePath"] == str(tmp_path / "a.dyno.yaml")
    assert (files["a"]["name"], files["b"]["name"]) == ("Books REDACTED_SHELF_TOKEN", None)
    causes = {name: each["error"]["message"] for name, each in files.items() if "error" in each}
    assert {name: [line.split(": ")[0] for line in text.splitlines()] for name, text in causes.items()} == {
        "c": ["c.dyno.yaml:1"],
        "d": ["d.script.yaml:1"],
        "e": ["e.script.yaml:1"],
    }
    assert (totals["files"], totals["valid"], totals["invalid"]) == (5, 2, 3)
