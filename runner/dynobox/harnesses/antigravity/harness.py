"""How it is started, and how what it prints is read."""

import math
from collections.abc import Iterator
from dataclasses import replace

from dynobox.harnesses.antigravity import AntigravityProfile
from dynobox.harnesses.base import BaseHarness, Reader, Tool, chosen_model, fits_argument, flag
from dynobox.harnesses.common.untested import refuse_wiring
from dynobox.harnesses.stream import Json, integer, table, text
from dynobox.records.errors import Skipped
from dynobox.records.events import Closing, Event, Message, ToolCall, ToolResult, Unreadable
from dynobox.records.status import SkipKind
from dynobox.records.wiring import Launch, Task, Wiring


class AntigravityReader(Reader):
    def __init__(self, harness: BaseHarness) -> None:
        super().__init__(harness)
        self.said: list[str] = []

    def read(self, event: Json) -> Iterator[Event]:
        if not event["event"]:
            yield Unreadable("an event of antigravity has no name")
        elif event["event"] == "step_update":
            yield from self._step(table(event.get("step_update")))
        elif event["event"] == "result":
            yield from self.end()
            result = table(event.get("result"))
            if result.get("status") == "SUCCESS":
                yield Closing(text(result.get("response")) or None)
            else:
                yield Closing(error=text(result.get("error")) or f"it ended as {result.get('status')!r:.80}")

    def end(self) -> Iterator[Event]:
        said, self.said = "".join(self.said), []
        if said:
            yield Message(said)

    def _step(self, step: Json) -> Iterator[Event]:
        kind, index, info = (
            text(step.get("step_type")),
            integer(step.get("step_index")),
            step.get("tool_info"),
        )
        if not kind or index is None:
            yield Unreadable("a step of antigravity has no readable type or index")
        elif kind == "agent_response":
            self.said.append(text(step.get("text_delta")))
        elif kind == "tool" or info or step.get("subagent_info"):
            yield from self.end()
            info = table(info)
            name = step.get("tool_name") or info.get("name") or (kind != "tool" and kind)
            call = self.harness.checked_call(f"step-{index}", name, info.get("parameters", {}))
            if isinstance(call, ToolCall) and step.get("state") in ("DONE", "ERROR"):
                # Nothing documented tells a refusal from a failure, or gives an exit code.
                failed = step["state"] == "ERROR" or bool(info.get("error"))
                output = text(info.get("output")) or text(table(info.get("error")).get("message"))
                call = replace(call, result=ToolResult(call.id, output, failed))
            yield call


class Antigravity(AntigravityProfile, BaseHarness):
    executable = "agy"
    untested = True
    skill_dirs = (".agents/skills",)
    event_key = "event"
    reader = AntigravityReader
    tools = (
        Tool("run_command", "shell", args={"command": "CommandLine", "folder": "Cwd"}),
        Tool("view_file", "read_file", args={"path": "AbsolutePath"}),
    )

    def session_in(self, event: Json) -> str:
        parts = (event, table(event.get(text(event.get("event")))))
        return next(filter(None, (text(each.get("conversation_id")) for each in parts)), "")

    def launch(self, task: Task, wiring: Wiring) -> Launch:
        refuse_wiring(self.id, wiring)
        if not fits_argument(task.prompt):
            why = "antigravity takes its prompt as an argument, and this one is too long or starts with '-'"
            raise Skipped(SkipKind.UNSUPPORTED, why)
        # Longer than the trial's own limit, so that the trial is what times out.
        limit = f"{math.ceil(task.timeout) + 60}s"
        argv = [*task.command, "--output-format", "stream-json", "--print-timeout", limit]
        argv += [*flag("--model", chosen_model(task, wiring)), *flag("--conversation", task.resume)]
        if task.cell.permission_mode == "dangerous":
            argv.append("--dangerously-skip-permissions")
        return Launch((*argv, *wiring.args, "--print", task.prompt))
