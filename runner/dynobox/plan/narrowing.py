"""What `--scenario`, `--tag` and PATHs choose, and which of them choose nothing."""

import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

from dynobox.records.plan import Filters, GateRules, PlanRequest
from dynobox.records.source import unknown_name
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.load import Suite
from dynobox.suite.validation.tiers import named


def chosen(scenario: Scenario, filters: Filters) -> bool:
    tagged = not filters.tags or any(tag in scenario.tags for tag in filters.tags)
    if filters.exact and filters.scenarios:  # one scenario's id may be another's name
        return tagged and scenario.id in filters.scenarios
    return tagged and named(scenario, filters.scenarios)


def is_narrowed(suite: Suite, request: PlanRequest) -> bool:
    """By anything but `--tier`."""
    filters = replace(request.filters, tiers=())
    if "." in filters.paths:  # it holds the others
        filters = replace(filters, paths=())
    return filters != Filters() or suite.root / request.path != suite.directory


def rules_for(rules: GateRules, filters: Filters) -> GateRules:
    """A few chosen cells cannot meet what is asked of a whole tier."""
    if filters.exact:  # its verdict is that of its trials
        return GateRules(min_judged=min(rules.min_judged, 1), allow_skips=rules.allow_skips)
    if not filters.cells:
        return rules
    return replace(rules, min_judged=min(rules.min_judged, 1), no_regression=False)


def later_filters(filters: Filters) -> list[tuple[str, object]]:
    """Those in use that the `repr` leaves out, so that plans without them keep their ids."""
    values = ((each.name, getattr(filters, each.name)) for each in fields(filters) if not each.repr)
    return [(name, value) for name, value in values if value]


def unmatched(suite: Suite, filters: Filters) -> Iterator[str]:
    """Errors, even where another glob, tag or PATH does match."""
    known = {tag for each in suite.scenarios for tag in each.tags}
    lost = [what for what, fits in _choices(suite, filters) if not any(map(fits, suite.scenarios))]
    hints = {f"--tag '{tag}'": f": {unknown_name('tag', tag, known)}" for tag in filters.tags}
    yield from (f"{what} matches no scenario{hints.get(what, '')}" for what in lost)
    if filters.tags and not lost and not any(chosen(each, filters) for each in suite.scenarios):
        yield "no scenario matches both --scenario and --tag"


def unplanned(suite: Suite, filters: Filters, running: Collection[Scenario]) -> Iterator[str]:
    for what, fits in () if filters.cells else _choices(suite, filters):
        if not any(map(fits, running)):
            yield f"{what} matches only scenarios that have no cell in this run"


def _choices(suite: Suite, filters: Filters) -> Iterator[tuple[str, Callable[[Scenario], bool]]]:
    for glob in filters.scenarios:
        yield f"--scenario '{glob}'", partial(chosen, filters=Filters(scenarios=(glob,)))
    for tag in filters.tags:
        yield f"--tag '{tag}'", partial(chosen, filters=Filters(tags=(tag,)))
    for path in suite.paths:
        yield f"PATH '{os.path.relpath(path, suite.root)}'", partial(lies_under, path)


def lies_under(path: Path, scenario: Scenario) -> bool:
    """One that `check` made may prove things of several folders."""
    if scenario.made and not scenario.made.meant:
        return False
    parts = (scenario, *scenario.assertions) if scenario.made else (scenario,)
    return any(Path(each.source.file).is_relative_to(path) for each in parts)
