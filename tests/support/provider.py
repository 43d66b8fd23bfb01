"""A server on loopback that poses as a model provider, in every API that the scripted model speaks.

with posing({"good": Model([{"shell": "touch a"}, {"say": "Done."}]), "broke": Model([QUOTA])}) as provider:
    project.run("run", "--model", "good", env=provider.env("claude-code"))
"""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field

from dynobox.harnesses.registry import HARNESSES
from dynobox.instruments.model.apis.base import OpenAiApi
from dynobox.instruments.model.apis.registry import APIS
from dynobox.instruments.model.exchange import Refusal, Reply
from dynobox.records.script import Action
from tests.support.servers import Site, serving

KEY = "made-up-key-for-the-poser"
QUOTA = Refusal(429, "You exceeded your current quota, please check your plan and billing details.")
RATE_LIMIT = Refusal(429, "Too many requests, slow down.")
BROKEN = Refusal(500, "The poser is having a bad day.")
OVERLOADED = Refusal(529, "Overloaded")
CUT = "cut"  # the connection closes after the first event of the reply
_INPUT = re.compile(r'("(?:input_tokens|prompt_tokens|promptTokenCount)": )\d+')
_OUTPUT = re.compile(r'("(?:output_tokens|completion_tokens|candidatesTokenCount)": )\d+')
_TOTAL = re.compile(r'("(?:total_tokens|totalTokenCount)": )\d+')


@dataclass
class Raw:
    """A reply as it is given. A list is sent as a stream of events."""

    status: int
    body: dict | list
    headers: dict = field(default_factory=dict)


def limit(seconds, message="This request would exceed your rate limit of 50 requests per minute."):
    error = {"type": "error", "error": {"type": "rate_limit_error", "message": message}}
    return Raw(429, error, {"retry-after": str(seconds)})


def limit_in_stream(wait):
    """As OpenAI's Responses API sends it, after a 200."""
    message = f"Rate limit reached for m on tokens per min (TPM): Limit 30000. Please try again in {wait}."
    error = {"code": "rate_limit_exceeded", "message": message}
    return Raw(200, [
        {"type": "response.created", "response": {"id": "resp_1", "error": None, "usage": None}},
        {"type": "response.failed", "response": {"id": "resp_1", "error": error, "usage": None}},
    ])  # fmt: skip


def short_pauses(project, seconds=0.05, lasting=60):
    """The variables with which dynobox waits less between the trials that an outage ends."""
    pauses = (seconds, seconds, seconds, lasting)
    setting = f"from dynobox.trial import cooldown; cooldown.PAUSES_SECONDS = {pauses}"
    project.write({"../pauses/sitecustomize.py": setting})
    return {"PYTHONPATH": str(project.base / "pauses")}


def in_turn(*steps):
    """One step that gives each of these once, and then keeps to the last."""
    left = list(steps)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


@dataclass
class Model:
    """A step is `{"say": text}`, `{"shell": line}`, `{kind: an Action's fields}`, a Refusal, a Raw or CUT.

    The step that is due is counted from the tool results in the request, so trouble lasts. A step may
    also be a function of the request that gives one of those.
    """

    steps: list
    tokens: tuple = (100, 10)  # in and out, for each reply
    reasoning: int = 0  # more tokens, which only the total shows
    key_headers: tuple = ()  # as a gateway that wants the key in just these


@dataclass
class Asked:
    api: str
    model: str
    key: str
    status: int
    key_headers: tuple


class Provider(Site):
    def do_GET(self):
        self.reply(404, b"")

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = re.sub(r"^/\w+(?=/v1/)", "", self.path.partition("?")[0])  # a gateway may have a prefix
        api = next((api for api in APIS if api.handles(path)), None)
        if api is None:
            return self.reply(404, b"")
        if (fixed := api.fixed_answer(path)) is not None:
            return self.send(200, json.dumps(fixed))
        headers = {name.lower(): value for name, value in self.headers.items()}
        key = headers.get("x-api-key") or headers.get("x-goog-api-key") or headers.get("authorization", "")
        key = key.removeprefix("Bearer ")
        request = api.read(path, body, headers)
        sent = tuple(name for name in ("authorization", "x-api-key", "x-goog-api-key") if name in headers)
        answer = self.answer(request, key, sent)
        self.server.seen.append(Asked(api.name, request.model, key, getattr(answer, "status", 200), sent))
        if isinstance(answer, Raw):
            if isinstance(answer.body, dict):
                return self.send(answer.status, json.dumps(answer.body), headers=answer.headers)
            events = "".join(f"data: {json.dumps(each)}\n\n" for each in answer.body)
            return self.send(answer.status, events, "text/event-stream", headers=answer.headers)
        if isinstance(answer, Refusal):
            error = api.error(answer)
            if answer == QUOTA and isinstance(api, OpenAiApi):
                error["error"] |= {"type": "insufficient_quota", "code": "insufficient_quota"}
            return self.send(answer.status, json.dumps(error))
        events = list(api.stream(request, Reply("...") if answer == CUT else answer))
        if answer == CUT:
            self.close_connection = True
            return self.send(200, events[0], "text/event-stream", length=100_000)
        text = "".join(events) if request.stream else json.dumps(api.whole(request, answer))
        model = self.server.models[request.model]
        (tokens_in, tokens_out), total = model.tokens, sum(model.tokens) + model.reasoning
        for figure, value in ((_INPUT, tokens_in), (_OUTPUT, tokens_out), (_TOTAL, total)):
            text = figure.sub(rf"\g<1>{value}", text)
        return self.send(200, text, "text/event-stream" if request.stream else "application/json")

    def answer(self, request, key, key_headers):
        if key not in self.server.keys:
            return Refusal(401, "The poser does not know this key.")
        if request.model not in self.server.models:
            return Refusal(404, f"The model {request.model} does not exist at the poser.")
        if self.server.models[request.model].key_headers not in ((), key_headers):
            return Refusal(401, f"The poser takes no key in {' and '.join(key_headers)}.")
        done = len(request.results)
        step = [*self.server.models[request.model].steps[done:], {"say": "Done."}][0]
        step = step(request) if callable(step) else step
        if not isinstance(step, dict):
            return step
        ((kind, fields),) = step.items()
        if kind == "say":
            return Reply(fields)
        action = Action(kind, {"command": fields} if kind == "shell" else fields)
        calls = (harness.express(action, request.offered) for harness in HARNESSES.values())
        call = next(filter(None, calls), None)
        return Reply(None, call, f"call_posed{done}") if call else Reply("I have no such tool.")

    def send(self, status, text, kind="application/json", length=None, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(length or len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


@dataclass
class Posing:
    url: str
    seen: list  # of Asked

    def env(self, harness, key=KEY):
        """Makes this the harness's own provider."""
        return {
            "claude-code": {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": key},
            "codex": {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": key},
            "opencode": {"ANTHROPIC_BASE_URL": f"{self.url}/v1", "ANTHROPIC_API_KEY": key},
        }[harness]


@contextmanager
def posing(models, keys=(KEY,)):
    with serving(Provider) as server:
        server.models, server.keys = models, keys
        server.handle_error = lambda *_: None  # a CLI that is ended drops its connections
        yield Posing(f"http://127.0.0.1:{server.server_port}", server.seen)
