"""The files of a plugin that its users get, and digests of them."""

import hashlib
import os
import stat
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from pathlib import Path

from dynobox.capture import captured_names
from dynobox.suite.discover import LOG_ENDINGS, UNTRACKED, repository_root

_RULES = "--exclude-per-directory=.gitignore"  # the machine's own rules would make checkouts differ


def ignored_in(folder: Path, warn: Callable[[str], object] = str) -> frozenset[str]:
    """The paths that git ignores. There are none in a folder that is ignored itself, such as a build."""
    names, why = _listed(folder, "--others", "--ignored", _RULES, "--directory")
    if why and repository_root(folder) and not is_ignored(folder):
        warn(f"what git ignores in {folder} was installed too, since git could not list it: {why}")
    if "." in names:
        return frozenset()
    # Git does not look into a submodule or any other repository inside.
    kept = () if why else _listed(folder, "--cached", "--others", _RULES)[0]
    inner = (folder / each for each in kept if each != "." and os.path.exists(f"{folder}/{each}/.git"))
    theirs = (ignored_in(each, warn) for each in inner if not each.is_symlink())
    return frozenset(os.path.join(folder, name) for name in names).union(*theirs)


def is_ignored(folder: Path) -> bool:
    return _listed(folder, "--cached", "--others", _RULES) == ([], "")


def logs_in(folder: Path) -> frozenset[str]:
    """Commands run in a plugin that is a whole repository, and people send their output to a file there."""
    logs = {str(each) for ending in LOG_ENDINGS for each in folder.glob(f"*{ending}") if os.path.isfile(each)}
    return frozenset(logs - tracked_files(folder) if logs else ())


def beyond_git(folder: Path, brought: Mapping[Path, Path]) -> dict[Path, Path]:
    """The part of what a package manager brings that a fresh clone lacks: dependencies and a build."""
    ignored = [Path(each).relative_to(folder) for each in ignored_in(folder)] if brought else []
    found = {}
    for place, origin in brought.items():
        if is_dependency(place) or any(map(place.is_relative_to, ignored)):
            found[place] = origin
        else:
            inside = (each for each in ignored if each.is_relative_to(place))
            found |= {each: folder / each for each in inside if UNTRACKED.isdisjoint(each.parts)}
    return found


def is_dependency(place: Path) -> bool:
    return "node_modules" in place.parts


def planned_digest(folder: Path, withheld: Container[str]) -> str:
    """Of what git tracks, since each job of a build leaves other files in its checkout."""
    real = Path(os.path.realpath(folder))
    tracked = tracked_files(real)
    return files_digest(real, (each for each in _counted(real, withheld) if each in tracked or not tracked))


def plugin_digest(folder: Path, withheld: Container[str]) -> str:
    real = Path(os.path.realpath(folder))
    return files_digest(real, _counted(real, withheld))


def shipped_files(folder: Path) -> Iterator[str]:
    """All that git does not ignore. A link to a folder counts as a file."""
    return _shipped(folder, ignored_in(folder))


def _counted(root: Path, withheld: Container[str]) -> Iterator[str]:
    files = _shipped(root, ignored_in(root), logs_in(root), withheld)
    return (each for each in files if not _is_unwritten(root, each))


def files_digest(root: Path, files: Iterable[str]) -> str:
    """The same in every checkout. Execute bits count, since a hook needs its own."""
    digest = hashlib.sha256()
    for path in files:
        digest.update(os.fsencode(path.removeprefix(str(root))) + b"\0")
        if os.path.islink(path):
            digest.update(os.fsencode(os.readlink(path)) + b"\0")
        elif os.path.isfile(path) and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
            digest.update(b"x" if os.stat(path).st_mode & stat.S_IXUSR else b"-")
    return digest.hexdigest()


def _is_unwritten(root: Path, path: str) -> bool:
    """A shell creates a command's output file before the command starts."""
    return os.path.dirname(path) == str(root) and os.path.isfile(path) and not os.path.getsize(path)


def _shipped(root: Path, *left_out: Container[str]) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        paths = {name: f"{folder}/{name}" for name in {*folders, *names} - UNTRACKED}
        kept = sorted(name for name, path in paths.items() if not any(path in each for each in left_out))
        folders[:] = (name for name in kept if name in folders and not os.path.islink(paths[name]))
        yield from (paths[name] for name in kept if name not in folders)


def tracked_files(folder: Path) -> set[str]:
    return {os.path.join(folder, name) for name in _listed(folder, "--cached", "--recurse-submodules")[0]}


def _listed(folder: Path, *options: str) -> tuple[list[str], str]:
    """The names that git lists, or why it cannot."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    argv = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", *options]
    try:
        done = captured_names(argv, cwd=folder, env=env)
    except OSError as error:
        return [], f"git: {error.strerror}"
    if done.returncode:
        return [], done.stderr.strip().partition("\n")[0]
    return [name.rstrip("/") for name in done.stdout.split("\0") if name], ""
