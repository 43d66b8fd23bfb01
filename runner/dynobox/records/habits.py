"""What a CLI does for itself, so that it can be told from what its agent does."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields

from dynobox.frozen import frozen
from dynobox.records.urls import Origin, Url


@frozen
class Habits:
    """A declared command may start any CLI, so a trial reckons with the habits of them all."""

    hosts: tuple[str, ...] = ()  # patterns for its model APIs, and for the hosts that renew its login
    gateways: tuple[str, ...] = ()  # each starts the names of the `..._BASE_URL` variables that it obeys
    login_variables: tuple[str, ...] = ()  # where its login is, when that is not straight under HOME
    shell_lines: tuple[str, ...] = ()  # those that it runs with no tool call; `*` is the only wildcard
    unwrappers: tuple[Callable[[str], str | None], ...] = ()  # the agent's line, from the one that it runs
    subagent_headers: tuple[str, ...] = ()  # in lower case; they mark a subagent's model requests
    # Words with which it asks the model to compact a conversation. A tag in them goes round the answer.
    summary_prompts: tuple[str, ...] = ()
    hook_files: tuple[str, ...] = ()  # globs on where users install its hooks, in a project or in HOME
    # Each starts its answer when a subagent goes on in the background. A notice with the call's id follows.
    background_starts: tuple[str, ...] = ()
    skill_loaders: tuple[str, ...] = ()  # its tools that load a skill, and take several calls in one reply
    prompt_events: tuple[str, ...] = ()  # as `stop_events`, for `userPromptSubmit`
    stop_events: tuple[str, ...] = ()  # its own names for the hook event `stop`, as the trace spells them

    def __post_init__(self) -> None:
        if not all(isinstance(getattr(self, field.name), tuple) for field in fields(self)):
            raise TypeError("each field of Habits must be a tuple")

    @staticmethod
    def joined(habits: Iterable["Habits"]) -> "Habits":
        distinct = dict.fromkeys(habits)
        names = (field.name for field in fields(Habits))
        return Habits(*(tuple(item for each in distinct for item in getattr(each, name)) for name in names))

    def is_provider(self, origin: Origin) -> bool:
        return origin[1] == 443 and any(re.fullmatch(host, origin[0]) for host in self.hosts)

    def model_origins(self, env: Mapping[str, str], *, live: bool) -> Iterator[Origin]:
        """Where the variables send model requests."""
        gateways = tuple(f"{each}_" for each in self.gateways) if live else ()
        for name, value in env.items():
            if name == "DYNOBOX_MODEL_URL" or (name.startswith(gateways) and name.endswith("_BASE_URL")):
                with suppress(ValueError):
                    yield Url.parse(value).origin
