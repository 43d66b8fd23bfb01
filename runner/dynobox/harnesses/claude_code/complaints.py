"""What Claude Code reports of hooks and MCP servers. Its stream has a part, and its own records the rest."""

import re
from collections.abc import Iterator
from pathlib import Path

from dynobox.guest.hook_format import json_object
from dynobox.harnesses.claude_code.config import config_folder
from dynobox.harnesses.claude_code.tools import TOOLS
from dynobox.harnesses.common.inline import home
from dynobox.harnesses.common.lost_servers import lost_servers
from dynobox.harnesses.common.plugins.hook_slips import bad_patterns, hook_slips
from dynobox.harnesses.common.plugins.json_files import json_file, server_line
from dynobox.harnesses.stream import Json, integer, json_lines, table, tables, text
from dynobox.logs import MAX_OUTPUT_BYTES, read_log
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.complaints import FailedServer, HookRun, LostServer, ToollessServer, stop_loop
from dynobox.records.events import Unreadable
from dynobox.records.mcp import safe
from dynobox.records.regexes import Regex
from dynobox.records.wiring import Task

_SESSION = Regex(r"[\w-]+")
_REFUSED = Regex(r"(\w+)(?::\S+)? hook error: \[(.*?)\]: (.*)", re.DOTALL)
_BLOCKED = Regex(r"\[(.*?)\]: (.*)", re.DOTALL)
_NO_VERDICT = "JSON validation failed"  # all that it says of a `prompt` hook
_UNNAMED = '"stdio"'  # in its log, in place of a program that it does not know
_CONNECTED = "Connection established with capabilities: "
_LOST = "(MCP error -32000: )?Connection closed"
_BESIDE_TOOLS = {"hasResources": "resources", "hasPrompts": "prompts"}
_CRASHED = "Failed with non-blocking status code: "


def complaints(left: Aftermath) -> Iterator[Heard]:
    events = [table(each) for each in json_lines(left.lines)]
    starts = [each for each in events if each.get("subtype") == "init"]
    for start in starts:
        for server in tables(start.get("mcp_servers")):
            if server.get("status") in ("failed", "pending", "connected"):
                yield from _server(left, start, server)
    yield from map(LostServer, lost_servers(left, _LOST))
    if any(each.get("key") == "stop-hook-block-cap" for each in events):
        yield stop_loop("it blocked so many times in a row that Claude Code overrode it")
    for call in left.session.calls:
        if call.result and call.result.denied_by == "hook" and (found := _REFUSED.match(call.result.output)):
            yield HookRun(found[1], found[2], 2, found[3])
    if left.session.started:
        yield from hook_slips(
            left.wiring.hook_files, {*left.session.started.tools, *(each.name for each in TOOLS)}
        )
    yield from bad_patterns(left.wiring.hook_files)
    yield from _hooks(left.task, {text(each.get("session_id")) for each in starts})


def _hooks(task: Task, sessions: set[str]) -> Iterator[HookRun | Unreadable]:
    """Its stream names no hook's command, and has most events only with a flag that older releases refuse."""
    projects = config_folder(task) / "projects"
    patterns = ("*/{}.jsonl", "*/{}/subagents/*.jsonl")
    ids = sorted(filter(_SESSION.fullmatch, sessions))
    files = [file for each in ids for pattern in patterns for file in projects.glob(pattern.format(each))]
    if not files:
        yield Unreadable("Claude Code kept no record of its session, which alone shows hooks that failed")
    for file in files:
        lines, cut = read_log(file, MAX_OUTPUT_BYTES)
        if cut:
            yield Unreadable("Claude Code's record of its session could not be read whole")
        for line in lines.split("\n"):
            if '"hook_' in line and (run := _hook(table(json_object(line).get("attachment")))):
                yield run


def _hook(note: Json) -> HookRun | None:
    event, command = text(note.get("hookEvent")), text(note.get("command"))
    match note.get("type"):
        case "hook_cancelled" if note.get("timedOut") is True:
            return HookRun(event, command, timed_out=True)
        case "hook_non_blocking_error":
            said, code = text(note.get("stderr")), integer(note.get("exitCode"))
            if code and said.startswith(_CRASHED):
                return HookRun(
                    event, command, code, said.removeprefix(_CRASHED).removeprefix("No stderr output")
                )
            problem = said.partition("\n\n")[0] or "it failed"
            return HookRun(event, command, code, problem=problem, by_model=said == _NO_VERDICT)
        case "hook_error_during_execution":
            return HookRun(event, command, problem=text(note.get("content")) or "it failed")
        case "hook_blocking_error":
            found = _BLOCKED.match(text(table(note.get("blockingError")).get("blockingError")))
            return HookRun(event, found[1], 2, found[2]) if found else None
    return None


def _server(left: Aftermath, start: Json, server: Json) -> Iterator[FailedServer | ToollessServer]:
    name, failed = text(server.get("name")), server.get("status") == "failed"
    why = stderr = ""
    has: Json = {}
    for file in _server_logs(left.task, text(start.get("cwd")), name):
        for line in map(json_object, read_log(file)[0].split("\n")):
            said = text(line.get("error"))
            if (note := text(line.get("debug"))).startswith(_CONNECTED):
                has = json_object(note.removeprefix(_CONNECTED))
            elif said.startswith("Server stderr: "):
                stderr = said.removeprefix("Server stderr: ")
            elif said.startswith("Connection failed") and server.get("status") != "connected":
                why, failed = said.partition(": ")[2] or said, True
            elif said.startswith("Failed to fetch tools") and not _has_tools(start, name):
                why, failed = said, True
    if failed:
        why = why or text(server.get("error"))
        if _UNNAMED in why and (program := _line_of(left, name).partition(" ")[0]):
            why = why.replace(_UNNAMED, f'"{program}"')
        yield FailedServer(name, why, stderr)
    elif has.get("hasTools") is False:
        yield ToollessServer(name, tuple(word for key, word in _BESIDE_TOOLS.items() if has.get(key) is True))


def _line_of(left: Aftermath, name: str) -> str:
    brought = (each.server_lines[name] for each in left.wiring.plugins if name in each.server_lines)
    own = table(json_file(left.task.dirs.work / ".mcp.json", mark_ok=True)[0].get("mcpServers"))
    return next(brought, "") or server_line(table(own.get(name)))


def _has_tools(start: Json, name: str) -> bool:
    """It may have asked again."""
    prefix, tools = f"mcp__{safe(name)}__", start.get("tools")
    return isinstance(tools, list) and any(text(each).startswith(prefix) for each in tools)


def _server_logs(task: Task, cwd: str, name: str) -> list[Path]:
    caches = (Path(task.env.get("XDG_CACHE_HOME") or home(task) / ".cache"), home(task) / "Library/Caches")
    folder, server = (re.sub(r"[^A-Za-z0-9]", "-", each) for each in (cwd, name))
    pattern = f"claude-cli-nodejs/{folder[:200]}*/mcp-logs-{server[:200]}/*"
    return sorted(file for cache in caches for file in cache.glob(pattern))
