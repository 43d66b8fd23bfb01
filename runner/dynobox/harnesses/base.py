"""What harnesses share: one table of tools serves both to make calls and to classify them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from typing import Any

from dynobox.frozen import frozen
from dynobox.harnesses.common import clouds, mcp, patch
from dynobox.harnesses.stream import Json, json_lines, table, text
from dynobox.records.clouds import Cloud
from dynobox.records.events import ClaimedKind, Event, Session, ToolCall, ToolKind, ToolResult, Unreadable
from dynobox.records.mcp import full_name, safe
from dynobox.records.offers import ListedTool
from dynobox.records.plan import OWN_MODEL, SCRIPTED
from dynobox.records.protocols import Harness
from dynobox.records.regexes import Regex
from dynobox.records.script import Action, ActionKind, NativeCall, OfferedTool, PlayedCall
from dynobox.records.wiring import Launch, Task, Wiring

KEY_VARIABLE = "DYNOBOX_MODEL_KEY"  # keeps the key out of arguments and generated files
SESSION_ID = Regex(r"\w[\w.:-]{0,199}")  # it becomes an argument
MAX_ARGUMENT_BYTES = 32_000  # well under Linux's limit for one argument, even after a wrapper quotes it


@frozen
class Tool:
    name: str
    kind: ToolKind
    action: ActionKind | None = None  # the script step that it performs
    # Its argument for each field of an action, and for `patch`, `folder`, `background` and `everywhere`.
    args: Mapping[str, str] = field(default_factory=dict)
    fixed: Mapping[str, Any] = field(default_factory=dict)  # arguments that every scripted call carries
    keeps_folder: bool = False  # a `cd` lasts into the next call
    detached: bool = False  # its command always runs in the background
    hides: str = ""  # what it does that no tool call shows; completes "which ..."
    not_found: str = ""  # a pattern: how its answer starts when the skill or subagent does not exist


def harmless(names: str) -> tuple[Tool, ...]:
    """Tools of no kind, with which the agent can neither run code nor read or write a file of its choice."""
    return tuple(Tool(name, "unknown") for name in names.split())


class Reader(ABC):
    """Turns one stream's events into common ones."""

    def __init__(self, harness: "BaseHarness") -> None:
        self.harness = harness

    @abstractmethod
    def read(self, event: Json) -> Iterable[Event]: ...

    def end(self) -> Iterable[Event]:
        return ()


class BaseHarness(Harness):
    provider_keys: Mapping[str, str] = {}  # for a CLI with many providers: by the start of a model's name
    event_key = "type"  # tells the events of its stream apart
    session_key = "session_id"  # under which its events name their session
    tools: tuple[Tool, ...] = ()
    reader: type[Reader]
    shows_subagents = False  # its stream surely has every call of a subagent that the main agent started
    no_such_tool: re.Pattern[str] | None = None  # starts its answer to a call of a tool that it lacks

    @abstractmethod
    def launch(self, task: Task, wiring: Wiring) -> Launch: ...

    def keys_for(self, model: str) -> tuple[str, ...]:
        provider, slash, _ = model.partition("/")
        key = self.provider_keys.get(provider.lower())
        return (key,) if key and slash else self.keys

    def cloud_for(self, model: str, env: Mapping[str, str]) -> Cloud | None:
        provider, slash, _ = model.lower().partition("/")
        if self.provider_keys and slash and provider not in self.provider_keys:
            return clouds.named(provider)
        return super().cloud_for(model, env)

    def gateway_of(self, key: str) -> str:
        return re.sub(r"_(API_KEY|AUTH_TOKEN)$", "", key) + "_BASE_URL"

    def parse(self, lines: Iterable[str]) -> Iterator[Event]:
        reader = self.reader(self)
        for event in json_lines(lines, self.event_key):
            yield from (event,) if isinstance(event, Unreadable) else reader.read(event)
        yield from reader.end()

    def session_id(self, lines: Iterable[str]) -> str | None:
        named = [name for event in self.events(lines) if SESSION_ID.fullmatch(name := self.session_in(event))]
        return named[-1] if named else None

    def events(self, lines: Iterable[str]) -> Iterator[Json]:
        return (each for each in json_lines(lines, self.event_key) if not isinstance(each, Unreadable))

    def session_in(self, event: Json) -> str:
        return text(event.get(self.session_key))

    def express(self, action: Action, offered: Sequence[OfferedTool]) -> NativeCall | None:
        if action.kind == "mcp":
            return mcp.express(action, offered)
        by_name = {each.name: each for each in offered}
        if action.kind == "tool":
            own = by_name.get(action.fields["name"])
            return NativeCall(own.name, action.fields.get("input") or {}, own.namespace) if own else None
        for tool in self.tools:
            if tool.action == action.kind and tool.name in by_name:
                given = {arg: action.fields[key] for key, arg in tool.args.items() if key in action.fields}
                return NativeCall(tool.name, {**given, **tool.fixed}, by_name[tool.name].namespace)
        return None

    def recall(self, played: PlayedCall) -> ToolCall:
        given = played.call.input
        name = full_name(played.call.name, played.call.namespace)
        call = self.classify(played.id, name, {"input": given} if isinstance(given, str) else given)
        if played.result is None:
            return call
        return replace(call, result=self.read_result(call, played.result, played.is_error))

    def gap(self, calls: Sequence[ToolCall], stderr: str) -> str | None:
        heard = {call.parent for call in calls}
        starts = (call for call in calls if call.kind == "task" and not self.found_nothing(call))
        if any(call.id not in heard for call in starts if call.parent or not self.shows_subagents):
            return f"{self.id} showed no tool call of a subagent that it started, and may hide them"
        return None

    def doubt(self, call: ToolCall) -> str | None:
        if tool := self._tool_named(call.name):
            return f"{self.id} called {call.name}, which {tool.hides}" if tool.hides else None
        said = call.result.output if call.result and call.result.is_error else ""
        if call.kind != "unknown" or call.skill or (self.no_such_tool and self.no_such_tool.match(said)):
            return None
        return f"{self.id} called {call.name}, a tool that dynobox does not know and that may do anything"

    def tool_kinds(self, wiring: Wiring, session: Session) -> frozenset[ClaimedKind] | None:
        if self.untested or not self.tools:
            return None
        kinds: set[ClaimedKind] = {tool.kind for tool in self.tools if self.offers(tool, wiring, session)}
        if any("patch" in tool.args for tool in self.tools):
            kinds.add("write_file")
        if any(tool.action == "skill" for tool in self.tools):
            kinds.add("skill")
        if "mcp" in self.capabilities:
            kinds.add("mcp")
        return frozenset(kinds)

    def own_tools(self) -> Iterable[ListedTool]:
        for tool in self.tools:
            kinds: tuple[ToolKind, ...] = (tool.kind, "write_file") if "patch" in tool.args else (tool.kind,)
            yield ListedTool(tool.name, kinds, tool.action == "skill", tool.hides)

    def offers(self, tool: Tool, wiring: Wiring, session: Session) -> bool:
        """False where the CLI does this tool's kind of work another way, and not where a rule denies it."""
        return True

    def found_nothing(self, call: ToolCall) -> bool:
        tool = self._tool_named(call.name)
        return bool(tool and tool.not_found and call.result and re.match(tool.not_found, call.result.output))

    def _tool_named(self, name: str) -> Tool | None:
        return next((each for each in self.tools if each.name == name), None)

    def read_result(self, call: ToolCall, output: str, is_error: bool) -> ToolResult:
        """What can be told from the text that the model was sent."""
        return ToolResult(call.id, output, is_error)

    def classify(self, call_id: str, name: str, given: Json) -> ToolCall:
        tool = self._tool_named(name)
        if tool is None:
            pair = self.mcp_tool(name)
            return ToolCall(call_id, "mcp" if pair else "unknown", name, given, mcp=pair)
        found = {key: given[arg] for key, arg in tool.args.items() if isinstance(given.get(arg), str)}
        if "patch" in tool.args:
            changes = patch.changes(found.get("patch", ""))
            return patch.with_changes(ToolCall(call_id, tool.kind, name, given), changes)
        return ToolCall(
            call_id,
            tool.kind,
            name,
            given,
            command=found.get("command"),
            paths=(found["path"],) if found.get("path") else (),
            skill=found.get("name") if tool.action == "skill" else None,
            subagent=found.get("name") if tool.action == "agent" else None,
        )

    def mcp_tool(self, name: str) -> tuple[str, str] | None:
        server, _, tool = name.removeprefix("mcp__").partition("__")
        return (server, tool) if name.startswith("mcp__") and server and tool else None

    def checked_call(self, call_id: object, name: object, given: object) -> ToolCall | Unreadable:
        if not (text(call_id) and text(name) and isinstance(given, Mapping)):
            return Unreadable("a tool call has no readable id, name or input")
        call = self.classify(text(call_id), text(name), table(given))
        if call.kind == "shell" and call.command is None:
            return Unreadable(f"the {call.name} call {call.id} has no readable command")
        return call

    def tools_for(self, actions: Iterable[Action]) -> list[str]:
        """The names of the tools that these steps call, counting the shell where a step falls back to it."""
        names: list[str] = []
        for action in actions:
            if action.kind == "tool":
                names.append(action.fields["name"])
                continue
            if action.kind == "mcp":
                names.append(safe(f"mcp__{action.fields['server']}__{action.fields['tool']}"))
                continue
            own = [tool.name for tool in self.tools if tool.action == action.kind]
            names += own or [tool.name for tool in self.tools if tool.action == "shell"]
        return list(dict.fromkeys(names))


def chosen_model(task: Task, wiring: Wiring) -> str | None:
    """None leaves the choice to the harness."""
    if wiring.model:
        return wiring.model.model
    return None if task.cell.model in (OWN_MODEL, SCRIPTED) else task.cell.model


def flag(name: str, value: str | None) -> tuple[str, ...]:
    return (name, value) if value else ()


def fits_argument(prompt: str) -> bool:
    size = len(prompt.encode(errors="replace"))
    return not prompt.startswith("-") and "\0" not in prompt and size <= MAX_ARGUMENT_BYTES


def tool_time_limit_ms(task: Task) -> str:
    """Longer than the trial's own limit, so that the trial is what times out."""
    return str(min(int((task.timeout + 60) * 1000), 2**31 - 1))  # Node's timers overflow beyond that
