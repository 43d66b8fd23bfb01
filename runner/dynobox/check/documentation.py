"""The documentation that `init` lists under `ignore`."""

import re
from collections.abc import Iterator
from pathlib import Path

from dynobox.check.inventory import Inventory
from dynobox.suite.discover import is_scenario_file
from dynobox.suite.skills import SKILL_FILE

# Never `*.md` or `.github/**`: agents read the one, and the other holds the workflow.
_PAGE = re.compile(
    r"(authors|changelog|changes|code[-_]of[-_]conduct|contributing|licen[cs]e|notice|pull_request_template"
    r"|release[-_]notes|security|support|readme([._-][a-z]{2}([_-][a-z]{2,4})?)?)(\.(md|rst|txt|adoc))?",
    re.IGNORECASE,
)
_FOLDERS = ("doc", "docs", ".github/ISSUE_TEMPLATE")


def documentation(inventory: Inventory) -> Iterator[str]:
    """Globs for the usual places that the repository has, except those with something for an agent."""
    root, files = inventory.tree.root, inventory.tree.files
    used = {spot.file for bundle in inventory.bundles for spot in bundle.spots}
    used |= {each for each in files if each.name == SKILL_FILE or is_scenario_file(each.name)}
    used |= {each.resolve() for each in used}
    taken = used | {folder for each in used for folder in each.parents}
    folders = {folder for each in files for folder in each.parents}

    def free(path: Path) -> bool:
        return path not in taken and not path.is_symlink()

    for file in files:
        if file.parent in (root, root / ".github") and _PAGE.fullmatch(file.name) and free(file):
            yield inventory.tree.shown(file)
    yield from (f"{each}/**" for each in _FOLDERS if root / each in folders and free(root / each))
