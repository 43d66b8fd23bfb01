"""How it is started, and how what it prints is read."""

import json
from collections.abc import Iterator
from dataclasses import replace

from dynobox.harnesses.base import BaseHarness, Reader, Tool, chosen_model, fits_argument, flag
from dynobox.harnesses.common.untested import refuse_wiring
from dynobox.harnesses.cursor import CursorProfile
from dynobox.harnesses.stream import Json, content_text, table, text
from dynobox.records.events import Closing, Event, Message, ToolResult, Unreadable
from dynobox.records.wiring import Launch, Task, Wiring


class CursorReader(Reader):
    def read(self, event: Json) -> Iterator[Event]:
        if event["type"] == "assistant":
            if said := content_text(table(event.get("message")).get("content")):
                yield Message(said)
        elif event["type"] == "tool_call":
            yield self._call(event)
        elif event["type"] == "result":
            # Its `result` joins every message, so the final one is the last that was seen.
            if event.get("is_error") is False and event.get("subtype") == "success":
                yield Closing()
            else:
                yield Closing(error=text(event.get("result")) or "a result that is not a success")

    def _call(self, event: Json) -> Event:
        wrapper = table(event.get("tool_call"))
        names = [key for key in wrapper if key.endswith("ToolCall") or key == "function"]
        if len(names) != 1:
            return Unreadable("a tool call of cursor has a form that its documentation does not describe")
        name, body = names[0], table(wrapper[names[0]])
        given = body.get("args", {})
        if name == "function":
            name, given = text(body.get("name")), _arguments(body.get("arguments"))
        call = self.harness.checked_call(event.get("call_id"), name, given)
        if isinstance(call, Unreadable) or event.get("subtype") != "completed":
            return call
        result = table(body.get("result"))
        output = text(table(result.get("success")).get("content")) or json.dumps(result, ensure_ascii=False)
        # Only success is documented, so any other result says nothing of whether the tool ran.
        ran = "success" in result
        return replace(call, result=ToolResult(call.id, output, not ran, outcome="ran" if ran else None))


def _arguments(written: object) -> object:
    try:
        return json.loads(written) if isinstance(written, str) else written
    except (ValueError, RecursionError):
        return None


class Cursor(CursorProfile, BaseHarness):
    executable = "cursor-agent"
    untested = True
    skill_dirs = (".agents/skills", ".cursor/skills")
    reader = CursorReader
    tools = (
        Tool("shellToolCall", "shell", args={"command": "command", "folder": "workingDirectory"}),
        Tool("readToolCall", "read_file", args={"path": "path"}),
        Tool("writeToolCall", "write_file", args={"path": "path", "content": "fileText"}),
        Tool("editToolCall", "edit_file", args={"path": "path"}),
    )

    def launch(self, task: Task, wiring: Wiring) -> Launch:
        refuse_wiring(self.id, wiring)
        argv = [*task.command, "--print", "--output-format", "stream-json", "--trust"]
        argv += [*flag("--model", chosen_model(task, wiring)), *flag("--resume", task.resume)]
        if task.cell.permission_mode == "dangerous":
            argv += ["--force", "--sandbox", "disabled"]
        if fits_argument(task.prompt):
            return Launch((*argv, *wiring.args, task.prompt))
        return Launch((*argv, *wiring.args), stdin=task.prompt)
