"""How Pi loads packages."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from dynobox.harnesses.common.plugins.hook_slips import module_slips
from dynobox.harnesses.common.plugins.imports import names
from dynobox.harnesses.common.plugins.json_files import json_file, texts
from dynobox.harnesses.common.plugins.modules import events_of, traced_as, tracing_program, with_remedy
from dynobox.harnesses.common.plugins.npm_package import PACKAGE, built, dependencies, package_of, short_name
from dynobox.harnesses.stream import Json, table, tables, text
from dynobox.records.complaints import Complaint
from dynobox.records.plugin_loader import PluginLoader, Printed
from dynobox.records.plugins import Plugin, PluginFormat, PluginState
from dynobox.records.regexes import Regex
from dynobox.records.wiring import Task, Wiring
from dynobox.text import counted

LATER = "@earendil-works/pi-"
LOOSE = (".pi/extensions/*.[jt]s", ".pi/extensions/*/index.[jt]s")
_BARE = ("extensions/*.[jt]s", "extensions/*/index.[jt]s", "skills/*/SKILL.md")
RESOURCES = ("extensions", "skills", "prompts", "themes")
EVENTS = (
    *("resources_discover", "session_start", "session_before_compact", "session_compact", "session_shutdown"),
    *("input", "context", "before_provider_request", "after_provider_response", "model_select", "user_bash"),
    *("before_agent_start", "agent_start", "agent_end", "turn_start", "turn_end"),
    *("message_start", "message_update", "message_end", "tool_call", "tool_result"),
    *("tool_execution_start", "tool_execution_update", "tool_execution_end"),
)
REFUSAL = Regex(
    r'^Error: Failed to load extension "(.*?)": (?:Failed to load extension: )?'
    r"(.*(?:\n(?!Error: |Warning: ).+)*)",
    re.MULTILINE,
)


class PiPackages(PluginLoader):
    formats = (
        PluginFormat(PACKAGE, "pi"),
        PluginFormat(PACKAGE, "pi-package"),
        *map(PluginFormat, LOOSE),
        *(PluginFormat(each, bare=True) for each in _BARE),
    )

    def brought(self, source: Path) -> Mapping[Path, Path]:
        """Pi supplies the peer dependencies itself."""
        return built(source) | dependencies(source, ("dependencies", "optionalDependencies"))

    def find(self, task: Task, copy: Plugin) -> Iterator[Plugin | Complaint]:
        name = short_name(copy.folder) or copy.name
        yield replace(copy, name=name)
        yield from (Complaint("plugin", name, fault) for fault in _manifest_faults(copy.folder))

    def report(self, task: Task, wiring: Wiring, printed: Printed) -> Iterator[PluginState | Complaint]:
        seen = next(events_of("dynobox.loaded", printed.lines), None)
        for plugin in wiring.plugins:
            refusals = list(_refusals(plugin, printed.stderr))
            yield from (Complaint("plugin", plugin.name, each) for each in refusals)
            if faults := [*refusals, *_manifest_faults(plugin.folder)]:
                yield PluginState(plugin.name, False, f"did not load whole: {faults[0]}")
            elif seen:
                yield from _outcome(plugin, seen)


def package_arguments(task: Task, wiring: Wiring) -> tuple[list[str], dict[Path, str]]:
    if not wiring.plugins:
        return [], {}
    file, setup = task.dirs.private / "pi-packages.js", [traced_as(task, each) for each in wiring.plugins]
    paths = (file, *(path for each in wiring.plugins for path in _given(each.folder)))
    argv = [word for path in paths for word in ("--extension", str(path))]
    return argv, {file: tracing_program("packages.js", __file__, setup)}


def is_package(folder: Path) -> bool:
    package = package_of(folder)[0]
    marked = isinstance(package.get("pi"), dict) or "pi-package" in texts(package.get("keywords"))
    return marked or names(folder, r'"pi"\s*:?\s*\{|"pi-package"')


def loose_in(folder: Path) -> list[Path]:
    """A project's own extensions. The users of a package get only what its manifest lists."""
    return [] if is_package(folder) else sorted(file for each in LOOSE for file in folder.glob(each))


def _given(folder: Path) -> list[Path]:
    loose = loose_in(folder)
    return [*loose, *([folder] if not loose or any(any(folder.glob(each)) for each in _BARE) else [])]


def _refusals(plugin: Plugin, stderr: str) -> Iterator[str]:
    """One for each cause, which many modules may share."""
    files: dict[str, list[str]] = {}
    for file, said in sorted(REFUSAL.findall(stderr)):
        if Path(file).is_relative_to(plugin.folder):
            files.setdefault(" ".join(said.partition("\nRequire stack:")[0].split()), []).append(file)
    for why, (first, *others) in files.items():
        more = f" and {counted(len(others), 'more module')}" if others else ""
        renamed = f"{why}; only later releases of Pi, which are named {LATER}coding-agent, supply it"
        yield f"Pi could not load {first}{more}: {renamed if LATER in why else with_remedy(why, plugin)}"


def _manifest_faults(folder: Path) -> Iterator[str]:
    """Pi passes over each of these without a word."""
    if loose_in(folder):
        return
    manifest = folder / PACKAGE
    package, fault = json_file(manifest)
    if fault:
        yield f"Pi ignores the manifest: {fault}"
    for kind in RESOURCES:
        for entry in texts(table(package.get("pi")).get(kind)):
            if not re.search(r"^[!+-]|[*?]", entry) and not (folder / entry).exists():
                yield f"{manifest} lists '{entry}' in pi.{kind}, which is not there"


def _outcome(plugin: Plugin, seen: Json) -> Iterator[PluginState | Complaint]:
    own = [each for each in texts(seen.get("loaded")) if Path(each).is_relative_to(plugin.folder)]
    if own:
        yield PluginState(plugin.name, True, f"gave Pi {len(own)} of its files")
    else:
        why = "gave Pi no extension, skill, prompt or theme"
        yield PluginState(plugin.name, False, why)
        yield Complaint("plugin", plugin.name, f"the package {plugin.folder} {why}")
    for module in own:
        yield from module_slips(Path(module), texts(table(seen.get("events")).get(module)), EVENTS)
    for problem in tables(seen.get("problems")):
        file = Path(text(problem.get("path")))
        lost = file.is_relative_to(plugin.folder) and str(file) not in own
        if lost and file.name != "SKILL.md" and problem.get("type") == "collision":
            why = text(problem.get("message")).partition("\n")[0]
            yield Complaint("plugin", plugin.name, f"Pi did not load {file}: {why}")
