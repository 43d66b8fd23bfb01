"""From changed paths to the scenarios that they affect. The plan and the gate both ask here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import takewhile

from dynobox.frozen import frozen
from dynobox.records.changes import Changes, Input, ScenarioKey
from dynobox.suite.discover import is_scenario_file, matches
from dynobox.suite.reading.scenario_file import SCRIPT_ENDING
from dynobox.suite.skills import is_glob

ALL = "."
Parts = tuple[str, ...]


@frozen
class Effect:
    everything: str  # why no scenario can be left out, if none can
    reasons: dict[ScenarioKey, str]  # for each affected scenario
    unclaimed: tuple[str, ...] = ()


def effect_of(changes: Changes) -> Effect:
    def on_all(why: str, unclaimed: Sequence[str] = ()) -> Effect:
        return Effect(why, {each.scenario: why for each in changes.uses}, tuple(unclaimed))

    if changes.unread:
        return on_all(changes.unread)
    inputs = {*changes.shared, *(each for uses in changes.uses for each in uses.inputs)}
    by_glob = defaultdict(list)
    for each in inputs:
        by_glob[each.glob].append(each)
    known, ignore = Globs(by_glob), Globs(changes.ignore)
    hits, unclaimed = defaultdict[Input, list[str]](list), []
    for path in changes.paths:
        found = [each for glob in known.touching(path) for each in by_glob[glob]]
        ignored, owned = any(ignore.matching(path)), any(each.own for each in found)
        found = [x for x in found if not (x.unless_ignored and ignored) and not (x.unless_owned and owned)]
        if is_scenario_file(path.rpartition("/")[2]) or path.endswith(SCRIPT_ENDING):
            found = [each for each in found if not each.staged]
        for each in found:
            hits[each].append(path)
        # To claim all there is says nothing of who else uses a file.
        if not ignored and not any(each.claims and each.glob != ALL for each in found):
            unclaimed.append(path)
    if why := _why(changes.shared, hits):
        return on_all(why)
    if unclaimed:
        return on_all(f"no scenario claims {_named(unclaimed)}, and 'ignore' does not list it", unclaimed)
    reasons = ((each.scenario, _why(each.inputs, hits) or each.always) for each in changes.uses)
    return Effect("", {scenario: why for scenario, why in reasons if why})


def _why(inputs: Iterable[Input], hits: dict[Input, list[str]]) -> str:
    first = next((each for each in inputs if each in hits), None)
    return f"{_named(hits[first])} {first.role}" if first else ""


def _named(paths: Sequence[str]) -> str:
    return f"{paths[0]} (and {len(paths) - 1:,} more)" if paths[1:] else paths[0]


def parts_of(path: str) -> Parts:
    return tuple(each for each in path.split("/") if each not in ("", "."))


def fixed_start(glob: str) -> Parts:
    return tuple(takewhile(lambda part: not is_glob(part), parts_of(glob)))


class Globs:
    """Kept by their fixed start, so that a path is tried only against those that can match it."""

    def __init__(self, globs: Iterable[str]) -> None:
        self._from, self._below = defaultdict[Parts, list[str]](list), defaultdict[Parts, list[str]](list)
        for glob in globs:
            start = fixed_start(glob)
            self._from[start].append(glob)
            for end in range(1, len(start)):
                self._below[start[:end]].append(glob)

    def matching(self, path: str) -> Iterator[str]:
        parts = parts_of(path)
        return (glob for glob in self._candidates(parts) if matches(glob, parts))

    def touching(self, path: str) -> Iterator[str]:
        """Also those that lead through it, as through a submodule or a link."""
        parts = parts_of(path)
        yield from self._below.get(parts, ())
        for glob in self._candidates(parts):
            if matches(glob, parts) or (path.endswith("/") and _enters(glob, parts)):
                yield glob

    def _candidates(self, parts: Parts) -> Iterator[str]:
        return (glob for end in range(len(parts) + 1) for glob in self._from.get(parts[:end], ()))


def _enters(glob: str, folder: Parts) -> bool:
    for pattern, name in zip(parts_of(glob), folder, strict=False):
        if pattern == "**":
            break
        if pattern != name and not fnmatchcase(name, pattern):
            return False
    return True
