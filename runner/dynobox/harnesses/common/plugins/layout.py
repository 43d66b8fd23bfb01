"""Reads the layout of plugins and marketplaces that began with Claude Code, and that other CLIs took over."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from pathlib import Path

from dynobox.frozen import frozen
from dynobox.harnesses.common.plugins.json_files import json_file, name_in, server_line, texts
from dynobox.harnesses.stream import Json, table, tables, text
from dynobox.logs import read_linked
from dynobox.records.complaints import Complaint
from dynobox.records.plugins import InstallCommand, MarketEntry, Plugin, PluginFormat

PARTS = frozenset({"skills", "commands", "agents", "hooks", "mcpServers", "lspServers", "outputStyles"})


class Corrupt(Exception):
    """Its message names the file and the cause."""


@frozen
class Layout:
    """Where one CLI looks. Of the manifests and of the marketplaces, it takes the first that is there."""

    manifests: tuple[str, ...]
    marketplaces: tuple[str, ...]
    hooks: tuple[str, ...] = ("hooks/hooks.json",)
    servers: tuple[str, ...] = (".mcp.json",)
    server_name: str = "{server}"  # its name for a plugin's MCP server; may use {plugin}
    adds_up: bool = False  # a manifest's hooks and servers add to those in the usual places, or replace them
    hook_args: bool = False  # as in `Plugin`
    keys: Mapping[str, str] = field(default_factory=dict)  # that a manifest must name to count
    unfilled: tuple[str, ...] = ()  # variables that other CLIs fill in for an MCP server, and it does not
    native: str = ""  # a manifest that shows a plugin was meant for it, so that those are the plugin's fault

    def formats(self, *misplaced: str) -> tuple[PluginFormat, ...]:
        """`misplaced` is for the first manifest that needs no key."""
        own = next(each for each in self.manifests if each not in self.keys)
        return tuple(
            PluginFormat(
                each, self.keys.get(each, ""), misplaced * (each == own), lists=each in self.marketplaces
            )
            for each in (*self.manifests, *self.marketplaces)
        )

    def needs_listing(self, plugin: Plugin) -> bool:
        """Whether its folder alone would give another plugin than the one that the marketplace lists."""
        if plugin.listing is None:
            return False
        renamed = plugin.listing.id.rpartition("@")[0] != plugin.name
        return renamed or plugin.listing.has_parts or not self._manifest(plugin.folder)

    def _manifest(self, folder: Path) -> Path | None:
        lacking = [name for name, key in self.keys.items() if f'"{key}"' not in read_linked(folder / name)]
        return _first(folder, (each for each in self.manifests if each not in lacking))

    def find(self, copy: Plugin) -> Iterable[Plugin | Complaint]:
        try:
            listed = list(self._listed(copy))
            if self._is_wanted(copy) and all(each.folder != copy.folder for each in listed):
                own = self._read(copy, {})
                listed += [] if any(each.name == own.name for each in listed) else [own]
        except Corrupt as why:
            return [Complaint("plugin", copy.name, str(why))]
        remote = f"{_first(copy.folder, self.marketplaces)} lists no plugin that lies in its own folder"
        return listed if listed or copy.chosen else [Complaint("plugin", copy.name, remote)]

    def _is_wanted(self, copy: Plugin) -> bool:
        """Whether the folder itself is a plugin to install. Its entry may name its own repository."""
        if not _first(copy.folder, self.marketplaces):
            return True
        manifest = self._manifest(copy.folder)
        return manifest is not None and (not copy.chosen or name_in(manifest) in copy.chosen)

    def _listed(self, copy: Plugin) -> Iterator[Plugin]:
        """Not those of other repositories, which are not what is tested."""
        if not (file := _first(copy.folder, self.marketplaces)):
            return
        catalog = _required(file)
        market = replace(copy, name=text(catalog.get("name")))
        entries = tables(catalog.get("plugins"))
        for entry in self._chosen(copy, catalog) if copy.chosen else entries:
            if (path := _local_path(entry.get("source"), table(catalog.get("metadata")))) is None:
                continue
            folder, source = (Path(os.path.normpath(each / path)) for each in (copy.folder, copy.source))
            if not folder.is_relative_to(copy.folder):
                raise Corrupt(f"{file}: the source '{path}' lies outside the marketplace")
            name, cloned = text(entry.get("name")), table(entry.get("source")).get("source") == "url"
            theirs = tuple(folder / each for each in _others_skills(entry, entries))
            listing = MarketEntry(f"{name}@{market.name}", file, not PARTS.isdisjoint(entry), cloned, theirs)
            yield self._read(Plugin(name, folder, source, marketplace=market, listing=listing), entry)

    def _chosen(self, copy: Plugin, catalog: Json) -> list[Json]:
        """The entries that the scenario names, with those of this marketplace on which they depend."""
        entries = tables(catalog.get("plugins"))
        by_name = {text(each.get("name")): each for each in entries}
        pending, names = list(copy.chosen), set[str]()
        while pending:
            if (name := pending.pop()) in by_name and name not in names:
                names.add(name)
                path = _local_path(by_name[name].get("source"), table(catalog.get("metadata")))
                file = None if path is None else self._manifest(copy.folder / path)
                for keys in (by_name[name], json_file(file, mark_ok=True)[0] if file else {}):
                    pending += _dependencies(keys, text(catalog.get("name")))
        return [each for each in entries if text(each.get("name")) in names]

    def _read(self, plugin: Plugin, entry: Json) -> Plugin:
        file = self._manifest(plugin.folder)
        manifest = _required(file) if file else {}
        name = text(manifest.get("name")) or plugin.name
        hook_files, _ = self._parts(plugin.folder, "hooks", self.hooks, entry, manifest)
        _, declared = self._parts(plugin.folder, "mcpServers", self.servers, entry, manifest)
        settings = {
            server: value
            for each in declared
            for server, value in table(each.get("mcpServers", each)).items()
            if isinstance(value, dict)
        }
        servers = {server: self.server_name.format(plugin=name, server=server) for server in settings}
        plugin = replace(
            plugin, server_lines={servers[each]: server_line(settings[each]) for each in servers}
        )
        if file != plugin.folder / self.native:
            plugin = replace(plugin, unstartable=self._unstartable(settings))
        holders = ((file, manifest), (plugin.listing and plugin.listing.file, entry))
        hook_files += (holder for holder, keys in holders if holder and keys.get("hooks"))
        traced = tuple(dict.fromkeys(hook_files))
        named = replace(plugin, name=name, version=text(manifest.get("version") or entry.get("version")))
        return replace(named, manifest=file, servers=servers, hook_files=traced, hook_args=self.hook_args)

    def _unstartable(self, settings: Mapping[str, Json]) -> dict[str, str]:
        return {
            server: f"cannot start on this CLI, which does not fill in {variable} for a server"
            for variable in self.unfilled
            for server, written in settings.items()
            if variable in json.dumps(written)
        }

    def _parts(
        self, folder: Path, key: str, usual: Sequence[str], *declaring: Json
    ) -> tuple[list[Path], list[Json]]:
        """The files that hold one kind of part, and all that they and the manifests declare."""
        values = [each[key] for each in declaring if key in each]
        given = [each for value in values for each in (value if isinstance(value, list) else [value])]
        paths = [each for each in given if isinstance(each, str) and each.endswith(".json")]
        paths += usual if self.adds_up or not values else ()
        named = (Path(os.path.normpath(folder / each)) for each in paths)
        files = [each for each in named if each.is_relative_to(folder) and os.path.isfile(each)]
        return files, [*map(_required, files), *tables(given)]


def _required(file: Path) -> Json:
    """Some CLIs pass over a file that does not parse without a word, and the others do not give its line."""
    value, fault = json_file(file, mark_ok=True)
    if fault:
        raise Corrupt(fault)
    return value


def from_marketplaces(plugins: Iterable[Plugin], cli: Sequence[str], verb: str) -> tuple[InstallCommand, ...]:
    """What a user types to install those that a marketplace lists."""
    commands: dict[tuple[str, ...], InstallCommand] = {}
    for each in plugins:
        if each.marketplace and each.listing:
            for words in (("marketplace", "add", str(each.marketplace.folder)), (verb, each.listing.id)):
                commands.setdefault(words, InstallCommand(each, (*cli, "plugin", *words)))
    return tuple(commands.values())


def _dependencies(keys: Json, market: str) -> Iterator[str]:
    """Each is `NAME`, `NAME@MARKETPLACE` or an object. A range of versions may follow another `@`."""
    declared = keys.get("dependencies")
    for each in declared if isinstance(declared, list) else ():
        name, _, where = text(each).partition("@^")[0].partition("@")
        if text(table(each).get("marketplace")) in ("", market) and where in ("", market):
            yield text(table(each).get("name")) or name


def _others_skills(entry: Json, entries: Sequence[Json]) -> list[Path]:
    """Several entries may have one source, and divide its skills among them."""
    own = [Path(each) for each in texts(entry.get("skills"))]
    sharing = (each for each in entries if own and each.get("source") == entry.get("source"))
    listed = (Path(path) for each in sharing for path in texts(each.get("skills")))
    return [a for a in listed if not any(a.is_relative_to(b) or b.is_relative_to(a) for b in own)]


def _first(folder: Path, names: Iterable[str]) -> Path | None:
    return next((folder / name for name in names if os.path.exists(folder / name)), None)


def _local_path(source: object, metadata: Json) -> str | None:
    if isinstance(source, dict) and source.get("source") in ("local", "url"):
        path = text(source.get("path") or source.get("url"))
        remote = source["source"] == "url" and not text(source.get("url")).startswith(".")
        return None if remote else path
    if isinstance(source, dict):
        return None
    path = text(source)  # the CLI itself refuses one that is missing
    return path if path.startswith(".") else os.path.join(text(metadata.get("pluginRoot")), path)
