"""Where Copilot looks for what a repository ships."""

from collections.abc import Mapping

from dynobox.harnesses.common.strays import PLUGIN_STRAYS, skill_strays
from dynobox.harnesses.copilot.events import EVENTS, selects
from dynobox.harnesses.copilot.tool_limits import tool_limit
from dynobox.records.shipping import AsSkill, Commands, Hooks, Rules, Shipping, Stray, Subagents

_INSTRUCTIONS, _RULES = ".github/copilot-instructions.md", ".github/instructions/**/*.instructions.md"
_HOOKS, _SETTINGS, _SERVERS = ".github/hooks/**/*.json", ".github/copilot/settings.json", ".github/mcp.json"
_AGENT = ".github/agents/{name}.agent.md"
_EVERY_FILE = ("**", "**/*", "*")


def _held_back(fields: Mapping[str, str]) -> str:
    if fields.get("excludeAgent"):
        return "its `excludeAgent` may keep it from the CLI"
    key = next((each for each in ("applyTo", "paths") if fields.get(each, "*") not in ("", *_EVERY_FILE)), "")
    return key and f"it is sent only for the files that its `{key}` names"


def _as_skill(name: str, fields: Mapping[str, str], body: str) -> AsSkill:
    if "!`" in body or "```!" in body:
        return AsSkill(lacks="runs no shell line of a command")
    if fields.get("disable-model-invocation") == "true":
        return AsSkill(lacks="has no way to load a skill that is not offered")
    return AsSkill(fields.get("name") or name)


SHIPPING = Shipping(
    marks=(_INSTRUCTIONS, _RULES, _HOOKS, _SETTINGS, _SERVERS, ".github/agents/*.md", ".github/skills/*"),
    plugin_marks=(".plugin", ".github/plugin"),
    deep_skills=True,
    replaced={_SERVERS: ".mcp.json"},
    server_files={".mcp.json": "mcpServers", _SERVERS: "mcpServers"},
    rules=Rules(files=(_RULES, ".claude/rules/**/*.md", "GEMINI.md"), imports=False, held_back=_held_back),
    commands=Commands(files=(".claude/commands/*.md",), plugin_files=("commands/*.md",), as_skill=_as_skill),
    subagents=Subagents(plugin_files="agents/*.md", tool_limit=tool_limit),
    hooks=Hooks(
        files=(_HOOKS, _SETTINGS, ".claude/settings.json"),
        events=EVENTS,
        selects=selects,
        refusing=("pretooluse", "permissionrequest"),
        server_tools="mcp|-",
    ),
    strays=(
        *skill_strays(".github/"),
        *(
            Stray(x, "agent", _AGENT)
            for x in (".github/agent/*.md", ".github/*.agent.md", ".copilot/agents/*.md")
        ),
        *(
            Stray(f".github/{each}", "hook", ".github/hooks/hooks.json")
            for each in ("hooks.json", "hook/*.json", "copilot/hooks.json")
        ),
        *(
            Stray(each, "mcp", _SERVERS)
            for each in (".github/.mcp.json", ".github/copilot/mcp.json", ".copilot/mcp-config.json")
        ),
        *(
            Stray(f".github/{each}", "instructions", _INSTRUCTIONS)
            for each in ("copilot[_.]instructions.md", "copilot-instruction.md")
        ),
        *(
            Stray(f".github/{each}", "instructions", ".github/instructions/NAME.instructions.md", "applyTo")
            for each in ("instructions/**/*.md", "instruction/*.md", "*.instructions.md")
        ),
    ),
    plugin_strays=(*PLUGIN_STRAYS, Stray("agents/*/*.md", "agent", "agents/{name}.md")),
)
