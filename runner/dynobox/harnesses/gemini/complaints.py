"""What Gemini CLI reports. It names an MCP server that failed only in its debug log."""

import re
from collections.abc import Iterator
from pathlib import Path

from dynobox.harnesses.common.children import failed_hooks, failed_server, lost_server
from dynobox.harnesses.common.lost_servers import lost_servers
from dynobox.harnesses.common.plugins.extensions import discarded_hooks
from dynobox.harnesses.common.settings import project_server
from dynobox.logs import MAX_OUTPUT_BYTES, read_log
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.complaints import Complaint, DroppedFile
from dynobox.records.regexes import Regex
from dynobox.records.wiring import Task

LOG_VARIABLE = "GEMINI_DEBUG_LOG_FILE"
_SERVER = Regex(
    r"^\[\S+\] \[LOG\] \[MCP error\] Error (?:during discovery|connecting|discovering tools) \w+ "
    r"(?:MCP server )?'?([^\n':]+)'?: (.*?)(?: \w*Error: .*)?$",
    re.MULTILINE,
)
_LOST = r'MCP tool .*"message":"MCP error -32000: Connection closed","isError":true\W*'
_EVENT = Regex(r"^(?:\[WARNING\] )?(Invalid hook event name: \"?([^\"\n]*).*)", re.MULTILINE)
_AGENT = Regex(  # a line that ends in a colon has its cause on the next
    r"^(?:\[\w+\] )?(?:Agent loading error|Error loading agent from .+?): "
    r"Failed to load agent from (.+?): ((?:.*:\n)*.*)",
    re.MULTILINE,
)


def log_file(task: Task) -> Path:
    return task.dirs.work / (task.env.get(LOG_VARIABLE) or task.dirs.private / "gemini-debug.log")


def complaints(left: Aftermath) -> Iterator[Heard]:
    servers = _SERVER.findall(read_log(log_file(left.task), MAX_OUTPUT_BYTES)[0])
    for name, why in servers:
        yield failed_server(left, name, why, project_server(left.task, name, ".gemini/settings.json"))
    if not servers and "MCP issues detected" in left.stderr and not left.wiring.mcp_servers:
        yield Complaint("mcp", "", "Gemini CLI found a fault in an MCP server, and did not say which")
    for name in lost_servers(left, _LOST):
        yield lost_server(left, name, project_server(left.task, name, ".gemini/settings.json"))
    yield from failed_hooks(left)
    yield from discarded_hooks(left.stderr, "Gemini CLI")
    yield from (Complaint("hook", event, said) for said, event in _EVENT.findall(left.stderr))
    for file, why in _AGENT.findall(left.stderr):
        yield DroppedFile("agent", file, why.replace("\n", " "))
