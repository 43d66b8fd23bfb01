"""What is installed together for one CLI: a plugin, a project, or some loose skills."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dynobox.frozen import frozen
from dynobox.records.plugins import Plugin
from dynobox.records.protocols import Harness
from dynobox.records.shipping import Shipping
from dynobox.records.source import Source
from dynobox.records.things import ThingKind


@frozen
class Spot:
    """A file that holds one thing, or several hooks or servers."""

    kind: ThingKind
    file: Path
    name: str = ""  # for servers, the key that holds them
    belongs: str = ""  # where, if it lies where the CLI does not look


@dataclass(slots=True)
class Bundle:
    harness: Harness
    shipping: Shipping
    label: str  # tells its scenarios from those of other bundles
    folder: Path
    source: Source
    install: Mapping[str, Any]  # the scenario's keys, with absolute paths
    meant: bool = False  # for this CLI, which may also load what is meant for others
    plugin: Plugin | None = None
    first_install: Mapping[str, Any] | None = None  # from its marketplace, which is proven once
    within: str = ""  # the folder, where that must tell its things from their namesakes
    setup: tuple[str, ...] = ()  # for each of its trials
    skip: str = ""  # what all its things need that no trial has
    unread: Path | None = None  # the folder whose parts are not known, since the plugin cannot be installed
    spots: list[Spot] = field(default_factory=list)

    @property
    def entry(self) -> str:
        """Its name in the marketplace that lists it, if one does."""
        return self.plugin.listing.name if self.plugin and self.plugin.listing else ""

    def of_kind(self, kind: ThingKind) -> Iterator[Spot]:
        return (each for each in self.spots if each.kind == kind)

    def full_name(self, name: str) -> str:
        return f"{self.plugin.name}:{name}" if self.plugin else name
