"""What every server of the runner promises, whatever it serves."""

import gzip
import http.client
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest

from dynobox.instruments.model import server as model_server
from dynobox.instruments.model.responder import Response
from dynobox.tcp import TcpServer, received
from tests.support.processes import eventually


def post(url, body=b"{}", **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    connection.request("POST", f"{parts.path}/v1?a=b", body, headers)
    return closing(connection)


def test_pieces_arrive_while_their_handler_blocks_and_others_are_answered(caplog):
    release, ended = threading.Event(), threading.Event()

    def slow(target, body, headers, client):
        client.send(200, "text/event-stream", target.encode())
        release.wait()
        client.send(200, "text/event-stream", b"to nobody")
        ended.set()
        return Response(400, "unsent")

    with model_server.serve("127.0.0.1") as server, server.route(slow) as url:
        with post(url) as waiting, server.route(lambda *_: Response(200, "quick")) as other:
            assert waiting.getresponse().read1() == b"/v1?a=b"
            with post(other) as quick:
                assert quick.getresponse().read() == b"quick"
        with post(other) as late:
            assert late.getresponse().status == 404
    with pytest.raises(ConnectionRefusedError):
        post(url)
    release.set()
    assert ended.wait(30)
    assert not caplog.records


def test_one_connection_takes_bodies_in_each_form_that_clients_send():
    def echo(target, body, headers, client):
        return Response(200, f"{body.decode()} {headers.get('x-a')}")

    with model_server.serve("127.0.0.1") as server, server.route(echo) as url:
        parts = urlsplit(url)
        with closing(http.client.HTTPConnection(parts.netloc, timeout=30)) as connection:

            def ask(method, body=None, headers=()):
                connection.request(method, f"{parts.path}/v1", body, dict(headers))
                reply = connection.getresponse()
                return reply.status, reply.read().decode()

            assert ask("POST", "é".encode(), {"X-A": "1", "x-a": "2"}) == (200, "é 1,2")
            first = connection.sock
            assert ask("POST", iter([b"in ", b"chunks"])) == (200, "in chunks None")
            assert ask("POST", gzip.compress(b"packed"), {"Content-Encoding": "gzip"}) == (200, "packed None")
            assert ask("HEAD") == (405, "")
            assert ask("GET")[0] == 404
            assert connection.sock is first

            first.sendall(f"POST {parts.path}/v1 HTTP/1.1\r\nHost: a\r\n".encode())
            first.sendall(b"Expect: 100-continue\r\nContent-Length: 1\r\n\r\n")
            assert first.recv(99).startswith(b"HTTP/1.1 100")


def test_a_handler_that_raises_is_a_500(capsys):
    with (
        model_server.serve("127.0.0.1") as server,
        server.route(lambda *_: 1 / 0) as url,
        post(url) as connection,
    ):
        assert connection.getresponse().status == 500
        eventually(lambda: "ZeroDivisionError" in capsys.readouterr().err)


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"", {"Content-Length": "4097"}),
        (b"1001\r\n" + 4097 * b"a", {"Transfer-Encoding": "chunked"}),
        (gzip.compress(4097 * b"a"), {"Content-Encoding": "gzip"}),
        (b"not packed", {"Content-Encoding": "gzip"}),
        (gzip.compress(b"{} and more")[:-9], {"Content-Encoding": "gzip"}),
    ],
    ids=["declared", "chunked", "packed", "damaged", "cut"],
)
def test_a_body_that_is_over_the_limit_or_damaged_reaches_no_handler(body, headers, monkeypatch, caplog):
    monkeypatch.setattr(model_server, "MAX_BODY_BYTES", 4096)
    seen = []
    with (
        model_server.serve("127.0.0.1") as server,
        server.route(lambda *request: seen.append(request)) as url,
        post(url, body, **headers) as connection,
    ):
        assert connection.getresponse().status == 400
    assert not seen and not caplog.records


def test_closing_frees_the_port_and_cuts_both_ends_of_a_splice():
    before = set(threading.enumerate())
    near, far = socket.socketpair()
    with TcpServer(
        "127.0.0.1", lambda link: link.splice(near, received(link.connection), received(near))
    ) as server:
        client = socket.create_connection((server.host, server.port), 30)
        client.sendall(b"up")
        client.shutdown(socket.SHUT_WR)
        assert b"".join(received(far)) == b"up"
        far.sendall(b"down")
        assert client.recv(9) == b"down"
    with client, far:
        assert client.recv(9) == b""
        eventually(lambda: set(threading.enumerate()) <= before)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((server.host, server.port))


def test_a_trial_that_needs_no_server_imports_none():
    modules = "dynobox.trial.phases, dynobox.backends.registry, dynobox.instruments.hooks"
    modules += ", dynobox.instruments.model.instrument"
    code = f"import sys, {modules}; print({{'h11', 'socketserver'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ((103, "text/plain", b""), (502, "text/plain", b"")),
        ((204, "", b""), (204, "", b"")),
        ((799, "text/é", b"a"), (799, "text/é", b"a")),
        ((400, "text/plain;\r\n\x0b a=\0b\x0c", b"a"), (400, "text/plain;  a= b", b"a")),
    ],
    ids=["interim", "empty", "unknown", "controls"],
)
def test_a_providers_odd_head_is_passed_on_as_a_sound_one(given, sent):
    def relay(target, body, headers, client):
        client.send(*given)
        return Response(400, "unsent")

    with model_server.serve("127.0.0.1") as server, server.route(relay) as url, post(url) as connection:
        reply = connection.getresponse()
        assert (reply.status, reply.headers["content-type"], reply.read()) == sent


@pytest.mark.parametrize("ending", ["hang-up", "shutdown"])
def test_a_client_that_stops_reading_holds_up_only_its_own_handler(ending):
    ended = threading.Event()

    def flood(target, body, headers, client):
        for _ in range(64):
            client.send(200, "text/plain", bytes(1 << 20))
        ended.set()
        return Response(400, "unsent")

    with ExitStack() as clients:
        with model_server.serve("127.0.0.1") as server, server.route(flood) as url:
            reply = clients.enter_context(clients.enter_context(post(url)).getresponse())
            with server.route(lambda *_: Response(200, "quick")) as other, post(other) as quick:
                assert quick.getresponse().read() == b"quick"
            assert reply.status == 200 and not ended.is_set()
            if ending == "hang-up":
                clients.close()
                assert ended.wait(30)
        assert ended.wait(30)


def test_a_body_that_the_client_breaks_off_reaches_no_handler():
    seen = []
    with (
        model_server.serve("127.0.0.1") as server,
        server.route(lambda *request: seen.append(request)) as url,
        post(url, b"{}", **{"Content-Length": "3"}) as connection,
    ):
        connection.sock.shutdown(socket.SHUT_WR)
        assert connection.getresponse().status == 400
    assert not seen


def test_a_long_head_may_come_in_pieces(monkeypatch):
    whole = socket.socket.recv
    monkeypatch.setattr(socket.socket, "recv", lambda self, _: whole(self, 1400))  # as from a container
    with (
        model_server.serve("127.0.0.1") as server,
        server.route(lambda *_: Response(200, "")) as url,
        post(url, Authorization=40_000 * "a") as connection,
    ):
        assert connection.getresponse().status == 200
