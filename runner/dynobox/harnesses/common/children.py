"""The hooks and MCP servers that a CLI in JavaScript started, as `children.js` saw them end."""

import re
from collections.abc import Iterator
from pathlib import Path

from dynobox.guest import program_text
from dynobox.guest.hook_format import json_object
from dynobox.harnesses.stream import Json, integer, text
from dynobox.logs import read_log, telling_line
from dynobox.records.aftermath import Aftermath
from dynobox.records.complaints import FailedServer, HookRun, LostServer
from dynobox.records.events import Unreadable
from dynobox.records.regexes import Regex
from dynobox.records.wiring import Task

_VARIABLE = Regex(r"\$\{[^}]*\}|\$\w+")


def children_file(task: Task) -> Path:
    return task.dirs.private / "children.jsonl"


def watching(program: str) -> str:
    """With the function `watchChildren` before it."""
    return program_text("children.js", beside=__file__) + program


def failed_hooks(left: Aftermath) -> Iterator[HookRun | Unreadable]:
    """These CLIs list a hook that refuses among those that failed, with no exit code to tell them apart."""
    if read_log(children_file(left.task))[1]:
        yield Unreadable("its hooks could not be watched, since Node did not load dynobox's module")
    for child in _children(left.task):
        if event := text(child.get("event")):
            slow = _ended(child)
            if not (slow and left.ended_by_us):
                code, signal = integer(child.get("code")), "" if slow else text(child.get("signal"))
                command, stderr = text(child.get("command")), text(child.get("stderr"))
                yield HookRun(event, command, code, stderr, slow, signal and f"it died of {signal}")


def failed_server(left: Aftermath, name: str, why: str, line: str = "") -> FailedServer:
    """A server's name is not on its process, so it is known by its command `line`, or that in its plugin.

    Where that does not tell several dead ones apart, each text says whose it is.
    """
    servers = (each for each in _children(left.task) if not each.get("event") and not _ended(each))
    # A restart that went well must not hide the crash.
    crashed_last = sorted(servers, key=lambda each: bool(each.get("code") or each.get("signal")))
    printed = {text(each.get("command")): text(each.get("stderr")).strip() for each in crashed_last}
    line = line or next((e.server_lines[name] for e in left.wiring.plugins if name in e.server_lines), "")
    fits = re.compile(".*".join(map(re.escape, _VARIABLE.split(line))), re.DOTALL).fullmatch
    printed = {command: said for command, said in printed.items() if fits(command)} or printed
    if "closed" not in why.lower():
        return FailedServer(name, why)
    if len(printed) > 1:
        lines = (f"`{command}` printed: {telling_line(said)}" for command, said in printed.items() if said)
        return FailedServer(name, why, "; ".join(lines))
    return FailedServer(name, why, "".join(printed.values()))


def lost_server(left: Aftermath, name: str, line: str = "") -> LostServer:
    return LostServer(name, failed_server(left, name, "closed", line).stderr)


def _ended(child: Json) -> bool:
    """By the CLI, which may signal the whole group."""
    return child.get("killed") is True or child.get("signal") in ("SIGTERM", "SIGKILL")


def _children(task: Task) -> Iterator[Json]:
    return map(json_object, read_log(children_file(task))[0].splitlines())
