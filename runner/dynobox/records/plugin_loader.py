"""What a harness that loads plugins must offer."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from dynobox.frozen import frozen
from dynobox.records.channels import CommandRun
from dynobox.records.complaints import Complaint
from dynobox.records.evidence import Evidence
from dynobox.records.plugins import Installation, Plugin, PluginFormat, PluginState
from dynobox.records.wiring import Task, Wiring


@frozen
class Printed:
    """What the CLI said in one trial."""

    lines: Sequence[str]  # of its stream
    stderr: str
    installs: Sequence[CommandRun]  # in the order of `Installation.commands`
    evidence: Evidence  # what instruments recorded, such as the scripted model's input


class PluginLoader(Protocol):
    """Spawns nothing. Flags and variables that the agent needs come from `Harness.launch`.

    Messages may name the copies: the trial puts the user's own folders in their place.
    """

    formats: tuple[PluginFormat, ...]

    def brought(self, source: Path) -> Mapping[Path, Path]:
        """What users get although git ignores it: for each place in the copy, the user's file or folder."""
        return {}

    def find(self, task: Task, copy: Plugin) -> Iterable[Plugin | Complaint]:
        """What a folder in one of `formats` holds, for `Wiring.plugins`. `copy` is named after the folder.

        Comes before set-up. A folder that gives no plugin fails the trial with its complaints.
        """

    def install(self, task: Task, wiring: Wiring) -> Installation:
        """A command that fails ends the trial, with its output as a complaint."""
        return Installation()

    def reserved(self, ran: CommandRun) -> str:
        """For a command that failed because its marketplace's name is reserved: who may use that name."""
        return ""

    def report(self, task: Task, wiring: Wiring, printed: Printed) -> Iterable[PluginState | Complaint]:
        """Once the agent has ended, well or badly. A plugin that gets no state is not known to be loaded."""
