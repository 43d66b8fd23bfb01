"""What passes between the scripted model and a harness."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal

from dynobox.frozen import frozen

ActionKind = Literal["shell", "read", "write", "edit", "search", "fetch", "skill", "mcp", "tool", "agent"]
THWARTED = "the script cannot go on: "  # starts the message when that is the fault of what is under test
GENERAL = "general-purpose"  # in a script, the subagent that each CLI has for any task


@frozen
class Action:
    """A script step that calls a tool, in no harness's terms.

    `fields` by kind: shell `command`; read `path`; write `path`, `content`; edit `path`, `old`, `new`;
    search `pattern`; fetch `url`; skill `name`; mcp `server`, `tool`, `input`; tool `name`, `input`;
    agent `name`, `prompt`. A `path` is absolute.
    """

    kind: ActionKind
    fields: Mapping[str, Any]


@frozen
class OfferedTool:
    name: str
    schema: Mapping[str, Any] = field(default_factory=dict)
    namespace: str | None = None
    freeform: bool = False  # takes raw text, not JSON
    description: str = ""
    mended: str = ""  # a fault of its server's own schema, which the CLI kept from the provider


@frozen
class NativeCall:
    name: str
    input: Mapping[str, Any] | str  # text for a freeform tool
    namespace: str | None = None


@frozen
class PlayedCall:
    """A call that the scripted model made, and the answer that the harness sent back."""

    step: int  # index in the script
    id: str
    call: NativeCall
    result: str | None = None
    is_error: bool = False
    turn: int = 0  # how many replies the user had given
    within: tuple[int, ...] = ()  # the `agent` steps that hold its script, outermost first
    parent: str | None = None  # the id of the call that started its subagent
    scripted: bool = False  # it started a subagent, which the scripted model played


def step_number(*place: int) -> str:
    """`2.1` is the first step in the script of the second."""
    return ".".join(str(index + 1) for index in place)
