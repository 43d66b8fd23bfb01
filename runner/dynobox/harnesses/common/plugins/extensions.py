"""What the extensions of Gemini CLI and of its fork Qwen Code share."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from dynobox.harnesses.common.plugins.json_files import json_file, texts
from dynobox.harnesses.stream import json_lines, table
from dynobox.records.complaints import Complaint
from dynobox.records.plugins import Plugin, PluginState
from dynobox.records.regexes import Regex

_DISCARDED = Regex(r"Discarding invalid hook (definition|configuration) for (\w+) from (\w+)")


def with_context(plugin: Plugin, manifest: Path, usual: str) -> Iterator[Plugin | Complaint]:
    """Both CLIs pass over a context file that is missing without a word."""
    named = [plugin.folder / each for each in texts(json_file(manifest)[0].get("contextFileName"))]
    yield replace(plugin, context_files=tuple(filter(os.path.isfile, named or [plugin.folder / usual])))
    for file in named:
        if not os.path.exists(file):
            yield Complaint(
                "plugin", plugin.name, f"{manifest} names the context file {file}, which is not there"
            )


def discarded_hooks(log: str, cli: str) -> Iterator[Complaint]:
    """The log goes on to quote the hook as it is in the copy, with the tracer."""
    for part, event, source in dict.fromkeys(_DISCARDED.findall(log)):
        why = (
            "each entry of an event needs a list `hooks`"
            if part == "definition"
            else "each hook needs a known `type`, and its `command` or the like"
        )
        yield Complaint("hook", event, f"{cli} discarded a hook for {event} from {source}: {why}")


def state_of(name: str, active: bool, cli: str, args: Sequence[str], lines: Sequence[str]) -> PluginState:
    """Of an extension in the CLI's list, which was made just before the agent started."""
    if not active:
        return PluginState(name, False, f"is installed, but disabled in {cli}")
    if (chosen := _chosen(args)) and name.lower() not in chosen:
        return PluginState(name, False, "is not among those that the harness's `args` give to --extensions")
    if not any("init" in (each.get("type"), each.get("subtype")) for each in map(table, json_lines(lines))):
        return PluginState(name, None, f"is installed, but {cli} began no session")
    return PluginState(name, True, f"is enabled in {cli}'s list of extensions")


def _chosen(args: Sequence[str]) -> list[str]:
    values: list[str] = []
    for at, arg in enumerate(args):
        flag, joined, value = arg.partition("=")
        if flag in ("-e", "--extensions"):
            values += [value] if joined else takewhile(lambda word: not word.startswith("-"), args[at + 1 :])
    return [name.strip().lower() for value in values for name in value.split(",")]
