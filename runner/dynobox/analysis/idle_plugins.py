"""Lets the agents of an audit have a scenario's plugins, which load whatever an agent does."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dynobox.engine.parts import Parts
from dynobox.harnesses.registry import OWN_HARNESS
from dynobox.records.complaints import Complaint
from dynobox.records.plugin_loader import PluginLoader, Printed
from dynobox.records.plugins import Plugin, PluginState
from dynobox.records.wiring import Task, Wiring
from dynobox.suite.plugins import loads


class _Granted(PluginLoader):
    """Goes by the names that real CLIs would give them, and runs nothing of theirs."""

    def __init__(self, real: Sequence[PluginLoader]) -> None:
        self._real = real
        self.formats = tuple(each for loader in real for each in loader.formats)

    def find(self, task: Task, copy: Plugin) -> Iterable[Plugin | Complaint]:
        able = (each for each in self._real if loads(copy.folder, each.formats, {"": self.formats}))
        found = (each for loader in able for each in loader.find(task, copy))
        return {(type(each), each.name): each for each in found}.values()

    def report(self, task: Task, wiring: Wiring, printed: Printed) -> Iterator[PluginState]:
        return (PluginState(each.name, True, "loads whatever the agent does") for each in wiring.plugins)


def granting_plugins(parts: Parts) -> Parts:
    own = copy.copy(parts.harnesses[OWN_HARNESS])
    own.plugin_loader = _Granted(
        [each.plugin_loader for each in parts.harnesses.values() if each.plugin_loader]
    )
    return replace(parts, harnesses=parts.harnesses | {OWN_HARNESS: own})
