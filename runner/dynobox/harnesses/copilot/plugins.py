"""How Copilot loads plugins."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dynobox.harnesses.common.inline import home
from dynobox.harnesses.common.plugins.faults import absent_parts, misplaced_parts, unreadable_hooks
from dynobox.harnesses.common.plugins.json_files import mark_in
from dynobox.harnesses.common.plugins.layout import Layout, from_marketplaces
from dynobox.harnesses.copilot.complaints import log_folder
from dynobox.harnesses.stream import Json, tables
from dynobox.logs import read_log
from dynobox.records.complaints import Complaint
from dynobox.records.plugin_loader import PluginLoader, Printed
from dynobox.records.plugins import Installation, InstallCommand, Plugin, PluginState
from dynobox.records.regexes import Regex
from dynobox.records.wiring import Task, Wiring

_FOLDERS = (".plugin/", "", ".github/plugin/", ".claude-plugin/")
LAYOUT = Layout(
    manifests=tuple(f"{folder}plugin.json" for folder in _FOLDERS),
    marketplaces=tuple(f"{folder}marketplace.json" for folder in _FOLDERS),
    hooks=("hooks.json", "hooks/hooks.json"),
    servers=(".mcp.json", "mcp.json", ".github/mcp.json"),
)
_BAD_SERVERS = Regex(r'\] Invalid MCP config for plugin "[^\n]*?" at "([^\n]*?)": (.*)')


class CopilotPlugins(PluginLoader):
    formats = LAYOUT.formats()

    def find(self, task: Task, copy: Plugin) -> Iterator[Plugin | Complaint]:
        for each in LAYOUT.find(copy):
            if isinstance(each, Plugin) and _by_folder(task, each) and LAYOUT.needs_listing(each):
                why = "only its marketplace describes it, and an install would change your own HOME"
                yield Complaint("plugin", each.name, f"Copilot needs `home: fresh` for {each.source}: {why}")
            else:
                yield each

    def install(self, task: Task, wiring: Wiring) -> Installation:
        listing = (*task.command, *plugin_flags(task, wiring), "plugin", "list", "--json")
        installs = from_marketplaces(wiring.plugins, task.command, "install")
        env = {"COPILOT_AUTO_UPDATE": "false", "COPILOT_OFFLINE": "true"}
        return Installation((*installs, InstallCommand(wiring.plugins[0], listing)), env)

    def report(self, task: Task, wiring: Wiring, printed: Printed) -> Iterator[PluginState | Complaint]:
        """A session does not name its plugins, so this is what the same configuration gave just before."""
        yield from misplaced_parts(wiring.plugins)
        yield from (*absent_parts(wiring.plugins), *unreadable_hooks(wiring.plugins), *_bad_servers(task))
        if not any('"session.' in line for line in printed.lines):
            return
        ran, listed = printed.installs[-1], []
        with suppress(ValueError, RecursionError):
            listed = tables(json.loads(ran.stdout[ran.stdout.find("[") :]))
        enabled = [one for one in wiring.plugins if any(_is_enabled(each, one, task) for each in listed)]
        for plugin in wiring.plugins:
            if plugin in enabled:
                yield PluginState(plugin.name, True, "is enabled in Copilot's list of plugins")
                continue
            if first := next((each for each in enabled if each.folder == plugin.folder), None):
                why = "Copilot enables one plugin for each folder of a marketplace on disk"
                yield PluginState(plugin.name, None, f"has the folder of '{first.name}', and {why}")
                continue
            said = (line for line in ran.stderr.splitlines() if str(plugin.folder) in line)
            why = f"did not load: {next(said, 'Copilot does not list it as enabled, and gave no reason')}"
            yield PluginState(plugin.name, False, why)
            yield Complaint("plugin", plugin.name, f"the plugin '{plugin.name}' {why}")


def plugin_flags(task: Task, wiring: Wiring) -> list[str]:
    folders = (each.folder for each in wiring.plugins if _by_folder(task, each))
    return [word for folder in folders for word in ("--plugin-dir", str(folder))]


def _bad_servers(task: Task) -> Iterator[Complaint]:
    for log in sorted(log_folder(task).glob("*.log")):
        for file, why in _BAD_SERVERS.findall(read_log(log)[0]):
            if file.startswith(f"{task.dirs.root}/"):  # not one in the user's own HOME
                said = f"Copilot left out the MCP servers in {file}: {why}{mark_in(Path(file))}"
                yield Complaint("mcp", "", said)


def _by_folder(task: Task, plugin: Plugin) -> bool:
    """An install goes to the trial's HOME, which the agent may not have."""
    own = task.dirs.work / (task.env.get("COPILOT_HOME") or home(task))
    return plugin.listing is None or not own.is_relative_to(task.dirs.root)


def _is_enabled(listed: Json, plugin: Plugin, task: Task) -> bool:
    if plugin.listing and not _by_folder(task, plugin):
        same = f"{listed.get('name')}@{listed.get('marketplace')}" == plugin.listing.id
    else:
        same = (listed.get("name"), listed.get("source")) == (plugin.name, "external")
    return same and listed.get("enabled") is True
