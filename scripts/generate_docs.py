"""Fills in the tables of docs/ that come from the code. With --check, only says whether they are current."""

import dataclasses
import inspect
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import click
import yaml

from dynobox.cli.main import cli
from dynobox.harnesses.registry import HARNESSES
from dynobox.records.evidence import CHANNELS
from dynobox.store.codec import field_keys

DOCS = Path(__file__).resolve().parent.parent / "docs"
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
JSON_TYPES: Mapping[Any, str] = {
    str: "text",
    int: "number",
    float: "number",
    Decimal: "number",
    bool: "boolean",
    NoneType: "null",
    Mapping: "object",
    Any: "any value",
}


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (head, ["---"] * len(head), *rows)
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def harnesses() -> str:
    rows = []
    for name, each in HARNESSES.items():
        source = "none; **untested**" if each.untested else "part of dynobox"
        if each.package:
            source = f"`{each.package.name}` {each.package.version}"
        rows.append((f"`{name}`", source, ", ".join(f"`{key}`" for key in each.keys), ", ".join(each.apis)))
    return table(("Harness", "npm package", "Key of a live trial", "APIs"), rows)


def capabilities() -> str:
    names = sorted({name for each in HARNESSES.values() for name in each.capabilities})
    rows = (
        [f"`{name}`", *("yes" * (name in each.capabilities) for each in HARNESSES.values())] for name in names
    )
    return table(("Capability", *HARNESSES), rows)


def escaped(text: str) -> str:
    """Markdown would take `<id>` for a tag."""
    return text.replace("<", "\\<")


def flags_of(command: click.Command, context: click.Context) -> list[tuple[str, str]]:
    flags = [each.get_help_record(context) for each in command.params if isinstance(each, click.Option)]
    return [(f"`{flag}`", escaped(" ".join(about.split()))) for flag, about in filter(None, flags)]


def commands() -> str:
    root = click.Context(cli, info_name="dynobox")
    sections = []
    run = cli.get_command(root, "run")
    assert run
    of_run = flags_of(run, click.Context(run, root, "run"))
    for name in cli.list_commands(root):
        command = cli.get_command(root, name)
        if command is None or command.hidden:
            continue
        context = click.Context(command, root, name)
        usage = " ".join((context.command_path, *command.collect_usage_pieces(context)))
        parts = [f"## {name}\n", f"`{usage}`\n", escaped(inspect.cleandoc(command.help or "")) + "\n"]
        rows = flags_of(command, context)
        if set(rows) > set(of_run):
            parts.append("It takes every flag of [`run`](#run), and also:\n")
            rows = [row for row in rows if row not in of_run]
        if rows:
            parts.append(table(("Flag", "Meaning"), rows))
        sections.append("\n".join(parts))
    return "\n".join(sections)


def action(section: str) -> Any:
    return yaml.safe_load((DOCS.parent / "action.yml").read_text(encoding="utf-8"))[section].items()


def inputs() -> str:
    rows = (
        (f"`{name}`", f"`{each['default']}`" if "default" in each else "", each["description"])
        for name, each in action("inputs")
    )
    return table(("Input", "Default", "Meaning"), rows)


def outputs() -> str:
    return table(
        ("Output", "Value"), ((f"`{name}`", each["description"]) for name, each in action("outputs"))
    )


def json_type(kind: Any, records: dict[str, Any]) -> str:
    """Adds each record that it names to `records`."""
    origin, args = get_origin(kind), get_args(kind)
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        records.setdefault(kind.__name__, kind)
        return kind.__name__
    if origin is Literal:
        return "/".join(f'"{each}"' for each in args)
    if origin in (Union, UnionType):
        return " or ".join(json_type(each, records) for each in args)
    if origin in (tuple, frozenset, Sequence):
        return f"list of {json_type(args[0], records)}"
    return JSON_TYPES[origin or kind]


def channels() -> str:
    records: dict[str, Any] = {}
    rows = [
        (f"`{name}`", json_type(each.item, records), each.about) for name, each in sorted(CHANNELS.items())
    ]
    keys: dict[str, str] = {}
    while name := next((each for each in records if each not in keys), None):
        hints = get_type_hints(records[name])
        pairs = zip(field_keys(records[name]), dataclasses.fields(records[name]), strict=True)
        keys[name] = "; ".join(f"`{key}` {json_type(hints[field.name], records)}" for key, field in pairs)
    return (
        f"{table(('Channel', 'Each item', 'Holds'), rows)}\n{table(('Item', 'Keys'), sorted(keys.items()))}"
    )


TABLES: dict[str, Callable[[], str]] = {
    each.__name__: each for each in (harnesses, capabilities, commands, inputs, outputs, channels)
}


def main() -> int:
    stale = False
    for page in sorted(DOCS.rglob("*.md")):
        old = page.read_text(encoding="utf-8")
        new = BLOCK.sub(lambda block: block[1] + TABLES[block[2]]() + block[3], old)
        if new != old and "--check" in sys.argv:
            stale = True
            name = page.relative_to(DOCS.parent)
            print(f"{name} is out of date; run .venv/bin/python scripts/generate_docs.py")
        elif new != old:
            page.write_text(new, encoding="utf-8")
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
