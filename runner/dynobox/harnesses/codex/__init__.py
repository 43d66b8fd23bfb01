"""OpenAI's Codex CLI."""

from dynobox.harnesses.common.profiles import ON_SESSION, ON_TOOLS, USUAL
from dynobox.records.habits import Habits
from dynobox.records.protocols import Profile


class CodexProfile(Profile):
    id = "codex"
    capabilities = USUAL | ON_TOOLS | ON_SESSION | {"mcp", "slashCommands", "subagents"}
    keys = ("OPENAI_API_KEY", "CODEX_API_KEY")
    apis = ("responses",)
    habits = Habits(
        hosts=(r"(api|auth)\.openai\.com", r"chatgpt\.com", r"[\w-]+\.(openai|services\.ai)\.azure\.com"),
        gateways=("OPENAI",),
        login_variables=("CODEX_HOME",),
        shell_lines=("if *\necho '# Snapshot file'\n*", 'set -e; . "*/shell_snapshots/*"'),
        hook_files=(".codex/hooks.json", ".codex/config.toml"),
    )
