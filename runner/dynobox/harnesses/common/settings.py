"""What Gemini CLI and its fork Qwen Code share: the form of their settings, and a preloaded module."""

import json
import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dynobox.guest import program_text
from dynobox.harnesses.base import Tool
from dynobox.harnesses.common import hooks
from dynobox.harnesses.common.children import children_file, watching
from dynobox.harnesses.common.plugins.json_files import json_file, server_line, without_comments
from dynobox.harnesses.common.slash import grants_lines
from dynobox.harnesses.stream import Json, integer, table, text
from dynobox.records.events import Closing, Retrying
from dynobox.records.wiring import Launch, Task, Wiring

QUIET: Json = {"privacy": {"usageStatisticsEnabled": False}, "telemetry": {"enabled": False}}


def hook_settings(
    task: Task, wiring: Wiring, tools: Sequence[Tool], mcp_prefix: str, events: Mapping[str, Sequence[str]]
) -> tuple[dict[str, Any], dict[Path, str]]:
    """The value of `hooks`, and its files. `events` has the CLI's own names for Claude Code's events."""
    bridge = hooks.bridge(task, wiring, tools, mcp_prefix)
    if bridge is None:
        return {}, {}
    program, stream = task.dirs.private / "settings_hook.py", task.dirs.logs / "stream.jsonl"
    settings: dict[str, Any] = {}
    guarded = any(hook.event == "PreToolUse" for hook in wiring.hooks)
    for event, names in {**events, "SessionStart": ("SessionStart",)}.items():
        seconds = sum(hook.timeout for hook in wiring.hooks if hook.event == event)
        # What a hook adds before a call is handed over after it.
        if seconds or (guarded and event != "SessionStart"):
            command = shlex.join((*wiring.python, str(program), event, str(stream), *bridge.argv))
            entry = {"type": "command", "command": command, "timeout": math.ceil(seconds + 10) * 1000}
            settings |= {name: [{"hooks": [entry]}] for name in names}
    return settings, {**bridge.files, program: program_text(program.name, beside=__file__)}


def mcp_settings(wiring: Wiring, more: Json) -> dict[str, Any]:
    """The value of `mcpServers`, with `more` in each."""
    servers: dict[str, Any] = {}
    for name, each in wiring.mcp_servers.items():
        if each.url:
            servers[name] = {"httpUrl": each.url, "headers": dict(each.headers)}
        else:
            servers[name] = {"command": each.argv[0], "args": each.argv[1:], "env": dict(each.env)}
        servers[name] |= {"trust": each.permitted, **more}
    return servers


def grants_all(task: Task, wiring: Wiring) -> bool:
    """With nobody to ask, these CLIs hide a server or its tools, also from a script that only lists them."""
    lists = bool(wiring.mcp_named) and not (task.cell.live or task.cell.asks)
    return task.cell.permission_mode == "dangerous" or bool(wiring.allow) or grants_lines(task) or lists


def project_server(task: Task, name: str, *files: str) -> str:
    """Its command line, from the first of these files in the work directory that has it."""
    every = (json_file(task.dirs.work / each, mark_ok=True, plain=without_comments)[0] for each in files)
    lines = (server_line(table(table(each.get("mcpServers")).get(name))) for each in every)
    return next(filter(None, lines), "")


def with_preload(
    launch: Launch, task: Task, main: str, *, fail_fast: bool = False, stops_reading_early: bool = False
) -> Launch:
    """`main` is a JavaScript pattern for the path of the CLI's own program, behind any launcher."""
    module = task.dirs.private / "preload.cjs"
    option = f"--require {json.dumps(str(module), ensure_ascii=False)}"
    setup = {"main": main, "option": option, "failFast": fail_fast, "stopsReadingEarly": stops_reading_early}
    setup["children"] = str(children_file(task))
    source = watching(program_text(module.name, beside=__file__, setup=setup))
    return replace(launch, files={**launch.files, module: source}, node_option=option)


def read_failure(event: Json) -> Closing | Retrying:
    status, why = integer(event.get("status")), text(event.get("message"))
    return Closing(error=why, provider_status=status) if event.get("final") else Retrying(status, why)
