"""One trial's side of the scripted model: it answers each HTTP request, and keeps what was sent."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from dynobox.frozen import frozen
from dynobox.instruments.model.apis.base import Api, Json, arguments, texts
from dynobox.instruments.model.apis.registry import APIS
from dynobox.instruments.model.exchange import Refusal, Reply, Request
from dynobox.instruments.model.player import PLAIN, Player
from dynobox.records.channels import MODEL_INPUT
from dynobox.records.evidence import Recording

MAX_CHARACTERS = 16_000_000


class ModelJournal:
    """What the harness sent: each text once, for the claims and for the request log."""

    def __init__(self) -> None:
        self._entries: list[Json] = []
        self._texts: dict[str, None] = {}
        self._size = 0
        self._gap: str | None = None
        self._own: set[str] = set()  # what the script passed to tools
        self._offered: list[str] = []

    def add(self, api: str, request: Request, answer: Reply | Refusal) -> None:
        # A sub-agent's prompt is the script's own tool input, come back as a user's message.
        user = [text for text in request.user if text not in self._own]
        sent = [*request.context, *user, *(result.text for result in request.results.values())]
        entry: Json = {"api": api, "model": request.model, "new": [t for t in sent if self._keep(t)]}
        offered = [
            f"{tool.namespace}.{tool.name}" if tool.namespace else tool.name for tool in request.offered
        ]
        if offered != self._offered:
            entry["tools"] = self._offered = offered
        if isinstance(answer, Refusal):
            entry["reply"] = {"status": answer.status}
        else:
            entry["reply"] = {"text": answer.text}
            calls = [{"id": id, "name": call.name, "input": arguments(call)} for id, call in answer.calls]
            if calls:
                entry["reply"] |= {"call": calls[0], **({"further": calls[1:]} if calls[1:] else {})}
            for _, call in answer.calls:
                self._own.update(texts(call.input if isinstance(call.input, str) else dict(call.input)))
        self._entries.append(entry)

    def lose(self, api: str, why: str) -> None:
        """Notes a request whose text may not have been kept."""
        self._gap = self._gap or why
        self._entries.append({"api": api, "error": why})

    def recording(self) -> Recording[str]:
        return Recording(MODEL_INPUT, tuple(self._texts), self._gap)

    def log(self) -> bytes:
        lines = (json.dumps(entry, ensure_ascii=False) + "\n" for entry in self._entries)
        return "".join(lines).encode(errors="replace")

    def _keep(self, text: str) -> bool:
        if not text or text in self._texts:
            return False
        if self._size + len(text) > MAX_CHARACTERS:
            self._gap = self._gap or f"the model's input passed the limit of {MAX_CHARACTERS:,} characters"
            return False
        self._size += len(text)
        self._texts[text] = None
        return True


@frozen
class Response:
    status: int
    body: str
    content_type: str = "application/json"


class Downstream(Protocol):
    """The way to the harness, for a reply that goes in pieces."""

    began: bool

    def send(self, status: int, content_type: str, data: bytes) -> None:
        """The first call sends the head. Raises nothing if the harness has gone."""


# Gets the path with its query, the body and the headers. What it returns is sent unless a reply began.
Respond = Callable[[str, bytes, Mapping[str, str], Downstream], Response]


def own_error(status: int, message: str, kind: str = "not_found_error") -> Response:
    return Response(status, json.dumps({"type": "error", "error": {"type": kind, "message": message}}))


class Responder:
    def __init__(self, journal: ModelJournal, subagent_headers: Sequence[str]) -> None:
        self._subagent_headers = subagent_headers
        self.lock = threading.Lock()  # the server's threads write what the trial's thread reads
        self.journal = journal
        self.player: Player | None = None  # until the launch, requests get a plain answer and leave no trace
        self.requests = 0
        self.fault: str | None = None

    def respond(self, target: str, body: bytes, headers: Mapping[str, str], _: Downstream) -> Response:
        path = target.partition("?")[0]
        api = next((api for api in APIS if api.handles(path)), None)
        if api is None:
            return own_error(404, f"the scripted model does not serve {path}")
        if (fixed := api.fixed_answer(path)) is not None:
            return Response(200, json.dumps(fixed))
        with self.lock:
            if self.player:
                self.requests += 1
            try:
                request = api.read(path, json.loads(body), headers)
                request.subagent = any(name in headers for name in self._subagent_headers)
                return _render(api, request, self._answer(api, request))
            except Exception as error:
                return self._fail(
                    api, f"the scripted model failed on {path}: {type(error).__name__}: {error}"
                )

    def _answer(self, api: Api, request: Request) -> Reply | Refusal:
        if self.player is None:
            return PLAIN
        answer = _failure(self.fault) if self.fault else self.player.answer(request)
        self.journal.add(api.name, request, answer)
        return answer

    def _fail(self, api: Api, cause: str) -> Response:
        if self.player:
            self.fault = self.fault or cause
            self.journal.lose(api.name, cause)
        return _refuse(api, _failure(cause))


def _failure(cause: str) -> Refusal:
    return Refusal(400, cause)  # harnesses would retry a 500 for minutes


def _refuse(api: Api, refusal: Refusal) -> Response:
    return Response(refusal.status, json.dumps(api.error(refusal)))


def _render(api: Api, request: Request, answer: Reply | Refusal) -> Response:
    if isinstance(answer, Refusal):
        return _refuse(api, answer)
    if request.stream:
        return Response(200, "".join(api.stream(request, answer)), "text/event-stream")
    return Response(200, json.dumps(api.whole(request, answer)))
