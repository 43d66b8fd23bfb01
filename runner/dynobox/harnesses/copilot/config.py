"""What Copilot is started with: its model, hooks and MCP servers, all outside HOME and the work directory."""

import json
import math
import shlex
from collections.abc import Sequence
from pathlib import Path

from dynobox.guest import program_text
from dynobox.harnesses.base import Tool, tool_time_limit_ms
from dynobox.harnesses.common import hooks
from dynobox.harnesses.copilot import APIS
from dynobox.records.mcp import safe
from dynobox.records.wiring import ModelRoute, Task, Wiring

Addition = tuple[list[str], dict[Path, str]]  # arguments and files


def provider(route: ModelRoute) -> dict[str, str]:
    api = next(api for api in APIS if api in route.urls)
    return APIS[api] | {
        "COPILOT_PROVIDER_BASE_URL": route.urls[api],
        "COPILOT_PROVIDER_API_KEY": route.key,
        "COPILOT_MODEL": route.model or "scripted",
        "COPILOT_OFFLINE": "true",
    }


def hook_plugin(task: Task, wiring: Wiring, tools: Sequence[Tool]) -> Addition:
    bridge = hooks.bridge(task, wiring, tools, "{}-")
    if bridge is None:
        return [], {}
    plugin = task.dirs.private / "copilot-hooks"
    program = plugin / "copilot_hook.py"
    events = {}
    for event, own in (("PreToolUse", "preToolUse"), ("PostToolUse", "postToolUse")):
        if limits := [hook.timeout for hook in wiring.hooks if hook.event == event]:
            line = shlex.join((*wiring.python, str(program), event, *bridge.argv))
            events[own] = [{"type": "command", "bash": line, "timeoutSec": math.ceil(sum(limits))}]
    return ["--plugin-dir", str(plugin)], {
        **bridge.files,
        program: program_text("hook.py", beside=__file__),
        plugin / "plugin.json": json.dumps({"name": "dynobox-hooks"}),
        plugin / "hooks.json": json.dumps({"version": 1, "hooks": events}, indent=2),
    }


def mcp_servers(task: Task, wiring: Wiring) -> Addition:
    if not wiring.mcp_servers:
        return [], {}
    servers = {
        safe(name): {"tools": ["*"], "timeout": int(tool_time_limit_ms(task))}
        | (
            {"type": "http", "url": each.url, "headers": dict(each.headers)}
            if each.url
            else {"type": "local", "command": each.argv[0], "args": each.argv[1:], "env": dict(each.env)}
        )
        for name, each in wiring.mcp_servers.items()
    }
    file = task.dirs.private / "copilot-mcp.json"
    permitted = [f"--allow-tool={safe(name)}" for name, each in wiring.mcp_servers.items() if each.permitted]
    return ["--additional-mcp-config", f"@{file}", *permitted], {file: json.dumps({"mcpServers": servers})}
