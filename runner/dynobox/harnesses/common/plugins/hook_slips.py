"""Misspelt events and matchers in the hooks of a plugin or a project, which a CLI passes over in silence."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from dynobox.guest.hook_matcher import matcher_problem, selects
from dynobox.harnesses.common.plugins.json_files import json_file
from dynobox.harnesses.stream import Json, table, tables, text
from dynobox.records.complaints import Complaint
from dynobox.records.regexes import Regex

_ON_TOOLS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest")
# Not all: releases add events, so only a name that is nearly one of these is a slip.
_EVENTS = (
    *_ON_TOOLS,
    *("SessionStart", "SessionEnd", "UserPromptSubmit", "Stop", "SubagentStart", "SubagentStop"),
    *("PreCompact", "PostCompact", "Notification"),
)
_RULE = Regex(r"(\w+)\(.*[ :/].*\)")  # a permission rule, such as Bash(git push:*)


def hook_slips(
    files: Iterable[Path], tools: Collection[str] = (), own_events: Collection[str] = ()
) -> Iterator[Complaint]:
    """`tools` has the names that the CLI gives to hooks. It takes `own_events` beside Claude Code's."""
    for file, events in _files(files):
        for why in (*_events(events, (*_EVENTS, *own_events)), *_matchers(events, tools)):
            yield _never_fires(file, why)


def bad_patterns(files: Iterable[Path]) -> Iterator[Complaint]:
    """For a CLI that reads a matcher as JavaScript does, and does not report one that it cannot read."""
    for file, events in _files(files):
        matchers = (each for event in _ON_TOOLS for each in _matchers_on(events, event))
        yield from (_never_fires(file, f"its {why}") for why in filter(None, map(matcher_problem, matchers)))


def module_slips(file: Path, events: Collection[str], known: Sequence[str]) -> Iterator[Complaint]:
    """Of a module that has a function for each of `events`."""
    return (_never_fires(file, why) for why in _events(events, known))


def _files(files: Iterable[Path]) -> Iterator[tuple[Path, Json]]:
    for file in files:
        yield file, table(json_file(file, mark_ok=True)[0].get("hooks"))


def _never_fires(file: Path, why: str) -> Complaint:
    return Complaint("hook", str(file), f"a hook in {file} can never fire: {why}")


def _matchers_on(events: Json, event: str) -> list[str]:
    return [text(group.get("matcher")) for group in tables(events.get(event))]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _events(events: Collection[str], known: Sequence[str]) -> Iterator[str]:
    by_letters = {_letters(each) for each in known}
    for event in (each for each in events if each not in known):
        near = get_close_matches(_letters(event), by_letters, 1, 0.9)
        meant = [each for each in known if _letters(each) in near]
        # With both spellings, one is for another CLI.
        if meant and not any(each in events for each in meant):
            alike = max(meant, key=lambda each: each[:1] == event[:1])
            yield f"there is no event '{event}'; write '{alike}'"


def _matchers(events: Json, tools: Collection[str]) -> Iterator[str]:
    by_letters = {each.lower(): each for each in tools}
    for event in _ON_TOOLS:
        sound = [each for each in _matchers_on(events, event) if not matcher_problem(each)]
        for matcher in (each for each in sound if not any(selects(each, tool) for tool in tools)):
            if (rule := _RULE.fullmatch(matcher)) and rule[1] in tools:
                yield f"the matcher '{matcher}' is tried on a tool's name alone; write '{rule[1]}'"
            meant = (by_letters.get(each.strip().lower()) for each in re.split("[|,]", matcher))
            missed = [tool for tool in meant if tool and not any(selects(each, tool) for each in sound)]
            if missed:
                yield f"the matcher '{matcher}' selects no tool; write '{missed[0]}'"
