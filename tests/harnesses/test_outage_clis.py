"""What each real CLI makes of an outage, and of what only looks like one."""

import json
import socket
from contextlib import closing

import pytest

from tests.harnesses.test_conversations import agent, full
from tests.harnesses.test_live import NAMES, PRICE, QUIET, entry
from tests.support.provider import BROKEN, CUT, KEY, OVERLOADED, Model, Refusal, posing, short_pauses

pytestmark = pytest.mark.usefixtures("agent_clis")
ALL = ("claude-code", "codex", "opencode", "pi", "gemini", "qwen", "copilot")
WORDS = "[API Error: 503 Service Unavailable: overloaded_error, connection refused]"
ANSWERS = {
    "skipped: 500": BROKEN,
    "skipped: 529": OVERLOADED,
    "skipped: cut": CUT,
    "harness_failed: 400": Refusal(400, "The schema of a tool is not valid."),
    "harness_failed: 404": Refusal(404, "There is no such model."),
    "words": {"say": WORDS},
}


def answer(request):
    return next((each for name, each in ANSWERS.items() if f"Case {name}." in "".join(request.user)), BROKEN)


def own_provider(project, harness, url):
    """The model's name, and the variables that make `url` the CLI's own provider."""
    home = project.base / "home"
    if harness in ("gemini", "qwen"):
        auth = {"selectedType": "gemini-api-key" if harness == "gemini" else "openai"}
        settings = {"privacy": {"usageStatisticsEnabled": False}, "security": {"auth": auth}}
        project.write({home / f".{harness}/settings.json": json.dumps(settings)})
    if harness == "pi":
        own = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": KEY, "models": [{"id": "m"}]}
        project.write({home / ".pi/agent/models.json": json.dumps({"providers": {"own": own}})})
    openai = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": KEY}
    return {
        "claude-code": ("m", {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY}),
        "codex": ("m", openai),
        "qwen": ("m", openai),
        "opencode": (
            f"anthropic/{NAMES['opencode']}",
            {"ANTHROPIC_BASE_URL": f"{url}/v1", "ANTHROPIC_API_KEY": KEY},
        ),
        "pi": ("own/m", {"OPENAI_API_KEY": KEY, "PI_OFFLINE": "1"}),
        "gemini": ("m", {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}),
        "copilot": (
            "m",
            {
                "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
                "COPILOT_PROVIDER_API_KEY": KEY,
                "COPILOT_OFFLINE": "true",
            },
        ),
    }[harness]


def run(project, provider, harness, way, scenarios, url=None):
    url = url or provider.url
    name, env = own_provider(project, harness, url) if way == "own" else ("m", {})
    model = {"name": name, "price": PRICE} | ({} if way == "own" else {"baseUrl": url, "keyEnv": "LLM"})
    home = {"home": "inherit"} if way == "own" else {}
    variant = {"env": QUIET | env, "harnesses": {"claude-code": {"args": ["--allowedTools", "Bash"]}}}
    tier = {"harnesses": [entry(harness, model="m", **home)], "variants": ["v"], "concurrency": 1}
    base = {"timeout": "120s", "assertions": [{"type": "artifact.exists", "path": "made"}]}
    listed = [base | {"prompt": f"Case {each['name']}."} | each for each in scenarios]
    config = {"models": {"m": model}, "variants": {"v": variant}, "tiers": {"t": tier}}
    project.write({"a.dyno.yaml": json.dumps({"scenarios": listed}), "dynobox.yaml": json.dumps(config)})
    # What a CLI sends to its vendor ends at the poser, which tunnels nothing.
    proxies = dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), provider.url)
    return project.run("run", env={"LLM": KEY, **proxies, **short_pauses(project)})


@pytest.mark.full
@pytest.mark.parametrize("way", ["own", "declared"])
@pytest.mark.parametrize("harness", ALL)
def test_an_outage_is_told_from_other_faults(project, harness, way):
    names = (
        "harness_failed: 400",
        "harness_failed: 404",
        "skipped: 500",
        "skipped: 529",
        "words",
        "skipped: cut",
    )
    with posing(dict.fromkeys(("m", NAMES["opencode"]), Model([answer]))) as provider:
        result = run(project, provider, harness, way, [{"name": name} for name in names])
    ended = {name: (job["skip"] or {}).get("kind", job["status"]) for name, (job,) in result.jobs.items()}
    assert ended.pop("words") in ("assertion_failed", "harness_failed"), result.output
    assert ended == {x: x.partition(":")[0].replace("skipped", "provider") for x in ended}, result.output
    assert "cannot confirm" not in result.output


@pytest.mark.full
@pytest.mark.parametrize("harness", ALL)
def test_a_refused_connection_is_an_outage(project, harness):
    with posing({}) as provider, closing(socket.socket()) as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        result = run(project, provider, harness, "own", [{"name": "a"}], url)
    assert (result.job("a")["skip"] or {}).get("kind") == "provider", result.output


@pytest.mark.full
def test_a_refused_connection_under_a_javascript_plugin_is_no_outage(project):
    project.write({"own/.opencode/plugins/idle.js": "export const Idle = async () => ({});"})
    with posing({}) as provider, closing(socket.socket()) as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        result = run(project, provider, "opencode", "own", [{"name": "a", "fixtures": "own"}], url)
    assert result.job("a")["status"] == "harness_failed", result.output
    assert "a plugin runs inside opencode" in result.output


@pytest.mark.parametrize("harness", ["codex", *full("claude-code")])
def test_what_the_agent_did_before_an_outage_is_judged(project, harness):
    scenario = {"name": "a", "assertions": [{"type": "artifact.notExists", "path": "junk"}]}
    with posing({"m": Model([{"shell": "touch junk"}, BROKEN])}) as provider:
        job = run(project, provider, harness, "declared", [scenario]).job("a")
    assert (job["status"], job["usage"]["costUsd"]) == ("assertion_failed", 0.05)
    assert "before the outage" in job["diagnostics"][0]


@pytest.mark.full
def test_an_outage_of_the_personas_model(project):
    def first(request):
        return BROKEN if "<persona>" in "".join(request.user) else agent().steps[0](request)

    scenario = {"name": "a", "user": {"persona": "A cook.", "model": "m"}}
    with posing({"m": Model([first])}) as provider:
        job = run(project, provider, "claude-code", "declared", [scenario]).job("a")
    assert (job["skip"]["kind"], job["outage"]["status"], job["usage"]["costUsd"]) == ("provider", 500, 0.05)
    assert "persona" in job["skip"]["reason"]


@pytest.mark.full
@pytest.mark.parametrize("harness", ALL)
def test_a_hook_that_quotes_a_500_is_no_outage(project, harness):
    stop = json.dumps({"continue": False, "stopReason": "API Error: 500, status: 500, connection refused"})
    hooks = [{"event": event, "command": f"echo '{stop}'"} for event in ("userPromptSubmit", "preToolUse")]
    steps = [{"shell": "echo 'status: 503 overloaded' >&2; exit 1"}, {"say": "No."}]
    scenarios = [{"name": each["event"], "hooks": [each]} for each in hooks]
    with posing(dict.fromkeys(("m", NAMES["opencode"]), Model(steps))) as provider:
        result = run(project, provider, harness, "own", scenarios)
    assert len(result.records) == 2, result.output
    assert not any("outage" in job for job in result.records), result.output
