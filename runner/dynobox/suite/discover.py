"""Finds scenario files and the suite file."""

import json
import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from dynobox.frozen import frozen
from dynobox.records.errors import DynoboxError
from dynobox.records.source import Problem, Source
from dynobox.suite.reading.document import BadFile, read_text

SUITE_FILES = ("dynobox.yaml", "dynobox.yml")
UNTRACKED = frozenset({".git", ".dynobox", "node_modules", "__pycache__", ".DS_Store"})  # differ by checkout
LOG_ENDINGS = (".log", ".out")
_ENDINGS = tuple(f".dyno.{suffix}" for suffix in ("yaml", "yml", "mjs", "js", "ts", "mts"))
_SKIPPED = frozenset({"node_modules", "dist", "build", "coverage"})
_AGENT_FOLDERS = frozenset({".agents", ".claude"})


@frozen
class Found:
    files: tuple[Path, ...]
    problems: tuple[Problem, ...] = ()  # folders that could not be listed
    others: tuple[str, ...] = ()  # every other file of the folders that were searched
    skipped: tuple[Path, ...] = ()  # folders that were left out by their name alone


def absolute(path: Path) -> Path:
    """With links resolved, except a link to a file: paths in it start from where it was found."""
    if os.path.isdir(path):
        return path.resolve()
    if not os.path.lexists(path):
        raise DynoboxError(f"{path}: no such file or folder")
    return path.parent.resolve() / path.name


def discover(path: Path, config: Path | None = None) -> Found:
    path = absolute(path)
    ignored = _ignored(config)
    if not path.is_dir():
        return Found((path,))
    files: list[Path] = []
    problems: list[Problem] = []
    others, skipped, seen = list[str](), list[Path](), set[Path]()
    # Real folders come first, so that a file which a link also leads to is found once, under its own path.
    folders, links = [path], list[Path]()
    while folders or links:
        folder = folders.pop() if folders else links.pop()
        real = folder.resolve()
        if real in seen or real in path.parents:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name, reverse=True)
        except OSError as error:
            problems.append(Problem(Source(str(folder)), f"cannot list the folder: {error.strerror}"))
            continue
        for entry in entries:
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                if Path(entry) not in ignored:
                    searched = links if entry.is_symlink() else folders
                    (skipped if _skipped(entry.name) else searched).append(Path(entry))
            elif is_scenario_file(entry.name):
                files.append(Path(entry))
            else:
                others.append(entry.path)
    return Found(tuple(sorted(files)), tuple(problems), tuple(others), tuple(skipped))


def is_scenario_file(name: str) -> bool:
    return name.lower().endswith(_ENDINGS) and not name.startswith(("._", ".#"))  # macOS's and Emacs's


def _skipped(name: str) -> bool:
    return name in _SKIPPED or (name.startswith(".") and name not in _AGENT_FOLDERS)


def _ignored(config: Path | None) -> frozenset[Path]:
    file = config or Path("dyno.config.json")
    if config is None and not file.exists():
        return frozenset()
    try:
        data = json.loads(read_text(file))
    except BadFile as error:
        raise DynoboxError(f"{error.problem.source}: {error}") from None
    except json.JSONDecodeError as error:
        raise DynoboxError(f"{file}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise DynoboxError(f"{file}: the JSON is nested too deeply or holds too long a number") from None
    names = data.get("ignoredDirectories", []) if isinstance(data, dict) else None
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise DynoboxError(f'{file}: expected {{"ignoredDirectories": ["folder", ...]}}')
    return frozenset(Path(os.path.normpath(file.parent.resolve() / name)) for name in names)


def repository_root(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


def suite_files(folder: Path) -> list[Path]:
    """Those of the nearest folder that has any, looking no higher than the repository's root."""
    for each in (folder, *folder.parents):
        found = [each / name for name in SUITE_FILES if os.path.lexists(each / name)]
        if found or os.path.exists(each / ".git"):
            return found
    return []


def matches(glob: str, path: Sequence[str]) -> bool:
    """`*` stays within a name, `**` crosses folders, and a folder stands for all that is in it."""
    reached = {0}
    for part in glob.split("/"):
        if part == "**" and reached:
            reached = set(range(min(reached), len(path) + 1))
        elif part not in ("", "."):
            reached = {
                i + 1 for i in reached if i < len(path) and (path[i] == part or fnmatchcase(path[i], part))
            }
    return bool(reached)
