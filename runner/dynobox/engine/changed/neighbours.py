"""The files of other launches of `check` that can still decide how one launch ends."""

import functools
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from dynobox.logs import read_linked
from dynobox.records.results import grouped
from dynobox.suite.front_matter import matter_of
from dynobox.suite.keys.check import Holding, Made
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.skills import SKILL_FILE


class Neighbours:
    """Paths are absolute. `added` has the files that the change has made."""

    def __init__(self, scenarios: Iterable[Scenario], added: Collection[str]) -> None:
        every = dict.fromkeys(each for x in scenarios if x.made for each in x.made.holdings)
        plugins = [each for each in every if each.kind == "plugin"]
        in_projects = (x for each in every if each.kind == "project" for x in (*each.shared, *each.prompts))
        self._manifests = sorted({x for each in plugins for x in (each.manifest, *each.listings) if x})
        self._new_manifests = [each for each in self._manifests if each in added]
        self._new_in_projects = sorted({each for each in in_projects if each in added})
        self._names = functools.cache(_names_of)
        self._by_name = functools.cache(self._prompts_by_name)

    def of(self, scenario: Scenario, made: Made) -> Iterator[tuple[str, str]]:
        """Each file, and its role."""
        proven = {each.source.file for each in scenario.assertions}
        flawed = any(getattr(each, "flaws", ()) for each in scenario.assertions)
        for holding in made.holdings:
            for name in sorted(
                {x for file in proven.intersection(holding.prompts) for x in self._names(file)}
            ):
                namesakes = (file for _, file in self._by_name(holding)[name] if file not in proven)
                yield from ((each, "has the name of a thing that it checks") for each in namesakes)
            if flawed:  # a name counts as misspelt only when it is near to another's
                yield from ((each, "may be the cause of a flaw in it") for each in holding.prompts)
        kinds = {each.kind for each in made.holdings}
        if kinds - {"plugin"}:
            new = (*self._new_manifests, *(self._new_in_projects if None in kinds else ()))
            yield from ((each, "is new, and may add a CLI to those that it runs on") for each in new)
        if None in kinds:
            yield from ((each, "decides which skills no plugin has") for each in self._manifests)

    def _prompts_by_name(self, holding: Holding) -> Mapping[str, list[tuple[str, str]]]:
        named = ((name, file) for file in holding.prompts for name in self._names(file))
        return grouped(named, lambda pair: pair[0])


def _names_of(prompt: str) -> set[str]:
    """Some CLIs go by the file, and others by its front matter."""
    file = Path(prompt)
    declared = matter_of(file, read_linked(file)).fields.get("name")
    return {file.parent.name if file.name == SKILL_FILE else file.stem, *filter(None, [declared])}
