"""How it is started, and how what it prints is read."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from dynobox.guest import program_text
from dynobox.harnesses.base import BaseHarness, Reader, Tool
from dynobox.harnesses.common.hooks import bridge
from dynobox.harnesses.common.mcp import start_seconds
from dynobox.harnesses.playback import PlaybackProfile
from dynobox.harnesses.playback.offering import OFFERING
from dynobox.harnesses.playback.settings import users_own
from dynobox.harnesses.stream import Json, count, integer, text
from dynobox.records.errors import Skipped
from dynobox.records.events import CallOutcome, Closing, Event, Message, ToolResult, Usage
from dynobox.records.status import SkipKind
from dynobox.records.wiring import Launch, Task, Wiring


class PlaybackReader(Reader):
    def read(self, event: Json) -> Iterator[Event]:
        match event["type"]:
            case "call":
                yield self.harness.checked_call(event.get("id"), event.get("name"), event.get("input"))
            case "result":
                failed, code = event.get("isError") is True, integer(event.get("exitCode"))
                outcome: CallOutcome | None = "ran" if code is not None or not failed else None
                result = ToolResult(text(event.get("id")), text(event.get("output")), failed, code, outcome)
                if event.get("denied") is True:
                    result = replace(result, outcome="denied", denied_by="hook")
                yield replace(result, rewritten=event.get("rewritten") is True)
            case "message":
                yield Message(text(event.get("text")))
            case "usage":
                yield Usage(count(event.get("input")), count(event.get("output")), turns=1)
            case "end":
                yield Closing()
            case "error":
                why = text(event.get("message")) or "an unreadable error"
                yield Closing(error=why, provider_status=integer(event.get("status")))


class Playback(PlaybackProfile, BaseHarness):
    skill_dirs = (".agents/skills", ".claude/skills")
    offering = OFFERING
    reader = PlaybackReader
    tools = (
        Tool("shell", "shell", "shell", {"command": "command"}),
        Tool("read", "read_file", "read", {"path": "path"}),
        Tool("write", "write_file", "write", {"path": "path", "content": "content"}),
        Tool("edit", "edit_file", "edit", {"path": "path", "old": "old", "new": "new"}),
        Tool("search", "search_files", "search", {"pattern": "pattern"}),
        Tool("skill", "unknown", "skill", {"name": "name"}, not_found="Error: unknown skill"),
    )

    def launch(self, task: Task, wiring: Wiring) -> Launch:
        if wiring.model is None or task.cell.live:
            raise Skipped(SkipKind.UNSUPPORTED, "playback only plays scripts; use the model `scripted`")
        program = task.dirs.private / "playback_agent.py"
        hooks = bridge(task, wiring, self.tools, "mcp__{}__", users_own(task))
        request: dict[str, Any] = {
            "hooks": hooks and hooks.argv,
            "url": wiring.model.urls["chat"],
            "key": wiring.model.key,
            "prompt": task.prompt,
            "skillDirs": self.skill_dirs,
        }
        if task.converses:
            request |= {"history": str(task.dirs.private / "playback_history.json"), "resume": task.resume}
        files = {**(hooks.files if hooks else {}), program: program_text("agent.py", beside=__file__)}
        if wiring.mcp_servers:
            client = task.dirs.private / "playback_mcp.py"
            files[client] = program_text("mcp_servers.py", beside=__file__)
            servers = {name: asdict(each) for name, each in wiring.mcp_servers.items()}
            request["mcp"] = {"client": str(client), "servers": servers, "seconds": start_seconds(task)}
        return Launch((*task.command, str(program), *wiring.args), {}, files, json.dumps(request))
