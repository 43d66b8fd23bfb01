"""Turns one harness's tool calls into steps that any harness can play."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from dynobox.analysis.record.changes import Written, from_input, from_snapshot, removal
from dynobox.frozen import frozen
from dynobox.harnesses.base import BaseHarness, Tool
from dynobox.harnesses.registry import HARNESSES, spellings
from dynobox.harnesses.stream import text
from dynobox.records.channels import CHANGES, QUESTIONS, STOPS, TOOLS, TURNS, Change
from dynobox.records.events import ToolCall
from dynobox.records.evidence import Evidence
from dynobox.records.protocols import Harness
from dynobox.records.script import GENERAL
from dynobox.records.turns import spans, stops_in

_BOOKKEEPING = re.compile(
    r"todo_?(write|read)|(write|update)_todos?(ToolCall)?|update_?(plan|topic)|report_intent|tool_?search"
    r"|task(create|update|list|get)|(enter|exit)_?plan_?mode|(wait|close|read)_agent|wait|list_agents",
    re.IGNORECASE,
)
_FOLDER, _BACKGROUND = spellings("folder"), spellings("background")
_CD = re.compile(r"(?:^|[;&|\n])\s*(?:cd|pushd)\b")
_FIRST_CD = re.compile(r"""\s*cd +([\w./@+-]+|'[^']+'|"[^"$`\\]+") *(?:&&|;|\n|$)""")
_URL = re.compile(r"https?://[^\s\"'<>]+")


@frozen
class Note:
    """A comment in the script. A warning is also said on the terminal."""

    text: str
    warning: bool = True


Line = Written | Note


class Steps:
    def __init__(
        self,
        harness: str,
        evidence: Evidence,
        folder: Path,
        work: Sequence[str],
        harnesses: Mapping[str, Harness] = HARNESSES,
    ) -> None:
        """`work` has each spelling of the trial's work directory."""
        self._calls = evidence[TOOLS]
        self._changes = evidence.get(CHANGES)
        self._answered = {each.call for each in evidence.get(QUESTIONS) if each.answer is not None}
        self._stops = evidence.get(STOPS)
        self._spans = spans(evidence.get(TURNS), len(self._calls))
        self._folder = folder
        self._work = work
        self._cwd = "."
        # A declared harness has the tools of the one that it is like.
        known = [harnesses[harness]] if harness in harnesses else list(harnesses.values())
        self._tools = [tool for each in known if isinstance(each, BaseHarness) for tool in each.tools]
        self._general = {each.general_subagent for each in known}
        self._last = {
            path: index
            for index, call in enumerate(self._calls)
            if call.kind in ("write_file", "edit_file") and not (call.result and call.result.is_error)
            for path in call.paths
        }
        self._hidden: set[str] = set()  # files with a change that no step has made yet
        self._changed: set[str] = set()

    def lines(self, turn: int = 0) -> Iterator[Line]:
        """Those of one turn. Its last words are the caller's to add."""
        self._cwd, span = ".", self._spans[turn]
        self._due = stops_in(self._stops, turn, span)
        ids = {self._calls[index].id for index in span}
        self._by_parent: dict[str | None, list[tuple[int, ToolCall]]] = defaultdict(list)
        for index, call in ((index, self._calls[index]) for index in span):
            self._by_parent[call.parent if call.parent in ids else None].append((index, call))
        yield from self._lines_of(None)
        yield from self._stops_before(span.stop)

    def _stops_before(self, index: int) -> Iterator[Line]:
        for stop in [each for at in sorted(self._due) if at <= index for each in self._due.pop(at)]:
            yield {"say": stop.said}
            yield Note("a Stop hook blocked", False)

    def _lines_of(self, parent: str | None) -> Iterator[Line]:
        """Those of the subagent that this call started, or of the main agent."""
        for index, call in self._by_parent.pop(parent, ()):
            if parent is None:
                yield from self._stops_before(index)
            if call.result and call.denied:
                yield Note(f"denied in the trial ({call.result.denied_by or 'by the harness'})", False)
            yield from self._call(index, call)
            yield from self._lines_of(call.id)  # unless an `agent` step has taken them

    def _call(self, index: int, call: ToolCall) -> Iterator[Line]:
        same = (tool for tool in self._tools if tool.name == call.name)
        tool = next(same, Tool(call.name, call.kind))
        if call.command is not None:
            yield from self._shell(call, call.command, tool)
        elif call.mcp:
            given = {"input": dict(call.input)} if call.input else {}
            yield {"mcp": {"server": call.mcp[0], "tool": call.mcp[1], **given}}
        elif call.skill:
            if text(call.input.get("args")):
                yield Note(f"a skill step takes no arguments; these are left out: {call.input['args']}")
            yield {"skill": call.skill}
        elif call.kind == "read_file" and call.paths:
            yield from ({"read": path} for path in call.paths)
        elif call.kind in ("write_file", "edit_file") and call.paths:
            yield from self._change(index, call, tool)
        elif tool.action == "search" and (pattern := text(call.input.get(tool.args.get("pattern", "")))):
            if set(call.paths) - {"."} or any(map(call.input.get, ("glob", "include", "type", "-i"))):
                yield Note(f"a search step takes only the pattern of {_shown(call)}")
            yield {"search": pattern}
        elif call.kind == "web_fetch" and (urls := _urls(call)):
            yield from ({"fetch": url} for url in urls)
        else:
            yield from self._other(call, tool)

    def _other(self, call: ToolCall, tool: Tool) -> Iterator[Line]:
        if call.id in self._answered:  # without it, a replay would leave the answer unused
            yield {"tool": {"name": call.name, "input": dict(call.input)}}
        elif _BOOKKEEPING.fullmatch(call.name):
            yield Note(f"dropped {call.name}, the harness's own bookkeeping", False)
        elif call.kind == "task":
            yield from self._subagent(call, text(call.input.get(tool.args.get("prompt", ""))))
        else:
            yield Note(f"left out, since no step does it on every harness: {_shown(call)}")

    def _subagent(self, call: ToolCall, prompt: str) -> Iterator[Line]:
        if not prompt:
            yield Note(
                f"left out the start of a subagent, though not the calls that it showed: {_shown(call)}"
            )
            return
        if call.id not in self._by_parent and call.result and (call.result.is_error or call.denied):
            yield Note(f"left out, since the subagent did not start: {_shown(call)}")
            return
        name = GENERAL if call.subagent is None or call.subagent in self._general else call.subagent
        lines = list(self._lines_of(call.id))
        for note in (each for each in lines if isinstance(each, Note)):
            yield Note(f"in the subagent {name}: {note.text}", note.warning)
        script = [each for each in lines if not isinstance(each, Note)]
        yield {"agent": {"name": name, "prompt": prompt, "script": script}}

    def _shell(self, call: ToolCall, asked: str, tool: Tool) -> Iterator[Line]:
        named = next(filter(None, (text(call.input.get(key)) for key in _FOLDER)), self._cwd)
        folder, command = self._inside(named), asked
        lasts = tool.keeps_folder and not call.parent  # each command of a subagent starts afresh
        if folder != ".":
            command = f"cd {shlex.quote(folder)} || exit\n{command}"
        if tool.detached or any(call.input.get(key) is True for key in _BACKGROUND):
            yield Note("the harness ran this in the background; here the shell does, and drops its output")
            command = f"(\n{command}\n) >/dev/null 2>&1 &"
        elif lasts and _CD.search(asked) and not (call.result and call.result.is_error):
            if (first := _FIRST_CD.match(asked)) and len(_CD.findall(asked)) == 1:
                target = self._inside(os.path.join(folder, shlex.split(first[1])[0]))
                self._cwd = "." if os.path.isabs(target) else target  # it goes back once it has left
            else:
                yield Note("a `cd` in this command may have lasted into later ones; in a script it does not")
        yield {"shell": command}

    def _change(self, index: int, call: ToolCall, tool: Tool) -> Iterator[Line]:
        if call.result and call.result.is_error and not call.denied:
            yield Note(f"left out, since it failed and might not fail elsewhere: {_shown(call)}")
            return
        steps = from_input(call, tool.args)
        if steps and (call.denied or self._hidden.isdisjoint(call.paths)):
            self._changed.update(() if call.denied else call.paths)
            for step in steps:
                for fields in (each for each in step.values() if isinstance(each, dict)):
                    fields["path"] = self._inside(fields["path"])
            yield from steps
        elif call.denied:
            yield Note(f"left out, since the evidence does not say what it would change: {_shown(call)}")
        else:
            self._hidden.update(call.paths)
            for path in dict.fromkeys(call.paths):
                yield from self._recovered(index, call, path)

    def _recovered(self, index: int, call: ToolCall, path: str) -> Iterator[Line]:
        what = f"what {call.name} did to {path}"
        if self._last[path] != index:
            yield Note(f"{what} is merged into the last change of that file, so steps between do not see it")
        elif Change(path, "removed") in self._changes:
            yield removal(path)
        elif steps := from_snapshot(self._folder, path, untouched=path not in self._changed):
            yield Note(f"{what} is taken from the snapshot, and so includes any change by a command")
            yield from steps
        else:
            yield Note(f"left out {what}: neither the call nor the snapshot has its text")

    def _inside(self, path: str) -> str:
        full = Path(os.path.normpath(os.path.join(self._work[0], path)))
        return next(
            (str(full.relative_to(each)) for each in self._work if full.is_relative_to(each)), str(full)
        )


def _urls(call: ToolCall) -> list[str]:
    url = text(call.input.get("url"))
    return [url] if url else [each.rstrip(".,;)") for each in _URL.findall(text(call.input.get("prompt")))]


def _shown(call: ToolCall) -> str:
    return f"{call.name} {', '.join(f'{key}={value!r}' for key, value in call.input.items())}".rstrip()
