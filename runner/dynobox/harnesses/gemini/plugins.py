"""How Gemini CLI loads extensions."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from dynobox.harnesses.common.plugins.extensions import state_of, with_context
from dynobox.harnesses.common.plugins.json_files import json_file, mark_in, name_in, server_line
from dynobox.harnesses.stream import Json, table, tables, text
from dynobox.records.channels import COMPLAINTS
from dynobox.records.complaints import Complaint
from dynobox.records.mcp import safe
from dynobox.records.plugin_loader import PluginLoader, Printed
from dynobox.records.plugins import Installation, InstallCommand, Plugin, PluginFormat, PluginState
from dynobox.records.regexes import Regex
from dynobox.records.wiring import Task, Wiring

CLI = "Gemini CLI"
MANIFEST = "gemini-extension.json"
TRIGGERS = {
    "SessionStart": ("startup", "resume", "clear"),
    "SessionEnd": ("exit", "clear", "logout", "prompt_input_exit", "other"),
    "PreCompress": ("manual", "auto"),
}
LIST = Regex(r"^\[\n  \{\n.*^\]$|^\[\]$", re.MULTILINE | re.DOTALL)


def extensions_folder(task: Task) -> Path:
    return task.dirs.home / ".gemini/extensions"


class GeminiExtensions(PluginLoader):
    formats = (PluginFormat(MANIFEST, misplaced=(f".gemini*/{MANIFEST}",)),)

    def find(self, task: Task, copy: Plugin) -> Iterator[Plugin | Complaint]:
        manifest, hooks = copy.folder / MANIFEST, copy.folder / "hooks/hooks.json"
        servers = table(json_file(manifest)[0].get("mcpServers"))
        plugin = replace(
            copy,
            name=name_in(manifest) or copy.name,
            servers={name: name for name in servers},
            server_lines={name: server_line(table(each)) for name, each in servers.items()},
            hook_files=(hooks,) if hooks.is_file() else (),
            idle_hooks=tuple(_idle_hooks(hooks)),
        )
        yield from with_context(plugin, manifest, "GEMINI.md")
        for name, server in servers.items():
            if not any(map(table(server).get, ("command", "url", "httpUrl"))):
                why = f"has no `command`, `url` or `httpUrl`, so {CLI} passes over it"
                yield Complaint("mcp", name, f"the MCP server '{name}' in {manifest} {why}")

    def install(self, task: Task, wiring: Wiring) -> Installation:
        """Writes what `extensions link` would, which stops to ask for each of an extension's settings."""
        files = {
            _place(task, each) / ".gemini-extension-install.json": json.dumps(
                {"source": str(each.folder), "type": "link"}
            )
            for each in wiring.plugins
        }
        listing = InstallCommand(wiring.plugins[0], (*task.command, "extensions", "list", "-o", "json"))
        env = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
        # The agent's HOME is a mirror, perhaps of the user's own, where nothing is to be installed.
        links = {task.dirs.private / "gemini-home/.gemini/extensions": extensions_folder(task)}
        return Installation((listing,), env | {"GEMINI_CLI_HOME": str(task.dirs.home)}, files, links)

    def report(self, task: Task, wiring: Wiring, printed: Printed) -> Iterator[PluginState | Complaint]:
        said = "\n".join(f"{each.stdout}\n{each.stderr}" for each in printed.installs)
        listed = _listed(said)
        lines = f"{LIST.sub('', said)}\n{printed.stderr}".splitlines()
        for plugin in wiring.plugins:
            refusals = (
                f"Skipping extension in {plugin.folder}: ",
                f"/.gemini/extensions/{_place(task, plugin).name}. ",
            )
            causes = [line.partition(each)[2] for line in lines for each in refusals if each in line]
            entry = (listed or {}).get(str(plugin.folder))
            if causes or (entry is None and listed is not None):
                why = f"was not loaded by {CLI}: {causes[0] if causes else 'it is not in its list'}"
                why += mark_in(plugin.folder / MANIFEST)
                yield PluginState(plugin.name, False, why)
                yield Complaint("plugin", plugin.name, f"the extension '{plugin.name}' {why}")
            elif entry:
                yield state_of(plugin.name, entry.get("isActive") is True, CLI, wiring.args, printed.lines)
                yield from _faults(plugin, lines)
                yield from _unlisted_skills(plugin, entry, printed)


def _idle_hooks(file: Path) -> Iterator[str]:
    """No fault in itself, since Claude Code reads the same file and takes a pattern there."""
    events = table(json_file(file)[0].get("hooks"))
    for event, triggers in TRIGGERS.items():
        for matcher in (text(each.get("matcher")).strip() for each in tables(events.get(event))):
            if matcher not in ("", "*", *triggers):
                yield (
                    f"the {event} hook in {file} never runs on {CLI}: "
                    f"its matcher '{matcher}' is not exactly one of {', '.join(triggers)}"
                )


def _place(task: Task, plugin: Plugin) -> Path:
    return extensions_folder(task) / safe(plugin.name)


def _listed(said: str) -> dict[str, Json] | None:
    """By folder. None if it printed no list that can be read."""
    found = LIST.search(said)
    try:
        return {text(each.get("path")): each for each in tables(json.loads(found[0]))} if found else None
    except (ValueError, RecursionError):
        return None


def _unlisted_skills(plugin: Plugin, entry: Json, printed: Printed) -> Iterator[Complaint]:
    """It gives no cause, so this adds nothing to a complaint that has one."""
    listed = {text(each.get("location")) for each in tables(entry.get("skills"))}
    told = "\n".join(each.text for each in printed.evidence.get(COMPLAINTS))
    for file in sorted(plugin.folder.glob("skills/*/SKILL.md")):
        if str(file) not in listed and str(file.relative_to(plugin.folder)) not in told:
            yield Complaint("skill", file.parent.name, f"{CLI} did not load the skill {file}")


def _faults(plugin: Plugin, lines: list[str]) -> Iterator[Complaint]:
    for line, following in pairwise([*lines, ""]):
        if re.match(r"(Invalid hooks configuration in|Failed to load extension hooks from) ", line):
            if f" {plugin.folder}/" in line:
                yield Complaint("plugin", plugin.name, line)
        elif ": Failed to load agent from " in line:
            pass  # it is heard with those of the project
        elif line.startswith("[ExtensionManager] ") and re.search(rf'[ "]{re.escape(plugin.name)}[:"]', line):
            said = f"{line} {following}" if line.endswith(":") else line  # its cause is on the next
            yield Complaint("plugin", plugin.name, said.removeprefix("[ExtensionManager] "))
