"""Reads the front matter of a skill or subagent, and still makes out its keys when it is not valid YAML."""

import functools
import json
import re
import tomllib
from dataclasses import field, replace
from pathlib import Path

import yaml

from dynobox.frozen import frozen
from dynobox.records.regexes import Regex

_BLOCK = Regex(r"---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_PAIR = Regex(r"^([\w-]+):(?:[ \t]+(.*)|$)((?:\n[ \t]+.*)*)", re.MULTILINE)
# Quotes do not mend a list that lacks its `]`: they turn it into text.
_LOOSE_VALUE = Regex(r"^([\w-]+:[ \t]+)(?!\[[^\]\n]*$)([^\s|>].*)$(?!\n[ \t]+\S)", re.MULTILINE)
_TOML_KEY = Regex(r"\[*([\w-]+)[ \t]*[=.\]]")
_NO_COMMENT = Regex(r" (#\w+)")  # one that is meant has a space after its sign
_FIRST_LINE = 2  # of the YAML, in its file


@frozen
class FrontMatter:
    body: str
    fields: dict[str, str] = field(default_factory=dict)  # a list or mapping is given as it was written
    lines: dict[str, int] = field(default_factory=dict)
    shapes: dict[str, str] = field(default_factory=dict)  # "list" or "mapping", for what is not text
    fault: str | None = None
    fault_line: int = 1
    mendable: bool = False  # quotes round its values would make it valid, and some CLIs add them
    cut: dict[str, str] = field(default_factory=dict)  # the word, such as #12, at which YAML ended a text


def read_front_matter(text: str) -> FrontMatter:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    block = _BLOCK.match(text)
    if block is None:
        why = "it has no front matter; its first line must be '---'"
        return FrontMatter(text, fault="its front matter has no closing '---'" if text[:3] == "---" else why)
    return replace(_read(block[1]), body=text[block.end() :])


@functools.lru_cache(maxsize=1024)  # a run reads each skill several times, and parsing is slow
def _read(header: str) -> FrontMatter:
    try:
        return _parsed(header)
    except (yaml.YAMLError, RecursionError) as error:
        return _made_out(header, error)


def matter_of(file: Path, text: str) -> FrontMatter:
    """The keys of a TOML file are its front matter."""
    if file.suffix != ".toml":
        return read_front_matter(text)
    try:
        table = tomllib.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        place = re.search(r"\(at line (\d+)", str(error))
        return FrontMatter(
            "", fault=f"it is not valid TOML: {error}", fault_line=int(place[1]) if place else 1
        )
    starts = ((_TOML_KEY.match(line), number) for number, line in enumerate(text.split("\n"), 1))
    lines = {found[1]: number for found, number in reversed(list(starts)) if found}
    return FrontMatter("", {key: str(table[key]) for key in table}, {key: lines.get(key, 1) for key in table})


def _parsed(header: str) -> FrontMatter:
    root = yaml.compose(header, yaml.SafeLoader)  # nodes, so that no alias or tag is expanded
    found = FrontMatter("")
    if root is None:
        return found
    if not isinstance(root, yaml.MappingNode):
        raise yaml.MarkedYAMLError(problem="expected lines of `key: value`", problem_mark=root.start_mark)
    for key, value in root.value:
        name = header[key.start_mark.index : key.end_mark.index].strip("\"'")
        if name in found.fields:
            raise yaml.MarkedYAMLError(problem=f"the key '{name}' is repeated", problem_mark=key.start_mark)
        found.lines[name] = key.start_mark.line + _FIRST_LINE
        if isinstance(value, yaml.ScalarNode):
            found.fields[name] = "" if value.tag.endswith(":null") else value.value.strip()
            if not value.style and (word := _NO_COMMENT.match(header, value.end_mark.index)):
                found.cut[name] = word[1]
        else:
            found.fields[name] = header[value.start_mark.index : value.end_mark.index].strip()
            found.shapes[name] = "mapping" if isinstance(value, yaml.MappingNode) else "list"
    return found


def _made_out(header: str, error: Exception) -> FrontMatter:
    pairs = list(_PAIR.finditer(header))
    fields = {each[1]: " ".join(f"{each[2] or ''}{each[3]}".split()).strip("\"'") for each in pairs}
    lines = {each[1]: header.count("\n", 0, each.start()) + _FIRST_LINE for each in pairs}
    # A bracket or quote that is never closed is noticed lines after the one that opened it.
    unclosed = re.search("flow|quoted", getattr(error, "context", None) or "")
    mark = getattr(error, "context_mark" if unclosed else "problem_mark", None)
    line = min(mark.line, header.count("\n") - 1) + _FIRST_LINE if mark else 1
    problem = getattr(error, "problem", None) or getattr(error, "reason", "it is nested too deeply")
    try:
        _parsed(_LOOSE_VALUE.sub(lambda pair: pair[1] + json.dumps(pair[2]), header))
        mendable = True
    except (yaml.YAMLError, RecursionError):
        mendable = False
    fault = f"its front matter is not valid YAML: {problem}{'; quote the whole value' if mendable else ''}"
    return FrontMatter("", fields, lines, {}, fault, line, mendable)
