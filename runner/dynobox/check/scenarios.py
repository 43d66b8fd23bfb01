"""Joins the drafts of several CLIs into scenarios, as a scenario file would have them."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from dynobox.check.drafts import Draft
from dynobox.frozen import frozen
from dynobox.records.results import grouped
from dynobox.records.source import Source
from dynobox.values import Located


@frozen
class Joined:
    """The drafts that differ in nothing but their steps and claims."""

    id: str
    drafts: Sequence[Draft]

    @property
    def source(self) -> Source:
        return self.drafts[0].source

    def data(self, folder: Path) -> Located:
        """With paths that start at `folder`. Each claim has the place of its thing."""
        first, everyone = self.drafts[0], [each.harness for each in self.drafts]
        harnesses = [{"id": x.harness, "permissionMode": "ask"} if x.asks else x.harness for x in self.drafts]
        keys = {key: _from(folder, value) for key, value in first.keys.items()}
        steps = [
            {**step, "optional": True, **_when(own, everyone)}
            for own in grouped(self.drafts, lambda each: repr(_steps(each))).values()
            for step in _steps(own[0])
        ]
        script = [*steps, {"say": "Done."}]
        data = {"id": self.id, "name": first.name, "harnesses": harnesses, **keys, "script": script}
        return _located({**data, "assertions": list(self._claims(everyone))}, self.source)

    def _claims(self, everyone: Sequence[str]) -> Iterator[Located]:
        """A claim that several CLIs share is written once."""
        pairs = ((item, draft) for draft in self.drafts for item in draft.items)
        for same in grouped(pairs, lambda pair: repr((pair[0].claim, pair[0].source))).values():
            item, drafts = same[0][0], (draft for _, draft in same)
            yield _located({**item.claim, **_when(drafts, everyone)}, item.source)


def joined(drafts: Iterable[Draft]) -> Iterator[Joined]:
    """The CLIs that a thing is meant for come first, and so get the plain id."""
    for identity, same in grouped(drafts, lambda each: each.id).items():
        alike = grouped(sorted(same, key=lambda each: not each.meant), lambda each: repr(each.keys))
        for number, own in enumerate(alike.values()):
            # Two plugins of one name must not pass for one that has two CLIs.
            for turn, part in enumerate(_once_each(own)):
                suffix = (f".{part[0].harness}" if number else "") + (f".{turn + 1}" if turn else "")
                yield Joined(identity + suffix, part)


def _once_each(drafts: Sequence[Draft]) -> list[list[Draft]]:
    parts: dict[int, list[Draft]] = {}
    for own in grouped(drafts, lambda each: each.harness).values():
        for turn, draft in enumerate(own):
            parts.setdefault(turn, []).append(draft)
    return list(parts.values())


def _steps(draft: Draft) -> list[Mapping[str, Any]]:
    return [] if "skip" in draft.keys else without_repeats(x for item in draft.items for x in item.steps)


def without_repeats(steps: Iterable[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    return list({repr(each): each for each in steps}.values())


def _when(drafts: Iterable[Draft], everyone: Sequence[str]) -> dict[str, Any]:
    own = list(dict.fromkeys(each.harness for each in drafts))
    return {} if len(own) == len(everyone) else {"when": {"harness": own}}


def _from(folder: Path, value: Any) -> Any:
    if isinstance(value, list):
        return [_from(folder, each) for each in value]
    return os.path.relpath(value, folder) if isinstance(value, Path) else value


def _located(data: Mapping[str, Any], source: Source) -> Located:
    located = Located(data)
    located.source, located.lines = source, {}
    return located
