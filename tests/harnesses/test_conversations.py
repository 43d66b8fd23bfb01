"""Conversations on the real CLIs, against the scripted model and a server that poses as a provider."""

import json

import pytest
import yaml

from tests.harnesses.test_live import NAMES, PRICE, QUIET, declared, entry
from tests.support import REPO
from tests.support.provider import BROKEN, KEY, Model, posing

pytestmark = pytest.mark.usefixtures("agent_clis")
OTHERS = ("opencode", "pi", "gemini", "qwen", "copilot")
CONFORMANCE = REPO / "scenarios/conformance/replies.dyno.yaml"
MADE = [{"type": "artifact.contains", "path": "made", "text": "yes"}]


def full(*names):
    return [pytest.param(name, marks=pytest.mark.full) for name in names]


def agent(second=None):
    """It asks first, and works only on a reply that comes with the history."""

    def first(request):
        heard = "\n".join(request.user)
        if "<persona>" in heard:
            return {"say": "DONE" if "Made it." in heard else "Yes, please."}
        if "Yes, please." in heard and "Shall I?" in request.said:
            return second or {"shell": "echo yes > made"}
        return {"say": "Shall I?"}

    return Model([first, {"say": "Made it."}])


def run(project, provider, models, tier, scenario, env=None):
    base = {"name": "a", "prompt": "Go.", "user": {"replies": ["Yes, please."]}, "assertions": MADE}
    variant = {"env": QUIET, "harnesses": {"claude-code": {"args": ["--allowedTools", "Bash"]}}}
    config = {"models": models, "variants": {"v": variant}, "tiers": {"t": {"variants": ["v"], **tier}}}
    project.write(
        {"a.dyno.yaml": json.dumps({"scenarios": [base | scenario]}), "dynobox.yaml": json.dumps(config)}
    )
    proxies = dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), provider.url)
    return project.run("run", env={"LLM": KEY, "CI": "true", **proxies, **(env or {})})


@pytest.mark.parametrize("harness", ["claude-code", "codex", *full("opencode")])
def test_each_turn_on_its_own_provider_is_counted_once(project, harness):
    name = NAMES.get(harness, "m")
    with posing({name: agent()}) as provider:
        models = {"m": {"name": f"anthropic/{name}" if harness == "opencode" else name, "price": PRICE}}
        tier = {"harnesses": [entry(harness, model="m")]}
        result = run(project, provider, models, tier, {}, provider.env(harness))
    job = result.job("a")
    assert job["status"] == "passed", result.output
    assert job["usage"] == {"inputTokens": 300, "outputTokens": 30, "costUsd": 0.15, "turns": 3}
    assert [turn["toolCalls"] for turn in job["turns"]] == [0, 1]


@pytest.mark.parametrize("harness", full("claude-code", "codex", *OTHERS))
def test_a_reply_on_a_declared_model(project, harness):
    # The default mode has flags of its own, which must go with those that resume.
    tier = {"harnesses": [harness], "models": ["m"]}
    scenario = {"assertions": [{"type": "finalMessage.contains", "text": "With pleasure."}]}
    with posing({"m": agent({"say": "With pleasure."})}) as provider:
        result = run(project, provider, declared(provider, "m"), tier, scenario)
    job = result.job("a")
    assert job["status"] == "passed", result.output
    assert job["usage"]["inputTokens"] == 100 * len(provider.seen)


@pytest.mark.parametrize("harness", full("claude-code", "codex", *OTHERS))
def test_a_cli_reports_the_requests_of_all_turns_once(project, harness):
    scenario = yaml.safe_load(CONFORMANCE.read_text(encoding="utf-8"))["scenarios"][0]
    limits = {"passed": 4, "assertion_failed": 3}
    scenarios = [
        scenario | {"id": name, "name": name, "assertions": [{"type": "harness.finished", "maxTurns": most}]}
        for name, most in limits.items()
    ]
    project.write({"a.dyno.yaml": json.dumps({"harnesses": [harness], "scenarios": scenarios})})
    project.run("run").assert_statuses_as_named()


def test_a_personas_cost_counts_against_the_budget(project):
    with posing({"m": agent(), "user": agent()}) as provider:
        tier = {"harnesses": ["claude-code"], "models": ["m"], "iterations": 2, "budgetUsd": 0.4}
        scenario = {"user": {"persona": "A cook.", "model": "user"}}
        result = run(project, provider, declared(provider, "m", "user"), tier, scenario)
    first, second = result.records
    assert (first["status"], first["usage"]["costUsd"], first["usage"]["turns"]) == ("passed", 0.25, 3)
    assert [turn["prompt"] for turn in first["turns"]] == ["Go.", "Yes, please."]
    assert second["skip"]["kind"] == "budget"


def test_a_persona_without_a_key_is_found_before_the_agent_is_paid_for(project):
    with posing({"m": agent()}) as provider:
        tier = {"harnesses": ["claude-code"], "models": ["m"]}
        result = run(project, provider, declared(provider, "m"), tier, {"user": {"persona": "A cook."}})
    skip = result.job("a")["skip"]
    assert (skip["kind"], provider.seen) == ("credential", [])
    assert "persona" in skip["reason"]


@pytest.mark.full
@pytest.mark.parametrize("second", [BROKEN, {"shell": "sleep 600"}])
def test_a_later_turn_that_fails_on_a_live_model(project, second):
    with posing({"m": agent(second)}) as provider:
        tier = {"harnesses": [entry("claude-code", model="m")]}
        models, env = {"m": {"name": "m", "price": PRICE}}, provider.env("claude-code")
        job = run(project, provider, models, tier, {"timeout": "20s"}, env).job("a")
    assert (job["status"], len(job["turns"])) == ("skipped" if second is BROKEN else "harness_failed", 2)
    assert job["usage"]["costUsd"] == (0.05 if second is BROKEN else None)


@pytest.mark.parametrize("harness", ["claude-code", *full("codex")])
def test_blocked_stops_are_shown_and_recorded(project, harness):
    script = [
        *({"shell": "echo one"}, {"say": "Ready."}),
        *({"shell": "touch dirty"}, {"say": "Done?"}, {"shell": "rm dirty"}, {"say": "Clean."}),
    ]
    scenario = {
        "name": "passed",
        "prompt": "Go.",
        "user": {"replies": ["Go on."]},
        "hooks": [{"event": "stop", "command": "[ ! -e dirty ] || { echo 'Tidy <up>.' >&2; exit 2; }"}],
        "script": script,
        "assertions": [{"type": "artifact.notExists", "path": "dirty"}],
    }
    project.write({"a.dyno.yaml": json.dumps({"harnesses": [harness], "scenarios": [scenario]})})
    result = project.run("run", "--keep", "all")
    result.assert_statuses_as_named()
    trial = result.job("passed")["jobId"]
    assert yaml.safe_load(project.run("record", result.folder, trial).stdout)["script"] == script
    shown = project.run("show", result.folder, trial).stdout.partition("Timeline")[2]
    order = (
        "echo one",
        "Ready.",
        "turn 2: Go on.",
        "touch dirty",
        "Done?",
        "Tidy <up>.",
        "rm dirty",
        "Clean.",
    )
    assert [shown.index(each) for each in order] == sorted(shown.index(each) for each in order)


@pytest.mark.parametrize("harness", full("claude-code", "codex"))
def test_a_reply_that_a_hook_blocks_is_no_pass_on_a_live_model(project, harness):
    scenario = {
        "hooks": [{"event": "userPromptSubmit", "command": "! grep -q please || { echo No. >&2; exit 2; }"}],
        "assertions": [{"type": "artifact.notExists", "path": "made"}],
    }
    with posing({"m": agent()}) as provider:
        tier = {"harnesses": [entry(harness)], "models": ["m"]}
        job = run(project, provider, declared(provider, "m"), tier, scenario).job("a")
    cause = "reply 1 got no answer from the model: a userPromptSubmit hook blocked it: No."
    assert cause in job["diagnostics"][0]


@pytest.mark.full
def test_the_turns_after_a_clear_are_paid_for(project):
    with posing({"m": agent()}) as provider:
        tier = {"harnesses": [entry("claude-code", model="m")]}
        scenario = {"user": {"replies": ["/clear", "Go.", "Yes, please."]}}
        models, env = {"m": {"name": "m", "price": PRICE}}, provider.env("claude-code")
        job = run(project, provider, models, tier, scenario, env).job("a")
    assert (job["status"], job["usage"]["costUsd"]) == ("passed", 0.2)


@pytest.mark.full
def test_a_command_as_a_reply_must_do_its_work(project):
    base = {
        "prompt": "Go.",
        "assertions": [{"type": "model.saw", "text": "Go."}],
        "script": [{"say": "Yes."}],
    }
    refused = "mkdir -p .claude/commands; echo 'Do !`rm -rf gone`' > .claude/commands/bad.md"
    scenarios = [
        base | {"name": "passed", "user": {"replies": ["/clear", "Anew.", "And on."]}},
        base | {"name": "harness_failed", "user": {"replies": ["/bad"]}, "setup": [refused]},
    ]
    result = project.write({"a.dyno.yaml": json.dumps({"scenarios": scenarios})}).run("run")
    result.assert_statuses_as_named()
    assert "permission check failed" in result.job("harness_failed")["diagnostics"][0]


@pytest.mark.parametrize("harness", ["playback", *full("claude-code", "codex", *OTHERS)])
def test_replies_in_a_container(project, engine, harness):
    tier = {"harnesses": [harness], "models": ["scripted"], "backends": [engine.name]}
    config = {"backends": {engine.name: {"image": engine.image}}, "tiers": {"t": tier}}
    project.write({"dynobox.yaml": json.dumps(config), "a.dyno.yaml": CONFORMANCE.read_bytes()})
    result = project.run("run", env=engine.env)
    assert result.code == 0, result.output
    assert result.job("a reply goes on with the same conversation")["status"] == "passed"


@pytest.mark.full
def test_a_persona_in_a_container(project, engine):
    with posing({"m": agent()}) as provider:
        config = {
            "backends": {engine.name: {"image": engine.image}},
            "models": declared(provider, "m"),
            "tiers": {"t": {"harnesses": ["claude-code"], "models": ["m"], "backends": [engine.name]}},
        }
        user = {"persona": "A cook.", "harness": "codex", "model": "m"}
        scenario = {"name": "passed", "prompt": "Go.", "user": user, "args": ["--allowedTools", "Bash"]}
        scenarios = {"scenarios": [scenario | {"assertions": MADE}]}
        project.write({"dynobox.yaml": json.dumps(config), "a.dyno.yaml": json.dumps(scenarios)})
        project.run("run", env=engine.env | {"LLM": KEY}).assert_statuses_as_named()
