"""Gathers what a trial's harness complained of, and words it as the user knows the files."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from dynobox.logs import tail
from dynobox.records.aftermath import Aftermath
from dynobox.records.channels import COMPLAINTS, MCP_SERVERS, TRACE
from dynobox.records.complaints import (
    STOP_LOOP,
    Complaint,
    DroppedFile,
    FailedServer,
    HookRun,
    LostServer,
    ToollessServer,
)
from dynobox.records.events import Unreadable
from dynobox.records.evidence import Recording
from dynobox.records.mcp import flat
from dynobox.records.offers import NOUNS
from dynobox.records.plugins import as_written
from dynobox.text import clip, counted, one_line
from dynobox.trial.complaints.causes import with_stderr
from dynobox.trial.complaints.hooks import HookComplaints
from dynobox.trial.context import Context

MAX_TEXT = 3000
MAX_KEPT = 100
MAX_TOLD = 20
MAX_MESSAGES = 3
_NOT_COPIED = "is not in a fresh clone: git ignores it or it is a link out of the project"


def hear_harness(trial: Context, left: Aftermath) -> None:
    assert trial.harness
    heard = (*left.session.complaints, *trial.harness.complaints(left))
    of_hooks = list(HookComplaints(trial, left).gather(each for each in heard if isinstance(each, HookRun)))
    named_loop = any(each.name == STOP_LOOP for each in of_hooks)
    earlier = trial.evidence.take(COMPLAINTS)

    def news(complaints: Iterable[object]) -> Iterator[Complaint]:
        whole = (each for each in complaints if isinstance(each, Complaint))
        return (each for each in whole if not (named_loop and (each.about, each.name) == ("hook", STOP_LOOP)))

    found = (
        *news(earlier.items),
        *_servers(trial, (each for each in heard if isinstance(each, FailedServer))),
        *of_hooks,
        *news(heard),
    )
    worded = list(dict.fromkeys(_worded(trial, each) for each in found))
    for dropped in dict.fromkeys(each for each in heard if isinstance(each, DroppedFile)):
        _add_dropped(trial, worded, dropped)
    gap = next((each.reason for each in heard if isinstance(each, Unreadable)), earlier.gap)
    if "complaints" not in trial.harness.capabilities:
        gap = f"dynobox cannot read what {trial.harness.id} complains of"
    elif len(worded) > MAX_KEPT:
        gap = f"only the first {MAX_KEPT} complaints were kept"
    trial.evidence.add(Recording(COMPLAINTS, tuple(worded[:MAX_KEPT]), gap))
    _note_toolless(trial, {each.name: each.offers for each in heard if isinstance(each, ToollessServer)})
    for lost in dict.fromkeys(each for each in heard if isinstance(each, LostServer)):
        _warn_lost(trial, lost)


def _warn_lost(trial: Context, lost: LostServer) -> None:
    """The pipe tells of a scenario's own server, with its exit code."""
    if flat(lost.name) in map(flat, (*trial.scenario.mcp_servers, *trial.scenario.mcp_mocks)):
        return
    brought = (
        f"'{name}' of the plugin '{plugin.name}'"
        for plugin in trial.wiring.plugins
        for name, spelt in plugin.servers.items()
        if flat(lost.name) in (flat(name), flat(spelt))
    )
    text = f"the MCP server {next(brought, repr(lost.name))} closed its connection during a call"
    if said := tail(trial.secrets.text(lost.stderr), 8, 700):
        text += f"; the stderr of the servers ends:\n{said}"
    else:
        text += "; to see its stderr and exit code, declare it under the scenario's `mcpServers`"
    trial.warn(_worded(trial, Complaint("mcp", lost.name, text)).text)


def _note_toolless(trial: Context, offers: Mapping[str, tuple[str, ...]]) -> None:
    if offers and MCP_SERVERS in trial.evidence:
        known = trial.evidence.take(MCP_SERVERS)
        states = (replace(each, only=offers.get(each.spelt or each.name, ())) for each in known.items)
        trial.evidence.add(replace(known, items=tuple(states)))


def _add_dropped(trial: Context, worded: list[Complaint], dropped: DroppedFile) -> None:
    """Where dynobox has found the same file at fault, the CLI's words join that complaint."""
    kind, file, cli = dropped.kind, dropped.file, trial.cell.harness
    said = f"{cli} failed to load the {NOUNS[kind]} {file}: {dropped.why}"
    alone = _worded(trial, Complaint(kind, file, said))
    if same := [at for at, each in enumerate(worded) if (each.about, each.name) == (kind, alone.name)]:
        added = _worded(trial, replace(alone, text=f"; {cli} says: {dropped.why}")).text
        worded[same[-1]] = replace(alone, text=worded[same[-1]].text + added)
    else:
        worded.append(alone)


def told(trial: Context) -> tuple[str, ...]:
    """For the result. What kept a plugin from loading explains the rest, so it comes first."""
    ranked = sorted(trial.evidence.get(COMPLAINTS), key=lambda each: each.about != "plugin")
    texts = list(dict.fromkeys(each.text for each in ranked))
    more = (f"and {counted(len(texts) - MAX_TOLD, 'more complaint')}",) if texts[MAX_TOLD:] else ()
    return (*texts[:MAX_TOLD], *more)


def hook_messages(trial: Context) -> tuple[str, ...]:
    """For a failed trial. A hook that catches its own errors exits 0, and has only this way to name them."""
    first: dict[str, str] = {}
    # Only a hook that allowed can have failed unseen; the others have given their reason.
    for line in trial.evidence.get(TRACE):
        if line.text("systemMessage") and line.text("decision") == "allowed":
            owner = line.text("plugin") and f"of the plugin '{line.text('plugin')}'"
            who = " ".join(filter(None, ("a", line.text("event"), "hook", owner)))
            first.setdefault(one_line(trial.secrets.text(line.text("systemMessage")), 500), who)
    return tuple(f"{who} told the user: {said}" for said, who in first.items())[:MAX_MESSAGES]


def _servers(trial: Context, failed: Iterable[FailedServer]) -> Iterator[Complaint]:
    """The pipe knows more of a scenario's own server than the harness says."""
    down = {flat(each.name): each for each in trial.evidence.get(MCP_SERVERS) if each.down}
    for state in down.values():
        why, _, stderr = (state.down or "").partition("; its stderr ends:\n")
        yield Complaint("mcp", state.name, with_stderr(f"the MCP server '{state.name}' {why}", stderr))
    # That a plugin for another CLI brings a server which this one cannot start is no fault until it is used.
    foreign = {
        plugin.servers[name]: f"the MCP server '{name}' of the plugin '{plugin.name}' {why}"
        for plugin in trial.wiring.plugins
        for name, why in plugin.unstartable.items()
    }
    used = {each.spelt for each in down.values()}
    for name in (name for name in foreign if name not in used):
        trial.warn(foreign[name])  # whether or not the CLI tried it
    rest = {each.name: each for each in failed if flat(each.name) not in down and each.name not in foreign}
    for each in rest.values():
        why = f" ({each.why})" if each.why and each.stderr.strip() else f": {each.why}" if each.why else ""
        headline = f"the MCP server '{each.name}' failed{why}"
        yield Complaint("mcp", each.name, with_stderr(headline, trial.secrets.text(each.stderr)))


def _worded(trial: Context, complaint: Complaint) -> Complaint:
    """Without the trial's own folders, which are gone when anybody reads it."""
    in_work = re.compile(re.escape(f"{trial.dirs.work}/"))
    name, text = (
        in_work.sub("", as_written(trial.secrets.text(each), trial.wiring.plugins))
        for each in (complaint.name, complaint.text)
    )
    return replace(complaint, name=clip(name, 300), text=clip(_with_absent(trial, text), MAX_TEXT))


def _with_absent(trial: Context, text: str) -> str:
    """The user's own project has the file, so "no such file" would be a riddle."""
    project = trial.wiring.project
    for path in project.left_out if project else ():
        named = re.search(rf"(?<![\w.-]){re.escape(str(path))}(?![\w.-])", text)
        if named and not os.path.lexists(trial.dirs.work / path) and _NOT_COPIED not in text:
            first, newline, rest = text.partition("\n")
            return f"{first} ({path} {_NOT_COPIED}){newline}{rest}"
    return text
