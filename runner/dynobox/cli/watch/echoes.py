"""Tells saves from what a run itself writes into the watched folders.

The file system does not say who wrote a file. A person saves during some runs, and a trial during each.
"""

from collections.abc import Callable, Collection
from pathlib import Path

from dynobox.suite.fingerprint import digest_of

_MOST_RUNS = 2  # in a row, when only files that no scenario is known to use keep changing
_MOST_RUNS_FOR_INPUTS = 5


class Echoes:
    def __init__(self) -> None:
        self._known: set[Path] = set()
        self._contents: dict[Path, str] = {}  # as the last run that was started for the file found it
        self._chain: list[Collection[Path]] = []  # what changed during each run since the last pause

    def unknown(self, changed: Collection[Path]) -> set[Path]:
        return set(changed) - self._known

    def after_pause(self, saved: Collection[Path]) -> None:
        """Nothing was running, so a person saved these."""
        self._known.difference_update(saved)
        self._chain.clear()
        self._differing(saved)

    def after_run(
        self, changed: Collection[Path], is_input: Callable[[Path], bool]
    ) -> tuple[set[Path], set[Path]]:
        """Gives the files to run again for, and those that are newly taken for the run's own writes."""
        fresh = self._differing(self.unknown(changed))
        self._chain.append(fresh)
        echoes = {each for each in fresh if self._repeats(each, is_input(each))}
        self._known |= {each for each in echoes if self._times(each) > 1}
        return fresh - echoes, echoes

    def _differing(self, files: Collection[Path]) -> set[Path]:
        now = {each: digest_of([str(each)], each.parent) for each in files if each.is_file()}
        same = {each for each in now if self._contents.get(each) == now[each]}
        for each in files:
            self._contents[each] = now.get(each, "")
        return set(files) - same

    def _repeats(self, file: Path, is_input: bool) -> bool:
        if not is_input:  # by any name, since a trial may give its output a new one each time
            return len(self._chain) >= _MOST_RUNS
        return self._times(file) >= _MOST_RUNS_FOR_INPUTS or len(self._chain) >= 2 * _MOST_RUNS_FOR_INPUTS

    def _times(self, file: Path) -> int:
        return sum(file in each for each in self._chain)
