"""Faults in a plugin's files that a CLI passes over, or reports with no file. Looked for after set-up."""

import os
from collections.abc import Iterable, Iterator

from dynobox.guest.hook_format import json_object
from dynobox.harnesses.common.plugins.json_files import json_file, texts
from dynobox.harnesses.common.plugins.layout import PARTS
from dynobox.harnesses.stream import table
from dynobox.logs import read_linked
from dynobox.records.complaints import Complaint
from dynobox.records.plugins import Plugin
from dynobox.records.regexes import Regex

_NO_PLAIN_PATH = Regex(r"[$*]|://")
_USUAL = {"skills": "*/SKILL.md", "commands": "*.md", "agents": "*.md", "hooks": "hooks.json"}


def absent_parts(plugins: Iterable[Plugin]) -> Iterator[Complaint]:
    for plugin in plugins:
        manifest = json_file(plugin.manifest, mark_ok=True)[0] if plugin.manifest else {}
        for key in sorted(PARTS):
            for written in texts(manifest.get(key)):
                path = os.path.normpath(plugin.folder / written)
                if not _NO_PLAIN_PATH.search(written) and not os.path.exists(path):
                    why = f"{plugin.manifest}: '{key}' names {path}, which does not exist"
                    yield Complaint("plugin", plugin.name, why)


def misplaced_parts(plugins: Iterable[Plugin]) -> Iterator[Complaint]:
    """Beside the manifest, where no CLI looks unless it is told to."""
    for plugin in plugins:
        if not plugin.manifest or plugin.manifest.parent == plugin.folder:
            continue
        written = read_linked(plugin.manifest) + (read_linked(plugin.listing.file) if plugin.listing else "")
        for key, pattern in _USUAL.items():
            wrong, right = plugin.manifest.with_name(key), plugin.folder / key
            if any(wrong.glob(pattern)) and not any(right.glob(pattern)) and f'"{key}"' not in written:
                why = f"{wrong} is not loaded from there; it belongs at {right}"
                yield Complaint("plugin", plugin.name, why)


def unreadable_hooks(plugins: Iterable[Plugin]) -> Iterator[Complaint]:
    for plugin in plugins:
        catalog = plugin.listing and plugin.listing.file
        for file in (each for each in plugin.hook_files if each not in (plugin.manifest, catalog)):
            if (written := read_linked(file)).startswith("\ufeff"):
                why = f"{file}:1: it starts with a byte order mark, so its hooks cannot be read"
                yield Complaint("plugin", plugin.name, why)
            for event, groups in table(json_object(written).get("hooks")).items():
                if isinstance(groups, dict):
                    yield Complaint("plugin", plugin.name, f"{file}: 'hooks.{event}' must be a list")
