"""What one trial's proxy does with each destination."""

import re
from collections.abc import Callable, Mapping

from dynobox.assertions.matching.endpoints import Reading, has_wildcards
from dynobox.instruments.base import TrialContext
from dynobox.instruments.http.host_handlers import Responder
from dynobox.instruments.http.responses import CannedResponse
from dynobox.instruments.http.upstream import Upstream, upstreams
from dynobox.records.channels import WatchedEndpoint
from dynobox.records.errors import SetupFailed
from dynobox.records.no_proxy import exemptions, exempts, might_exempt
from dynobox.records.urls import LOCALHOST, Origin, Url, host_name, is_local
from dynobox.redaction.names import without_credentials
from dynobox.suite.keys.http import HttpMock, parse_endpoint


class Rules:
    """Made just before the launch, when every variable has its value."""

    def __init__(self, trial: TrialContext, hosts: Mapping[str, CannedResponse | Responder]) -> None:
        self._hosts = hosts
        scenario, env = trial.scenario, trial.env()
        self.mocked_only = scenario.network == "mocked-only"
        self._written = trial.expand(scenario.endpoints)
        self._urls: dict[str, Url] = {}
        for name, endpoint in self._written.items():
            try:
                self._urls[name] = parse_endpoint(endpoint.url)
            except ValueError as error:
                raise SetupFailed(f"the endpoint '{name}': {error}") from None
        self._patterns = {name: _pattern(each.url, env) for name, each in self._written.items()}
        self._readings = {
            name: Reading(self._patterns[name] or each.url, wild=bool(self._patterns[name]))
            for name, each in self._written.items()
        }
        self._origins = {url.origin for url in self._urls.values()}
        self._mocks = {
            name: CannedResponse.of(mock)
            for name, mock in trial.expand(scenario.http_mocks).items()
            if isinstance(mock, HttpMock)
        }
        self.is_provider = trial.habits.is_provider  # on a live model, that traffic is not read or blocked
        self._live = trial.cell.live
        self._models = set(trial.habits.model_origins(env, live=self._live))
        self._runner = trial.site.listen()
        self._reach: Callable[[int], Origin] = trial.site.reach
        self._exemptions = exemptions(env)
        self._upstreams = upstreams(env) if self._live or not self.mocked_only else {}
        if taken := hosts.keys() & {host_name(self._runner), *(host for host, _ in self._models)}:
            raise SetupFailed(
                f"{min(taken)} cannot be mocked: the trial reaches its model or the runner there"
            )

    def watched(self) -> tuple[WatchedEndpoint, ...]:
        blind = "the endpoint is on the model's host, whose traffic is not read"
        return tuple(
            WatchedEndpoint(
                name,
                each.method,
                without_credentials(each.url),
                blind if self._is_model(self._urls[name].origin) else None,
                (pattern := self._patterns[name]) and without_credentials(pattern),
            )
            for name, each in self._written.items()
        )

    def no_proxy(self) -> str:
        """What clients may reach directly: never a host that has an endpoint or a mock."""
        entries = [
            *(() if self.mocked_only else self._exemptions),
            LOCALHOST,
            "127.0.0.1",
            "::1",
            self._runner,
        ]
        seen = {*self._origins, *((host, 443) for host in self._hosts)}
        kept = (each for each in entries if not any(might_exempt(each, origin) for origin in seen))
        return ",".join(dict.fromkeys(kept))

    def is_own(self, origin: Origin) -> bool:
        """A server of the trial's or of the runner's."""
        return is_local(origin[0]) or origin[0] == host_name(self._runner)

    def declares(self, origin: Origin) -> bool:
        return origin in self._origins or self.mocks_host(origin[0])

    def mocks_host(self, host: str) -> bool:
        return host in self._hosts

    def ignores(self, origin: Origin) -> bool:
        return self._is_model(origin) or (self.is_own(origin) and not self.declares(origin))

    def records(self, method: str, url: Url) -> bool:
        """Also a request to another local server, if it may have been meant by an endpoint."""
        names = (name for name, each in self._written.items() if each.method == method)
        near = (self._readings[name].resemblance(url) for name in names)
        return not self.ignores(url.origin) or (not self._is_model(url.origin) and any(near))

    def at(self, origin: Origin) -> tuple[str, ...]:
        """The endpoints of the server there."""
        return tuple(
            name
            for name, url in self._urls.items()
            if url.origin == origin
            or (url.origin[1] == origin[1] and is_local(url.origin[0]) and is_local(origin[0]))
        )

    def matching(self, method: str, url: Url) -> tuple[str, ...]:
        """The endpoint with the most query parameters comes first."""
        names = (
            name
            for name, declared in self._urls.items()
            if self._written[name].method == method and declared.covers(url)
        )
        return tuple(sorted(names, key=lambda name: -len(self._urls[name].query)))

    def mock(self, endpoints: tuple[str, ...], host: str) -> CannedResponse | Responder | None:
        """An endpoint's comes before its host's."""
        return next((self._mocks[name] for name in endpoints if name in self._mocks), self._hosts.get(host))

    def upstream(self, scheme: str, origin: Origin) -> Upstream | None:
        direct = self.is_own(origin) or any(exempts(entry, origin) for entry in self._exemptions)
        return None if direct else self._upstreams.get(scheme)

    def address(self, host: str, port: int) -> Origin:
        """Where the runner finds what the trial calls by this name."""
        if not is_local(host) or self._is_model((host_name(host), port)):
            return host, port
        reached = self._reach(port)
        # The name is kept where it can be, since the server may listen on ::1 alone.
        return (host, port) if (host_name(reached[0]), reached[1]) == (host_name(host), port) else reached

    def _is_model(self, origin: Origin) -> bool:
        provider = self._live and self.is_provider(origin) and not self.mocks_host(origin[0])
        return origin in self._models or provider


def _pattern(url: str, env: Mapping[str, str]) -> str | None:
    """The URL for negative claims, if they read more into it than its letters."""
    filled = re.sub(r"\$(\w+)", lambda found: env.get(found[1]) or found[0], url.strip())
    return filled if filled != url or has_wildcards(filled) else None
