"""Several PATHs, as the folder that holds them all and the way from there to each."""

import os
from collections.abc import Sequence
from pathlib import Path

from dynobox.records.errors import UsageError
from dynobox.suite.discover import SUITE_FILES, Found, absolute, discover, repository_root, suite_files


def gathered(written: Sequence[Path]) -> tuple[Path | None, tuple[str, ...]]:
    """One PATH stands alone. The order and repeats of several make no difference."""
    if len(written) < 2:
        return next(iter(written), None), ()
    paths = {
        path.parent if path.name in SUITE_FILES else path: each
        for each in written
        for path in [absolute(each)]
    }
    if len(paths) == 1:
        return written[0], ()
    homes = {_home(path): each for path, each in paths.items()}
    if len(homes) > 1:
        listed = ", ".join(f"{each} {home}" for home, each in homes.items())
        raise UsageError(f"one run has one suite, but {listed}; run them one at a time")
    top = Path(os.path.commonpath(list(paths)))
    return Path(os.path.relpath(top)), tuple(sorted(str(each.relative_to(top)) for each in paths))


def _home(path: Path) -> str:
    folder = path if path.is_dir() else path.parent
    if files := suite_files(folder):
        return f"is under {os.path.relpath(files[0])}"
    root = repository_root(folder)
    return f"has no suite file, in {f'the repository {os.path.relpath(root)}' if root else 'no repository'}"


def discover_all(paths: Sequence[Path], config: Path | None) -> Found:
    """A file that several PATHs lead to is found once, under its own path rather than a link's."""
    found = [discover(each, config) for each in paths]
    files: dict[Path, Path] = {}
    for file in (file for each in found for file in each.files):
        if (real := absolute(file)) == file or real not in files:
            files[real] = file
    return Found(
        tuple(sorted(files.values())),
        tuple(problem for each in found for problem in each.problems),
        tuple(other for each in found for other in each.others),
        tuple(folder for each in found for folder in each.skipped if folder not in paths),
    )
