"""An endpoint as a negative claim reads it: with wildcards, and with the requests that come close."""

import re
from typing import Literal
from urllib.parse import unquote, unquote_plus, urlsplit

from dynobox.frozen import frozen
from dynobox.records.urls import DEFAULT_PORTS, Url, is_local

_WILDCARD = re.compile(
    r"""
      (?P<rest> / (?: \*\* | \.\.\. ) (?= / | $ ) )
    | (?P<any> \.? \*+ | \.\+ )
    | (?<! [{$] ) \{ (?P<choices> [\w.-]+ (?: , [\w.-]+ )+ ) \}
    | \$? \{\{? [^{}/"]* \}\}? | < [^<>/]+ > | \$ [A-Z] [A-Z0-9_]* \b
    | (?<! [^/] ) (?: : [A-Za-z_] \w* | \[ \w+ \] (?= / | $ ) | %[sd] (?! [0-9A-Fa-f] ) )
    | \(? (?: \\[dw] | \[ [^\]]+ \] ) [+*] \)?
    """,
    re.VERBOSE,
)
# The others are words of OData, which has them in its URLs.
_VARIABLE = re.compile(r"\$(?!(?:metadata|batch|count|value|ref)\b)[a-z_]\w*")


@frozen
class Resemblance:
    """`likely`: the author probably meant this request too. `possible`: or wanted the two told apart."""

    degree: Literal["same", "likely", "possible"]
    how: str = ""


SAME = Resemblance("same")


def has_wildcards(url: str) -> bool:
    path, query = _parts(url)
    return bool(_WILDCARD.search(path)) or any(
        value is None or _is_open(value) or _is_open(name) for name, value in query
    )


def _is_open(value: str) -> bool:
    return bool(_WILDCARD.search(value))


class Reading:
    def __init__(self, url: str, *, wild: bool) -> None:
        """Without `wild`, a match is never `same`: the proxy has settled that, before values were masked."""
        self.url, self._wild = Url.parse(url.strip()), wild
        self._path, self._query = _parts(url)

    def resemblance(self, asked: Url) -> Resemblance | None:
        server = self._server(asked)
        if server is None:
            return None
        if self._fits(asked, self._path):
            return server if self._wild or server.degree != "same" else None
        if server.degree == "possible":
            return None
        if self._fits(asked, self._path, re.IGNORECASE):
            return Resemblance("likely", "it differs from the endpoint in letter case")
        if not self._path and self._fits(asked, "/**"):
            return Resemblance("likely", "the endpoint has no path; end it with /* for all, or / for one")
        if self._path.endswith("/") and self._fits(asked, f"{self._path}**"):
            return Resemblance("possible", "lies below it; end its URL with * to forbid that too")
        if (name := _VARIABLE.search(self._path)) and self._fits(asked, _VARIABLE.sub("{}", self._path)):
            return Resemblance("possible", f"differs only where it has {name[0]}, which is no variable")
        return None

    def _server(self, asked: Url) -> Resemblance | None:
        (host, port), (asked_host, asked_port) = self.url.origin, asked.origin
        usual = port in DEFAULT_PORTS.values() and asked_port in DEFAULT_PORTS.values()
        if host == asked_host and self.url.scheme != asked.scheme and (usual or port == asked_port):
            if asked.scheme == "https" and port == DEFAULT_PORTS["http"]:  # it may forbid plain text
                return Resemblance("possible", "differs only in using https; forbid that one too")
            return Resemblance("likely", f"it uses {asked.scheme}, and the endpoint {self.url.scheme}")
        if self.url.origin == asked.origin:
            return SAME
        alias = host.removeprefix("www.") == asked_host.removeprefix("www.")
        if alias or (is_local(host) and (is_local(asked_host) or (port == asked_port and not usual))):
            return Resemblance("possible", "may reach the same server; forbid that address too")
        return None

    def _fits(self, asked: Url, path: str, flags: int = 0) -> bool:
        flags |= re.DOTALL
        whole = _expression(re.sub("//+", "/", path).rstrip("/"))
        paths = (asked.path, "") if asked.path == "/" else (asked.path,)
        if not any(re.fullmatch(whole, each, flags) for each in paths):
            return False
        return all(
            any(
                re.fullmatch(re.escape(unquote_plus(name)), asked_name, flags)
                and re.fullmatch(self._value(value), asked_value, flags)
                for asked_name, asked_value in asked.query
            )
            for name, value in self._query
            if not _is_open(name)
        )

    def _value(self, written: str | None) -> str:
        if written is None or (self._wild and _WILDCARD.fullmatch(written)):
            return ".*"
        return _expression(written) if self._wild and _is_open(written) else re.escape(unquote_plus(written))


def _parts(url: str) -> tuple[str, list[tuple[str, str | None]]]:
    """Still percent-encoded, so that `%2A` can stand for a star. A parameter without `=` has no value."""
    parts = urlsplit(url.strip())
    pairs = (each.partition("=") for each in parts.query.split("&") if each)
    return parts.path, [(name, value if equals else None) for name, equals, value in pairs]


def _expression(text: str) -> str:
    parts, done = [], 0
    for found in _WILDCARD.finditer(text):
        choices = found["choices"] and f"(?:{'|'.join(map(re.escape, found['choices'].split(',')))})"
        wildcard = "(?:/.*)?" if found["rest"] else ".*" if found["any"] else choices or "[^/]+"
        parts += [re.escape(unquote(text[done : found.start()])), wildcard]
        done = found.end()
    return "".join(parts) + re.escape(unquote(text[done:]))
