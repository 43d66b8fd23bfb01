"""`endpoints`, and `httpMocks` by endpoint and by host."""

import re
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from dynobox.records.regexes import Regex
from dynobox.records.source import unknown_name
from dynobox.records.urls import Url, is_local
from dynobox.redaction.names import without_credentials
from dynobox.suite.keys.cli_mocks import OptionalHandler
from dynobox.suite.keys.fields import Text
from dynobox.suite.variables import REFERENCE
from dynobox.values import HttpStatus, Value, typed

_HOST = Regex(r"[\w-]+(?:\.[\w-]+)*|[\da-f]*:[\w:.%]+")
FRAMING_HEADERS = ("content-length", "transfer-encoding")
_HOST_KEYS = frozenset({"response", "handler"})


def _header_name(text: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", text, re.ASCII):
        raise ValueError(f"'{text}' is not the name of a header")
    return text


def _not_framing(text: str) -> str:
    if text.lower() in FRAMING_HEADERS:
        raise ValueError(f"leave out '{text}': it is set from the body")
    return text


def _header_value(text: str) -> str:
    if re.search(r"[\r\n\0]", text.strip()):
        raise ValueError("a header must be one line")
    return text.strip()


_HeaderName = Annotated[str, AfterValidator(_header_name)]
_HeaderValue = Annotated[str, AfterValidator(_header_value)]


class Endpoint(Value):
    method: str
    url: Text

    @field_validator("method")
    @classmethod
    def _a_method(cls, method: str) -> str:
        known = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "QUERY")
        known_to_webdav = ("PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK", "REPORT")
        # A misspelt method would match nothing, and so pass every `http.notCalled`.
        if method.upper() not in (*known, *known_to_webdav, "PURGE"):
            raise ValueError(unknown_name("method", method, known))
        return method.upper()

    @field_validator("url")
    @classmethod
    def _whole(cls, url: str) -> str:
        if not REFERENCE.search(url):  # otherwise the trial checks it, once the variables have values
            parse_endpoint(url)
        return url


def parse_endpoint(url: str) -> Url:
    try:
        if left := REFERENCE.search(url):
            raise ValueError(f"{left[0]} has no value; set '{left[1]}' under 'vars'")
        parsed = Url.parse(url)
        if not _HOST.fullmatch(parsed.origin[0]):
            raise ValueError("its host must be one name or address; give each host an endpoint of its own")
        return parsed
    except ValueError as error:
        raise ValueError(f"'{without_credentials(url)}' is not a URL: {error}") from None


class HttpMock(Value):
    status: int = Field(default=200, ge=200, le=599)
    headers: dict[Annotated[_HeaderName, AfterValidator(_not_framing)], _HeaderValue] = Field(
        default_factory=dict
    )
    body: Any = ""  # text, or a mapping or list that is sent as JSON

    @field_validator("body")
    @classmethod
    def _text_or_json(cls, body: Any) -> Any:
        return typed(body) if isinstance(body, dict | list) else "" if body is None else str(body)


class HostResponse(Value):
    status: HttpStatus
    headers: dict[_HeaderName, _HeaderValue] = Field(default_factory=dict)
    body: str = ""
    # In a tuple, since `json: null` is a body too.
    data: Annotated[tuple[Any, ...], BeforeValidator(lambda value: (typed(value),)), WithJsonSchema({})] = (
        Field(default=(), alias="json")
    )

    @field_validator("body", mode="before")
    @classmethod
    def _not_data(cls, body: Any) -> Any:
        if isinstance(body, dict | list):
            raise ValueError("must be text; give a mapping or list as 'json'")
        return body

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        if {"body", "data"} <= self.model_fields_set:
            raise ValueError("give 'body' or 'json', not both")
        return self


class HostMock(Value):
    response: HostResponse | None = None
    handler: OptionalHandler = None

    @model_validator(mode="before")
    @classmethod
    def _no_response_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and (stray := sorted(data.keys() & {"status", "headers", "body", "json"})):
            raise ValueError(f"in the mock of a host, '{stray[0]}' belongs inside the response")
        return data

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.response is None) == (self.handler is None):
            raise ValueError("give exactly one of 'response' and 'handler'")
        return self


def is_host_mock(mock: object) -> bool:
    return isinstance(mock, HostMock) or (isinstance(mock, dict) and not _HOST_KEYS.isdisjoint(mock))


HttpMocks = dict[
    str,
    Annotated[
        Annotated[HttpMock, Tag("by endpoint")] | Annotated[HostMock, Tag("by host")],
        Discriminator(lambda mock: "by host" if is_host_mock(mock) else "by endpoint"),
    ],
]


def host_problem(name: str) -> str | None:
    """Why a key of `httpMocks` names no host that can be mocked."""
    shown = without_credentials(name)[:200]
    if not re.fullmatch(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*", name):
        return (
            f"'{shown}' is not a host name: write it as in 'api.example.com', in lower-case ASCII "
            "and with no scheme, port, path, wildcard or variable"
        )
    if is_local(name):
        return f"'{shown}' is loopback, which cannot be mocked as a host; mock an endpoint on it instead"
    return None
