"""One thing on one CLI: its claim, and what a scenario must do for that claim."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

from dynobox.check.bundle import Bundle, Spot
from dynobox.frozen import frozen
from dynobox.records.shipping import Steps
from dynobox.records.source import Source
from dynobox.records.things import Thing, ThingKind

TYPES: Mapping[ThingKind, str] = {
    "plugin": "plugin.works",
    "instructions": "instructions.works",
    "skill": "skill.works",
    "command": "slashCommand.works",
    "agent": "subagent.works",
    "hook": "hook.works",
    "mcp": "mcp.works",
}


@frozen
class Item:
    thing: Thing
    source: Source
    claim: Mapping[str, Any]
    steps: Steps = ()
    command: str = ""  # the slash command that it takes, and so a launch of its own
    alone: bool = False  # it would bind the others in a shared launch
    reply: str = ""
    asks: bool = False
    skip: str = ""  # what it needs that no trial has
    unsupported: str = ""  # follows the CLI's name

    def bare(self) -> "Item":
        """With no steps, and a claim that only names the thing."""
        naming = ("type", "name", "plugin", "folder", "event")
        return Item(self.thing, self.source, {key: self.claim[key] for key in naming if key in self.claim})

    def claiming(self, fields: Mapping[str, Any]) -> Self:
        """Empty values are left out, and what the claim has already stays."""
        new = {key: x for key, x in fields.items() if key not in self.claim and x not in ("", None, (), {})}
        return replace(self, claim={**self.claim, **new})


def item(bundle: Bundle, spot: Spot, name: str, source: Source) -> Item:
    """With what every claim has. That a thing lies in the wrong place comes before any other hint."""
    plugin = bundle.plugin.name if bundle.plugin else ""
    hint = spot.belongs and f"{bundle.harness.id} does not look for it there; it belongs at {spot.belongs}"
    owner = {"plugin": "" if spot.kind == "plugin" else plugin, "folder": bundle.within}
    bare = Item(Thing(spot.kind, name, plugin or bundle.within), source, {"type": TYPES[spot.kind]})
    return bare.claiming({"name": name, **owner, "hint": hint})
