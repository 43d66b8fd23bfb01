"""GitHub Copilot CLI."""

from dynobox.harnesses.common.profiles import ON_TOOLS, USUAL
from dynobox.records.habits import Habits
from dynobox.records.protocols import Profile

APIS = {
    "chat": {"COPILOT_PROVIDER_TYPE": "openai"},
    "messages": {"COPILOT_PROVIDER_TYPE": "anthropic"},
    "responses": {"COPILOT_PROVIDER_TYPE": "openai", "COPILOT_PROVIDER_WIRE_API": "responses"},
}


class CopilotProfile(Profile):
    id = "copilot"
    capabilities = (
        USUAL
        | ON_TOOLS
        | {"mcp", "compact"}
        | {"permissions", "permissions.approves"}
        | {"subagents", "subagents.plugins", "subagents.nested"}
    )
    keys = ("COPILOT_GITHUB_TOKEN",)  # it would take GITHUB_TOKEN too, but that is the CI job's
    apis = tuple(APIS)
    habits = Habits(
        hosts=(r"api\.([\w-]+\.)?githubcopilot\.com",),
        gateways=("COPILOT_PROVIDER",),
        shell_lines=("printf %s '__copilot_login_env_snapshot_*'; if ! command env -0 *; done; fi",),
        summary_prompts=("Please create a detailed summary of the conversation so far",),
        stop_events=("agentStop",),
        hook_files=(
            ".github/hooks/*.json",
            ".copilot/hooks/*.json",
            ".copilot/installed-plugins/**/hooks.json",
        ),
    )
