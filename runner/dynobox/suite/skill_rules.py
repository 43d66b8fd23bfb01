"""What can be wrong with a subagent's file, and with a skill's by the Agent Skills specification."""

import difflib
import functools
import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from dynobox.frozen import frozen
from dynobox.records.regexes import Regex
from dynobox.suite.front_matter import FrontMatter
from dynobox.text import without_code

SPECIFIED = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
_LONGEST = {"name": 64, "description": 1024, "compatibility": 500}
_NAME = Regex(r"[^\W_]+(-[^\W_]+)*")
_LINK = Regex(r"\[[^\[\]\n]*\]\((?:<([^<>\n]+)>|([^\s()<>]+))(?: +\"[^\"\n]*\")?\)")
_REFERENCE = Regex(r" {0,3}\[(?!\^)[^\[\]\n]+\]: +(?:<([^<>\n]+)>|([^\s<>]+))(?: +\"[^\"\n]*\")?\s*$")
_OWN_ROOT = Regex(r"^\$\{\w*(?:SKILL_DIR|PLUGIN_ROOT)\}/")
_OWN_FOLDERS = ("scripts", "references", "assets")
_OWN_ENDINGS = (".md", ".py", ".sh")
_OF_ANY_PROJECT = Regex(r"(?:.*/)?(?:README|AGENTS|CHANGELOG|CONTRIBUTING|LICENSE)\.md")
_LIMIT = Regex(r"(?i)tools|turns|^permission")  # without it, a subagent may do more than was meant
Weight = Literal[
    "fatal",  # there is no sure way to read its description
    "risky",  # some CLIs refuse it
    "harmful",  # it loads, and does not work as meant
    "untidy",
]


@frozen
class Flaw:
    line: int
    message: str
    weight: Weight


def skill_flaws(matter: FrontMatter, folder: str, keys: Collection[str]) -> Iterator[Flaw]:
    """`keys` are those that CLIs read beyond the specification."""
    yield from _basics(matter, (*SPECIFIED, *keys))
    fields, lines = matter.fields, matter.lines
    if not fields and matter.fault:
        return
    name = unicodedata.normalize("NFC", fields.get("name", ""))
    if not name:
        yield Flaw(lines.get("name", 1), "its front matter has no 'name'", "risky")
    elif not _NAME.fullmatch(name) or name != name.lower():
        rule = "may hold only lower-case letters and digits, with single hyphens between them"
        yield Flaw(lines["name"], f"its name '{name[:100]}' {rule}", "risky")
    elif name != unicodedata.normalize("NFC", folder):
        yield Flaw(lines["name"], f"its name '{name[:100]}' is not that of its folder, '{folder}'", "untidy")
    for key, most in _LONGEST.items():
        if key in matter.shapes:
            yield Flaw(lines[key], f"'{key}' is a {matter.shapes[key]}, and must be text; quote it", "risky")
        elif (length := len(fields.get(key, ""))) > most:
            yield Flaw(lines[key], f"'{key}' has {length:,} characters, and may have {most:,}", "risky")
    if fields.get("metadata") and not matter.fault and matter.shapes.get("metadata") != "mapping":
        yield Flaw(lines["metadata"], "'metadata' must be a mapping of keys to values", "risky")
    for key in fields if not matter.fault else ():
        if key not in SPECIFIED and key not in keys:
            meant = _meant(key, (*SPECIFIED, *keys), fields)
            advice = f"did you mean '{meant}'?" if meant else "keys of your own belong under 'metadata'"
            if meant != "description":
                limit = bool(meant and meant.startswith("dis"))  # which disables or disallows
                said = f"unknown key '{key[:100]}'{' is ignored' if limit else ''}; {advice}"
                yield Flaw(lines[key], said, "harmful" if limit else "untidy")


def command_flaws(matter: FrontMatter, keys: Collection[str]) -> Iterator[Flaw]:
    """It needs no front matter, so only a key that was meant to count is one."""
    for key in (each for each in matter.fields if each not in (*SPECIFIED, *keys)):
        meant = _meant(key, (*SPECIFIED, *keys), matter.fields) or ""
        if meant.startswith(("description", "dis")):
            yield Flaw(
                matter.lines[key], f"unknown key '{key[:100]}' is ignored; did you mean '{meant}'?", "harmful"
            )


def agent_flaws(matter: FrontMatter, keys: Collection[str]) -> Iterator[Flaw]:
    yield from _basics(matter, keys)
    for key in matter.fields:
        if key not in keys and (meant := _meant(key, keys, matter.fields)) not in (None, "description"):
            weight: Weight = "harmful" if _LIMIT.search(str(meant)) else "risky"
            yield Flaw(matter.lines[key], f"unknown key '{key}' is ignored; did you mean '{meant}'?", weight)
    if "name" in keys and matter.fields and not matter.fields.get("name"):
        yield Flaw(1, "its front matter has no 'name'", "risky")


def model_flaws(matter: FrontMatter, aliases: Collection[str]) -> Iterator[Flaw]:
    """The scripted model takes any name. Only one that is nearly an alias is sure to be no model's."""
    model = matter.fields.get("model", "").lower().partition("[")[0]
    for meant in difflib.get_close_matches(model, aliases, 1, 0.75) if model not in aliases else ():
        yield Flaw(matter.lines["model"], f"there is no model '{model}'; did you mean '{meant}'?", "harmful")


def _basics(matter: FrontMatter, keys: Collection[str]) -> Iterator[Flaw]:
    described = bool(matter.fields.get("description"))
    if matter.fault:
        yield Flaw(matter.fault_line, matter.fault, "risky" if matter.mendable and described else "fatal")
    if described and (word := matter.cut.get("description")):
        said = f"its description ends before '{word[:100]}', where YAML sees a comment; quote it"
        yield Flaw(matter.lines["description"], said, "harmful")
    if described or (matter.fault and not matter.mendable):
        return
    for key in matter.fields:
        if key not in keys and _meant(key, ["description"], ()):
            yield Flaw(matter.lines[key], f"it has no description: '{key}' should be 'description'", "fatal")
            return
    yield Flaw(matter.lines.get("description", 1), "it has no description", "fatal")


def _meant(key: str, keys: Collection[str], present: Collection[str]) -> str | None:
    if "tools" in keys and "allowed-tools" not in keys and re.fullmatch(r"(?i)allowed[-_]?tools", key):
        # A skill's key, in a subagent. The nearest spelling would mean the opposite.
        return None if "tools" in present else "tools"
    free = {each.lower(): each for each in keys if each not in present}
    return next((free[each] for each in difflib.get_close_matches(key.lower(), free, 1, 0.85)), None)


def dead_links(text: str, folder: Path, plugin: Path | None, work: Path | None = None) -> Iterator[Flaw]:
    """Only links to what a skill brings along count: any other may be an example, or mean the project."""
    links = links_in(text)
    dead = {
        target
        for target in {target for _, target in links}
        if _is_brought(target, folder, plugin)
        and not any(os.path.exists(each / target) for each in (folder, plugin, work) if each)
    }
    return (
        Flaw(at, f"it links to {each}, which is not there", "harmful") for at, each in links if each in dead
    )


@functools.lru_cache(maxsize=256)  # `check` reads a skill once for each CLI
def links_in(text: str) -> tuple[tuple[int, str], ...]:
    """Each relative path, after the number of its line."""
    targets = (
        (number, os.path.normpath(unquote(re.split("[#?]", _OWN_ROOT.sub("", link[1] or link[2]))[0])))
        for number, line in enumerate(without_code(text).split("\n"), 1)
        for link in filter(None, (*_LINK.finditer(line), _REFERENCE.match(line)))
    )
    return tuple(each for each in targets if not re.search(r"[:${}*\0]|^[/~]", each[1]))


def _is_brought(target: str, folder: Path, plugin: Path | None) -> bool:
    first, slash, _ = target.partition("/")
    page_or_script = target.endswith(_OWN_ENDINGS) and not _OF_ANY_PROJECT.fullmatch(target)
    if first == "..":  # only a plugin is sure to be installed with the other skills
        return bool(
            page_or_script and plugin and Path(os.path.normpath(folder / target)).is_relative_to(plugin)
        )
    return (first in _OWN_FOLDERS or os.path.isdir(folder / first)) if slash else page_or_script
