"""How Codex tells its model of skills, subagents and tools that it holds back."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from dynobox.logs import read_linked
from dynobox.records.events import ToolKind
from dynobox.records.offers import Listed, ListedTool, Listing, Offering
from dynobox.records.regexes import Regex

_SKILLS = Regex(r"^### Available skills\n(.*?)(?:^### |</skills_instructions>|\Z)", re.DOTALL | re.MULTILINE)
_ROOT = Regex(r"^- `(\w+)` = `(.*)`$", re.MULTILINE)
_SKILL = Regex(r"^- (.+?): (?:(.*) )?\(file: (.*)\)$", re.MULTILINE)
_SPAWNS = "Spawn a sub-agent"
_ROLES = Regex(r"Available roles:\n(.*)", re.DOTALL)
_ROLE = Regex(r"^([\w -]+): (?:\{\n(.*?)\n\}|no description)$", re.DOTALL | re.MULTILINE)
_DEFERRED = Regex(r"Deferred tool namespaces:\n((?:- .*\n)+)")
_EXPLICIT_ONLY = Regex(r"^[^#\n]*\ballow_implicit_invocation: *false\b", re.MULTILINE | re.IGNORECASE)


def _listings(text: str) -> Iterator[Listing]:
    if "<skills_instructions>" in text and (block := _SKILLS.search(text)):
        roots, found = dict(_ROOT.findall(text)), _SKILL.findall(block[1])
        described = any(about for _, about, _ in found)
        entries = []
        for name, about, short in found:
            alias, _, rest = short.partition("/")
            file = f"{roots[alias]}/{rest}" if alias in roots else short
            bundled = "/skills/.system/" in file
            entries.append(Listed("skill", name, about if described else None, file, bundled))
        yield Listing("skill", tuple(entries), whole=not _SKILL.sub("", block[1]).strip())
    if _SPAWNS in text:  # it lists no role, not even its own, until one of the user's has loaded
        yield Listing("agent")
    if roles := _ROLES.search(text):
        agents = tuple(Listed("agent", *each) for each in _ROLE.findall(roles[1]))
        yield Listing("agent", agents, whole=bool(agents))


def _deferred(text: str) -> Iterator[ListedTool]:
    for block in _DEFERRED.findall(text):
        for name in re.findall(r"^- ([^\s:]+)", block, re.MULTILINE):
            kind: ToolKind = "mcp" if name.startswith("mcp__") else "unknown"
            yield ListedTool(f"{name}.*", ("task" if name.startswith("multi_agent") else kind,))


def _opt_out(file: Path, fields: Mapping[str, str]) -> str | None:
    hidden = _EXPLICIT_ONLY.search(read_linked(file.parent / "agents/openai.yaml"))
    return "allow_implicit_invocation: false" if hidden else None


OFFERING = Offering(
    _listings,
    _deferred,
    _opt_out,
    agent_files=(".codex/agents/**/*.toml",),
    plugin_parts=("skill",),
    agent_keys=(
        *("description", "developer_instructions", "mcp_servers", "model", "model_reasoning_effort", "name"),
        *("nickname_candidates", "sandbox_mode", "skills"),
    ),
    instruction_files=("AGENTS.md", "AGENTS.override.md"),
    follows_imports=False,
    instruction_limit="Codex cuts instructions at 32 KiB in all, unless project_doc_max_bytes is raised",
)
