"""Asks the provider, gets over passing trouble, and counts what was used."""

import ipaddress
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain, repeat
from time import monotonic
from urllib.parse import urlsplit

import requests

from dynobox.frozen import frozen
from dynobox.instruments.delays import Delays
from dynobox.instruments.model.apis.registry import APIS
from dynobox.instruments.model.responder import Downstream, Response, own_error
from dynobox.instruments.relay.meter import Reading, trouble_in
from dynobox.instruments.relay.outbound import Destination, KeyHeaders
from dynobox.records.events import Usage
from dynobox.records.trouble import Trouble

PAUSES_SECONDS = (0.5, 1.5, 3.0)
LIMIT_PAUSES_SECONDS = (1.0, 2.0, 4.0, 8.0, 15.0, 30.0)  # the last is repeated
HOLD_SECONDS = 20.0  # a reply that is cut before this can be asked for again, unseen by the harness
HEAD_SECONDS = 30.0  # a client of Google's streams waits only a minute for the head of a reply
CONNECT_SECONDS = 10.0
MAX_REPLY_BYTES = 64 << 20
_TOO_LONG = re.compile(r"context[ _](length|window|size)", re.IGNORECASE)  # a harness can mend that itself
_ABOUT_THE_KEY = re.compile(r"auth|api.key|credential|bearer", re.IGNORECASE)


@frozen
class _Refused:
    trouble: Trouble
    reply: tuple[int, str, bytes] | None = None  # as the harness may have it
    partly_sent: bool = False


class Forwarder:
    def __init__(
        self,
        to: Destination,
        roots: str,
        seconds: float,
        halt: Callable[[Trouble], None],
        delays: Delays,
        accepted: dict[str, KeyHeaders],
    ) -> None:
        """`accepted` remembers, by URL, how a gateway takes the key."""
        self.to = to
        self.closed = threading.Event()
        self._roots, self._seconds, self._halt = roots, seconds, halt
        self._delays, self._accepted = delays, accepted
        self._changed = threading.Condition()
        self._flying = 0
        self._replies: list[tuple[int, int]] = []
        self._whole = True

    def usage(self) -> tuple[Usage, bool]:
        """With no cost, and whether the provider gave all figures for every reply."""
        with self._changed:
            self._changed.wait_for(lambda: not self._flying, 2)
            replies = self._replies
            usage = Usage(sum(i for i, _ in replies), sum(o for _, o in replies), None, len(replies))
            return usage, self._whole and not self._flying

    def respond(self, target: str, body: bytes, headers: Mapping[str, str], client: Downstream) -> Response:
        """Passes on model requests and nothing else."""
        path = target.partition("?")[0]
        api = next((api for api in APIS if api.name in self.to.urls and api.handles(path)), None)
        if api is None:
            return _refuse(404, "the declared model is not served on this path")
        try:
            self.forward(
                api.name, target, headers, body, client, unmetered=api.fixed_answer(path) is not None
            )
        except (ValueError, RecursionError) as error:
            return _refuse(400, f"the request cannot be read: {error}")
        return _refuse(400, "the provider did not answer")  # harnesses would retry a 500

    def forward(
        self,
        api: str,
        target: str,
        headers: Mapping[str, str],
        body: bytes,
        client: Downstream,
        *,
        unmetered: bool,
    ) -> None:
        url, body = self.to.url(api, target), self.to.body(api, body)
        pauses, waited = iter(PAUSES_SECONDS), 0.0
        limit_pauses = chain(LIMIT_PAUSES_SECONDS, repeat(LIMIT_PAUSES_SECONDS[-1]))
        while not self.closed.is_set():
            self._fly(1)
            try:
                refused = self._ask_with_key(api, url, headers, body, client, unmetered)
            finally:
                self._fly(-1)
            if refused is None:
                return
            trouble = refused.trouble
            if refused.reply and (unmetered or not (trouble.final or trouble.passing or client.began)):
                client.send(*refused.reply)
                return
            if unmetered:
                return
            pause = next(limit_pauses if trouble.limited else pauses, None)
            seconds = max(pause or 0, trouble.wait)
            may_pass = trouble.passing and pause and not refused.partly_sent
            if not (may_pass and self._delays.allows(seconds, waited)):
                self._halt(trouble)
                self.closed.set()
                return
            waited += seconds
            if waited > HEAD_SECONDS and "alt=sse" in target:
                client.send(200, "text/event-stream", b"")
            self._delays.begin(trouble, seconds)
            self.closed.wait(seconds)

    def _ask_with_key(
        self, api: str, url: str, headers: Mapping[str, str], body: bytes, client: Downstream, unmetered: bool
    ) -> _Refused | None:
        ways, base = self.to.key_headers(api), self.to.urls[api]
        known = self._accepted.get(base)
        refusals: list[_Refused] = []
        for way in sorted(ways, key=lambda each: each != known):
            refused = self._ask(url, self.to.headers(headers, way), body, client, unmetered)
            if refused is None and len(ways) > 1:
                self._accepted[base] = way
            if refused is None or not _rejects_key(refused):
                return refused
            refusals.append(refused)
        first, said = refusals[0], dict.fromkeys(each.trouble.message for each in refusals)
        return replace(first, trouble=replace(first.trouble, message="; then ".join(said)))

    def _fly(self, change: int) -> None:
        with self._changed:
            self._flying += change
            self._changed.notify_all()

    def _ask(
        self, url: str, headers: Mapping[str, str], body: bytes, client: Downstream, unmetered: bool
    ) -> _Refused | None:
        with requests.Session() as session:
            session.trust_env = False  # or a .netrc would replace the key
            try:
                reply = session.post(
                    url,
                    body,
                    headers=headers,
                    stream=True,
                    allow_redirects=False,
                    timeout=(CONNECT_SECONDS, self._seconds),
                    verify=self._roots,
                    proxies=_proxies(url),
                )
                with reply:
                    if reply.status_code == 200 and not unmetered:
                        return self._pass_on(reply, client)
                    return self._as_given(reply, client)
            except (OSError, ValueError) as error:
                return _Refused(Trouble(None, f"{urlsplit(url).hostname} cannot be reached: {_cause(error)}"))

    def _as_given(self, reply: requests.Response, client: Downstream) -> _Refused | None:
        data = b"".join(_chunks(reply))
        data = data.replace(self.to.key.encode(), b"...") if self.to.key else data
        given = (reply.status_code, reply.headers.get("content-type", "application/json"), data)
        if reply.status_code != 200:
            return _Refused(trouble_in(reply.status_code, reply.headers, data), given)
        client.send(*given)
        return None

    def _pass_on(self, reply: requests.Response, client: Downstream) -> _Refused | None:
        kind = reply.headers.get("content-type", "application/json")
        data, sent, release = bytearray(), 0, monotonic() + HOLD_SECONDS
        for chunk in _chunks(reply):
            data += chunk
            if self.closed.is_set():
                break
            if monotonic() > release:
                client.send(200, kind, bytes(data[sent:]))
                sent = len(data)
        reading = Reading(bytes(data), streamed="event-stream" in kind)
        self._count(reading)
        if reading.trouble and not _TOO_LONG.search(reading.trouble.message):
            return _Refused(reading.trouble, partly_sent=sent > 0)
        if not (reading.ended or reading.trouble):
            begun = not data or any(word in kind for word in ("event-stream", "json"))
            cut = Trouble(
                None, f"its reply ({kind}) {'was cut short' if begun else 'is no answer of a model'}"
            )
            return _Refused(cut, partly_sent=sent > 0)
        client.send(200, kind, bytes(data[sent:]))
        return None

    def _count(self, reading: Reading) -> None:
        if reading.trouble and not (reading.tokens or reading.wrote):
            return  # a refusal, though its status is 200
        with self._changed:
            self._replies.append(reading.tokens or (0, 0))
            # The figure for the output comes last.
            self._whole &= reading.tokens is not None and (reading.ended or not reading.wrote)


def _rejects_key(refused: _Refused) -> bool:
    trouble = refused.trouble
    worded = trouble.status == 400 and _ABOUT_THE_KEY.search(trouble.message) is not None
    return refused.reply is not None and not trouble.exhausted and (worded or trouble.status in (401, 403))


def _refuse(status: int, why: str) -> Response:
    return own_error(status, f"dynobox: {why}", "api_error")


def _chunks(reply: requests.Response) -> Iterator[bytes]:
    """Ends early when the connection breaks; the content tells whether it is whole."""
    size = 0
    with suppress(requests.RequestException):
        for chunk in reply.iter_content(1024):
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                return
            yield chunk


def _proxies(url: str) -> dict[str, str]:
    host = urlsplit(url).hostname or ""
    local = host == "localhost"
    with suppress(ValueError):
        local = ipaddress.ip_address(host).is_loopback
    return {} if local else requests.utils.get_environ_proxies(url)


def _cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error) or type(error).__name__
