"""Follows a file or folder to the other files of the repository that it links to or mentions."""

import functools
import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from dynobox.assertions.matching.instructions import imports_in
from dynobox.logs import read_linked
from dynobox.records.changes import Input
from dynobox.suite.affected import ALL
from dynobox.suite.inputs import literal
from dynobox.suite.skill_rules import links_in

_PROSE = (".md", ".mdc", ".mdx", ".markdown")
_SCRIPTS = (".sh", ".bash", ".zsh", ".cmd", ".py", ".rb", ".js", ".mjs", ".cjs", ".ts", ".mts")
_VARIABLE = re.compile(r"\$\{[^{}\n]{1,200}\}|\$\w+")
_WORD = re.compile(r"[\w.@+/-]+")
_QUOTED = re.compile(r"""(?<=["'])[\w.@+/-]+(?: [\w.@+/-]+)+(?=\\?["'])""")
_SHELL_LINE = re.compile(r"!`([^`]+)`|!\{([^{}]+)\}|```!\n(.*?)```", re.DOTALL)
_FROM_IMPORT = re.compile(r"^[ \t]*from +([\w.]+) +import +(\([\w\s,]+|[\w ,]+)", re.MULTILINE)
_MAX_DEPTH = 100  # a word of base64 has many slashes
_MAX_HOPS = 40  # as the kernel has it


class Trails:
    """Paths are absolute. A file that a change has deleted is still among `files`.

    One that ends in a slash is a changed link or submodule, behind which any path may have been.
    """

    def __init__(self, root: Path, files: Collection[str]) -> None:
        self._root = root
        self._files = {os.path.join(root, each.rstrip("/")) for each in files}
        self._altered = tuple(os.path.join(root, each) for each in files if each.endswith("/"))
        self._inside: dict[str, list[str]] = {}
        for file in sorted(self._files):
            folder = file
            while (folder := os.path.dirname(folder)).startswith(os.path.join(root, "")):
                self._inside.setdefault(folder, []).append(file)
        self._leads = functools.cache(self._leads_of)
        self._is_linked = functools.cache(self._lies_in_link)
        self._links_in = functools.cache(lambda folder: list(filter(os.path.islink, self.files_in(folder))))

    def within(self, path: str) -> bool:
        return Path(path).is_relative_to(self._root)

    def known(self, path: str) -> bool:
        """Whether git could tell of a change to it."""
        ways = self.ways(os.path.normpath(path))
        return any(
            each in self._files
            or each in self._inside
            or each == str(self._root)
            or each.startswith(self._altered)
            for each in ways
        )

    def files_in(self, folder: str) -> Collection[str]:
        return self._inside.get(folder, ())

    def ways(self, path: str) -> list[str]:
        """The path, and how it reads after each link on it."""
        found = [path]
        while len(found) < _MAX_HOPS and self.within(found[-1]):
            last = Path(found[-1])
            steps = (each for each in reversed((last, *last.parents)) if self._root in each.parents)
            if not (link := next(filter(os.path.islink, steps), None)):
                break
            found.append(os.path.normpath(link.parent / os.readlink(link) / last.relative_to(link)))
        return found

    def whole(self, path: str, like: Input) -> Iterator[Input]:
        """A file or folder, with all that the symbolic links to it and in it lead to."""
        pending, seen = [path], set[str]()
        while pending:
            for each in filter(self.within, self.ways(pending.pop())):
                if each not in seen:
                    seen.add(each)
                    pending += self._links_in(each)
                    yield replace(like, glob=literal(each, self._root))

    def beyond(self, file: str, base: str | None, *, settings: bool = False) -> Iterator[Input]:
        """What a file leads to. Its paths may start at `base`, a plugin's or project's folder.

        A link, an import or a command in `settings` is sure, and so claims its file. A word in a script may
        only look like a path.
        """
        pending, seen = [(file, True)], {(file, True)}
        while pending:
            current, first = pending.pop()
            role = f"is named in {os.path.relpath(current, self._root)}"
            for path, sure, followed in self._leads(current, base):
                claims = sure or (settings and first)
                if os.path.isdir(path):
                    # A manifest names the folder of all skills, each of which has its own launch.
                    yield from self.whole(path, Input(ALL, role, claims=False, unless_owned=True))
                    continue
                yield from self.whole(path, Input(ALL, role, claims=claims))
                if followed and path != file and (path, False) not in seen:
                    seen.add((path, False))
                    pending.append((path, False))

    def named_in(self, text: str, folders: Iterable[str], suffix: str = "") -> Iterator[str]:
        """The known paths among its words. `suffix` is what an import leaves out."""
        text = _VARIABLE.sub(" ", text)
        words = {each.lstrip("/").rstrip(".") for each in (*_WORD.findall(text), *_QUOTED.findall(text))}
        if suffix == ".py":  # what is imported from a package may be a module
            imports = _FROM_IMPORT.findall(text)
            words |= {f"{package}.{each}" for package, names in imports for each in _WORD.findall(names)}
        rooted = set(re.findall(r"""(?<![\w.])/([\w.@+-]+)""", text))
        for folder in dict.fromkeys(folders):
            for word in sorted(filter(None, words)):
                module = word.lstrip(".").replace(".", "/") if suffix == ".py" else word
                package = (f"{module}/__init__.py",) if module and suffix == ".py" else ()
                for name in dict.fromkeys((word, module + suffix, *package)):
                    path = os.path.normpath(os.path.join(folder, name))
                    # A bare word such as `docs` is seldom meant for the folder of that name.
                    as_folder = ("/" in word or word in rooted) and not folder.startswith(path)
                    if (
                        path in self._files
                        or (as_folder and path in self._inside)
                        or ("/" in name and self._is_linked(os.path.dirname(path)) and self.known(path))
                    ):
                        yield path

    def _lies_in_link(self, folder: str) -> bool:
        """Git lists a link to a folder as it does a file."""
        parts = folder.split(os.sep, _MAX_DEPTH)
        return any(os.sep.join(parts[: end + 1]) in self._files for end in range(len(parts)))

    def _leads_of(self, file: str, base: str | None) -> list[tuple[str, bool, bool]]:
        """Each path, whether it is surely meant, and whether to read it in turn."""
        text, suffix = read_linked(Path(file)), Path(file).suffix.lower()
        folders = [*map(os.path.dirname, self.ways(file)), *([base] if base else ())]
        if "\0" in text:
            return []
        if suffix not in _PROSE:
            return [(each, False, is_script(each)) for each in self.named_in(text, folders, suffix)]

        def resolved(targets: Iterable[tuple[int, str]]) -> Iterator[str]:
            for _, target in targets:
                known = filter(self.known, (os.path.normpath(os.path.join(at, target)) for at in folders))
                yield from (each for each in islice(known, 1) if not file.startswith(each + os.sep))

        # In prose, a bare `README.md` or `docs/plan.md` is a file of whichever project the agent is in.
        paths = (each for each in re.findall(r"\S+", text) if "/" in each)
        meant = [each for each in paths if "../" in each or "$" in each or not _names_prose(each)]
        lines = (line for found in _SHELL_LINE.findall(text) for line in found)
        named = self.named_in("\n".join((*meant, *lines)), folders)
        return [
            *((each, True, True) for each in resolved(imports_in(text))),
            *((each, True, is_script(each)) for each in resolved(links_in(text))),
            *((each, False, is_script(each)) for each in named if each in self._files),
        ]


def is_script(file: str) -> bool:
    suffix = Path(file).suffix.lower()
    return suffix in _SCRIPTS if suffix else read_linked(Path(file)).startswith("#!")


def is_prose(file: str) -> bool:
    return file.lower().endswith(_PROSE)


def _names_prose(word: str) -> bool:
    return any(is_prose(each.rstrip(".")) for each in _WORD.findall(word))
