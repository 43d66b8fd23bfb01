"""How it is started, and how what it prints is read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dynobox.guest import program_text
from dynobox.harnesses.base import KEY_VARIABLE, BaseHarness, Reader, Tool, chosen_model, flag
from dynobox.harnesses.common import hooks
from dynobox.harnesses.pi import APIS, KEYS, PiProfile
from dynobox.harnesses.pi.complaints import complaints
from dynobox.harnesses.pi.offering import OFFERING
from dynobox.harnesses.pi.plugins import PiPackages, package_arguments
from dynobox.harnesses.pi.shipping import SHIPPING
from dynobox.harnesses.pi.slash import PiCommands
from dynobox.harnesses.stream import Json, content_text, count, integer, money, status_in, table, text
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.events import Closing, Event, Message, Retrying, Session, ToolResult, Unreadable, Usage
from dynobox.records.regexes import Regex
from dynobox.records.script import Action, NativeCall, OfferedTool
from dynobox.records.wiring import Launch, ModelRoute, NpmPackage, Task, Wiring

STATUS = Regex(r'(?:^|API error \(|"code": ?)([45]\d\d)\b')


class PiReader(Reader):
    def __init__(self, harness: BaseHarness) -> None:
        super().__init__(harness)
        self.asked: set[str] = set()
        self.ran: set[str] = set()
        self.codes: dict[str, int | None] = {}
        self.last: Closing | None = None  # what the latest reply would mean, were it the last
        self.closing: Closing | None = None

    def read(self, event: Json) -> Iterator[Event]:
        call_id, message = text(event.get("toolCallId")), table(event.get("message"))
        match event["type"]:
            case "dynobox.asked":
                self.asked.add(call_id)
            case "dynobox.ran":
                self.ran.add(call_id)
            case "dynobox.exited":
                self.codes[call_id] = integer(event.get("code"))
            case "tool_execution_start":
                yield self.harness.checked_call(call_id, event.get("toolName"), event.get("args"))
            case "tool_execution_end":
                yield self._result(call_id, event)
            case "message_end" if message.get("role") == "assistant":
                yield from self._reply(message)
            case "agent_start":
                self.closing = self.last = None
            case "auto_retry_start":
                self.closing = None
                why = text(event.get("errorMessage"))
                yield Retrying(status_in(why, STATUS), why, count(event.get("delayMs")) / 1000)
            case "compaction_start":
                self.closing = None
            case "compaction_end" if not event.get("willRetry"):
                self.closing = self.last
            case "agent_end":
                self.closing = self.last

    def end(self) -> Iterator[Event]:
        if self.closing:
            yield self.closing

    def _reply(self, message: Json) -> Iterator[Event]:
        if said := content_text(message.get("content")):
            yield Message(said)
        used, reason = table(message.get("usage")), text(message.get("stopReason"))
        sent = sum(count(used.get(key)) for key in ("input", "cacheRead", "cacheWrite"))
        if sent or reason not in ("error", "aborted"):
            cost = money(table(used.get("cost")).get("total")) or None  # 0 stands for an unknown price
            yield Usage(sent, count(used.get("output")), cost, turns=1)
        if reason in ("stop", "toolUse"):
            self.closing, self.last = None, Closing(said or None) if reason == "stop" else None
        else:  # it exits 0 all the same
            why = text(message.get("errorMessage")) or f"the model stopped early ({reason})"
            self.closing = self.last = Closing(error=why, provider_status=status_in(why, STATUS))

    def _result(self, call_id: str, event: Json) -> ToolResult | Unreadable:
        failed = event.get("isError")
        if not isinstance(failed, bool):
            return Unreadable(f"the result of {call_id!r} does not say whether the call failed")
        output = content_text(table(event.get("result")).get("content"))
        if call_id in self.ran or not failed:
            return ToolResult(call_id, output, failed, self.codes.get(call_id), "ran")
        if call_id in self.asked:
            return ToolResult(call_id, output, True, outcome="denied", denied_by="hook")
        return ToolResult(call_id, output, True)


class Pi(PiProfile, BaseHarness):
    executable = "pi"
    package = NpmPackage("@mariozechner/pi-coding-agent", "0.73.1")
    provider_keys = KEYS
    own_scratch = ("jiti", "node-jiti", "pi-bash-*.log")
    skill_dirs = (".agents/skills", ".pi/skills")
    offering = OFFERING
    shipping = SHIPPING
    plugin_loader = PiPackages()
    slash_commands = PiCommands()
    reader = PiReader
    no_such_tool = re.compile(r"Tool \S+ not found\Z")
    tools = (
        Tool("bash", "shell", "shell", {"command": "command"}),
        Tool("read", "read_file", "read", {"path": "path"}),
        Tool("write", "write_file", "write", {"path": "path", "content": "content"}),
        Tool("edit", "edit_file", "edit", {"path": "path", "old": "oldText", "new": "newText"}),
        Tool("grep", "search_files", "search", {"pattern": "pattern", "path": "path"}),
        Tool("find", "search_files", args={"path": "path"}),
        Tool("ls", "search_files", args={"path": "path"}),
    )

    def launch(self, task: Task, wiring: Wiring) -> Launch:
        extension = task.dirs.private / "pi-extension.js"
        argv = [*task.command, "--mode", "json", *_session(task), "--extension", str(extension)]
        env = {"PI_SKIP_VERSION_CHECK": "1"}
        model, provider = chosen_model(task, wiring), None
        if route := wiring.model:
            model = model or "scripted"
            provider = _provider(route, model)
            argv += ["--provider", "dynobox"]
            env |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", KEY_VARIABLE: route.key}
        bridge = hooks.bridge(task, wiring, self.tools, "{}_")
        setup = {"slash": bool(task.slash), "provider": provider, "bridge": bridge and bridge.argv}
        source = program_text("extension.js", beside=__file__, setup=setup)
        packages, files = package_arguments(task, wiring)
        argv += packages
        files |= {**(bridge.files if bridge else {}), extension: source}
        return Launch((*argv, *flag("--model", model), *wiring.args, "--print"), env, files, task.prompt)

    def complaints(self, left: Aftermath) -> Iterable[Heard]:
        return complaints(left)

    def session_in(self, event: Json) -> str:
        return text(event.get("id")) if event["type"] == "session" else ""

    def gateway_of(self, key: str) -> str:
        return "GOOGLE_GEMINI_BASE_URL" if key == KEYS["google"] else super().gateway_of(key)

    def offers(self, tool: Tool, wiring: Wiring, session: Session) -> bool:
        """It searches in the shell, unless `--tools` names its tools for that."""
        return tool.kind != "search_files" or any(tool.name in arg.split(",") for arg in wiring.args)

    def express(self, action: Action, offered: Sequence[OfferedTool]) -> NativeCall | None:
        call = super().express(action, offered)
        if call is None or action.kind != "edit":
            return call
        change = {"oldText": action.fields["old"], "newText": action.fields["new"]}
        return replace(call, input={"path": action.fields["path"], "edits": [change]})


def _session(task: Task) -> tuple[str, ...]:
    if not task.converses:
        return ("--no-session",)
    return ("--session-dir", str(task.dirs.private / "pi-sessions"), *flag("--session", task.resume))


def _provider(route: ModelRoute, model: str) -> Json:
    api = next(api for api in APIS if api in route.urls)
    entry = {
        "id": model,
        "name": model,
        "reasoning": False,
        "input": ["text"],
        "cost": dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 0),
        "contextWindow": 128_000,
        "maxTokens": 16_384,
    }
    return {"baseUrl": route.urls[api], "api": APIS[api], "apiKey": KEY_VARIABLE, "models": [entry]}
