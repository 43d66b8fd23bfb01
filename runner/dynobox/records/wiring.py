"""What a harness is given, and how it asks to be started."""

from collections.abc import Mapping
from dataclasses import field, fields
from pathlib import Path
from typing import Any, Literal

from dynobox.frozen import frozen
from dynobox.records.plan import Cell
from dynobox.records.plugins import Plugin
from dynobox.records.project import Project
from dynobox.records.script import Action
from dynobox.records.slash import SlashCommand
from dynobox.records.user import Asked

ApiName = Literal["messages", "chat", "responses", "gemini"]
GENERATE_CONTENT: ApiName = "gemini"  # Google's API, which a harness shares its name with
SCRIPTED_KEY = "dynobox-scripted-model"  # never checked; harnesses refuse to start without one


@frozen
class TrialDirs:
    """Each folder has the same path inside every backend."""

    root: Path
    work: Path
    home: Path  # never kept
    tmp: Path
    logs: Path  # every file here becomes evidence
    private: Path  # for generated programs and configuration; never kept
    shared: Path | None = None  # with its siblings; it lies outside `root`, and holds `tmp`

    @property
    def plugins(self) -> Path:
        """Holds the copy of each, in a numbered folder if its name is taken."""
        return self.root / "plugins"


@frozen
class ModelRoute:
    """An endpoint to use in place of the harness's own provider."""

    urls: Mapping[
        str, str
    ]  # by API (`messages`, `chat`, `responses`): the base that the API's SDK would take
    key: str
    model: str | None = None  # None for the scripted model, which answers to any name


@frozen
class Hook:
    """A program that reads and answers in Claude Code's hook format, whichever harness calls it."""

    event: str  # Claude Code's name for it, such as PreToolUse
    argv: tuple[str, ...]  # dynobox's tracing wrapper, which applies the hook's own matcher and time limit
    timeout: float  # for the harness; longer than the wrapper's


@frozen
class McpServer:
    """Started with `argv` and spoken to over stdio, or reached at `url` over streamable HTTP."""

    argv: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    url: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    permitted: bool = False  # its tools need no approval, even on a live model


@frozen
class Wiring:
    """Additions to the agent's launch. Each instrument gives one, and they add up."""

    env: Mapping[str, str] = field(default_factory=dict)  # verify commands get this too
    path: tuple[str, ...] = ()  # put before PATH; verify commands get this too
    args: tuple[str, ...] = ()
    wrap: tuple[str, ...] = ()  # put before the command
    hooks: tuple[Hook, ...] = ()
    python: tuple[str, ...] = ()  # starts a program that a harness needs to run hooks
    mcp_servers: Mapping[str, McpServer] = field(default_factory=dict)
    mcp_named: tuple[str, ...] = ()  # the servers that steps and claims name, whoever installs them
    agents_named: tuple[str, ...] = ()  # the subagents that claims look for
    model: ModelRoute | None = None
    allow: tuple[Action, ...] = ()  # what the script will do, to be permitted up front
    plugins: tuple[Plugin, ...] = ()
    project: Project | None = None  # known once set-up is done
    user: Asked | None = None  # None when nobody is there to ask

    @property
    def hook_files(self) -> tuple[Path, ...]:
        """Those of the plugins and of the project, whose hooks are traced."""
        brought = (file for each in self.plugins for file in each.hook_files)
        return tuple(dict.fromkeys((*brought, *(self.project.hook_files if self.project else ()))))

    def __add__(self, other: "Wiring") -> "Wiring":
        if other == NO_WIRING:
            return self
        merged: dict[str, Any] = {}
        for name in (each.name for each in fields(self)):
            mine, theirs = getattr(self, name), getattr(other, name)
            if isinstance(mine, Mapping):
                merged[name] = {**mine, **theirs}
            else:
                merged[name] = mine + theirs if isinstance(mine, tuple) else theirs or mine
        return Wiring(**merged)


NO_WIRING = Wiring()


@frozen
class Task:
    """One planned trial, made concrete for its harness."""

    cell: Cell
    prompt: str
    dirs: TrialDirs
    command: tuple[str, ...]  # starts the CLI
    timeout: float
    env: Mapping[str, str] = field(default_factory=dict, repr=False)  # the trial's, before the launch's own
    converses: bool = False  # a later turn may resume its session, so that must be kept
    resume: str | None = None  # the session to go on with; `prompt` is then the user's reply
    slash: SlashCommand | None = None  # the scenario's, as spelt; `prompt` is then that, typed out


@frozen
class Launch:
    """`argv` includes `Wiring.args`. The trial itself applies the wiring's `env`, `path` and `wrap`."""

    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[Path, str] = field(default_factory=dict)  # written first; never in the work directory
    stdin: str | None = None  # reaches the harness as a file
    default_env: Mapping[str, str] = field(default_factory=dict)  # gives way to the scenario's own
    node_option: str = ""  # goes before whatever NODE_OPTIONS the trial has


@frozen
class NpmPackage:
    name: str
    version: str
    # Programs that the CLI calls and a new machine may lack, each with a package that ships it.
    programs: Mapping[str, "NpmPackage"] = field(default_factory=dict)


@frozen
class Program:
    """An agent CLI as found on this machine."""

    command: tuple[str, ...]
    version: str | None
    path: tuple[str, ...] = ()  # folders to add to PATH
    wraps_python: bool = False  # a declared command round `playback`, whose program is the site's Python
    in_image: bool = False  # a container's own, which npm need not have
