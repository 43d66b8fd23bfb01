"""How OpenCode loads plugins: an npm package, or the modules in `.opencode/plugins`."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from dynobox.guest.hook_format import json_object
from dynobox.harnesses.common.plugins.hook_slips import module_slips
from dynobox.harnesses.common.plugins.imports import names
from dynobox.harnesses.common.plugins.json_files import texts
from dynobox.harnesses.common.plugins.modules import events_of, traced_as, tracing_program, with_remedy
from dynobox.harnesses.common.plugins.npm_package import PACKAGE, built, dependencies, package_of, short_name
from dynobox.harnesses.stream import Json, count, table, text
from dynobox.records.complaints import Complaint
from dynobox.records.plugin_loader import PluginLoader, Printed
from dynobox.records.plugins import Plugin, PluginFormat, PluginState
from dynobox.records.regexes import Regex
from dynobox.records.wiring import Task, Wiring

LOOSE = (".opencode/plugins/*.[jt]s", ".opencode/plugin/*.[jt]s")
SDK = "@opencode-ai/plugin"
SIGNS = (SDK, "opencode-plugin", "opencode")  # a dependency, keyword or engine
NEEDED = ("dependencies", "optionalDependencies", "peerDependencies")
INDEXES = ("index.ts", "index.tsx", "index.js", "index.mjs", "index.cjs")
HOOKS = (
    *("event", "config", "tool", "auth", "provider", "shell.env", "command.execute.before"),
    *("chat.message", "chat.params", "chat.headers"),
    *("tool.definition", "tool.execute.before", "tool.execute.after"),
    *("experimental.chat.messages.transform", "experimental.chat.system.transform"),
    *("experimental.session.compacting", "experimental.text.complete"),
)
# The only sign of an export that it refused, or that threw as it started.
REFUSAL = Regex(r'message="failed to load plugin" path=(\S+) error=("(?:[^"\\]|\\.)*"|\S*)')


class OpenCodePlugins(PluginLoader):
    formats = (*(PluginFormat(PACKAGE, sign) for sign in SIGNS), *map(PluginFormat, LOOSE))

    def brought(self, source: Path) -> Mapping[Path, Path]:
        # In a project's own folder, OpenCode installs its SDK unasked.
        own = dependencies(source / ".opencode", NEEDED, SDK) if _loose(source) else {}
        return built(source) | dependencies(source, NEEDED) | {".opencode" / at: own[at] for at in own}

    def find(self, task: Task, copy: Plugin) -> Iterator[Plugin]:
        yield replace(copy, name=short_name(copy.folder) or copy.name, has_code_for_servers=True)

    def report(self, task: Task, wiring: Wiring, printed: Printed) -> Iterator[PluginState | Complaint]:
        seen = {text(each.get("spec")): each for each in events_of("dynobox.module", printed.lines)}
        refusals = {spec.strip('"'): _unquoted(why) for spec, why in REFUSAL.findall(printed.stderr)}
        for plugin in wiring.plugins:
            modules = {each: seen.get(each.as_uri()) for each in modules_of(plugin.folder)}
            causes = {
                each: refusals.get(each.as_uri()) or (outcome and _cause(each, outcome))
                for each, outcome in modules.items()
            }
            faults = [
                f"OpenCode could not load {_entry(each) or each}: {with_remedy(why, plugin)}"
                for each, why in causes.items()
                if why and isinstance(why, str)
            ]
            yield from (Complaint("plugin", plugin.name, fault) for fault in faults)
            for each, outcome in modules.items():
                yield from module_slips(_entry(each) or each, texts(table(outcome).get("events")), HOOKS)
            if faults:
                yield PluginState(plugin.name, False, f"did not load: {faults[0]}")
            elif all(modules.values()):
                yield PluginState(plugin.name, True, "gave OpenCode its hooks")


def marked_specs(task: Task, wiring: Wiring) -> tuple[list[str], dict[Path, str]]:
    """Its entries in `plugin`, with a mark on each side of each, and the marks' files."""
    specs: list[str] = []
    files: dict[Path, str] = {}

    def mark(setup: Json) -> None:
        file = task.dirs.private / f"opencode-mark-{len(files)}.js"
        files[file] = tracing_program("mark.js", __file__, setup)
        specs.append(file.as_uri())

    for plugin in wiring.plugins:
        for module in modules_of(plugin.folder):
            if not specs:
                mark({})
            specs.append(module.as_uri())
            own = {"spec": specs[-1], "file": str(_entry(module) or ""), "wants": _releases(module)}
            mark({**traced_as(task, plugin), **own})
    return specs, files


def modules_of(folder: Path) -> list[Path]:
    """The folder itself, where it is a package: OpenCode then finds the module."""
    loose, (package, fault) = _loose(folder), package_of(folder)
    entry = _entry(folder)
    whole = entry and (
        entry.is_relative_to(folder / ".opencode") or any(sign in _words(package) for sign in SIGNS[1:])
    )
    return [folder] if fault or whole or not loose else loose


def entries_of(folder: Path) -> list[Path]:
    return list(filter(None, map(_entry, modules_of(folder))))


def is_package(folder: Path) -> bool:
    """Many a package names OpenCode without being its plugin."""
    package, entry = package_of(folder)[0], _entry(folder)
    if "opencode-plugin" in _words(package) or "opencode" in table(package.get("engines")):
        return True
    if entry and entry.is_relative_to(folder / ".opencode"):
        return True
    uses = any(SDK in table(package.get(each)) for each in (*NEEDED, "devDependencies"))
    named = "opencode" in _words(package) and "opencode" in short_name(folder) and "bin" not in package
    return bool(entry and (uses or named) and not _loose(folder)) or names(
        folder, f'"({SDK}|opencode-plugin)"'
    )


def _words(package: Json) -> list[object]:
    keywords = package.get("keywords")
    return [*(keywords if isinstance(keywords, list) else ()), *table(package.get("engines"))]


def _releases(module: Path) -> str:
    return text(table(package_of(module)[0].get("engines")).get("opencode"))


def _loose(folder: Path) -> list[Path]:
    return sorted(file for pattern in LOOSE for file in folder.glob(pattern))


def _entry(module: Path) -> Path | None:
    """The file that OpenCode imports for it."""
    if not module.is_dir():
        return module
    package = package_of(module)[0]
    server = table(package.get("exports")).get("./server")
    named = (server, table(server).get("import"), table(server).get("default"), package.get("main"))
    if path := next(filter(None, map(text, named)), ""):
        return Path(os.path.normpath(module / path))
    return next((module / name for name in INDEXES if (module / name).exists()), None)


def _cause(module: Path, outcome: Json) -> str:
    """Empty for a module that started."""
    fault = package_of(module)[1]
    started, entry = count(outcome.get("started")), _entry(module)
    if release := text(outcome.get("unfit")):
        asked = f"`engines` in its {PACKAGE} asks for OpenCode {_releases(module)}"
        return f"{asked}, so {release} refuses it when it comes from npm"
    if fault or started:
        whole = count(outcome.get("whole")) == started
        return fault or ("" if whole else "its function must return an object of hooks, and returned none")
    if entry is None:
        return f"its {PACKAGE} has neither `main` nor `./server` in `exports`, and it has no index file"
    if error := text(outcome.get("error")):
        return error if entry.exists() else f"{module / PACKAGE} names this file, which is not there"
    return "it was passed over" if outcome.get("exports") else "it exports nothing"


def _unquoted(value: str) -> str:
    return text(json_object(f'{{"it": {value}}}').get("it")) or value
