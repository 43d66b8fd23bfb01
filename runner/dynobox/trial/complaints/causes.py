"""Finds the cause in what a hook or server printed as it failed, and in the files that its command names."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from dynobox.harnesses.common.unstartable import why_unstartable
from dynobox.logs import read_linked, tail, telling_line
from dynobox.records.regexes import Regex
from dynobox.text import clip

_FROM_FOLDER = Regex(r"\$\{?\w+\}?/(.+)")
_PLAIN = Regex(r"(?!-)[^$~=;|&<>*\n\0]+")
_BY_SHELL = Regex(
    r"^\S*sh: (?:(?:line )?\d+: )?(?:exec: )?([^:\n\0]+): "
    r"(?:Permission denied|not found|No such file|cannot execute|[^:\n]+: bad interpreter)",
    re.MULTILINE,
)
# Interpreters that exit 2 before the hook's own code has run. Each pattern finds the file that they name.
_NEVER_RAN = (
    Regex(r"^\S*python[\d.]*: can't open file '(.+)': \[Errno", re.MULTILINE | re.IGNORECASE),
    Regex(r"^\S*sh: 0: (?:cannot|Can't) open ([^:\n]+)", re.MULTILINE),
    Regex(
        r"^([^:\n]+): (?:-c: )?(?:line )?\d+: (?:[Ss]yntax error|set: .*[Ii](?:llegal|nvalid) option)",
        re.MULTILINE,
    ),
    Regex(r"^([^:\n]+): line \d+: unexpected EOF while looking", re.MULTILINE),
    Regex(r"^([^:\n]+): \d+: \.: (?:cannot|Can't) open ", re.MULTILINE),
    Regex(r"^(\S+): error: (?:unrecognized arguments|the following arguments are)", re.MULTILINE),
    Regex(r"^error: Failed to spawn: `(.+)`", re.MULTILINE),
)
# How env and the shells show a carriage return in a word that they could not run.
_CARRIAGE_RETURN = Regex(
    r"^\S*(?:env|sh): .*(?:\\r|\^M|\r)['’]?: (?:No such file|(?:command )?not found|bad interpreter)",
    re.MULTILINE,
)
_SHELLS = ("sh", "bash", "dash", "zsh")


def with_stderr(headline: str, stderr: str, cause: str = "") -> str:
    """The first line gets the cause, so that a report with room for one line still has it."""
    lines = [line for line in tail(stderr, 40, 4000).split("\n") if line.strip()]
    first = ": ".join(filter(None, (headline, cause or clip(telling_line(stderr), 500))))
    return first if len(lines) < 2 else f"{first}\n{tail(stderr, 12, 1500)}"


def never_ran(command: str, stderr: str) -> bool:
    """Whether exit code 2 is an interpreter's. A hook that lints scripts quotes such errors too."""
    named = (os.path.basename(file) for pattern in _NEVER_RAN for file in pattern.findall(stderr))
    return any(name in command or name in _SHELLS or not command for name in named)


def file_fault(command: str, stderr: str, folders: Sequence[Path]) -> str:
    """What keeps a file from running. `folders` are the work directory, then what a variable may hold."""
    for file in (folders[0] / name for name in _BY_SHELL.findall(stderr) if "/" in name):
        if why := why_unstartable(file):
            return f"{file}: {why}"
    for index, file in _files(command, folders):
        if index == 0 and (why := why_unstartable(file)):
            return f"{file}: {why}"
        if not os.path.exists(file) and file.name in stderr:
            return f"{file}: No such file or directory"
        if file.suffix in (".sh", ".bash") and "\r\n" in read_linked(file):
            return f"{file}: it has CRLF line ends, which a shell cannot read"
    # The harness may not name the command, and a hook may start another script.
    return "a script that it runs has CRLF line ends" if _CARRIAGE_RETURN.search(stderr) else ""


def _files(command: str, folders: Sequence[Path]) -> Iterator[tuple[int, Path]]:
    try:
        words = shlex.split(command)
    except ValueError:
        return
    for index, word in enumerate(words[:3]):
        if found := _FROM_FOLDER.fullmatch(word):
            yield from ((index, each / found[1]) for each in folders if os.path.exists(each / found[1]))
        elif ("/" in word or (index and "." in word)) and _PLAIN.fullmatch(word):
            yield index, folders[0] / word
