"""The globs of `inputs` and `ignore`, and the files that they match."""

import glob
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from dynobox.frozen import frozen
from dynobox.records.source import Problem, Source
from dynobox.suite.affected import ALL, Globs, parts_of
from dynobox.suite.discover import UNTRACKED
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.load import Suite
from dynobox.suite.named_files import places_of
from dynobox.suite.plugin_files import shipped_files, tracked_files
from dynobox.suite.variables import expand


@frozen
class Declared:
    written: str
    glob: str  # from the project's root
    source: Source


def literal(path: str | Path, root: Path) -> str:
    return glob.escape(os.path.relpath(path, root))


def from_root(written: str, folder: str | Path, root: Path) -> str:
    """A folder stands for all that is in it, so a `**` at the end adds nothing."""
    joined = os.path.normpath(os.path.join(glob.escape(str(folder)), written))
    parts = list(parts_of(os.path.relpath(joined, glob.escape(str(root)))))
    while parts and parts[-1] in ("**", "*"):
        parts.pop()
    return "/".join(parts) or ALL


def of_scenario(scenario: Scenario, suite: Suite) -> list[Declared]:
    places = {name: glob.escape(place) for name, place in places_of(scenario, suite).items()}
    folder, variables = os.path.dirname(scenario.source.file), places | {"DYNOBOX_HARNESS": "*"}
    return [
        Declared(each, from_root(expand(each, variables), folder, suite.root), scenario.source)
        for each in scenario.inputs
    ]


def of_tier(name: str, suite: Suite) -> list[Declared]:
    tier = suite.config.tiers[name]
    return [Declared(x, from_root(x, suite.directory, suite.root), tier.source) for x in tier.inputs]


def ignored_globs(suite: Suite) -> tuple[str, ...]:
    return tuple(from_root(each, suite.directory, suite.root) for each in suite.config.ignore)


class Inputs:
    """Those of a whole suite. Git is not asked unless it has some."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._declared = [
            *(
                each
                for scenario in suite.scenarios
                if scenario.inputs
                for each in of_scenario(scenario, suite)
            ),
            *(each for name in suite.config.tiers for each in of_tier(name, suite)),
        ]

    @cached_property
    def files(self) -> Sequence[str]:
        """All that git does not ignore, from the project's root."""
        root = self._suite.root
        return [each.removeprefix(os.path.join(root, "")) for each in shipped_files(root)]

    @cached_property
    def matched(self) -> dict[str, list[str]]:
        """By glob. A link to a folder counts for the globs that lead through it."""
        found: dict[str, list[str]] = {each.glob: [] for each in self._declared}
        globs = Globs(found)
        for file in self.files if found else ():
            for each in globs.touching(f"{file}/" if os.path.isdir(self._suite.root / file) else file):
                found[each].append(file)
        return found

    def planned_files(self) -> Iterator[str]:
        """What git tracks, since each job of a build leaves other files in its checkout."""
        root = self._suite.root
        tracked = tracked_files(root) if self._declared else set()
        for files in self.matched.values():
            paths = [os.path.join(root, each) for each in files if UNTRACKED.isdisjoint(parts_of(each))]
            yield from [each for each in paths if each in tracked] or paths

    def warnings(self) -> tuple[Problem, ...]:
        idle = (each for each in self._declared if not self.matched[each.glob])
        return tuple(dict.fromkeys(Problem(each.source, f"'inputs': {why_idle(each)}") for each in idle))


def why_idle(declared: Declared) -> str:
    if parts_of(declared.glob)[:1] == ("..",):
        return f"'{declared.written}' lies outside the repository, where no change can be seen"
    return f"'{declared.written}' matches no file, or only ignored ones; globs start at its file's folder"
