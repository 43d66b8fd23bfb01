"""What CLIs share in finding slash commands. Files only decide how one is spelt, never that it works."""

import difflib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from dynobox.harnesses.common.inline import declared_name
from dynobox.harnesses.stream import json_lines, table, text
from dynobox.logs import read_linked
from dynobox.records.errors import SetupFailed
from dynobox.records.plugins import Plugin, as_written
from dynobox.records.slash import Expansion, SlashCommand
from dynobox.records.wiring import Task, Wiring
from dynobox.text import first_few

Files = Mapping[str, Path]  # by the name of the command, without that of its plugin


def commands_in(folder: Path, *endings: str, joint: str = ":") -> dict[str, Path]:
    """`joint` stands between a subfolder and what it holds."""
    files = (file for ending in endings for file in sorted(folder.rglob(f"*{ending}")))
    return {joint.join(file.relative_to(folder).with_suffix("").parts): file for file in files}


def skills_in(folder: Path, pattern: str = "**/SKILL.md") -> dict[str, Path]:
    """Each goes by the name of its folder, and by that in its front matter."""
    return {
        name: file
        for file in sorted(folder.glob(pattern))
        for name in (file.parent.name, *declared_name(read_linked(file)))
    }


def located(command: SlashCommand, wiring: Wiring, own: Files, of: Callable[[Path], Files]) -> SlashCommand:
    """With its file and plugin, and without the plugin's prefix. A bare name is first looked for in `own`."""
    prefix, _, rest = command.name.partition(":")
    having = [(each, file) for each in wiring.plugins if (file := of(each.folder).get(command.name))]
    for plugin in (each for each in wiring.plugins if each.name == prefix and rest):
        # The prefix may instead be a subfolder with the plugin's name, as in `commands/jars/label.md`.
        if (file := of(plugin.folder).get(rest)) or not (having or command.name in own):
            return replace(command, name=rest, plugin=plugin, file=file)
    if command.name in own:
        return replace(command, file=own[command.name])
    if len(having) > 1:
        choices = " or ".join(f"{each.name}:{command.name}" for each, _ in having)
        raise SetupFailed(f"several plugins have the command '{command.name}'; write {choices}")
    return replace(command, plugin=having[0][0], file=having[0][1]) if having else command


def prefixed(command: SlashCommand, joint: str = ":") -> SlashCommand:
    return replace(command, name=command.plugin.name + joint + command.name) if command.plugin else command


def grants_lines(task: Task) -> bool:
    """For a CLI that would ask its user about a command's shell lines. A script has them like its tools."""
    return task.slash is not None and not (task.cell.live or task.cell.asks)


def error_messages(lines: Iterable[str]) -> Iterator[str]:
    return (text(table(table(each).get("error")).get("message")) for each in json_lines(lines))


def missing(command: SlashCommand, known: Collection[str]) -> Expansion:
    if command.file:
        return Expansion(refused=f"it did not load {file_of(command)}")
    by_bare = {_bare(each): each for each in known if each}
    if near := difflib.get_close_matches(_bare(command.name), by_bare, n=1):
        return Expansion(refused=f"there is no such command; did you mean '{by_bare[near[0]]}'?")
    others = f"; it has {first_few(known, len(known), 8)}" if by_bare else ""
    return Expansion(refused=f"there is no such command{others}")


def shadowed(command: SlashCommand) -> Expansion:
    return Expansion(refused=f"another command has that name, and runs in place of {file_of(command)}")


def file_of(command: SlashCommand) -> str:
    """As the user knows it."""
    plugins: list[Plugin] = [command.plugin] if command.plugin else []
    return as_written(str(command.file or f"that of the plugin '{plugins[0].name}'"), plugins)


def _bare(name: str) -> str:
    return name.rpartition(":")[2].lower()
