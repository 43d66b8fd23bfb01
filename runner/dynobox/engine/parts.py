"""The parts that a suite can use: those that are built in, and the classes that extensions add."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin

from dynobox.assertions.base import Assertion
from dynobox.assertions.registry import TYPES, Types
from dynobox.backends.registry import backends
from dynobox.harnesses.base import BaseHarness
from dynobox.harnesses.registry import HARNESSES, Harnesses
from dynobox.instruments.base import Instrument
from dynobox.records.protocols import Backend, Harness, Profile
from dynobox.records.source import Problem
from dynobox.report.base import Reporter
from dynobox.suite.vocabulary import Vocabulary

V = TypeVar("V")
KINDS = (Assertion, BaseHarness, Backend, Instrument, Reporter)
_IMPLIED = ("run.", "script.")  # types of the claims that a scenario makes outside its `assertions`


class Unusable(Exception):
    """The message follows the name of the class."""


@dataclass
class Parts:
    harnesses: Harnesses = field(default_factory=lambda: HARNESSES)
    # The rest hold only what extensions add.
    assertions: dict[str, type[Assertion]] = field(default_factory=dict)
    backends: dict[str, type[Backend]] = field(default_factory=dict)
    instruments: list[type[Instrument]] = field(default_factory=list)
    reporters: list[type[Reporter]] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict)  # of the code behind each assertion type
    installed: str = ""  # the digests of the extensions that come from entry points
    files: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def add(self, kind: type[Any], digest: str) -> None:
        if inspect.isabstract(kind):
            raise Unusable(f"must define {' and '.join(sorted(vars(kind)['__abstractmethods__']))}")
        _check_collections(kind)
        if issubclass(kind, Assertion):
            name = _free("type", _type_of(kind), {*TYPES, *self.assertions})
            kind.model_rebuild()  # so that a field which cannot be validated is found now
            self.assertions[name], self.digests[name] = kind, digest
        elif issubclass(kind, BaseHarness):
            _check_harness(kind)
            self.harnesses |= {_free("id", getattr(kind, "id", None), self.harnesses): kind()}
        elif issubclass(kind, Instrument):
            self.instruments.append(kind)
        elif issubclass(kind, Reporter):
            inspect.signature(kind).bind("the run folder")
            self.reporters.append(kind)
        else:
            kind()
            self.backends[_free("id", getattr(kind, "id", None), backends({}, self.backends))] = kind

    def vocabulary(self) -> Vocabulary:
        built_in = backends({}, {})
        harnesses = self.harnesses
        able: list[Profile | Backend] = [*harnesses.profiles.values(), *backends({}, self.backends).values()]
        return Vocabulary(
            harnesses=tuple(harnesses),
            scripted_only={name for name, each in harnesses.profiles.items() if each.scripted_only},
            backends=(*built_in, *self.backends),
            with_image=[name for name, each in built_in.items() if each.contains_trial],
            capabilities={name for each in able for name in each.capabilities},
            plugin_formats=_OnDemand(
                lambda: {
                    name: each.plugin_loader.formats for name, each in harnesses.items() if each.plugin_loader
                }
            ),
            skill_keys=_OnDemand(
                lambda: {key: None for each in harnesses.values() for key in each.offering.skill_keys}
            ),
            assertions=Types(self.assertions),
            digests=self.digests,
            extensions=tuple(self.files),
            problems=tuple(self.problems),
        )


class _OnDemand(Mapping[str, V]):
    """For what it takes every harness to tell, since most suites never ask."""

    def __init__(self, make: Callable[[], Mapping[str, V]]) -> None:
        self._made = cache(make)

    def __getitem__(self, name: str) -> V:
        return self._made()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._made())

    def __len__(self) -> int:
        return len(self._made())


def _check_collections(kind: type) -> None:
    """A missing comma makes text of a tuple, whose letters would then pass for its items."""
    for base in (Profile, Harness, BaseHarness, Backend, Instrument):
        for name, default in vars(base).items() if base in kind.__mro__ else ():
            if isinstance(default, tuple | frozenset) and not isinstance(getattr(kind, name), type(default)):
                raise Unusable(f"needs its `{name}` to be a {type(default).__name__}")


def _check_harness(kind: type[BaseHarness]) -> None:
    if kind.parse is BaseHarness.parse and not hasattr(kind, "reader"):
        raise Unusable("must have a `reader`")
    if not kind.executable:
        raise Unusable("must have an `executable`")


def _type_of(kind: type[Assertion]) -> object:
    annotation = kind.model_fields["type"].annotation
    if get_origin(annotation) is not Literal or len(names := get_args(annotation)) != 1:
        raise Unusable('must name its type, as in `type: Literal["tool.fewCalls"]`')
    if str(names[0]).startswith(_IMPLIED):
        raise Unusable(f"cannot have a type that starts with {' or '.join(map(repr, _IMPLIED))}")
    return names[0]


def _free(what: str, name: object, taken: Collection[str]) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}", name):
        raise Unusable(f"needs its `{what}` to be text made of letters, digits, '.', '_' and '-'")
    if name in taken:
        raise Unusable(f"has the {what} '{name}', which is taken")
    return name
