import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import anthropic
import openai
import pytest

from dynobox.instruments.base import Phase
from dynobox.records.channels import MODEL_INPUT, PLAYED
from dynobox.records.errors import HarnessFailed
from tests.instruments.model.clients import AGENTS, ChatAgent, MessagesAgent, ResponsesAgent

STATUS_ERRORS = (anthropic.APIStatusError, openai.APIStatusError)
every_api = pytest.mark.parametrize("kind", AGENTS)
both_ways = pytest.mark.parametrize("stream", [False, True])


@every_api
@both_ways
def test_sdk_plays_a_script(start, kind, stream):
    odd = 'echo "é\u2028😀"\n\ndata: x'
    aside = {"say": "Next.", "when": {"harness": "toy"}}
    trial = start({"shell": "one"}, aside, {"shell": odd}, {"say": "Done."})
    agent = kind(trial.route, stream)
    results = iter(["first result", "second result"])
    turns = agent.finish(lambda _: next(results))

    assert [(turn.text, turn.name, turn.input) for turn in turns] == [
        (None, "sh", {"command": "one"}),
        ("Next.", "sh", {"command": odd}),
        ("Done.", None, None),
    ]
    assert agent.usage == (100, 10)
    assert trial.model.requests == 3
    evidence = trial.end()
    assert [(c.step, c.id, c.result) for c in evidence[PLAYED]] == [
        (0, turns[0].id, "first result"),
        (2, turns[1].id, "second result"),
    ]
    tool = ["sh", "runs things", "command", "a line of bash"]
    assert sorted(evidence[MODEL_INPUT]) == sorted(
        ["be brief", "the prompt", "first result", "second result", *tool]
    )
    assert evidence.gap(MODEL_INPUT) is None


@every_api
@both_ways
def test_error_step_is_not_retried_by_the_sdk_and_later_steps_go_on(start, kind, stream):
    trial = start({"shell": "one"}, {"error": {"status": 429}}, {"say": "Back."})
    agent = kind(trial.route, stream)
    with pytest.raises((anthropic.RateLimitError, openai.RateLimitError), match="scripted error 429"):
        agent.finish()
    assert trial.model.requests == 2
    assert agent.ask().text == "Back."
    assert trial.end()[PLAYED][0].result == "fine"


@every_api
def test_closing_error_answers_every_retry(start, kind):
    trial = start({"error": {"status": 500}})
    agent = kind(trial.route)
    for _ in range(2):
        with pytest.raises((anthropic.InternalServerError, openai.InternalServerError)):
            agent.ask()
    assert trial.end()[PLAYED] == ()


@both_ways
def test_responses_finds_namespaced_and_freeform_tools_among_the_input(start, stream):
    trial = start({"tool": {"name": "patch", "input": {"text": "*** raw"}}}, {"shell": "ls"})
    agent = ResponsesAgent(trial.route, stream, tools=())
    space = {"type": "namespace", "name": "box", "tools": [{"type": "function", "name": "sh"}]}
    tools = [{"type": "custom", "name": "patch"}, {"type": "web_search"}, space]
    agent.history.insert(0, {"type": "additional_tools", "role": "developer", "tools": tools})

    (call,) = agent.respond().output
    assert (call.type, call.name, call.input) == ("custom_tool_call", "patch", "*** raw")
    agent.history += [
        *agent.said,
        {"type": "custom_tool_call_output", "call_id": call.call_id, "output": "ok"},
    ]
    (call,) = agent.respond().output
    assert (call.namespace, call.name) == ("box", "sh")
    assert [played.result for played in trial.collect(Phase.SNAPSHOT)[PLAYED]] == ["ok", None]


def test_messages_counts_tokens_and_reads_system_entries_and_error_results(start):
    trial = start({"shell": "one"})
    agent = MessagesAgent(trial.route)
    assert agent.client.messages.count_tokens(model="m", messages=agent.history).input_tokens > 0
    assert trial.model.requests == 0
    agent.history.insert(0, {"role": "system", "content": "a late rule"})
    agent.answer(agent.ask(), "denied", is_error=True)
    agent.ask()
    evidence = trial.end()
    assert evidence[PLAYED][0].is_error
    assert "a late rule" in evidence[MODEL_INPUT]


def test_parallel_trials_share_a_port_and_do_not_mix(start):
    trials = [start(*({"shell": f"echo {n} {step}"} for step in range(3))) for n in range(6)]
    agents = [AGENTS[n % 3](trial.route, stream=True) for n, trial in enumerate(trials)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda agent: agent.finish(lambda turn: f"ran {turn.input['command']}"), agents))
    assert len({urlsplit(trial.variables["DYNOBOX_MODEL_URL"]).port for trial in trials}) == 1
    for n, trial in enumerate(trials):
        seen = [text for text in trial.end()[MODEL_INPUT] if text.startswith("ran ")]
        assert seen == [f"ran echo {n} {step}" for step in range(3)]


def test_url_of_an_ended_trial_is_gone(start):
    trial = start({"say": "Hello."})
    trial.stack.close()
    with pytest.raises(openai.NotFoundError):
        ChatAgent(trial.route).ask()


def test_listens_where_the_site_says(start):
    trial = start({"say": "Hello."}, host="localhost")
    assert urlsplit(trial.route.urls["chat"]).hostname == "localhost"
    assert ChatAgent(trial.route).ask().text == "Hello."


def test_large_results_are_logged_once_and_the_cap_leaves_a_gap(start):
    trial = start({"shell": "a"}, {"shell": "b"}, {"shell": "c"})
    results = iter(["x" * 9_000_000, "y" * 9_000_000, "small"])
    ChatAgent(trial.route).finish(lambda _: next(results))
    evidence = trial.end()
    assert [len(call.result) for call in evidence[PLAYED]] == [9_000_000, 9_000_000, 5]
    assert "16,000,000" in evidence.gap(MODEL_INPUT)
    log = trial.logs["model-requests.jsonl"]().decode()
    assert 9_000_000 < len(log) < 9_010_000
    assert json.loads(log.splitlines()[-1])["new"] == ["small"]
    assert trial.route.key not in log


@every_api
def test_exception_answers_at_once_and_fails_the_trial(start, kind):
    def express(action, offered):
        raise ValueError("no such luck")

    trial = start({"shell": "one"}, express=express)
    agent = kind(trial.route, stream=True)
    for _ in range(2):
        with pytest.raises(STATUS_ERRORS, match="no such luck"):
            agent.ask()
    assert trial.model.requests == 2
    assert trial.collect(Phase.SNAPSHOT).gap(MODEL_INPUT)
    with pytest.raises(HarnessFailed, match="ValueError: no such luck"):
        trial.collect(Phase.VERIFY)
