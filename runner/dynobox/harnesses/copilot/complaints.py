"""What Copilot reports: of MCP servers and skills in its stream, and of hooks in its log."""

import re
from collections.abc import Iterator
from pathlib import Path

from dynobox.harnesses.common.lost_servers import lost_servers
from dynobox.harnesses.common.plugins.hook_slips import hook_slips
from dynobox.harnesses.stream import json_lines, table, tables, text
from dynobox.logs import read_log
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.complaints import LEFT_OUT, Complaint, FailedServer, HookRun, LostServer
from dynobox.records.events import Unreadable
from dynobox.records.regexes import Regex
from dynobox.records.wiring import Task

_ENTRY = Regex(r"^\d{4}-\d\d-\d\dT\S+ \[[A-Z]+\] ", re.MULTILINE)
_HOOK = Regex(
    r'\[rust:hooks\] (?:Error in )?(?:(?P<event>\w+) hook|Hook) from "(?P<file>.*?)"[^\n]*?'
    r"Hook command (?:failed with code (?P<code>\d{1,3})(?:\nStderr: (?P<stderr>.*))?"
    r"|timed out[^:\n]*: (?P<slow>.*))",
    re.DOTALL,
)
_LEFT_OUT = Regex(
    r"(?:\[[^\]\n]*\] )*((?:Invalid|Failed to (?:load|parse|read)) [^\n\"']*\bhooks?\b.*"
    r"|.* hook will be skipped)"
)
_EVENTS = (
    *("preToolUse", "postToolUse", "postToolUseFailure", "permissionRequest", "sessionStart", "sessionEnd"),
    *("userPromptSubmitted", "userPromptTransformed", "agentStop", "subagentStart", "subagentStop"),
    *("preCompact", "notification", "errorOccurred", "ErrorOccurred"),
)
_LOST = r"MCP server '.*': MCP request failed: MCP transport closed.*"
_STDERR = Regex(r"\nServer stderr[^\n]*\n")


def log_folder(task: Task) -> Path:
    return task.dirs.private / "copilot-logs"


def complaints(left: Aftermath) -> Iterator[Heard]:
    yield from hook_slips(left.wiring.hook_files, own_events=_EVENTS)  # each tool has two names there
    for event in map(table, json_lines(left.lines)):
        data = table(event.get("data"))
        if event.get("type") in ("session.mcp_server_status_changed", "session.mcp_servers_loaded"):
            for server in tables(data.get("servers")) or [data]:
                if server.get("status") == "failed":
                    why, *printed = _STDERR.split(text(server.get("error")), maxsplit=1)
                    name = text(server.get("name") or server.get("serverName"))
                    why, _, last = why.partition("; last stderr: ")  # all there is of a single line
                    yield FailedServer(name, why, "".join(printed) or last)
    yield from map(LostServer, lost_servers(left, _LOST))
    logs = sorted(log_folder(left.task).glob("*.log"))
    if not logs:
        yield Unreadable("Copilot kept no log, which alone shows hooks that failed")
    for log in logs:
        written, cut = read_log(log)
        entries = _ENTRY.split(written)
        if cut:
            yield Unreadable("Copilot's log could not be read whole")
        for found in filter(None, map(_LEFT_OUT.match, entries)):
            yield Complaint("hook", LEFT_OUT, f"Copilot left out a hook: {found[1]}")
        for found in filter(None, map(_HOOK.match, entries)):
            code, slow = int(found["code"]) if found["code"] else None, found["slow"] or ""
            stderr, owner = found["stderr"] or "", f"in {found['file']}"
            yield HookRun(found["event"] or "", slow.strip(), code, stderr, bool(slow), owner=owner)
