"""Claude Code."""

import re
import shlex

from dynobox.harnesses.common.profiles import ON_SESSION, ON_TOOLS, USUAL
from dynobox.records.habits import Habits
from dynobox.records.protocols import Profile
from dynobox.records.regexes import Regex

EVALUATED = Regex(r" && eval (.*?)(?: \\?< /dev/null)? && pwd -P >\| [^\n]*\Z", re.DOTALL)


def _evaluated(line: str) -> str | None:
    """It puts the agent's line into an `eval`."""
    start = line.find(" && eval ")
    found = EVALUATED.match(line, start) if start >= 0 else None
    try:
        return " ".join(shlex.split(found[1])) if found else None
    except ValueError:
        return None


class ClaudeCodeProfile(Profile):
    id = "claude-code"
    capabilities = (
        USUAL
        | ON_TOOLS
        | ON_SESSION
        | {"mcp", "cost", "compact", "clear", "slashCommands"}
        | {"permissions", "permissions.approves", "questions"}
        | {"subagents", "subagents.plugins", "subagents.nested"}
    )
    keys = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
    apis = ("messages",)
    habits = Habits(
        hosts=(
            r"(api|console)\.anthropic\.com",
            r"platform\.claude\.com",
            r"bedrock(-runtime)?\.[\w-]+\.amazonaws\.com",
            r"bedrock-mantle\.[\w-]+\.api\.aws",
        ),
        gateways=("ANTHROPIC",),
        skill_loaders=("Skill",),
        background_starts=("Async agent launched",),
        login_variables=("CLAUDE_CONFIG_DIR",),
        shell_lines=(
            "\n      \\builtin echo '--- claude-code-snapshot-started ---'*",
            "{ 'eval' 'case *__cc_lib_rest* && env",
        ),
        unwrappers=(_evaluated,),
        subagent_headers=("x-claude-code-agent-id",),
        summary_prompts=("Your task is to create a detailed summary of the conversation so far",),
        hook_files=(".claude/settings*.json", ".claude/plugins/cache/*/*/*/*/*.json"),
    )
