"""Declared models, through a small client that speaks every API."""

import json
import signal
import sys
import threading

import pytest

from dynobox.instruments.relay.meter import Reading
from dynobox.instruments.relay.outbound import Destination
from tests.support.provider import (
    BROKEN,
    CUT,
    KEY,
    QUOTA,
    RATE_LIMIT,
    Model,
    in_turn,
    limit,
    limit_in_stream,
    posing,
)

CLIENT = """
import json, os, time, urllib.request
body = json.dumps({"model": "another", "stream": True, "messages": [], "input": []}).encode()
for api, path in (("MESSAGES", "/v1/messages"), ("CHAT", "/chat/completions"), ("RESPONSES", "/responses")):
    if api not in os.environ.get("ONLY", api):
        continue
    try:
        print(urllib.request.urlopen(os.environ["DYNOBOX_MODEL_URL_" + api] + path, body).read())
    except OSError:
        time.sleep(600)  # as a CLI that retries in silence
time.sleep(int(os.environ.get("HANG", 0)))
"""
HELLO = {"say": "ahoy"}


def suite(project, provider, models, scenario="", **tier):
    declared = {
        name: {"baseUrl": provider.url, "keyEnv": "LLM", "price": {"input": 100, "output": 1000}, **more}
        for name, more in models.items()
    }
    config = {
        "harnesses": {"client": {"command": [sys.executable, "-c", CLIENT]}},
        "models": declared,
        "tiers": {"t": {"harnesses": ["client"], "models": list(models), "concurrency": 1, **tier}},
    }
    claims = "assertions: [{type: finalMessage.contains, text: ahoy}]"
    project.write({
        "dynobox.yaml": json.dumps(config),
        "a.dyno.yaml": f"scenarios: [{{name: a, prompt: p, {claims}, {scenario}}}]",
    })  # fmt: skip


def run(project, provider, models, scenario="", **env):
    suite(project, provider, models, scenario)
    return dict(zip(models, project.run("run", env={"LLM": KEY, **env}).records, strict=True))


def test_each_kind_of_trouble(project):
    def once(trouble):
        return Model([in_turn(trouble, HELLO)])

    models = {"good": Model([HELLO]), "hiccup": once(RATE_LIMIT), "torn": once(CUT), "spent": Model([QUOTA])}
    models |= {"broken": Model([BROKEN]), "cut": Model([CUT]), "busy": Model([limit(400)])}
    with posing(models) as provider:
        jobs = run(project, provider, {
            "good": {}, "v1": {"name": "good", "baseUrl": f"{provider.url}/v1/"},
            "unpriced": {"name": "good", "price": None}, "hiccup": {}, "torn": {}, "unknown": {},
            "rejected": {"keyEnv": "BAD"}, "broken": {}, "cut": {}, "busy": {},
            "spent": {}, "later": {},
        }, BAD="a-wrong-key")  # fmt: skip
    asked = [each.model for each in provider.seen]
    assert {jobs[name]["status"] for name in ("good", "v1", "unpriced", "hiccup", "torn")} == {"passed"}
    assert jobs["good"]["usage"] == {"inputTokens": 300, "outputTokens": 30, "costUsd": 0.06, "turns": 3}
    assert jobs["unpriced"]["usage"]["costUsd"] is None
    for name, said in {"unknown": "does not exist", "rejected": "not know this key"}.items():
        assert jobs[name]["status"] == "harness_failed"
        assert said in jobs[name]["diagnostics"][0]
    for name, said in {"broken": "bad day", "cut": "cut short", "busy": "rate limit"}.items():
        assert (jobs[name]["skip"]["kind"], said in jobs[name]["outage"]["message"]) == ("provider", True)
    assert {jobs[name]["skip"]["kind"] for name in ("spent", "later")} == {"quota"}
    counts = {"unknown": 1, "rejected": 3, "spent": 1, "later": 0, "broken": 4, "busy": 1}
    assert {name: asked.count(name) for name in counts} == counts
    assert [name for name, job in jobs.items() if job["warnings"]] == ["hiccup", "torn"]
    assert {jobs[name]["usage"]["costUsd"] for name in ("unknown", "rejected", "spent", "broken")} == {0}


def test_limits_are_waited_out_at_no_cost_of_time_or_money(project):
    steps = in_turn(limit(4), HELLO, HELLO, limit_in_stream("2.5s"), HELLO)
    with posing({"m": Model([steps])}) as provider:
        job = run(project, provider, {"m": {}}, "timeout: 6s")["m"]
    assert job["status"] == "passed", job
    assert job["usage"] == {"inputTokens": 300, "outputTokens": 30, "costUsd": 0.06, "turns": 3}
    (warning,) = job["warnings"]
    assert "s of waiting: Rate limit reached" in warning


def test_a_wait_can_be_interrupted(project):
    asked = threading.Event()
    with posing({"m": Model([lambda _: asked.set() or limit(150)])}) as provider:
        suite(project, provider, {"m": {}})
        process = project.start("run", env={"LLM": KEY})
        assert asked.wait(60)
        process.send_signal(signal.SIGINT)
        result = project.finish(process)
    assert (result.code, len(provider.seen), result.job("a")["skip"]) == (130, 1, None)


def test_each_gateway_gets_the_key_as_it_takes_it(project):
    ways = {"pair": ("authorization", "x-api-key"), "own": ("x-api-key",), "bearer": ("authorization",)}
    models = {name: Model([HELLO], key_headers=way) for name, way in ways.items()}
    with posing(models) as provider:
        declared = {name: {"baseUrl": f"{provider.url}/{name}"} for name in ways}
        suite(project, provider, declared, "env: {ONLY: MESSAGES}", iterations=2)
        result = project.run("run", env={"LLM": KEY})
    assert [(job["status"], job["warnings"]) for job in result.records] == 6 * [("passed", [])]
    assert [each.model for each in provider.seen if each.status == 401] == ["own", "bearer", "bearer"]


def test_a_budget_holds_where_only_the_total_shows_reasoning(project):
    with posing({"m": Model([HELLO], reasoning=5000)}) as provider:
        suite(project, provider, {"m": {}}, iterations=2, budgetUsd=15)
        first, second = project.run("run", env={"LLM": KEY}).records
    assert first["usage"]["outputTokens"] == 10 + 2 * 5010  # the Messages API has no total
    assert second["skip"]["kind"] == "budget"


def test_usage_survives_a_timeout(project):
    with posing({"good": Model([HELLO])}) as provider:
        job = run(project, provider, {"good": {}}, "timeout: 6s, env: {HANG: '600'}")["good"]
    assert (job["status"], job["usage"]["costUsd"]) == ("harness_failed", 0.06)


@pytest.mark.parametrize(
    ("api", "base", "asked", "sent"),
    [
        ("messages", "/api/anthropic", "/v1/messages?beta=true", "/api/anthropic/v1/messages?beta=true"),
        ("messages", "/v1/acct/anthropic", "/v1/messages", "/v1/acct/anthropic/v1/messages"),
        ("chat", "/v1beta/openai", "/v1/chat/completions", "/v1beta/openai/chat/completions"),
        (
            "gemini",
            "/v1",
            "/v1beta/models/a:b:generateContent?alt=sse",
            "/v1beta/models/m:generateContent?alt=sse",
        ),
    ],
)
def test_addresses(api, base, asked, sent):
    assert Destination("m", {api: f"https://v1.test{base}"}, None).url(api, asked) == f"https://v1.test{sent}"


def test_cached_tokens_count_and_missing_figures_are_unknown():
    usage = {"input_tokens": 1, "cache_read_input_tokens": 20, "output_tokens": 3}
    assert Reading(json.dumps({"usage": usage}).encode(), streamed=False).tokens == (21, 3)
    assert Reading(b"data: [DONE]\n\n", streamed=True).tokens is None
