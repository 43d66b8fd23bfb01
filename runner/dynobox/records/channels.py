"""The channels of evidence, and what each one holds."""

from collections.abc import Mapping
from dataclasses import field
from decimal import Decimal
from typing import Any, Literal

from dynobox.frozen import frozen
from dynobox.records.complaints import Complaint
from dynobox.records.events import ToolCall
from dynobox.records.evidence import Channel
from dynobox.records.offers import Definition, InstructionFile, Offer
from dynobox.records.results import JunitCase
from dynobox.records.script import OfferedTool, PlayedCall
from dynobox.records.turns import BlockedStop, Turn
from dynobox.records.user import Question


@frozen
class FileState:
    path: str  # normalised, relative to the work directory
    kind: Literal[
        "file", "directory", "link", "other", "absent", "outside"
    ]  # outside: behind a link that leaves
    size: int = 0
    sha256: str | None = None  # of a file, or of the file that a link inside the work directory leads to
    text: str | None = None  # likewise
    truncated: bool = False  # `text` is only the start


@frozen
class Change:
    path: str
    kind: Literal["added", "modified", "removed"]
    sure: bool = True  # False when its times changed and its bytes could not be compared


@frozen
class CommandRun:
    command: str
    exit_code: int | None  # None when it ran out of time
    stdout: str = ""
    stderr: str = ""
    truncated: bool = False


@frozen
class Finish:
    by_itself: bool  # False when it lingered and was ended
    seconds: float
    turns: int | None = None
    cost_usd: Decimal | None = None


@frozen
class JunitFile:
    """A JUnit file that a `run` command was to write."""

    file: str
    cases: tuple[JunitCase, ...] = ()
    problem: str | None = None  # why it is no evidence; follows the file's name


@frozen
class InlineLine:
    """A shell line in a skill or slash command, which the harness runs as it loads the text."""

    source: str  # the name of that skill or command
    line: str


INLINE_LINES = Channel("inlineLines", InlineLine, "the shell lines of skills and slash commands")
TOOLS = Channel("tools", ToolCall, "the agent's use of tools")
TOOL_KINDS = Channel("toolKinds", str, "the kinds of tool that the harness has")
TRANSCRIPT = Channel("transcript", str, "the transcript")  # one item
FINAL_MESSAGE = Channel("finalMessage", str, "the final message")  # no item when the agent wrote none
TURNS = Channel("turns", Turn, "the turns of the conversation")  # only where the user speaks again
STOPS = Channel("stops", BlockedStop, "the stops that a hook blocked")
FINISH = Channel("finish", Finish, "the end of the harness")
COMPLAINTS = Channel("complaints", Complaint, "what was wrong with the things installed for the agent")
RUN = Channel("run", CommandRun, "the scenario's command")
RUN_JUNIT = Channel("ownJunit", JunitFile, "the JUnit file of the scenario's command")
VERIFY = Channel("verify", CommandRun, "the verify command")  # needed with the command as detail
EVIDENCE_RUNS = Channel("evidenceRuns", CommandRun, "the command on the evidence")  # likewise
FILES = Channel("files", FileState, "the state of the file")  # needed with the path as detail
BASELINE = Channel("baseline", FileState, "the file's state before the agent")  # likewise
CHANGES = Channel(
    "changes", Change, "the list of changed files"
)  # files and links, not folders or git's state
# Each distinct text that the harness sent, without what the script itself said or passed to tools.
MODEL_INPUT = Channel("modelInput", str, "the input of the model (only the scripted model has one)")
OFFERS = Channel("offers", Offer, "what the model was offered (only the scripted model shows it)")
QUESTIONS = Channel("questions", Question, "the agent's questions to the user")
PLAYED = Channel("played", PlayedCall, "the play of the script")
SKILLS = Channel("skills", Definition, "the text of the trial's skills")
AGENTS = Channel("agents", Definition, "the text of the trial's subagents")
# Needed with its path as detail.
INSTRUCTIONS = Channel("instructions", InstructionFile, "the text of the instruction file")


@frozen
class Origin:
    variables: Mapping[str, str]
    resolved: Mapping[str, str]  # those that name a folder, with links followed
    prompt: str  # its digest
    skills: Mapping[str, str]  # each one's digest
    env: Mapping[str, str] = field(default_factory=dict)  # only the names that claims mention
    persona: bool = False  # one played the user
    plugins: Mapping[str, str] = field(default_factory=dict)  # each one's digest
    installed: Mapping[str, str] = field(default_factory=dict)  # for each copy that the CLI made, ours


ORIGIN = Channel("origin", Origin, "what the trial started from")  # one item


@frozen
class CanaryLook:
    moment: str
    exists: bool
    touched: bool  # its folder was written to, as when it was created and removed again


CANARY = Channel("canary", CanaryLook, "the canary")  # before the agent, after it, and after teardown


@frozen
class Leftover:
    kind: Literal["process", "container", "scratch file", "probe line"]
    what: str


LEFTOVERS = Channel("leftovers", Leftover, "what the trial left behind")


@frozen
class WatchedEndpoint:
    name: str
    method: str
    url: str
    blind: str | None = None  # why requests to it are not seen
    pattern: str | None = None  # `url` as negative claims read it, where it has wildcards or a `$NAME`


@frozen
class HttpRequest:
    method: str
    url: str  # where it was really sent, without credentials
    handling: Literal["forwarded", "mocked", "refused"]
    endpoints: tuple[str, ...] = ()  # those that it matches
    claimed: tuple[str, ...] = ()  # those that it matches only by its Host header
    status: int | None = None
    error: str | None = None


ENDPOINTS = Channel("endpoints", WatchedEndpoint, "the list of endpoints")
HTTP = Channel("http", HttpRequest, "the agent's HTTP traffic")


@frozen
class DirectConnection:
    """One that a program opened to the server of an endpoint, past the proxy."""

    client: str
    address: str
    endpoints: tuple[str, ...]


DIRECT = Channel("direct", DirectConnection, "the connections that missed the proxy")
REWIRED = Channel("rewired", str, "the programs that were given back their way to the proxy")


@frozen
class ServiceState:
    service: str
    port: int
    ready: str  # how it showed that it was ready
    alive: bool | None  # after the agent; None when that could not be told
    fate: str  # the same, in words
    addresses: tuple[str, ...]  # on which its port listened, before or after the agent


@frozen
class ServiceAnswer:
    service: str
    path: str
    status: int | None
    body: str = ""
    problem: str | None = None  # why there is no status, or only a part of the body


@frozen
class ServiceVisits:
    service: str
    via: str  # `url` or `port`
    requests: tuple[str, ...]
    gap: str | None = None  # why requests that came this way may be missing


SERVICES = Channel("services", ServiceState, "the state of the service")  # needed with its name as detail
SERVICE_ANSWERS = Channel("serviceAnswers", ServiceAnswer, "the service's answer")
SERVICE_VISITS = Channel("serviceVisits", ServiceVisits, "the agent's use of the service")
SERVICES_AT_LAUNCH = Channel("servicesAtLaunch", ServiceState, "the services once all siblings were ready")


@frozen
class Sibling:
    trial: str
    worktree: str = ""  # empty if it was not there for the launch
    services: tuple[ServiceState, ...] = ()
    linked: bool = False  # git, asked in this trial's work directory, lists its worktree


SIBLINGS = Channel("siblings", Sibling, "the trial's siblings")


@frozen
class CliMockCall:
    executable: str
    args: tuple[str, ...]
    cwd: str
    by: Literal["agent", "verify"]
    exit_code: int
    stdout: str = ""
    stderr: str = ""
    call: int | None = None  # index of the tool call that it ran under, where that is known


MOCKED = Channel("mocked", str, "the list of mocked programs")
CLI_MOCK_CALLS = Channel("cliMockCalls", CliMockCall, "the call log of the mocked programs")


@frozen
class Execution:
    path: str
    argv: tuple[str, ...]
    names: tuple[str, ...]  # its own, and those of what it links to, is a copy of or is interpreted by
    identified: bool = True  # False when the file was gone or changed before it could be read
    whole: bool = True  # False when `argv` was cut
    doubt: str | None = None  # why it may be the harness's own


EXECUTIONS = Channel("executions", Execution, "the programs that ran")  # needed with the name as detail


@frozen
class TraceLine:
    fields: Mapping[str, Any]
    turn: int = 0  # how many replies the user had given

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return value if isinstance(value, str) else ""


TRACE = Channel("trace", TraceLine, "the trace")


@frozen
class ServerState:
    name: str
    origin: Literal["mock", "declared", "named"]  # named: only a step or claim has it; set-up may install it
    tools: tuple[str, ...] = ()  # those that it listed, or else those that the scenario names
    listed: bool = False  # the harness was seen to fetch its tools
    down: str | None = None  # why it is known not to have come up; follows its name
    spelt: str = ""  # the CLI's name for a plugin's server
    aliases: tuple[str, ...] = ()
    only: tuple[str, ...] = ()  # what it has in place of tools, where the CLI shows that

    def goes_by(self, name: str) -> bool:
        return name in (self.name, self.spelt, *self.aliases)


@frozen
class McpMockCall:
    server: str
    tool: str
    input: Mapping[str, Any] = field(default_factory=dict)
    is_error: bool | None = None  # None in evidence that an earlier release kept


MCP_SERVERS = Channel("mcpServers", ServerState, "the state of the MCP servers")  # detail: `server/tool`
MCP_CALLS = Channel("mcpCalls", McpMockCall, "the log of the MCP mocks")
OFFERED = Channel("offered", OfferedTool, "the tools offered to the model (only the scripted model has them)")
