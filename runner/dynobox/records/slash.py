"""A slash command, and what became of it."""

from pathlib import Path

from dynobox.frozen import frozen
from dynobox.records.plugins import Plugin

SLASH_COMMANDS = "slashCommands"  # the capability


@frozen
class SlashCommand:
    name: str
    arguments: str = ""
    sign: str = "/"  # what a CLI's users type before the name
    plugin: Plugin | None = None
    file: Path | None = None  # that is meant to define it, where one was found

    @classmethod
    def parse(cls, typed: str) -> "SlashCommand":
        name, arguments = (*typed.strip().removeprefix("/").split(None, 1), "", "")[:2]
        return cls(name, arguments)

    @property
    def title(self) -> str:
        return self.sign + self.name

    @property
    def typed(self) -> str:
        return f"{self.title} {self.arguments}".rstrip()


@frozen
class Expansion:
    """When it is neither seen nor refused, nothing shows what became of the command."""

    seen: bool = False
    refused: str = ""  # the cause, in the CLI's words where it gave any
    caveat: str = ""  # why it might not expand for a real user
