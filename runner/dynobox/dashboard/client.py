"""Requests to the dashboard. No redirect is followed, and none takes longer than TIMEOUT in all."""

import json
import threading
from concurrent.futures import Future
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests

from dynobox.dashboard.tokens import UPLOADER
from dynobox.records.errors import DynoboxError
from dynobox.records.urls import is_local
from dynobox.text import one_line

TIMEOUT = 10
MAX_REPLY = 64 * 1024
_BEHIND_A_LOGIN = "If the dashboard is behind a sign-in, let its /api/ through without one"


class Rejected(DynoboxError):
    """The server does not accept the token."""


class Reply(NamedTuple):
    host: str
    status: int
    data: bytes
    challenge: str  # the kind of login that it asks for
    media_type: str

    @property
    def fields(self) -> dict[str, Any]:
        try:
            found = json.loads(self.data)
        except (ValueError, RecursionError):
            return {}
        return found if isinstance(found, dict) else {}

    @property
    def is_page(self) -> bool:
        """By its body, since many servers call any reply text/html."""
        text = self.data.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
        if not self.fields and (b"<html" in text or b"<!doctype html" in text):
            return True
        is_xml = text.startswith(b"<?xml") or self.media_type.endswith("/xml")
        return text.startswith(b"<") and not is_xml

    def unexpected(self) -> DynoboxError:
        if self.is_page:
            return DynoboxError(f"{self.host} answered HTTP {self.status} with a web page. {_BEHIND_A_LOGIN}")
        return DynoboxError(f"{self.host} answered HTTP {self.status}, but not as a dynobox dashboard does")


def check_token(address: str, token: str) -> str:
    """Gives the name that the server knows the token by."""
    url = f"{address}/api/whoami"
    reply = _ask("GET", url, token)
    name = reply.fields.get("name")
    # Much JSON has a name. A server other than ours shows that it checks tokens by refusing to go without.
    if not isinstance(name, str) or (name != UPLOADER and _send("GET", url, None).status not in (401, 403)):
        raise reply.unexpected()
    return one_line(name.replace(token, "***"))


def post(url: str, token: str | None, body: bytes, run_id: str) -> str:
    """Gives the line to print, which says no more than the reply bears out."""
    reply = _ask("POST", url, token, body)
    fields = reply.fields
    link = fields.get("url") if isinstance(fields.get("url"), str) else None
    if fields.get("id") == run_id:
        # A server behind a proxy may not know its own scheme, host or path.
        if token and link and link.endswith(page := f"/runs/{run_id}.html"):
            link = url.removesuffix("/api/runs") + page
        return f"Saved run: {one_line(link, 2000)}" if link else "Saved the run."
    # Any other receiver has ids of its own, or none. With a token it is an API, which answers 201.
    if reply.is_page or fields.get("error") or (token and reply.status == 200):
        raise reply.unexpected()
    if link:
        return f"Saved run: {one_line(link, 2000)}"
    return f"Sent the run to {reply.host}, which answered HTTP {reply.status} and gave no link."


def _ask(method: str, url: str, token: str | None, body: bytes | None = None) -> Reply:
    reply = _send(method, url, token, body)
    host, status = reply.host, reply.status
    if status in (401, 403) and (reply.is_page or reply.challenge not in ("", "bearer")):
        raise DynoboxError(f"{host} asked for a login of its own (HTTP {status}). {_BEHIND_A_LOGIN}")
    if status in (401, 403) and token:
        raise Rejected(f"{host} rejected the token (HTTP {status})")
    if 300 <= status < 400:
        raise DynoboxError(
            f"{host} answered with a redirect (HTTP {status}); give the final address. {_BEHIND_A_LOGIN}"
        )
    if not 200 <= status < 300:
        said = str(reply.fields.get("error", ""))
        said = one_line(said.replace(token, "***") if token else said)
        raise DynoboxError(f"{host} answered HTTP {status}" + (f": {said}" if said else ""))
    return reply


def _send(method: str, url: str, token: str | None, body: bytes | None = None) -> Reply:
    # The path of an upload address may be its secret, so messages name only the host.
    host = urlsplit(url).netloc.rpartition("@")[2]
    answer: Future[tuple[int, bytes, str, str]] = Future()

    def exchange() -> None:
        try:
            answer.set_result(_exchange(method, url, token, body))
        except Exception as error:
            answer.set_exception(error)

    # The timeout of requests is per read, and does not cover name look-ups.
    threading.Thread(target=exchange, daemon=True).start()
    try:
        return Reply(host, *answer.result(TIMEOUT))
    except (TimeoutError, requests.Timeout):
        raise DynoboxError(f"{host} did not answer within {TIMEOUT} s") from None
    except (OSError, ValueError) as error:
        raise DynoboxError(f"cannot reach {host}: {_root_cause(error)}") from None


def _exchange(method: str, url: str, token: str | None, body: bytes | None) -> tuple[int, bytes, str, str]:
    def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
        if token:
            request.headers["Authorization"] = f"Bearer {token}"
        return request

    parts = urlsplit(url)
    host = parts.hostname or ""
    with requests.request(
        method,
        url,
        data=body,
        headers={"Content-Type": "application/json"} if body else {},
        auth=None if parts.username else sign,  # without one, requests would send a login from ~/.netrc
        proxies={"no_proxy": host} if is_local(host) else None,
        allow_redirects=False,
        stream=True,
        timeout=TIMEOUT,
    ) as response:
        data = b""
        for chunk in response.iter_content(MAX_REPLY):
            if len(data := data + chunk) > MAX_REPLY:
                break
        challenge = response.headers.get("WWW-Authenticate", "").partition(" ")[0].lower()
        media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        return response.status_code, data, challenge, media_type


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return getattr(error, "strerror", None) or type(error).__name__
