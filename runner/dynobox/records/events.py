"""What a harness's stream says, in terms common to all harnesses."""

from collections.abc import Mapping
from dataclasses import field
from decimal import Decimal
from typing import Any, Literal

from dynobox.frozen import frozen
from dynobox.records.complaints import Complaint
from dynobox.records.turns import BlockedStop

ToolKind = Literal[
    "shell",
    "read_file",
    "write_file",
    "edit_file",
    "search_files",
    "web_fetch",
    "web_search",
    "mcp",
    "task",
    "unknown",
]
# In claims. Stored evidence has a call of the skill tool as `unknown`, so that kind matches it too.
ClaimedKind = Literal[ToolKind, "skill"]
CallOutcome = Literal["ran", "denied"]
Denier = Literal["hook", "permission", "sandbox"]


@frozen
class ToolResult:
    """None means that the harness did not show it, never that it was 0 or allowed."""

    id: str
    output: str = ""
    is_error: bool = False
    exit_code: int | None = None
    outcome: CallOutcome | None = None
    denied_by: Denier | None = None
    rewritten: bool = False  # a hook changed the call, so this is the result of another


@frozen
class ToolCall:
    id: str
    kind: ToolKind
    name: str  # the harness's own name for the tool, and below, its own input
    input: Mapping[str, Any] = field(default_factory=dict)
    command: str | None = None  # the line that the agent asked for, without the harness's wrapper
    paths: tuple[str, ...] = ()  # in evidence, relative to the work directory when they lie inside it
    skill: str | None = None  # set on a call of the harness's skill tool
    mcp: tuple[str, str] | None = None  # server and tool
    result: ToolResult | None = None  # a parser may instead send it later, as an event of its own
    doubt: str | None = None  # why it may have done more than its kind says
    subagent: str | None = None  # the one that it starts, where the call names it
    parent: str | None = None  # on a subagent's call: the id of the call that started the subagent

    @property
    def kinds(self) -> tuple[ClaimedKind, ...]:
        loads_skill = self.kind == "unknown" and (self.skill or self.name.lower() == "skill")
        return ("skill", self.kind) if loads_skill else (self.kind,)

    @property
    def denied(self) -> bool:
        return self.result is not None and self.result.outcome == "denied"


@frozen
class Message:
    """Text that the agent wrote to the user."""

    text: str
    blocked: str | None = None  # why a Stop hook did not let these be its last words


@frozen
class SentBack:
    """A Stop hook blocked."""

    reason: str


@frozen
class Usage:
    """An increment; a stream's total is the sum. A cost of None is unknown."""

    input_tokens: int = 0  # all of them, cached or not
    output_tokens: int = 0
    cost_usd: Decimal | None = None
    turns: int = 0


SPENT = ("input_tokens", "output_tokens", "cost_usd")  # fields of Usage


@frozen
class Closing:
    """The harness says that it is done."""

    final_message: str | None = None
    error: str | None = None
    provider_status: int | None = None  # the HTTP status behind the error


@frozen
class Unreadable:
    """A line that may have held a tool event and could not be read."""

    reason: str


@frozen
class Retrying:
    """A model request failed, and the harness says that it will try again."""

    status: int | None  # None when it does not say, or the connection broke
    message: str  # the provider's; empty when the harness does not show it
    wait_seconds: float = 0.0  # before the next try, where it says


@frozen
class Started:
    """What the harness says that it has loaded."""

    tools: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()  # their folders


Event = (
    ToolCall | ToolResult | Message | Usage | Closing | Unreadable | Retrying | Started | Complaint | SentBack
)


@frozen
class Session:
    """A whole stream, folded."""

    calls: tuple[ToolCall, ...] = ()
    transcript: str = ""  # messages, tool inputs and tool outputs, in order
    final_message: str | None = None
    usage: Usage | None = None
    closing: Closing | None = None  # None when the stream has no end, or went on after it
    unreadable: tuple[str, ...] = ()
    tools_gap: str | None = None  # why `calls` may not be all that the agent asked for
    retries: tuple[Retrying, ...] = ()  # those since the model last answered
    started: Started | None = None
    overcome: tuple[Retrying, ...] = ()  # the retries before those
    complaints: tuple[Complaint, ...] = ()
    stops: tuple[BlockedStop, ...] = ()
