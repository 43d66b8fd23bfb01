"""The mitmproxy addon: gives each connection to the trial whose port it came in on."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from mitmproxy import connection, http, tls
from mitmproxy.proxy import layer, layers, server_hooks
from mitmproxy.proxy.layers.http._upstream_proxy import HttpUpstreamProxy

from dynobox.instruments.http.host_handlers import FAILED, HostRequest
from dynobox.instruments.http.journal import HttpJournal
from dynobox.instruments.http.responses import CannedResponse
from dynobox.instruments.http.rules import Rules
from dynobox.instruments.http.upstream import Upstream
from dynobox.records.channels import HttpRequest
from dynobox.records.urls import Origin, Url, authority, host_name, is_local
from dynobox.redaction.names import without_credentials


@dataclass(slots=True)
class ProxyPort:
    """One trial's place at the proxy."""

    number: int = 0
    journal: HttpJournal = field(default_factory=HttpJournal)
    rules: Rules | None = None  # until the launch, connections are refused


@dataclass(slots=True)
class _Client:
    port: int
    journal: HttpJournal
    rules: Rules
    tunnel: Origin | None = None
    upstream: Upstream | None = None
    cleared: bool = False  # a rule has let it reach a server


class Dispatcher:
    def __init__(self) -> None:
        self.ports: dict[int, ProxyPort] = {}  # by number
        self._clients: dict[str, _Client] = {}

    def client_connected(self, client: connection.Client) -> None:
        port = self.ports.get(client.sockname[1])
        if port and port.rules:
            self._clients[client.id] = _Client(port.number, port.journal, port.rules)
        else:
            client.error = "no trial is running on this port"

    def client_disconnected(self, client: connection.Client) -> None:
        self._clients.pop(client.id, None)

    def next_layer(self, choice: layer.NextLayer) -> None:
        context = choice.context
        client = self._clients[context.client.id]
        if client.tunnel is None:
            client.journal.unread(context.client.id, "a client sent the proxy something that is not HTTP")
        elif client.rules.ignores(client.tunnel):
            assert context.server.address
            context.server.address = client.rules.address(*context.server.address[:2])
            if upstream := client.rules.upstream("https", client.tunnel):
                client.upstream = upstream
                context.server.via = (upstream.scheme, upstream.address)
                stack = HttpUpstreamProxy.make(context, True)
                stack /= layers.TCPLayer(context, ignore=True)
                choice.layer = stack[0]
            else:
                choice.layer = layers.TCPLayer(context, ignore=True)
            client.cleared = True

    def http_connect(self, flow: http.HTTPFlow) -> None:
        with self._failing_closed(flow) as client:
            client.tunnel = (host_name(flow.request.host), flow.request.port)
            client.journal.read(flow.client_conn.id)
            self._suspect(flow.client_conn, "carried no readable request; its client may distrust the CA")

    def tls_failed_client(self, data: tls.TlsData) -> None:
        self._suspect(data.context.client, "failed its TLS handshake: its client rejected the CA, or gave up")

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        with self._failing_closed(flow) as client:
            if flow.error:  # mitmproxy found it malformed and has refused it
                client.journal.unread(flow.id, "a client sent a malformed request")
                return
            request = flow.request
            text = f"{request.scheme}://{authority(request.host, request.port, request.scheme)}{request.path}"
            url = Url.parse(text.removesuffix("*") if request.path == "*" else text)
            client.journal.read(flow.client_conn.id)
            if is_local(request.host) and request.port == client.port:
                _answer(flow, CannedResponse.refusal(400, "this address is the proxy itself"))
            elif client.rules.records(request.method, url) and (answer := _record(flow, client, text, url)):
                _answer(flow, answer)
            else:
                _forward(flow, client, url.origin)

    async def request(self, flow: http.HTTPFlow) -> None:
        """By now the body has arrived."""
        if "responder" in flow.metadata:
            ask, url = flow.metadata["responder"]
            answer = ask(_for_handler(flow.request, url))
            # At once, since the trial may read the journal before this loop has sent the answer.
            answer.add_done_callback(lambda done: _note_answer(flow, done.result()))
            _answer(flow, await asyncio.wrap_future(answer))

    def http_connect_upstream(self, flow: http.HTTPFlow) -> None:
        upstream = self._clients[flow.client_conn.id].upstream
        if upstream and upstream.authorization:
            flow.request.headers["Proxy-Authorization"] = upstream.authorization

    def server_connect(self, data: server_hooks.ServerConnectionHookData) -> None:
        # mitmproxy has layers that fire no request hook, such as DNS on port 53.
        client = self._clients.get(data.client.id)
        if not (client and client.cleared):
            data.server.error = "dynobox forwards only HTTP"

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        assert flow.response
        flow.response.stream = True
        if journal := flow.metadata.get("journal"):
            journal.amend(flow.id, status=flow.response.status_code)

    def error(self, flow: http.HTTPFlow) -> None:
        if flow.error and (journal := flow.metadata.get("journal")):
            journal.amend(flow.id, error=without_credentials(flow.error.msg))
            if "responder" in flow.metadata and not (flow.response and flow.response.stream):
                journal.amend(flow.id, status=None)  # the handler's answer was never sent

    def websocket_message(self, flow: http.HTTPFlow) -> None:
        assert flow.websocket
        del flow.websocket.messages[:-1]  # mitmproxy would keep them all

    def _suspect(self, conn: connection.Client, what: str) -> None:
        client = self._clients.get(conn.id)
        if not (client and (origin := client.tunnel)) or client.rules.ignores(origin):
            return
        # Even on the scripted model a harness calls its provider, and it may exit in mid-handshake.
        if client.rules.declares(origin) or not client.rules.is_provider(origin):
            client.journal.unread(conn.id, f"a connection to {authority(*origin)} {what}")

    @contextmanager
    def _failing_closed(self, flow: http.HTTPFlow) -> Iterator[_Client]:
        """mitmproxy forwards a request whose hook raised."""
        client = self._clients[flow.client_conn.id]
        try:
            yield client
        except Exception as error:
            why = f"a request could not be read ({type(error).__name__})"
            flow.request.stream = False
            _answer(flow, CannedResponse.refusal(502, why))
            client.journal.unread(flow.id, why)


def _record(flow: http.HTTPFlow, client: _Client, text: str, url: Url) -> CannedResponse | None:
    """Returns the answer, if the request is to go no further."""
    request, rules = flow.request, client.rules
    endpoints = rules.matching(request.method, url)
    claimed: tuple[str, ...] = ()
    with suppress(ValueError):
        named = replace(url, origin=Url.parse(f"{url.scheme}://{request.host_header}").origin)
        claimed = rules.matching(request.method, named) if named != url else ()
    seen = HttpRequest(request.method, without_credentials(text), "forwarded", endpoints, claimed)
    mock, answer = rules.mock(endpoints, url.origin[0]), None
    if isinstance(mock, CannedResponse):
        status = mock.status if mock.status >= 200 else None
        seen, answer = replace(seen, handling="mocked", status=status), mock
    elif mock:  # the handler's answer replaces this one, which keeps the request from being forwarded
        seen, answer = replace(seen, handling="mocked"), FAILED
        flow.metadata["responder"] = mock, text
    elif rules.mocked_only and not rules.is_own(url.origin):
        answer = CannedResponse.refusal(
            403, f"the network is mocked-only, and {seen.method} {seen.url} has no mock"
        )
        seen = replace(seen, handling="refused", status=answer.status)
    headers = [*request.headers.items(), ("host", request.host_header or "")]
    client.journal.request(flow.id, seen, url.origin[0], headers)
    flow.metadata["journal"] = client.journal
    return answer


def _for_handler(request: http.Request, url: str) -> HostRequest:
    headers = {"host": request.host_header or request.host}  # HTTP/2 has no such header
    headers |= {name.lower(): value for name, value in request.headers.items()}
    for name in ("proxy-authorization", "proxy-connection"):
        headers.pop(name, None)
    path, body = request.path.partition("?")[0], request.get_content(strict=False) or b""
    return HostRequest(host_name(request.host), request.method, url, path, headers, body)


def _note_answer(flow: http.HTTPFlow, answer: CannedResponse) -> None:
    if not flow.client_conn.connected:
        flow.metadata["journal"].amend(flow.id, error="the client left before the handler answered")
    elif answer.status >= 200:
        flow.metadata["journal"].amend(flow.id, status=answer.status)


def _answer(flow: http.HTTPFlow, answer: CannedResponse) -> None:
    if answer.status < 200:  # the client would wait for a final answer
        flow.kill()
        return
    response = http.Response.make(answer.status, b"" if answer.status in (204, 304) else answer.body)
    response.headers.update(answer.headers)  # afterwards, so that a Content-Encoding leaves the body alone
    if flow.request.method == "HEAD":
        response.raw_content = b""
    flow.response = response


def _forward(flow: http.HTTPFlow, client: _Client, origin: Origin) -> None:
    request = flow.request
    request.headers.pop("Proxy-Authorization", None)
    request.headers.pop("Proxy-Connection", None)
    upstream = client.rules.upstream(request.scheme, origin)
    target, via = client.rules.address(request.host, request.port), None
    if upstream and request.scheme == upstream.scheme == "http":
        # mitmproxy would open a tunnel, which most proxies allow only to port 443.
        request.authority = authority(request.host, request.port, "http")
        target = upstream.address
        if upstream.authorization:
            request.headers["Proxy-Authorization"] = upstream.authorization
    elif upstream:
        client.upstream, via = upstream, (upstream.scheme, upstream.address)
    request.data.host, request.data.port = target  # not the properties, which would rewrite Host
    if flow.server_conn.via != via:
        flow.server_conn = connection.Server(address=target, via=via)
    request.stream = client.cleared = True
