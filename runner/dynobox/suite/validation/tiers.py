"""What the tiers of a suite file refer to: each other, harnesses, events and tags."""

import fnmatch
import graphlib
from collections.abc import Collection, Mapping, Sequence

from dynobox.records.ci_events import EVENTS
from dynobox.records.source import unknown_name
from dynobox.suite.keys.config import Config, Tier
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.reading.review import Review
from dynobox.suite.validation.cells import check_names, names_in

ID_PREFIX = "scenario."  # the npm tool prints it before each id, and takes ids with it or without


def has_tags(tier: Tier, scenario: Scenario) -> bool:
    return not tier.tags or any(tag in tier.tags for tag in scenario.tags)


def named(scenario: Scenario, globs: Sequence[str]) -> bool:
    def titles(glob: str) -> Sequence[str]:
        return (*scenario.titles, ID_PREFIX + scenario.id) if glob.startswith(ID_PREFIX) else scenario.titles

    return not globs or any(
        text == glob or fnmatch.fnmatchcase(text, glob) for glob in globs for text in titles(glob)
    )


def in_order(config: Config, chosen: Collection[str] = ()) -> list[str]:
    """The chosen tiers (all, if none is) and what they need, each after its needs and else as written."""
    ordered: dict[str, None] = {}
    pending = [name for name in reversed(config.tiers) if not chosen or name in chosen]
    while pending:
        if unmet := [need for need in config.tiers[pending[-1]].needs if need not in ordered]:
            pending += reversed(unmet)
        else:
            ordered[pending.pop()] = None
    return list(ordered)


def check_references(config: Config, review: Review) -> None:
    known = names_in(config, review.vocabulary)
    for name, tier in config.tiers.items():
        for what, names, valid in (
            ("tier", tier.needs, config.tiers),
            ("event", tier.events, EVENTS),  # a misspelt one would keep the tier from ever running
            ("variant", tier.variants, config.variants),
            ("backend", tier.backends, known["backend"]),
        ):
            for unknown in (each for each in names if each not in valid):
                review.refuse(tier.source, f"tier '{name}': {unknown_name(what, unknown, valid)}")
        if tier.stop_early and tier.gate is None:
            review.refuse(
                tier.source, f"tier '{name}': 'stopEarly' needs a gate, whose verdict ends the tier"
            )
        check_names((*tier.include, *tier.exclude, *tier.expect_fail, *tier.overrides), known, review)
    for name, variant in config.variants.items():
        for unknown in variant.harnesses.keys() - set(known["harness"]):
            review.refuse(
                variant.source, f"variant '{name}': {unknown_name('harness', unknown, known['harness'])}"
            )
    try:
        graphlib.TopologicalSorter({name: tier.needs for name, tier in config.tiers.items()}).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        review.refuse(
            config.tiers[cycle[0]].source, f"tiers need each other in a circle: {' → '.join(cycle)}"
        )


def check_selection(config: Config, scenarios: Sequence[Scenario], review: Review) -> None:
    """For a whole suite. A stale `exclude` costs no test, and so is only a warning."""
    used = {tag for scenario in scenarios for tag in scenario.tags}
    for name, tier in config.tiers.items():
        for tag in (each for each in tier.tags if each not in used):
            review.refuse(tier.source, f"tier '{name}': {unknown_name('tag', tag, used)}")
        for selectors, report in ((tier.include, review.refuse), (tier.exclude, review.warn)):
            for selector in selectors:
                for tag in (each for each in selector.tags if each not in used):
                    report(selector.source, f"tier '{name}': {unknown_name('tag', tag, used)}")
                for glob in selector.scenario:
                    if not any(named(scenario, [glob]) for scenario in scenarios):
                        report(selector.source, f"tier '{name}': '{glob}' matches no scenario's id or name")


def check_coverage(
    config: Config, scenarios: Sequence[Scenario], tier_files: Mapping[str, frozenset[str]], review: Review
) -> None:
    for scenario in scenarios:
        tiers = (tier for name, tier in config.tiers.items() if scenario.source.file in tier_files[name])
        if not any(has_tags(tier, scenario) for tier in tiers):
            review.refuse(
                scenario.source,
                f"'{scenario.name}' is in no tier, so it would never run; "
                "add its file to a tier's 'scenarios', or one of its tags to a tier's 'tags'",
            )
