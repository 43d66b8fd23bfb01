"""Keys, HOME and quota of live trials, on a stand-in for Claude Code."""

import json
import os

import pytest

from tests.support.provider import short_pauses

AGENT = """#!/bin/sh
echo "$DYNOBOX_TRIAL" >> "$DYNOBOX_SUITE_DIR/../started"
env > seen
git init -q && git commit -q --allow-empty -m made && touch committed
if [ -n "$RETRY" ]; then
  while :; do echo '{"type":"system","subtype":"api_retry",'"$RETRY}"; sleep 1; done
fi
echo '{"type":"result","subtype":"success","is_error":false,"result":"'"$ANTHROPIC_AUTH_TOKEN $LLM $*"'"}'
"""
OWN = {"ANTHROPIC_AUTH_TOKEN": "own-made-up-token", "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}


def suite(project, scenarios, config="", harnesses="[cli]"):
    listed = [{"prompt": "p", "assertions": [{"type": "harness.finished"}], **each} for each in scenarios]
    return project.write({
        "agent": AGENT,
        "a.dyno.yaml": json.dumps({"scenarios": listed}),
        "dynobox.yaml": "harnesses: {cli: {command: [./agent], like: claude-code}}\n"
        f"tiers: {{t: {{harnesses: {harnesses}, concurrency: 1}}}}\n{config}",
    })  # fmt: skip


def holds(*commands):
    return [{"type": "verify.command", "command": each, "exitCode": 0} for each in commands]


def test_a_trial_gets_only_its_own_key_and_the_home_that_it_should(project):
    home = f"grep -qx 'HOME={project.env['HOME']}' seen"
    own = ("grep -q ^ANTHROPIC_AUTH_TOKEN= seen", "grep -q ^ANTHROPIC_BASE_URL= seen", "! grep OPENAI seen")
    mocked = {"cliMocks": {"gh": {"response": {"stdout": "x", "exitCode": 0}}}}
    suite(project, [
        {"name": "passed: live", **mocked, "assertions": holds(home, *own, "test -e committed")},
        {"name": "passed: fresh", "home": "fresh", "assertions": holds(f"! {home}", *own)},
    ])  # fmt: skip
    result = project.run("run", "--keep", "all", env={**OWN, "OPENAI_API_KEY": "another-made-up-key"})
    result.assert_statuses_as_named()
    assert not os.listdir(project.env["HOME"])
    assert "REDACTED_ANTHROPIC_AUTH_TOKEN" in (result.evidence("passed: live") / "stream.jsonl").read_text()


def test_a_declared_model_keeps_every_key_from_the_agent_and_hides_its_own_whatever_its_name(project):
    models = "models: {m: {baseUrl: 'http://127.0.0.1:9', keyEnv: LLM}}"
    real = f"grep -qx 'HOME={project.env['HOME']}' seen"
    suite(project, [
        {"name": "passed: kept", "assertions": holds("! grep made-up seen", real)},
        {"name": "passed: passed on", "passEnv": ["LLM"], "home": "fresh", "assertions": holds(f"! {real}")},
    ], models, "[{id: cli, model: m, home: inherit}]")  # fmt: skip
    result = project.run("run", "--keep", "all", env={**OWN, "LLM": "declared-made-up-key"})
    result.assert_statuses_as_named()
    assert "REDACTED_LLM" in (result.evidence("passed: passed on") / "stream.jsonl").read_text()


def test_what_cannot_be_asked_is_skipped_before_anything_starts(project):
    models = """models:
      keyed: {baseUrl: 'http://127.0.0.1:9', keyEnv: LLM}
      chatty: {baseUrl: {chat: 'http://127.0.0.1:9'}}
      named: {name: real-name}"""
    claim = {"type": "finalMessage.contains", "text": "--model real-name"}
    suite(
        project, [{"name": "a", "assertions": [claim]}], models, "[{id: cli, models: [keyed, chatty, named]}]"
    )
    keyed, chatty, named = project.run("run", env={"CI": "true", "ANTHROPIC_API_KEY": ""}).records
    assert (keyed["skip"]["kind"], keyed["skip"]["reason"]) == ("credential", "LLM is not set")
    assert chatty["skip"]["kind"] == "unsupported"
    assert named["skip"]["kind"] == "credential"
    assert named["skip"]["reason"].startswith("ANTHROPIC_API_KEY is not set")
    assert not (project.base / "started").exists()
    assert [job["status"] for job in project.run("run").records] == ["skipped", "skipped", "passed"]


def test_endless_retries_are_ended_and_a_spent_key_starts_nothing_more(project):
    suite(project, [
        {"name": "skipped: 500", "env": {"RETRY": '"error_status":500'}},
        {"name": "skipped: 429", "env": {"RETRY": '"error_status":429,"retry_delay_ms":3600000'}},
        {"name": "skipped: later"},
        {"name": "passed: another key", "env": {"ANTHROPIC_AUTH_TOKEN": "second-made-up-token"}},
    ])  # fmt: skip
    result = project.run("run", env=OWN | short_pauses(project))
    result.assert_statuses_as_named()
    assert "kept failing" in result.job("skipped: 500")["skip"]["reason"]
    assert result.job("skipped: later")["skip"]["kind"] == "quota"
    assert len((project.base / "started").read_text().split()) == 3
    assert result.code == 1


def test_validate_warns_of_claims_that_a_live_model_cannot_answer(project):
    saw = {"type": "model.saw", "text": "x"}
    limited = {"type": "model.notSaw", "text": "y", "when": {"model": "scripted"}}
    scenario = {"name": "a", "script": [{"say": "hi"}], "assertions": [saw, limited]}
    assert "0 warnings" in suite(project, [scenario]).run("validate").stdout
    said = (
        suite(project, [scenario], harnesses="[{id: cli, models: [scripted, a, b]}]").run("validate").stdout
    )
    assert "'model.saw' cannot be answered on a live model" in said
    assert "1 warning" in said


@pytest.mark.parametrize(("model", "ci"), [("haiku", {"CI": "true"}), ("declared", {})])
def test_set_up_stays_out_of_the_real_home_where_a_key_stands_for_the_login(project, model, ci):
    suite(project, [
        {"name": "passed: installs", "setup": ["touch ~/hook"]},
        {"name": "passed: control", "assertions": holds("test ! -e ~/hook")},
        {"name": "passed: asked", "home": "inherit", "setup": ["touch ~/wanted"]},
    ], "models: {declared: {name: haiku}}", f"[{{id: cli, model: {model}}}]")  # fmt: skip
    project.run("run", env=OWN | ci).assert_statuses_as_named()
    assert os.listdir(project.env["HOME"]) == ["wanted"]


@pytest.mark.parametrize(("like", "key"), [("pi", "GEMINI"), ("opencode", "GOOGLE_GENERATIVE_AI")])
def test_a_google_model_needs_googles_key_and_no_other(project, like, key):
    config = {
        "harnesses": {"cli": {"command": ["./agent"], "like": like}},
        "tiers": {"t": {"harnesses": ["cli"], "models": ["google/gemini"]}},
    }
    suite(project, [{"name": "a"}]).write({"dynobox.yaml": json.dumps(config)})
    job = project.run("run", env={"CI": "true", "OPENAI_API_KEY": "another-made-up-key"}).job("a")
    assert (job["skip"] or {}).get("reason") == f"{key}_API_KEY is not set"
