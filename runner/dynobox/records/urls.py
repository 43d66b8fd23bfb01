"""When two URLs name the same endpoint."""

import ipaddress
import posixpath
import re
from urllib.parse import parse_qsl, unquote, urlsplit

from dynobox.frozen import frozen

DEFAULT_PORTS = {"http": 80, "https": 443}
LOCALHOST = "localhost"

Origin = tuple[str, int]


def host_name(host: str) -> str:
    """One spelling for each host. Every address of this machine's loopback is `localhost`."""
    host = host.lower().strip("[]").removesuffix(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host if host.isascii() else host.encode("idna").decode()
    address = getattr(address, "ipv4_mapped", None) or address
    return LOCALHOST if address.is_loopback or address.is_unspecified else str(address)


def is_local(host: str) -> bool:
    return host_name(host).rpartition(".")[2] == LOCALHOST


def authority(host: str, port: int, scheme: str = "") -> str:
    host = f"[{host}]" if ":" in host else host
    return host if port == DEFAULT_PORTS.get(scheme) else f"{host}:{port}"


@frozen
class Url:
    scheme: str
    origin: Origin
    path: str
    query: frozenset[tuple[str, str]]

    @classmethod
    def parse(cls, text: str) -> "Url":
        """Raises ValueError for anything but a whole http or https URL."""
        parts = urlsplit(text)
        if parts.scheme not in DEFAULT_PORTS or not parts.hostname or re.search(r"[\s*${]", parts.hostname):
            raise ValueError("it must start with http:// or https:// and a host, and has no wildcards")
        return cls(
            parts.scheme,
            (host_name(parts.hostname), parts.port or DEFAULT_PORTS[parts.scheme]),
            posixpath.normpath("/" + unquote(parts.path).lstrip("/")),
            frozenset(parse_qsl(parts.query, keep_blank_values=True)),
        )

    def covers(self, asked: "Url") -> bool:
        same = (self.scheme, self.origin, self.path) == (asked.scheme, asked.origin, asked.path)
        return same and self.query <= asked.query
