"""What Qwen Code reports. Its stderr names the MCP servers that failed, and its debug log has the causes."""

import re
from collections.abc import Iterator

from dynobox.harnesses.common.children import failed_hooks, failed_server, lost_server
from dynobox.harnesses.common.inline import home
from dynobox.harnesses.common.lost_servers import lost_servers
from dynobox.harnesses.common.plugins.extensions import discarded_hooks
from dynobox.harnesses.common.plugins.hook_slips import bad_patterns, hook_slips
from dynobox.harnesses.common.settings import project_server
from dynobox.harnesses.qwen.plugins import qwen_home
from dynobox.logs import MAX_OUTPUT_BYTES, read_log
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.complaints import DroppedFile
from dynobox.records.regexes import Regex

LOGGING = {"QWEN_DEBUG_LOG_FILE": "1"}
_SESSION = Regex(r'"session_id": ?"([\w-]+)"')
_DOWN = Regex(r"^Warning: MCP server\(s\) failed to start: (.*?)\. Continuing", re.MULTILINE)
_SERVER = Regex(r"^\S+ \[ERROR\] \[MCP\] Error during discovery for server '(.*?)': (.*)", re.MULTILINE)
_LOST = r"MCP tool execution may have completed before the connection failed\..*"
_SETTINGS = (".qwen/settings.json", ".mcp.json")
_SKILL = Regex(
    r"^\S+ \[ERROR\] \[SKILL_\w+\] Failed to parse skill at (.*?): (?:Failed to parse skill file: )?(.*)",
    re.MULTILINE,
)


def complaints(left: Aftermath) -> Iterator[Heard]:
    task = left.task
    usual = task.env.get("QWEN_HOME") or home(task) / ".qwen"
    own = task.env.get("QWEN_RUNTIME_DIR") or (qwen_home(task) if left.wiring.plugins else usual)
    sessions = dict.fromkeys(found[1] for found in map(_SESSION.search, left.lines) if found)
    log = "\n".join(
        read_log(task.dirs.work / own / f"debug/{each}.txt", MAX_OUTPUT_BYTES)[0] for each in sessions
    )
    causes = dict(_SERVER.findall(log))
    for name in (name for names in _DOWN.findall(left.stderr) for name in names.split(", ")):
        yield failed_server(left, name, causes.get(name, ""), project_server(task, name, *_SETTINGS))
    for name in lost_servers(left, _LOST):
        yield lost_server(left, name, project_server(task, name, *_SETTINGS))
    yield from failed_hooks(left)
    yield from discarded_hooks(log, "Qwen Code")
    yield from hook_slips(left.wiring.hook_files)
    yield from bad_patterns(left.wiring.hook_files)
    for folder, why in _SKILL.findall(log):
        if not why.startswith("ENOENT"):  # it tries every folder, such as one that skills share
            yield DroppedFile("skill", f"{folder}/SKILL.md", why)
