"""MCP servers that a scenario gives its agent: mocks, and real ones."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from dynobox.records.mcp import flat
from dynobox.suite.keys.fields import Argument, EnvName, Identifier, Text
from dynobox.values import FreeForm, Later, Placed, Value, listed, typed


def _block(block: Any) -> Any:
    """`text: 42` is text, though an unquoted value is otherwise a number here."""
    if not isinstance(block, dict) or not isinstance(block.get("type"), str):
        raise ValueError("each item of 'content' needs a 'type', as in {type: text, text: ...}")
    if block["type"] != "text":
        return typed(block)
    if not isinstance(block.get("text"), str | int | float):
        raise ValueError("an item of type 'text' needs a 'text'")
    return {**typed(block), "text": str(block["text"])}


class McpResponse(Value):
    content: tuple[Annotated[dict[str, Any], BeforeValidator(_block)], ...]
    structured_content: FreeForm | None = None
    is_error: bool = False


class MockTool(Placed):
    description: str = ""
    input_schema: FreeForm = Field(default_factory=dict)
    response: McpResponse | None = None
    responses: Annotated[tuple[McpResponse, ...], Field(min_length=1)] | None = None
    on_exhausted: Literal["error", "repeat-last"] | McpResponse = "error"

    @model_validator(mode="after")
    def _one_way_to_answer(self) -> Self:
        if (self.response is None) == (self.responses is None):
            raise ValueError("a mock tool needs one of 'response' and 'responses'")
        if self.response and "on_exhausted" in self.model_fields_set:
            raise ValueError("'onExhausted' goes with 'responses'; a single 'response' never runs out")
        if self.input_schema.get("type", "object") != "object":
            raise ValueError("the 'type' of 'inputSchema' must be 'object'")
        return self

    def answer(self, earlier_calls: int) -> McpResponse | None:
        """None once it has run out."""
        if self.responses is None:
            return self.response
        if earlier_calls < len(self.responses):
            return self.responses[earlier_calls]
        if isinstance(self.on_exhausted, McpResponse):
            return self.on_exhausted
        return self.responses[-1] if self.on_exhausted == "repeat-last" else None


class McpMock(Placed):
    tools: Annotated[dict[Identifier, MockTool], Field(min_length=1)]
    instructions: Annotated[str | None, Later] = None


class RealServer(Placed):
    command: Text | None = None
    args: Annotated[tuple[Argument, ...], BeforeValidator(listed)] = ()
    env: dict[EnvName, Argument] = Field(default_factory=dict)
    url: Text | None = None
    headers: dict[Identifier, Argument] = Field(default_factory=dict)
    _launcher: tuple[str, ...] = PrivateAttr(default=())

    @property
    def launcher(self) -> tuple[str, ...]:
        """What is started in its place, with its own words as arguments."""
        return self._launcher

    def behind(self, launcher: tuple[str, ...]) -> Self:
        copy = self.model_copy()
        copy._launcher = launcher
        return copy

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("an MCP server needs one of 'command' and 'url'")
        if (self.args or self.env) if self.url else self.headers:
            raise ValueError("'args' and 'env' go with 'command', and 'headers' with 'url'")
        if self.url and not self.url.startswith(("http://", "https://", "${")):
            raise ValueError("'url' must start with http:// or https://")
        return self


def clash(names: list[str]) -> str | None:
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.get(flat(name))) == name:
            return f"'{name}' is in both 'mcpMocks' and 'mcpServers'; rename one"
        if other:
            return f"harnesses cannot tell the MCP servers '{other}' and '{name}' apart; rename one"
        seen[flat(name)] = name
    return None


def _distinct(servers: dict[str, Any]) -> dict[str, Any]:
    if problem := clash(list(servers)):
        raise ValueError(problem)
    return servers


McpMocks = Annotated[dict[Identifier, McpMock], AfterValidator(_distinct)]
McpServers = Annotated[dict[Identifier, RealServer], AfterValidator(_distinct)]


class McpStep(Value):
    server: Text
    tool: Text
    input: FreeForm = Field(default_factory=dict)
