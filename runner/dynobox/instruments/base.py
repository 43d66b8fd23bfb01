"""What an instrument is, and what it may know of its trial."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import Enum, auto
from typing import Any, Protocol, TypeVar

from dynobox.instruments.delays import Delays
from dynobox.instruments.handlers import Handlers
from dynobox.records.channels import CommandRun
from dynobox.records.events import Usage
from dynobox.records.evidence import Channel, Evidence, Recording
from dynobox.records.habits import Habits
from dynobox.records.plan import Cell
from dynobox.records.protocols import Harness, Process, Site
from dynobox.records.trouble import Trouble
from dynobox.records.wiring import TrialDirs, Wiring
from dynobox.redaction.secrets import Secrets
from dynobox.suite.keys.declared import DeclaredModel
from dynobox.suite.keys.scenario import Scenario

T = TypeVar("T")


class Phase(Enum):
    """The moments at which the lifecycle calls `collect`, in order."""

    WORKSPACE = auto()  # fixtures are in place; set-up comes next
    BASELINE = auto()  # set-up is done
    SERVICES = auto()
    LAUNCH = auto()  # the agent starts next; every variable has its value
    SNAPSHOT = auto()  # the agent has ended, well or badly
    VERIFY = auto()
    TEARDOWN = auto()  # comes even after a fault, before the scenario's teardown commands
    LEFTOVERS = auto()  # likewise, after them


class TrialContext(Protocol):
    cell: Cell
    scenario: Scenario  # with its variant; pass a part through `expand` at the moment it is used
    harness: Harness | None
    habits: Habits  # of every harness
    engines: Mapping[str, str]  # each container engine's program, and the variable that names its socket
    dirs: TrialDirs
    site: Site
    evidence: Evidence  # so far
    wiring: Wiring  # whole once every instrument is attached
    variables: dict[str, str]  # an instrument may add its own; they reach every later command
    host_env: Mapping[str, str]  # the runner's own environment
    keeps_evidence: bool
    strict: bool  # `shell: strict` applies; pass it on with a command that the user wrote
    model: DeclaredModel | None  # the cell's, if the suite file declares it
    usage: Usage | None
    trouble: Trouble | None  # setting it, from any thread, ends the agent
    delays: Delays  # waits for the provider, which the agent's timeout leaves out
    handlers: Handlers  # an instrument that calls them closes them when it leaves
    secrets: Secrets  # evidence and logs are redacted later; text that is cut must be redacted first

    def expand(self, value: T) -> T:
        """A copy with `${NAME}` replaced in every string."""

    def needed(self, channel: Channel[Any]) -> list[str]:
        """The files, commands or names that claims need on a channel, in the order written."""

    def wants(self, channel: Channel[Any]) -> bool: ...

    def shared(self, key: object, start: Callable[[], AbstractContextManager[T]]) -> T:
        """One thing for the whole run, started by the first trial that asks and closed after the last."""

    def env(self, *, wired: bool = False) -> dict[str, str]:
        """What a command started now would get. `wired` adds the agent's mocks and proxy."""

    def start(self, command: str, log: str, *, strict: bool = False) -> Process:
        """Starts a shell command in the work directory, with its output in the log of that name."""

    def run(self, command: str, log: str, *, wired: bool = False, strict: bool = False) -> CommandRun:
        """The same, to its end or time limit. `wired` gives it the agent's mocks and proxy."""

    def log_if_kept(self, log: str, make: Callable[[], bytes]) -> None:
        """Adds a file to the trial's evidence. `make` is called after the trial, and only if that is kept."""

    def pause(self, seconds: float) -> None:
        """Sleeps; raises Interrupted if the run is being stopped."""

    def owe(self, what: str, commands: Sequence[str]) -> None:
        """Notes commands for `dynobox clean`, in case the run ends before them. With none, they have run."""

    def undoing(self) -> AbstractContextManager[None]:
        """Within it a stopped run's commands go on, until its time for teardown is up."""

    def warn(self, message: str) -> None: ...


class Instrument:
    """One is made for each trial that needs it, as the registry says. Any method may raise a TrialFault."""

    channels: tuple[Channel[Any], ...] = ()  # an extension's starts if a claim needs one; with none, always

    def attach(self, trial: TrialContext) -> AbstractContextManager[Wiring]:
        """Entered before set-up and left at clean-up. The wiring is expanded just before the launch."""
        self.trial = trial
        return nullcontext(Wiring())

    def collect(self, phase: Phase) -> Iterable[Recording[Any]]:
        return ()

    def halt(self) -> None:
        """Comes before the teardown commands, also in a stopped run, which has no Phase.TEARDOWN."""

    def ends_conversation(self) -> str | None:
        """Asked when a reply of the user is due: why there is no point in sending it."""
        return None

    def next_turn(self, reply: str) -> None:
        """The agent has ended, and is about to be started again."""
