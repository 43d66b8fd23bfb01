"""OpenCode's slash commands, which include its skills."""

from collections.abc import Iterator, Sequence

from dynobox.harnesses.common.slash import commands_in, located, missing
from dynobox.harnesses.stream import json_lines, table, text
from dynobox.logs import MAX_OUTPUT_BYTES, read_log
from dynobox.records.channels import InlineLine
from dynobox.records.errors import SetupFailed
from dynobox.records.regexes import Regex
from dynobox.records.slash import Expansion, SlashCommand
from dynobox.records.slash_commands import SlashCommands
from dynobox.records.wiring import Task, Wiring

NOT_FOUND = Regex(r'Command not found: ".*"\.(?: Available commands: (.*))?')
SHELL_LINE = Regex(r"!`([^`]+)`")


class OpenCodeCommands(SlashCommands):
    def spell(self, command: SlashCommand, task: Task, wiring: Wiring) -> SlashCommand:
        """Its plugins make their commands in code, and those have no prefix."""
        folders = task.dirs.work.glob(".opencode/command*")
        own = {name: file for each in folders for name, file in commands_in(each, ".md", joint="/").items()}
        found = located(command, wiring, own, lambda _: {})
        if found.plugin and found.name in own:
            clash = f"cannot tell {command.name} from the project's own /{found.name}"
            raise SetupFailed(f"{task.cell.harness} {clash}")
        return found

    def expansion(self, command: SlashCommand, task: Task, wiring: Wiring, lines: Sequence[str]) -> Expansion:
        for event in map(table, json_lines(lines)):
            if event.get("type") == "dynobox.expanded":
                return Expansion(seen=True)
            if event.get("type") == "dynobox.sessionError":
                found = NOT_FOUND.match(said := text(event.get("message")))
                return missing(command, (found[1] or "").split(", ")) if found else Expansion(refused=said)
        return Expansion()


def inline_lines(task: Task) -> Iterator[InlineLine]:
    """From the templates that it showed, since a plugin's has no file."""
    stream = read_log(task.dirs.logs / "stream.jsonl", MAX_OUTPUT_BYTES)[0] if task.slash else ""
    for event in map(table, json_lines(stream.split("\n"))):
        if event.get("type") == "dynobox.expanded":
            lines = SHELL_LINE.findall(text(event.get("template")))
            yield from (InlineLine(text(event.get("command")), line.strip()) for line in lines)
