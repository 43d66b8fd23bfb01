"""Checks the names that choose cells. One misspelt would drop a claim or skip a trial, and stay green."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from dynobox.assertions.when import When
from dynobox.records.pins import LATEST, Pin
from dynobox.records.source import Source, unknown_name
from dynobox.suite.keys.config import Config
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.keys.script import all_steps
from dynobox.suite.keys.setting import Setting
from dynobox.suite.reading.review import Review
from dynobox.suite.validation.slips import reserved_model, slip_of
from dynobox.suite.vocabulary import Vocabulary


def names_in(config: Config, vocabulary: Vocabulary) -> dict[str, Collection[str]]:
    harnesses, backends = {*vocabulary.harnesses, *config.harnesses}, {*vocabulary.backends, *config.backends}
    return {"harness": harnesses, "variant": config.variants, "backend": backends}


def conditions_of(setting: Setting) -> Iterator[When]:
    steps = all_steps(setting.script) if isinstance(setting, Scenario) else ()
    yield from (claim.when for claim in setting.assertions if claim.when)
    yield from (step.when for step in steps if step.when)


def check_names(conditions: Iterable[When], known: Mapping[str, Collection[str]], review: Review) -> None:
    """`known` has the valid names by key of `when`; a key that it lacks is not checked."""
    for when in conditions:
        for key, valid in known.items():
            names = [Pin.read(x).harness for x in when.harness] if key == "harness" else getattr(when, key)
            for name in (each for each in names if each not in valid):
                review.refuse(when.source, unknown_name("tag" if key == "tags" else key, name, valid))


def check_conditions(config: Config, scenarios: Sequence[Scenario], review: Review, *, whole: bool) -> None:
    """Unless the `whole` suite is in sight, an unknown tag may be that of another file."""
    conditions = [when for setting in (*scenarios, *config.settings) for when in conditions_of(setting)]
    tags = {tag for scenario in scenarios for tag in scenario.tags}
    check_names(conditions, names_in(config, review.vocabulary) | ({"tags": tags} if whole else {}), review)
    for when in conditions:
        # A rerun names the release that `latest` was, and would lose the claim that failed.
        for name in (each for each in when.harness if Pin.read(each).version == LATEST):
            review.refuse(
                when.source, f"'{name}' names no one release; in 'when', give a full version or none"
            )
    for scenario in () if whole else scenarios:
        for when in conditions_of(scenario):
            for tag in (each for each in when.tags if each not in tags and slip_of(each, scenario.tags)):
                review.refuse(when.source, unknown_name("tag", tag, scenario.tags))
    _check_models(config, scenarios, conditions, review)


def _check_models(
    config: Config, scenarios: Sequence[Scenario], conditions: Iterable[When], review: Review
) -> None:
    """`--model` takes any name, so only a slip is sure to be wrong."""
    given = list(_models_given(config, scenarios))
    known = {*config.models, *(name for name, _ in given)}
    for name, at in (*given, *((name, when.source) for when in conditions for name in when.model)):
        if meant := reserved_model(name, config.models) or slip_of(name, known):
            advice = "If not, declare it under 'models' in the suite file"
            review.refuse(at, f"unknown model '{name}'; did you mean '{meant}'? {advice}")


def _models_given(config: Config, scenarios: Iterable[Scenario]) -> Iterator[tuple[str, Source]]:
    for tier in config.tiers.values():
        yield from ((name, tier.source) for name in tier.models)
        yield from ((name, choice.source) for choice in tier.harnesses for name in choice.models)
        yield from ((name, extra.source) for extra in tier.include for name in extra.model)
    for scenario in scenarios:
        yield from ((name, choice.source) for choice in scenario.harnesses for name in choice.models)


def check_capabilities(config: Config, scenarios: Iterable[Scenario], review: Review) -> None:
    backends = config.backends.values()
    known = {*review.vocabulary.capabilities, *(name for each in backends for name in each.capabilities)}
    asking = [each.capabilities_from for each in backends if each.capabilities_from]
    printed = {word for command in asking for word in re.findall(r"[\w.-]+", command)}
    requiring = [(each.requires, each.source) for each in (*scenarios, *config.settings) if not each.skip]
    for requires, at in (*requiring, *((each.requires, each.source) for each in backends)):
        for name in (each for each in requires.capabilities if each not in known and each not in printed):
            message = unknown_name("capability", name, known)
            if not asking or name.lower() in map(str.lower, known):
                review.refuse(at, f"'requires': {message}")
            elif slip_of(name, {*known, *printed}):  # the command may print any name
                review.warn(at, f"'requires': {unknown_name('capability', name, {*known, *printed})}")
