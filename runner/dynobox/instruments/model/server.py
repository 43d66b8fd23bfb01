"""The HTTP server of the scripted model and of the relay. Each trial has a secret path of its own."""

import secrets
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus

import h11

from dynobox.instruments.model.responder import Respond, Response, own_error
from dynobox.records.regexes import Regex
from dynobox.records.urls import authority
from dynobox.tcp import Link, TcpServer

MAX_HEAD_BYTES = 64 << 10
MAX_BODY_BYTES = 256 << 20
_CONTROLS = Regex(r"[\x00-\x1f\x7f]+")
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class ModelServer:
    def __init__(self, origin: str, routes: dict[str, Respond]) -> None:
        self._origin, self.routes = origin, routes

    @contextmanager
    def route(self, respond: Respond) -> Iterator[str]:
        """The URL under which `respond` answers. Each connection has a thread, so it may block."""
        token = secrets.token_hex(16)
        self.routes[token] = respond
        try:
            yield f"{self._origin}/{token}"
        finally:
            del self.routes[token]


@contextmanager
def serve(host: str) -> Iterator[ModelServer]:
    """Raises OSError if it cannot listen on `host`."""
    routes: dict[str, Respond] = {}
    with TcpServer(host, partial(_talk, routes)) as server:
        yield ModelServer(f"http://{authority(host, server.port)}", routes)


def _talk(routes: Mapping[str, Respond], link: Link) -> None:
    http = h11.Connection(h11.SERVER, MAX_HEAD_BYTES)
    while True:
        _Exchange(http, link).answer(routes)
        if not http.our_state is http.their_state is h11.DONE:
            return
        http.start_next_cycle()


class _Exchange:
    """One request and its reply."""

    began = False

    def __init__(self, http: h11.Connection, link: Link) -> None:
        self._http, self._socket = http, link.connection
        self._method = b""

    def answer(self, routes: Mapping[str, Respond]) -> None:
        try:
            if not isinstance(request := self._next(), h11.Request):
                return  # the client has hung up
            self._method, headers = request.method, _headers(request)
            body = self._body(headers)
        except (h11.RemoteProtocolError, zlib.error, ValueError) as error:
            self._end(own_error(400, f"the request cannot be read: {error}", "invalid_request_error"))
            return
        token, _, target = request.target.decode("latin-1")[1:].partition("/")
        if request.method != b"POST":
            self._end(own_error(404 if request.method == b"GET" else 405, "the model answers only POST"))
        elif respond := routes.get(token):
            response = Response(500, "")  # stands if `respond` raises
            try:
                response = respond(f"/{target}", body, headers, self)
            finally:
                self._end(response)
        else:
            self._end(own_error(404, "no running trial has this URL"))

    def send(self, status: int, content_type: str, data: bytes) -> None:
        head = () if self.began else (_head(status, content_type),)
        self.began = True
        with suppress(OSError):
            self._write(*head, h11.Data(data))

    def _end(self, response: Response) -> None:
        if self.began:
            self._write(h11.EndOfMessage())
            return
        body = response.body.encode()
        no_retry = [("x-should-retry", "false")] if response.status >= 400 else []
        head = _head(response.status, response.content_type, ("content-length", str(len(body))), *no_retry)
        self._write(head, h11.Data(b"" if self._method == b"HEAD" else body), h11.EndOfMessage())

    def _body(self, headers: Mapping[str, str]) -> bytes:
        _require_room(int(headers.get("content-length", 0)))
        if self._http.they_are_waiting_for_100_continue:
            self._write(h11.InformationalResponse(status_code=100, headers=[]))
        body = bytearray()
        while isinstance(piece := self._next(), h11.Data):
            body += piece.data
            _require_room(len(body))
        return _unpacked(body) if headers.get("content-encoding", "").lower() == "gzip" else bytes(body)

    def _next(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(self._socket.recv(1 << 18))
        return event

    def _write(self, *events: h11.Event) -> None:
        self._socket.sendall(b"".join(self._http.send(event) or b"" for event in events))


def _headers(request: h11.Request) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    for name, value in request.headers:
        values.setdefault(name.decode("latin-1"), []).append(value.decode("latin-1"))
    return {name: ",".join(each) for name, each in values.items()}


def _head(status: int, content_type: str, *more: tuple[str, str]) -> h11.Response:
    """A provider may give what no reply can have: control characters, or a 1xx as its last word."""
    status = status if status >= 200 else 502
    given = (("content-type", _CONTROLS.sub(" ", content_type).strip()), *more)
    headers = [(name.encode(), value.encode("latin-1")) for name, value in given]
    return h11.Response(status_code=status, reason=_PHRASES.get(status, ""), headers=headers)


def _unpacked(body: bytearray) -> bytes:
    gzip = zlib.decompressobj(16 + zlib.MAX_WBITS)
    unpacked = gzip.decompress(body, MAX_BODY_BYTES + 1)
    _require_room(len(unpacked))
    if not gzip.eof:
        raise ValueError("its packed body is cut short")
    return unpacked


def _require_room(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise h11.RemoteProtocolError(f"its body is larger than {MAX_BODY_BYTES >> 20} MiB")
