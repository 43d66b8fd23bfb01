"""A scenario, and the file that holds it. A new key is a new field here."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from dynobox.assertions.matching.matchers import TextMatcher
from dynobox.records.slash import SlashCommand
from dynobox.redaction.secrets import Secrets
from dynobox.suite.keys.check import Made
from dynobox.suite.keys.fields import (
    Command,
    Commands,
    Duration,
    ExitCode,
    Harnesses,
    Identifier,
    ShellMode,
    Text,
    Texts,
    Vars,
)
from dynobox.suite.keys.globs import Globs
from dynobox.suite.keys.http import Endpoint, HostMock, HttpMocks
from dynobox.suite.keys.mcp import McpMocks
from dynobox.suite.keys.script import Step
from dynobox.suite.keys.setting import Setting
from dynobox.suite.keys.user import User
from dynobox.values import Later, Placed, Value


class RunSpec(Placed):
    command: Command
    cwd: Text | None = None
    exit_code: ExitCode = 0
    stdout: TextMatcher | None = None
    junit: Text | None = None  # a file or glob, from `cwd`

    @model_validator(mode="before")
    @classmethod
    def _from_command(cls, data: Any) -> Any:
        return {"command": data} if isinstance(data, str) else data


class Case(Value):
    id: Identifier | None = None
    name: Text | None = None
    vars: Vars

    @model_validator(mode="before")
    @classmethod
    def _from_vars(cls, data: Any) -> Any:
        return {"vars": data} if isinstance(data, dict) and "vars" not in data else data


def _slash_command(typed: str) -> str:
    command = SlashCommand.parse(typed)
    if not command.name or command.name.startswith(("/", "-")) or typed.lstrip().startswith("/ "):
        raise ValueError("must start with the name of a command, as in 'review src/app.py'")
    return command.typed


class Scenario(Setting):
    id: Identifier = ""  # loading fills id, name and target
    name: Text = ""
    target: Text = ""
    prompt: Text | None = None
    slash_command: Annotated[Text, AfterValidator(_slash_command)] | None = None
    user: User = Field(default_factory=User)
    run: RunSpec | None = None
    script: Annotated[tuple[Step, ...], Field(min_length=1)] | None = None
    harnesses: Harnesses = ()
    tags: Texts = ()
    timeout: Duration = 300.0
    mcp_mocks: McpMocks = Field(default_factory=dict)
    project: Annotated[Text | None, Later] = None
    plugin_names: Annotated[Texts, Later] = ()  # entries of the marketplaces in `plugins`
    inputs: Annotated[Globs, Later] = ()  # what else it uses, for --changed
    prep: Commands = ()
    workspace: Literal["directory", "worktree"] = "directory"
    endpoints: dict[str, Endpoint] = Field(default_factory=dict)
    http_mocks: HttpMocks = Field(default_factory=dict)
    network: Literal["open", "mocked-only", "offline"] = "open"
    lock: Text | None = None
    shell: ShellMode | None = None  # None leaves it to the suite file
    cases: tuple[Case, ...] = ()  # empty after loading: each became a scenario
    _secrets: Secrets = PrivateAttr(default=Secrets())
    _aliases: tuple[str, ...] = PrivateAttr(default=())
    _recorded_replies: tuple[str, ...] | None = PrivateAttr(default=None)  # in the file of its script
    _made: Made | None = PrivateAttr(default=None)

    @property
    def made(self) -> Made | None:
        """Set if `check` made it. Its `source` is then the file of a shipped thing."""
        return self._made

    @property
    def host_mocks(self) -> dict[str, HostMock]:
        return {name: mock for name, mock in self.http_mocks.items() if isinstance(mock, HostMock)}

    @property
    def proves_things(self) -> bool:
        """It has a `*.works` claim, be it made by `check` or written."""
        return any(each.thing() for each in self.assertions)

    @property
    def scripted_user(self) -> User:
        """On the scripted model, a persona says what it said when the script was recorded."""
        if not self.user.persona or self._recorded_replies is None:
            return self.user
        return self.user.model_copy(update={"persona": None, "replies": self._recorded_replies})

    @property
    def opening(self) -> str | None:
        """What the user says first."""
        return self.prompt or self.slash_command

    @property
    def titles(self) -> tuple[str, ...]:
        """What a glob may match. Some hold secrets, so they are never shown."""
        return (self.id, self.name, *self._aliases)

    @property
    def secrets(self) -> Secrets:
        """Those that may stand in its text."""
        return self._secrets


class ScenarioFile(Placed):
    name: Text | None = None
    target: Text | None = None
    version: Text | None = None
    harnesses: Harnesses = ()
    setup: Commands = ()
    inputs: Globs = ()
    shell: ShellMode | None = None
    endpoints: dict[str, Endpoint] = Field(default_factory=dict)
    scenarios: Annotated[list[Any], Field(min_length=1)]  # checked one by one
