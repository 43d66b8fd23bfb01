"""Changes the commands of hooks in a TOML file, and leaves the rest of its text as it is."""

import json
import re
import tomllib
from collections.abc import Mapping

from dynobox.records.regexes import Regex

_BASIC = r"(?:[^\\]|\\.)*?"
_COMMAND = Regex(
    rf"""(\bcommand["']?[ \t]*=[ \t]*)("{{3}}{_BASIC}"{{3,5}}|'{{3}}.*?'{{3,5}}|"{_BASIC}"|'[^'\n]*')""",
    re.DOTALL,
)


def with_commands(text: str, new: Mapping[str, str]) -> str:
    """`new` is by the command as it is. An MCP server that has a hook's very command keeps it."""
    rest = _beside_hooks(text)
    for found in reversed(list(_COMMAND.finditer(text))):
        try:
            line = json.dumps(new[tomllib.loads(f"it = {found[2]}")["it"]], ensure_ascii=False)
            changed = text[: found.start(2)] + line + text[found.end(2) :]
            if _beside_hooks(changed) == rest:
                text = changed
        except (KeyError, ValueError):
            continue
    return text


def _beside_hooks(text: str) -> str:
    return repr(tomllib.loads(text) | {"hooks": None})
