"""Replaces `${NAME}` in every string of a value."""

import dataclasses
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from dynobox import shell
from dynobox.records.regexes import Regex
from dynobox.values import PatternText, ShellText

T = TypeVar("T")

REFERENCE = Regex(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
DOLLAR = "${$}"  # not `$${`, nor a backslash: both are at home in prices, shell and patterns
_ESCAPE = Regex(re.escape(DOLLAR) + r"(?=\{\w+\})")
PREFIX = "DYNOBOX_"
SERVICE_PREFIXES = (PREFIX + "PORT_", PREFIX + "URL_")
BUILT_IN = frozenset(
    PREFIX + name
    for name in (
        "WORKDIR",
        "TRIAL_DIR",
        "SHARED_DIR",
        "SCENARIO_DIR",
        "SUITE_DIR",
        "SKILLS_DIR",
        "PLUGINS_DIR",
        "HARNESS",
        "TRIAL",
        "NONCE",
        "PROMPT",
        "MODEL_URL",
        "CANARY",
        "TRACE",
    )
)


def expand(value: T, variables: Mapping[str, str]) -> T:
    """Unknown names are left alone, and a value in which nothing changes is returned itself."""
    return rewritten(value, lambda text: _ESCAPE.sub(dollar_in(text), _filled(text, variables)))


def prefill(value: T, variables: Mapping[str, str]) -> T:
    """For text that a trial will expand again, and so must keep its escapes."""
    return rewritten(value, lambda text: _filled(text, variables))


def escaped(value: T, names: Collection[str]) -> T:
    """Written so that `expand` gives it back as it is."""

    def kept(found: re.Match[str]) -> str:
        return DOLLAR + found[0][1:] if found[1] in names else found[0]

    return rewritten(value, lambda text: REFERENCE.sub(kept, text))


def dollar_in(text: str) -> str:
    return "[$]" if isinstance(text, PatternText) else "$"


def literal_in(text: str, value: str) -> str:
    """`value`, written so that in `text` it stands for itself."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", value) if isinstance(text, PatternText) else value


def rewritten(value: T, change: Callable[[str], str]) -> T:
    """With `change` applied to each string in it that could name a variable or HOME."""
    return cast(T, _rewritten(value, change))


def _rewritten(value: Any, change: Callable[[str], str]) -> Any:
    if not value:  # as most fields are
        return value
    if isinstance(value, str):
        if "$" not in value and "~" not in value:
            return value
        text = change(value)
        return value if text == value else type(value)(text)
    if isinstance(value, tuple | list):
        items = [_rewritten(item, change) for item in value]
        if all(new is old for new, old in zip(items, value, strict=True)):
            return value
        return tuple(items) if isinstance(value, tuple) else items
    if isinstance(value, Mapping):
        changes = _changes(value, change)
        return {**value, **changes} if changes else value
    if isinstance(value, BaseModel):
        changes = _changes({name: getattr(value, name) for name in type(value).model_fields}, change)
        return value.model_copy(update=changes) if changes else value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        parts = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
        changes = _changes(parts, change)
        return dataclasses.replace(value, **changes) if changes else value
    return value


def _changes(parts: Mapping[Any, Any], change: Callable[[str], str]) -> dict[Any, Any]:
    return {key: new for key, old in parts.items() if (new := _rewritten(old, change)) is not old}


def _filled(text: str, variables: Mapping[str, str]) -> str:
    used = {name: variables[name] for name in REFERENCE.findall(text) if name in variables}
    ours = {name: literal_in(text, value) for name, value in used.items() if name.startswith(PREFIX)}
    if not (ours and isinstance(text, ShellText)):
        return _in_text(text, used | ours)
    # The author's go in first, since they may open or close the quotes that ours must fit into.
    return shell.substitute(_in_text(text, {name: used[name] for name in used.keys() - ours}), ours)


def _in_text(text: str, variables: Mapping[str, str]) -> str:
    return REFERENCE.sub(lambda found: variables.get(found[1], found[0]), text)
