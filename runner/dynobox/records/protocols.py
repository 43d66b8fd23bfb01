"""What a harness and a backend must offer."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from dynobox.frozen import frozen
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.channels import InlineLine, TraceLine
from dynobox.records.clouds import Cloud
from dynobox.records.events import ClaimedKind, Event, Session, ToolCall
from dynobox.records.habits import Habits
from dynobox.records.offers import ListedTool, Offering
from dynobox.records.plugin_loader import PluginLoader
from dynobox.records.script import GENERAL, Action, NativeCall, OfferedTool, PlayedCall
from dynobox.records.shipping import Shipping
from dynobox.records.slash_commands import SlashCommands
from dynobox.records.turns import BlockedStop
from dynobox.records.user import Question
from dynobox.records.wiring import Launch, NpmPackage, Task, TrialDirs, Wiring


class Profile(Protocol):
    """What a run knows of every harness, even of one that it does not use and so does not import."""

    id: str
    capabilities: frozenset[str] = frozenset()
    counts_tokens: bool = True
    keys: tuple[str, ...] = ()  # variables that hold its own provider's key; any one will do
    apis: tuple[str, ...] = ()  # those of a ModelRoute that it can use, best first; none means live only
    scripted_only: bool = False
    habits: Habits = Habits()


class Harness(Profile, Protocol):
    """Spawns nothing, so it is tested on recorded streams."""

    executable: str | None = None  # None for a harness that dynobox ships, which runs on the site's Python
    package: NpmPackage | None = None
    closes_by_exiting: bool = False  # it prints no closing event
    compact_command: str = "/compact"  # its own word for that reply, if it has the capability
    running_totals: tuple[str, ...] = ()  # the fields of Usage in which a resumed turn includes earlier ones
    bare_denial: str = ""  # what to say when it ran a call that a hook denied with no reason
    needs_user_namespaces: bool = False  # for a sandbox that is on unless the permission mode is dangerous
    untested: bool = False  # written from its documentation alone
    own_scratch: tuple[str, ...] = ()  # globs on what the CLI itself leaves in TMPDIR
    skill_dirs: tuple[str, ...] = ()  # where it looks for skills, relative to the work directory
    offering: Offering = Offering()
    plugin_loader: PluginLoader | None = None
    shipping: Shipping | None = None  # without it, `check` cannot use this harness
    general_subagent: str = GENERAL  # its own name for that one
    slash_commands: SlashCommands | None = None  # with the capability `slashCommands`

    clouds: tuple[Cloud, ...] = ()
    # Starts its answer when it cannot start a shell. By default, the words of Node and of Rust.
    no_shell: re.Pattern[str] = re.compile(
        r"(Command failed: )?spawn \S+ E(NOENT|ACCES)\s*\Z|<error: [^\n]*\(os error (2|13)\)>"
    )

    def launch(self, task: Task, wiring: Wiring) -> Launch:
        """May raise a TrialFault for a combination that cannot work."""

    def keys_for(self, model: str) -> tuple[str, ...]:
        """Those of `keys` that can pay for this model."""

    def cloud_for(self, model: str, env: Mapping[str, str]) -> Cloud | None:
        """The provider that it will use in place of its own."""
        return next((cloud for cloud in self.clouds if cloud.chosen_by(env)), None)

    def gateway_of(self, key: str) -> str:
        """The variable that sends the requests of this key to another address."""

    def parse(self, lines: Iterable[str]) -> Iterator[Event]: ...

    def blocked_stops(self, task: Task, session: Session) -> Iterable[BlockedStop]:
        """Those of a whole conversation, from its own records where its stream leaves them out."""
        return session.stops

    def compacted(self, task: Task, lines: Iterable[str]) -> bool:
        """Whether the turn that has just printed these lines replaced the history with a summary."""
        return False

    def session_id(self, lines: Iterable[str]) -> str | None:
        """What `Task.resume` takes to go on with the turn that printed these lines."""
        return None

    def express(self, action: Action, offered: Sequence[OfferedTool]) -> NativeCall | None:
        """The call of one of this harness's tools that does `action`, if it has such a tool."""

    def prelude(self, action: Action, offered: Sequence[OfferedTool]) -> Sequence[NativeCall]:
        """Calls that must come first, such as the read of a file that is about to be edited."""
        return ()

    def resume(self, played: PlayedCall, offered: Sequence[OfferedTool]) -> NativeCall | None:
        """A further call that waits for a command still running. `played` is a step's latest call alone."""
        return None

    def hand_back(self, text: str, offered: Sequence[OfferedTool]) -> NativeCall | None:
        """The call with which a subagent must give its last words, where saying them is not enough."""
        return None

    def found_nothing(self, call: ToolCall) -> bool:
        """Whether the result says that there is no skill or subagent of the name that the call gave."""
        return False

    def recall(self, played: PlayedCall) -> ToolCall:
        """A call as the scripted model saw it, to fill in what the stream leaves out."""

    def gap(self, calls: Sequence[ToolCall], stderr: str) -> str | None:
        """Why `calls` may not be all that the agent asked for."""

    def completed(self, task: Task, session: Session) -> Session:
        """On a live model: with the calls that its stream leaves out, from its own records."""
        return session

    def sandbox_probe(self, task: Task, wiring: Wiring, session: Session) -> Sequence[str]:
        """A command that only starts its sandbox, if a call may have failed for want of that."""
        return ()

    def ignored_answers(self, session: Session, trace: Sequence[TraceLine]) -> Iterable[str]:
        """Why it did not do what a hook answered."""
        return ()

    def complaints(self, left: Aftermath) -> Iterable[Heard]:
        """From its stream, its stderr or its own logs. It goes with the capability `complaints`."""
        return ()

    def doubt(self, call: ToolCall) -> str | None:
        """Why this call may have done more than its kind says."""
        return None

    def tool_kinds(self, wiring: Wiring, session: Session) -> frozenset[ClaimedKind] | None:
        """Those that it has a tool for. None when that is not known."""
        return None

    def own_tools(self) -> Iterable[ListedTool]:
        """Every tool that it may offer, but for those of MCP servers."""
        return ()

    def mcp_tool(self, name: str) -> tuple[str, str] | None:
        """The server and the tool, if its name for a tool shows them."""
        return None

    def questions(self, lines: Iterable[str]) -> Iterable[Question]:
        """Those that the agent put to `Wiring.user`."""
        return ()

    def inline_lines(self, task: Task, session: Session) -> Iterable[InlineLine]:
        """Those of the skills that the agent called, and of the slash command in the prompt."""
        return ()


@frozen
class Spawn:
    argv: Sequence[str]
    env: Mapping[str, str]
    cwd: Path
    stdout: Path  # appended to; may be the same file as stderr
    stderr: Path
    stdin: Path | None = None


@frozen
class LiveProcess:
    pid: int
    command: str


@frozen
class Listener:
    address: str  # an IP address; 0.0.0.0 or :: for every interface
    port: int
    holder: str  # differs once another server has taken the port


class Process(Protocol):
    pid: int

    def wait(self, timeout: float) -> int | None:
        """The exit code (128 + the signal, if one ended it), or None if it still runs after `timeout`."""

    def end(self) -> None:
        """Ends it and what it started."""


class Site(Protocol):
    """One trial's runtime. Closing it ends every process that was started in it."""

    def spawn(self, spec: Spawn) -> Process:
        """Raises OSError if it cannot start."""

    def environment(self, host: Mapping[str, str]) -> Mapping[str, str]:
        """What every command starts from, given the runner's variables that a trial may have."""

    def root(self) -> str:
        """Put before a path of the trial's, it gives the runner that file. Links need the same."""

    def listen(self) -> str:
        """The address on which a server of the runner must listen for the trial to reach it."""

    def reach(self, port: int) -> tuple[str, int]:
        """Where the runner reaches a port that was opened inside the trial."""

    def reserve_port(self) -> int:
        """A free port inside the trial that no other trial or run gets until this closes. Raises OSError."""

    def listeners(self, port: int | None) -> Sequence[Listener]:
        """The TCP sockets that can be seen listening on that port of the trial, or on any."""

    def python(self) -> tuple[str, ...]:
        """Starts a standard-library script of dynobox's inside the trial."""

    def shell(self) -> str:
        """Runs the commands that users write: bash, or sh where there is none."""

    def which(self, program: str, path: str) -> str | None: ...

    def processes(self) -> Sequence[LiveProcess]: ...


class Backend(Protocol):
    """One is made for each run. Making it starts nothing."""

    capabilities: frozenset[str] = frozenset()
    contains_trial: bool = False  # a trial in it sees neither the host's programs nor the user's HOME

    @abstractmethod
    def open(self, dirs: TrialDirs) -> AbstractContextManager[Site]: ...

    def close(self) -> None:
        """Releases what trials shared, at the end of a run."""
