"""Gemini CLI's slash commands."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from dynobox.guest.hook_format import json_object
from dynobox.harnesses.common.inline import home
from dynobox.harnesses.common.slash import commands_in, error_messages, located, missing, prefixed, shadowed
from dynobox.harnesses.stream import Json, content_text, json_lines, table, text
from dynobox.logs import MAX_OUTPUT_BYTES, read_log
from dynobox.records.regexes import Regex
from dynobox.records.slash import Expansion, SlashCommand
from dynobox.records.slash_commands import SlashCommands
from dynobox.records.wiring import Task, Wiring

_BUILT_IN = (
    "about agents auth bug bug-memory chat clear commands compress copy corgi directory docs editor "
    "export-session extensions footer gemma help hooks ide init mcp memory model permissions plan policies "
    "privacy quit restore resume rewind settings setup-github shortcuts skills stats tasks terminal-setup "
    "theme tools vim voice"
)
BUILT_IN = frozenset(_BUILT_IN.split())  # its stream lists none
REFUSED_LINE = Regex(r"\[API Error: (\S+ cannot be run\. Blocked command: .*)\]", re.DOTALL)
BEHIND_CONTEXT = "when it runs unattended, it expands no command after a SessionStart hook has added context"


class GeminiCommands(SlashCommands):
    def spell(self, command: SlashCommand, task: Task, wiring: Wiring) -> SlashCommand:
        """An extension's command has its prefix only where the name is taken."""
        own = _own(task)
        found = located(command, wiring, own, _files)
        others = (name for each in wiring.plugins if each is not found.plugin for name in _files(each.folder))
        return prefixed(found) if not found.file or found.name in (*BUILT_IN, *own, *others) else found

    def expansion(self, command: SlashCommand, task: Task, wiring: Wiring, lines: Sequence[str]) -> Expansion:
        """Its stream shows the prompt as typed. Only its record of the session has what was sent."""
        if command.file and command.name in BUILT_IN:
            return shadowed(command)
        events = [table(each) for each in json_lines(lines)]
        typed = next((text(each.get("content")) for each in events if each.get("role") == "user"), "")
        if typed.startswith("<hook_context>"):
            return Expansion(refused=BEHIND_CONTEXT)
        session = next((text(each.get("session_id")) for each in events if each.get("type") == "init"), "")
        for message in reversed([*_record(task, session)]):  # an earlier turn may have had a command too
            sent, shown = (content_text(message.get(key)) for key in ("content", "displayContent"))
            if sent.startswith(command.title):
                return missing(command, [*_own(task), *(n for e in wiring.plugins for n in _files(e.folder))])
            if shown.startswith(command.title):
                return Expansion(seen=True)
        return Expansion()

    def refused_line(self, lines: Sequence[str]) -> str:
        return next((found[1] for found in map(REFUSED_LINE.match, error_messages(lines)) if found), "")


def _own(task: Task) -> dict[str, Path]:
    return _files(home(task) / ".gemini") | _files(task.dirs.work / ".gemini")


def _files(folder: Path) -> dict[str, Path]:
    return commands_in(folder / "commands", ".toml")


def _record(task: Task, session: str) -> Iterator[Json]:
    """What the user sent."""
    for root in (
        task.dirs.private / "gemini-home",
        task.dirs.work / task.env.get("GEMINI_CLI_HOME", home(task)),
    ):
        for file in root.glob(".gemini/tmp/*/chats/session-*.jsonl"):
            if session and file.stem.endswith(session[:8]):
                lines = map(json_object, read_log(file, MAX_OUTPUT_BYTES)[0].split("\n"))
                yield from (each for each in lines if each.get("type") == "user")
