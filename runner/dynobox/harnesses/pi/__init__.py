"""Pi."""

from dynobox.harnesses.common.profiles import ON_TOOLS, USUAL
from dynobox.records.protocols import Profile

APIS = {"chat": "openai-completions", "messages": "anthropic-messages", "responses": "openai-responses"}
KEYS = {
    "anthropic": "ANTHROPIC_API_KEY",
    "openai": "OPENAI_API_KEY",
    "google": "GEMINI_API_KEY",
    "gemini": "GEMINI_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
}


class PiProfile(Profile):
    id = "pi"
    capabilities = USUAL | ON_TOOLS | {"cost", "slashCommands"}
    keys = tuple(dict.fromkeys(KEYS.values()))
    apis = tuple(APIS)
