"""What can be told before anything runs: skips, and claims that a live model leaves unanswered."""

from collections.abc import Collection, Iterator
from itertools import chain

from dynobox.assertions.registry import of_family
from dynobox.plan.cells import cells_of
from dynobox.plan.steps import needed_by_steps
from dynobox.records.channels import MODEL_INPUT, OFFERS
from dynobox.records.plan import SCRIPTED, Catalog, Cell, Filters, ScenarioRef, Skip
from dynobox.records.slash import SLASH_COMMANDS
from dynobox.records.source import Problem
from dynobox.records.status import SkipKind
from dynobox.suite.cell import for_cell
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.load import Suite
from dynobox.suite.plugins import folders_of, loads, manifests, misplaced


def skip_of(cell: Cell, scenario: Scenario, catalog: Catalog, *, has_claims: bool) -> Skip | None:
    if scenario.skip:
        lacks = scenario.made and scenario.made.unsupported
        return Skip(SkipKind.UNSUPPORTED if lacks else SkipKind.DECLARED, scenario.skip)
    if cell.model == SCRIPTED and scenario.script is None:
        return Skip(SkipKind.NO_SCRIPT, "the scenario has no script for the scripted model")
    if cell.harness in catalog.scripted_only and cell.live:
        return Skip(SkipKind.UNSUPPORTED, f"{cell.harness} performs scripts and cannot use a live model")
    if cell.harness in catalog.live_only and (cell.model == SCRIPTED or cell.model in catalog.endpoints):
        return Skip(SkipKind.UNSUPPORTED, f"{cell.harness} can use only its own provider's models")
    if cell.harness and cell.live and scenario.network == "offline":
        return Skip(SkipKind.UNSUPPORTED, "a live model cannot be used with `network: offline`")
    if not has_claims:
        return Skip(SkipKind.UNSUPPORTED, "none of the scenario's claims applies to this cell")
    if cell.backend in catalog.asked:
        return None
    able = {*catalog.harnesses.get(cell.harness or "", ()), *catalog.backends.get(cell.backend, ())}
    return lacking(cell, scenario, able)


def lacking(cell: Cell, scenario: Scenario, able: Collection[str]) -> Skip | None:
    hooks = (hook.capability for hook in scenario.hooks if cell.harness)
    steps = needed_by_steps(cell, scenario, able)
    heard = ["complaints"] if cell.harness and any(of_family("complaint", scenario.assertions)) else []
    user = (*scenario.user.capabilities, *scenario.user.needed_to_ask(cell))
    slash = [SLASH_COMMANDS] if scenario.slash_command else []
    needed = dict.fromkeys((*scenario.requires.capabilities, *hooks, *steps, *heard, *user, *slash))
    if absent := [each for each in needed if each not in able]:
        who = f"{cell.harness} on {cell.backend}" if cell.harness else cell.backend
        return Skip(SkipKind.UNSUPPORTED, f"{who} lacks {', '.join(absent)}")
    return None


def unloadable(cell: Cell, scenario: Scenario, suite: Suite) -> Skip | None:
    """A folder that is missing or broken is no reason to skip: its trial fails."""
    if not (cell.harness and scenario.plugins):
        return None
    every, declared = suite.vocabulary.plugin_formats, suite.config.harnesses.get(cell.harness)
    own = every.get((declared and declared.like) or cell.harness)
    if not own:
        return Skip(SkipKind.UNSUPPORTED, f"{cell.harness} loads no plugins")
    variables = {"DYNOBOX_SUITE_DIR": str(suite.directory), "DYNOBOX_HARNESS": cell.harness}
    for folder in folders_of(scenario, variables):
        for_others = loads(folder, chain(*every.values()), every)
        if for_others and not loads(folder, own, every) and not misplaced(folder, own):
            why = f"cannot load the plugin '{folder.name}', which has none of {manifests(own)}"
            able = ", ".join(name for name, formats in every.items() if loads(folder, formats, every))
            return Skip(SkipKind.UNSUPPORTED, f"{cell.harness} {why}; these can load it: {able}")
    return None


def unplayable(cell: Cell, scenario: Scenario, suite: Suite) -> Skip | None:
    """A scripted trial has no key and no budget, so its persona must need neither."""
    user = scenario.user
    if cell.live or not user.persona:
        return None
    command, model = suite.config.harnesses.get(user.harness), suite.config.models.get(user.model or "")
    paid = model and (model.key_env or model.price)
    if not paid and ((model and model.base_url) or (command and not command.like)):
        return None
    why = "its persona needs a live model; `dynobox record` keeps a live trial's replies for the scripted one"
    return Skip(SkipKind.UNSUPPORTED, why)


def blind_claims(suite: Suite) -> tuple[Problem, ...]:
    return () if suite.problems else tuple(dict.fromkeys(_blind(suite)))


def _blind(suite: Suite) -> Iterator[Problem]:
    advice = "cannot be answered on a live model; give it `when: {model: scripted}`"
    for name in suite.config.tiers:
        for scenario in suite.scenarios:
            if scenario.skip or not suite.holds(name, scenario):
                continue
            ref = ScenarioRef(scenario.id, scenario.name, scenario.source, scenario.target)
            for cell in cells_of(suite, name, scenario, ref, Filters()):
                if cell.live and cell.harness not in suite.vocabulary.scripted_only:
                    for claim in for_cell(scenario, suite.config, cell).assertions:
                        if any(need.channel in (MODEL_INPUT, OFFERS) for need in claim.needs()):
                            yield Problem(claim.source, f"'{claim.type}' {advice}")
