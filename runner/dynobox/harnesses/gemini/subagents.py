"""What Gemini CLI's subagents need: a user who has accepted them, and a call with which to end."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dynobox.harnesses.stream import Json, table
from dynobox.records.regexes import Regex
from dynobox.records.script import NativeCall, OfferedTool
from dynobox.records.wiring import Task

_NAME = Regex(r"""^(?:- +| *)name: *["']?([\w-]+)""", re.MULTILINE)


def acceptance(task: Task) -> dict[Path, str]:
    """It loads a project's subagent only once the user has accepted that very text, in this folder."""
    record = task.dirs.home / ".gemini/acknowledgments/agents.json"
    accepted: dict[str, str] = {}
    for file in sorted(task.dirs.work.glob(".gemini/agents/*.md")):
        with suppress(OSError):
            written = file.read_bytes().decode(errors="replace")
            digest = hashlib.sha256(written.encode()).hexdigest()
            accepted |= dict.fromkeys(_NAME.findall(written.partition("\n---")[0]), digest)
    if not accepted or record.exists():
        return {}
    return {
        record: json.dumps(dict.fromkeys((str(task.dirs.work), os.path.realpath(task.dirs.work)), accepted))
    }


def hand_back(words: str, offered: Sequence[OfferedTool]) -> NativeCall | None:
    tool = next((each for each in offered if each.name == "complete_task"), None)
    return NativeCall(tool.name, _filled(tool.schema, words)) if tool else None


def _filled(schema: Json, words: str) -> Any:
    """A built-in subagent must give a report of a fixed form. Each text in it gets the words."""
    match schema.get("type"):
        case "object":
            properties = table(schema.get("properties"))
            return {name: _filled(table(properties.get(name)), words) for name in schema.get("required", ())}
        case "array":
            return []
        case _:
            return words
