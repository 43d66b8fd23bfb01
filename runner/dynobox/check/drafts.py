"""Puts items together into launches, each of which is a scenario on one CLI."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dynobox.check.bundle import Bundle
from dynobox.check.holdings import holding_of
from dynobox.check.item import Item
from dynobox.frozen import frozen
from dynobox.records.results import grouped
from dynobox.records.shipping import NOTE
from dynobox.records.source import Source
from dynobox.records.things import KIND_WORDS
from dynobox.suite.keys.check import Holding

MAX_STEPS = 100  # each request repeats all before it, so a longer script costs more than a second launch
# Hooks and shell lines expect a repository with a commit, and many guards refuse all work on main.
SETUP = f"echo A note. > {NOTE} && git init -q && git add -A && git commit -qm Start && git checkout -qb work"
_PROMPT = "Hello."
_GROUPS = {"hook": ("hooks", "hooks fire"), "mcp": ("servers", "servers start")}


@frozen
class Draft:
    """A scenario for one CLI."""

    id: str
    name: str
    harness: str
    meant: bool
    keys: Mapping[str, Any]  # all but those that may differ between CLIs
    items: Sequence[Item]
    unsupported: bool = False  # the kind of its skip
    holding: Holding | None = None

    @property
    def source(self) -> Source:
        return self.items[0].source

    @property
    def asks(self) -> bool:
        return any(each.asks for each in self.items)


def slug(text: str) -> str:
    """Fit for an id, and still unlike that of any other text."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "-", text).strip("-_")[:60]
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
    return plain if plain == text else f"{plain}-{digest}".lstrip("-")


def skipping(why: str) -> dict[str, str]:
    """The keys of a draft that starts no CLI."""
    return {"prompt": _PROMPT, "skip": why}


def drafts_of(bundle: Bundle, items: Sequence[Item]) -> Iterator[Draft]:
    holding = holding_of(bundle)

    def draft(key: str, name: str, own: Sequence[Item], keys: Mapping[str, Any]) -> Draft:
        identity, title = f"{slug(bundle.label)}.{key}", f"{bundle.label}: {name}"
        return Draft(
            identity,
            title,
            bundle.harness.id,
            bundle.meant,
            keys,
            own,
            holding=None if "skip" in keys else holding,
        )

    lacking = (each for each in items if each.unsupported)
    for why, own in grouped(lacking, lambda each: each.unsupported).items():
        keys = skipping(f"{bundle.harness.id} {why}")
        yield replace(draft(f"unsupported.{slug(why)[-6:]}", titles(own), own, keys), unsupported=True)
    for each in items:
        if each.skip:
            yield draft(_own_key(each), titles([each]), [each], skipping(each.skip))
    running = [each for each in items if not (each.skip or each.unsupported)]
    for (key, name), own in grouped(running, _group).items():
        first, *further = _batches(own)
        yield draft(key, name, first, _keys(bundle, first[0]))
        for number, batch in enumerate(further, 2):
            yield draft(f"{key}-{number}", f"{name}, part {number}", batch, _keys(bundle, batch[0]))


def _keys(bundle: Bundle, first: Item) -> dict[str, Any]:
    """Of the launch that starts with that item."""
    install = bundle.first_install if first.thing.kind == "plugin" else None
    setup = list(bundle.setup)
    if first.command and bundle.shipping.commands.setup and any(bundle.of_kind("hook")):
        setup.append(bundle.shipping.commands.setup)
    return {
        **(install or bundle.install),
        "network": "offline",
        "setup": [*setup, SETUP],
        **({"slashCommand": first.command} if first.command else {"prompt": _PROMPT}),
        **({"user": {"replies": [first.reply]}} if first.reply else {}),
    }


def _own_key(item: Item) -> str:
    return f"{item.thing.kind}.{slug(item.thing.name)}"


def titles(items: Sequence[Item]) -> str:
    first = f"{KIND_WORDS[items[0].thing.kind]} {items[0].thing.name}"
    return f"{first} and {len(items) - 1} more" if items[1:] else first


def _group(item: Item) -> tuple[str, str]:
    """Hooks act on the calls of a script and servers may need a download, so each kind has its own trial."""
    if item.command:
        return _own_key(item), f"/{item.thing.name} expands"
    if item.alone:
        return _own_key(item), f"{titles([item])} loads"
    key, name = _GROUPS.get(item.thing.kind, ("loads", "loads"))
    if item.reply:
        return f"{key}.{slug(item.reply.strip('/.').replace(' ', '-'))}", f"{name} after {item.reply}"
    return (f"{key}.asking", f"{name} when permission is asked") if item.asks else (key, name)


def _batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    shared = items[0].thing.kind == "hook"  # which share their calls
    size = len(items) if shared else MAX_STEPS
    return (items[start : start + size] for start in range(0, len(items), size))
