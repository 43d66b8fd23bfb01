"""Codex turns the simpler commands of a plugin into skills as it installs it, and leaves out the rest."""

import re
from collections.abc import Mapping

from dynobox.records.regexes import Regex
from dynobox.records.shipping import AsSkill

_FILLED_IN = Regex(r"\$ARGUMENTS|\$\d|! ?`|(?<!\S)@\S")
_MAX_NAME = 64
_MAX_BYTES = 4000  # of the skill
_ADDED_BYTES = 134  # by its own words round the prompt, beside the names


def as_skill(name: str, fields: Mapping[str, str], body: str) -> AsSkill:
    skill = re.sub(r"[^a-z0-9]+", "-", f"source-command-{name}".lower()).strip("-")
    about = fields.get("description", "")
    if _FILLED_IN.search(body) or ("{{" in body and "}}" in body):
        return AsSkill(lacks="takes no command that has arguments, shell lines or `@` files")
    size = len(f"{skill}{skill}{name}{about}{body.strip()}".encode(errors="replace")) + _ADDED_BYTES
    if not about or len(skill) > _MAX_NAME or size > _MAX_BYTES:
        return AsSkill(lacks=f"takes only a command that has a description and under {_MAX_BYTES:,} bytes")
    return AsSkill(skill)
