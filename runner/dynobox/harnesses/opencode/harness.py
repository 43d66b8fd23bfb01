"""How it is started, and how what it prints is read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from dynobox.harnesses.base import (
    KEY_VARIABLE,
    BaseHarness,
    Reader,
    Tool,
    chosen_model,
    flag,
    harmless,
    tool_time_limit_ms,
)
from dynobox.harnesses.opencode import KEYS, OpenCodeProfile, config
from dynobox.harnesses.opencode.complaints import complaints
from dynobox.harnesses.opencode.offering import OFFERING
from dynobox.harnesses.opencode.plugins import OpenCodePlugins
from dynobox.harnesses.opencode.shipping import SHIPPING
from dynobox.harnesses.opencode.slash import OpenCodeCommands, inline_lines
from dynobox.harnesses.stream import Json, count, integer, money, table, text
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.channels import InlineLine
from dynobox.records.events import (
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
from dynobox.records.wiring import Launch, NpmPackage, Task, Wiring

REFUSALS = ("The user rejected permission", "The user has specified a rule which prevents")
NOT_HOOKS = ("Tool execution aborted", "Invalid input for tool", "Model tried to call")


class OpenCodeReader(Reader):
    def __init__(self, harness: BaseHarness) -> None:
        super().__init__(harness)
        self.closing: Closing | None = None
        self.failure: Closing | None = None
        self.passed: set[str] | None = None  # calls that every plugin let through, if that is being watched

    def read(self, event: Json) -> Iterator[Event]:
        part = table(event.get("part"))
        match event["type"]:
            case "dynobox.watching":
                self.passed = self.passed or set()
            case "dynobox.passed" if self.passed is not None:
                self.passed.add(text(event.get("callID")))
            case "dynobox.retry":
                wait = count(event.get("waitMs")) / 1000
                yield Retrying(integer(event.get("statusCode")), text(event.get("message")), wait)
            case "step_start":
                self.closing = None
            case "text" if text(part.get("text")):
                yield Message(part["text"])
            case "tool_use":
                self.closing = None
                yield self._call(part)
            case "dynobox.subagent":
                call = self._call(part)
                parent = text(event.get("parent")) or None
                yield call if isinstance(call, Unreadable) else replace(call, parent=parent)
            case "step_finish":
                yield _usage(part)
                self.closing = _closing(text(part.get("reason")))
            case "error":
                error = table(event.get("error"))
                data = table(error.get("data"))
                why = text(data.get("message")) or text(error.get("name")) or "an unreadable error"
                self.failure = Closing(error=why, provider_status=integer(data.get("statusCode")))

    def end(self) -> Iterator[Event]:
        if closing := self.failure or self.closing:
            yield closing

    def _call(self, part: Json) -> ToolCall | Unreadable:
        state = table(part.get("state"))
        call = self.harness.checked_call(part.get("callID"), part.get("tool"), state.get("input"))
        if isinstance(call, Unreadable):
            return call
        if state.get("status") == "running":
            return call
        if state.get("status") != "completed":
            said = text(state.get("error"))
            result = self.harness.read_result(call, said, True)
            stopped = self.passed is not None and call.id not in self.passed
            if stopped and result.outcome is None and not said.startswith(NOT_HOOKS):
                result = replace(result, outcome="denied", denied_by="hook")
            return replace(call, result=result)
        code = integer(table(state.get("metadata")).get("exit")) if call.kind == "shell" else None
        return replace(call, result=ToolResult(call.id, text(state.get("output")), bool(code), code, "ran"))


def _usage(part: Json) -> Usage:
    tokens = table(part.get("tokens"))
    cache = table(tokens.get("cache"))
    return Usage(
        count(tokens.get("input")) + count(cache.get("read")) + count(cache.get("write")),
        count(tokens.get("output")) + count(tokens.get("reasoning")),
        money(part.get("cost")) or None,  # it prints 0 for a model whose price it does not know
        turns=1,
    )


def _closing(reason: str) -> Closing | None:
    """There is no closing event: the end is a step that asks for no more tools."""
    if reason in ("tool-calls", "unknown", ""):
        return None
    return Closing() if reason == "stop" else Closing(error=f"the model stopped early ({reason})")


class OpenCode(OpenCodeProfile, BaseHarness):
    executable = "opencode"
    package = NpmPackage("opencode-ai", "1.19.5", programs={"rg": NpmPackage("@vscode/ripgrep", "1.18.0")})
    provider_keys = KEYS
    own_scratch = ("opencode", ".bun-*")
    skill_dirs = (".agents/skills", ".claude/skills", ".opencode/skills")
    offering = OFFERING
    shipping = SHIPPING
    general_subagent = "general"
    plugin_loader = OpenCodePlugins()
    slash_commands = OpenCodeCommands()
    reader = OpenCodeReader
    session_key = "sessionID"
    tools = (
        Tool("bash", "shell", "shell", {"command": "command"}, {"description": "Scripted step"}),
        Tool("read", "read_file", "read", {"path": "filePath"}),
        Tool("write", "write_file", "write", {"path": "filePath", "content": "content"}),
        Tool(
            "edit",
            "edit_file",
            "edit",
            {"path": "filePath", "old": "oldString", "new": "newString", "everywhere": "replaceAll"},
        ),
        Tool("apply_patch", "edit_file", args={"patch": "patchText"}),
        Tool("grep", "search_files", "search", {"pattern": "pattern", "path": "path"}),
        Tool("glob", "search_files", args={"path": "path"}),
        Tool("webfetch", "web_fetch", "fetch", {"url": "url"}, {"format": "text"}),
        Tool("websearch", "web_search"),
        Tool("skill", "unknown", "skill", {"name": "name"}, not_found='Skill ".*" not found'),
        Tool(
            "task",
            "task",
            "agent",
            {"name": "subagent_type", "prompt": "prompt"},
            {"description": "Scripted step"},
            not_found="Unknown agent type",
        ),
        Tool("lsp", "search_files", args={"path": "filePath"}),
        Tool("execute", "unknown", hides="runs code whose calls may not be shown"),
        # `invalid` stands in for a call that it could not make.
        *harmless("invalid plan_enter plan_exit question todoread todowrite"),
    )

    def launch(self, task: Task, wiring: Wiring) -> Launch:
        argv = [*task.command, "run", "--format", "json", "--title", "dynobox"]
        # --auto answers every question with yes, and leaves `deny` rules in force.
        if task.cell.permission_mode == "dangerous" or wiring.allow or (wiring.user and wiring.user.approves):
            argv.append("--auto")
        if wiring.plugins:  # only its log tells why one did not start
            argv += ["--print-logs", "--log-level", "ERROR"]
        env = {"PWD": str(task.dirs.work), "OPENCODE_DISABLE_AUTOUPDATE": "1"}  # it trusts PWD over its cwd
        model = chosen_model(task, wiring)
        files, own_env, default_env = config.configuration(task, wiring, self.tools, model)
        if route := wiring.model:
            model = f"dynobox/{model or 'scripted'}"
            env |= {
                "OPENCODE_DISABLE_MODELS_FETCH": "1",
                "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
                "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
                "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS": tool_time_limit_ms(task),
                KEY_VARIABLE: route.key,
                "npm_config_offline": "true",
            }
        argv += flag("--command", task.slash.name if task.slash else None)
        said = task.slash.arguments if task.slash else task.prompt
        # It puts quotes round a prompt that comes as an argument.
        argv += [*flag("--model", model), *flag("--session", task.resume), *wiring.args]
        return Launch(tuple(argv), env | own_env, files, said, default_env)

    def complaints(self, left: Aftermath) -> Iterable[Heard]:
        return complaints(left)

    def inline_lines(self, task: Task, session: Session) -> Iterable[InlineLine]:
        return inline_lines(task)

    def read_result(self, call: ToolCall, output: str, is_error: bool) -> ToolResult:
        if is_error and output.startswith(REFUSALS):
            return ToolResult(call.id, output, True, outcome="denied", denied_by="permission")
        return ToolResult(call.id, output, is_error)
