"""Notices files that were probably meant to be read, but whose name or folder keeps them out."""

import itertools
import os
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from dynobox.records.regexes import Regex
from dynobox.records.source import Problem, Source
from dynobox.suite.discover import SUITE_FILES, UNTRACKED, Found, is_scenario_file
from dynobox.suite.reading.document import BadFile, read_text
from dynobox.suite.reading.scenario_file import SCRIPT_ENDING
from dynobox.text import counted

MAX_ENTRIES = 5_000  # looked at in one folder that is passed over
# A repository, an environment, a cache or a run folder of its own.
_FOREIGN = frozenset({".git", "pyvenv.cfg", "CACHEDIR.TAG", "results.ndjson"})
# Endings such as .bak and .off are not here: they take a file out on purpose.
_NEAR_NAME = Regex(
    r"(?:d[yi]n[oa]|dyon|dnyo|\.dyn\b|\.dno\b).*\.(?:y[aml]{1,4}|json|[cm]?[jt]sx?|txt)\s*$|\.dyno$", re.I
)
_UNIT_TEST = Regex(r"\.(?:test|spec|d)\.[cm]?[jt]sx?$")
_NEAR_SCRIPT = Regex(r"[._-]scripts?\.ya?ml$", re.I)
_NEAR_SUITE = Regex(r"\.?dyno(?:box)?(?:\.config)?\.(?:y[aml]{1,4}|json)(?:\.txt)?", re.I)


def passed_over(found: Found, imported: Collection[str] = ()) -> Iterator[Problem]:
    beside = {str(file.parent) for file in found.files}
    for file in found.others:
        if file not in imported and (why := _misnamed(file, beside)):
            yield Problem(Source(file), f"not read: {why}")
    for folder in found.skipped:
        if lost := sorted(_originals(_scenario_files(folder), found.files)):
            yield Problem(
                Source(str(lost[0])),
                f"not read: the folder '{folder.name}' is passed over, with "
                f"{counted(len(lost), 'scenario file')}; rename it or give it as PATH, "
                "or list it under 'ignoredDirectories' in dyno.config.json",
            )


def _misnamed(file: str, beside: Collection[str]) -> str | None:
    folder, name = os.path.split(file)
    is_neighbour = folder in beside and name.lower().endswith((".yaml", ".yml"))
    near_suite = _NEAR_SUITE.fullmatch(name)
    if name in SUITE_FILES or name.endswith(SCRIPT_ENDING) or name.startswith(("._", ".#")):
        return None
    if not (is_neighbour or near_suite or _NEAR_NAME.search(name)):
        return None
    text = _text(Path(file))
    if near_suite and _has_key(text, "tiers|variants|backends|models|secrets|extensions"):
        return f"the suite file must be named {SUITE_FILES[0]}"
    if _has_key(text, "scenarios") and _has_key(text, "prompt|run") and not _UNIT_TEST.search(name):
        return "a scenario file's name ends in .dyno. and one of yaml, yml, mjs, js, ts and mts"
    if is_neighbour and _NEAR_SCRIPT.search(name) and _has_key(text, "shell|say|write|mcp"):
        return f"a script's name is its scenario's id followed by {SCRIPT_ENDING}"
    return None


def _has_key(text: str, keys: str) -> bool:
    return re.search(rf"\b(?:{keys})['\"]?:", text) is not None


def _text(file: Path) -> str:
    try:
        return read_text(file)
    except BadFile:
        return ""


def _scenario_files(top: Path) -> Iterator[Path]:
    """Nearest first, since build output can be of any size."""
    folders, room = deque([top]), MAX_ENTRIES
    while folders and room:
        if (folder := folders.popleft()).name in UNTRACKED - {".dynobox"}:
            continue
        try:
            with os.scandir(folder) as listing:
                entries = list(itertools.islice(listing, room))
        except OSError:
            continue
        room -= len(entries)
        if _FOREIGN.isdisjoint(entry.name for entry in entries):
            folders += sorted(Path(entry) for entry in entries if entry.is_dir(follow_symlinks=False))
            yield from (Path(entry) for entry in entries if is_scenario_file(entry.name))


def _originals(files: Iterable[Path], read: Collection[Path]) -> Iterator[Path]:
    """Without what a build has copied or compiled from a file that is read."""
    by_stem: dict[str, list[Path]] = {}
    for file in read:
        by_stem.setdefault(file.stem, []).append(file)
    for file in files:
        compiled = file.suffix in (".js", ".mjs")
        sources = by_stem.get(file.stem, ())
        if not any(
            (compiled and each.suffix in (".ts", ".mts")) or _text(each) == _text(file) for each in sources
        ):
            yield file
