"""`--changed`: `git` lists the changed paths, and `uses` the files of each scenario, by way of `trails`."""

import glob
from collections.abc import Collection, Mapping
from dataclasses import replace

from dynobox.engine.changed.git import Unreadable, diff_since
from dynobox.engine.changed.uses import Finder
from dynobox.engine.extensions import load_suite
from dynobox.records.changes import Changes
from dynobox.records.plan import Plan
from dynobox.records.protocols import Harness
from dynobox.records.results import grouped
from dynobox.suite.affected import Effect, effect_of
from dynobox.suite.inputs import ignored_globs
from dynobox.suite.load import Suite


def affected(suite: Suite, harnesses: Mapping[str, Harness], plan: Plan, paths: Collection[str]) -> Effect:
    """The scenarios that a change to these paths affects, and why. Paths start at the project's root."""
    return effect_of(_with_uses(Changes("", paths=tuple(sorted(paths))), suite, harnesses, plan))


def changes_since(ref: str, suite: Suite, harnesses: Mapping[str, Harness], plan: Plan) -> Changes:
    if suite.problems:
        return Changes(ref, unread="the suite does not load, so what its scenarios use is not known")
    try:
        diff = diff_since(ref, suite.root)
    except Unreadable as error:
        return Changes(ref, unread=str(error))
    scraps = tuple(map(glob.escape, diff.scraps))
    changes = Changes(ref, diff.base, diff.direct, "", diff.paths, scraps)
    return _with_uses(changes, suite, harnesses, plan, diff.added)


def _with_uses(
    changes: Changes, suite: Suite, harnesses: Mapping[str, Harness], plan: Plan, added: Collection[str] = ()
) -> Changes:
    finder = Finder(suite, harnesses, changes.paths, added)
    cells = grouped(dict.fromkeys(each.cell for each in plan.trials), lambda cell: cell.scenario_key)
    ignore = (*ignored_globs(suite), *changes.ignore)
    changes = replace(changes, ignore=ignore, shared=finder.shared(), uses=tuple(finder.uses(cells)))
    if suite.config_file and not suite.whole and effect_of(changes).unclaimed:
        # A scenario that PATH or `check` leaves out still claims its files.
        whole = load_suite(suite.directory)[0]
        known = {each.scenario for each in changes.uses}
        others = () if whole.problems else Finder(whole, harnesses, changes.paths).uses({})
        changes = replace(changes, uses=(*changes.uses, *(x for x in others if x.scenario not in known)))
    return changes
