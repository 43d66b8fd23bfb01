"""One trial's running container."""

import itertools
import os
import re
import shlex
import socket
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from dynobox.backends import ports
from dynobox.backends.containers import scripts
from dynobox.backends.containers.command import ContainerCommand, ContainerProcess
from dynobox.backends.containers.daemon import Daemon
from dynobox.records.errors import Skipped
from dynobox.records.protocols import Listener, LiveProcess, Process, Spawn
from dynobox.records.regexes import Regex
from dynobox.records.status import SkipKind
from dynobox.records.wiring import TrialDirs
from dynobox.trust import CA_VARIABLES, certificates

HOLDER = "dynobox-holder"  # the name of the shell that keeps a container running
_PORTABLE = Regex(r"CI|USER|LOGNAME|TZ|(?i:no_proxy)")
_ADDRESS = Regex(r"GOPROXY|(?i:(https?|all)_proxy|npm_config_registry)")
_HOST_ONLY = Regex(r"(^|[/@,|])(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])([:/,|]|$)|^file:", re.I)


@dataclass
class Image:
    name: str
    id: str
    env: Mapping[str, str]
    programs: Mapping[str, str] = field(default_factory=dict)  # those of CONNECTORS; empty if it lacks one


class ContainerSite:
    def __init__(self, daemon: Daemon, name: str, image: Image, dirs: TrialDirs, *, rootless: bool) -> None:
        self._daemon, self._name, self._image, self._dirs = daemon, name, image, dirs
        with daemon.session("describe the trial's container") as api:
            state = api.inspect_container(name)
        self._pid = state["State"]["Pid"]
        gateways = (each["Gateway"] for each in state["NetworkSettings"]["Networks"].values())
        self._gateway: str | None = None if rootless else next(filter(_is_ours, gateways), None)
        self._ports = itertools.count(ports.PORTS.start)
        self._published: dict[int, int] = {}  # a port inside -> the one on 127.0.0.1
        self._servers = ExitStack()
        self._env: dict[str, str] | None = None
        if not image.programs:
            found = self.ask(scripts.WHICH, image.env["PATH"], *scripts.CONNECTORS).splitlines()
            image.programs = dict(zip(scripts.CONNECTORS, found, strict=True))

    def ask(self, script: str, *args: str) -> str:
        return ContainerCommand(self._daemon, self._name, script, *args).result()

    def spawn(self, spec: Spawn) -> Process:
        words = list(map(str, (spec.cwd, spec.stdin or os.devnull, spec.stdout, spec.stderr, *spec.argv)))
        env = {str(name): str(value) for name, value in spec.env.items()}
        command = ContainerCommand(self._daemon, self._name, scripts.SPAWN, *words, env=env)
        return ContainerProcess(command, lambda pid: self.ask(scripts.END, str(pid)))

    def environment(self, host: Mapping[str, str]) -> Mapping[str, str]:
        if self._env is None:
            defaults = {"LANG": "C.UTF-8", "SHELL": self.shell()}
            self._env = defaults | _carried_over(host, self._dirs.private) | dict(self._image.env)
        return self._env

    def listen(self) -> str:
        if not self._gateway:
            raise Skipped(
                SkipKind.UNSUPPORTED,
                f"this {self._daemon.name} is rootless or in a virtual machine, so its containers cannot "
                "reach the servers that dynobox runs for a model, a mock, a service or HTTP capture",
            )
        return self._gateway

    def reach(self, port: int) -> tuple[str, int]:
        """An engine publishes only ports named before the start, and cannot reach a server on the
        container's own loopback. So each connection is carried by a small program inside.
        """
        from dynobox.tcp import Link, TcpServer, received

        if port not in self._published:
            program = next((name for name, path in self._image.programs.items() if path), None)
            if program is None:
                raise self._lacks("python3, nc or bash", "to reach a port inside")
            line = shlex.join((self._image.programs[program], *scripts.CONNECTORS[program], str(port)))

            def carry(link: Link) -> None:
                inside = ContainerCommand(self._daemon, self._name, f"exec {line}")
                link.splice(inside.socket, received(link.connection), inside.output())

            self._published[port] = self._servers.enter_context(TcpServer("127.0.0.1", carry)).port
        return "127.0.0.1", self._published[port]

    def reserve_port(self) -> int:
        return next(self._ports)  # the container's ports are all its own

    def listeners(self, port: int | None) -> Sequence[Listener]:
        tables = self.ask(scripts.TCP_TABLES).split("\n\n")
        return [each for table in tables for each in ports.from_proc(table) if port in (None, each.port)]

    def python(self) -> tuple[str, ...]:
        if not self._image.programs["python3"]:
            raise self._lacks("python3", "for agents, hooks, the trace and mocks")
        return self._image.programs["python3"], "-I", "-S"

    def shell(self) -> str:
        return self._image.programs["bash"] or "/bin/sh"

    def which(self, program: str, path: str) -> str | None:
        return self.ask(scripts.WHICH, path, program).removesuffix("\n") or None

    def processes(self) -> Sequence[LiveProcess]:
        rows = (line.partition(" ") for line in self.ask(scripts.PROCESSES).split("\n") if line)
        live = {int(pid): command.strip() for pid, _, command in rows if pid != "1"}
        holder = min((pid for pid, command in live.items() if HOLDER in command), default=None)
        return [LiveProcess(pid, command) for pid, command in live.items() if pid != holder]

    def root(self) -> str:
        root = f"/proc/{self._pid}/root"
        with suppress(OSError):
            if Path(f"{root}{self._dirs.private}").samefile(self._dirs.private) and self._pid:
                return root
        why = f"the files of a {self._daemon.name} container cannot be read from here"
        raise Skipped(SkipKind.UNSUPPORTED, f"{why}, and process.* claims need that")

    def close(self) -> None:
        self._servers.close()

    def _lacks(self, program: str, purpose: str) -> Skipped:
        why = f"the image {self._image.name} has no {program}, which dynobox needs {purpose}"
        return Skipped(SkipKind.NOT_INSTALLED, why)


def _is_ours(address: str) -> bool:
    if not address:
        return False  # to `bind`, that would be every interface
    with socket.socket() as probe, suppress(OSError):
        probe.bind((address, 0))
        return True
    return False


def _carried_over(host: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Those that still mean something inside. A CA bundle is copied into `folder`, less any private key."""
    kept = {}
    for name, value in host.items():
        if _PORTABLE.fullmatch(name) or (_ADDRESS.fullmatch(name) and not _HOST_ONLY.search(value)):
            kept[name] = value
        elif name in CA_VARIABLES and (found := certificates(value)):
            with suppress(OSError):
                copy = folder / f"{name}.pem"
                copy.write_bytes(b"\n".join((*found, b"")))
                kept[name] = str(copy)
    return kept
