"""Starts a scenario's services, gives each its variables and its front, and records what became of them."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dynobox.assertions.families.service import Responds
from dynobox.instruments.base import Instrument, Phase, TrialContext
from dynobox.instruments.registry import captures_http
from dynobox.instruments.services.front import Front
from dynobox.instruments.services.server import Server
from dynobox.logs import write_log
from dynobox.records.channels import (
    SERVICE_ANSWERS,
    SERVICE_VISITS,
    SERVICES,
    SERVICES_AT_LAUNCH,
    ServiceAnswer,
    ServiceVisits,
)
from dynobox.records.errors import SetupFailed, Skipped
from dynobox.records.evidence import Recording
from dynobox.records.protocols import Spawn
from dynobox.records.status import SkipKind
from dynobox.records.wiring import Wiring
from dynobox.suite.keys.services import variables_of
from dynobox.tcp import TcpServer

_RESOLVES = "import socket, sys; sys.exit(socket.gethostbyname('dynobox.localhost') != sys.argv[1])"
RESOLVE_SECONDS = 5


class Exposed:
    """A server, and the two ways in which the trial reaches it."""

    def __init__(self, trial: TrialContext, server: Server, stack: ExitStack) -> None:
        self.trial, self.server, self.front = trial, server, Front()
        self._port_name, self._url_name = variables_of(server.name)
        address = trial.site.listen()
        by_url = stack.enter_context(TcpServer(address, self.front.carry))
        self.front.url_host = f"{_host_name(trial, server.name)}:{by_url.port}"
        trial.variables[self._url_name] = f"http://{self.front.url_host}/"
        # The port is fronted only for a claim that needs it, and only where our loopback is the trial's.
        wanted = f"{server.name} port" in trial.needed(SERVICE_VISITS)
        if wanted and address != "127.0.0.1":
            raise Skipped(SkipKind.UNSUPPORTED, "service.requested cannot see a bare port in a container")
        self._front_port = stack.enter_context(TcpServer(address, self.front.carry)).port if wanted else None
        if self._front_port and server.port:
            server.hint = (
                f"To see requests by port, dynobox holds {self._port_name} itself; "
                f"the service must listen on the value that its own command gets ({server.port})."
            )
        self._publish(self._front_port or server.port)

    def start(self) -> None:
        server = self.server
        self._publish(server.port)
        try:
            server.launch()
            server.await_ready()
        finally:
            self._publish(self._front_port or server.port)
        self.front.target = server.target
        if server.url:
            self.trial.variables[self._url_name] = server.url
        self._publish(server.port)
        server.note_stop()
        self._publish(self._front_port or server.port)

    def stop(self) -> None:
        self._publish(self.server.port)
        self.server.stop()

    def visits(self) -> Iterator[ServiceVisits]:
        server = self.server
        gaps: dict[str, str] = {}
        if server.url and urlsplit(server.url).netloc != self.front.url_host:
            gaps["url"] = f"requests to {server.url} do not pass through dynobox"
        if not self._front_port:
            gaps["port"] = "requests to the bare port were not observed since no claim asked for them"
        elif server.written.start:
            gaps["port"] = (
                f"none came to {self._port_name}, and port {server.port}, "
                "which the thing under test picked, cannot be observed"
            )
        for via, requests in self.front.visits.items():
            yield ServiceVisits(server.name, via, tuple(requests), gaps.get(via))

    def _publish(self, port: int) -> None:
        if port:
            self.trial.variables[self._port_name] = str(port)


class Services(Instrument):
    @contextmanager
    def attach(self, trial: TrialContext) -> Iterator[Wiring]:
        self.trial = trial
        self._all: dict[str, Exposed] = {}
        if len(set(map(variables_of, trial.scenario.services))) < len(trial.scenario.services):
            raise SetupFailed(
                f"two of the services {', '.join(trial.scenario.services)} share their variables"
            )
        with ExitStack() as stack:
            for name, written in trial.scenario.services.items():
                self._all[name] = Exposed(trial, Server(trial, name, written), stack)
            yield Wiring()

    def collect(self, phase: Phase) -> Iterator[Recording[Any]]:
        everything = self._all.values()
        if phase is Phase.SERVICES:
            for each in everything:
                each.start()
        elif phase is Phase.LAUNCH:
            if self.trial.cell.siblings:
                yield Recording(SERVICES_AT_LAUNCH, tuple(each.server.state() for each in everything))
            for each in everything:
                each.front.watching = True
        elif phase is Phase.SNAPSHOT:
            yield self._visits()
        elif phase is Phase.VERIFY:
            asked = self.trial.needed(SERVICES)
            yield Recording(
                SERVICES, tuple(each.server.state() for each in everything if each.server.name in asked)
            )
            yield Recording(SERVICE_ANSWERS, tuple(self._answers()))
        elif phase is Phase.TEARDOWN:
            self.halt()

    def halt(self) -> None:
        for each in reversed(self._all.values()):
            each.stop()

    def _visits(self) -> Recording[ServiceVisits]:
        for each in self._all.values():
            each.front.watching = False
        ways = tuple(way for each in self._all.values() for way in each.visits())
        lines = (f"{way.service} by {way.via}: {request}\n" for way in ways for request in way.requests)
        if text := "".join(lines):
            write_log(self.trial.dirs.logs / "services.requests.log", text)
        return Recording(SERVICE_VISITS, ways)

    def _answers(self) -> Iterator[ServiceAnswer]:
        wanted: dict[tuple[str, str], list[Responds]] = {}
        for claim in map(Responds.from_detail, self.trial.needed(SERVICE_ANSWERS)):
            wanted.setdefault((claim.service, claim.path), []).append(claim)
        for (name, path), claims in wanted.items():
            if name in self._all:
                yield self._all[name].server.answer(path, claims)


def _host_name(trial: TrialContext, service: str) -> str:
    """`<service>-<nonce>.localhost` where every client can use it, and the bare address elsewhere.

    curl knows such names by itself, but Python and Node ask the system's resolver.
    """
    address = trial.site.listen()
    key = ("*.localhost resolves", trial.cell.backend)
    direct = address == "127.0.0.1" and _escapes_proxy(trial)
    if direct and trial.shared(key, lambda: nullcontext(_resolves(trial, address))):
        return f"{service.lower().replace('_', '-')}-{trial.variables['DYNOBOX_NONCE']}.localhost"
    return address


def _escapes_proxy(trial: TrialContext) -> bool:
    """Clients disagree on whether `localhost` in NO_PROXY covers the names under it."""
    if captures_http(trial):
        return False
    env = {name.lower(): value for name, value in trial.env().items()}
    proxied = env.get("http_proxy") or env.get("all_proxy")
    return not proxied or ".localhost" in env.get("no_proxy", "").split(",")


def _resolves(trial: TrialContext, address: str) -> bool:
    argv, nowhere = (*trial.site.python(), "-c", _RESOLVES, address), Path(os.devnull)
    try:
        process = trial.site.spawn(Spawn(argv, trial.env(), trial.dirs.private, nowhere, nowhere))
    except OSError:
        return False
    if (code := process.wait(RESOLVE_SECONDS)) is None:
        process.end()
    return code == 0
