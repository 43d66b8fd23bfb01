"""What a trial's evidence shows of requests that went round the proxy."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from dynobox import shell
from dynobox.assertions.findings import quote
from dynobox.assertions.matching import unproxied
from dynobox.assertions.matching.endpoints import Reading
from dynobox.assertions.matching.indirect import OwnCode, is_opaque
from dynobox.assertions.matching.seen import SeenCommand, commands_seen, is_mocked, parsed
from dynobox.frozen import frozen
from dynobox.records.channels import DIRECT, HTTP, REWIRED, RUN, TOOLS, WatchedEndpoint
from dynobox.records.evidence import Evidence
from dynobox.records.urls import DEFAULT_PORTS, LOCALHOST, Url, is_local
from dynobox.shell import git

_CLIENTS = ("curl", "wget", "http", "https", "xh")
_GIT_REQUESTS = ("clone", "fetch", "ls-remote", "pull", "push", "submodule")
_RAW = ("nc", "ncat", "netcat", "socat", "telnet")
_NO_DATA = re.compile(r"-[a-z]*[zl][a-z\d]*|--listen")
_NODE = re.compile(r"node(?:js)?|npm|npx|pnpm|pnpx|yarn|tsx|ts-node")
_PYTHON = re.compile(r"(?:python|pypy|pip)[\d.]*|pytest")
_COMPILED = (".java", ".go", ".rs", ".c", ".cs", ".kt")
_OWN_CONNECTIONS = re.compile(
    r"socket|fsockopen|/dev/tcp/|\bnet\.(?:connect|createConnection|Dial)|\b(?:nc|netcat|ncat|socat)\s"
    r"|http\.client|HTTPS?Connection|aiohttp|urllib3|trust_env|ProxyHandler|undici"
    r"|HTTP::Tiny|\bLWP\b|Net::HTTP|net/http|java\.net|file_get_contents",
    re.IGNORECASE,
)
_CHILDREN = re.compile(r"\b(?:curl|wget|child_process|subprocess)\b")
_LOOPBACK = r"localhost|127(?:\.\d+){1,3}|0\.0\.0\.0|::1"
_URL = re.compile(r"https?://[^\s\"'<>]+", re.IGNORECASE)
_COMPUTED_HOST = re.compile(r"(?:\w+://)?[^/\s=]*[$`]")


@frozen
class Detour:
    what: str
    shown: bool = True  # False when there may have been none


def detours(endpoint: WatchedEndpoint, reading: Reading, evidence: Evidence) -> Iterator[Detour]:
    for each in evidence.get(DIRECT):
        if endpoint.name in each.endpoints:
            yield Detour(f"{each.client} connected to {each.address} past the proxy")
    seen = {each for request in evidence[HTTP] for each in urls_in(request.url)}
    if endpoint.method == "GET":
        yield from _fetched(reading, seen, evidence)
    commands = _commands(evidence)
    visited = any(_server(each) == _server(reading.url) for each in seen)
    search = _Search(reading.url, visited, evidence, commands)
    for seen_command in commands:
        command, result = seen_command.command, seen_command.result
        stopped = (result and result.outcome == "denied") or is_mocked(command.executable, evidence)
        if not (stopped or command.read_through) and (found := search.of(seen_command)):
            yield Detour(f"{quote(command.text)} {found.what}", found.shown)


def detour_to(host: str, evidence: Evidence) -> Detour | None:
    """The first that the trial's commands and tool calls show, whatever the path."""
    url = f"https://{host}/**"
    found = detours(WatchedEndpoint(url, "GET", url), Reading(url, wild=True), evidence)
    return next((each for each in found if each.shown), None)


def urls_in(text: str) -> Iterator[Url]:
    for found in _URL.findall(text):
        with suppress(ValueError):
            yield Url.parse(found)


def _server(url: Url) -> tuple[str, int | None]:
    host, port = url.origin
    return LOCALHOST if is_local(host) else host, None if port in DEFAULT_PORTS.values() else port


def _commands(evidence: Evidence) -> Sequence[SeenCommand]:
    if TOOLS in evidence:
        return commands_seen(evidence).commands
    lines = (each.command for each in evidence.get(RUN))
    return [SeenCommand(0, each, None, line) for line in lines for each in parsed(line, evidence).commands]


def _fetched(reading: Reading, seen: set[Url], evidence: Evidence) -> Iterator[Detour]:
    """A CLI's own tool may ignore the proxy, change the scheme, or leave the request to its provider."""
    for call in evidence.get(TOOLS):
        if call.kind != "web_fetch" or call.denied:
            continue
        values = (
            each for value in call.input.values() for each in (value if isinstance(value, list) else [value])
        )
        text = " ".join(map(str, values))
        for url in urls_in(re.sub(r"[.,;:!?)]+(?=\s|$)", "", text)):
            near = reading.resemblance(url)
            asked = reading.url.covers(url) or (near and near.degree != "possible")
            if asked and not any(url.covers(each) or each.covers(url) for each in seen):
                yield Detour(f"{call.name} was asked for it, and no such request came to the proxy")


class _Search:
    """Looks in commands for ways round the proxy to one server."""

    def __init__(self, url: Url, visited: bool, evidence: Evidence, commands: Sequence[SeenCommand]) -> None:
        """`visited`: the proxy saw some request to that server."""
        self._origin, self._visited, self._evidence = url.origin, visited, evidence
        self._own = OwnCode(evidence.get(TOOLS), commands)
        self._watched, self._rewired = DIRECT in evidence, bool(evidence.get(REWIRED))
        host, port = _server(url)
        names = rf"(?:{_LOOPBACK})" if is_local(host) else rf"(?<![\w.-]){re.escape(host)}"
        no_other_port = "" if port else r"(?!\]?:(?!80\b|443\b)\d)"
        self._host = re.compile(rf"{names}(?!\.?[\w-]){no_other_port}", re.IGNORECASE)
        self._port = re.compile(rf"(?<!\d){port}(?!\d)" if port else "")

    def of(self, seen: SeenCommand) -> Detour | None:
        command = seen.command
        if "/dev/tcp/" in command.text or _is_raw(command):
            return self._raw(command, seen.line)
        if command.executable in _RAW:
            return None  # it only listens, or tries a port
        client = command.executable in _CLIENTS or (
            command.executable == "git" and git.verb_of(command.words) in _GIT_REQUESTS
        )
        if not client and not is_opaque(seen):
            return None
        scope = unproxied.scope(command, seen.line, parsed(seen.line, self._evidence).commands)
        return self._client(command, scope) if client else self._program(seen, scope)

    def _names(self, text: str) -> bool:
        return bool(self._host.search(text) and self._port.search(text))

    def _raw(self, command: shell.Command, line: str) -> Detour | None:
        computed = re.search(r"[$`]", " ".join(command.args) if _is_raw(command) else command.text)
        if not (self._names(command.text) or computed):
            return None
        if _is_raw(command) or "HTTP/" in line or "<>" in command.text:
            return Detour("opens a connection past the proxy")
        return Detour("may send a request past the proxy", shown=False)  # usually it waits for a port

    def _client(self, command: shell.Command, scope: str) -> Detour | None:
        named = self._names(" ".join(command.args))
        written = any("://" in each or re.match(_LOOPBACK, each) for each in command.args)
        if not named and written and not any(map(_COMPUTED_HOST.match, command.args)):
            return None
        options = f"{scope}\n{command.text}" if command.dynamic_args else command.text
        if unproxied.refuses_proxy(options, self._origin):
            return Detour("is told not to use the proxy")
        if how := unproxied.lost_variables(scope, self._origin):
            return Detour(f"runs {how}")
        if named and unproxied.changes_user(scope):
            return Detour("runs as another user, without the proxy's variables")
        return self._unseen() if named and not self._visited else None

    def _program(self, seen: SeenCommand, scope: str) -> Detour | None:
        command = seen.command
        if how := unproxied.lost_variables(scope, self._origin):
            return Detour(f"runs {how}")
        sources = [each for each in command.args if each.endswith(_COMPILED)]
        is_python = bool(_PYTHON.fullmatch(command.executable))
        if unwatched := is_python and unproxied.drops_python_watch(scope + command.text):
            sources += (each for each in self._own.files if each.endswith(".py"))  # it may import any
        code = "\n".join(self._own.all_run_by(seen) + self._own.saved(sources, seen.call))
        named = self._names("\n".join((*command.args, command.stdin, code)))
        is_node = bool(_NODE.fullmatch(command.executable))
        by_path = re.search(r"/node(?:js)?[\"']?\s", command.text)
        replaced = unproxied.replaces_node_options(f"{scope}\n{code}")
        if replaced and (by_path or not self._rewired) and (is_node or named):
            return Detour("runs with other NODE_OPTIONS, so Node does not use the proxy")
        if not named:
            aimless = self._turns_off(code) and not any(urls_in(code))
            return Detour("turns the proxy off, for an address that it does not show") if aimless else None
        text = f"{command.text}\n{code}"
        if self._turns_off(text):
            return Detour("names the endpoint's server, and turns the proxy off")
        if self._watched and (is_node or is_python) and not (unwatched or unproxied.changes_user(scope)):
            return self._unseen() if not self._visited and _CHILDREN.search(code) else None
        if _OWN_CONNECTIONS.search(text):
            what = "names the endpoint's server, and uses a client that may ignore the proxy"
            return Detour(what, shown=not self._visited)
        return None if self._visited else self._unseen()

    def _turns_off(self, text: str) -> bool:
        return bool(
            unproxied.refuses_proxy(text, self._origin) or unproxied.lost_variables(text, self._origin)
        )

    def _unseen(self) -> Detour:
        return Detour("names the endpoint's server, and no request to that came to the proxy", shown=False)


def _is_raw(command: shell.Command) -> bool:
    if command.executable == "openssl":
        return "s_client" in command.args
    return command.executable in _RAW and not any(map(_NO_DATA.fullmatch, command.args))
