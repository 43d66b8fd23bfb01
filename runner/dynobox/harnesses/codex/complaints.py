"""What Codex logs on stderr of skills and MCP servers. Of a hook that fails it says nothing."""

import re
from collections.abc import Iterator
from pathlib import Path

from dynobox.harnesses.codex.config import has_own_servers
from dynobox.harnesses.common.lost_servers import lost_servers
from dynobox.harnesses.common.plugins.hook_slips import hook_slips
from dynobox.harnesses.common.plugins.json_files import mark_in
from dynobox.harnesses.stream import json_lines, table, text
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.complaints import LEFT_OUT, Complaint, DroppedFile, FailedServer, LostServer
from dynobox.records.regexes import Regex
from dynobox.records.wiring import Task, Wiring

# By default it logs errors alone, and a server that does not start is only a warning.
_OF_SERVERS = "codex_mcp::rmcp_client=warn,codex_rmcp_client::stdio_server_launcher=info"
_OF_PLUGINS = "codex_core_plugins::loader=warn,codex_core_plugins::manifest=warn"
_STAMP = r"^\d{4}-\S+ +\w+ \S.*?: "
_SKILL = Regex(rf"{_STAMP}failed to load skill (.+?SKILL\.md): (.*)", re.MULTILINE)
_SERVER = Regex(
    rf"{_STAMP}MCP server (?:stderr \(.*?\): ?(?P<printed>.*)"
    r'|startup failed server_name="(?P<name>.*?)" error=(?P<why>.*))',
    re.MULTILINE,
)
_PLUGIN_SERVERS = Regex(rf"{_STAMP}(failed to (?:parse|read) plugin MCP .*)", re.MULTILINE)
_PLUGIN_PART = Regex(rf"{_STAMP}ignoring ((?:hooks|skills|mcpServers)\b.*)", re.MULTILINE)
_LOST = r"tool call error: .*\n\s*Transport closed"
_ROLE = Regex(r"Ignoring malformed agent role definition: [^/]*(/.+?\.toml)[:`]* *(.*)", re.DOTALL)
_SETTINGS = Regex(r"(?:failed to (?:parse|read) (?:plugin )?hooks|invalid matcher|skipping .*hook)")


def logging(task: Task, wiring: Wiring) -> dict[str, str]:
    """Only where it may have a server of its own, since the agent's programs inherit the variable."""
    if not (wiring.plugins or has_own_servers(task, wiring)):
        return {}
    return {"RUST_LOG": f"{task.env.get('RUST_LOG') or 'error'},{_OF_SERVERS},{_OF_PLUGINS}"}


def complaints(left: Aftermath) -> Iterator[Heard]:
    yield from hook_slips(left.wiring.hook_files, ("Bash", "Edit", "Write", "apply_patch"))
    for file, why in _SKILL.findall(left.stderr):
        yield DroppedFile("skill", file, why)
    for said in _PLUGIN_SERVERS.findall(left.stderr):
        yield Complaint("mcp", "", f"Codex {said}{mark_in(Path(said.partition(' path=')[2]))}")
    for said in _PLUGIN_PART.findall(left.stderr):
        manifests = " or ".join(str(each.manifest) for each in left.wiring.plugins if each.manifest)
        yield Complaint("plugin", "", f"Codex ignores a key of {manifests or 'a manifest'}: {said}")
    printed: list[str] = []
    for found in _SERVER.finditer(left.stderr):
        if found["name"] is None:
            printed.append(found["printed"])
        else:  # it does not say which server printed a line, so these are the last before the failure
            started = "(os error" not in found["why"] or "handshak" in found["why"]
            why = ": ".join(dict.fromkeys(found["why"].split(": ")))
            yield FailedServer(found["name"], why, "\n".join(_once(printed)) if started else "")
            printed = [] if started else printed
    yield from (LostServer(name, "\n".join(printed)) for name in lost_servers(left, _LOST))
    for event in map(table, json_lines(left.lines)):
        item = table(event.get("item"))
        said = text(item.get("message")) if item.get("type") == "error" else ""
        if _SETTINGS.match(said):
            yield Complaint("hook", LEFT_OUT, f"Codex left out a hook: {said}")
        elif (role := _ROLE.match(said)) and role[1].startswith(f"{left.task.dirs.root}/"):
            yield DroppedFile("agent", role[1], " ".join(role[2].split()))


def _once(lines: list[str]) -> list[str]:
    """It starts a server a second time before it gives up."""
    half = len(lines) // 2
    return lines[:half] if lines[:half] == lines[half:] else lines
