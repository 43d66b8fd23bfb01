"""Gives the harness a scenario's MCP servers, and records which came up and what the mocks were asked."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from dynobox.guest import program_text
from dynobox.instruments.base import Instrument, Phase, TrialContext
from dynobox.instruments.mcp.mock import MockServer
from dynobox.instruments.mcp.of_plugins import plugin_servers, refuse_ambiguous
from dynobox.instruments.mcp.pipes import LineHandler, PipeServer
from dynobox.logs import read_log, tail, write_log
from dynobox.records.channels import MCP_CALLS, MCP_SERVERS, McpMockCall, ServerState
from dynobox.records.errors import HarnessFailed, SetupFailed, Skipped
from dynobox.records.evidence import Recording
from dynobox.records.status import SkipKind
from dynobox.records.wiring import McpServer, Wiring
from dynobox.suite.keys.mcp import RealServer, clash
from dynobox.suite.keys.script import all_steps
from dynobox.values import ShellText

PROBE_SECONDS = 30
_PROBE = "mcp_probe.py"
_ONE_WORD = re.compile(r"(?:[\w@%+:,./-]|\$\{\w+\})+")
_RELATIVE_PROGRAM = re.compile(r"[\w.][\w.@+-]*/")


class Mcp(Instrument):
    @contextmanager
    def attach(self, trial: TrialContext) -> Iterator[Wiring]:
        assert trial.harness
        self.trial = trial
        self._calls: list[McpMockCall] = []
        self._mocks: list[MockServer] = []
        self._watches: dict[str, Watch] = {}
        self._probes: dict[str, str | None] = {}
        self._fault: str | None = None
        mocks, real = trial.scenario.mcp_mocks, trial.scenario.mcp_servers
        if (mocks or real) and "mcp" not in trial.harness.capabilities:
            raise Skipped(SkipKind.UNSUPPORTED, f"{trial.harness.id} cannot be given MCP servers", "mcp")
        if problem := clash([*mocks, *real]):
            raise SetupFailed(problem)
        servers = {name: McpServer(self._pipe_argv(name), permitted=not trial.cell.asks) for name in mocks}
        for name, server in real.items():
            remote = McpServer(url=server.url, headers=server.headers)
            servers[name] = remote if server.url else McpServer(self._pipe_argv(name))
        refuse_ambiguous(trial, self._named())
        named = [state.spelt or state.name for state in self._of_others(self._named())]
        with PipeServer(trial.site.listen()) as self._pipes:
            yield Wiring(mcp_servers=servers, mcp_named=tuple(named))

    def collect(self, phase: Phase) -> Iterator[Recording[Any]]:
        if phase is Phase.LAUNCH:
            self._prepare()
        elif phase is Phase.SNAPSHOT:
            yield from self._record()
        elif phase is Phase.VERIFY and self._fault:
            raise HarnessFailed(self._fault)

    def _pipe_argv(self, name: str, program: str = "mcp_pipe.py") -> tuple[str, ...]:
        private = self.trial.dirs.private
        return (*self.trial.site.python(), str(private / program), str(private / f"mcp-{name}.json"))

    def _instruct(self, name: str, answer: LineHandler | None, **spec: object) -> None:
        if answer:
            spec |= {"host": self._pipes.host, "port": self._pipes.port, "ticket": self._pipes.ticket(answer)}
        file = self.trial.dirs.private / f"mcp-{name}.json"
        file.touch(0o600)
        file.write_text(json.dumps(spec), encoding="utf-8")

    def _prepare(self) -> None:
        trial = self.trial
        (trial.dirs.private / "mcp_pipe.py").write_text(program_text("mcp_pipe.py"), encoding="utf-8")
        for name, mock in trial.expand(trial.scenario.mcp_mocks).items():
            self._mocks.append(MockServer(name, mock, self._calls))
            self._instruct(name, self._mocks[-1].answer)
        for name, server in trial.scenario.mcp_servers.items():
            if server.url:
                self._probes[name] = self._probe(name, trial.expand(server))
                continue
            self._watches[name] = Watch()
            self._instruct(
                name,
                self._watches[name].answer,
                argv=[*server.launcher, *_argv_of(server, trial)],
                env=trial.expand(server.env),
                defaults=trial.env(wired=True),
                log=str(trial.dirs.logs / f"mcp-{name}.log"),
            )

    def _probe(self, name: str, server: RealServer) -> str | None:
        seconds = min(PROBE_SECONDS, self.trial.scenario.timeout / 2)
        self._instruct(name, None, url=server.url, headers=server.headers, seconds=seconds)
        (self.trial.dirs.private / _PROBE).write_text(program_text(_PROBE), encoding="utf-8")
        run = self.trial.run(shlex.join(self._pipe_argv(name, _PROBE)), f"mcp-{name}.log")
        if run.exit_code == 0:
            return None
        return f"did not answer at {server.url}: {tail(self.trial.secrets.text(run.stderr)).strip()}"

    def _record(self) -> Iterator[Recording[Any]]:
        trial = self.trial
        with self._pipes.lock:
            calls, states = tuple(self._calls), tuple(self._states())
            self._fault = next((mock.fault for mock in self._mocks if mock.fault), self._pipes.overflow)
        if self._fault:  # the harness's own error may end the trial before any claim can give it
            trial.warn(self._fault)
        for name, watch in self._watches.items():
            if watch.crash and watch.tools is not None:  # the CLI tells the model only that the line closed
                trial.warn(f"the MCP server '{name}' exited with code {watch.crash}{self._stderr(name)}")
        if self._mocks:
            asked = ({"server": call.server, "tool": call.tool, "input": call.input} for call in calls)
            lines = (json.dumps(each, ensure_ascii=False) + "\n" for each in asked)
            write_log(trial.dirs.logs / "mcp-calls.jsonl", "".join(lines))
        yield Recording(MCP_SERVERS, states)
        yield Recording(MCP_CALLS, calls, self._fault)

    def _states(self) -> Iterator[ServerState]:
        named = self._named()
        for mock in self._mocks:
            named.pop(mock.name, None)
            yield mock.state()
        for name, watch in self._watches.items():
            tools = named.pop(name, ())
            if watch.tools is None:
                yield ServerState(name, "declared", tools, down=watch.state + self._stderr(name))
            else:
                yield ServerState(name, "declared", tuple(watch.tools), listed=True)
        for name, down in self._probes.items():
            yield ServerState(name, "declared", named.pop(name, ()), down=down)
        yield from self._of_others(named)

    def _of_others(self, named: dict[str, tuple[str, ...]]) -> Iterator[ServerState]:
        """Those that plugins or set-up install. One that the CLI cannot start matters once it is named."""
        for state in plugin_servers(self.trial):
            uses = [named.pop(name) for name in list(named) if state.goes_by(name)]
            tools = tuple(dict.fromkeys(tool for each in uses for tool in each))
            yield replace(state, tools=tools, down=state.down if uses else None)
        yield from (ServerState(name, "named", tools) for name, tools in named.items())

    def _named(self) -> dict[str, tuple[str, ...]]:
        """The tools that claims and steps name, by server."""
        trial = self.trial
        pairs = [detail.partition("/")[::2] for detail in trial.needed(MCP_SERVERS)]
        steps = all_steps(trial.expand(trial.scenario.script))
        pairs += [(step.mcp.server, step.mcp.tool) for step in steps if step.mcp]
        named: dict[str, dict[str, None]] = {}
        for server, tool in pairs:
            named.setdefault(server, {})[tool] = None
        return {server: tuple(filter(None, tools)) for server, tools in named.items()}

    def _stderr(self, name: str) -> str:
        text, cut = read_log(self.trial.dirs.logs / f"mcp-{name}.log")
        secrets = self.trial.secrets
        said = tail(secrets.text(secrets.without_edge(text) if cut else text), 8, 700)
        return f"; its stderr ends:\n{said}" if said else ""


def _argv_of(server: RealServer, trial: TrialContext) -> list[str]:
    written, folder = (server.command or "").strip(), os.path.dirname(server.source.file)
    program = trial.expand(written)
    beside = os.path.join(folder, program)
    if server.args or _ONE_WORD.fullmatch(written) or ("/" in program and os.path.isfile(beside)):
        return [beside if "/" in program else program, *trial.expand(server.args)]
    line = trial.expand(ShellText(written))
    start = f"{shlex.quote(folder)}/" if _RELATIVE_PROGRAM.match(line) else ""
    return [trial.site.shell(), "-c", start + line]


class Watch:
    """What `mcp_pipe.py` says of a real server."""

    def __init__(self) -> None:
        self.tools: list[str] | None = None
        self.crash: int | None = None
        self.state = "was never started by the harness"

    def answer(self, line: bytes) -> bytes:
        with suppress(ValueError, LookupError, TypeError, RecursionError, OverflowError):
            news = json.loads(line)
            if "tools" in news:
                self.tools = list(dict.fromkeys([*(self.tools or ()), *map(str, news["tools"])]))
            elif "crash" in news:
                self.crash = int(news["crash"])
            else:
                self.state = str(news["state"])
        return b""
