"""What Node and Python are given so that their connections use the proxy, or are at least known."""

import json
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dynobox.guest import program_text
from dynobox.instruments.base import TrialContext
from dynobox.instruments.http.rules import Rules
from dynobox.logs import read_log
from dynobox.records.channels import DIRECT, EXECUTIONS, REWIRED, DirectConnection
from dynobox.records.evidence import Recording
from dynobox.records.urls import authority, host_name, is_local
from dynobox.records.wiring import Wiring

_LOG = "DYNOBOX_CONNECTIONS"
# It takes itself off PATH, or a version manager that looks for the next `node` would find this one again.
# The preload puts it back.
_LAUNCHER = """\
case "${{NODE_OPTIONS-}}" in
  *{option}*) ;;
  *) export NODE_OPTIONS={option}" ${{NODE_OPTIONS-}}"
     {{ echo rewired node >>"$DYNOBOX_CONNECTIONS"; }} 2>/dev/null ;;
esac
case ":$PATH:" in *:{folder}:*) ;; *) exec {node} "$@" ;; esac
PATH=":$PATH:"
while case "$PATH" in *:{folder}:*) ;; *) false ;; esac; do
  PATH="${{PATH%%:{folder}:*}}:${{PATH#*:{folder}:}}"
done
PATH="${{PATH#:}}"
PATH="${{PATH%:}}"
command -v node >/dev/null && exec node "$@"
exec {node} "$@"
"""


class Runtimes:
    def __init__(self, trial: TrialContext) -> None:
        self._trial = trial
        self._folder = trial.dirs.private / "proxy"
        self._bin, self._log = self._folder / "bin", self._folder / "connections"
        self._preload = self._folder / "preload.cjs"
        self._option = f"--require {json.dumps(str(self._preload), ensure_ascii=False)}"

    def install(self) -> Wiring:
        site, env = self._folder / "python", self._trial.env()
        for folder in (self._bin, site):
            folder.mkdir(parents=True)
        self._preload.write_text(program_text("proxy_preload.cjs"), encoding="utf-8")
        (site / "sitecustomize.py").write_text(program_text("socket_watch.py"), encoding="utf-8")
        self._log.touch()
        self._trial.variables[_LOG] = str(self._log)
        wired = {
            "NODE_OPTIONS": f"{self._option} {env.get('NODE_OPTIONS', '')}".rstrip(),
            "PYTHONPATH": os.pathsep.join(filter(None, (str(site), env.get("PYTHONPATH")))),
        }
        return Wiring(env=wired, path=(str(self._bin),))

    def add_launcher(self) -> None:
        """A `node` that gives the preload back to a command that has set NODE_OPTIONS."""
        trial = self._trial
        if trial.wants(EXECUTIONS) or "node" in trial.scenario.cli_mocks:
            return  # it would count as a program that ran, or hide the mock
        if node := trial.site.which("node", trial.env().get("PATH", os.defpath)):
            # dash drops variables with names such as INPUT_A-B. With -p, bash reads no BASH_ENV.
            shell = trial.site.shell()
            first = f"#!{shell} -p\n" if os.path.basename(shell) == "bash" else "#!/bin/sh\n"
            values = {"option": self._option, "folder": str(self._bin), "node": node}
            text = _LAUNCHER.format_map({name: shlex.quote(value) for name, value in values.items()})
            _write_program(self._bin / "node", first + text)
            for name in {"npm", "npx"} - trial.scenario.cli_mocks.keys():  # scripts look for them beside it
                beside = os.path.join(os.path.dirname(node), name)
                if trial.site.which(name, trial.env().get("PATH", os.defpath)) == beside:
                    _write_program(self._bin / name, f'{first}exec {shlex.quote(beside)} "$@"\n')

    def stop_noting(self) -> None:
        """For later commands. What the agent left running goes on."""
        self._trial.variables[_LOG] = os.devnull

    def recordings(self, rules: Rules) -> Iterator[Recording[Any]]:
        text, cut = read_log(self._log)
        lines = [line.split(" ") for line in dict.fromkeys(text.splitlines())]
        reached = {line[2].lower().removesuffix(".") for line in lines if len(line) == 4}
        for host in sorted(filter(rules.mocks_host, reached)):
            self._trial.warn(f"a client went round the proxy to {host}, so the mock did not answer it")
        found = (each for line in lines if (each := _direct(line, rules)))
        yield Recording(
            DIRECT, tuple(dict.fromkeys(found)), "the log of connections is damaged" if cut else None
        )
        yield Recording(REWIRED, tuple(line[-1] for line in lines if line[0] == "rewired"))


def _direct(line: list[str], rules: Rules) -> DirectConnection | None:
    with suppress(ValueError):
        what, client, host, port = line
        # A server also looks up the address that it is about to listen on.
        if not (what == "lookup" and is_local(host)) and (names := rules.at((host_name(host), int(port)))):
            return DirectConnection(client, authority(host, int(port)), names)
    return None


def _write_program(file: Path, text: str) -> None:
    file.write_bytes(os.fsencode(text))
    file.chmod(0o755)
