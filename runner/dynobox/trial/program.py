"""Chooses a trial's agent CLI, which in a container is not the host's, and lets its commands call it."""

import os
import shlex
from contextlib import nullcontext
from dataclasses import replace

from dynobox.agent_clis.install import VERSION_SECONDS
from dynobox.logs import tail
from dynobox.records.errors import Skipped
from dynobox.records.pins import LATEST, VERSION, Pin
from dynobox.records.status import SkipKind
from dynobox.records.wiring import Program
from dynobox.trial.context import Context


def choose_program(trial: Context) -> None:
    cell = trial.cell
    if cell.harness and trial.runtime.backends[cell.backend].contains_trial:
        key = ("program", cell.backend, cell.harness, cell.version)
        found = trial.shared(key, lambda: nullcontext(_find(trial, cell.harness or "")))
        if isinstance(found, str):
            raise Skipped(SkipKind.NOT_INSTALLED, found)
        trial.program = found
    _put_on_path(trial)


def _put_on_path(trial: Context) -> None:
    """Alone in its folder, so that no other program of its package hides one of the user's."""
    name, program = trial.cell.harness or "", trial.program
    declared = trial.runtime.suite.config.harnesses.get(name)
    known = trial.runtime.harnesses.get((declared and declared.like) or name)
    if not (program and known and known.executable):
        return
    wrapped = (os.path.join(folder, known.executable) for folder in program.path)
    if cli := next(filter(os.path.exists, wrapped), None) if declared else program.command[0]:
        folder = trial.dirs.private / "cli"
        folder.mkdir(exist_ok=True)
        # Not a link: a launcher may look for its package beside the name that it was called by.
        shim = folder / known.executable
        shim.write_text(f'#!/bin/sh\nexec {shlex.quote(cli)} "$@"\n', encoding="utf-8")
        shim.chmod(0o755)
        trial.cli_path = (str(folder),)


def _find(trial: Context, name: str) -> Program | str | None:
    """A string says why there is none."""
    cell, runtime = trial.cell, trial.runtime
    cached = runtime.cached_programs.get((name, cell.version))
    declared = runtime.suite.config.harnesses.get(name)
    executable = runtime.harnesses[(declared and declared.like) or name].executable
    if not executable:
        return cached
    own = trial.site.which(executable, trial.base_env()["PATH"])
    backend = runtime.suite.config.backends.get(cell.backend)
    place = f"the image {backend.image}" if backend and backend.image else f"the backend {cell.backend}"
    wanted = Pin(name, cell.version)
    if own:
        version = _version(trial, own)[0]
        exact = cached.version if cached and cell.version == LATEST else None
        fits = cell.version is None or version == (exact or cell.version)
        if fits and declared and cached:  # without the cached CLI's folder, its command finds the image's
            return replace(cached, version=version, path=cached.path[1:], in_image=True)
        if fits:
            return Program((own,), version, cached.path if cached else (), in_image=True)
    if not cached or (cell.version and not cached.version):
        return f"{wanted} is neither in {place} nor in dynobox's cache; pass --install"
    if declared:
        return cached
    version, said = _version(trial, cached.command[0])
    return cached if version else f"{wanted} from dynobox's cache does not run in {place}: {said}"


def _version(trial: Context, program: str) -> tuple[str | None, str]:
    home = trial.dirs.private / "version"  # some CLIs write to HOME even for this
    os.makedirs(home, exist_ok=True)
    env = {**trial.base_env(), "HOME": str(home), "TMPDIR": str(home)}
    argv = (program, "--version")
    ran = trial.run_argv(" ".join(argv), argv, "version.log", env, cwd=home, seconds=VERSION_SECONDS)
    found = VERSION.search(ran.stdout or ran.stderr) if ran.exit_code == 0 else None
    return found[0] if found else None, tail(ran.stderr or ran.stdout, 2)
