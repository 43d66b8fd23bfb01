"""How it is started, and how what it prints is read."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from dynobox.guest import program_text
from dynobox.guest.hook_format import RULES_VARIABLE
from dynobox.harnesses.base import BaseHarness, Reader, chosen_model, flag
from dynobox.harnesses.common.guest.settings_hook import BLOCKED
from dynobox.harnesses.common.hooks import with_rules
from dynobox.harnesses.common.inline import braced_commands
from dynobox.harnesses.common.mcp import start_seconds
from dynobox.harnesses.common.settings import (
    QUIET,
    grants_all,
    hook_settings,
    mcp_settings,
    read_failure,
    with_preload,
)
from dynobox.harnesses.gemini import GeminiProfile, subagents
from dynobox.harnesses.gemini.complaints import LOG_VARIABLE, complaints, log_file
from dynobox.harnesses.gemini.offering import OFFERING
from dynobox.harnesses.gemini.permissions import asking
from dynobox.harnesses.gemini.plugins import GeminiExtensions
from dynobox.harnesses.gemini.shipping import SHIPPING
from dynobox.harnesses.gemini.slash import GeminiCommands
from dynobox.harnesses.gemini.tools import TOOLS
from dynobox.harnesses.stream import Json, count, status_in, table, text
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.channels import InlineLine
from dynobox.records.clouds import GOOGLE, Cloud
from dynobox.records.events import Closing, Event, Message, Session, ToolCall, ToolResult, Unreadable, Usage
from dynobox.records.regexes import Regex
from dynobox.records.script import NativeCall, OfferedTool
from dynobox.records.wiring import Launch, NpmPackage, Task, Wiring

SCRIPTED_NAME = "gemini-2.5-pro"  # with no name, it first asks a small model to choose one
HOOK_EVENTS = {"PreToolUse": ("BeforeTool",), "PostToolUse": ("AfterTool",)}
STOPPED = "Agent execution stopped by hook: "
BY_HOOK = (BLOCKED, STOPPED, "Tool parameter modification by hook failed validation")
WITHHELD = ("Tool result blocked: ", STOPPED)  # shown in place of the result of a call that ran
REWRITTEN = "\n\n[System] Tool input parameters were modified by a hook"  # only the model is told
REFUSAL = Regex(r'Tool execution (denied by policy|for ".*" (denied by policy|requires user confirm))')
# The last lines of what the model is told of a command that ended. An exit code of 0 is left out.
ENDING = Regex(
    r"(?:\nExit Code: (?P<code>\d{1,3}))?(?P<signal>\nSignal: \w+)?(?:\nBackground PIDs: [\d, ]+)?"
    r"\nProcess Group PGID: \d+(?=\n</untrusted_context>|\n\n|\Z)"
)
STATUS = Regex(r'(?:"code\\*": ?|[Ss]tatus:? )([45]\d\d)\b')
START = 'node "$1/gemini-home.cjs" && export GEMINI_CLI_HOME="$1/gemini-home" && shift && exec "$@"'


class GeminiReader(Reader):
    def __init__(self, harness: BaseHarness) -> None:
        super().__init__(harness)
        self.calls: dict[str, ToolCall] = {}
        self.said: list[str] = []
        self.trouble: str | None = None
        self.turns = 0
        self.answering = False  # the last event was part of a model's reply

    def read(self, event: Json) -> Iterator[Event]:
        kind = event["type"]
        speaks = kind == "message" and event.get("role") == "assistant"
        answering = speaks or kind == "tool_use"
        self.turns += answering and not self.answering
        self.answering = answering
        if speaks:
            self.said.append(text(event.get("content")))
            return
        yield from self.end()
        match kind:
            case "tool_use":
                name, own_id = text(event.get("tool_name")), text(event.get("tool_id"))
                call = self.harness.checked_call(
                    own_id.removeprefix(f"{name}__"), name, event.get("parameters")
                )
                if isinstance(call, ToolCall):
                    self.calls[own_id] = call
                yield call
            case "tool_result":
                yield self._result(event)
            case "error" if event.get("severity") != "warning" or "Loop detected" in text(
                event.get("message")
            ):
                self.trouble = text(event.get("message")) or "an unreadable error"
            case "dynobox.failed":
                yield read_failure(event)
            case "result":
                stats = table(event.get("stats"))
                read, total = count(stats.get("input_tokens")), count(stats.get("total_tokens"))
                # Thinking is billed as output, and shows only in the total.
                yield Usage(read, max(count(stats.get("output_tokens")), total - read), None, self.turns)
                yield self._closing(event)

    def end(self) -> Iterator[Event]:
        said, self.said = "".join(self.said), []
        if said:
            yield Message(said)

    def _result(self, event: Json) -> ToolResult | Unreadable:
        call = self.calls.get(text(event.get("tool_id")))
        if call is None:
            return Unreadable("a tool result belongs to no call")
        if event.get("status") == "success":  # even for a command that failed
            return ToolResult(call.id, text(event.get("output")), outcome="ran")
        shown = text(event.get("output"))
        said = text(table(event.get("error")).get("message")) or shown
        if shown in (start + said for start in WITHHELD):
            return ToolResult(call.id, shown, True, outcome="ran")
        return self.harness.read_result(call, said, True)

    def _closing(self, event: Json) -> Closing:
        if event.get("status") == "success" and not self.trouble:
            return Closing()
        why = text(table(event.get("error")).get("message")) or self.trouble or "an unreadable result"
        return Closing(error=why, provider_status=status_in(why, STATUS))


class Gemini(GeminiProfile, BaseHarness):
    executable = "gemini"
    package = NpmPackage("@google/gemini-cli", "0.72.0")
    clouds = (Cloud("Vertex", (*GOOGLE, "GOOGLE_API_KEY"), "GOOGLE_GENAI_USE_VERTEXAI"),)
    own_scratch = ("gemini-*",)
    skill_dirs = (".agents/skills", ".gemini/skills")
    offering = OFFERING
    shipping = SHIPPING
    general_subagent = "generalist"
    plugin_loader = GeminiExtensions()
    slash_commands = GeminiCommands()
    reader = GeminiReader
    tools = TOOLS
    no_such_tool = re.compile(r'Tool "[^"]*" not found')

    def launch(self, task: Task, wiring: Wiring) -> Launch:
        model = chosen_model(task, wiring) or (SCRIPTED_NAME if wiring.model else None)
        argv = [*task.command, "--output-format", "stream-json", *flag("--model", model)]
        argv += flag("--resume", task.resume)
        if grants_all(task, wiring):
            argv += ["--approval-mode", "yolo"]
        env = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
        env[LOG_VARIABLE] = str(log_file(task))
        hooks, files = hook_settings(task, wiring, self.tools, "mcp_{}_", HOOK_EVENTS)
        files |= subagents.acceptance(task)
        policy, policy_files = asking(task)
        argv += policy
        files |= policy_files
        servers = mcp_settings(wiring, {"timeout": int(start_seconds(task) * 1000)})
        # With GITHUB_SHA set, it hides from commands and hooks each variable that is not listed.
        shown = sorted({"DYNOBOX_TRACE", RULES_VARIABLE, *wiring.env})
        security: dict[str, Any] = {"environmentVariableRedaction": {"allowed": shown}}
        settings: dict[str, Any] = {"hooks": hooks, "mcpServers": servers, "security": security}
        if route := wiring.model:
            env |= {"GOOGLE_GEMINI_BASE_URL": route.urls["gemini"], "GEMINI_API_KEY": route.key}
            security["auth"] = {"selectedType": "gemini-api-key"}
            settings |= {
                **QUIET,
                "general": {
                    "enableAutoUpdate": False,
                    "enableAutoUpdateNotification": False,
                    "maxAttempts": 1,
                },
                "tools": {"shell": {"inactivityTimeout": math.ceil(task.timeout) + 60}},
            }
        elif self._keyed_gateway(task):
            security["auth"] = {"selectedType": "gemini-api-key"}
        if not task.cell.live:
            settings["model"] = {"disableLoopDetection": True}  # a script may repeat a step
        launch = with_preload(
            Launch((*argv, *wiring.args), env, files, task.prompt), task, r"/gemini(\.js)?$"
        )
        launch = with_rules(launch, task, __file__)
        wired = "auth" in security or hooks or servers or wiring.env or wiring.plugins
        return _with_user_settings(launch, task, settings) if wired else launch

    def complaints(self, left: Aftermath) -> Iterable[Heard]:
        return complaints(left)

    def _keyed_gateway(self, task: Task) -> bool:
        """Left to choose, it takes a base URL for a kind of login that it then refuses."""
        keyed = task.env.get("GEMINI_API_KEY") and task.env.get("GOOGLE_GEMINI_BASE_URL")
        fresh = task.env.get("HOME") == str(task.dirs.home)  # the user's own has a choice of its own
        return bool(keyed) and fresh and self.cloud_for("", task.env) is None

    def gateway_of(self, key: str) -> str:
        return "GOOGLE_GEMINI_BASE_URL"

    def inline_lines(self, task: Task, session: Session) -> Iterable[InlineLine]:
        return braced_commands(task, session, ".gemini")

    def hand_back(self, text: str, offered: Sequence[OfferedTool]) -> NativeCall | None:
        return subagents.hand_back(text, offered)

    def mcp_tool(self, name: str) -> tuple[str, str] | None:
        server, _, tool = name.removeprefix("mcp_").partition("_")
        return (server, tool) if name.startswith("mcp_") and server and tool else None

    def read_result(self, call: ToolCall, output: str, is_error: bool) -> ToolResult:
        if is_error and output.startswith(BY_HOOK):
            return ToolResult(call.id, output, True, outcome="denied", denied_by="hook")
        if is_error and REFUSAL.match(output):
            return ToolResult(call.id, output, True, outcome="denied", denied_by="permission")
        if is_error:
            return ToolResult(call.id, output, True)
        endings = list(ENDING.finditer(output)) if call.kind == "shell" else []
        rewritten = REWRITTEN in output
        if not endings or endings[-1]["signal"]:
            return ToolResult(call.id, output, bool(endings), outcome="ran", rewritten=rewritten)
        code = int(endings[-1]["code"] or 0)
        return ToolResult(call.id, output, code != 0, code, "ran", rewritten=rewritten)


def _with_user_settings(launch: Launch, task: Task, settings: Json) -> Launch:
    """Gemini CLI takes a further settings file only from root, so ours go into a mirror of HOME."""
    private = task.dirs.private
    files = {
        private / "gemini-home.cjs": program_text("home.cjs", beside=__file__),
        private / "gemini.json": json.dumps(settings, indent=2),
    }
    argv = ("/bin/sh", "-c", START, "gemini", str(private), *launch.argv)
    return replace(launch, argv=argv, files={**launch.files, **files})
