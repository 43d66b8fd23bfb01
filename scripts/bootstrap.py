"""Installs dynobox from this checkout into a venv, with every package checked against the lock files.

This runs before anything is installed, so it uses the standard library only. It prints to stderr:
stdout belongs to the command that follows.
"""

import argparse
import hashlib
import importlib.util
import os
import platform
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOCKS = ROOT / "requirements"
OLDEST_PYTHON = (3, 11)
# uv writes no bytecode, and the Action caches the venv before its first use, so each job would compile anew.
# The import covers the libraries of every run; compiling all the others would take four times as long.
COMPILE = "import compileall, dynobox.cli.run; compileall.compile_dir(dynobox.__path__[0], quiet=1)"


def call(purpose: str, *argv: object) -> None:
    # From our own folder, so that uv does not read the settings of the user's project.
    done = subprocess.run(
        [str(word) for word in argv],
        cwd=ROOT,
        env={**os.environ, "PIP_REQUIRE_VIRTUALENV": "false"},
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
    )
    if done.returncode:
        sys.exit(f"dynobox: could not {purpose}; the cause is printed above")


def digest(*files: Path) -> str:
    return hashlib.sha256(b"\0".join([bytes(ROOT), *(file.read_bytes() for file in files)])).hexdigest()[:16]


def source_files() -> list[Path]:
    files = (ROOT / "runner").rglob("*")
    return sorted(file for file in files if file.is_file() and "__pycache__" not in file.parts)


def cache_key(target: Path, wanted: str) -> str:
    """A venv holds absolute paths and compiled packages, so it fits one place, Python and system."""
    facts = (wanted, target, sys.executable, sys.version, platform.machine(), platform.libc_ver())
    return f"dynobox-runner-{platform.system()}-{hashlib.sha256(repr(facts).encode()).hexdigest()[:16]}"


def python_with_pip(scratch: Path) -> Path:
    if importlib.util.find_spec("pip"):
        return Path(sys.executable)
    if not importlib.util.find_spec("ensurepip"):
        sys.exit(f"dynobox: {sys.executable} has no pip; on Debian and Ubuntu, install python3-venv")
    venv.create(scratch, with_pip=True, symlinks=True)
    return scratch / "bin" / "python"


def locked_uv(target: Path) -> Path:
    """uv installs the rest about ten times faster than pip would."""
    lock = LOCKS / "installer.txt"
    uv = target / f"uv-{digest(lock)}"
    if not uv.exists():
        with tempfile.TemporaryDirectory(dir=target) as folder:
            scratch = Path(folder)
            pip = [python_with_pip(scratch / "pip"), "-I", "-m", "pip", "--disable-pip-version-check"]
            options = ["--quiet", "--no-user", "--root-user-action=ignore", "--require-hashes"]
            call("install uv", *pip, "install", *options, "--target", scratch / "uv", "-r", lock)
            (scratch / "uv" / "bin" / "uv").replace(uv)
    return uv


def create_venv(target: Path) -> None:
    # A venv whose interpreter was removed keeps its stamps, and dead links that venv would not replace.
    for stale in [*target.glob("bin/python*"), *target.glob("dynobox-*.stamp")]:
        stale.unlink()
    venv.create(target, symlinks=True)


def install(target: Path, lock: Path, editable: bool) -> None:
    python = target / "bin" / "python"
    uv = [locked_uv(target), "pip", "install", "--quiet", "--python", python, "--no-build-isolation"]
    call("install the build tools", *uv, "--require-hashes", "-r", LOCKS / "build.txt")
    call("install the dependencies", *uv, "--require-hashes", "-r", lock)
    source = ["--editable", ROOT] if editable else [ROOT]
    call("install the runner", *uv, "--no-deps", "--reinstall-package", "dynobox", *source)
    if not editable:
        call("compile the runner", python, "-I", "-c", COMPILE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("venv", type=Path)
    parser.add_argument("--dev", action="store_true", help="add the linters and test tools")
    parser.add_argument("--editable", action="store_true", help="run the checkout's files, not a copy")
    parser.add_argument("--key", action="store_true", help="only print key=, to cache the venv under")
    args = parser.parse_args()
    if sys.platform == "win32":
        sys.exit("dynobox runs on Linux and macOS, not on Windows; use WSL 2, or a Linux or macOS runner")
    import fcntl  # Windows has none

    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"dynobox needs Python 3.11 or later, and {sys.executable} is {sys.version.split()[0]}")

    target = args.venv.absolute()
    lock = LOCKS / ("dev.txt" if args.dev else "runtime.txt")
    stamp = target / f"dynobox-{lock.stem}.stamp"
    copied = [] if args.editable else source_files()
    wanted = digest(ROOT / "pyproject.toml", LOCKS / "build.txt", lock, *copied)
    if args.key:
        print(f"key={cache_key(target, wanted)}")
        return
    target.mkdir(parents=True, exist_ok=True)
    with (target / "dynobox.lock").open("w") as mutex:
        fcntl.flock(mutex, fcntl.LOCK_EX)
        if not (target / "bin" / "python").exists():
            create_venv(target)
        if stamp.exists() and stamp.read_text() == wanted:
            return
        print(f"dynobox: installing requirements/{lock.name} into {target}", file=sys.stderr, flush=True)
        stamp.unlink(missing_ok=True)
        install(target, lock, args.editable)
        stamp.write_text(wanted)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"dynobox: could not set up its environment: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
