"""OpenCode's configuration: its endpoint, its MCP servers, and the plugins that stand in for hooks."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dynobox.guest import program_text
from dynobox.harnesses.base import KEY_VARIABLE, Tool
from dynobox.harnesses.common import hooks
from dynobox.harnesses.common.children import children_file, watching
from dynobox.harnesses.common.mcp import start_seconds
from dynobox.harnesses.opencode import SDKS
from dynobox.harnesses.opencode.plugins import marked_specs
from dynobox.records.mcp import safe
from dynobox.records.wiring import ModelRoute, Task, Wiring


def configuration(
    task: Task, wiring: Wiring, tools: Sequence[Tool], model: str | None
) -> tuple[dict[Path, str], dict[str, str], dict[str, str]]:
    """Files, variables, and variables that give way to the scenario's."""
    private, files, default_env = task.dirs.private, dict[Path, str](), {}

    def plugin(name: str, source: str, setup: object = None) -> str:
        file = private / f"opencode-{name}.js"
        files[file] = program_text(source, beside=__file__, setup=setup)
        return file.as_uri()

    config = _endpoint(wiring.model, model or "scripted") if wiring.model else {}
    config["plugin"] = [plugin("plugin", "endpoint.js" if wiring.model else "retries.js")]
    config["plugin"].append(plugin("subagents", "subagents.js"))
    faults = private / "opencode-faults.js"
    files[faults] = watching(program_text("faults.js", beside=__file__, setup=str(children_file(task))))
    config["plugin"].append(faults.as_uri())
    if task.slash:
        config["plugin"].append(plugin("commands", "commands.js"))
    if task.cell.asks:  # or the first refusal ends the session
        config["experimental"] = {"continue_loop_on_deny": True}
    if bridge := hooks.bridge(task, wiring, tools, "{}_"):
        files |= bridge.files
        config["plugin"].append(plugin("hooks", "hooks.js", bridge.argv))
    specs, marks = marked_specs(task, wiring)
    config["plugin"] += specs
    files |= marks
    own = (*task.dirs.work.glob("*opencode*"), *task.dirs.home.glob(".config/opencode"))
    if wiring.model or wiring.hooks or wiring.plugins or own:
        # This variable is read last, so its plugin comes last.
        default_env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"plugin": [plugin("watcher", "watcher.js")]})
    for name, each in wiring.mcp_servers.items():
        entry: dict[str, Any] = {"type": "local", "command": each.argv, "environment": dict(each.env)}
        if each.url:
            entry = {"type": "remote", "url": each.url, "headers": dict(each.headers)}
        config.setdefault("mcp", {})[name] = entry | {"timeout": int(start_seconds(task) * 1000)}
        if each.permitted:
            config.setdefault("permission", {})[f"{safe(name)}_*"] = "allow"
    # A file of its own is merged with whatever set-up has put in HOME.
    files[private / "opencode.json"] = json.dumps(config, indent=2)
    return files, {"OPENCODE_CONFIG": str(private / "opencode.json")}, default_env


def _endpoint(route: ModelRoute, model: str) -> dict[str, Any]:
    api = next(each for each in SDKS if each in route.urls)
    sdk, ending = SDKS[api]
    options = {"baseURL": route.urls[api] + ending, "apiKey": f"{{env:{KEY_VARIABLE}}}"}
    provider = {"npm": sdk, "options": options, "models": {model: {}}}
    return {"share": "disabled", "provider": {"dynobox": provider}}
