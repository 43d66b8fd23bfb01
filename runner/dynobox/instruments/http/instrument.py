"""Sends a trial's HTTP traffic through its own port of the run's proxy."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from dynobox.assertions.matching.detours import detour_to
from dynobox.instruments.base import Instrument, Phase, TrialContext
from dynobox.instruments.http.host_handlers import HostHandlers, Responder
from dynobox.instruments.http.responses import CannedResponse
from dynobox.instruments.http.rules import Rules
from dynobox.instruments.http.runtimes import Runtimes
from dynobox.logs import write_log
from dynobox.records.channels import ENDPOINTS
from dynobox.records.evidence import Recording
from dynobox.records.no_proxy import PROXY_VARIABLES
from dynobox.records.urls import authority
from dynobox.records.wiring import Wiring
from dynobox.trust import CA_VARIABLES

_DIRECT = "DYNOBOX_NO_PROXY"  # known only at the launch, since an endpoint may name a service's URL
_ADDRESS = "DYNOBOX_PROXY"  # verify commands get another port, since the agent may leave a client running


class HttpCapture(Instrument):
    @contextmanager
    def attach(self, trial: TrialContext) -> Iterator[Wiring]:
        from dynobox.instruments.http.proxy import serve

        self.trial = trial
        proxy = trial.shared(HttpCapture, lambda: serve(trial.dirs.root.parent, trial.host_env))
        bundle = trial.dirs.private / "ca-bundle.pem"
        bundle.write_bytes(proxy.bundle)
        self._host, self._runtimes = trial.site.listen(), Runtimes(trial)
        self._handlers = HostHandlers(trial)
        with trial.handlers.failing_with(lambda: self._handlers.fault), ExitStack() as stack:
            self._for_agent = stack.enter_context(proxy.open_port(self._host))
            self._for_verify = stack.enter_context(proxy.open_port(self._host))
            stack.callback(trial.handlers.close)
            self._point_at(self._for_agent.number)
            yield self._runtimes.install() + Wiring(
                env={
                    **dict.fromkeys(PROXY_VARIABLES, f"${{{_ADDRESS}}}"),
                    **dict.fromkeys(("NO_PROXY", "no_proxy"), f"${{{_DIRECT}}}"),
                    **dict.fromkeys((*CA_VARIABLES, "npm_config_cafile"), str(bundle)),
                }
            )

    def collect(self, phase: Phase) -> Iterator[Recording[Any]]:
        trial, port = self.trial, self._for_agent
        if phase is Phase.LAUNCH:
            hosts = dict(self._host_mocks())
            port.rules = self._for_verify.rules = Rules(trial, hosts)
            if hosts and not port.rules.mocked_only:  # as in the npm tool, they reach the real hosts
                self._for_verify.rules = Rules(trial, {})
            self._runtimes.add_launcher()
            trial.variables[_DIRECT] = port.rules.no_proxy()
            yield Recording(ENDPOINTS, port.rules.watched())
        elif phase is Phase.SNAPSHOT:
            self._point_at(self._for_verify.number)
            self._runtimes.stop_noting()
            self._handlers.settle("the agent ended" if trial.harness else "the command ended")
        elif phase is Phase.TEARDOWN and port.rules:
            self._handlers.settle("the trial ended")
            self._handlers.stop_counting()
            yield port.journal.recording()
            yield from self._runtimes.recordings(port.rules)
            self._warn_of_real_hosts()
        elif phase is Phase.LEFTOVERS:
            lines = port.journal.lines("agent") + self._for_verify.journal.lines("verify")
            write_log(trial.dirs.logs / "http.jsonl", lines)

    def ends_conversation(self) -> str | None:
        return self._handlers.fault and "a mock had no answer"

    def _host_mocks(self) -> Iterator[tuple[str, CannedResponse | Responder]]:
        trial = self.trial
        for host, mock in trial.scenario.host_mocks.items():
            if trial.cell.live and trial.habits.is_provider((host, 443)):
                trial.warn(
                    f"{host} is mocked, so a request of the CLI to a model there gets the mock's answer"
                )
            if mock.response:
                yield host, CannedResponse.of_host(trial.expand(mock.response))
            elif mock.handler:
                trial.handlers.start(mock.handler)
                while not trial.handlers.loaded.wait(0.1):  # or the first request would wait for the file
                    trial.pause(0)
                yield host, partial(self._handlers.ask, mock.handler)

    def _warn_of_real_hosts(self) -> None:
        trial, forwarded = self.trial, self._for_verify.journal.forwarded_to()
        for host in trial.scenario.host_mocks:
            if detour := detour_to(host, trial.evidence):
                trial.warn(f"a request may have missed the mock of {host}: {detour.what}")
            if host in forwarded:
                trial.warn(
                    f"a verify command's request went to the real {host}; "
                    "with 'network: mocked-only' the mock would answer it"
                )

    def _point_at(self, port: int) -> None:
        self.trial.variables[_ADDRESS] = f"http://{authority(self._host, port)}"
