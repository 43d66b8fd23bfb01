"""Gives every trial a trace, and wraps each of its `hooks` so that it writes there."""

import json
import re
import shlex
import time
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from dynobox.assertions.matching.occurrences import CallAssertion
from dynobox.guest import program_text
from dynobox.guest.hook_format import refuse_constant
from dynobox.guest.hook_matcher import matcher_problem
from dynobox.instruments.base import Instrument, Phase, TrialContext
from dynobox.logs import MAX_TEXT_BYTES, create_file, read_log, tail
from dynobox.records.channels import COMPLAINTS, TOOLS, TRACE, TraceLine
from dynobox.records.complaints import Complaint
from dynobox.records.errors import HarnessFailed
from dynobox.records.evidence import Recording
from dynobox.records.plugins import TRACERS
from dynobox.records.wiring import Hook, Wiring
from dynobox.suite.keys.hooks import HookEntry

SPARE_SECONDS = 10  # the wrapper ends a hook this long before the harness or the trial would
MAX_WARNINGS = 3
# Where harnesses keep their settings, and the places that are mistaken for those.
_PLACES = (".*/*", "*", ".*/*/*", "[!.]*/*")
_MAX_PLACES = 2000
_MAX_SETTINGS_BYTES = 64 << 10
_ON_TOOLS = re.compile(r"\b(?:[Pp]re|[Pp]ost)ToolUse\b|\b(?:Before|After)Tool\b")
_TRACED = re.compile(rf"\bdynobox\W{{1,8}}trace\b|/{TRACERS}/")
MAX_TRACE_DEPTH = 32


class Hooks(Instrument):
    @contextmanager
    def attach(self, trial: TrialContext) -> Iterator[Wiring]:
        self.trial = trial
        self._hooks = dict(enumerate(trial.scenario.hooks if trial.harness else (), 1))
        self._folder = trial.dirs.private / "hooks"
        self._file = trial.dirs.logs / "trace.jsonl"
        self._hung: str | None = None
        create_file(self._file)
        self._turn_ends: list[int] = []  # how many lines the trace had then
        trial.variables["DYNOBOX_TRACE"] = str(self._file)
        # Any agent may have a hook that set-up installed, which would let all through without the shim.
        yield self._install() if trial.harness or trial.wants(TRACE) else Wiring()

    def collect(self, phase: Phase) -> Iterator[Recording[Any]]:
        if phase is Phase.LAUNCH:
            for number, hook in self._hooks.items():
                self._describe(number, self.trial.expand(hook))
                if problem := matcher_problem(self.trial.expand(hook.matcher or "")):
                    why = f"would never fire from Claude Code's settings: its {problem}"
                    yield _complaint(hook, f"{_named(hook)} {why}")
        elif phase is Phase.SNAPSHOT:
            trace = _read_trace(self._file)
            lines = (replace(e, turn=bisect_right(self._turn_ends, at)) for at, e in enumerate(trace.items))
            trace = replace(trace, items=tuple(lines))
            self._hung = self._first_hung(trace.items)
            if trace.items or self._hooks or self.trial.wants(TRACE):
                yield trace
        elif phase is Phase.VERIFY:
            if self._hung:  # only now, so that what the agent did and spent is in the result
                raise HarnessFailed(self._hung)
            self._report_installed()
            for hook, why in self._silent():
                if hook.matcher:  # it may be meant for a tool that this trial never used
                    self.trial.warn(why)
                else:
                    yield _complaint(hook, why)
                yield Recording(TRACE, (), why)

    def next_turn(self, reply: str) -> None:
        self._turn_ends.append(len(_read_trace(self._file).items))

    def _install(self) -> Wiring:
        folder = self._folder / "bin"
        folder.mkdir(parents=True)
        program, shim = self._folder / "tracer.py", folder / "dynobox"
        program.write_text(program_text("hook_tracer.py"), encoding="utf-8")
        tracer = (*self.trial.site.python(), str(program))
        shim.write_text(f'#!/bin/sh\nexec {shlex.join((*tracer, "shim", str(folder)))} "$@"\n', "utf-8")
        shim.chmod(0o755)
        hooks = tuple(
            Hook(
                hook.event[0].upper() + hook.event[1:],
                (*tracer, "hook", str(self._spec(number))),
                hook.timeout + SPARE_SECONDS,
            )
            for number, hook in self._hooks.items()
        )
        return Wiring(path=(str(folder),), hooks=hooks, python=self.trial.site.python())

    def _spec(self, number: int) -> Path:
        return self._folder / f"{number}.json"

    def _describe(self, number: int, hook: HookEntry) -> None:
        trial, limit = self.trial, self.trial.scenario.timeout
        spec = {
            "number": number,
            "argv": (trial.site.shell(), "-c", hook.command),
            "matcher": hook.matcher or "",
            "guards": hook.event == "preToolUse",
            "timeout": hook.timeout,
            "deadline": time.time() + limit - min(SPARE_SECONDS, limit / 3),
            "hung": str(self._folder / "hung"),
            "trace": str(self._file),
            "work": str(trial.dirs.work),
        }
        self._spec(number).write_text(json.dumps(spec), encoding="utf-8")

    def _first_hung(self, lines: tuple[TraceLine, ...]) -> str | None:
        for line in lines:
            number = line.fields.get("hook")
            hook = self._hooks.get(number) if isinstance(number, int) else None
            if hook and line.fields.get("timedOut") is True:
                stderr = tail(self.trial.secrets.text(line.text("stderr")))
                return f"{_named(hook)} hung: {line.text('reason')}\n{stderr}".rstrip()
        return None

    def _report_installed(self) -> None:
        """Of a hook that dynobox did not install, when nothing shows that any hook ran."""
        trial, calls = self.trial, self.trial.evidence.get(TOOLS)
        acted = any(
            call.result and (call.result.rewritten or call.result.outcome == "denied") for call in calls
        )
        expected = trial.wants(TRACE) or any(
            isinstance(each, CallAssertion) and (each.denied_by == "hook" or each.outcome == "denied")
            for each in trial.scenario.assertions
        )
        if not expected or not calls or acted or trial.evidence.get(TRACE):
            return
        check = "check that the harness reads hooks from that file, and that the matcher fits"
        for file, traced in islice(_installed(trial.dirs.work, trial.dirs.home), MAX_WARNINGS):
            if traced:
                trial.warn(f"the hook in {file} never fired, although tools were called; {check}")
            else:
                trial.warn(
                    f"the hook in {file} denied nothing, and may have crashed or never loaded; {check}. "
                    "Put `dynobox trace --` before its command to see which"
                )

    def _silent(self) -> Iterator[tuple[HookEntry, str]]:
        evidence = self.trial.evidence
        fired = [line.fields.get("hook") for line in evidence.get(TRACE)]
        calls = evidence.get(TOOLS)
        ran = [call for call in calls if not call.denied]
        for number, hook in self._hooks.items():
            if number in fired:
                continue
            if not hook.on_tools:
                yield hook, f"{_named(hook)} never fired"
            elif calls if hook.event == "preToolUse" else ran:
                names = "a matcher takes Claude Code's tool names, such as Bash, Write and Edit"
                hint = f"; its matcher is '{hook.matcher}', and {names}" if hook.matcher else ""
                yield hook, f"{_named(hook)} never fired, although tools were called{hint}"


def _named(hook: HookEntry) -> str:
    return f"the {hook.event} hook `{hook.command.strip()}`"


def _complaint(hook: HookEntry, text: str) -> Recording[Complaint]:
    return Recording(COMPLAINTS, (Complaint("hook", hook.command, text),))


def _installed(work: Path, home: Path) -> Iterator[tuple[str, bool]]:
    """Each settings file that declares a hook on tools, and whether it goes through `dynobox trace`."""
    for root, shown in ((work, ""), (home, "~/")):
        for file in islice(chain.from_iterable(map(root.glob, _PLACES)), _MAX_PLACES):
            if file.suffix in (".json", ".toml") and _ON_TOOLS.search(
                text := read_log(file, _MAX_SETTINGS_BYTES)[0]
            ):
                yield f"{shown}{file.relative_to(root)}", bool(_TRACED.search(text))


def _read_trace(file: Path) -> Recording[TraceLine]:
    """Any program may have written anything to it."""
    text, cut = read_log(file)
    gap = None
    if cut:
        gap = f"the trace is over {MAX_TEXT_BYTES >> 20} MiB" if text else "the trace was removed or replaced"
    lines = []
    for number, raw in enumerate(text.split("\n"), 1):
        if not (line := raw.lstrip("\ufeff").strip()):
            continue
        try:
            fields = json.loads(line, parse_constant=refuse_constant)
        except (ValueError, RecursionError):
            fields = None
        if isinstance(fields, dict) and _shallow(fields, MAX_TRACE_DEPTH):
            lines.append(TraceLine(fields))
        else:
            gap = gap or f"line {number} of the trace is not a readable JSON object"
    return Recording(TRACE, tuple(lines), gap)


def _shallow(value: object, room: int) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return room > 0 and all(_shallow(part, room - 1) for part in parts)
