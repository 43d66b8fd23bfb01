"""How it is started, and how what it prints is read."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dynobox.harnesses.base import BaseHarness, chosen_model, flag, tool_time_limit_ms
from dynobox.harnesses.common.blocks import BlockReader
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
from dynobox.harnesses.qwen import QwenProfile
from dynobox.harnesses.qwen.complaints import LOGGING, complaints
from dynobox.harnesses.qwen.offering import OFFERING
from dynobox.harnesses.qwen.plugins import QwenExtensions, qwen_home
from dynobox.harnesses.qwen.shipping import SHIPPING
from dynobox.harnesses.qwen.slash import QwenCommands
from dynobox.harnesses.qwen.tools import TOOLS
from dynobox.harnesses.stream import Json, content_text, count, status_in, table, tables, text
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.channels import InlineLine
from dynobox.records.clouds import Cloud
from dynobox.records.events import SPENT, Closing, Event, Session, ToolCall, ToolResult, Unreadable, Usage
from dynobox.records.regexes import Regex
from dynobox.records.script import Action, NativeCall, OfferedTool
from dynobox.records.wiring import Launch, NpmPackage, Task, Wiring

HOOK_EVENTS = {event: (event,) for event in ("PreToolUse", "PostToolUse", "PostToolUseFailure")}
REFUSAL = Regex(r'Qwen Code requires permission to use|This "[^"]+" invocation was denied by permission')
ENDING = Regex(r"\nExit Code: (\d{1,3}|\(none\))\nSignal: (.*)\nProcess Group PGID: ")
# With nobody to ask, it hides each of these tools unless some rule allows a use of it. These allow nothing.
OFFER_ALL = "run_shell_command(/dev/null/x),monitor(/dev/null/x),write_file(//dev/null/x),edit(//dev/null/x)"
API_ERROR = "[API Error: "
STATUS = Regex(r"(?:API Error: |^)([45]\d\d)\b")


class QwenReader(BlockReader):
    quoted = ""  # an answer of the model's that reads like an error, but is no word from the provider

    def read(self, event: Json) -> Iterator[Event]:
        match event["type"]:
            case "assistant":
                yield from self._assistant(event)
                message = table(event.get("message"))
                said, paid = content_text(message.get("content")), table(message.get("usage"))
                self.quoted = said if API_ERROR in said and count(paid.get("output_tokens")) else ""
            case "user":
                yield from self._user(event)
            case "dynobox.failed":
                yield read_failure(event)
            case "result" if not event.get("parent_tool_use_id"):
                usage = table(event.get("usage"))
                read, total = count(usage.get("input_tokens")), count(usage.get("total_tokens"))
                written = max(count(usage.get("output_tokens")), total - read)  # reasoning may be only there
                yield Usage(read, written, None, count(event.get("num_turns")))
                closing = _closing(event)
                mistaken = closing.error and closing.error in self.quoted
                yield Closing(error="its model answered with the text of an error") if mistaken else closing

    def _user(self, event: Json) -> Iterator[Event]:
        for block in tables(table(event.get("message")).get("content")):
            if block.get("type") != "tool_result":
                continue
            if call := self.calls.get(text(block.get("tool_use_id"))):
                output = content_text(block.get("content"))
                yield self.harness.read_result(call, output, block.get("is_error") is True)
            else:
                yield Unreadable("a tool result belongs to no call")


def _closing(event: Json) -> Closing:
    said = text(event.get("result"))
    if (
        event.get("is_error") is False
        and event.get("subtype") == "success"
        and not said.startswith(API_ERROR)
    ):
        return Closing(said or None)
    why = text(table(event.get("error")).get("message")) or said or "an unreadable result"
    return Closing(error=why, provider_status=status_in(why, STATUS))


class Qwen(QwenProfile, BaseHarness):
    executable = "qwen"
    package = NpmPackage("@qwen-code/qwen-code", "0.24.4")
    clouds = (Cloud("Google or Anthropic", ("GOOGLE_API_KEY", "ANTHROPIC_API_KEY")),)
    own_scratch = ("qwen-*", "node-compile-cache")
    skill_dirs = (".agents/skills", ".qwen/skills")
    offering = OFFERING
    shipping = SHIPPING
    plugin_loader = QwenExtensions()
    slash_commands = QwenCommands()
    reader = QwenReader
    compact_command = "/compress"
    running_totals = SPENT
    tools = TOOLS
    no_such_tool = re.compile(r'Tool "[^"]*" not found')

    def launch(self, task: Task, wiring: Wiring) -> Launch:
        model = chosen_model(task, wiring) or ("scripted" if wiring.model else None)
        argv = [*task.command, "--output-format", "stream-json", *flag("--model", model)]
        argv += flag("--resume", task.resume)
        if grants_all(task, wiring):
            argv += ["--approval-mode", "yolo"]
        hooks, files = hook_settings(task, wiring, self.tools, "mcp__{}__", HOOK_EVENTS)
        wait = {"discoveryTimeoutMs": int(start_seconds(task) * 1000), "alwaysLoadTools": True}
        # A prompt on stdin would give commands a terminal, which one given as an argument does not.
        shell: dict[str, Any] = {"enableInteractiveShell": False}
        tools: dict[str, Any] = {"shell": shell}
        settings: dict[str, Any] = {"hooks": hooks, "mcpServers": mcp_settings(wiring, wait), "tools": tools}
        if task.cell.asks:
            argv.append(f"--allowed-tools={OFFER_ALL}")
            tools["approvalMode"] = "default"  # left to itself, it has a model decide
        file = task.dirs.private / "qwen.json"
        env = {"QWEN_CODE_SYSTEM_DEFAULTS_PATH": str(file), "QWEN_CODE_NO_RELAUNCH": "true", **LOGGING}
        if wiring.plugins:
            env["QWEN_HOME"] = str(qwen_home(task))
        if route := wiring.model:
            argv += ["--auth-type", "openai"]
            env |= {"OPENAI_BASE_URL": route.urls["chat"], "OPENAI_API_KEY": route.key}
            shell["defaultTimeoutMs"] = int(tool_time_limit_ms(task))
            settings |= {**QUIET, "general": {"enableAutoUpdate": False, "preventSystemSleep": False}}
        elif task.env.get("OPENAI_API_KEY") and not self.cloud_for("", task.env):
            # It infers this only if OPENAI_MODEL is set too. The user's own settings outrank it.
            settings["security"] = {"auth": {"selectedType": "openai"}}
        if not task.cell.live:
            tools["toolSearch"] = {"threshold": 100}  # offers every tool up front
            # The tools of a plugin's or project's servers come too late for that.
            if any(each.servers for each in wiring.plugins) or (wiring.project and wiring.mcp_named):
                tools["toolSearch"] = {"enabled": False}
            # These start conversations of their own with the model.
            off = ("enableManagedAutoMemory", "enableManagedAutoDream", "enableAutoSkill")
            settings["memory"] = dict.fromkeys(off, False)
        launch = Launch(
            (*argv, *wiring.args), env, {**files, file: json.dumps(settings, indent=2)}, task.prompt
        )
        launch = with_rules(launch, task, __file__)
        main = r"/qwen-code/cli\.js$"
        return with_preload(launch, task, main, fail_fast=wiring.model is not None, stops_reading_early=True)

    def complaints(self, left: Aftermath) -> Iterable[Heard]:
        return complaints(left)

    def compacted(self, task: Task, lines: Iterable[str]) -> bool:
        return any(text(each.get("result")).startswith("Context compressed") for each in self.events(lines))

    def prelude(self, action: Action, offered: Sequence[OfferedTool]) -> Sequence[NativeCall]:
        """It refuses to change a file that the agent has not read."""
        if action.kind not in ("edit", "write") or not os.path.isfile(path := action.fields["path"]):
            return ()
        call = self.express(Action("read", {"path": path}), offered)
        return (call,) if call else ()

    def classify(self, call_id: str, name: str, given: Json) -> ToolCall:
        if name == "tool_call" and text(given.get("name")):  # how a deferred tool is called
            name, given = given["name"], table(given.get("arguments"))
        return super().classify(call_id, name, given)

    def inline_lines(self, task: Task, session: Session) -> Iterable[InlineLine]:
        return braced_commands(task, session, ".qwen")

    def read_result(self, call: ToolCall, output: str, is_error: bool) -> ToolResult:
        if call.kind == "shell" and (endings := ENDING.findall(output)):
            code = int(endings[-1][0]) if endings[-1][0].isdigit() else None
            return ToolResult(call.id, output, is_error or bool(code), code, "ran")
        if is_error and output.startswith(BLOCKED):
            return ToolResult(call.id, output, True, outcome="denied", denied_by="hook")
        if is_error and REFUSAL.match(output):
            return ToolResult(call.id, output, True, outcome="denied", denied_by="permission")
        return ToolResult(call.id, output, is_error)
