"""What a harness offered to the scripted model, and what the user gave it to offer."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Literal

from dynobox.frozen import frozen
from dynobox.records.events import ToolKind

ListKind = Literal["skill", "agent"]
NOUNS: Mapping[ListKind, str] = {"skill": "skill", "agent": "subagent"}


@frozen
class Listed:
    """An entry in the harness's list of skills or subagents."""

    kind: ListKind
    name: str  # as the harness spells it
    description: str | None = None  # None when the list has no descriptions at all
    file: str | None = None  # absolute, where the list names one
    bundled: bool = False  # the list says that it comes with the CLI


@frozen
class Listing:
    kind: ListKind
    entries: tuple[Listed, ...] = ()
    whole: bool = True  # False when a part could not be read, as after a change to the CLI


@frozen
class ListedTool:
    name: str  # the harness's own
    kinds: tuple[ToolKind, ...]  # none for a tool that dynobox does not know
    loads_skills: bool = False
    hides: str = ""  # what it does beyond its kind; completes "which ..."


@frozen
class Offer:
    """All that one agent was offered, in any of its requests. An agent that sent none has no Offer."""

    to: str | None  # a subagent, by the name that the script gave; None for the main agent
    tools: tuple[ListedTool, ...] = ()
    listed: tuple[Listed, ...] = ()
    seen: tuple[ListKind, ...] = ()  # the lists that are known in full, if only as empty
    deferred: tuple[ListedTool, ...] = ()  # tools, or groups of them, that it would have to search for
    lacking: tuple[ListedTool, ...] = ()  # the rest of the harness's own tools


@frozen
class Definition:
    """A skill or subagent as its author wrote it."""

    name: str  # of its folder or file
    body: str  # what follows the front matter
    kind: ListKind = "skill"
    declared: str | None = None  # the name in its front matter
    plugin: str | None = None
    file: str = ""  # as messages name it
    description: str | None = None
    fault: str | None = None  # what may keep a CLI from loading it, with file and line
    readable: bool = True  # every CLI can make out its description
    opts_out: str | None = None  # the setting by which it asks not to be offered

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.declared, self.name))))

    @property
    def full_name(self) -> str:
        return f"{self.plugin}:{self.names[0]}" if self.plugin else self.names[0]

    def goes_by(self, name: str) -> bool:
        own = (self.declared, self.name)  # not `names`, since each claim asks this of every definition
        bare = name.removeprefix(f"{self.plugin}:") if self.plugin else name
        return bool(bare) and (name in own or bare in own)


@frozen
class InstructionFile:
    root: str  # the file that a claim names or that the CLI looks for
    path: str  # that one, or one that it imports
    text: str | None  # None when it is not there
    imported_at: str = ""  # file and line
    limit: str = ""  # why the CLI may not send all of it


@frozen
class Offering:
    """Where a CLI finds what it offers to its model, and how it tells the model."""

    # Each of these two gets one text of a request.
    listings: Callable[[str], Iterable[Listing]] = lambda text: ()
    deferred: Callable[[str], Iterable[ListedTool]] = lambda text: ()
    # Gets a definition's file and front matter, and gives the setting that keeps it from the model.
    opt_out: Callable[[Path, Mapping[str, str]], str | None] = lambda file, fields: None
    agent_files: tuple[str, ...] = ()  # globs, from the work directory and from HOME
    plugin_parts: tuple[ListKind, ...] = ()  # it takes a plugin's `skills/` or `agents/` without being told
    skill_keys: tuple[str, ...] = ()  # front matter that it reads beyond the Agent Skills specification
    agent_keys: tuple[str, ...] = ()
    models: tuple[str, ...] = ()  # the short names that front matter may give
    instruction_files: tuple[str, ...] = ()  # those of the work directory that it always reads
    follows_imports: bool | None = None  # `@path` in those
    instruction_limit: str = ""  # where it cuts them, as a sentence
    # Gets one text of a request, and gives each MCP tool that the CLI left out for its schema, and why.
    refused_tools: Callable[[str], Iterable[tuple[str, str]]] = lambda text: ()
    # Gets a tool's description as sent, and gives the key that the CLI took from the top of its schema.
    flattened: Callable[[str], str] = lambda description: ""
