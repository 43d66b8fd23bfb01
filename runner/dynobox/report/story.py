"""What happened in one trial, as one list of entries made from its kept evidence."""

import json
import shlex
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from dynobox.frozen import frozen
from dynobox.records import channels
from dynobox.records.channels import TRACE, TraceLine
from dynobox.records.events import ToolCall
from dynobox.records.evidence import Evidence
from dynobox.records.turns import BlockedStop, spans, stops_in
from dynobox.text import inert, one_line

Kind = Literal["tool", "hook", "mock", "http", "command", "user", "message", "diff", "log", "note"]
Tone = Literal["good", "bad", "warn", "plain"]

_MAX_FILE_BYTES = 1 << 20
_DECISIONS: dict[str, Tone] = {"allowed": "good", "denied": "warn", "rewritten": "warn", "error": "bad"}
_SHOWN_FIELDS = {"event", "tool", "command", "decision", "toolUseId", "time", "durationMs", "hook"}


@frozen
class StoryEntry:
    """Its text is already inert. The title is one line, and says in words whatever the tone says."""

    kind: Kind
    title: str
    detail: str = ""
    tone: Tone = "plain"


_Places = dict[int, list[StoryEntry]]


def story(evidence: Evidence, folder: Path) -> list[StoryEntry]:
    """`folder` is the trial's own evidence folder.

    Hook decisions and mock calls stand beside the tool call that they belong to, where that is known.
    HTTP requests carry no such tie, so they follow the calls in their own order.
    """
    return [
        *_log(folder, "setup.log", "set-up output"),
        *_conversation(evidence),
        *(
            _entry("mock", f"{each.server}/{each.tool}", _json(each.input))
            for each in evidence.get(channels.MCP_CALLS)
        ),
        *map(_request, evidence.get(channels.HTTP)),
        *(_command("run", each) for each in evidence.get(channels.RUN)),
        *(_entry("message", "final message", text) for text in evidence.get(channels.FINAL_MESSAGE)),
        *_log(folder, "stderr.log", "the harness's stderr"),
        *_diff(evidence, folder),
        *(_command("verify", each) for each in evidence.get(channels.VERIFY)),
        *_log(folder, "teardown.log", "teardown output"),
        *(
            _entry("note", f"incomplete: {each.channel.about}", each.gap, "warn")
            for each in evidence
            if each.gap
        ),
        *_log(folder, "left-out.txt", "left out of the evidence"),
    ]


def _entry(kind: Kind, title: str, detail: str = "", tone: Tone = "plain") -> StoryEntry:
    return StoryEntry(kind, one_line(title, 400), inert(detail).strip("\n"), tone)


def _conversation(evidence: Evidence) -> Iterator[StoryEntry]:
    """The last turn's final message is left to the caller."""
    calls, turns = evidence.get(channels.TOOLS), evidence.get(channels.TURNS)
    ranges, mocks = spans(turns, len(calls)), defaultdict[int | None, list[StoryEntry]](list)
    for mock in evidence.get(channels.CLI_MOCK_CALLS):
        mocks[mock.call if mock.call in range(len(calls)) else None].append(_mock(mock))
    callers = list(_callers(calls))
    for index, span in enumerate(ranges):
        last = index == len(ranges) - 1
        if turns:
            yield _said("user", f"turn {index + 1}: ", turns[index].prompt)
        trace = [line for line in evidence.get(TRACE) if min(line.turn, len(ranges) - 1) == index]
        stops, trace = _blocked(stops_in(evidence.get(channels.STOPS), index, span), trace)
        before, after = _beside(calls, span, trace)
        yield from after[-1]
        for at in span:
            yield from (
                *stops[at],
                *before[at],
                _tool(calls[at], callers[at]),
                *mocks[at],
                *after[at],
            )
        if last and channels.TOOLS in evidence and not calls:
            yield _entry("note", "no tool call was recorded")
        yield from (*(mocks[None] if last else ()), *stops[span.stop], *after[span.stop])
        if not last and (said := turns[index].final_message):
            yield _entry("message", f"end of turn {index + 1}", said)


def _callers(calls: Sequence[ToolCall]) -> Iterator[str]:
    known: dict[str | None, str] = {None: ""}  # by the id of the call that started each subagent
    for call in calls:
        yield (caller := known.get(call.parent, "subagent › "))
        known[call.id] = f"{caller}{one_line(call.subagent or 'subagent', 60)} › "


def _said(kind: Kind, label: str, text: str) -> StoryEntry:
    line = one_line(text)
    return _entry(kind, label + line, "" if line == text.strip() else text)


def _blocked(
    stops: Mapping[int, Sequence[BlockedStop]], trace: Sequence[TraceLine]
) -> tuple[_Places, list[TraceLine]]:
    """One turn's blocked stops, each with the hooks that ran on it, and the rest of the turn's trace."""
    placed = [(at, stop) for at in sorted(stops) for stop in stops[at]]
    rounds = [
        each for each in _stop_rounds(trace) if any(trace[n].text("decision") == "denied" for n in each)
    ]
    if len(rounds) != len(placed):  # as when a hook that is not traced has blocked too
        rounds = [[] for _ in placed]
    places: _Places = defaultdict(list)
    for (at, stop), lines in zip(placed, rounds, strict=True):
        hooks = [_hook(trace[n]) for n in lines]
        places[at].append(_entry("message", "the agent meant to stop", stop.said))
        places[at] += hooks or [_entry("hook", "a Stop hook sent it back", stop.reason, "warn")]
    shown = {n for lines in rounds for n in lines}
    return places, [line for n, line in enumerate(trace) if n not in shown]


def _stop_rounds(trace: Sequence[TraceLine]) -> list[list[int]]:
    """The indexes of the lines of each attempt to stop, on which every Stop hook runs once."""
    rounds: list[dict[str, int]] = []
    for index, line in enumerate(trace):
        if line.text("event") == "stop":
            hook = f"{line.fields.get('hook')} {line.text('plugin')} {line.text('hookCommand')}"
            if not rounds or hook in rounds[-1]:
                rounds.append({})
            rounds[-1][hook] = index
    return [list(each.values()) for each in rounds]


def _beside(calls: Sequence[ToolCall], span: range, trace: Sequence[TraceLine]) -> tuple[_Places, _Places]:
    """One turn's hooks, before and after each call. Its start is after -1, and its end after `span.stop`."""
    before: _Places = defaultdict(list)
    after: _Places = defaultdict(list)
    owners = list(_owners(calls[span.start : span.stop], trace))
    last = max((index for index, owner in enumerate(owners) if owner is not None), default=len(trace))
    previous = -1
    for index, (line, owner) in enumerate(zip(trace, owners, strict=True)):
        event = line.text("event")
        if owner is not None:
            previous = span.start + owner
            (after if event.startswith("post") else before)[previous].append(_hook(line))
        else:
            closing = index > last or event in ("stop", "sessionEnd")
            after[span.stop if closing else previous].append(_hook(line))
    return before, after


def _owners(calls: Sequence[ToolCall], trace: Sequence[TraceLine]) -> Iterator[int | None]:
    """Each line's call: by its id or, where the harness gives hooks none, by its command."""
    by_id = {call.id: index for index, call in enumerate(calls) if call.id}
    by_command: dict[str, list[int]] = defaultdict(list)
    for index, call in enumerate(calls):
        if call.command:
            by_command[call.command].append(index)
    waiting: dict[tuple[str, str, str], deque[int]] = {}
    for line in trace:
        owner, command = by_id.get(line.text("toolUseId")), line.text("command")
        if owner is None and command in by_command:
            key = (command, line.text("event"), str(line.fields.get("hook")))
            if key not in waiting:
                waiting[key] = deque(by_command[command])
            owner = waiting[key].popleft() if waiting[key] else None
        yield owner


def _tool(call: ToolCall, caller: str) -> StoryEntry:
    what = call.command or call.skill or call.subagent or ", ".join(call.paths)
    asked = call.command or _json(call.input)
    title, result = one_line(f"{call.name}: {what}" if what else call.name), call.result
    tone: Tone = "plain"
    if result is None:
        end, tone = "no result", "warn"
    elif result.outcome == "denied":
        end, tone = f"denied by {result.denied_by}" if result.denied_by else "denied", "warn"
    elif result.exit_code is not None:
        end, tone = f"exit {result.exit_code}", "bad" if result.exit_code else "good"
    elif result.is_error:
        end, tone = "error", "bad"
    else:
        end = result.outcome or "answered"
    if result and result.rewritten:
        end += ", as rewritten by a hook"
    parts = ("" if title.endswith(asked) else asked, result.output if result else "")
    return _entry("tool", f"{caller}{title} → {end}", "\n\n".join(filter(None, parts)), tone)


def _hook(line: TraceLine) -> StoryEntry:
    decision = line.text("decision")
    about = " ".join(filter(None, (line.text("event"), one_line(line.text("command") or line.text("tool")))))
    rest = (
        f"{name}: {value.rstrip() if isinstance(value, str) else _json(value)}"
        for name, value in line.fields.items()
        if name not in _SHOWN_FIELDS and value not in (None, "") and (name, value) != ("exitCode", 0)
    )
    title = (about or "trace line") + (f" → {decision}" if decision else "")
    return _entry("hook", title, "\n".join(rest), _DECISIONS.get(decision, "plain"))


def _mock(call: channels.CliMockCall) -> StoryEntry:
    by = " (by verify)" if call.by == "verify" else ""
    title = f"{one_line(shlex.join((call.executable, *call.args)))}{by} → exit {call.exit_code}"
    return _entry("mock", title, _output(call.stdout, call.stderr), "warn" if call.exit_code else "plain")


def _request(request: channels.HttpRequest) -> StoryEntry:
    title = f"{request.method} {one_line(request.url)} → {request.status or 'no answer'}, {request.handling}"
    details = (
        "" if request.url in title else request.url,
        f"endpoints: {', '.join(request.endpoints)}" if request.endpoints else "",
        request.error,
    )
    fine = request.handling != "refused" and request.status and request.status < 400
    return _entry("http", title, "\n".join(filter(None, details)), "plain" if fine else "bad")


def _command(phase: str, run: channels.CommandRun) -> StoryEntry:
    end = "out of time" if run.exit_code is None else f"exit {run.exit_code}"
    detail = _output(run.stdout, run.stderr) + ("\n[the output was cut]" if run.truncated else "")
    title = f"{phase}: {one_line(run.command)} → {end}"
    return _entry("command", title, detail, "good" if run.exit_code == 0 else "bad")


def _diff(evidence: Evidence, folder: Path) -> Iterator[StoryEntry]:
    changes, text = evidence.get(channels.CHANGES), _read(folder / "changes.diff")
    listed = [f"{each.kind} {each.path}" for each in changes]
    if text or listed:
        yield _entry("diff", one_line(", ".join(listed)) or "changed files", text or "\n".join(listed))
    elif channels.CHANGES in evidence and not evidence.gap(channels.CHANGES):
        yield _entry("note", "no file changed")


def _log(folder: Path, name: str, title: str) -> Iterator[StoryEntry]:
    if (text := _read(folder / name)).strip():
        yield _entry("log", f"{title} ({name})", text)


def _read(file: Path) -> str:
    """A folder may have been downloaded, so a link in it is not followed."""
    if file.is_symlink() or not file.is_file():
        return ""
    try:
        with file.open("rb") as opened:
            data = opened.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        return f"[{file.name} cannot be read: {error.strerror}]"
    cut = f"\n[cut here; {file.name} has the rest]" if len(data) > _MAX_FILE_BYTES else ""
    return data[:_MAX_FILE_BYTES].decode(errors="replace") + cut


def _output(stdout: str, stderr: str) -> str:
    return "\n".join(filter(None, (stdout.rstrip("\n"), stderr and f"stderr: {stderr}")))


def _json(value: object) -> str:
    return "" if value == {} else json.dumps(value, ensure_ascii=False, default=str)
