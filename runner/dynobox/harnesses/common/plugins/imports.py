"""Follows the imports of a plugin's modules, to tell what a fresh clone lacks before they can load."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from dynobox.harnesses.common.plugins.json_files import without_comments
from dynobox.harnesses.common.plugins.npm_package import MODULES, PACKAGE, installed, package_of
from dynobox.harnesses.stream import table
from dynobox.logs import read_linked
from dynobox.records.regexes import Regex

_IMPORT = Regex(
    r"""(?:^\s*(?:import|export)\s(?!type\s)[\w\s{},*$]{0,4000}?\bfrom|^\s*import|\brequire\()\s*["']([^"'\n]+)["']""",
    re.MULTILINE,
)
_LATE_IMPORT = Regex(r"""\bimport\(\s*["'](\.[^"'\n]+)["']""")  # that of a package may be optional
_PACKAGE_NAME = Regex(r"(?:@[\w.-]+/)?\w[\w.-]*")
_ENDINGS = (".ts", ".js", ".mjs", ".cjs", ".tsx", "/index.ts", "/index.js")
_BUILDS = ("dist", "build", "lib", "out")
_DECLARING = ("dependencies", "optionalDependencies", "peerDependencies")


def sources(entries: Iterable[Path]) -> dict[Path, str]:
    """The text of these modules, and of each that they import by a path."""
    found: dict[Path, str] = {}
    pending = list(entries)
    while pending:
        if (file := Path(os.path.realpath(pending.pop()))) not in found and os.path.isfile(file):
            found[file] = without_comments(read_linked(file))
            named = (*_IMPORT.findall(found[file]), *_LATE_IMPORT.findall(found[file]))
            paths = (each for each in named if each.startswith("."))
            pending += (each for path in paths for each in _candidates(file.parent / path))
    return found


def _candidates(path: Path) -> Iterator[Path]:
    """TypeScript names a module by the file that it would be compiled to."""
    stem = re.sub(r"\.[cm]?js$", "", str(path))
    return map(Path, (str(path), *(stem + each for each in _ENDINGS)))


def packages_in(texts: Mapping[Path, str]) -> Iterator[tuple[Path, str]]:
    for file, text in texts.items():
        names = filter(None, map(_PACKAGE_NAME.match, _IMPORT.findall(text)))
        yield from ((file, each[0]) for each in names)


def unprepared(
    folder: Path, entries: Collection[Path], supplied: Collection[str] = (), fetched: Collection[str] = ()
) -> str:
    """What its author must run first. The CLI has `supplied` in it, and downloads `fetched` unasked."""
    for entry in (each for each in entries if not os.path.exists(each)):
        top = Path(os.path.relpath(entry, folder)).parts[0]
        if top == MODULES and not os.path.exists(folder / top):
            return "it needs `npm install` first"
        if top in _BUILDS and not os.path.exists(folder / top) and _has_build(folder):
            return f"it needs its build first, which makes {os.path.relpath(entry, folder)}"
    for file, name in packages_in(sources(entries)):
        holders = (each for each in file.parents if each.is_relative_to(folder.resolve()))
        declared = (x for each in holders for key in _DECLARING for x in table(package_of(each)[0].get(key)))
        if name not in supplied and name in (*fetched, *declared) and not installed(name, file.parent):
            return f"it needs `npm install` first, since it imports {name}"
    return ""


def _has_build(folder: Path) -> bool:
    return os.path.isdir(folder / "src") or "build" in table(package_of(folder)[0].get("scripts"))


def names(folder: Path, pattern: str) -> bool:
    """For a package.json that does not parse, and so may be anybody's."""
    return bool(package_of(folder)[1] and re.search(pattern, read_linked(folder / PACKAGE)))
