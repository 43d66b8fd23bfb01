"""Live trials on the real CLIs, against a server that poses as their provider."""

import json
import os

import pytest
import yaml

from tests.support import REPO
from tests.support.harnesses import OPENCODE
from tests.support.provider import (
    KEY,
    QUOTA,
    RATE_LIMIT,
    Model,
    in_turn,
    limit,
    limit_in_stream,
    posing,
)

pytestmark = pytest.mark.usefixtures("agent_clis")
HARNESSES = ["claude-code", "codex", "opencode"]
PRICE = {"input": 400, "output": 1000}  # $0.05 a reply
GOOD = Model([{"shell": "echo yes > made"}, {"say": "Done."}])
WEAK = Model([{"say": "I would rather not."}])
# OpenCode accepts only names that its own catalogue has.
NAMES = {"opencode": "claude-haiku-4-5"}
QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "npm_config_offline": "true",
}


def entry(harness, **more):
    # Codex's sandbox does not start on every machine, and Claude Code refuses `dangerous` to root.
    return {"id": harness, "permissionMode": "dangerous" if harness == "codex" else "default", **more}


def run(project, provider, models, tier, scenarios=({},), env=None):
    base = {"name": "a", "prompt": "Go.", "timeout": "150s"}
    base["assertions"] = [{"type": "artifact.contains", "path": "made", "text": "yes"}]
    variant = {"env": QUIET, "harnesses": {"claude-code": {"args": ["--allowedTools", "Bash"]}}}
    config = {"models": models, "variants": {"v": variant}, "tiers": {"t": {"variants": ["v"], **tier}}}
    project.write({
        "a.dyno.yaml": json.dumps({"scenarios": [base | each for each in scenarios]}),
        "dynobox.yaml": json.dumps(config),
    })  # fmt: skip
    # What a CLI sends to its vendor ends at the poser, which tunnels nothing.
    proxies = dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), provider.url)
    return project.run("run", env={"LLM": KEY, **proxies, **(env or {})})


def declared(provider, *names):
    return {name: {"baseUrl": provider.url, "keyEnv": "LLM", "price": PRICE} for name in names}


def test_one_declared_model_costs_the_same_on_every_harness(project):
    with posing({"good": GOOD}) as provider:
        tier = {"harnesses": list(map(entry, HARNESSES)), "models": ["good"]}
        result = run(project, provider, declared(provider, "good"), tier)
    assert [(job["status"], job["usage"]["costUsd"]) for job in result.records] == 3 * [("passed", 0.1)]
    assert {each.api for each in provider.seen} == {"messages", "responses", "chat"}


@pytest.mark.full
@pytest.mark.parametrize("api", ["messages", "responses"])
def test_opencode_speaks_the_api_that_the_model_has(project, api):
    with posing({"good": GOOD}) as provider:
        models = {"good": {"baseUrl": {api: provider.url}, "keyEnv": "LLM"}}
        result = run(project, provider, models, {"harnesses": ["opencode"], "models": ["good"]})
    assert (result.code, {each.api for each in provider.seen}) == (0, {api}), result.output


def own(project, harness, steps, scenarios):
    name = NAMES.get(harness, "m")
    with posing({name: Model(steps)}) as provider:
        models = {"m": {"name": f"anthropic/{name}" if harness == "opencode" else name, "price": PRICE}}
        tier = {"harnesses": [entry(harness, model="m")], "concurrency": 1}
        result = run(project, provider, models, tier, scenarios, provider.env(harness) | {"CI": "true"})
    result.assert_statuses_as_named()
    return result


@pytest.mark.parametrize("harness", ["claude-code", "codex", OPENCODE])
def test_a_harness_on_its_own_provider(project, harness):
    limited = in_turn(limit(1), limit_in_stream("1s") if harness == "codex" else limit(1), GOOD.steps[0])

    def first(request):
        if "Spend it all." in "".join(request.user):
            return QUOTA
        return limited(request) if request.offered else GOOD.steps[0]

    key = "OPENAI_API_KEY" if harness == "codex" else "ANTHROPIC_API_KEY"
    result = own(project, harness, [first], [
        {"name": "passed"},
        {"name": "harness_failed", "env": {key: "a-wrong-key"}},
        {"name": "skipped: quota", "prompt": "Spend it all."},
        {"name": "skipped: later"},
    ])  # fmt: skip
    assert result.job("passed")["usage"]["costUsd"] == 0.1
    assert "was sent again" in "".join(result.job("passed")["warnings"])
    assert "does not know this key" in result.job("harness_failed")["diagnostics"][0]
    assert result.job("harness_failed")["usage"]["costUsd"] == 0
    assert result.job("skipped: quota")["skip"]["kind"] == "quota"
    assert "not started" in result.job("skipped: later")["skip"]["reason"]


@pytest.mark.full
@pytest.mark.parametrize("harness", HARNESSES)
def test_a_lasting_rate_limit_on_a_harness_own_provider(project, harness):
    job = own(project, harness, [RATE_LIMIT], [{"name": "skipped"}]).job("skipped")
    assert (job["skip"]["kind"], job["outage"]["status"]) == ("provider", 429)


def test_qwen_counts_reasoning_that_only_the_total_shows(project):
    with posing({"m": Model([{"say": "Done."}], reasoning=5000)}) as provider:
        env = {"OPENAI_BASE_URL": f"{provider.url}/v1", "OPENAI_API_KEY": KEY, "CI": "true"}
        scenario = {"assertions": [{"type": "harness.finished"}]}
        result = run(project, provider, {}, {"harnesses": ["qwen"], "models": ["m"]}, [scenario], env)
    usage = result.job("a")["usage"]
    assert usage["outputTokens"] == 5010 * usage["inputTokens"] / 100 > 0, result.output


@pytest.mark.full
def test_gemini_outlasts_a_wait_of_over_a_minute(project):
    with posing({"good": Model([in_turn(limit(65), {"say": "Done."})])}) as provider:
        scenario = {"timeout": "60s", "assertions": [{"type": "harness.finished"}]}
        tier = {"harnesses": ["gemini"], "models": ["good"]}
        result = run(project, provider, declared(provider, "good"), tier, [scenario])
    assert result.code == 0, result.output


@pytest.mark.parametrize(
    ("models", "blamed", "code"),
    [(["good", "weak"], "model", 0), (["weak", "weaker"], "harness", 1), (["weak"], "undetermined", 1)],
)
def test_two_models_tell_a_weak_model_from_a_broken_harness(project, models, blamed, code):
    with posing({"good": GOOD, "weak": WEAK, "weaker": WEAK}) as provider:
        tier = {"harnesses": [entry("codex")], "models": models, "gate": {"blockOn": "harness"}}
        result = run(project, provider, declared(provider, *models), tier)
    assert ([each["on"] for each in result.gate["tiers"]["t"]["blame"]], result.code) == ([blamed], code)


def test_a_budget_stops_a_real_cli(project):
    with posing({"good": GOOD}) as provider:
        tier = {"harnesses": [entry("codex")], "models": ["good"], "iterations": 6, "budgetUsd": 0.35}
        result = run(project, provider, declared(provider, "good"), tier)
    ended = [job["skip"]["kind"] if job["skip"] else job["status"] for job in result.records]
    assert sorted(ended) == 3 * ["budget"] + 3 * ["passed"]
    assert (result.gate["spend"]["costUsd"], len(provider.seen)) == (0.3, 6)


@pytest.mark.full
@pytest.mark.skipif("DYNOBOX_TEST_LLAMA_URL" not in os.environ, reason="DYNOBOX_TEST_LLAMA_URL is not set")
def test_a_real_small_model(project):
    """On pi, whose prompt is small enough. Such a model is not expected to do the task."""
    model = {"baseUrl": os.environ["DYNOBOX_TEST_LLAMA_URL"], "price": PRICE}
    scenario = {"name": "a", "prompt": "Say hello.", "assertions": [{"type": "harness.finished"}]}
    project.write({
        "a.dyno.yaml": json.dumps({"scenarios": [scenario]}),
        "dynobox.yaml": json.dumps({"models": {"small": model}}),
    })  # fmt: skip
    result = project.run("run", "--harness", "pi", "--model", "small")
    job = result.job("a")
    assert job["status"] == "passed", result.output
    assert min(job["usage"][each] for each in ("inputTokens", "outputTokens", "costUsd")) > 0


@pytest.mark.parametrize("harness", ["claude-code", OPENCODE])
def test_the_conformance_scenario_for_cost(project, harness):
    scenarios = yaml.safe_load((REPO / "scenarios/conformance/cost.dyno.yaml").read_text())["scenarios"]
    name = NAMES["opencode"]
    with posing({name: Model([{"shell": "touch done.txt"}, {"say": "Done."}])}) as provider:
        tier = {"harnesses": [entry(harness, model=f"anthropic/{name}" if harness == "opencode" else name)]}
        result = run(project, provider, {}, tier, scenarios, provider.env(harness))
    assert result.code == 0, result.output
    assert result.records[0]["usage"]["costUsd"] > 0
