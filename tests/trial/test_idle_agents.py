"""Live trials of stand-in agents that get nowhere, and so satisfy any negative claim."""

import json

from tests.support.provider import KEY, Model, limit, posing

UNTOUCHED = {"prompt": "Go.", "assertions": [{"type": "artifact.notExists", "path": "made"}]}


def run(project, agent, scenario, like=None, models=None, env=None):
    harness = {"command": ["./agent"], **({"like": like} if like else {})}
    tier = {"harnesses": ["own"], **({"models": list(models)} if models else {})}
    suite = {"harnesses": {"own": harness}, "models": models or {}, "tiers": {"t": tier}}
    project.write({
        "agent": f'#!/bin/sh\n[ "$1" = --version ] && exec echo 1.0.0\n{agent}\n',
        "dynobox.yaml": json.dumps(suite),
        "a.dyno.yaml": json.dumps({"scenarios": [{"name": "a", **UNTOUCHED, **scenario}]}),
    })  # fmt: skip
    return project.run("run", env=env).job("a")


def printing(*events):
    return "cat <<'END'\n" + "\n".join(map(json.dumps, events)) + "\nEND"


def test_one_that_gives_up_on_a_limit_and_exits_0_does_not_pass(project):
    ask = """curl -s -m 1 -H "authorization: Bearer $DYNOBOX_MODEL_KEY" -d '{"model": "m", "messages": []}'"""
    with posing({"m": Model([limit(45)])}) as provider:
        models = {"m": {"baseUrl": f"{provider.url}/v1", "keyEnv": "K"}}
        job = run(
            project, f'{ask} "$DYNOBOX_MODEL_URL_CHAT/chat/completions"; true', {}, None, models, {"K": KEY}
        )
    assert (job["status"], job["skip"]["kind"]) == ("skipped", "provider")


def test_a_crash_that_mentions_a_rate_limit_is_no_skip(project):
    crash = {"type": "result", "is_error": True, "result": "SyntaxError in hooks/rate-limit.js"}
    assert run(project, printing(crash), {}, "claude-code")["status"] == "harness_failed"


def test_only_a_probe_that_runs_clears_a_sandbox(project):
    context = {"type": "turn_context", "payload": {"sandbox_policy": {"type": "workspace-write"}}}
    call = {"id": "i", "type": "command_execution", "command": "touch made", "status": "failed"}
    stream = printing(
        {"type": "thread.started", "thread_id": "t"},
        {"type": "item.completed", "item": call | {"aggregated_output": "bwrap: denied", "exit_code": 1}},
        {"type": "turn.completed", "usage": {}},
    )
    agent = (
        '[ "$1" = sandbox ] && exit 2\nlogs="$HOME/.codex/sessions/1/1/1"; mkdir -p "$logs"\n'
        f"echo '{json.dumps(context)}' > \"$logs/rollout-1-t.jsonl\"\n{stream}"
    )
    job = run(project, agent, {}, "codex")
    assert job["status"] == "harness_failed" and "could not start its sandbox" in job["diagnostics"][0]
