"""What a tier's `expectFail` and `overrides` say of its cells."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from dynobox.plan.cells import cells_of, matrix_size, selects
from dynobox.records.errors import UsageError
from dynobox.records.plan import Cell, ExpectedFailure, Filters, ScenarioRef
from dynobox.records.source import Problem, Source
from dynobox.suite.keys.config import Selector, Tier
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.load import Suite
from dynobox.suite.validation.tiers import in_order

S = TypeVar("S", bound=Selector)


def with_entries(cell: Cell, scenario: Scenario, tier: Tier, suite_file: str) -> Cell:
    """A control is left alone, since no rule counts it."""
    if cell.baseline:
        return cell
    if known := _last(tier.expect_fail, cell, scenario, "reason"):
        expected = ExpectedFailure(scenario.secrets.text(known.reason), Source(suite_file, known.source.line))
        return replace(cell, expect_fail=expected)
    if own := _last(tier.overrides, cell, scenario, "min_cell_pass_rate"):
        return replace(cell, min_cell_pass_rate=own.min_cell_pass_rate)
    return cell


def iterations_of(cell: Cell, scenario: Scenario, tier: Tier) -> int:
    own = _last(tier.overrides, cell, scenario, "iterations")
    return (own and own.iterations) or tier.iterations


def _last(entries: Sequence[S], cell: Cell, scenario: Scenario, key: str) -> S | None:
    giving = (each for each in reversed(entries) if getattr(each, key) is not None)
    return next((each for each in giving if selects(each, cell, scenario)), None)


def idle_entries(suite: Suite, filters: Filters, views: set[Filters], room: int) -> Iterator[Problem]:
    """Those that select no cell, with the command line's flags or without. `room` bounds the search."""
    for name in in_order(suite.config, filters.tiers) if suite.whole and not suite.problems else ():
        tier = suite.config.tiers[name]
        idle: list[tuple[str, Selector]] = [("expectFail", each) for each in tier.expect_fail]
        idle += (("overrides", each) for each in tier.overrides)
        for scenario in filter(functools.partial(suite.holds, name), suite.scenarios):
            ref = ScenarioRef(scenario.id, scenario.name, scenario.source, scenario.target)
            for view in views if idle else ():
                with suppress(UsageError):  # the flags were not meant for this scenario
                    if (room := room - matrix_size(tier, scenario, view, room)) < 0:
                        return
                    cells = cells_of(suite, name, scenario, ref, view)
                    idle = [pair for pair in idle if not any(selects(pair[1], x, scenario) for x in cells)]
        for key, entry in idle:
            yield Problem(entry.source, f"tier '{name}': this entry of {key} matches no cell of the tier")
