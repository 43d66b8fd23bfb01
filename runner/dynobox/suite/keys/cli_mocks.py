"""`cliMocks`: programs that answer as the scenario says."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from dynobox.frozen import frozen
from dynobox.records.source import Source
from dynobox.suite.keys.fields import ExitCode
from dynobox.values import Placed, Value


class MockResponse(Value):
    exit_code: ExitCode = 0
    stdout: str = ""
    stderr: str = ""


@frozen
class Handler:
    """A function in a JavaScript or TypeScript file."""

    source: Source
    id: str


def _a_function(value: Any) -> Any:
    if not isinstance(value, Handler):
        raise ValueError("must be a function, which only a JavaScript or TypeScript file can give")
    return value


OptionalHandler = SkipJsonSchema[Annotated[Handler | None, BeforeValidator(_a_function)]]


class CliMock(Placed):
    response: MockResponse | None = None
    responses: Annotated[tuple[MockResponse, ...], Field(min_length=1)] | None = None
    on_exhausted: MockResponse | str = "error"
    handler: OptionalHandler = None

    @field_validator("on_exhausted", mode="before")
    @classmethod
    def _known_policy(cls, value: Any) -> Any:
        if not isinstance(value, dict | MockResponse) and value not in ("error", "repeat-last"):
            raise ValueError(f"'{value}' is not error, repeat-last or a response")
        return value

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.handler:
            if self.model_fields_set != {"handler"}:
                raise ValueError("a mock with a 'handler' takes no other key")
            return self
        if (self.response is None) == (self.responses is None):
            raise ValueError("give exactly one of 'response' and 'responses'")
        if self.response and "on_exhausted" in self.model_fields_set:
            raise ValueError("'onExhausted' goes with 'responses'; a single 'response' never runs out")
        return self


def _program_name(name: str) -> str:
    if name in (".", "..") or not re.fullmatch(r"[^/\\\s\0]{1,60}", name):
        raise ValueError(f"'{name}' is not a program's name: give up to 60 characters, with no path or space")
    return name


CliMocks = dict[Annotated[str, AfterValidator(_program_name)], CliMock]
