"""Claude Code's slash commands, which include its skills."""

from collections.abc import Sequence
from pathlib import Path

from dynobox.harnesses.claude_code.config import config_folder
from dynobox.harnesses.claude_code.inline import shell_lines
from dynobox.harnesses.common.plugins.json_files import json_file
from dynobox.harnesses.common.slash import commands_in, located, missing, prefixed, skills_in
from dynobox.harnesses.stream import json_lines, table, text
from dynobox.logs import read_linked
from dynobox.records.regexes import Regex
from dynobox.records.slash import Expansion, SlashCommand
from dynobox.records.slash_commands import SlashCommands
from dynobox.records.wiring import Task, Wiring
from dynobox.values import listed

FAILED_LINE = Regex(r"Shell command (permission check )?failed for pattern")
ADVICE = "nobody is asked about a `!` line, so the command's `allowed-tools` must cover it"
UNCHECKED = (
    "the shell is granted up front for the script's steps, so the `!` lines of {} were not held to its "
    "`allowed-tools`; `permissionMode: ask` tests that"
)


class ClaudeCommands(SlashCommands):
    def spell(self, command: SlashCommand, task: Task, wiring: Wiring) -> SlashCommand:
        users = config_folder(task)
        return prefixed(
            located(command, wiring, _files(users) | _files(task.dirs.work / ".claude"), _of_plugin)
        )

    def expansion(self, command: SlashCommand, task: Task, wiring: Wiring, lines: Sequence[str]) -> Expansion:
        known: list[str] = []
        for event in map(table, json_lines(lines)):
            replayed = text(table(event.get("message")).get("content")) if event.get("isReplay") else ""
            if event.get("subtype") == "init":
                known = [text(each) for each in listed(event.get("slash_commands") or [])]
            elif replayed.startswith(command.title):
                return missing(command, known)
            elif "<command-name>" in replayed or text(event.get("parent_tool_use_id")).startswith("forked-"):
                return Expansion(seen=True, caveat=_caveat(command, task, wiring))
            elif event.get("type") == "result" and event.get("is_error") is False:
                if event.get("local_command") not in (None, "custom") and not command.file:
                    return Expansion(seen=True)  # one of its own, which asks the model nothing
                return Expansion(refused=text(event.get("result")))
        return Expansion()

    def refused_line(self, lines: Sequence[str]) -> str:
        """It calls such a turn a success."""
        for event in map(table, json_lines(lines)):
            if event.get("local_command") == "custom" and (
                found := FAILED_LINE.match(text(event.get("result")))
            ):
                return f"{found.string}\n{ADVICE}" if found[1] else found.string
        return ""


def _caveat(command: SlashCommand, task: Task, wiring: Wiring) -> str:
    granted = task.cell.permission_mode == "default" and any(each.kind == "shell" for each in wiring.allow)
    has_lines = granted and command.file and any(shell_lines(read_linked(command.file)))
    return UNCHECKED.format(command.title) if has_lines else ""


def _files(folder: Path) -> dict[str, Path]:
    return commands_in(folder / "commands", ".md") | skills_in(folder / "skills", "*/SKILL.md")


def _of_plugin(folder: Path) -> dict[str, Path]:
    """Its manifest may name more files and folders, or hold commands itself."""
    file = folder / ".claude-plugin/plugin.json"
    manifest = json_file(file)[0]
    found = _files(folder) | dict.fromkeys(table(manifest.get("commands")), file)
    for path in (folder / each for each in listed(manifest.get("commands")) if text(each)):
        found |= {path.stem: path} if path.suffix == ".md" else commands_in(path, ".md")
    for path in (folder / each for each in listed(manifest.get("skills")) if text(each)):
        found |= skills_in(path, "SKILL.md") | skills_in(path, "*/SKILL.md")
    return found
