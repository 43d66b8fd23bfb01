"""Turns a harness's request into one for the declared model."""

import json
import re
from collections.abc import Mapping
from dataclasses import field
from urllib.parse import quote, urlsplit

from dynobox.frozen import frozen
from dynobox.records.wiring import GENERATE_CONTENT

KeyHeaders = tuple[str, ...]

_VERSION = r"/v\d+[a-z]*\d*"
_NOT_PASSED = re.compile(
    r"host|connection|keep-alive|te|upgrade|expect|proxy-.*|(content|transfer|accept)-(length|encoding)"
    r"|authorization|(x-(goog-)?)?api-key"
)


@frozen
class Destination:
    name: str
    urls: Mapping[str, str]  # by API
    key: str | None = field(repr=False)

    def url(self, api: str, target: str) -> str:
        """`target` is the path and query that the harness asked for; it starts with a version."""
        base = self.urls[api]
        if api == GENERATE_CONTENT:
            target = re.sub(r"(?<=/models/)[^?]*(?=:\w+(\?|$))", quote(self.name), target, count=1)
            return re.sub(f"{_VERSION}$", "", base) + target
        # OpenAI's clients take a base that holds the version anywhere, as in /v1beta/openai.
        versioned = re.search(_VERSION + ("$" if api == "messages" else "(/|$)"), urlsplit(base).path)
        return base + (target.removeprefix("/v1") if versioned else target)

    def key_headers(self, api: str) -> tuple[KeyHeaders, ...]:
        """The ways to send the key, in the order in which to try them."""
        if not self.key:
            return ((),)
        if api == "messages":  # Anthropic reads one and many gateways the other; a few refuse the pair
            return (("authorization", "x-api-key"), ("x-api-key",), ("authorization",))
        return (("x-goog-api-key" if api == GENERATE_CONTENT else "authorization",),)

    def headers(self, given: Mapping[str, str], key_headers: KeyHeaders) -> dict[str, str]:
        headers = {name: value for name, value in given.items() if not _NOT_PASSED.fullmatch(name)}
        for name in key_headers:
            headers[name] = f"Bearer {self.key}" if name == "authorization" else f"{self.key}"
        return headers

    def body(self, api: str, given: bytes) -> bytes:
        """Side requests, which name a small model of the harness's vendor, go to the declared one too."""
        body = json.loads(given)
        if not isinstance(body, dict):
            raise ValueError("the body is not a JSON object")
        if api != GENERATE_CONTENT:
            body["model"] = self.name
        if api == "chat" and body.get("stream"):
            body["stream_options"] = {"include_usage": True}
        return json.dumps(body).encode()
