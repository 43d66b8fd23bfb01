"""Finds a skill or subagent in what a harness listed, and says why it is not there."""

import html
import re
from collections.abc import Iterable, Sequence

from dynobox.assertions.findings import quote
from dynobox.frozen import frozen
from dynobox.records.offers import NOUNS, Definition, Listed

TOO_MANY = "as happens when the list is too long for the CLI"


@frozen
class Standing:
    own: Listed | None  # the entry with its own description
    namesake: Listed | None = None  # failing that, one with its name


def defined_as(name: str, defined: Iterable[Definition]) -> list[Definition]:
    """A bare name means the project's own before a plugin's, and a skill's folder before another's `name`."""
    named = [each for each in defined if each.goes_by(name)]
    named = [each for each in named if not each.plugin] or named
    owners = {x.plugin for x in named if x.kind == "skill" and name in (x.name, f"{x.plugin}:{x.name}")}
    return [x for x in named if x.plugin not in owners or name in (x.name, f"{x.plugin}:{x.name}")]


def listed_as(name: str, listed: Sequence[Listed]) -> Listed | None:
    """For what has no definition to go by."""
    exact = [each for each in listed if each.name == name]
    prefixed = [each for each in listed if each.name.endswith(f":{name}")]
    return min(exact or prefixed, key=lambda each: each.bundled, default=None)


def standing(definition: Definition, listed: Sequence[Listed]) -> Standing:
    names = definition.names
    alike = (each for each in listed if each.name.endswith(names))
    named = [each for each in alike if each.kind == definition.kind and _is_named(each, definition)]
    named.sort(key=lambda each: f"/{definition.name}/" not in (each.file or ""))  # a copy may keep its name
    named.sort(key=lambda each: (each.bundled, bool(definition.plugin) != (":" in each.name)))
    own = next((each for each in named if not each.bundled and _describes(each, definition)), None)
    return Standing(own, None if own else next(iter(named), None))


def _is_named(entry: Listed, definition: Definition) -> bool:
    if definition.plugin and entry.name.startswith(f"{definition.plugin}:"):
        return entry.name.rpartition(":")[2] in definition.names
    # With no description, only the prefix tells a plugin's from the project's.
    return entry.name in definition.names and not (definition.plugin and entry.description is None)


def _describes(entry: Listed, definition: Definition) -> bool:
    """CLIs escape a description, fold it, fill in its variables, cut it short and add to its end."""
    if entry.description is None:
        return True
    written = definition.description or ""
    sent, own = _letters(entry.description), _letters(written.partition("${")[0] or written)
    # A heading that is listed in place of the description may well be its first word.
    heading = _letters(definition.body.strip().partition("\n")[0])
    cut = own.startswith(sent) and (definition.readable or sent != heading)
    return bool(sent and own) and (sent.startswith(own) or cut)


def _letters(text: str) -> str:
    return re.sub(r"\\+[nt]|[\W_]", "", html.unescape(text)) or text.strip()


def why_not_offered(definition: Definition, namesake: Listed | None) -> str:
    """Follows the name of the skill or subagent."""
    if namesake is None and definition.opts_out:
        return f"is not offered to the model, as {definition.file} asks with `{definition.opts_out}`"
    if namesake is None:
        return f"is not offered to the model: {definition.fault or f'the CLI left out {definition.file}'}"
    noun, about = NOUNS[definition.kind], namesake.description
    if namesake.bundled and definition.fault:
        return f"is not offered to the model: {definition.fault}; the CLI's bundled {noun} has taken its name"
    if namesake.bundled and definition.opts_out:
        return f"{why_not_offered(definition, None)}; the CLI's bundled {noun} has taken its name"
    if namesake.bundled:
        return f"is shadowed by the CLI's bundled {noun} of that name; rename {definition.file}"
    if not definition.readable:
        listed = f"as {quote(about, 80)}" if about else "with none"
        return f"is not offered with its own description: {definition.fault}; it is listed {listed}"
    if about:
        other = f"a bundled or other {noun} of that name, {quote(about, 80)}"
        return f"is shadowed by {other}; rename {definition.file}"
    return f"is listed with no description, {TOO_MANY}"
