"""What one folder ships, as one suite's `check` settings see it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from dynobox.check.inventory import Inventory, take_inventory
from dynobox.check.scenarios import Joined, joined
from dynobox.check.selection import Stocked, drafts_for, fits, stocked
from dynobox.check.tree import Tree
from dynobox.frozen import frozen
from dynobox.records.protocols import Harness
from dynobox.suite.load import Suite

PARTS = ("skills", "commands", "agents", "hooks", "rules")


@frozen
class Search:
    """Of one folder, for one suite."""

    suite: Suite
    harnesses: Mapping[str, Harness]
    path: Path  # only what lies under it counts
    inventory: Inventory
    stock: Stocked

    def chosen(self, file: Path, globs: Sequence[str] = ()) -> bool:
        wanted = not globs or fits(globs, self.suite.directory, file)
        return wanted and self.covers(file) and not self.inventory.tree.excluded(file)

    def covers(self, path: Path) -> bool:
        only = () if self.suite.whole else self.suite.paths
        return any(map(path.is_relative_to, only or (self.path,)))

    def scenarios(self, globs: Sequence[str] = ()) -> list[Joined]:
        drafts = drafts_for(self.inventory, self.stock, list(self.harnesses), lambda x: self.chosen(x, globs))
        return list(joined(drafts))


def search(suite: Suite, harnesses: Mapping[str, Harness], path: Path) -> Search:
    settings = suite.config.check
    named = [_top(each, suite.root) for each in suite.paths]
    tree = Tree(_top(path, suite.root), lambda file: fits(settings.exclude, suite.directory, file), named)
    inventory = take_inventory(tree, list(harnesses.values()), suite.vocabulary.plugin_formats)
    return Search(suite, harnesses, path, inventory, stocked(inventory, settings.accept, suite.directory))


def _top(path: Path, root: Path) -> Path:
    """A part of a plugin or project is checked together with what it needs."""
    folder = path if path.is_dir() else path.parent
    parts = (each for each in (folder, *folder.parents)[:3] if each.name in PARTS and root in each.parents)
    folder = next((each.parent for each in parts), folder)
    return folder.parent if folder.name.startswith(".") and folder != root else folder
