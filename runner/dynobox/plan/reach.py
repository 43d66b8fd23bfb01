"""Finds the scenarios, claims and steps that no cell of any tier runs."""

from collections.abc import Iterator
from contextlib import suppress

from dynobox.assertions.when import When
from dynobox.plan.cells import cells_of, matrix_size
from dynobox.plan.entries import idle_entries
from dynobox.records.errors import UsageError
from dynobox.records.plan import Cell, Filters, ScenarioRef
from dynobox.records.source import Problem, Source
from dynobox.suite.keys.config import Config
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.load import Suite
from dynobox.suite.validation.cells import conditions_of
from dynobox.text import first_few

_MOST_CELLS = 250_000  # a larger matrix cannot be planned whole, and is not searched


def unreached(suite: Suite, filters: Filters) -> tuple[Problem, ...]:
    """Warnings, since flags can make other cells, and `exclude` can be meant to set a scenario aside."""
    flags = Filters(
        harnesses=filters.harnesses,
        models=filters.models,
        variants=filters.variants,
        backends=filters.backends,
    )
    views, found, room = {Filters(), flags}, list[Problem](), _MOST_CELLS
    found += idle_entries(suite, filters, views, room)
    conditional = suite.whole and any(
        claim.when for each in suite.config.settings for claim in each.assertions
    )
    # By place, since scenarios may share a claim that holds for only some of them.
    held: dict[tuple[Source, str], bool] = {}
    for scenario in () if suite.problems else suite.scenarios:
        tiers = {name: tier for name, tier in suite.config.tiers.items() if suite.holds(name, scenario)}
        own = list(conditions_of(scenario))
        if (
            scenario.skip
            or scenario.made
            or not (own or conditional or all(tier.exclude for tier in tiers.values()))
        ):
            continue
        cells = list[Cell]()
        ref = ScenarioRef(scenario.id, scenario.name, scenario.source, scenario.target)
        for name, view in ((name, view) for name in tiers for view in views):
            with suppress(UsageError):  # the flags were not meant for this scenario
                if (room := room - matrix_size(tiers[name], scenario, view, room)) < 0:
                    return tuple(found)
                cells += cells_of(suite, name, scenario, ref, view)
        if not cells:
            found.append(_excluded(scenario, list(tiers)))
        pairs = [(when, cell) for when in own for cell in cells]
        pairs += ((when, cell) for cell in cells if conditional for when in _of_variant(suite.config, cell))
        for when, cell in pairs:
            key = when.source, _shown(when)
            held[key] = held.get(key) or when.holds(cell, scenario.tags)
    found += (
        Problem(
            at, f"no cell of any tier has {shown}, so this 'when' never holds and what it guards is left out"
        )
        for (at, shown), holds in held.items()
        if not holds
    )
    return tuple(found)


def _excluded(scenario: Scenario, tiers: list[str]) -> Problem:
    return Problem(
        scenario.source,
        f"'{scenario.name}' never runs: 'exclude' removes all of its cells, in "
        f"{first_few(tiers, len(tiers))}. If that is meant, give it a 'skip' with the reason",
    )


def _of_variant(config: Config, cell: Cell) -> Iterator[When]:
    if variant := config.variants.get(cell.variant or ""):
        for setting in filter(None, (variant, variant.harnesses.get(cell.harness or ""))):
            yield from conditions_of(setting)


def _shown(when: When) -> str:
    return " and ".join(f"{key} {' or '.join(map(repr, names))}" for key, names in when if names)
