"""Installs hooks as Claude Code's settings where a CLI reads those, else through the bridge."""

import json
import math
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dynobox.frozen import frozen
from dynobox.guest import program_text
from dynobox.guest.hook_format import PROBLEMS_FILE, RULES_VARIABLE
from dynobox.harnesses.base import Tool
from dynobox.harnesses.stream import Json
from dynobox.records.mcp import safe
from dynobox.records.wiring import Hook, Launch, Task, Wiring

# By script step: Claude Code's tool, and its argument for each of the step's fields.
CLAUDE_TOOLS: Mapping[str, tuple[str, Mapping[str, str]]] = {
    "shell": ("Bash", {"command": "command"}),
    "read": ("Read", {"path": "file_path"}),
    "write": ("Write", {"path": "file_path", "content": "content"}),
    "edit": (
        "Edit",
        {"path": "file_path", "old": "old_string", "new": "new_string", "everywhere": "replace_all"},
    ),
    "search": ("Grep", {"pattern": "pattern", "path": "path"}),
    "fetch": ("WebFetch", {"url": "url"}),
    "skill": ("Skill", {"name": "skill"}),
    "agent": ("Agent", {"name": "subagent_type", "prompt": "prompt"}),
}
# By kind, for tools with no step.
CLAUDE_NAMES = {"search_files": "Glob", "web_fetch": "WebFetch", "web_search": "WebSearch", "task": "Agent"}


@frozen
class Bridge:
    argv: tuple[str, ...]  # hook_bridge.py says what it reads and prints
    files: Mapping[Path, str]


def claude_settings(hooks: Iterable[Hook]) -> dict[str, list[dict[str, Any]]]:
    """The value of `hooks` in Claude Code's settings."""
    events: dict[str, list[dict[str, Any]]] = {}
    for hook in hooks:
        entry = {"type": "command", "command": shlex.join(hook.argv), "timeout": math.ceil(hook.timeout)}
        events.setdefault(hook.event, []).append({"hooks": [entry]})
    return events


def bridge(
    task: Task, wiring: Wiring, tools: Sequence[Tool], mcp_prefix: str, further: Iterable[Json] = ()
) -> Bridge | None:
    """`mcp_prefix` starts the harness's names for a server's tools, with `{}` for the server."""
    hooks = [*further, *({"event": h.event, "argv": h.argv, "timeout": h.timeout} for h in wiring.hooks)]
    if not hooks or not wiring.python:
        return None
    setup = {
        "work": str(task.dirs.work),
        "hooks": hooks,
        "problems": str(task.dirs.private / PROBLEMS_FILE),
        "tools": {tool.name: _as_claudes(tool) for tool in tools},
        "prefixes": {
            mcp_prefix.format(spelt): f"mcp__{safe(name)}__"
            for name in (*wiring.mcp_named, *wiring.mcp_servers)
            for spelt in (name, safe(name))
        },
    }
    program, settings = (task.dirs.private / name for name in ("hook_bridge.py", "hook_bridge.json"))
    return Bridge(
        (*wiring.python, str(program), str(settings)),
        {program: program_text(program.name), settings: json.dumps(setup, indent=2)},
    )


def with_rules(launch: Launch, task: Task, beside: str) -> Launch:
    """Has `dynobox trace` read answers as the CLI does whose module is `beside`."""
    file = task.dirs.private / "hook_rules.py"
    files = {**launch.files, file: program_text(file.name, beside=beside)}
    return replace(launch, env={**launch.env, RULES_VARIABLE: str(file)}, files=files)


def _as_claudes(tool: Tool) -> tuple[str, dict[str, str]]:
    stepless = {"path": "path"} if tool.kind == "search_files" else {"patch": "command"}
    name, arguments = CLAUDE_TOOLS.get(tool.action or "", (CLAUDE_NAMES.get(tool.kind, tool.name), stepless))
    return name, {own: arguments[field] for field, own in tool.args.items() if field in arguments}
