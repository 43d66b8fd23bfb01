"""Codex's own record of a session, which has the calls that its stream leaves out."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dynobox.frozen import frozen
from dynobox.guest.hook_format import json_object
from dynobox.harnesses.codex.config import own_home
from dynobox.harnesses.stream import Json, content_text, table, text
from dynobox.logs import MAX_OUTPUT_BYTES, read_log
from dynobox.records.events import ToolCall
from dynobox.records.regexes import Regex
from dynobox.records.script import NativeCall, PlayedCall
from dynobox.records.turns import BlockedStop
from dynobox.records.wiring import Task

THREAD = Regex(r'"thread_id": ?"([\w-]+)"')
NESTED = Regex(r"\bexec_command\s*\(")
DENIAL = Regex(r"operation not permitted|permission denied|read-only file system", re.IGNORECASE)
HOOK_PROMPT = Regex(r"^<hook_prompt\b[^>]*>([^<]*)</hook_prompt>", re.MULTILINE)
UNCONFINED = ("danger-full-access", "external-sandbox")


@frozen
class Rollout:
    calls: tuple[PlayedCall, ...]
    sandboxed: bool


def _thread(task: Task) -> str | None:
    thread = THREAD.search(read_log(task.dirs.logs / "stream.jsonl")[0])
    return thread[1] if thread else None


def _file(task: Task, thread: str | None) -> Path | None:
    return next(own_home(task).glob(f"sessions/*/*/*/rollout-*-{thread}.jsonl"), None) if thread else None


def read(task: Task) -> Rollout | None:
    return read_thread(task, thread) if (thread := _thread(task)) else None


def read_thread(task: Task, thread: str) -> Rollout | None:
    if (file := _file(task, thread)) is None:
        return None
    lines, cut = read_log(file, MAX_OUTPUT_BYTES)
    calls: dict[str, PlayedCall] = {}
    sandboxed = False
    for line in map(json_object, lines.split("\n")):
        item = table(line.get("payload"))
        kind, call_id = text(item.get("type")), text(item.get("call_id"))
        if line.get("type") == "turn_context":
            sandboxed |= table(item.get("sandbox_policy")).get("type") not in UNCONFINED
        elif kind in ("function_call", "custom_tool_call"):
            calls[call_id] = PlayedCall(len(calls), call_id, _call(item))
        elif kind.endswith("_call") and line.get("type") == "response_item":  # such as a web search
            call_id = call_id or text(item.get("id")) or f"{thread}-{len(calls)}"
            own = NativeCall(kind.removesuffix("_call"), table(item.get("action")))
            calls[call_id] = PlayedCall(len(calls), call_id, own)
        elif kind.endswith("_call_output") and call_id in calls:
            calls[call_id] = replace(calls[call_id], result=content_text(item.get("output")))
    return None if cut else Rollout(tuple(calls.values()), sandboxed)


def sent_as_user(task: Task) -> list[str]:
    """The prompt, and what Codex put around it."""
    file = _file(task, _thread(task))
    lines = map(json_object, read_log(file, MAX_OUTPUT_BYTES)[0].split("\n") if file else ())
    items = (table(line.get("payload")) for line in lines)
    return [content_text(each.get("content")) for each in items if each.get("role") == "user"]


def blocked_stops(task: Task, calls: Sequence[ToolCall]) -> Iterator[BlockedStop]:
    file, places = _file(task, _thread(task)), {call.id: number for number, call in enumerate(calls, 1)}
    turn, after, said = -1, 0, None  # `said` is None until the model has answered the last block
    for line in map(json_object, read_log(file, MAX_OUTPUT_BYTES)[0].split("\n") if file else ()):
        item = table(line.get("payload"))
        words = content_text(item.get("content"))
        if item.get("type") == "task_started":
            turn += 1
        elif line.get("type") != "response_item":
            continue
        elif "call_id" in item:
            after, said = max(after, places.get(text(item["call_id"]), 0)), ""
        elif item.get("role") == "assistant":
            said = words
        elif said is not None and (reasons := HOOK_PROMPT.findall(words)):
            yield BlockedStop(after, said, html.unescape("\n".join(reasons)), max(turn, 0))
            said = None


def _call(item: Json) -> NativeCall:
    given = text(item.get("input")) or json_object(text(item.get("arguments")))
    return NativeCall(text(item.get("name")), given, text(item.get("namespace")) or None)


def hides_commands(record: Rollout, shown: Sequence[ToolCall]) -> bool:
    """Nothing records a command that a script of `exec` ran and the stream left out, so this counts signs."""
    scripts = [each for each in record.calls if each.call.name in ("exec", "wait")]
    commands = [call for call in shown if call.kind == "shell"]
    written = sum(len(NESTED.findall(str(each.call.input))) for each in scripts)
    heard = sum(len(DENIAL.findall(each.result or "")) for each in scripts)
    seen = sum(len(DENIAL.findall(call.result.output)) for call in commands if call.result)
    return record.sandboxed and (written > len(commands) or heard > seen)


def completed(shown: Sequence[ToolCall], asked: Sequence[ToolCall]) -> list[ToolCall]:
    """The stream's calls, with the ids that hooks are given, and those that it lacks in their places."""
    free = dict(enumerate(shown))
    places: dict[str, int] = {}
    tests: tuple[Callable[[ToolCall, ToolCall], bool], ...] = (_identical, _same, _rewritten)
    for fits in tests:
        for call in asked:
            if call.id in places or (call.result and call.result.denied_by == "hook"):
                continue
            if (place := next((at for at, seen in free.items() if fits(seen, call)), None)) is not None:
                places[call.id] = place
                del free[place]
    groups: list[list[ToolCall]] = [[], *([each] for each in shown)]
    after = 0
    for call in asked:
        if call.id not in places:
            groups[after].append(call)
            continue
        after = places[call.id] + 1
        seen = groups[after][0]
        result = seen.result and replace(seen.result, id=call.id, rewritten=seen.command != call.command)
        groups[after][0] = replace(seen, id=call.id, command=call.command, result=result)
    return [call for group in groups for call in group]


def _same(seen: ToolCall, call: ToolCall) -> bool:
    return (seen.name, seen.command, set(seen.paths)) == (call.name, call.command, set(call.paths))


def _identical(seen: ToolCall, call: ToolCall) -> bool:
    """Of two equal commands, it may have left out one."""
    return _same(seen, call) and _code(seen) == _code(call)


def _rewritten(seen: ToolCall, call: ToolCall) -> bool:
    if seen.name != call.name or not call.result or call.result.outcome != "ran":
        return False
    return not _code(call) or (seen.result is not None and seen.result.output == call.result.output)


def _code(call: ToolCall) -> int | None:
    return call.result.exit_code if call.result else None
