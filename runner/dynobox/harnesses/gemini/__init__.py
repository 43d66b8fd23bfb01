"""Gemini CLI."""

import re

from dynobox.harnesses.common.profiles import ON_TOOLS, PROBES, USUAL
from dynobox.records.habits import Habits
from dynobox.records.protocols import Profile
from dynobox.records.regexes import Regex

WRAPPED = Regex(
    r"shopt -u promptvars[ a-z]*; (?:_bgpids_file=.*?' EXIT\n(.*)\n\)\n__code=\$\?\nexit \$__code|(.*))",
    re.DOTALL,
)


def _unwrapped(line: str) -> str | None:
    """A slash command's line has only the first of its two wrappers."""
    found = WRAPPED.fullmatch(line)
    return found[1] or found[2] if found else None


class GeminiProfile(Profile):
    id = "gemini"
    capabilities = (
        USUAL
        | ON_TOOLS
        | {"mcp", "hooks.sessionStart", "slashCommands"}
        | {"permissions"}
        | {"subagents", "subagents.plugins"}
    )
    keys = ("GEMINI_API_KEY",)
    apis = ("gemini",)
    habits = Habits(
        hosts=(r"(generativelanguage|cloudcode-pa|oauth2|([\w-]+-)?aiplatform)\.googleapis\.com",),
        gateways=("GOOGLE_GEMINI", "GOOGLE_VERTEX"),
        shell_lines=PROBES,
        unwrappers=(_unwrapped,),
        prompt_events=("beforeAgent",),
        stop_events=("afterAgent",),
        hook_files=(".gemini/settings.json", ".gemini/extensions/*/hooks/hooks.json"),
    )
