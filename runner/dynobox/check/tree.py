"""The files of the checked folder that its users get."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path

from dynobox.suite.discover import UNTRACKED, is_scenario_file
from dynobox.suite.plugin_files import ignored_in
from dynobox.suite.skills import SKILL_FILE

SAMPLES = frozenset(
    """
    __fixtures__ __mocks__ __tests__ e2e example examples fixture fixtures sample samples spec template
    templates test test-data test-fixtures test_data testdata tests third_party vendor
    """.split()  # noqa: SIM905
)
_LISTS = ("skills", "plugins", "extensions")  # what lies straight in one is shipped, whatever its name


class Tree:
    def __init__(self, root: Path, excluded: Callable[[Path], bool], named: Collection[Path] = ()) -> None:
        self.root, self.excluded = root, excluded
        self._named = {root, *named}  # what the user asks for is no sample, wherever it lies
        self._ignored = ignored_in(root)
        self._matches = cache(self._glob)  # most CLIs look in the same places
        self.files = tuple(self._walk())
        self.samples: dict[Path, None] = {}  # the folders that were asked about and left out

    def _walk(self) -> Iterator[Path]:
        """A link to a folder counts as a file."""
        for folder, folders, names in os.walk(self.root):
            kept = (each for each in sorted({*folders, *names} - UNTRACKED))
            paths = {each: path for each in kept if (path := f"{folder}/{each}") not in self._ignored}
            inner = {each for each in folders if each in paths and not os.path.islink(paths[each])}
            folders[:] = sorted(each for each in inner if not os.path.exists(f"{paths[each]}/pyvenv.cfg"))
            yield from (Path(path) for each, path in paths.items() if each not in inner)

    def glob(self, folder: Path, patterns: Iterable[str]) -> list[Path]:
        """Through links too, as a CLI looks."""
        return list(dict.fromkeys(file for each in patterns for file in self._matches(folder, each)))

    def _glob(self, folder: Path, pattern: str) -> list[Path]:
        return [each for each in sorted(folder.glob(pattern)) if self.has(each)]

    def has(self, file: Path) -> bool:
        ignored = self._ignored and any(str(each) in self._ignored for each in (file, *file.parents))
        return not ignored and not file.name.startswith(("._", ".#")) and os.path.isfile(file)

    def is_sample(self, folder: Path) -> bool:
        """Whether a plugin, project or skill there is only material for tests or docs."""
        above = (each for each in (folder, *folder.parents) if self.root in each.parents)
        for each in takewhile(lambda each: each not in self._named, above):
            named = each.name.lower() in SAMPLES and each.parent.name not in _LISTS
            if named or (each != folder and each in self._of_scenarios and each.name not in _LISTS):
                self.samples[folder] = None
                return True
        return False

    def in_skill(self, path: Path) -> bool:
        """What a skill brings along is no thing of its own."""
        return any(each in self._skills and each != self.root for each in path.parents)

    def shown(self, path: Path) -> str:
        return os.path.relpath(path, self.root)

    @cached_property
    def _skills(self) -> frozenset[Path]:
        return frozenset(each.parent for each in self.files if each.name == SKILL_FILE)

    @cached_property
    def _of_scenarios(self) -> frozenset[Path]:
        return frozenset(each.parent for each in self.files if is_scenario_file(each.name))
