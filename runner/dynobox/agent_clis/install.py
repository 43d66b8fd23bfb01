"""Finds agent CLIs, and installs them from npm into dynobox's cache."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from dynobox.agent_clis.npm import Npm, last_lines
from dynobox.agent_clis.probe import VERSION_SECONDS as VERSION_SECONDS
from dynobox.agent_clis.probe import Probe
from dynobox.records.errors import DynoboxError
from dynobox.records.machine import cache_dir
from dynobox.records.pins import LATEST as LATEST
from dynobox.records.pins import is_version, precedence
from dynobox.records.protocols import Harness
from dynobox.records.wiring import NpmPackage, Program

STARTED = ".started"  # holds the size that the folder's program had when it last ran

Env = Mapping[str, str]
Say = Callable[[str], None]


def installed_folders(env: Env) -> tuple[Path, ...]:
    return cache_dir(env) / "harnesses", cache_dir(env) / "programs"


def loans_folder(env: Env) -> Path:
    """For releases that are wanted only for a while. It lies where containers can read it."""
    return cache_dir(env) / "harnesses" / ".borrowed"


def is_cached(harness: Harness, version: str | None, env: Env) -> bool:
    return _cached(harness, version, env) is not None


def listed(package: NpmPackage, env: Env) -> tuple[list[str], str]:
    """Every version of the package, and the latest."""
    with tempfile.TemporaryDirectory(prefix="dynobox-npm-") as folder:
        versions = Npm(NpmPackage(package.name, LATEST), Path(folder), env, "list the releases of").versions()
    return [each for each in versions if is_version(each)], _latest(package, env)


def locate(harness: Harness, version: str | None, env: Env) -> Program | None:
    """Never uses the network, so `latest` is the newest version in the cache."""
    if harness.executable is None:
        return None
    if version == LATEST:
        return _cached(harness, _newest_cached(harness, env), env)
    if version is not None and (cached := _cached(harness, version, env)):
        return cached
    if program := shutil.which(harness.executable, path=env.get("PATH", os.defpath)):
        program = os.path.abspath(program)
        found = _version_of(program, Probe.of(env))
        if version in (None, found):
            return Program((program,), found, _program_folders(harness, env))
    if version is None and harness.package:
        return _cached(harness, harness.package.version, env)
    return None


def install(harness: Harness, version: str | None, env: Env, say: Say, *, recheck: bool = False) -> Program:
    """With `recheck`, a cached CLI is started even if it has started before."""
    package, executable = harness.package, harness.executable
    if package is None or executable is None:
        raise DynoboxError(f"{harness.id} has no npm package, so dynobox cannot install it")
    version = _latest(package, env) if version == LATEST else version or package.version
    if not is_version(version):
        raise DynoboxError(
            f"{harness.id}@{version}: give a full version such as {package.version}, or latest"
        )
    _fetch_programs(package, env, say, recheck)
    _fetch(NpmPackage(package.name, version), _home(harness, env) / version, executable, env, say, recheck)
    installed = _cached(harness, version, env)
    if installed is None:
        raise DynoboxError(f"{_home(harness, env) / version} was removed during the install; run it again")
    return installed


def install_if_missing(harness: Harness, version: str | None, env: Env, say: Say) -> Program:
    """As `install`, but the CLI on PATH will do if it has the very version that is named."""
    if harness.package and version not in (None, LATEST) and not is_cached(harness, version, env):
        _fetch_programs(harness.package, env, say, recheck=False)
        if own := locate(harness, version, env):
            return own
    return install(harness, version, env, say)


def _fetch_programs(package: NpmPackage, env: Env, say: Say, recheck: bool) -> None:
    for program, source in package.programs.items():
        _fetch(source, _program_home(program, source, env), program, env, say, recheck)


def _home(harness: Harness, env: Env) -> Path:
    return cache_dir(env) / "harnesses" / harness.id


def _program_home(program: str, source: NpmPackage, env: Env) -> Path:
    return cache_dir(env) / "programs" / program / source.version


def _cached(harness: Harness, version: str | None, env: Env) -> Program | None:
    if version is None or harness.executable is None or not is_version(version):
        return None
    program = _find(_home(harness, env) / version, harness.executable)
    return Program((str(program),), version, _program_folders(harness, env)) if program else None


def _newest_cached(harness: Harness, env: Env) -> str | None:
    versions = [folder.name for folder in _home(harness, env).glob("*") if is_version(folder.name)]
    return max(versions, key=precedence, default=None)


def _program_folders(harness: Harness, env: Env) -> tuple[str, ...]:
    """The machine's own copy of a program is not shadowed."""
    wanted = harness.package.programs if harness.package else {}
    found = (
        _find(_program_home(program, source, env), program)
        for program, source in wanted.items()
        if not shutil.which(program, path=env.get("PATH", os.defpath))
    )
    return tuple(str(each.parent) for each in found if each)


def _find(folder: Path, program: str) -> Path | None:
    modules = folder / "node_modules"
    candidates = (modules / ".bin" / program, *sorted(modules.glob(f"@*/*/bin/{program}")))
    return next((each for each in candidates if each.is_file()), None)


def _fetch(package: NpmPackage, folder: Path, program: str, env: Env, say: Say, recheck: bool) -> None:
    """A folder gets its name only once its program has run, and keeps it only while that still starts."""
    spec, probe = f"{package.name}@{package.version}", Probe.of(env)
    if _fault(folder, program, probe, recheck) is None:
        return
    staging = folder.with_name(f".{folder.name}.partial")
    try:
        with _locked(folder.with_name(f".{folder.name}.lock")):
            if (fault := _fault(folder, program, probe, recheck)) is None:
                return
            # First, since a sound CLI does not start either where Node is missing.
            npm = Npm(package, staging, env)
            if folder.exists():
                say(f"removing {spec} from the cache, as it does not start:\n{last_lines(fault)}")
                shutil.rmtree(folder)
            say(f"installing {spec}")
            shutil.rmtree(staging, ignore_errors=True)  # left by an install that was killed
            staging.mkdir()
            try:
                _download(npm, staging, program, probe, say)
                staging.rename(folder)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise DynoboxError(
            f"cannot install {spec} into {folder}: {error.strerror}; set DYNOBOX_CACHE_DIR to another folder"
        ) from error


def _fault(folder: Path, program: str, probe: Probe, recheck: bool) -> str | None:
    """Why a cached program cannot be used. Starting one takes seconds, so success is remembered."""
    found = _find(folder, program)
    if found is None:
        return f"it has no `{program}`"
    with suppress(OSError):
        if not recheck and (folder / STARTED).read_bytes() == _size(found):
            return None
    answer = probe.ask(found)
    if answer.version:
        with suppress(OSError):  # a cache may be read-only
            (folder / STARTED).write_bytes(_size(found))
    # A busy machine is no reason to take a CLI from under the runs that use it.
    return None if answer.version or answer.timed_out else answer.said


def _size(program: Path) -> bytes:
    return b"%d" % program.stat().st_size


def _download(npm: Npm, folder: Path, program: str, probe: Probe, say: Say) -> None:
    blocked = npm.install()
    found = _find(folder, program)
    answer = probe.ask(found) if found else None
    if found and answer and answer.version:
        if blocked:
            say(f"{npm.spec} starts without the install scripts that npm blocked: {', '.join(blocked)}")
        (folder / STARTED).write_bytes(_size(found))
        return
    why = f"{npm.spec} has no `{program}` for this platform"
    if answer:
        why = f"{npm.spec} was downloaded, but `{program} --version` failed:\n{last_lines(answer.said)}"
    if npm.ignores_scripts:
        why += "\nnpm has ignore-scripts set; to allow install scripts, set npm_config_ignore_scripts=false"
    elif blocked:
        why += (
            f"\nnpm blocked the install scripts of {', '.join(blocked)}; "
            f"to allow them, set npm_config_allow_scripts={','.join(blocked)}"
        )
    raise DynoboxError(why)


@contextmanager
def _locked(file: Path) -> Iterator[None]:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w") as handle:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield


def _latest(package: NpmPackage, env: Env) -> str:
    with tempfile.TemporaryDirectory(prefix="dynobox-npm-") as folder:
        return Npm(NpmPackage(package.name, LATEST), Path(folder), env).version()


@cache
def _version_of(program: str, probe: Probe) -> str | None:
    return probe.ask(program).version
