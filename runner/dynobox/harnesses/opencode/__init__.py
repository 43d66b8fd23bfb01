"""OpenCode."""

from dynobox.harnesses.common.profiles import ON_TOOLS, USUAL
from dynobox.records.habits import Habits
from dynobox.records.protocols import Profile

KEYS = {
    "anthropic": "ANTHROPIC_API_KEY",
    "openai": "OPENAI_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
    "opencode": "OPENCODE_API_KEY",
    "google": "GOOGLE_GENERATIVE_AI_API_KEY",
}
# By API: the SDK that speaks it, and what that expects after the route's URL.
SDKS = {
    "chat": ("@ai-sdk/openai-compatible", ""),
    "messages": ("@ai-sdk/anthropic", "/v1"),
    "responses": ("@ai-sdk/openai", ""),
}


class OpenCodeProfile(Profile):
    id = "opencode"
    capabilities = (
        USUAL
        | ON_TOOLS
        | {"mcp", "cost", "slashCommands"}
        | {"permissions", "permissions.approves"}
        | {"subagents"}
    )
    keys = tuple(KEYS.values())
    apis = tuple(SDKS)
    habits = Habits(hosts=(r"(openrouter|opencode)\.ai", r"api\.(x\.ai|mistral\.ai|groq\.com|deepseek\.com)"))
