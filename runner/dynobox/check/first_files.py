"""What `init` finds in a repository, and the YAML that it writes about that."""

import glob
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import yaml

from dynobox.check.documentation import documentation
from dynobox.check.inventory import take_inventory
from dynobox.check.selection import stocked
from dynobox.check.starter import Starter, choose_starter
from dynobox.check.tree import Tree
from dynobox.frozen import frozen
from dynobox.records.pins import Pin
from dynobox.records.protocols import Harness
from dynobox.records.things import COUNT_WORDS, Thing
from dynobox.suite.plugins import Formats
from dynobox.text import counted

STARTER_ID = "first"
_NEXT = {
    "guard": (
        "Next, add a step that it must stop, such as {shell: git push --force}, and claim that it does:",
        "- {type: command.called, executable: git, deniedBy: hook}",
    ),
    "hook": (
        "Next, claim what the hook does, such as a text that it gives the model:",
        "- {type: model.saw, text: A part of that text}",
    ),
    "skill": (
        "Next, add the steps that the skill asks for, such as {shell: make docs}, and claim their effect:",
        "- {type: artifact.exists, path: docs/index.html}",
    ),
    "agent": (
        "Next, claim a limit that the subagent must keep, with its name after `to`:",
        "- {type: model.notOffered, tool: shell, to: its-name}",
    ),
    "instructions": (
        "Next, claim a rule that must never be dropped:",
        "- {type: model.saw, text: The words of that rule}",
    ),
    "command": (
        "Next, give the command an argument after its name, and claim that it arrives:",
        "- {type: model.saw, text: that argument}",
    ),
    "mcp": (
        "Next, call a tool with a step such as {mcp: {server: its-name, tool: list}}, and claim the result:",
        "- {type: mcp.called, server: its-name, tool: list, isError: false}",
    ),
}
_PLAIN = re.compile(r"(\.\./|[A-Za-z])[A-Za-z0-9_./ >&-]*(:[a-z][\w-]*)*|\.\.", re.ASCII)


@frozen
class Survey:
    things: Sequence[Thing]  # all that the CLIs in `harnesses` read
    harnesses: Sequence[str]
    checkable: bool  # one of the things needs nothing from outside
    samples: Sequence[str]  # the folders that were taken for test fixtures or examples
    starter: Starter | None
    starts_on: Sequence[str]
    documentation: Sequence[str]


def survey(root: Path, harnesses: Sequence[Harness], formats: Formats, only: str | None) -> Survey:
    """For the CLI `only`, or else for those that the repository is meant for. It runs nothing."""
    inventory = take_inventory(Tree(root, lambda file: False), harnesses, formats)
    every = stocked(inventory, (), root)
    stock = [(x, items) for x, items in every if items and (x.harness.id == only if only else x.meant)]
    items = [item for _, own in stock for item in own]
    starter, starts_on = choose_starter(stock) or (None, [])
    return Survey(
        list(dict.fromkeys(each.thing for each in items)),
        list(dict.fromkeys(bundle.harness.id for bundle, _ in stock)),
        any(not (each.skip or each.unsupported) for each in items),
        [inventory.tree.shown(each) for each in inventory.tree.samples],
        starter,
        starts_on,
        list(documentation(inventory)),
    )


def tally(things: Iterable[Thing]) -> str:
    counts = Counter(each.kind for each in things)
    return ", ".join(counted(counts[kind], noun) for kind, noun in COUNT_WORDS.items() if counts[kind])


def scenario_text(starter: Starter, folder: Path) -> str:
    lines = [
        "name: first",
        "scenarios:",
        f"  - id: {STARTER_ID}",
        f"    name: {_flow(f'tries the {starter.title}', folder)}",
        *(f"    {key}: {_flow(value, folder)}" for key, value in starter.keys.items()),
        "    script:",
        *(f"      - {key}: {_flow(each, folder)}" for step in starter.steps for key, each in step.items()),
        "      - say: Done.",
        "    assertions:",
        *(f"      - {_flow(each, folder)}" for each in starter.claims),
        *(f"      # {each}" for each in _NEXT[starter.about]),
    ]
    return "\n".join(lines) + "\n"


def suite_additions(found: Survey, *, named: Pin | None, in_subfolder: bool) -> Iterator[str]:
    """The lines that follow the tier `scripted`. `named` is the harness that the user has chosen."""
    here = Path()
    if found.starter and (lacking := [each for each in found.harnesses if each not in found.starts_on]):
        entry = {"scenario": STARTER_ID, "harness": lacking}
        yield f"    exclude: [{_flow(entry, here)}]  # it does not fit these"
    if found.checkable:
        yield from _check_tier(found, named, in_subfolder)
    if found.documentation:
        yield "# A change to these runs only the scenarios that name them. Take out any that your code reads."
        yield "ignore:"
        yield from (f"  - {_flow(each, here)}" for each in found.documentation)


def _check_tier(found: Survey, named: Pin | None, in_subfolder: bool) -> Iterator[str]:
    yield "  # Proves that each thing in this repository works, and so runs its hooks and servers."
    yield "  check:"
    yield '    check: ["**"]  # only what is in this folder' if in_subfolder else "    check: true"
    if named:
        yield f"    harnesses: [{named}]"
    if found.samples:
        yield "check:"
        yield "  exclude:  # test fixtures and examples"
        yield from (f"    - {_flow(glob.escape(each), Path())}" for each in found.samples)


def _flow(value: object, folder: Path) -> str:
    """As a person would write it on one line, with paths that start at `folder`."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_flow(each, folder)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_flow(each, folder) for each in value)}]"
    if isinstance(value, Path):
        value = os.path.relpath(value, folder)
    if isinstance(value, str) and _PLAIN.fullmatch(value) and yaml.safe_load(value) == value:
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())
