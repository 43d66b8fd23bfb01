"""Paths and globs inside the work directory."""

import posixpath
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

from dynobox.records.evidence import Unrecorded
from dynobox.records.regexes import Regex
from dynobox.shell.limits import Allowance, PastLimit
from dynobox.shell.words import SPLIT, Word, expand_braces
from dynobox.text import clip

# Brackets count only around a range or digits, since `[id]` is a common name of a folder.
_GLOB = Regex(r"[*?]|\[[^\[\]]*(?:[0-9]|a-[fz]|A-[FZ])[^\[\]]*\]|\{.*,.*\}")


def leaves(path: str) -> bool:
    return posixpath.isabs(path) or posixpath.normpath(path).split("/")[0] == ".."


def _inside(path: str) -> str:
    if not path or "\0" in path or path.endswith("\n"):
        raise ValueError(f"{path!r} is not a path")
    if leaves(path) or path.startswith(("~/", "${DYNOBOX_WORKDIR}")):
        raise ValueError(
            f"the path '{clip(path, 200)}' must be relative to the work directory and stay inside it"
        )
    return path


def _one_file(path: str) -> str:
    if "*" in path:
        raise ValueError(
            f"the path '{clip(path, 200)}' must name one file; only artifact.changedOnly takes globs"
        )
    if posixpath.normpath(path) == ".":
        raise ValueError(f"the path '{path}' is the work directory itself; name a file in it")
    return path


def _not_everything(glob: str) -> str:
    try:
        each_parts = [posixpath.normpath(choice).split("/") for choice in choices(glob)]
    except Unrecorded as error:
        raise ValueError(str(error)) from None
    if any(set(parts) <= {".", "*", "**"} and len(parts) - parts.count("**") <= 1 for parts in each_parts):
        raise ValueError(f"the path '{glob}' allows every change, so it checks nothing")
    return glob


FilePath = Annotated[str, AfterValidator(_inside), AfterValidator(_one_file)]
Glob = Annotated[str, AfterValidator(_inside), AfterValidator(_not_everything)]


def is_glob(path: str) -> bool:
    return bool(_GLOB.search(path))


@lru_cache(maxsize=256)
def choices(glob: str) -> tuple[str, ...]:
    """The text itself, since a name may hold braces, and then what `{a,b}` stands for."""
    try:
        words = expand_braces(Word(glob, glob), Allowance(len(glob)))
        if len(words) != 1 or SPLIT not in words[0].shape:
            return tuple(dict.fromkeys((glob, *(word.text for word in words))))
    except PastLimit:
        pass
    raise Unrecorded(f"the braces of '{clip(glob, 200)}' stand for too many paths")


def covers(glob: str, path: str, *, anywhere: bool = False, folders: bool = True) -> bool:
    """Whether the glob names the path or a folder that holds it. `anywhere`: below any folder, too."""
    names = posixpath.normpath(path).split("/")
    for choice in choices(glob):
        parts = posixpath.normpath(choice).split("/")
        anchored = not anywhere or parts[0] in ("", ".") or choice.startswith("./")
        reached = _reach(parts if anchored else ["**", *parts], names)
        if reached and (folders or len(names) in reached):
            return True
    return False


def first_named(globs: Iterable[str], paths: Collection[str]) -> set[str]:
    """For each that is a glob, one of the paths that it names."""
    found = (
        next((path for path in paths if covers(glob, path, folders=False)), "")
        for glob in filter(is_glob, globs)
    )
    return set(filter(None, found))


def _reach(parts: Sequence[str], names: Sequence[str]) -> set[int]:
    """How many of the names the parts can use up."""
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {
                at + 1
                for at in reached
                if at < len(names) and (names[at] == part or fnmatchcase(names[at], part))
            }
        if not reached:
            break
    return reached
