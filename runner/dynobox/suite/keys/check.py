"""The suite file's key `check`, and the mark of a scenario that `check` has made."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from dynobox.frozen import frozen
from dynobox.suite.keys.fields import HarnessId, Text, Texts
from dynobox.values import Placed, Value, listed


class Accepted(Placed):
    path: Text  # a glob on the thing's file, from the suite file's folder
    finding: Text  # a part of its text
    reason: Text
    harness: Annotated[tuple[HarnessId, ...], BeforeValidator(listed)] = ()


class CheckSettings(Value):
    exclude: Texts = ()  # globs from the suite file's folder
    accept: tuple[Accepted, ...] = ()


@frozen
class Holding:
    """What is installed together. Paths are absolute."""

    kind: Literal["plugin", "project"] | None  # None for loose skills
    folder: str
    prompts: tuple[str, ...]  # skills and commands, which act only when they are called
    shared: tuple[str, ...]  # the files of the other things, which act in every session
    listings: tuple[str, ...]  # the marketplace's file
    market: str | None  # its folder, if the plugin needs others from it
    manifest: str | None  # of a plugin; it is among `shared` too


@frozen
class Made:
    tier: str
    checked: str  # the folder that was searched, from the project's root
    meant: tuple[str, ...]  # the harnesses that run it, unless a tier or a flag names others
    unsupported: bool = False  # the kind of its `skip`
    holdings: tuple[Holding, ...] = ()
