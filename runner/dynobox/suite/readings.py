"""Gives claims their variables. One that holds by an absence must hold however its names are read."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from dynobox.assertions.base import Assertion, flattened
from dynobox.assertions.families.implicit import Readings
from dynobox.assertions.matching.commands import CommandMatcher
from dynobox.records.regexes import Regex
from dynobox.suite.keys.config import Config
from dynobox.suite.keys.setting import Setting
from dynobox.suite.variables import DOLLAR, PREFIX, dollar_in, expand, literal_in, prefill, rewritten
from dynobox.values import PatternText, ShellText

ALWAYS_SET = ("HOME", "TMPDIR", "PWD", "PATH", "USER")
MENTION = Regex(r"\$(?:\{(?P<braced>[A-Za-z_]\w*)\}|(?P<bare>[A-Za-z_]\w*))|(?<![^\s=])~(?=/)", re.ASCII)
_NO_NAME = Regex(r"(?:\\|(?<!\\)\[[^\]]*)\Z")  # in a pattern: after a backslash, or inside a class
_NEVER_AS_WRITTEN = {"server", "tool"}  # no such name holds a `$`
_FORBIDS = Regex(r"\(\?<?!")


def declared_names(config: Config, *settings: Setting) -> set[str]:
    """The names that have a value in some cell."""
    return {
        *ALWAYS_SET,
        *(
            name
            for each in (*settings, *config.settings)
            for name in (*each.vars, *each.env, *each.pass_env, *each.requires.env)
        ),
    }


def name_of(mention: re.Match[str]) -> str:
    return mention["braced"] or mention["bare"] or "HOME"


def mentions(claim: Assertion) -> list[tuple[str, re.Match[str]]]:
    """The names in the texts that the claim forbids, each with its key."""
    found: list[tuple[str, re.Match[str]]] = []
    for key, value in _own_fields(claim).items():

        def note(text: str, key: str = key) -> str:
            found.extend((key, each) for each in MENTION.finditer(text) if _counts(claim, text, each))
            return text

        rewritten(value, note)
    return found


def names_mentioned(claims: Collection[Assertion]) -> set[str]:
    return {name_of(mention) for claim in flattened(claims) for _, mention in mentions(claim)}


def resolved(
    claim: Assertion, variables: Mapping[str, str], env: Mapping[str, str], declared: Collection[str]
) -> Assertion:
    """`env` is the trial's environment, and `declared` the names that were meant to have a value."""
    if claim.parts() and "steps" in type(claim).model_fields and _forbids_any(claim):
        steps = tuple(resolved(step, variables, env, declared) for step in claim.parts())
        return expand(claim.model_copy(update={"steps": ()}), variables).model_copy(update={"steps": steps})
    claim = prefill(claim, variables)
    left = [each for _, each in mentions(claim)]
    meant = {name for name in map(name_of, left) if name in declared or name.startswith(PREFIX)}
    values = {name: value for name in meant if (value := env.get(name) or variables.get(name))}
    named = _own_fields(claim).keys() & _NEVER_AS_WRITTEN
    claim = claim.model_copy(update={key: getattr(_read(claim, values), key) for key in named})
    choices = [{}, values, values | {"HOME": "~"} if "HOME" in values else values]
    readings = [_read(claim, each) for at, each in enumerate(choices) if each not in choices[:at]]
    # `$TOKEN` may be meant as the agent would type it, and then needs no value, if it is known to have none.
    needed = {each["braced"] for each in left} | meant - env.keys()
    unset = sorted(needed & meant - values.keys())
    readings += _from_inside(readings[0], variables)
    return Readings.of(readings, unset) if unset or len(readings) > 1 else readings[0]


def _forbids_any(claim: Assertion) -> bool:
    return any(each.negative or mentions(each) for each in flattened([claim]))


def _from_inside(claim: Assertion, variables: Mapping[str, str]) -> list[Assertion]:
    """Commands start in the work directory, so an agent seldom writes its name."""
    command, work = _own_fields(claim).get("command"), variables.get("DYNOBOX_WORKDIR")
    if not (claim.negative and work and isinstance(command, CommandMatcher)):
        return []
    inside = {
        key: tuple(re.sub(rf"^{re.escape(work)}(?=/|$)", ".", each) for each in getattr(command, key))
        for key in ("args", "args_in_order")
    }
    short = command.model_copy(update=inside)
    return [] if short == command else [claim.model_copy(update={"command": short})]


def _read(claim: Assertion, values: Mapping[str, str]) -> Assertion:
    def fill(text: str) -> str:
        def value_of(mention: re.Match[str]) -> str:
            known = name_of(mention) in values and _counts(claim, text, mention)
            return literal_in(text, values[name_of(mention)]) if known else mention[0]

        if not _forbids(claim, text):
            return expand(text, {})
        return MENTION.sub(value_of, text).replace(DOLLAR, dollar_in(text))

    return claim.model_copy(update=rewritten(_own_fields(claim), fill))


def _own_fields(claim: Assertion) -> dict[str, Any]:
    return {key: value for key, value in claim if key not in Assertion.model_fields}


def _forbids(claim: Assertion, text: str) -> bool:
    if isinstance(text, ShellText) or claim.parts():
        return False
    return claim.negative or (isinstance(text, PatternText) and bool(_FORBIDS.search(text)))


def _counts(claim: Assertion, text: str, mention: re.Match[str]) -> bool:
    escaped = isinstance(text, PatternText) and _NO_NAME.search(text, 0, mention.start())
    return _forbids(claim, text) and not escaped
