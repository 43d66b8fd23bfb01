"""Starts a program for its version, without the user's HOME and keys."""

import errno
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from dynobox import toolchains
from dynobox.capture import captured
from dynobox.frozen import frozen
from dynobox.records.pins import VERSION

VERSION_SECONDS = 60
# Launchers of version managers (asdf, mise, Volta, nvm) cannot find Node without these.
LAUNCHER_PREFIXES = ("ASDF_", "MISE_", "VOLTA_", "NVM_")


@frozen
class Answer:
    version: str | None
    said: str
    timed_out: bool = False


@frozen
class Probe:
    variables: tuple[tuple[str, str], ...]
    defaults: toolchains.DefaultVersions

    @classmethod
    def of(cls, env: Mapping[str, str]) -> "Probe":
        kept = {k: v for k, v in env.items() if k == "PATH" or k.startswith(LAUNCHER_PREFIXES)}
        kept |= toolchains.variables(env)
        return cls(tuple(sorted(kept.items())), toolchains.DefaultVersions.of(env))

    def ask(self, program: str | Path) -> Answer:
        # Some CLIs write to HOME even for their version.
        with tempfile.TemporaryDirectory(prefix="dynobox-version-", ignore_cleanup_errors=True) as home:
            self.defaults.write(Path(home))
            env = {**dict(self.variables), "HOME": home, "TMPDIR": home}
            try:
                done = captured((program, "--version"), env=env, cwd=home, timeout=VERSION_SECONDS)
            except subprocess.TimeoutExpired:
                return Answer(None, f"it gave no answer in {VERSION_SECONDS} s", timed_out=True)
            except OSError as error:
                if error.errno == errno.ENOEXEC:
                    return Answer(None, "it is a placeholder, or a program for another machine")
                return Answer(None, str(error))
        # Without a terminal, Pi prints its version on stderr.
        found = VERSION.search(done.stdout or done.stderr) if done.returncode == 0 else None
        said = (done.stdout + done.stderr).strip() or f"it printed nothing, and exited with {done.returncode}"
        return Answer(found[0] if found else None, said)
