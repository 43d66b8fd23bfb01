"""Runs the user's npm, with their registry and their rules for the scripts of dependencies."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from dynobox.capture import captured
from dynobox.records.errors import DynoboxError
from dynobox.records.regexes import Regex
from dynobox.records.wiring import NpmPackage

NPM_SECONDS = 900
NETWORK_FAULT = Regex(r"\b(ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ECONNRESET|ETIMEDOUT|ENETUNREACH|ENOTCACHED)\b")
_BLOCKED = Regex(r"^npm warn install-scripts +(\S+?)(?:@\d\S*)? \((?:pre|post)?install:", re.MULTILINE)
# npm 12 refuses the first in a project, and with the second it fails where it would skip a script.
_SCRIPT_RULES = Regex(r"npm_config_(strict[-_])?allow[-_]scripts", re.IGNORECASE)

Env = Mapping[str, str]


class Npm:
    """For one package, in one folder."""

    def __init__(self, package: NpmPackage, folder: Path, env: Env, job: str = "install") -> None:
        self._name, self._folder, self._env = package.name, folder, env
        self.spec = f"{package.name}@{package.version}"
        self._cannot = f"cannot {job} {self.spec}"
        program = shutil.which("npm", path=env.get("PATH", os.defpath))
        if program is None:
            raise DynoboxError(f"{self._cannot}: npm is not on PATH; install Node.js 20 or later")
        self._program = os.path.abspath(program)

    def version(self) -> str:
        return self._run(("view", self.spec, "version", "--json=false"), self._env).stdout.strip()

    def versions(self) -> list[str]:
        # As text, since the JSON's shape depends on npm's release and on how many versions there are.
        said = self._run(("view", self.spec, "versions", "--json"), self._env).stdout
        return re.findall(r'"([^"]+)"', said)

    def install(self) -> list[str]:
        """Gives the dependencies whose install scripts npm blocked."""
        manifest = self._folder / "package.json"
        manifest.write_text("{}")  # or npm takes its settings from a project further up
        # npm 12 runs only the scripts that are listed here, and then no longer reads the user's own list.
        listed = self._settings.get("allow-scripts") or []
        names = re.findall(r"[^,]+", listed if isinstance(listed, str) else ",".join(listed))
        allowed = {name.strip(): True for name in (*names, self._name)}
        manifest.write_text(json.dumps({"allowScripts": allowed}), encoding="utf-8")
        env = {name: value for name, value in self._env.items() if not _SCRIPT_RULES.fullmatch(name)}
        if self._settings.get("strict-allow-scripts"):
            env["npm_config_strict_allow_scripts"] = "false"
        if machines := self._settings.get("globalconfig"):
            env["npm_config_globalconfig"] = str(machines)  # --prefix would move it
        flags = ("--no-audit", "--no-fund", "--include=optional", "--bin-links", "--loglevel=warn")
        here = ("--prefix", str(self._folder), "--global=false")
        done = self._run(("install", *here, *flags, "--color=false", self.spec), env)
        return list(dict.fromkeys(_BLOCKED.findall(done.stderr)))

    @property
    def ignores_scripts(self) -> bool:
        return self._settings.get("ignore-scripts") is True

    @cached_property
    def _settings(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._run(("config", "list", "--json"), self._env).stdout))
        except (ValueError, TypeError):
            return {}

    def _run(self, args: Sequence[str], env: Env) -> subprocess.CompletedProcess[str]:
        try:
            # An install script may start its CLI, which then leaves a folder in TMPDIR.
            with tempfile.TemporaryDirectory(prefix="dynobox-npm-", ignore_cleanup_errors=True) as scratch:
                env = {**env, "TMPDIR": scratch}
                done = captured((self._program, *args), env=env, cwd=self._folder, timeout=NPM_SECONDS)
        except subprocess.TimeoutExpired:
            raise DynoboxError(f"{self._cannot}: npm did not finish in {NPM_SECONDS} s") from None
        if done.returncode:
            raise DynoboxError(f"{self._cannot}: {_cause(done)}")
        return done


def _cause(done: subprocess.CompletedProcess[str]) -> str:
    if fault := NETWORK_FAULT.search(done.stderr):
        return f"the npm registry cannot be reached ({fault[0]}); check the network, proxy and .npmrc"
    if "with a date before" in done.stderr:
        return f"npm's `min-release-age` or `before` setting rules it out:\n{last_lines(done.stderr)}"
    if re.search(r"\b(ETARGET|E404)\b", done.stderr):
        return "the npm registry has no such version"
    return f"npm exited with {done.returncode}:\n{last_lines(done.stderr)}"


def last_lines(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.strip().splitlines()[-10:])
