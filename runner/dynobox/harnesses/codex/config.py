"""Gives Codex its endpoint, hooks and MCP servers as flags, so that set-up's own files stay in force."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dynobox.harnesses.base import KEY_VARIABLE
from dynobox.harnesses.codex.subagents import NAMESPACE
from dynobox.harnesses.common.hooks import claude_settings
from dynobox.harnesses.common.inline import home
from dynobox.harnesses.common.mcp import start_seconds
from dynobox.logs import read_linked
from dynobox.records.mcp import flat, safe
from dynobox.records.regexes import Regex
from dynobox.records.wiring import ModelRoute, Task, Wiring

TRUST_HOOKS = "--dangerously-bypass-hook-trust"
OWN_HOOKS = Regex(r"hooks|^\[plugins\b", re.MULTILINE)  # a plugin may bring some
OWN_SANDBOX = Regex(r"^[ \t]*(sandbox_mode|default_permissions)[ \t]*=", re.MULTILINE)


def flags(task: Task, route: ModelRoute, *, unconfined: bool) -> list[str]:
    settings = {
        "model_provider": '"dynobox"',
        "model_providers.dynobox.name": '"dynobox"',
        "model_providers.dynobox.base_url": toml(route.urls["responses"]),
        "model_providers.dynobox.env_key": toml(KEY_VARIABLE),
        "model_providers.dynobox.wire_api": '"responses"',
        "model_providers.dynobox.request_max_retries": "0",
        "model_providers.dynobox.stream_max_retries": "0",
        "approval_policy": '"never"',
        "allow_login_shell": "false",  # a login profile resets PATH
        "check_for_update_on_startup": "false",
        "features.plugins": "false",  # they contact the vendor at start
        "analytics.enabled": "false",
    }
    if unconfined and not OWN_SANDBOX.search(_own(task, "config.toml")):
        # Its workspace sandbox keeps commands from writing to .git and from reaching local services.
        settings["sandbox_mode"] = '"danger-full-access"'
    return _as_flags(settings)


def gateway_flags(url: str | None, *, keyed: bool) -> list[str]:
    """A provider of its own, since the built-in one expects WebSockets and ignores OPENAI_BASE_URL."""
    if not url:
        return []
    login = 'env_key="CODEX_API_KEY"' if keyed else "requires_openai_auth=true"
    provider = f'{{name="gateway",base_url={toml(url)},wire_api="responses",request_max_retries=1,{login}}}'
    return _as_flags({"model_provider": '"gateway"', "model_providers.gateway": provider})


def _as_flags(settings: dict[str, str]) -> list[str]:
    return [word for key, value in settings.items() for word in ("-c", f"{key}={value}")]


def trust_flags(task: Task) -> list[str]:
    """It reads a project's `.codex` only once that is trusted, which no HOME can say of a new folder."""
    folders = (str(task.dirs.work), os.path.realpath(task.dirs.work))
    return _as_flags({"projects": toml({folder: {"trust_level": "trusted"} for folder in folders})})


def hook_flags(task: Task, wiring: Wiring) -> list[str]:
    argv = []
    for event, groups in claude_settings(wiring.hooks).items():
        entries = ",".join(
            f'{{type="command",command={toml(hook["command"])},timeout={hook["timeout"]}}}'
            for group in groups
            for hook in group["hooks"]
        )
        argv += ["-c", f"hooks.{event}=[{{hooks=[{entries}]}}]"]
    own = OWN_HOOKS.search(_own(task, "config.toml")) or _own(task, "hooks.json")
    if (argv or own) and TRUST_HOOKS not in wiring.args:
        # Codex skips a hook that no one has reviewed in this HOME. Older versions lack the flag.
        argv.append(TRUST_HOOKS)
    return argv


def mcp_servers(task: Task, wiring: Wiring) -> tuple[list[str], dict[str, str]]:
    """The flags, and the variables that they name."""
    settings: dict[str, Any] = {}
    env: dict[str, str] = {}
    scripted = {action.fields["server"] for action in wiring.allow if action.kind == "mcp"}
    of_plugins = [name for each in wiring.plugins for name in each.servers.values()]
    names = dict.fromkeys((*wiring.mcp_servers, *wiring.mcp_named, *of_plugins))
    direct = [f"mcp__{flat(name)}" for name in names]
    direct += (
        [NAMESPACE] if wiring.agents_named or any(action.kind == "agent" for action in wiring.allow) else []
    )
    if direct and not task.cell.live:  # or their tools stay hidden until the model searches for them
        settings["features.code_mode.direct_only_tool_namespaces"] = direct
    if names or has_own_servers(task, wiring):  # or it goes on without a server that is slow to start
        settings["mcp_optional_startup_grace_ms"] = int(start_seconds(task) * 1000)
    for name, each in wiring.mcp_servers.items():
        entry: dict[str, Any] = {"startup_timeout_sec": start_seconds(task), "tool_timeout_sec": task.timeout}
        if each.url:
            entry |= {"url": each.url, "env_http_headers": {}}
            for header, value in each.headers.items():  # in variables, since anyone can read arguments
                variable = entry["env_http_headers"][header] = f"DYNOBOX_MCP_HEADER_{len(env)}"
                env[variable] = value
        else:
            entry |= {"command": each.argv[0], "args": each.argv[1:], "env": each.env}
        if each.permitted or name in scripted:
            entry["default_tools_approval_mode"] = "approve"
        settings[f"mcp_servers.{safe(name)}"] = entry
    return _as_flags({key: toml(value) for key, value in settings.items()}), env


def given_home(task: Task) -> Path:
    return task.dirs.work / (task.env.get("CODEX_HOME") or home(task) / ".codex")


def plugins_home(task: Task) -> Path:
    """Never the user's own, which an install would change."""
    given = given_home(task)
    return (
        given
        if given.resolve().is_relative_to(task.dirs.root.resolve())
        else task.dirs.private / "codex-home"
    )


def own_home(task: Task) -> Path:
    return plugins_home(task) if plugins_home(task).is_dir() else given_home(task)


def has_own_servers(task: Task, wiring: Wiring) -> bool:
    settings = (read_linked(each / "config.toml") for each in (task.dirs.work / ".codex", own_home(task)))
    return any("mcp_servers" in each for each in (*wiring.args, *settings))


def own_folders(task: Task) -> list[Path]:
    """What the trial installed. The user's own HOME has its own record of what is trusted."""
    folders = (task.dirs.work / ".codex", own_home(task))
    return [each for each in folders if each.is_relative_to(task.dirs.root)]


def _own(task: Task, name: str) -> str:
    return "\n".join(_read(each / name) for each in own_folders(task)).strip()


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{toml(key)}={toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
