"""How it is started, and how what it prints is read."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dynobox.guest import program_text
from dynobox.harnesses.base import BaseHarness, Reader, Tool, chosen_model, flag
from dynobox.harnesses.common.hooks import with_rules
from dynobox.harnesses.copilot import CopilotProfile, config, record
from dynobox.harnesses.copilot.complaints import complaints, log_folder
from dynobox.harnesses.copilot.offering import OFFERING
from dynobox.harnesses.copilot.plugins import CopilotPlugins, plugin_flags
from dynobox.harnesses.copilot.shipping import SHIPPING
from dynobox.harnesses.copilot.tools import TOOLS, WAIT_SECONDS
from dynobox.harnesses.stream import Json, count, integer, table, tables, text
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.clouds import Cloud
from dynobox.records.events import (
    SPENT,
    Closing,
    Event,
    Message,
    Retrying,
    Session,
    ToolCall,
    ToolResult,
    Unreadable,
    Usage,
)
from dynobox.records.regexes import Regex
from dynobox.records.script import Action, NativeCall, OfferedTool, PlayedCall
from dynobox.records.wiring import Launch, NpmPackage, Task, Wiring

BY_HOOK = ("Denied by preToolUse hook", "Permission denied by a PermissionRequest hook")
WITHHELD = "Tool result blocked"
RUNNING = Regex(r"<command with shellId: ([^\s>]+) is still running[^<]*\Z")
TRUSTING = [f"GITHUB_COPILOT_PROMPT_MODE_{each}" for each in ("REPO_HOOKS", "WORKSPACE_MCP", "EXTENSIONS")]
PROVIDER_KEYS = ("COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN")


class CopilotReader(Reader):
    def __init__(self, harness: BaseHarness) -> None:
        super().__init__(harness)
        self.calls: dict[str, ToolCall] = {}
        self.running: dict[str, ToolResult] = {}  # by shell: results that still lack an exit code
        self.refused: Retrying | None = None  # the latest model request, if it failed
        self.failure: Closing | None = None
        self.closing: Closing | None = None

    def read(self, event: Json) -> Iterator[Event]:
        data = table(event.get("data"))
        match event["type"]:
            case "assistant.message":
                self.refused = None
                if text(data.get("content")) and not (data.get("parentToolCallId") or event.get("agentId")):
                    yield Message(data["content"])
            case "tool.execution_start":
                given = data.get("arguments", {})
                given = {"input": given} if isinstance(given, str) else given
                call = self.harness.checked_call(data.get("toolCallId"), data.get("toolName"), given)
                if isinstance(call, ToolCall):
                    if server := text(data.get("mcpServerName")):
                        call = replace(call, kind="mcp", mcp=(server, text(data.get("mcpToolName"))))
                    call = self.calls[call.id] = replace(
                        call, parent=text(data.get("parentToolCallId")) or None
                    )
                yield call
            case "tool.execution_complete":
                yield from self._result(data)
            case "model.call_failure":
                self.refused = Retrying(integer(data.get("statusCode")), text(data.get("errorMessage")))
            case "assistant.turn_retry":
                yield self.refused or Retrying(None, text(data.get("reason")))
            case "session.error":
                # Its own wording may leave out what the provider said.
                last = self.refused or Retrying(None, "")
                why = "\n".join(filter(None, (text(data.get("message")), last.message)))
                status = integer(data.get("statusCode")) or last.status
                self.failure = Closing(error=why or "an unreadable error", provider_status=status)
            case "result":
                code = integer(event.get("exitCode"))
                self.closing = Closing(error=None if code == 0 else f"it ended with code {code}")
            case "dynobox.usage":
                yield from _usage(tables(list(table(data.get("modelMetrics")).values())))

    def end(self) -> Iterator[Event]:
        yield from self.running.values()
        if closing := self.failure or self.closing:
            yield closing

    def _result(self, data: Json) -> Iterator[Event]:
        call = self.calls.get(text(data.get("toolCallId")))
        if call is None:
            yield Unreadable("a tool result belongs to no call")
            return
        code = integer(table(data.get("shellExecution")).get("exitCode"))
        if data.get("success") is not True:
            error = table(data.get("error"))
            said = text(error.get("message"))
            result = ToolResult(call.id, said, True)
            refused = error.get("code") in ("denied", "rejected")
            # A hook that comes after a call can make its result a failure or a denial.
            if code is not None or (refused and (data.get("result") or said.startswith(WITHHELD))):
                result = replace(result, exit_code=code if call.kind == "shell" else None, outcome="ran")
            elif refused:
                by_hook = said.startswith(BY_HOOK)
                result = replace(result, outcome="denied", denied_by="hook" if by_hook else "permission")
            yield result
            return
        output = text(table(data.get("result")).get("content"))
        if call.kind != "shell":
            yield ToolResult(call.id, output, outcome="ran")
            if code is not None and (first := self.running.pop(text(call.input.get("shellId")), None)):
                yield replace(first, output=f"{first.output}\n{output}", is_error=code != 0, exit_code=code)
            return
        result = ToolResult(call.id, output, bool(code), code, "ran")
        if reused := self.running.pop(text(call.input.get("shellId")), None):
            yield reused
        if code is None and (running := RUNNING.search(output)) and running[1] not in self.running:
            self.running[running[1]] = result
        else:
            yield result


def _usage(models: Sequence[Json]) -> Iterator[Usage]:
    for model in models:
        used, turns = table(model.get("usage")), count(table(model.get("requests")).get("count"))
        yield Usage(count(used.get("inputTokens")), count(used.get("outputTokens")), None, turns)


class Copilot(CopilotProfile, BaseHarness):
    executable = "copilot"
    package = NpmPackage("@github/copilot", "1.0.102")
    clouds = (Cloud("the provider", PROVIDER_KEYS, "COPILOT_PROVIDER_BASE_URL"),)
    own_scratch = ("node-compile-cache", "copilot-*", "*-copilot-tool-output-*")
    skill_dirs = (".agents/skills", ".claude/skills", ".github/skills")
    offering = OFFERING
    shipping = SHIPPING
    plugin_loader = CopilotPlugins()
    reader = CopilotReader
    running_totals = (*SPENT, "turns")
    session_key = "sessionId"
    tools = TOOLS
    no_such_tool = re.compile(r"Tool '[^']*' does not exist")

    def launch(self, task: Task, wiring: Wiring) -> Launch:
        launcher, usage = (task.dirs.private / name for name in ("copilot.sh", "copilot-usage.json"))
        argv = ["/bin/sh", str(launcher), str(usage), *task.command]
        argv += ["--output-format", "json", "--usage-output-file", str(usage)]
        argv += ["--log-dir", str(log_folder(task))]
        argv += [f"--resume={task.resume}"] if task.resume else []
        env = {"COPILOT_AUTO_UPDATE": "false"}
        granted = task.cell.permission_mode == "dangerous" or not (task.cell.live or task.cell.asks)
        # Its deny rules and permissionRequest hooks come before this, as they come before a prompt.
        if granted or (wiring.user and wiring.user.approves):
            argv.append("--allow-all")
            env["COPILOT_ALLOW_ALL"] = "true"  # the flag alone skips the project's hooks and servers
        elif task.resume:  # it refuses the flag then, and has forgotten that it trusted the folder
            env |= dict.fromkeys(TRUSTING, "true")
        else:
            argv.append("--trust-folder")
        if "DYNOBOX_CALLER" in wiring.env:  # mocks tell the agent's calls from the CLI's through BASH_ENV
            if task.env.get("HOME") == str(task.dirs.home):
                argv.append("--bash-env=on")
            else:  # it would save that flag in the user's settings, so every call counts as the agent's
                argv[:0] = ["/usr/bin/env", "-u", "DYNOBOX_CALLER"]
        if wiring.model:
            env |= config.provider(wiring.model)
        else:
            argv += flag("--model", chosen_model(task, wiring))
        argv += plugin_flags(task, wiring)
        files = {launcher: program_text("launcher.sh", beside=__file__)}
        for args, more in (
            config.hook_plugin(task, wiring, self.tools),
            config.mcp_servers(task, wiring),
        ):
            argv += args
            files |= more
        return with_rules(Launch((*argv, *wiring.args), env, files, task.prompt), task, __file__)

    def complaints(self, left: Aftermath) -> Iterable[Heard]:
        return complaints(left)

    def compacted(self, task: Task, lines: Iterable[str]) -> bool:
        return record.compacted(task)

    def offers(self, tool: Tool, wiring: Wiring, session: Session) -> bool:
        return not (wiring.model and tool.kind in ("web_fetch", "web_search"))  # it is offline then

    def prelude(self, action: Action, offered: Sequence[OfferedTool]) -> Sequence[NativeCall]:
        """`create` makes no folders."""
        if action.kind != "write" or os.path.isdir(folder := os.path.dirname(action.fields["path"])):
            return ()
        call = self._shell(f"mkdir -p {shlex.quote(folder)}", offered)
        return (call,) if call else ()

    def resume(self, played: PlayedCall, offered: Sequence[OfferedTool]) -> NativeCall | None:
        name, given, said = played.call.name, table(played.call.input), played.result or ""
        if name in ("bash", "read_bash") and (running := RUNNING.search(said)):
            return NativeCall("read_bash", {"shellId": running[1], "delay": WAIT_SECONDS})
        if name == "create" and said.startswith(f"Path {given.get('path')} already exists"):
            content, path = (shlex.quote(text(given.get(key))) for key in ("file_text", "path"))
            return self._shell(f"printf %s {content} > {path}", offered)
        return None

    def _shell(self, command: str, offered: Sequence[OfferedTool]) -> NativeCall | None:
        return self.express(Action("shell", {"command": command}), offered)
