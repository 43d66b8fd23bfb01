"""A request to the model and its reply, in no API's terms."""

from dataclasses import dataclass, field

from dynobox.frozen import frozen
from dynobox.records.script import NativeCall, OfferedTool


@frozen
class CallResult:
    text: str
    is_error: bool = False


@dataclass(slots=True)
class Request:
    """Holds nothing of the assistant's turns but their text and the ids of their calls."""

    model: str
    stream: bool
    context: list[str] = field(default_factory=list)  # system text and the definitions of tools
    user: list[str] = field(default_factory=list)
    offered: list[OfferedTool] = field(default_factory=list)
    hosted: list[str] = field(default_factory=list)  # the names of tools that the provider runs
    calls: set[str] = field(default_factory=set)
    results: dict[str, CallResult] = field(default_factory=dict)  # by call id
    subagent: bool = False
    said: list[str] = field(default_factory=list)  # by the assistant, and so no input


@frozen
class Reply:
    text: str | None = None
    call: NativeCall | None = None
    call_id: str = ""
    further: tuple[tuple[str, NativeCall], ...] = ()  # calls that are made along with `call`, and their ids

    @property
    def calls(self) -> tuple[tuple[str, NativeCall], ...]:
        return ((self.call_id, self.call), *self.further) if self.call else ()


@frozen
class Refusal:
    status: int
    message: str
