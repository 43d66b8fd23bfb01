"""Where OpenCode looks for what a repository ships. Its hooks are functions of a plugin's module."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import yaml

from dynobox.harnesses.common.plugins.imports import sources, unprepared
from dynobox.harnesses.common.strays import skill_strays
from dynobox.harnesses.opencode.plugins import LOOSE, SDK, entries_of, is_package
from dynobox.harnesses.opencode.slash import SHELL_LINE
from dynobox.harnesses.stream import table
from dynobox.records.regexes import Regex
from dynobox.records.shipping import Commands, Modules, Rules, Shipping, Stray, Subagents, ToolLimit
from dynobox.records.things import ThingKind

_SETTINGS = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
_GROUPS = dict.fromkeys(("edit", "write", "patch"), ("edit", "write"))  # one permission has them all
_ADDS_SKILLS = Regex(r"\bskills\b[^;\n]{0,200}\bpaths\b|\bskills\s*[=:]\s*\{[^;]{0,200}\bpaths\b")
# Permissions that stand for no tool of every session.
_NO_TOOL = Regex(r"\w+_.*|.*\*.*|list|lsp|question|todoread|todowrite|websearch|codesearch|multiedit")


def _rules(written: str, word: str) -> Iterator[tuple[str, bool]]:
    """Each tool or pattern in a mapping, and whether its value is that word."""
    indent = min(map(len, re.findall(r"(?m)^( +)\S", written)), default=0)  # which its first line has lost
    with suppress(yaml.YAMLError, RecursionError):
        for key, value in table(yaml.load(" " * indent + written, yaml.BaseLoader)).items():
            yield from ((name, value == word) for name in _GROUPS.get(key, [key]))


def _tool_limit(file: Path, fields: Mapping[str, str]) -> ToolLimit:
    """A subagent has every tool that its file does not turn off. The last rule that fits counts."""
    rules = [*_rules(fields.get("tools", ""), "false"), *_rules(fields.get("permission", ""), "deny")]
    start = max((at for at, (name, _) in enumerate(rules) if name == "*"), default=0)
    last = dict(rules[start:])
    if last.get("*"):
        return ToolLimit((), maybe=tuple(name for name, off in last.items() if not off))
    return ToolLimit(never=tuple(name for name, off in last.items() if off and not _NO_TOOL.fullmatch(name)))


def _parts(folder: Path) -> Iterator[tuple[ThingKind, Path]]:
    """A package has skills only where its code adds their folder to the setting `skills.paths`."""
    if any(map(_ADDS_SKILLS.search, sources(entries_of(folder)).values())):
        yield from (("skill", each) for each in sorted(folder.glob("skills/*/SKILL.md")))


SHIPPING = Shipping(
    marks=(".opencode", *_SETTINGS[:2]),
    modules=Modules(
        LOOSE,
        is_package,
        _parts,
        lambda folder: unprepared(folder, entries_of(folder), fetched=[SDK]),
        unchecked=(".opencode/tools/*.[jt]s", ".opencode/tool/*.[jt]s"),
    ),
    deep_skills=True,
    replaced={"CLAUDE.md": "AGENTS.md"},
    comments=True,
    trailing_commas=True,
    server_files=dict.fromkeys(_SETTINGS, "mcp"),
    rules=Rules(files=("CLAUDE.md",), setting=("instructions",)),
    commands=Commands(
        files=(".opencode/commands/**/*.md", ".opencode/command/**/*.md"),
        joint="/",
        shell_lines=SHELL_LINE.findall,
    ),
    subagents=Subagents(tool_limit=_tool_limit),
    strays=(
        # It also reads `skill`, and folders at any depth.
        *(each for each in skill_strays(".opencode/") if not re.search(r"\*/\*|kill/", each.glob)),
        Stray(".opencode/subagents/*.md", "agent", ".opencode/agents/{name}.md"),
        Stray(".opencode/mcp.json", "mcp", "opencode.json, under `mcp`"),
    ),
)
