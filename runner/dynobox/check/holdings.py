"""The files of a bundle, as `--changed` needs to know them."""

from collections.abc import Mapping

from dynobox.check.bundle import Bundle
from dynobox.check.inventory import take_inventory
from dynobox.check.plugin_parts import declaring
from dynobox.check.tree import Tree
from dynobox.records.protocols import Harness
from dynobox.suite.keys.check import Holding
from dynobox.suite.load import Suite


def holding_of(bundle: Bundle) -> Holding:
    plugin = bundle.plugin
    listing = plugin.listing if plugin else None
    prompts = [str(each.file) for each in bundle.spots if each.kind in ("skill", "command")]
    shared = [str(each.file) for each in bundle.spots if each.kind not in ("skill", "command")]
    manifest = str(plugin.manifest) if plugin and plugin.manifest else None
    shared += [manifest] if manifest else []
    depends = plugin and listing and any("dependencies" in each for each in declaring(plugin))
    return Holding(
        "plugin" if plugin else "project" if "project" in bundle.install else None,
        str(bundle.folder),
        tuple(prompts),
        tuple(dict.fromkeys(shared)),
        (str(listing.file),) if listing else (),
        str(bundle.install["plugins"][0]) if depends else None,
        manifest,
    )


def holdings_in(suite: Suite, harnesses: Mapping[str, Harness]) -> list[Holding]:
    """Of the whole repository, whatever `check.exclude` says."""
    tree = Tree(suite.root, lambda _: False)
    inventory = take_inventory(tree, list(harnesses.values()), suite.vocabulary.plugin_formats)
    return list(dict.fromkeys(map(holding_of, inventory.bundles)))
