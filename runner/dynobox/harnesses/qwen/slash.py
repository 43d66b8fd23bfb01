"""Qwen Code's slash commands, which include its skills."""

from collections.abc import Sequence
from pathlib import Path

from dynobox.harnesses.common.inline import home
from dynobox.harnesses.common.slash import commands_in, error_messages, located, missing, prefixed, skills_in
from dynobox.harnesses.stream import json_lines, table, text
from dynobox.records.regexes import Regex
from dynobox.records.slash import Expansion, SlashCommand
from dynobox.records.slash_commands import SlashCommands
from dynobox.records.wiring import Task, Wiring

REFUSED_LINE = Regex(r"\S+ cannot be run\. Blocked command: |Shell command confirmation is not supported")


class QwenCommands(SlashCommands):
    def spell(self, command: SlashCommand, task: Task, wiring: Wiring) -> SlashCommand:
        """An extension's skill always has its prefix, and a command only where its name is taken."""
        own = _files(home(task) / ".qwen") | _files(task.dirs.work / ".qwen")
        own |= skills_in(task.dirs.work / ".agents/skills")
        found = located(command, wiring, own, _files)
        if not (found.plugin and found.file) or found.file.name == "SKILL.md":
            return prefixed(found)
        earlier = (each.folder for each in wiring.plugins if each.name < found.plugin.name)
        taken = found.name in own or any(found.name in _files(folder) for folder in earlier)
        return prefixed(found, ".") if taken else found

    def expansion(self, command: SlashCommand, task: Task, wiring: Wiring, lines: Sequence[str]) -> Expansion:
        """It ends with an error when it cannot expand a command that it lists."""
        for event in map(table, json_lines(lines)):
            if event.get("subtype") == "init" and isinstance(known := event.get("slash_commands"), list):
                if command.plugin and (renamed := prefixed(command, ".").name) in known:
                    return Expansion(refused=f"it has a command of its own by that name; write '{renamed}'")
                return (
                    Expansion(seen=True) if command.name in known else missing(command, [*map(text, known)])
                )
        return Expansion()

    def refused_line(self, lines: Sequence[str]) -> str:
        return next(filter(REFUSED_LINE.match, error_messages(lines)), "")


def _files(folder: Path) -> dict[str, Path]:
    return skills_in(folder / "skills") | commands_in(folder / "commands", ".md", ".toml")
