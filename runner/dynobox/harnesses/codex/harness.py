"""How it is started, and how what it prints is read."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from dynobox.harnesses.base import (
    KEY_VARIABLE,
    BaseHarness,
    Reader,
    Tool,
    chosen_model,
    fits_argument,
    flag,
)
from dynobox.harnesses.codex import CodexProfile, config, hooks, rollout, subagents
from dynobox.harnesses.codex.complaints import complaints, logging
from dynobox.harnesses.codex.offering import OFFERING
from dynobox.harnesses.codex.own_hooks import unreported
from dynobox.harnesses.codex.plugins import ENABLE, CodexPlugins
from dynobox.harnesses.codex.shipping import SHIPPING
from dynobox.harnesses.codex.slash import CodexCommands
from dynobox.harnesses.codex.subagent_calls import with_subagents
from dynobox.harnesses.codex.tools import TOOLS, WAIT_MS
from dynobox.harnesses.common import patch
from dynobox.harnesses.common.hooks import with_rules
from dynobox.harnesses.common.session import read_session
from dynobox.harnesses.stream import Json, content_text, count, integer, status_in, table, tables, text
from dynobox.logs import read_log
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.channels import TraceLine
from dynobox.records.clouds import Cloud
from dynobox.records.events import (
    SPENT,
    Closing,
    Denier,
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
from dynobox.records.turns import BlockedStop
from dynobox.records.wiring import Launch, NpmPackage, Task, Wiring

SCRIPTED_MODEL = "gpt-5.5"  # the name decides the tools, and an unknown one gets no apply_patch
EXITED = Regex(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
RUNNING = Regex(r"^Process running with session ID (\d{1,10})$", re.MULTILINE)
NEXT_CHUNK = Regex(r"\n(?=Chunk ID: \w+\nWall time: )")
STATUS = Regex(r"\bstatus:? ([45]\d\d)\b")
RECONNECTING = Regex(r"Reconnecting[^(]*\((.*)\)", re.DOTALL)
SERVER_ERROR = "currently experiencing high demand"  # its words for a 500, in place of the provider's
REJECTED_CALL = Regex(r"ERROR codex_core::tools::router")
SANDBOXED = ("exec_command", "apply_patch")
NOT_TOOLS = ("reasoning", "error", "todo_list")


class CodexReader(Reader):
    def __init__(self, harness: BaseHarness) -> None:
        super().__init__(harness)
        self.last_error: str | None = None
        self.calls: set[str] = set()
        self.done = False

    def read(self, event: Json) -> Iterator[Event]:
        if event["type"].startswith(("thread.", "turn.", "item.")):
            self.done = event["type"] == "turn.completed"
        match event["type"]:
            case "item.started" | "item.completed":
                yield from self._item(table(event.get("item")), event["type"] == "item.completed")
            case "error":
                self.last_error = text(event.get("message")) or "an unreadable error"
                if retry := RECONNECTING.fullmatch(self.last_error):
                    yield Retrying(_failure(retry[1]).provider_status, retry[1])
            case "turn.failed":
                why = text(table(event.get("error")).get("message")) or self.last_error
                self.last_error = None
                yield _failure(why or "the turn failed")
            case "turn.completed":
                self.last_error = None  # it got over them
                usage = table(event.get("usage"))
                # A turn is a model request elsewhere: one for each call, and one for the answer.
                turns, self.calls = len(self.calls) + 1, set()
                written, thought = (
                    count(usage.get("output_tokens")),
                    count(usage.get("reasoning_output_tokens")),
                )
                if thought > written:  # so this provider counts it apart
                    written += thought
                yield Usage(count(usage.get("input_tokens")), written, None, turns)

    def end(self) -> Iterator[Event]:
        if self.last_error and not self.last_error.startswith("Reconnecting"):
            yield _failure(self.last_error)
        elif self.done:
            yield Closing()

    def _item(self, item: Json, done: bool) -> Iterator[Event]:
        kind = text(item.get("type"))
        if kind == "agent_message":
            if done and text(item.get("text")):
                yield Message(item["text"])
        elif kind not in NOT_TOOLS:
            call = self._call(text(item.get("id")), kind, item)
            if call is None or not call.id or not kind:
                yield Unreadable(f"an item of type {kind or 'unknown'} cannot be read")
                return
            self.calls.add(call.id)
            yield replace(call, result=_result(call.id, item)) if done else call

    def _call(self, item_id: str, kind: str, item: Json) -> ToolCall | None:
        if kind == "command_execution":
            line = text(item.get("command"))
            return self.harness.classify(item_id, "exec_command", {"cmd": _unwrap(line)}) if line else None
        if kind == "file_change":
            changes = [(text(c.get("kind")), text(c.get("path"))) for c in tables(item.get("changes"))]
            if not changes or not all(path for _, path in changes):
                return None
            return patch.with_changes(
                ToolCall(item_id, "edit_file", "apply_patch", {"changes": item["changes"]}), changes
            )
        if kind == "mcp_tool_call":
            name = f"mcp__{text(item.get('server'))}__{text(item.get('tool'))}"
            call = self.harness.classify(item_id, name, table(item.get("arguments")))
            return call if call.mcp else None
        given = {key: value for key, value in item.items() if key not in ("id", "type", "status")}
        return self.harness.classify(item_id, text(item.get("tool")) or kind, given)


def _failure(why: str) -> Closing:
    status = status_in(why, STATUS) or (500 if SERVER_ERROR in why else None)
    return Closing(error=why, provider_status=status)


def _unwrap(line: str) -> str:
    try:
        words = shlex.split(line)
    except ValueError:
        return line
    wrapped = len(words) == 3 and PurePosixPath(words[0]).name in ("bash", "zsh", "sh")
    return words[2] if wrapped and words[1] in ("-c", "-lc") else line


def _result(item_id: str, item: Json) -> ToolResult:
    status, code = item.get("status"), integer(item.get("exit_code"))
    output = (
        text(item.get("aggregated_output"))
        or content_text(table(item.get("result")).get("content"))
        or text(table(item.get("error")).get("message"))
    )
    if status == "declined":
        return ToolResult(item_id, output, True, outcome="denied", denied_by="permission")
    code = None if code is not None and code < 0 else code
    ran = code is not None or status in ("completed", None)
    return ToolResult(item_id, output, status == "failed", code, "ran" if ran else None)


def _header(output: str) -> str:
    """What Codex says about a command, without what the command printed."""
    return output.partition("\nOutput:")[0]


def _denier(said: str) -> Denier | None:
    if "blocked by PreToolUse hook" in said[:80]:
        return "hook"
    if said.startswith("patch rejected"):
        return "sandbox" if "sandbox" in said else "permission"
    return "permission" if re.match(r"exec_command failed.*?\bRejected\(", said, re.DOTALL) else None


class Codex(CodexProfile, BaseHarness):
    executable = "codex"
    package = NpmPackage("@openai/codex", "0.177.3")
    clouds = (Cloud("Bedrock or Azure", ("AWS_BEARER_TOKEN_BEDROCK", "AZURE_OPENAI_API_KEY")),)
    needs_user_namespaces = True
    skill_dirs = (".agents/skills", ".codex/skills")
    offering = OFFERING
    shipping = SHIPPING
    plugin_loader = CodexPlugins()
    bare_denial = "the hook gave no reason, which Codex requires"
    general_subagent = "default"
    slash_commands = CodexCommands()
    reader = CodexReader
    running_totals = SPENT
    session_key = "thread_id"
    tools = TOOLS

    def launch(self, task: Task, wiring: Wiring) -> Launch:
        mcp_flags, env = config.mcp_servers(task, wiring)
        argv = [*task.command, "exec", *mcp_flags, "--json", "--skip-git-repo-check"]
        if task.cell.permission_mode == "dangerous":
            argv.append("--dangerously-bypass-approvals-and-sandbox")
        model = chosen_model(task, wiring)
        if route := wiring.model:
            model = model or SCRIPTED_MODEL
            env[KEY_VARIABLE] = route.key
            argv += config.flags(task, route, unconfined=bool(wiring.allow))
        else:
            if key := task.env.get("CODEX_API_KEY") or task.env.get("OPENAI_API_KEY"):
                env["CODEX_API_KEY"] = key  # the only one that `codex exec` reads
            argv += config.gateway_flags(task.env.get("OPENAI_BASE_URL"), keyed=bool(key))
        if wiring.plugins:
            argv += ENABLE
            env["CODEX_HOME"] = str(config.plugins_home(task))
        argv += [*config.trust_flags(task), *config.hook_flags(task, wiring)]
        inline = fits_argument(task.prompt)
        argv += [*flag("--model", model), *wiring.args, *flag("resume", task.resume)]
        argv += ["--", task.prompt if inline else "-"]
        launch = Launch(tuple(argv), env | logging(task, wiring), stdin=None if inline else task.prompt)
        return with_rules(launch, task, __file__)

    def complaints(self, left: Aftermath) -> Iterable[Heard]:
        return (*complaints(left), *unreported(left))

    def gateway_of(self, key: str) -> str:
        return "OPENAI_BASE_URL"

    def express(self, action: Action, offered: Sequence[OfferedTool]) -> NativeCall | None:
        if action.kind not in ("write", "edit"):
            return super().express(action, offered)
        tool = next((each for each in offered if each.name == "apply_patch"), None)
        if tool is None:
            return None
        change = patch.for_action(action)
        return NativeCall(tool.name, change if tool.freeform else {"input": change}, tool.namespace)

    def resume(self, played: PlayedCall, offered: Sequence[OfferedTool]) -> NativeCall | None:
        if further := subagents.resume(played, offered):
            return further
        tool = next((each for each in offered if each.name == "write_stdin"), None)
        running = RUNNING.search(_header(played.result or ""))
        if tool is None or running is None or played.call.name not in ("exec_command", "write_stdin"):
            return None
        wait = {"session_id": int(running[1]), "chars": "", "yield_time_ms": WAIT_MS}
        return NativeCall(tool.name, wait, tool.namespace)

    def read_result(self, call: ToolCall, output: str, is_error: bool) -> ToolResult:
        header = _header(output)
        if denier := _denier(header):
            return ToolResult(call.id, output, True, outcome="denied", denied_by=denier)
        if call.kind == "task":
            return subagents.read_start(call, output)
        # The answers to each wait for a command that was still running follow the first.
        chunks = NEXT_CHUNK.split(output) if RUNNING.search(header) else [output]
        printed = "".join(chunk.partition("\nOutput:\n")[2] for chunk in chunks)
        if exited := EXITED.search(_header(chunks[-1])):
            code = int(exited[1])
            shown = code if code >= 0 and call.name != "apply_patch" else None
            return ToolResult(call.id, printed, code != 0, shown, "ran")
        if RUNNING.search(header):
            return ToolResult(call.id, printed, outcome="ran")
        return ToolResult(call.id, output, is_error or call.name in ("exec_command", "apply_patch"))

    def completed(self, task: Task, session: Session) -> Session:
        """It leaves out a command that it refused, or that failed at once as if its sandbox had denied it."""
        record = rollout.read(task)
        if record is None:
            blind = task.cell.permission_mode != "dangerous"
            gap = "codex kept no record of its session, which alone shows commands that its sandbox denied"
            return replace(session, tools_gap=session.tools_gap or gap) if blind else session
        played = [each for each in record.calls if each.call.name in SANDBOXED]
        asked = read_session(self, (), task.dirs.work, played).calls
        calls = rollout.completed(session.calls, asked)
        added = {call.id for call in calls if any(call is each for each in asked)}
        more = read_session(self, (), task.dirs.work, [each for each in played if each.id in added])
        transcript = "\n".join(filter(None, (session.transcript, more.transcript)))
        whole = with_subagents(
            self, task, replace(session, calls=tuple(calls), transcript=transcript), record
        )
        delegated = [call for call in whole.calls if call.parent and call.name in SANDBOXED]
        rejected = len(REJECTED_CALL.findall(read_log(task.dirs.logs / "stderr.log")[0]))
        explained = sum(
            call.result is not None and call.result.outcome != "ran" for call in (*asked, *delegated)
        )
        doubt = next((call.doubt for call in whole.calls if call.doubt), None)
        why = session.tools_gap if rejected > explained else self.gap(whole.calls, "") or doubt
        if rollout.hides_commands(record, calls):
            why = why or "codex does not show a command that its sandbox denied to a script of `exec`"
        return replace(whole, tools_gap=why)

    def blocked_stops(self, task: Task, session: Session) -> Iterable[BlockedStop]:
        return rollout.blocked_stops(task, session.calls)

    def sandbox_probe(self, task: Task, wiring: Wiring, session: Session) -> Sequence[str]:
        failed = [c.result for c in session.calls if c.name in SANDBOXED and c.result and c.result.is_error]
        if record := rollout.read(task):
            unseen = any(each.call.name == "exec" for each in record.calls)
            suspect = record.sandboxed and (unseen or any(each.denied_by != "hook" for each in failed))
        else:
            suspect = task.cell.permission_mode != "dangerous" and any("bwrap: " in r.output for r in failed)
        return (*task.command, "sandbox", "--", "true") if suspect else ()

    def ignored_answers(self, session: Session, trace: Sequence[TraceLine]) -> Iterable[str]:
        return hooks.ignored(session.calls, trace)

    def doubt(self, call: ToolCall) -> str | None:
        waits_or_stops = call.name == "write_stdin" and not text(call.input.get("chars")).strip("\x03")
        return None if waits_or_stops else super().doubt(call)

    def offers(self, tool: Tool, wiring: Wiring, session: Session) -> bool:
        return tool.name != "view_image"  # it reads every other file in the shell

    def gap(self, calls: Sequence[ToolCall], stderr: str) -> str | None:
        if REJECTED_CALL.search(stderr):
            return "codex rejected a tool call and left it out of its stream (see stderr.log)"
        return super().gap(calls, stderr)
