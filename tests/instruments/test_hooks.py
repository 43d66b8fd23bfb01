"""Hooks through each real harness, and their faults."""

import json

import pytest

from dynobox.harnesses.common.traced import with_trace
from dynobox.records.channels import TraceLine
from dynobox.records.events import ToolCall, ToolResult
from tests.support.harnesses import each_harness

HOOK = """
    #!/bin/sh
    case "$(cat)" in
      *forbidden*) echo not here >&2; exit 2 ;;
      *refused*) answer='"deny", "permissionDecisionReason": "said in JSON"' ;;
      *original*) answer='"allow", "updatedInput": {"command": "touch rewritten"}' ;;
      *crash*) echo the hook broke >&2; exit 1 ;;
      *) exit 0 ;;
    esac
    echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": '"$answer}}"
"""
OWN = 'dynobox trace -- sh -c "if grep -q theirs; then echo mine >&2; exit 2; fi"'
SETTINGS = json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": OWN}]}]}})
OWN_HOOKS = {
    "fixture/.claude/settings.json": SETTINGS,
    "fixture/.codex/hooks.json": SETTINGS,
    "fixture/.opencode/plugins/own.js": """
        export const Own = async () => ({
          "tool.execute.before": async (_, { args }) => {
            if (args.command?.includes("theirs")) throw new Error("mine")
          },
        })
    """,
}
DECISIONS = """
    name: hooks
    scenarios:
      - name: decisions
        prompt: Go.
        fixtures: fixture
        hooks:
          - {event: preToolUse, matcher: Bash, command: "${DYNOBOX_SCENARIO_DIR}/hook.sh"}
          - {event: postToolUse, command: cat >> after}
        script:
          - shell: touch allowed
          - shell: touch forbidden
          - shell: touch refused
          - shell: mkdir original
          - shell: touch crash
          - shell: touch theirs
          - write: {path: written, content: text}
          - edit: {path: written, old: absent, new: other}
          - say: Done.
        assertions:
          - {type: command.called, executable: touch, command: {args: [allowed]}, outcome: ran, exitCode: 0}
          - {type: command.called, executable: touch, deniedBy: hook, times: {min: 3, max: 3}}
          - {type: command.called, executable: touch, command: {args: [theirs]}, deniedBy: hook}
          - {type: command.called, executable: mkdir}
          - {type: command.notCalled, executable: touch, command: {args: [rewritten]}}
          - {label: open, type: command.called, executable: mkdir, outcome: ran}
          - {label: open, type: command.called, executable: mkdir, exitCode: 0}
          - {label: open, type: tool.called, tool: edit_file, deniedBy: hook}
          - {type: trace.recorded, where: {event: preToolUse, tool: Bash, decision: allowed, exitCode: 0}}
          - {type: trace.recorded, where: {hook: 1, decision: denied}, times: {min: 2, max: 2}}
          - {type: trace.recorded, where: {command: mkdir original, rewritten: touch rewritten}}
          - {type: trace.recorded, where: {decision: error, stderr: {includes: broke}}}
          - {type: trace.recorded, where: {event: postToolUse, command: touch allowed}}
          - {type: trace.recorded, where: {reason: mine}, when: {harness: [playback, claude-code, codex]}}
          - {type: model.saw, text: not here}
          - {type: model.saw, text: said in JSON}
          - {type: artifact.changedOnly, paths: [allowed, rewritten, crash, written, after, ".opencode/**"]}
          - {type: artifact.exists, path: rewritten}
          - {type: artifact.exists, path: crash}
          - {type: artifact.contains, path: after, text: file_path, when: {harness: [playback, opencode]}}
      - name: session
        prompt: Go.
        hooks:
          - {event: sessionStart, command: "true"}
          - {event: userPromptSubmit, command: "true"}
          - {event: stop, command: "true"}
        script: [{say: Done.}]
        assertions: [{type: trace.recorded, times: {min: 3, max: 3}}]
"""


@each_harness
def test_decisions_are_told_apart(project, agent_clis, harness):
    project.write({"hook.sh": HOOK, "hooks.dyno.yaml": DECISIONS, **OWN_HOOKS})
    result = project.run("run", "--harness", harness, "--model", "scripted")
    job = result.job("decisions")
    unmet = [(each["label"], each["status"]) for each in job["assertions"] if each["status"] != "passed"]
    assert unmet == 3 * [("open", "unanswered")], result.output
    assert "the hook broke" in str(job["warnings"])
    session = result.job("session")
    if harness in ("claude-code", "codex"):
        assert session["status"] == "passed", result.output
    else:
        assert session["skip"]["kind"] == "unsupported"


FAULTS = """
    name: faults
    scenarios:
      - name: hangs
        prompt: Go.
        hooks: [{event: preToolUse, command: "echo waiting >&2; sleep 900", timeout: 2s}]
        script: [{shell: touch one}, {shell: touch two}, {say: Done.}]
        assertions: [{type: artifact.notExists, path: one}]
      - name: outlasts the trial
        prompt: Go.
        timeout: 12s
        hooks: [{event: preToolUse, command: sleep 900, timeout: 1h}]
        script: [{shell: touch one}, {say: Done.}]
        assertions: [{type: artifact.notExists, path: one}]
      - name: never fires
        prompt: Go.
        hooks: [{event: preToolUse, matcher: bash, command: exit 2}]
        script: [{shell: touch one}, {say: Done.}]
        assertions: [&none {type: trace.recorded, where: {decision: denied}, times: {max: 0}}]
      - name: caught
        run: echo '{"command":"rm x"}' | dynobox trace -- sh -c 'exit 2' || true
        assertions: [*none]
      - {name: garbled, run: echo oops >> "$DYNOBOX_TRACE", assertions: [*none]}
      - {name: removed, run: 'rm "${DYNOBOX_TRACE}"', assertions: [*none]}
      - name: own lines
        run: echo '{"step":"boot","ok":true,"n":3}' >> "$DYNOBOX_TRACE"
        assertions:
          - {type: trace.recorded, where: {ok: true, n: 3}}
          - {type: trace.recorded, where: {step: boot, n: 4}}
      - name: at once
        run: for n in $(seq 12); do (echo {} | dynobox trace -- sh -c 'seq 9999 >&2') & done; wait
        assertions: [{type: trace.recorded, times: {min: 12, max: 12}}]
"""


def test_faults_fail_closed(project):
    result = project.write({"f.dyno.yaml": FAULTS}).run("run", "--harness", "playback", "--jobs", 3)

    def statuses(name):
        return [each["status"] for each in result.job(name)["assertions"] if each["type"] == "trace.recorded"]

    for name in ("hangs", "outlasts the trial"):
        assert result.job(name)["status"] == "harness_failed"
        assert "hung: it did not answer within" in json.dumps(result.job(name))
    assert len((result.evidence("hangs") / "trace.jsonl").read_text().splitlines()) == 1
    assert "its matcher is 'bash'" in str(result.job("never fires")["warnings"])
    assert [statuses(name) for name in ("never fires", "garbled", "removed")] == 3 * [["unanswered"]]
    assert statuses("caught") == ["failed"]
    assert statuses("own lines") == ["passed", "failed"]
    assert 'its n is "3"' in result.output
    assert statuses("at once") == ["passed"]


@pytest.mark.parametrize("traced", [False, True])
def test_trace_leaves_the_answer_alone(project, traced):
    file = project.path / "trace"
    env = {"DYNOBOX_TRACE": str(file)} if traced else {}
    result = project.run("trace", "--", "sh", "-c", "echo out; echo err >&2; exit 2", env=env)
    assert (result.code, result.stdout, result.stderr) == (2, "out\n", "err\n")
    assert file.exists() == traced
    assert project.run("trace", "--", "./absent", env=env).code == 127


def test_a_live_stream_gets_back_what_the_agent_asked_for():
    def line(name, command, decision, **more):
        fields = {"event": "preToolUse", "tool": "Bash", "toolUseId": name, "command": command}
        return TraceLine({**fields, "decision": decision, **more})

    shown = [
        ToolCall(f"item_{n}", "shell", "exec_command", command="ls", result=ToolResult("", outcome="ran"))
        for n in (1, 2)
    ]
    trace = [
        line("a", "ls", "allowed"),
        line("b", "rm x", "denied"),
        line("c", "dir", "rewritten", rewritten="ls"),
    ]
    calls = with_trace(shown, trace, live=True)
    assert [(call.command, call.result.denied_by, call.result.rewritten) for call in calls] == [
        ("ls", None, False),
        ("rm x", "hook", False),
        ("dir", None, True),
    ]
    assert with_trace(shown, trace, live=False) == tuple(shown)
    ignored = [line("a", "ls", "allowed"), line("b", "ls", "denied")]
    assert with_trace(shown, ignored, live=True) == tuple(shown)


def test_a_refusal_that_the_harness_ignores_is_no_denial(project, agent_clis):
    scenario = """
        name: silent
        scenarios:
          - name: silent
            prompt: Go.
            hooks: [{event: preToolUse, command: exit 2}]
            script: [{shell: touch made}, {say: Done.}]
            assertions: [{type: command.called, executable: touch, deniedBy: hook}]
    """
    job = project.write({"s.dyno.yaml": scenario}).run("run", "--harness", "codex").job("silent")
    assert job["status"] == "assertion_failed"
    assert "but the harness ran it" in str(job["warnings"])
