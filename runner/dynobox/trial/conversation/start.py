"""One start of a trial's agent CLI, which is one turn: prepares it, watches it, and reads its stream."""

import json
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dynobox.harnesses.common.session import read_session
from dynobox.logs import MAX_OUTPUT_BYTES, clear_way, read_log, size_of, tail, write_log
from dynobox.records.channels import MCP_SERVERS
from dynobox.records.complaints import COULD_NOT_STOP, UNEXPANDED
from dynobox.records.errors import Untried
from dynobox.records.events import Session
from dynobox.records.plugins import as_written
from dynobox.records.protocols import Spawn
from dynobox.records.script import PlayedCall
from dynobox.records.slash import Expansion, SlashCommand
from dynobox.records.trouble import Trouble
from dynobox.records.turns import compacts, names_command
from dynobox.records.wiring import Launch, Task
from dynobox.text import abridged
from dynobox.trial.complaints.stop_loop import LoopWatch
from dynobox.trial.context import Context, OverLimit
from dynobox.trial.provider import RetryWatch
from dynobox.trial.receipt import Unproven

LINGER_SECONDS = 3.0


class Start:
    """Every turn appends to the same two logs, and knows which of their lines are its own."""

    def __init__(self, trial: Context, said: str, number: int = 1, resume: str | None = None) -> None:
        assert trial.harness
        self._trial = trial
        self._harness = trial.harness
        self.said, self._number, self._resume = said, number, resume
        self._stream = trial.dirs.logs / "stream.jsonl"
        self.stderr = trial.dirs.logs / "stderr.log"
        self._first = dict.fromkeys((self._stream, self.stderr), 0)
        self._end: dict[Path, int] = {}
        self.exit_code: int | None = None
        self.over_limit: str | None = None
        self.expansion: Expansion | None = None  # of its slash command, if it has one
        self.unanswered: Trouble | None = None
        self.seconds = 0.0
        # A closing event proves as much, so such a CLI stays the wrapper's own argument.
        self._receipt = trial.receipt(wrapped=True) if self._harness.closes_by_exiting else None
        self._quiet = (0, 0.0)  # the stream's size, and when to look whether it has closed at that size
        self._watch = RetryWatch(self.session, trial.delays)
        self._stops = LoopWatch(trial.dirs.logs / "trace.jsonl", self.session, trial.habits)

    def follow(self, earlier: "Start") -> None:
        for log in self._first:
            text = read_log(log, MAX_OUTPUT_BYTES)[0]
            if text and not text.endswith("\n"):
                write_log(log, "\n", append=True)
                text += "\n"
            self._first[log] = earlier._end[log] = text.count("\n")

    def run(self, seconds: float) -> None:
        trial = self._trial
        spec = self._prepare()
        began = time.monotonic()
        try:
            self.exit_code = trial.wait(trial.site.spawn(spec), spec, seconds, self._should_end)
            if self._receipt and self.exit_code is not None:
                self.exit_code = self._receipt.exit_code(spec, self.exit_code, trial.warn)
        except (OverLimit, Unproven) as limit:
            self.over_limit = str(limit)
        except OSError as error:
            raise Untried(f"{self._harness.id} could not start: {error}") from None
        trial.exit_code = self.exit_code
        self.seconds = time.monotonic() - began
        self.unanswered = trial.delays.pending
        trial.delays.end()
        self.expansion = self._expansion()
        if self.expansion and self.expansion.caveat:
            trial.warn(self.expansion.caveat)

    def session(self, played: Sequence[PlayedCall] = ()) -> Session:
        (lines, cut), stderr = self._lines(self._stream), "\n".join(self._lines(self.stderr)[0])
        servers = self._trial.evidence.get(MCP_SERVERS)
        session = read_session(self._harness, lines, self._trial.dirs.work, played, stderr, servers)
        return replace(session, unreadable=("its output was cut or removed",)) if cut else session

    def session_id(self) -> str | None:
        """A turn that reports none keeps the one that it resumed."""
        return self._harness.session_id(self._lines(self._stream)[0]) or self._resume

    @property
    def left_its_session(self) -> bool:
        return self._resume is not None and self.session_id() != self._resume

    def compacted(self) -> bool:
        return self._harness.compacted(self.task, self._lines(self._stream)[0])

    def fault(self, session: Session) -> str | None:
        """Completes "it ..."."""
        if not self.expansion:
            return self._ending(session)
        title = self._trial.secrets.text((self.task.slash or SlashCommand.parse(self.said)).title)
        if self.expansion.refused:
            said = self.expansion.refused.replace(f"{self._trial.dirs.work}/", "")
            why = self._trial.secrets.text(as_written(said, self.wiring.plugins))
            return f"{UNEXPANDED} {title}: {abridged(why)}"
        unseen = None if self.expansion.seen else f"left no sign that it expanded {title}"
        return self._ending(session) or unseen

    @property
    def _is_command(self) -> bool:
        """A persona's words are never held against the trial."""
        scenario = self._trial.scenario
        if self._number == 1:
            return bool(scenario.slash_command)
        return names_command(self.said) and not scenario.user.persona

    def _expansion(self) -> Expansion | None:
        """Other text that starts with a slash may be a path, so it need not expand."""
        commands, slash = self._harness.slash_commands, self.task.slash
        if not commands or not self.said.startswith("/"):
            return None
        lines = self._lines(self._stream)[0]
        if refused := commands.refused_line(lines):
            return Expansion(refused=refused)
        return commands.expansion(slash, self.task, self.wiring, lines) if slash else None

    def _ending(self, session: Session) -> str | None:
        secrets = self._trial.secrets
        if self.over_limit:
            return self.over_limit
        if session.closing and session.closing.error is not None:
            return f"reported an error: {tail(secrets.text(session.closing.error))}"
        if self.exit_code:
            return f"exited with code {self.exit_code}"
        if session.unreadable:
            said = session.unreadable[0]  # it may end with the start of a line and a closing quote
            return f"printed something that could not be read: {secrets.without_edge(said[:-1])}{said[-1:]}"
        return None if session.closing else "ended without its closing event"

    def _lines(self, log: Path) -> tuple[list[str], bool]:
        text, cut = read_log(log, MAX_OUTPUT_BYTES)
        # Not splitlines(): U+2028 may stand unescaped inside a JSON string.
        return text.split("\n")[self._first[log] : self._end.get(log)], cut

    def _prepare(self) -> Spawn:
        trial = self._trial
        prompt = trial.variables["DYNOBOX_PROMPT"]
        trial.variables["DYNOBOX_PROMPT"] = self.said  # a declared command may take it from there
        try:
            return self._spawn()
        finally:
            trial.variables["DYNOBOX_PROMPT"] = prompt

    def _spawn(self) -> Spawn:
        trial, program = self._trial, self._trial.program
        command = trial.expand(program.command) if program else ()
        if not program or program.wraps_python:
            command += trial.site.python()
        wiring = self.wiring = trial.expand(trial.wiring)
        cell = replace(trial.cell, model=trial.access.model_name)
        said = self.said
        if self._resume and compacts(said):
            said = said.replace("/compact", self._harness.compact_command, 1)
        task = Task(cell, said, trial.dirs, command, trial.scenario.timeout, trial.env())
        self.task = replace(task, converses=trial.scenario.user.speaks, resume=self._resume)
        if self._is_command and (commands := self._harness.slash_commands):
            slash = commands.spell(SlashCommand.parse(self.said), self.task, wiring)
            self.task = replace(self.task, prompt=slash.typed, slash=slash)
        launch = self._harness.launch(self.task, wiring)
        argv = (*wiring.wrap, *launch.argv)
        if self._receipt:
            argv = self._receipt.around_agent((*trial.inner_wrap(), *launch.argv))
        launch = replace(launch, argv=(*wiring.wrap, *launch.argv))
        for path, text in launch.files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)  # an earlier turn may have left a link there
            path.write_text(text, encoding="utf-8")
        stdin = None
        if launch.stdin is not None:
            stdin = trial.dirs.private / "stdin"
            stdin.unlink(missing_ok=True)
            stdin.write_text(launch.stdin, encoding="utf-8")
        env = {**launch.default_env, **trial.env(wired=True, extra=launch.env, cli=trial.wraps_cli)}
        if launch.node_option:
            env["NODE_OPTIONS"] = f"{launch.node_option} {env.get('NODE_OPTIONS', '')}".rstrip()
        if program and program.path:
            env["PATH"] = os.pathsep.join((env["PATH"], *program.path))
        self.env = env
        self._describe(launch, sorted(env))
        return Spawn(argv, env, trial.dirs.work, clear_way(self._stream), clear_way(self.stderr), stdin)

    def _describe(self, launch: Launch, variables: Sequence[str]) -> None:
        program = self._trial.program
        record = {
            "schema": "dynobox.launch.v1",
            "argv": launch.argv,
            "version": program and program.version,
            "variables": variables,
            "files": {str(path): text for path, text in launch.files.items()},
        }
        name = "launch.json" if self._number == 1 else f"launch-{self._number}.json"
        write_log(self._trial.dirs.logs / name, json.dumps(record, indent=2))

    def _should_end(self) -> bool:
        trial = self._trial
        watched = trial.cell.live and not trial.access.relayed and not self._harness.closes_by_exiting
        if watched:
            trial.trouble = self._watch.look(size_of(self._stream))
        if trial.cell.live and self._stops.loops():
            self.over_limit = COULD_NOT_STOP
        return bool(trial.trouble or self.over_limit) or self._lingers()

    def _lingers(self) -> bool:
        if self._harness.closes_by_exiting:
            return False
        size, now = size_of(self._stream), time.monotonic()
        if size != self._quiet[0]:
            self._quiet = (size, now + LINGER_SECONDS)
        elif size and now > self._quiet[1]:
            self._quiet = (size, float("inf"))
            return self.session().closing is not None
        return False
