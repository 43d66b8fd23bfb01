"""Where one CLI looks for what a repository ships, and how a script can put each thing to work."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import field
from pathlib import Path
from typing import Any

from dynobox.frozen import frozen
from dynobox.records.things import ThingKind

NOTE = "dynobox-note.txt"  # is in the work directory, and holds the word "note"
Steps = tuple[Mapping[str, Any], ...]  # as a scenario's script has them


@frozen
class Occasion:
    """One way in which a hook's event comes. With no steps and no reply, every session has it."""

    subject: str | None = None  # what the matcher is tried on; None where any matcher may do
    steps: Steps = ()
    reply: str = ""  # of the user
    asks: bool = False  # it takes the permission mode `ask`
    why_not: str = ""  # why no harmless script can bring it about
    each_session: bool = False  # what the hook gives the model there is sent in every session
    of_agents: bool = False  # its like comes for each subagent, with that one's name as the subject


@frozen
class Stray:
    """A place where people put a thing by mistake."""

    glob: str
    kind: ThingKind
    belongs: str  # `{name}` stands for the thing's name
    key: str = ""  # of front matter, without which the file may be a page of notes
    named: bool = False  # likewise, unless its front matter has the `name` of its folder


@frozen
class AsSkill:
    """What a CLI that has no commands of that kind makes of one."""

    name: str = ""
    lacks: str = ""  # why it makes nothing of it; follows the CLI's name


@frozen
class ToolLimit:
    """What a subagent's file asks for, in the names of the tools that its model is offered."""

    only: tuple[str, ...] | None = None  # None leaves it every tool
    never: tuple[str, ...] = ()  # globs
    maybe: tuple[str, ...] = ()  # globs on those that not every session has, or that the CLI adds
    lacks: str = ""  # why it cannot hold the subagent to its limit; follows the CLI's name


@frozen
class Modules:
    """For a CLI whose plugins are JavaScript. Each function gets a plugin's folder."""

    of_project: tuple[str, ...]  # globs on those that it loads from a project
    is_package: Callable[[Path], bool]  # for this CLI, which most with a package.json are not
    parts: Callable[[Path], Iterable[tuple[ThingKind, Path]]]  # its skills and commands
    lacks: Callable[[Path], str]  # why it cannot load from this checkout, although it may for its users
    unchecked: tuple[str, ...] = ()  # globs on those of a project that take a download, and are no plugin


@frozen
class Rules:
    """The instruction files beyond `Offering.instruction_files`."""

    files: tuple[str, ...] = ()
    setting: tuple[str, ...] = ()  # the keys that lead to further ones, in any of `Shipping.server_files`
    conditions: tuple[str, ...] = ()  # keys of front matter that hold one back until a file is opened
    imports: bool = True  # it follows `@` imports in these too, if it follows any
    held_back: Callable[[Mapping[str, str]], str] = lambda fields: ""  # why, where a key alone does not tell


@frozen
class Commands:
    files: tuple[str, ...] = ()
    plugin_files: tuple[str, ...] = ()
    joint: str = ":"  # stands between a subfolder and a command in it
    setup: str = ""  # for a command's trial, where hooks would keep it from expanding
    limits: Mapping[str, str] = field(default_factory=dict)  # as `skipOn`, for each command
    # Gets a command's name, front matter and body, where the model loads commands as skills.
    as_skill: Callable[[str, Mapping[str, str], str], AsSkill] | None = None
    shell_lines: Callable[[str], Iterable[str]] = lambda body: ()  # those of a command or skill
    failed_line: str = ""  # a pattern for its words when such a line was permitted, and failed


@frozen
class Subagents:
    """Those of a project lie at `Offering.agent_files`."""

    plugin_files: str = "agents/**/*.md"
    outer_fields: Callable[[Path], Mapping[str, str]] = lambda file: {}  # that stand outside its own file
    tool_limit: Callable[[Path, Mapping[str, str]], ToolLimit] = lambda file, fields: ToolLimit()


@frozen
class Hooks:
    files: tuple[str, ...] = ()  # each has its events under the key `hooks`
    args: bool = False  # it starts a hook of those files that has `args` with no shell
    events: Mapping[str, tuple[Occasion, ...]] = field(default_factory=dict)  # every one that it has
    # Gets an event, a matcher and a subject. None is the usual rule: plain names, or else a pattern.
    selects: Callable[[str, str, str], bool] | None = None
    refusing: tuple[str, ...] = ()  # in lower case: the events at which a hook's crash refuses the call
    server_tools: str = "mcp"  # a pattern for the matchers that may be meant for an MCP tool
    # Gets a hook's `if`, and gives the occasion with a harmless call that fits it, if there is one.
    fitting: Callable[[str, Occasion], Occasion | None] = lambda condition, occasion: occasion


@frozen
class Shipping:
    """Globs, also in its parts, start at a project's folder, or at a plugin's where their name says so."""

    marks: tuple[str, ...] = ()  # show that a project is meant for this CLI
    plugin_marks: tuple[str, ...] = ()  # likewise; it may load other CLIs' plugins too
    released: bool = False  # its users may get a plugin as the archive of a release, with a build in it
    modules: Modules | None = None
    deep_skills: bool = False  # it finds them in the subfolders of a folder of skills too
    root_skill: bool = False  # a plugin with no other skills may be one skill, with SKILL.md at its top
    # Gets a project's folder, and gives the arguments that undo what in its settings would stop any script.
    project_args: Callable[[Path], tuple[str, ...]] = lambda folder: ()
    replaced: Mapping[str, str] = field(default_factory=dict)  # by file, one that it reads in its place
    comments: bool = False  # it takes comments in its JSON settings
    trailing_commas: bool = False  # likewise
    server_files: Mapping[str, str] = field(default_factory=dict)  # with the key that holds the servers
    # Gets the settings of a remote server, and gives why it would not even try them.
    remote_flaw: Callable[[Mapping[str, Any]], str] = lambda server: ""
    rules: Rules = Rules()
    commands: Commands = Commands()
    subagents: Subagents = Subagents()
    hooks: Hooks = Hooks()
    strays: tuple[Stray, ...] = ()
    plugin_strays: tuple[Stray, ...] = ()
