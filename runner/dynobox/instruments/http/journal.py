"""One trial's requests. They are kept in the runner, where the agent cannot edit them."""

import json
import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from dynobox.records.channels import HTTP, HttpRequest
from dynobox.records.evidence import Recording
from dynobox.redaction.names import CREDENTIAL_NAME, without_credentials

MAX_REQUESTS = 20_000


@dataclass(slots=True)
class _Entry:
    request: HttpRequest
    host: str
    headers: dict[str, str]


class HttpJournal:
    """The proxy's thread writes, and the trial's reads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: dict[str, _Entry] = {}  # by flow
        self._unread: dict[str, str] = {}  # by connection: why it showed no request

    def request(self, flow: str, request: HttpRequest, host: str, headers: Iterable[tuple[str, str]]) -> None:
        shown = {
            name.lower(): without_credentials(value)
            for name, value in headers
            if not CREDENTIAL_NAME.search(name)
        }
        with self._lock:
            if len(self._entries) < MAX_REQUESTS:
                self._entries[flow] = _Entry(request, host, shown)
            else:
                self._unread["limit"] = f"only the first {MAX_REQUESTS} requests were recorded"

    def amend(self, flow: str, **facts: Any) -> None:
        with self._lock:
            if entry := self._entries.get(flow):
                entry.request = replace(entry.request, **facts)

    def unread(self, connection: str, why: str) -> None:
        """It stays a gap unless `read` follows."""
        with self._lock:
            self._unread[connection] = why

    def read(self, connection: str) -> None:
        with self._lock:
            self._unread.pop(connection, None)

    def recording(self) -> Recording[HttpRequest]:
        with self._lock:
            gaps = list(dict.fromkeys(self._unread.values()))
            requests = tuple(entry.request for entry in self._entries.values())
        return Recording(HTTP, requests, "; ".join(gaps[:3]) or None)

    def forwarded_to(self) -> set[str]:
        with self._lock:
            return {each.host for each in self._entries.values() if each.request.handling == "forwarded"}

    def lines(self, by: str) -> str:
        with self._lock:
            records = [_record(entry) for entry in self._entries.values()]
            records += ({"unread": why} for why in dict.fromkeys(self._unread.values()))
        return "".join(json.dumps({"schema": "dynobox.http.v1", "by": by, **each}) + "\n" for each in records)


def _record(entry: _Entry) -> dict[str, Any]:
    request = entry.request
    return {
        "method": request.method,
        "url": request.url,
        "endpoints": request.endpoints,
        "handling": request.handling,
        "status": request.status,
        "error": request.error,
        "headers": entry.headers,
    }
