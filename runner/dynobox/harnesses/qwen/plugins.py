"""How Qwen Code loads extensions: its own, and those of other CLIs, which it converts as it installs them."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dynobox.harnesses.common.plugins.extensions import state_of, with_context
from dynobox.harnesses.common.plugins.json_files import json_file
from dynobox.harnesses.common.plugins.layout import Layout
from dynobox.harnesses.stream import table, tables, text
from dynobox.records.complaints import Complaint
from dynobox.records.plugin_loader import PluginLoader, Printed
from dynobox.records.plugins import Installation, InstallCommand, Plugin, PluginFormat, PluginState
from dynobox.records.regexes import Regex
from dynobox.records.wiring import Task, Wiring

CLI = "Qwen Code"
MARKETPLACE = ".claude-plugin/marketplace.json"
STANDARD = PluginFormat("plugin.json", "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json")
# Each is in the order in which it tries them.
EXTENSIONS = Layout(("qwen-extension.json", "gemini-extension.json"), (), servers=())
AGENT_PLUGINS = Layout((STANDARD.file,), (), hooks=(), servers=("mcp.json",))
CONVERTED = Layout((".qoder-plugin/plugin.json", ".claude-plugin/plugin.json"), (MARKETPLACE,))
OWN_STATE = ("extensions", "extension-store", "debug", "tmp", "projects")
# It asks for each of an extension's settings, and gives up at the end of its input.
UNATTENDED = 'while echo; do sleep 0.1; done 2>/dev/null | "$@"'
OWN_FOLDER = Regex(r"^\$\{(?:extensionPath|CLAUDE_PLUGIN_ROOT)\}/")
ENTRY = Regex(r"^([✓✗]) .*\n(?: .*\n)*? Path: (.*)$", re.MULTILINE)


def qwen_home(task: Task) -> Path:
    return task.dirs.home / ".qwen"


class QwenExtensions(PluginLoader):
    formats = (*EXTENSIONS.formats(), *CONVERTED.formats(), STANDARD)

    def find(self, task: Task, copy: Plugin) -> Iterator[Plugin | Complaint]:
        layout = _layout(copy.folder)
        declared = _declared_servers(copy) if layout is CONVERTED else {}
        for found in layout.find(copy):
            if isinstance(found, Complaint):
                yield found
                continue
            plugin = replace(found, installed=(qwen_home(task) / "extensions" / found.name,), bare_hooks=True)
            if layout is EXTENSIONS:
                yield from _extension(plugin)
            elif layout is CONVERTED:
                yield replace(plugin, unstartable=_dropped_servers(plugin, copy, declared))
            else:
                yield plugin

    def install(self, task: Task, wiring: Wiring) -> Installation:
        install = ("/bin/sh", "-c", UNATTENDED, "qwen", *task.command, "extensions", "install", "--consent")
        commands = [InstallCommand(each, (*install, _source(each))) for each in wiring.plugins]
        commands.append(InstallCommand(wiring.plugins[0], (*task.command, "extensions", "list")))
        env = {
            "QWEN_HOME": str(qwen_home(task)),
            "QWEN_CODE_NO_RELAUNCH": "true",
            "QWEN_CODE_FORCE_FILE_STORAGE": "true",  # and not the machine's keychain
            "QWEN_CODE_LANG": "en",
        }
        return Installation(tuple(commands), env, dict(_local_catalogs(wiring)), _inherited(task))

    def report(self, task: Task, wiring: Wiring, printed: Printed) -> Iterator[PluginState | Complaint]:
        listed = {path: mark == "✓" for mark, path in ENTRY.findall(printed.installs[-1].stdout)}
        for plugin in wiring.plugins:
            if (active := listed.get(str(plugin.installed[0]))) is None:
                yield PluginState(plugin.name, False, f"is not in {CLI}'s list of extensions")
            else:
                yield state_of(plugin.name, active, CLI, wiring.args, printed.lines)


def _layout(folder: Path) -> Layout:
    standard = json_file(folder / STANDARD.file)[0].get("$schema") == STANDARD.key
    if standard and not (folder / MARKETPLACE).exists():
        return AGENT_PLUGINS
    for layout in (EXTENSIONS, CONVERTED):
        if any((folder / name).exists() for name in (*layout.manifests, *layout.marketplaces)):
            return layout
    return AGENT_PLUGINS


def _declared_servers(copy: Plugin) -> dict[str, set[str]]:
    """By plugin, those that its manifest or its entry names."""
    found = replace(CONVERTED, servers=()).find(copy)
    return {each.name: set(each.servers) for each in found if isinstance(each, Plugin)}


def _dropped_servers(plugin: Plugin, copy: Plugin, declared: dict[str, set[str]]) -> dict[str, str]:
    """Those of .mcp.json that its conversion leaves out."""
    kept = set(declared.get(plugin.name, ()))
    why = "installs a marketplace's plugin without its .mcp.json"
    if not (copy.folder / MARKETPLACE).exists():
        kept.update(table(json_file(plugin.folder / ".mcp.json")[0].get("mcpServers")))
        why = "reads only what .mcp.json has under `mcpServers`"
    return {name: f"cannot start on {CLI}, which {why}" for name in plugin.servers if name not in kept}


def _extension(plugin: Plugin) -> Iterator[Plugin | Complaint]:
    manifest = _manifest(plugin.folder)
    named = text(json_file(manifest)[0].get("hooks")).replace("${/}", "/")
    file = plugin.folder / OWN_FOLDER.sub("", named)
    if named and os.path.isfile(file):
        plugin = replace(plugin, hook_files=(file,))
    elif named:
        yield Complaint("plugin", plugin.name, f"{manifest} names the hook file {file}, which is not there")
    yield from with_context(plugin, manifest, "QWEN.md")


def _manifest(folder: Path) -> Path:
    return next(file for each in EXTENSIONS.manifests if (file := folder / each).exists())


def _source(plugin: Plugin) -> str:
    """Beside a marketplace it wants a plugin's name, even where it then takes an extension's manifest."""
    if plugin.marketplace and plugin.listing:
        return f"{plugin.marketplace.folder}:{plugin.listing.id.rpartition('@')[0]}"
    return f"{plugin.folder}:{plugin.name}" if (plugin.folder / MARKETPLACE).exists() else str(plugin.folder)


def _local_catalogs(wiring: Wiring) -> Iterator[tuple[Path, str]]:
    """An entry may name the plugin's own repository, and Qwen Code would fetch the published release."""
    for plugin in (each for each in wiring.plugins if not each.listing):
        if catalog := json_file(file := plugin.folder / MARKETPLACE)[0]:
            entries = tables(catalog.get("plugins"))
            own = next((each for each in entries if each.get("name") == plugin.name), {"name": plugin.name})
            listed = [*(each for each in entries if each is not own), {**own, "source": "./"}]
            yield file, json.dumps({**catalog, "plugins": listed})


def _inherited(task: Task) -> dict[Path, Path]:
    """The user's login and settings, so that nothing is installed among the user's own extensions."""
    theirs = Path(task.env.get("QWEN_HOME") or os.path.join(task.env.get("HOME", task.dirs.home), ".qwen"))
    if theirs == qwen_home(task) or not theirs.is_dir():
        return {}
    return {qwen_home(task) / each.name: each for each in theirs.iterdir() if each.name not in OWN_STATE}
