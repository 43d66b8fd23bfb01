"""The answers that the proxy gives itself."""

import json
from collections.abc import Mapping

from dynobox.frozen import frozen
from dynobox.suite.keys.http import FRAMING_HEADERS, HostResponse, HttpMock


@frozen
class CannedResponse:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @classmethod
    def of(cls, mock: HttpMock) -> "CannedResponse":
        is_text = isinstance(mock.body, str)
        body = mock.body if is_text else json.dumps(mock.body, ensure_ascii=False)
        headers = {"content-type": "text/plain; charset=utf-8" if is_text else "application/json"}
        headers |= {name.lower(): value for name, value in mock.headers.items()}
        return cls(mock.status, headers, body.encode(errors="replace"))

    @classmethod
    def of_host(cls, response: HostResponse) -> "CannedResponse":
        given = ((name.lower(), value) for name, value in response.headers.items())
        headers = {name: value for name, value in given if name not in FRAMING_HEADERS}
        body = response.body.encode(errors="replace")
        if response.data:
            text = json.dumps(response.data[0], ensure_ascii=False, separators=(",", ":"))
            body = text.encode(errors="backslashreplace")  # half of an emoji is escaped, as JavaScript does
            headers["content-type"] = "application/json"
        return cls(response.status, headers, body)

    @classmethod
    def refusal(cls, status: int, why: str) -> "CannedResponse":
        return cls.of(HttpMock(status=status, body=f"dynobox: {why}\n"))
