"""Asks git which paths differ between a base and the working tree."""

import os
import subprocess
from pathlib import Path

from dynobox.capture import captured
from dynobox.engine.checkout import output_test
from dynobox.frozen import frozen
from dynobox.suite.discover import LOG_ENDINGS, UNTRACKED
from dynobox.text import one_line

_MAY_BE_FOLDERS = ("160000", "120000")  # the modes of a submodule and a link


class Unreadable(Exception):
    """The changes cannot be known."""


@frozen
class Diff:
    base: str
    direct: bool
    paths: tuple[str, ...]
    scraps: tuple[str, ...]  # those among them that look like a command's output
    added: tuple[str, ...]  # and those that the base lacks


def diff_since(ref: str, root: Path) -> Diff:
    """A renamed file is there under both its names."""
    if _git(root, "rev-parse", "--show-prefix").strip():
        raise Unreadable(f"git does not take {root} for the top of its repository")
    base, direct = _base(ref, root)
    options = ("--raw", "-z", "--no-renames", "--ignore-submodules=none")
    fields = _git(root, "-c", "diff.autoRefreshIndex=true", "diff", *options, base, "--").split("\0")
    entries = list(zip(fields[:-1:2], fields[1::2], strict=True))
    edited = {f"{path}/" if _may_be_folder(modes, root / path) else path for modes, path in entries}
    is_output = output_test(str(root))
    listed = _git(root, "ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
    new = [each for each in listed if UNTRACKED.isdisjoint(each.split("/")) and not is_output(each)]
    scraps = tuple(each for each in new if _is_scrap(root / each))
    untracked = (f"{each.rstrip('/')}/" if os.path.isdir(root / each) else each for each in new)
    added = (*(path for modes, path in entries if modes.endswith("A")), *new)
    return Diff(base, direct, tuple(sorted({*edited, *untracked})), scraps, added)


def _base(ref: str, root: Path) -> tuple[str, bool]:
    shown = f"'{one_line(ref, 100)}'"
    shallow = _git(root, "rev-parse", "--is-shallow-repository").strip() == "true"
    absent = (
        f"{shown} names no commit in this {'shallow checkout; fetch it first' if shallow else 'repository'}"
    )
    # In two steps, since a suffix would become a part of a name such as `:/text`.
    named = _git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", ref, silent=absent).strip()
    if named.startswith("^"):
        raise Unreadable(absent)
    commit = _git(root, "rev-parse", "--verify", "--quiet", f"{named}^{{commit}}", silent=absent).strip()
    try:
        unrelated = f"{shown} has no history in common with HEAD"
        return _git(root, "merge-base", commit, "HEAD", silent=unrelated).strip(), False
    except Unreadable:
        if not shallow:
            raise
    # Whatever is left out is then exactly as it is in that commit, however the two histories run.
    return commit, True


def _may_be_folder(modes: str, path: Path) -> bool:
    old, new = modes.removeprefix(":").split()[:2]
    return (old in _MAY_BE_FOLDERS or new in _MAY_BE_FOLDERS) and not (new == old and os.path.isfile(path))


def _is_scrap(file: Path) -> bool:
    """A shell creates a command's output file before the command starts."""
    return file.name.endswith(LOG_ENDINGS) or (os.path.isfile(file) and not os.path.getsize(file))


def _git(root: Path, *args: str, silent: str = "") -> str:
    """`silent` is what a failure with no message means."""
    argv = ["git", "--no-optional-locks", "-C", str(root), *args]
    try:
        done = captured(
            argv, timeout=120, encoding=None, errors=None
        )  # as text, a CR in a name would be lost
    except OSError as error:
        raise Unreadable(f"git could not be run: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise Unreadable("git did not answer in two minutes") from None
    if done.returncode:
        said = one_line(os.fsdecode(done.stderr).partition("\n")[0].removeprefix("fatal: "))
        raise Unreadable(f"git says: {said}" if said or not silent else silent)
    return os.fsdecode(done.stdout)
