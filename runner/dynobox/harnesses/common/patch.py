"""The patch format of OpenAI's `apply_patch` tool, which works on whole lines."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dynobox.records.events import ToolCall
from dynobox.records.regexes import Regex
from dynobox.records.script import Action

CHANGE = Regex(r"^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$", re.MULTILINE)
MAX_FILE_BYTES = 16 * 2**20


def for_action(action: Action) -> str:
    path = action.fields["path"]
    if action.kind == "write":
        body = [f"*** Add File: {path}", *_marked("+", action.fields["content"])]
    else:
        old, new = _whole_lines(Path(path), action.fields["old"], action.fields["new"])
        body = [f"*** Update File: {path}", "@@", *_marked("-", old), *_marked("+", new)]
    return "\n".join(["*** Begin Patch", *body, "*** End Patch", ""])


def changes(patch: str) -> list[tuple[str, str]]:
    """Each change's kind (`add`, `update`, `delete` or `move`) and path."""
    return [(kind.split()[0].lower(), path.strip()) for kind, path in CHANGE.findall(patch)]


def with_changes(call: ToolCall, changes: Sequence[tuple[str, str]]) -> ToolCall:
    only_adds = bool(changes) and all(kind == "add" for kind, _ in changes)
    return replace(call, kind="write_file" if only_adds else "edit_file", paths=tuple(p for _, p in changes))


def _marked(mark: str, lines: str) -> list[str]:
    return [mark + line for line in lines.removesuffix("\n").split("\n")] if lines else []


def _whole_lines(path: Path, old: str, new: str) -> tuple[str, str]:
    """A step may replace part of a line, so the rest of that line has to come from the file."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            return old, new
        content = path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return old, new  # the CLI reports the failure to the model
    before, found, after = content.partition(old) if old else (content, "", "")
    if not found:
        return old, new
    head = before.rpartition("\n")[2]
    ends_line = old.endswith("\n") and (new.endswith("\n") or not head + new)
    tail = "" if ends_line else "".join(after.partition("\n")[:2])
    return head + old + tail, head + new + tail
