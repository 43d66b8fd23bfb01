"""Plugins: how they are packed, how a trial has them, and what became of them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field
from pathlib import Path

from dynobox.frozen import frozen
from dynobox.records.evidence import Channel
from dynobox.records.regexes import Regex

HOOK_END = "DYNOBOX_HOOK"  # a traced hook's own command stands in a here-document that ends so
TRACERS = "plugin-hooks"  # in a trial's private folder; each traced hook's command names it
_BREAK = r"(?:\s|\\n)"  # a CLI may quote the command on one line, or as JSON
_TRACED = Regex(
    rf"""exec [^\n]{{0,1000}}?/{TRACERS}/\d+'? \\?"\$0\\?" 3<<'{HOOK_END}'"""
    rf"{_BREAK}(.*?){_BREAK}{HOOK_END}(?:\n|\\n)?",
    re.DOTALL,
)


@frozen
class PluginFormat:
    """Told by a file's presence and never by its content, so that a corrupt one fails and does not skip."""

    file: str  # a glob, from the plugin's folder
    key: str = ""  # for a file that has other uses, such as package.json: it must name this key
    misplaced: tuple[str, ...] = ()  # globs on where it is put by mistake
    bare: bool = False  # no manifest, so it counts only in a folder that has none of any CLI
    lists: bool = False  # a marketplace's file


@frozen
class MarketEntry:
    """A plugin's entry in a marketplace."""

    id: str  # NAME@MARKETPLACE
    file: Path
    has_parts: bool = False  # it declares skills, hooks or the like itself
    cloned: bool = False  # its source is a git URL, although a local one
    others_skills: tuple[Path, ...] = ()  # folders in its own that only another entry lists

    @property
    def name(self) -> str:
        """What users type to install it."""
        return self.id.rpartition("@")[0]


@frozen
class Plugin:
    name: str
    folder: Path  # the trial's copy
    source: Path  # the user's own folder, which is what messages name
    servers: Mapping[str, str] = field(default_factory=dict)  # the CLI's name for each of its MCP servers
    server_lines: Mapping[str, str] = field(default_factory=dict)  # by that name: its command, as written
    has_code_for_servers: bool = False  # its code adds them as it runs, so `servers` cannot list them
    # Why this CLI cannot start a server that was written for another; follows the server's name.
    unstartable: Mapping[str, str] = field(default_factory=dict)
    # JSON files in `folder`. Each command under their key `hooks` is traced, by a change to the copy.
    hook_files: tuple[Path, ...] = ()
    context_files: tuple[Path, ...] = ()  # instructions in `folder` that the CLI sends with every request
    installed: tuple[Path, ...] = ()  # where the CLI puts copies of its own
    marketplace: "Plugin | None" = None  # the one that lists it
    listing: MarketEntry | None = None
    manifest: Path | None = None
    version: str = ""
    left_out: tuple[Path, ...] = ()  # of the source: what git ignores, and links that lead outside
    hook_args: bool = False  # the CLI starts a hook that has `args` with no shell
    bare_hooks: bool = False  # the CLI also takes a hook file whose events are not under `hooks`
    idle_hooks: tuple[str, ...] = ()  # a warning for each that this CLI never runs, although another may
    chosen: tuple[str, ...] = ()  # of a marketplace: the entries to install; with none, all are


@frozen
class InstallCommand:
    plugin: Plugin  # whose fault it is if this fails
    argv: tuple[str, ...]


@frozen
class Installation:
    """Done after set-up, in the work directory. HOME is the trial's own, even under `home: inherit`."""

    commands: tuple[InstallCommand, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)  # for these commands alone
    files: Mapping[Path, str] = field(default_factory=dict)  # written first
    links: Mapping[Path, Path] = field(default_factory=dict)  # made first, each to its target
    staging: str = ""  # a pattern for the folder in which a command unpacks its plugin


@frozen
class PluginState:
    name: str
    loaded: bool | None  # None when nothing shows either
    why: str  # what shows it; follows the plugin's name


PLUGINS = Channel(
    "plugins", PluginState, "the state of the plugins (a scenario installs them with `plugins`)"
)


def as_written(text: str, plugins: Iterable[Plugin]) -> str:
    """With the user's own folders in place of the copies, and hooks without their tracer."""
    text = _TRACED.sub(r"\1", text)
    owners = [each for plugin in plugins for each in (plugin, plugin.marketplace) if each]
    sources = {str(copy): str(each.source) for each in owners for copy in (each.folder, *each.installed)}
    if not sources:
        return text
    longest_first = "|".join(map(re.escape, sorted(sources, key=len, reverse=True)))
    worded = re.sub(longest_first, lambda found: sources[found[0]], text)
    # The user's own file is there, so "no such file" would be a riddle.
    for path, why in _not_installed(worded, owners) if worded != text else ():
        first, newline, rest = worded.partition("\n")
        return f"{first} ({path} was not installed: {why}, so users do not get it){newline}{rest}"
    return worded


def _not_installed(text: str, owners: Sequence[Plugin]) -> Iterator[tuple[Path, str]]:
    for path in (path for each in owners for path in each.left_out):
        if re.search(rf"{re.escape(str(path))}(?![\w.-])", text):
            yield path, "git ignores it or it is a link out of the plugin"
    markets = {each.marketplace.source: each.marketplace.folder for each in owners if each.marketplace}
    listed = [each.source for each in owners if each.marketplace]
    catalogs = {each.listing.file for each in owners if each.listing}
    for source, copy in markets.items():
        for rest in re.findall(rf"{re.escape(str(source))}/([\w./@+-]+)", text):
            path = Path(os.path.normpath(source / rest))
            apart = not any(path.is_relative_to(each) or str(each).startswith(str(path)) for each in listed)
            if apart and copy / rest not in catalogs and os.path.exists(path):
                yield path, "it lies outside the plugin's own folder"
