"""How Copilot tells its model of skills and subagents."""

import re
from collections.abc import Iterator

from dynobox.harnesses.common.listings import BOLD_BULLET, FOR_USERS, bulleted, opting_out, tagged_skills
from dynobox.records.offers import Listed, Listing, Offering
from dynobox.records.regexes import Regex

_NAMES_ALONE = Regex(r"^Additional skills available \(invoke by name\): (.*)", re.MULTILINE)


def _listings(text: str) -> Iterator[Listing]:
    for listing in tagged_skills(text, "<skill>", bundled="^builtin$"):
        more = (
            Listed("skill", name, "") for names in _NAMES_ALONE.findall(text) for name in names.split(", ")
        )
        yield Listing("skill", (*listing.entries, *more), listing.whole)
    if text.startswith("Custom agent:"):
        yield from bulleted("agent", text, "Available agent types:", BOLD_BULLET)


OFFERING = Offering(
    _listings,
    opt_out=opting_out({**FOR_USERS, "infer": ("false",)}),
    agent_files=(".github/agents/**/*.md", ".claude/agents/**/*.md", ".copilot/agents/*.md"),
    plugin_parts=("skill", "agent"),
    skill_keys=("argument-hint", "disable-model-invocation", "user-invocable"),
    agent_keys=(
        *("description", "disable-model-invocation", "infer", "mcp-servers", "metadata", "model", "name"),
        *("target", "tools", "user-invocable"),
    ),
    instruction_files=("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md"),
    follows_imports=True,
)
