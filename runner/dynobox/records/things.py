"""The things that a repository ships for agents."""

from collections.abc import Mapping
from typing import Literal

from dynobox.frozen import frozen

ThingKind = Literal["plugin", "instructions", "skill", "command", "agent", "hook", "mcp"]
KIND_WORDS: Mapping[ThingKind, str] = {
    "plugin": "plugin",
    "instructions": "instructions",
    "skill": "skill",
    "command": "command",
    "agent": "subagent",
    "hook": "hook",
    "mcp": "MCP server",
}
COUNT_WORDS: Mapping[ThingKind, str] = {**KIND_WORDS, "instructions": "instruction file"}


@frozen
class Thing:
    """The same on every CLI, so that it is one row of a table."""

    kind: ThingKind
    name: str
    owner: str = ""  # its plugin, or the folder of a project that is not the checked one itself

    @property
    def title(self) -> str:
        own = not self.owner or (self.kind == "plugin" and self.owner == self.name)
        return f"{KIND_WORDS[self.kind]} {self.name}" + ("" if own else f" of {self.owner}")
