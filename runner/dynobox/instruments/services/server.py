"""One service's life: start, readiness, the look after the agent, and stop."""

import os
import re
import time
from collections.abc import Callable, Sequence
from typing import NoReturn
from urllib.parse import urlsplit

from dynobox.assertions.families.service import Responds, status_fits
from dynobox.instruments.base import TrialContext
from dynobox.instruments.services.client import Fetch, Fetched, Target
from dynobox.logs import MAX_OUTPUT_BYTES, open_log, size_of, tail
from dynobox.records.channels import ServiceAnswer, ServiceState
from dynobox.records.errors import SetupFailed, TrialFault
from dynobox.records.evidence import Unrecorded
from dynobox.records.protocols import Listener, Process
from dynobox.records.status import ClaimStatus
from dynobox.suite.keys.services import Readiness, Service

READY_SECONDS = 60.0
SETTLE_SECONDS = 30.0  # for a dev server to recompile what the agent changed
POLL_SECONDS = 0.1
_LOCAL = re.compile(r"(.+\.)?localhost|127\.0\.0\.1|0\.0\.0\.0|::1?")


class Server:
    target: Target  # set by `start`

    def __init__(self, trial: TrialContext, name: str, written: Service) -> None:
        self._trial, self.name, self.written = trial, name, written
        self._log = f"service-{name}.log"
        self._process: Process | None = None
        self._to_stop = False
        self.hint = ""  # added to a fault
        self.url: str | None = None  # as `urlFrom` printed it
        try:
            self.port = trial.site.reserve_port() if written.command else 0
        except OSError as error:
            self._fail(f"got no port: {error}")
        self._strangers = set(trial.site.listeners(None) if written.port_from else ())

    def launch(self) -> None:
        trial = self._trial
        self._spec = spec = trial.expand(self.written)
        self._ready = spec.ready or Readiness()
        if spec.command:
            self.target = self._local(self.port)
            if self.target.accepts():
                self._fail(f"was not started: something else already answers on its port {self.port}")
            self._process = self._spawn(spec.command)
            return
        self._to_stop = bool(spec.stop)
        self.note_stop()
        process, deadline = self._spawn(spec.start or ""), time.monotonic() + trial.scenario.timeout
        try:
            while (code := process.wait(POLL_SECONDS)) is None:
                self._check_running()
                if time.monotonic() > deadline:
                    self._fail(f"did not start: 'start' had not returned after {trial.scenario.timeout:g}s")
        except TrialFault:
            process.end()  # or it might go on to make what `stop` has just removed
            raise
        if code:
            self._fail(f"did not start: 'start' exited with code {code}")

    def await_ready(self) -> None:
        seconds = self._ready.timeout or min(READY_SECONDS, self._trial.scenario.timeout)
        deadline = time.monotonic() + seconds
        while True:
            problem = self._locate() or self._unready(deadline)
            self._check_running()
            if not problem:
                break
            self._trial.pause(POLL_SECONDS)
            if time.monotonic() > deadline:
                self._fail(f"was not ready after {seconds:g}s: {problem}")
        self._sockets = self._listeners()
        if self._strangers.intersection(self._sockets):
            self._fail(f"is not what answers on port {self.port}: that was open before this trial began")

    def state(self) -> ServiceState:
        """After the agent."""
        alive, fate = self._fate()
        addresses = sorted({each.address for each in (*self._sockets, *self._listeners())})
        how = f"it answered GET {self._ready.path}" if self._ready.path else "its port accepted a connection"
        return ServiceState(self.name, self.port, f"{how} before the agent", alive, fate, tuple(addresses))

    def answer(self, path: str, claims: Sequence[Responds]) -> ServiceAnswer:
        """The first answer that satisfies the claims on this path, or else the last that came."""
        answers: list[ServiceAnswer] = []
        steady_since, with_body = 0.0, any(claim.body for claim in claims)
        unread = None if with_body else "the body was not read, since no claim asked for it"

        def attempt(deadline: float) -> bool:
            nonlocal steady_since
            reply = self._get(path, deadline, with_body=with_body)
            body = self._trial.secrets.without_edge(reply.body) if reply.problem else reply.body
            answer = ServiceAnswer(self.name, path, reply.status, body, reply.problem or unread)
            if not answers or reply.status is None or reply.status != answers[0].status:
                steady_since = time.monotonic()
            if not answers or not reply.problem or time.monotonic() < deadline:
                answers[:] = [answer]  # a try that the deadline cut short says less than the one before
            if time.monotonic() - steady_since > SETTLE_SECONDS:
                return True  # a long `ready.timeout` is for a server that is slow, and this one is not
            try:
                return all(claim.examine(answer).status is ClaimStatus.PASSED for claim in claims)
            except Unrecorded:
                return True  # the judge will say why

        self._settle(attempt)
        return answers[0]

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.end()
        if self._to_stop:
            with self._trial.undoing():
                command = self._trial.expand(self.written.stop or "")
                ran = self._trial.run(command, self._log, strict=self._trial.strict)
            self._to_stop = False
            self.note_stop()
            if ran.exit_code != 0:
                how = "did not finish" if ran.exit_code is None else f"exited with code {ran.exit_code}"
                output = tail(self._trial.secrets.text(ran.stdout + ran.stderr), 3)
                self._trial.warn(f"service '{self.name}': 'stop' {how}\n{output}".rstrip())

    def note_stop(self) -> None:
        """Done again when more variables have values."""
        self._trial.owe(
            f"'stop' of the service '{self.name}'", [self.written.stop or ""] if self._to_stop else []
        )

    def _spawn(self, command: str) -> Process:
        try:
            return self._trial.start(command, self._log, strict=self._trial.strict)
        except OSError as error:
            self._fail(f"could not start: {error}")

    def _local(self, port: int, host: str | None = None) -> Target:
        site = self._trial.site
        listening = None if site.listen() == "127.0.0.1" else lambda: bool(site.listeners(port))
        return Target(*site.reach(port), host or f"localhost:{port}", listening)

    def _listeners(self) -> Sequence[Listener]:
        """None for a URL on another host: a socket here with the same number would be a stranger's."""
        here = self.target == self._local(self.port, self.target.host)
        return self._trial.site.listeners(self.port) if here else ()

    def _locate(self) -> str | None:
        """Asks the thing under test where it listens; says why that is still unknown."""
        spec = self._spec
        if spec.url_from and not self.url:
            printed, problem = self._ask("urlFrom", spec.url_from)
            if not (found := re.search(r"https?://[A-Za-z0-9\[][!-~]*", printed)):
                return problem or f"'urlFrom' printed no URL: {printed[:200]!r}"
            try:
                url = urlsplit(found[0])
                port = url.port or 80
            except ValueError as error:
                return f"'urlFrom' printed {found[0][:200]!r}: {error}"
            if not spec.port_from:
                if url.scheme != "http":
                    self._fail("has an https URL, so it also needs 'portFrom' to name a plain HTTP port")
                name = url.hostname or ""
                self.port = port
                local = _LOCAL.fullmatch(name)
                self.target = self._local(port, url.netloc) if local else Target(name, port, url.netloc)
            self.url = found[0]
        if spec.port_from and not self.port:
            printed, problem = self._ask("portFrom", spec.port_from)
            found = re.search(r"(?:^|:) *([0-9]{1,5})/?\s*$", printed, re.MULTILINE)
            if not found or not 0 < int(found[1]) < 1 << 16:
                return problem or f"'portFrom' printed no port: {printed[:200]!r}"
            self.port = int(found[1])
            self.target = self._local(self.port)
        return None

    def _ask(self, key: str, command: str) -> tuple[str, str | None]:
        ran = self._trial.run(command, f"service-{self.name}.address.log", strict=self._trial.strict)
        if ran.exit_code == 0:
            return self._trial.secrets.text(ran.stdout).strip(), None
        why = tail(self._trial.secrets.text(ran.stderr), 1)
        return "", f"'{key}' failed: {why or f'exit code {ran.exit_code}'}"

    def _unready(self, deadline: float) -> str | None:
        path = self._ready.path
        if not path:
            return None if self.target.accepts() else f"port {self.port} accepts no connection"
        reply = self._get(path, deadline, with_body=False)
        if reply.status is None:
            return f"GET {path} on port {self.port}: {reply.problem}"
        return None if status_fits(reply.status, self._ready.status) else f"GET {path} gave {reply.status}"

    def _get(self, path: str, deadline: float, *, with_body: bool) -> Fetched:
        fetch = Fetch(self.target, path, with_body=with_body)
        deadline = max(deadline, time.monotonic() + 1)
        try:
            while not fetch.done(POLL_SECONDS) and time.monotonic() < deadline:
                self._trial.pause(0)
        finally:
            reply = fetch.close()
        return reply

    def _settle(self, attempt: Callable[[float], bool]) -> None:
        deadline = time.monotonic() + min(self._ready.timeout or SETTLE_SECONDS, self._trial.scenario.timeout)
        while not attempt(deadline) and self._exit_code() is None and time.monotonic() < deadline:
            self._trial.pause(2 * POLL_SECONDS)

    def _fate(self) -> tuple[bool | None, str]:
        # Any status will do: a page that the agent broke is not a dead server.
        answered = False

        def attempt(deadline: float) -> bool:
            nonlocal answered
            if path := self._ready.path:
                answered = self._get(path, deadline, with_body=False).status is not None
            else:
                answered = self.target.accepts()
            return answered

        self._settle(attempt)
        if (code := self._exit_code()) is not None:
            return False, f"it exited with code {code}; its log ends: {self._log_tail(3)}"
        if not answered:
            return False, f"it no longer answers on port {self.port}"
        if not self._process:
            now = self._listeners()
            if not now or not self._sockets:
                return None, f"it answers, but who listens on port {self.port} could not be seen"
            if set(now).isdisjoint(self._sockets):
                return False, f"it was replaced: a new listener answers on port {self.port}"
        return True, "the same server still answers"

    def _exit_code(self) -> int | None:
        return self._process.wait(0) if self._process else None

    def _check_running(self) -> None:
        self._trial.pause(0)
        if (code := self._exit_code()) is not None:
            self._fail(f"exited with code {code} before it was ready")
        if size_of(self._trial.dirs.logs / self._log) > MAX_OUTPUT_BYTES:
            self._fail(f"printed more than {MAX_OUTPUT_BYTES >> 20} MiB before it was ready")

    def _log_tail(self, lines: int) -> str:
        try:
            with open_log(self._trial.dirs.logs / self._log) as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - (1 << 18)))
                return tail(self._trial.secrets.text(file.read(1 << 18).decode(errors="replace")), lines)
        except OSError:
            return ""

    def _fail(self, why: str) -> NoReturn:
        parts = (f"service '{self.name}' {why}", self._log_tail(15), self.hint)
        raise SetupFailed("\n".join(filter(None, parts)))
