"""Harnesses that a suite file declares: a wrapper round a known CLI, or any command."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence

from dynobox.harnesses.base import BaseHarness
from dynobox.harnesses.registry import HARNESSES, Harnesses
from dynobox.records.events import Closing, Event, Message
from dynobox.records.protocols import Harness
from dynobox.records.script import Action, NativeCall, OfferedTool
from dynobox.records.wiring import GENERATE_CONTENT, Launch, Task, Wiring
from dynobox.suite.keys.declared import DeclaredHarness


class PlainCommand(BaseHarness):
    """What it prints is its transcript and final message. Its tool calls cannot be seen."""

    id = ""  # each takes the name that it is declared under
    skill_dirs = (".agents/skills",)
    apis = ("chat", "messages", "responses", GENERATE_CONTENT)
    closes_by_exiting = True
    counts_tokens = False

    def launch(self, task: Task, wiring: Wiring) -> Launch:
        env = {"DYNOBOX_MODEL": task.cell.model or ""}
        if route := wiring.model:
            env |= {"DYNOBOX_MODEL": route.model or env["DYNOBOX_MODEL"], "DYNOBOX_MODEL_KEY": route.key}
            env |= {f"DYNOBOX_MODEL_URL_{api.upper()}": url for api, url in route.urls.items()}
        return Launch((*task.command, *wiring.args), env, stdin=task.prompt)

    def parse(self, lines: Iterable[str]) -> Iterator[Event]:
        if printed := "\n".join(lines).strip():
            yield Message(printed)
        yield Closing(printed or None)

    def express(self, action: Action, offered: Sequence[OfferedTool]) -> NativeCall | None:
        """It can play a script if its tools are named and shaped like those of a known harness."""
        return next(filter(None, (known.express(action, offered) for known in HARNESSES.values())), None)


def with_declared(known: Harnesses, declared: Mapping[str, DeclaredHarness]) -> Harnesses:
    harnesses = {}
    for name, written in declared.items():
        plain: BaseHarness = PlainCommand()
        harness: Harness = copy.copy(known[written.like]) if written.like else plain
        harness.id, harness.executable, harness.package = name, None, None
        harnesses[name] = harness
    return known | harnesses
