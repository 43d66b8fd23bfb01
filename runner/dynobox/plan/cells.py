"""The cells of one scenario in one tier."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from dynobox.records.errors import UsageError
from dynobox.records.pins import Pin
from dynobox.records.plan import (
    DEFAULT_HARNESS,
    HOST,
    OWN_MODEL,
    SCRIPTED,
    Cell,
    Filters,
    ScenarioRef,
)
from dynobox.records.results import grouped
from dynobox.suite.keys.config import Selector, Tier
from dynobox.suite.keys.fields import HarnessChoice
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.load import Suite
from dynobox.suite.validation.tiers import named


def cells_of(suite: Suite, name: str, scenario: Scenario, ref: ScenarioRef, filters: Filters) -> list[Cell]:
    """The tier's product less `exclude`, then `include`, as in a GitHub matrix."""
    tier, free = suite.config.tiers[name], suite.vocabulary.scripted_only
    if filters.exact:
        tier = tier.model_copy(update=dict.fromkeys(("variants", "backends", "include", "exclude"), ()))
        filters = replace(filters, permission_mode=filters.permission_mode or "default")
    cells = [
        cell
        for cell in _product(tier, filters, _agents(name, tier, scenario, ref, filters, free))
        if not any(selects(selector, cell, scenario) for selector in tier.exclude)
    ]
    for extra in (each for each in tier.include if named(scenario, each.scenario)):
        wider = _with(tier, extra)
        agents = _agents(name, wider, scenario, ref, filters, free)
        cells += (cell for cell in _product(wider, filters, agents) if selects(extra, cell, scenario))
    return list(dict.fromkeys(cells))


def matrix_size(tier: Tier, scenario: Scenario, filters: Filters, most: int) -> int:
    """How many cells `cells_of` would try, without making them. Counting stops once past `most`."""
    size, ref = 0, ScenarioRef(scenario.id, scenario.name, scenario.source, scenario.target)
    extras = (_with(tier, each) for each in tier.include if named(scenario, each.scenario))
    for each in itertools.chain((tier,), extras):
        width = (len(filters.backends or each.backends) or 1) * (len(filters.variants or each.variants) or 1)
        for _ in _agents("", each, scenario, ref, filters):
            if (size := size + width) > most:
                return size
    return size


def selects(selector: Selector, cell: Cell, scenario: Scenario) -> bool:
    return named(scenario, selector.scenario) and selector.holds(cell, scenario.tags)


def _with(tier: Tier, extra: Selector) -> Tier:
    named_here = _flagged(tier.harnesses, extra.harness)
    firsts = (own[0] for own in grouped(named_here, lambda each: (each.id, each.version)).values())
    harnesses = list(firsts) if extra.harness else tier.harnesses
    if extra.model:
        harnesses = [choice.model_copy(update={"models": ()}) for choice in harnesses]
    return tier.model_copy(
        update={
            "harnesses": tuple(harnesses),
            "models": extra.model or tier.models,
            "variants": extra.variant or tier.variants,
            "backends": extra.backend or tier.backends,
        }
    )


def _product(tier: Tier, filters: Filters, agents: Iterator[Cell]) -> Iterator[Cell]:
    for cell in agents:
        for backend in filters.backends or tier.backends or (HOST,):
            for variant in filters.variants or tier.variants or (None,):
                yield replace(cell, variant=variant, backend=backend)


def _agents(
    name: str,
    tier: Tier,
    scenario: Scenario,
    ref: ScenarioRef,
    filters: Filters,
    scripted_only: Collection[str] = (),
) -> Iterator[Cell]:
    if scenario.run:
        yield Cell(name, ref, None, None)
        return
    if scenario.made:
        yield from _checking(name, tier, scenario, ref, filters.harnesses)
        return
    choices = _harnesses(tier, scenario, filters)
    if len(filters.models) not in (0, 1, len(choices)):
        raise UsageError(
            f"--model names {len(filters.models)} models for the harnesses of '{scenario.name}' "
            f"({', '.join(choice.id for choice in choices)}); give one model, or one for each harness"
        )
    for position, choice in enumerate(choices):
        of_file = _first(scenario.harnesses, choice.id)
        of_tier = choice.models if tier.harnesses else ()
        flagged = filters.models[position : position + 1] if len(filters.models) > 1 else filters.models
        free = scenario.script is not None or choice.id in scripted_only
        models = flagged or of_tier or tier.models or choice.models or of_file.models
        mode = filters.permission_mode or choice.permission_mode or of_file.permission_mode or "default"
        inherited = _named(scenario.harnesses, choice.id) if tier.harnesses and not choice.version else ()
        versions = dict.fromkeys(each.version for each in inherited or (choice,))
        for version, model in itertools.product(versions, models or (SCRIPTED if free else OWN_MODEL,)):
            yield Cell(name, ref, choice.id, model, permission_mode=mode, version=version)


def _checking(
    name: str, tier: Tier, scenario: Scenario, ref: ScenarioRef, flagged: Sequence[str]
) -> Iterator[Cell]:
    """A scenario that `check` made fits only its own harnesses, and never meets a live model."""
    assert scenario.made
    written = tier.harnesses or [_first((), each) for each in scenario.made.meant]
    own = {each.id: each.permission_mode or "default" for each in scenario.harnesses}
    for choice in (each for each in _flagged(written, flagged) if each.id in own):
        yield Cell(name, ref, choice.id, SCRIPTED, permission_mode=own[choice.id], version=choice.version)


def _harnesses(tier: Tier, scenario: Scenario, filters: Filters) -> Sequence[HarnessChoice]:
    written = tier.harnesses or scenario.harnesses or (_first((), DEFAULT_HARNESS),)
    if len(filters.models) > 1:
        return [_named(written, name)[0] for name in filters.harnesses] or written
    return _flagged(written, filters.harnesses)


def _flagged(written: Sequence[HarnessChoice], names: Sequence[str]) -> Sequence[HarnessChoice]:
    """A harness that the suite lists twice, with two models or versions, stays listed twice."""
    return [choice for name in names for choice in _named(written, name)] or written


def _named(written: Sequence[HarnessChoice], name: str) -> Sequence[HarnessChoice]:
    """A version that no entry has takes the models and the mode of those that are nearest to it."""
    harness, version = Pin.read(name)
    own = [each for each in written if each.id == harness] or [_first((), harness)]
    if not version:
        return own
    nearest = [each for each in own if each.version == version] or [each for each in own if not each.version]
    return [each.model_copy(update={"version": version}) for each in nearest or own]


def _first(choices: Sequence[HarnessChoice], name: str) -> HarnessChoice:
    found = next((choice for choice in choices if choice.id == name), None)
    return found or HarnessChoice.model_construct(id=name)
