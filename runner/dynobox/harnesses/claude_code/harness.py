"""How it is started, and how what it prints is read."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from dynobox.harnesses.base import BaseHarness, Tool, chosen_model, flag, tool_time_limit_ms
from dynobox.harnesses.claude_code import ClaudeCodeProfile, sandbox, user
from dynobox.harnesses.claude_code.complaints import complaints
from dynobox.harnesses.claude_code.inline import inline_lines
from dynobox.harnesses.claude_code.offering import OFFERING
from dynobox.harnesses.claude_code.plugins import ClaudePlugins, plugin_flags
from dynobox.harnesses.claude_code.prompt import prompt_input
from dynobox.harnesses.claude_code.reader import ClaudeReader
from dynobox.harnesses.claude_code.shipping import SHIPPING
from dynobox.harnesses.claude_code.slash import ClaudeCommands
from dynobox.harnesses.claude_code.tools import TOOLS
from dynobox.harnesses.common.hooks import claude_settings
from dynobox.harnesses.common.mcp import start_seconds
from dynobox.harnesses.stream import Json
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.channels import InlineLine
from dynobox.records.clouds import AWS, GOOGLE, Cloud
from dynobox.records.events import SPENT, Session, ToolCall, ToolResult
from dynobox.records.mcp import safe
from dynobox.records.regexes import Regex
from dynobox.records.user import Question
from dynobox.records.wiring import Launch, NpmPackage, Task, Wiring

EXIT_CODE = Regex(r"Exit code (\d{1,3})\b")
DENIED_BY_RULE = "denied by your permission settings"
# It shows the provider's message only once it gives up, which by default takes three minutes.
FEW_RETRIES = {"CLAUDE_CODE_MAX_RETRIES": "3"}
FOUNDRY = ("ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN", "AZURE_CLIENT_SECRET")
CLOUDS = (
    Cloud("Bedrock", AWS, "CLAUDE_CODE_USE_BEDROCK"),
    Cloud("Bedrock", AWS, "CLAUDE_CODE_USE_MANTLE"),
    Cloud("Vertex", GOOGLE, "CLAUDE_CODE_USE_VERTEX"),
    Cloud("Foundry", (*FOUNDRY, "AZURE_FEDERATED_TOKEN_FILE"), "CLAUDE_CODE_USE_FOUNDRY"),
    Cloud("Claude on AWS", ("ANTHROPIC_AWS_API_KEY", *AWS), "CLAUDE_CODE_USE_ANTHROPIC_AWS"),
    Cloud("Claude on Google Cloud", GOOGLE, "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD"),
)


def _mcp_servers(task: Task, wiring: Wiring) -> tuple[list[str], dict[str, str], dict[Path, str]]:
    """Arguments, variables and files that add them to those of its own configuration."""
    wait = str(int(start_seconds(task) * 1000))
    env = {"MCP_CONNECTION_NONBLOCKING": "false", "MCP_TIMEOUT": wait, "MCP_CONNECT_TIMEOUT_MS": wait}
    if not wiring.mcp_servers:
        brought = any(each.servers for each in wiring.plugins) or os.path.isfile(task.dirs.work / ".mcp.json")
        return [], env if brought else {}, {}
    servers = {
        name: {"type": "http", "url": each.url, "headers": dict(each.headers)}
        if each.url
        else {"command": each.argv[0], "args": each.argv[1:], "env": dict(each.env)}
        for name, each in wiring.mcp_servers.items()
    }
    file = task.dirs.private / "claude-mcp.json"
    permitted = [f"mcp__{safe(name)}" for name, each in wiring.mcp_servers.items() if each.permitted]
    args = ["--mcp-config", str(file), *flag("--allowedTools", ",".join(permitted))]
    return args, env, {file: json.dumps({"mcpServers": servers})}


class ClaudeCode(ClaudeCodeProfile, BaseHarness):
    executable = "claude"
    package = NpmPackage("@anthropic-ai/claude-code", "2.1.358")
    clouds = CLOUDS
    own_scratch = ("claude-*", "cc-socks")
    skill_dirs = (".claude/skills",)
    offering = OFFERING
    plugin_loader = ClaudePlugins()
    shipping = SHIPPING
    slash_commands = ClaudeCommands()
    reader = ClaudeReader
    running_totals = SPENT
    shows_subagents = True
    tools = TOOLS
    no_such_tool = re.compile("<tool_use_error>Error: No such tool available")
    no_shell = re.compile("No suitable shell found")

    def launch(self, task: Task, wiring: Wiring) -> Launch:
        prompts, user_files = user.prompt_tool(task, wiring)
        wiring = prompts + wiring
        mcp_args, env, files = _mcp_servers(task, wiring)
        files |= user_files
        argv = [*task.command, *mcp_args, "-p", "--output-format", "stream-json", "--verbose"]
        argv += [*flag("--model", chosen_model(task, wiring)), *flag("--resume", task.resume)]
        argv += flag("--allowedTools", ",".join(self.tools_for(wiring.allow)))
        if task.cell.permission_mode == "dangerous":
            argv += ["--permission-mode", "bypassPermissions"]
        env["DISABLE_AUTOUPDATER"] = "1"
        env["CLAUDE_CODE_FORWARD_SUBAGENT_TEXT"] = "1"  # or it hides the calls of a subagent's subagent
        if route := wiring.model:
            env |= {
                "ANTHROPIC_BASE_URL": route.urls["messages"],
                "ANTHROPIC_API_KEY": route.key,
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "CLAUDE_CODE_MAX_RETRIES": "0",
                "ENABLE_TOOL_SEARCH": "false",
                "BASH_DEFAULT_TIMEOUT_MS": tool_time_limit_ms(task),
                "BASH_MAX_TIMEOUT_MS": tool_time_limit_ms(task),
            }
        if not task.cell.live:
            # Each step of a script starts in the work directory, on every harness.
            env["CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR"] = "1"
        plugin_args, plugin_env, plugin_files = plugin_flags(task, wiring)
        argv, env, files = argv + plugin_args, env | plugin_env, files | plugin_files
        if wiring.hooks:
            # Plugins add up, whereas a second --settings would replace the first.
            plugin = task.dirs.private / "claude-hooks"
            files[plugin / ".claude-plugin/plugin.json"] = json.dumps({"name": "dynobox-hooks"})
            files[plugin / "hooks/hooks.json"] = json.dumps({"hooks": claude_settings(wiring.hooks)})
            argv += ["--plugin-dir", str(plugin)]
        if task.slash:
            argv.append("--replay-user-messages")  # which shows whether it was expanded
        flags, stdin = prompt_input(task.prompt)
        return Launch((*argv, *flags, *wiring.args), env, files, stdin, FEW_RETRIES)

    def complaints(self, left: Aftermath) -> Iterable[Heard]:
        return complaints(left)

    def compacted(self, task: Task, lines: Iterable[str]) -> bool:
        return any(event.get("subtype") == "compact_boundary" for event in self.events(lines))

    def classify(self, call_id: str, name: str, given: Json) -> ToolCall:
        if name == "Monitor" and "command" not in given:  # it listens to a WebSocket
            return ToolCall(call_id, "web_fetch", name, given)
        return super().classify(call_id, name, given)

    def offers(self, tool: Tool, wiring: Wiring, session: Session) -> bool:
        """It searches in the shell, unless a flag names its tools for that."""
        if tool.kind != "search_files" or session.started is None:
            return True
        return tool.name != "LSP" and tool.name in session.started.tools

    def sandbox_probe(self, task: Task, wiring: Wiring, session: Session) -> Sequence[str]:
        return sandbox.probe(task, wiring, session)

    def questions(self, lines: Iterable[str]) -> Iterable[Question]:
        return user.questions(lines)

    def inline_lines(self, task: Task, session: Session) -> Iterable[InlineLine]:
        return inline_lines(task, session)

    def read_result(self, call: ToolCall, output: str, is_error: bool) -> ToolResult:
        if not is_error:
            return ToolResult(call.id, output, outcome="ran")
        if call.kind == "shell" and (code := EXIT_CODE.match(output)):
            return ToolResult(call.id, output, True, int(code[1]), "ran")
        if output.startswith("<tool_use_error>") and DENIED_BY_RULE in output:
            return ToolResult(call.id, output, True, outcome="denied", denied_by="permission")
        return ToolResult(call.id, output, True)
