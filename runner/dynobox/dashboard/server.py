"""Serves the site and receives uploads."""

import asyncio
import hashlib
import hmac
import logging
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http.client import responses
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, RequestHandler, stream_request_body

from dynobox.dashboard.archive import Archive, History
from dynobox.dashboard.site import error_page, index_page, page_of
from dynobox.dashboard.summary import MAX_BYTES, TOO_LARGE, SavedRun, read_summary
from dynobox.dashboard.tokens import UPLOADER
from dynobox.dashboard.words import run_path
from dynobox.records.errors import DynoboxError
from dynobox.records.urls import authority
from dynobox.store.codec import Damaged
from dynobox.store.files import write_durably


@dataclass
class Dashboard:
    archive: Archive
    token: str = field(repr=False)
    warn: Callable[[str], None]
    reader: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    named: set[str] = field(default_factory=set)

    def history(self) -> History:
        history = self.archive.read()
        for _, problem in history.damaged:
            if problem not in self.named:
                self.named.add(problem)
                self.warn(f"skipped: {problem}")
        return history

    def page(self, run_id: str | None) -> str | None:
        history = self.history()
        return index_page(history) if run_id is None else page_of(history, run_id)

    def keep(self, body: bytes) -> SavedRun:
        run = read_summary(body)
        # Named by content: sending it again changes nothing, and no upload overwrites another.
        write_durably(self.archive.folder / f"{hashlib.sha256(body).hexdigest()[:32]}.json", body)
        return run


@stream_request_body
class Route(RequestHandler):
    """`prepare` runs before any of the body is read, and a body is dropped unless a subclass keeps it."""

    def initialize(self, dashboard: Dashboard) -> None:
        self.dashboard = dashboard

    def set_default_headers(self) -> None:
        self.set_header("X-Content-Type-Options", "nosniff")

    def data_received(self, chunk: bytes) -> None:
        pass

    def refuse(self, status: int, why: str) -> None:
        self.set_status(status)
        path = self.request.path
        if path == "/api" or path.startswith("/api/"):
            self.finish({"error": why})
        else:
            self.finish(error_page(why, depth=path.count("/") - 1))

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        self.refuse(status_code, responses.get(status_code, "error").lower())

    def admitted(self) -> bool:
        offered = self.request.headers.get("Authorization", "").encode(errors="replace")
        # Digests have one length, so not even the token's length shows in the time taken.
        digests = (
            hashlib.sha256(each).digest() for each in (offered, f"Bearer {self.dashboard.token}".encode())
        )
        if hmac.compare_digest(next(digests), next(digests)):
            return True
        self.set_header("WWW-Authenticate", "Bearer")
        self.refuse(401, "the token is missing or wrong")
        return False


class Missing(Route):
    def prepare(self) -> None:
        self.refuse(404, "there is no such page")


class Pages(Route):
    async def get(self, run_id: str | None = None) -> None:
        text = await asyncio.get_running_loop().run_in_executor(
            self.dashboard.reader, self.dashboard.page, run_id
        )
        if text is None:
            self.refuse(404, "there is no such run")
        else:
            self.finish(text)

    head = get


class Identity(Route):
    def get(self) -> None:
        if self.admitted():
            self.finish({"name": UPLOADER})

    head = get


class Uploads(Route):
    def prepare(self) -> None:
        self.body = bytearray()
        length = self.request.headers.get("Content-Length", "")
        if self.admitted() and length.isdecimal() and (len(length) > 18 or int(length) > MAX_BYTES):
            self.refuse(413, TOO_LARGE)

    def data_received(self, chunk: bytes) -> None:
        self.body += chunk

    async def post(self) -> None:
        try:
            run = await asyncio.to_thread(self.dashboard.keep, bytes(self.body))
        except Damaged as error:
            self.refuse(400, str(error))
        except OSError as error:
            self.dashboard.warn(f"cannot write to {self.dashboard.archive.folder}: {error.strerror}")
            self.refuse(507, f"the run could not be stored: {error.strerror}")
        else:
            self.set_status(201)
            prefix = self.request.headers.get("X-Forwarded-Prefix", "").rstrip("/")
            site = f"{self.request.protocol}://{self.request.host}{prefix}"
            self.finish({"id": run.id, "url": f"{site}/{run_path(run)}"})


async def serve(dashboard: Dashboard, host: str, port: int, ready: Callable[[str], None]) -> None:
    """Until SIGINT or SIGTERM."""
    try:
        sockets = bind_sockets(port, host)
    except (OSError, UnicodeError) as error:
        raise DynoboxError(f"cannot listen on {authority(host, port)}: {error}") from None
    logging.getLogger("tornado.access").disabled = True
    given = {"dashboard": dashboard}
    application = Application(
        [
            (r"/(?:index\.html)?", Pages, given),
            (r"/runs/([0-9a-f]{16})\.html", Pages, given),
            (r"/api/whoami", Identity, given),
            (r"/api/runs", Uploads, given),
            (r".*", Missing, given),
        ]
    )
    # max_body_size also stops a chunked body, which declares no length.
    server = HTTPServer(
        application, max_body_size=MAX_BYTES, body_timeout=60, idle_connection_timeout=60, xheaders=True
    )
    server.add_sockets(sockets)
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    ready(f"http://{authority(host, sockets[0].getsockname()[1])}")
    await stop.wait()
    server.stop()
    await server.close_all_connections()
