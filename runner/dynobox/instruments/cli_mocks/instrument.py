"""Answers the calls of mocked programs, and keeps their log."""

import json
import secrets
import shlex
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any, Literal

from dynobox.guest.cli_shim import UNREACHABLE
from dynobox.instruments.base import Instrument, Phase, TrialContext
from dynobox.instruments.cli_mocks.answers import Answerer, CliHandlers, NoAnswer, ShimCall, answerer
from dynobox.instruments.cli_mocks.shells import CALLER, HARNESS, Shells
from dynobox.instruments.tool_shells import is_one_of, pair
from dynobox.logs import write_log
from dynobox.records.channels import CLI_MOCK_CALLS, MOCKED, TOOLS, TRANSCRIPT, CliMockCall
from dynobox.records.evidence import Recording
from dynobox.records.wiring import Wiring
from dynobox.suite.keys.cli_mocks import MockResponse
from dynobox.tcp import Link, TcpServer

MAX_CALLS = 10_000
MAX_REQUEST_BYTES = 32 << 20  # more than any system lets a program's arguments and environment take
_STARTED_BY = "DYNOBOX_STARTED_BY"  # tells what the agent left running from a verify command


class CliMocks(Instrument):
    @contextmanager
    def attach(self, trial: TrialContext) -> Iterator[Wiring]:
        self.trial = trial
        self._shells = Shells(trial)
        self._lock = threading.Lock()
        self._answerers: dict[str, Answerer] = {}
        self._hooks: list[tuple[str, ...]] = []
        self._log: list[tuple[CliMockCall, str]] = []  # each with its caller
        self._by: Literal["agent", "verify"] = "agent"
        self._lines: dict[str, str] = {}
        self._fault: str | None = None
        self._gap: str | None = None
        trial.variables[_STARTED_BY] = "agent"
        self._handlers = CliHandlers(trial.handlers)
        self._password = secrets.token_hex(16)  # keeps other trials and users out
        with trial.handlers.failing_with(lambda: self._fault), ExitStack() as stack:
            stack.callback(self._close_handlers)
            server = stack.enter_context(TcpServer(trial.site.listen(), self._talk))
            yield self._shells.install(trial.scenario.cli_mocks, (server.host, server.port, self._password))

    def collect(self, phase: Phase) -> Iterator[Recording[Any]]:
        trial = self.trial
        if phase is Phase.LAUNCH:
            mocks = trial.scenario.cli_mocks
            self._answerers = {
                name: answerer(trial.expand(mock), self._handlers) for name, mock in mocks.items()
            }
            self._hooks = [hook.argv for hook in trial.expand(trial.wiring.hooks)]
            self._shells.extend_profiles()
        elif phase is Phase.SNAPSHOT:
            self._by, self._lines = "verify", self._shells.lines()
            trial.variables[_STARTED_BY] = "verify"
        elif phase is Phase.TEARDOWN and self._answerers:
            paired, _ = pair(list(self._lines.values()), trial.evidence.get(TOOLS), trial.habits)
            places = dict(zip(self._lines, paired, strict=True))
            calls = tuple(replace(call, call=places.get(caller)) for call, caller in list(self._log))
            rows = (f"{each.by}: {_shown(each)} [exit code {each.exit_code}]\n" for each in calls)
            write_log(trial.dirs.logs / "cli-mocks.log", "".join(rows))
            lost = any(UNREACHABLE in text for text in trial.evidence.get(TRANSCRIPT))
            yield Recording(MOCKED, tuple(self._answerers))
            yield Recording(CLI_MOCK_CALLS, calls, "a mock could not reach the runner" if lost else self._gap)

    def ends_conversation(self) -> str | None:
        return self._fault and "a mock had no answer"

    def _close_handlers(self) -> None:
        if self._handlers.close():
            self._fault = self._fault or "a mock's handler had not answered when the trial ended"

    def _talk(self, link: Link) -> None:
        link.connection.settimeout(60)
        if secrets.compare_digest(link.rfile.readline(100).strip(), self._password.encode()):
            with suppress(ValueError, KeyError, TypeError):
                response = self._respond(ShimCall.read(link.rfile.readline(MAX_REQUEST_BYTES)))
                link.connection.sendall(json.dumps(response and response.model_dump()).encode())

    def _respond(self, request: ShimCall) -> MockResponse | None:
        """None sends the call on to the real program."""
        caller = str(request.env.get(CALLER))
        in_hook = any(is_one_of(command, self._hooks) for command in request.ancestors)
        started_by = request.env.get(_STARTED_BY)
        by: Literal["agent", "verify"] = "agent" if started_by == "agent" else self._by
        if by == "verify" and started_by != "verify":
            self._gap = f"{request.name} was called after the agent ended, by a process of unknown origin"
        if by == "agent" and (caller == HARNESS or in_hook):
            return None
        with self._lock:
            call = CliMockCall(request.name, request.args, request.cwd, by, 0)
            try:
                if len(self._log) >= MAX_CALLS:
                    raise NoAnswer(f"was called after the trial's limit of {MAX_CALLS:,} mock calls")
                response = self._answerers[request.name](request)
            except NoAnswer as why:
                said = f"the mock of {request.name} {why}"
                self._fault = self._fault or f"{said}\n{self.trial.secrets.text(_shown(call))[:300]}"
                response = MockResponse.model_construct(exit_code=1, stderr=f"dynobox: {said}\n")
            if len(self._log) < MAX_CALLS:
                self._log.append((replace(call, **response.model_dump()), caller))
            return response


def _shown(call: CliMockCall) -> str:
    return shlex.join((call.executable, *call.args))
