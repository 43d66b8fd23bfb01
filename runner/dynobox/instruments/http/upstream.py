"""The proxy that the machine already uses."""

import base64
from collections.abc import Mapping
from dataclasses import field
from typing import Literal
from urllib.parse import unquote, urlsplit

from dynobox.frozen import frozen
from dynobox.records.errors import SetupFailed
from dynobox.records.urls import DEFAULT_PORTS, Origin


@frozen
class Upstream:
    scheme: Literal["http", "https"]
    address: Origin
    authorization: str | None = field(repr=False)


def upstreams(env: Mapping[str, str]) -> dict[str, Upstream]:
    """By the scheme of the requests that each is for."""
    found = {}
    for scheme in DEFAULT_PORTS:
        names = (f"{scheme}_proxy", f"{scheme.upper()}_PROXY", "all_proxy", "ALL_PROXY")
        if name := next((each for each in names if env.get(each, "").strip()), None):
            try:
                found[scheme] = _upstream(env[name].strip())
            except ValueError:  # its message could quote the password
                raise SetupFailed(
                    f"HTTP capture cannot chain to the proxy in {name}: "
                    "it must be http://[user:password@]host[:port], or the same with https"
                ) from None
    return found


def _upstream(url: str) -> Upstream:
    parts = urlsplit(url if "://" in url else f"http://{url}")
    if parts.scheme not in DEFAULT_PORTS or not parts.hostname:
        raise ValueError(parts.scheme)
    login = unquote(f"{parts.username}:{parts.password or ''}").encode()
    return Upstream(
        "https" if parts.scheme == "https" else "http",
        (parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme]),
        f"Basic {base64.b64encode(login).decode()}" if parts.username else None,
    )
