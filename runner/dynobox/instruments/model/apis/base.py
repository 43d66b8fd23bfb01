"""What an API must offer, and what the wire formats have in common."""

import json
import secrets
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

from dynobox.instruments.model.exchange import Refusal, Reply, Request
from dynobox.records.script import NativeCall, OfferedTool

Json = dict[str, Any]

# Constant and small, so that no harness decides to compact its conversation.
INPUT_TOKENS = 100
OUTPUT_TOKENS = 10

_NOT_TEXT = frozenset(
    {"type", "cache_control", "annotations", "media_type", "data", "file_data", "image_url", "detail"}
)


class Api(Protocol):
    name: str  # its key in ModelRoute.urls
    base: str  # what its SDK expects at the end of a base URL

    def handles(self, path: str) -> bool: ...

    def fixed_answer(self, path: str) -> Json | None:
        """The answer on a path that asks nothing of the model, such as a token count."""
        return None

    def read(self, path: str, body: Json, headers: Mapping[str, str]) -> Request:
        """The names in `headers` are in lower case."""

    def whole(self, request: Request, reply: Reply) -> Json: ...

    def stream(self, request: Request, reply: Reply) -> Iterator[str]:
        """Server-sent events."""

    def error(self, refusal: Refusal) -> Json: ...


def texts(content: Any) -> Iterator[str]:
    """The text of message content, in blocks of any type, without media and markup."""
    if isinstance(content, str):
        yield content.encode(errors="replace").decode()  # a harness may cut a surrogate pair in two
    elif isinstance(content, list):
        for block in content:
            yield from texts(block)
    elif isinstance(content, dict):
        for key, value in content.items():
            if key not in _NOT_TEXT or (key == "data" and content.get("type") == "text"):
                yield from texts(value)


def definition_texts(tool: Any) -> Iterator[str]:
    """The names and descriptions in a tool's definition, with those of its parameters."""
    found: list[str] = []
    _gather(tool, found)
    return texts(list(dict.fromkeys(found)))


def _gather(part: Any, found: list[str]) -> None:
    """Not a generator: every request repeats all the definitions, and they nest deeply."""
    if isinstance(part, str):
        found.append(part)
    elif isinstance(part, list):
        for each in part:
            _gather(each, found)
    elif isinstance(part, dict):
        for key, value in part.items():
            if key == "properties" and isinstance(value, dict):
                found += value
            if key != "type" or isinstance(value, dict):
                _gather(value, found)


def offered(
    tool: Json, schema: Json | None, namespace: str | None = None, *, freeform: bool = False
) -> OfferedTool:
    return OfferedTool(
        tool["name"], schema or {}, namespace, freeform, "".join(texts(tool.get("description")))
    )


def arguments(call: NativeCall) -> str:
    return call.input if isinstance(call.input, str) else json.dumps(dict(call.input))


def fresh_id(prefix: str) -> str:
    return prefix + secrets.token_hex(12)


def event(kind: str, **fields: Any) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


class OpenAiApi(Api):
    base = "/v1"

    def error(self, refusal: Refusal) -> Json:
        kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
        code = {401: "invalid_api_key", 429: "rate_limit_exceeded"}.get(refusal.status)
        return {"error": {"message": refusal.message, "type": kind, "param": None, "code": code}}
