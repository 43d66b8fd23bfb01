"""How Claude Code tells its model of skills, subagents and tools that it holds back."""

import re
from collections.abc import Iterator

from dynobox.harnesses.common.listings import FOR_USERS, bulleted, opting_out
from dynobox.records.mcp import safe
from dynobox.records.offers import Listed, ListedTool, Listing, Offering
from dynobox.records.regexes import Regex

_SKILLS = "The following skills are available for use with the Skill tool:\n"
_SKILL = r"- ([^\n]+?)(?: \([^()\n]*\))?(?:: |$)"  # in brackets, the name from the front matter
_AGENTS = Regex(r"agent types (?:for the Agent tool|are now available[^\n]*|and the tools[^\n]*):\n")
_AGENT = Regex(r"- ([^\n]+?): (.*?) ?\(Tools: [^\n]*\)(?:\n|\Z)", re.DOTALL)
_DEFERRED = Regex(r"The following deferred tools are [^\n]*\n((?:[\w-]+\n)*[\w-]+$)", re.MULTILINE)
_REFUSED = Regex(r'^- "(.+?)" \(MCP server "(.+?)"\): "(.*)"$', re.MULTILINE)
_FLATTENED = {"all listed": "allOf", "exactly one": "oneOf", "at least one": "anyOf"}


def _listings(text: str) -> Iterator[Listing]:
    yield from bulleted("skill", text, _SKILLS, _SKILL, end="</system-reminder>")
    for heading in _AGENTS.finditer(text):
        entries, at = [], heading.end()
        while found := _AGENT.match(text, at):
            entries.append(Listed("agent", found[1], found[2]))
            at = found.end()
        yield Listing("agent", tuple(entries), whole=bool(entries) and not text.startswith("- ", at))


def _deferred(text: str) -> Iterator[ListedTool]:
    return (ListedTool(name, ()) for names in _DEFERRED.findall(text) for name in names.split())


def _refused_tools(text: str) -> Iterator[tuple[str, str]]:
    for tool, server, why in _REFUSED.findall(text.partition("# Unavailable MCP Tools\n")[2]):
        yield f"mcp__{safe(server)}__{safe(tool)}", why


def _flattened(description: str) -> str:
    """It says in words what it took out."""
    first = description.partition("\n")[0] if description.startswith("Input constraint: ") else ""
    return next((key for words, key in _FLATTENED.items() if words in first), "")


OFFERING = Offering(
    _listings,
    _deferred,
    opting_out({**FOR_USERS, "paths": ()}),
    agent_files=(".claude/agents/**/*.md",),
    plugin_parts=("skill", "agent"),
    skill_keys=(
        *("agent", "argument-hint", "arguments", "background", "context", "disable-model-invocation"),
        *("disallowed-tools", "effort", "hooks", "model", "paths", "shell", "user-invocable", "version"),
        "when_to_use",
    ),
    agent_keys=(
        *("background", "color", "description", "disallowedTools", "effort", "hooks", "initialPrompt"),
        *(
            "isolation",
            "maxTurns",
            "mcpServers",
            "memory",
            "model",
            "name",
            "permissionMode",
            "skills",
            "tools",
        ),
    ),
    models=("sonnet", "opus", "haiku", "fable", "opusplan", "inherit", "default"),
    instruction_files=("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"),
    follows_imports=True,
    refused_tools=_refused_tools,
    flattened=_flattened,
)
