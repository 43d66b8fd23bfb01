"""The hooks in a project's `.codex`. Codex says nothing of one that fails, so only the trace can."""

import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from dynobox.guest.hook_format import AWAITED, RUNNING, json_object
from dynobox.harnesses.codex.config import own_folders
from dynobox.harnesses.codex.events import EVENTS
from dynobox.harnesses.stream import Json, table, tables, text
from dynobox.logs import read_linked, read_log
from dynobox.records.aftermath import Aftermath
from dynobox.records.complaints import LEFT_OUT, Complaint, HookRun
from dynobox.records.events import Unreadable
from dynobox.records.plugins import TRACERS
from dynobox.records.regexes import Regex
from dynobox.records.wiring import Task

_TRACED = Regex(rf"\bdynobox\W{{1,8}}trace\b|/{TRACERS}/")


def unreported(left: Aftermath) -> Iterator[Complaint | HookRun | Unreadable]:
    yield from _ungrouped(left.wiring.hook_files)
    hooks = list(_declared(left.task))
    for file, event, hook in hooks:
        if not _TRACED.search(text(hook.get("command"))):
            yield Unreadable(
                f"Codex does not say whether the {event} hook in {file.parent.name}/{file.name} failed; "
                "put `dynobox trace --` before its command"
            )
    if left.ended_by_us:
        return
    # It enforces a time limit with SIGKILL, which leaves only the tracer's note.
    for note in (json_object(read_log(each)[0]) for each in left.task.dirs.logs.glob(f"{RUNNING}*")):
        event, command = text(note.get("event")), text(note.get("hookCommand"))
        on_event = [hook for _, each, hook in hooks if each == event and not note.get(AWAITED)]
        fitting = [hook for hook in on_event if command in text(hook.get("command"))] or on_event
        if any(hook.get("async") is not True for hook in fitting):
            yield HookRun(event, command, timed_out=True)


def _ungrouped(files: Iterable[Path]) -> Iterator[Complaint]:
    """It takes a hook that lacks its group for a group with no hooks, without a word."""
    for file in files:
        for event, groups in table(_settings(file).get("hooks")).items():
            if event in EVENTS and any("command" in each and "hooks" not in each for each in tables(groups)):
                why = f"in {file}, each hook of {event} must stand in the list `hooks` of a group"
                yield Complaint("hook", LEFT_OUT, f"Codex left out a hook: {why}")


def _declared(task: Task) -> Iterator[tuple[Path, str, Json]]:
    for folder in own_folders(task):
        for file in (folder / "hooks.json", folder / "config.toml"):
            for event, groups in table(_settings(file).get("hooks")).items():
                hooks = (hook for group in tables(groups) for hook in tables(group.get("hooks")))
                yield from ((file, event, hook) for hook in hooks if text(hook.get("command")))


def _settings(file: Path) -> Json:
    written = read_linked(file).lstrip("\ufeff")
    if file.suffix == ".toml":
        with suppress(tomllib.TOMLDecodeError):  # which Codex reports
            return tomllib.loads(written)
    return json_object(written)
