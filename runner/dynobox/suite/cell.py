"""The scenario that one cell really runs, and everything that it is judged on."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from dynobox.assertions.base import Assertion
from dynobox.assertions.families.implicit import AnswersFit, RunCasesPass, RunExits, RunPrints, StepExpects
from dynobox.assertions.registry import TYPES, of_family
from dynobox.records.plan import Cell
from dynobox.redaction.secrets import Secrets
from dynobox.suite.keys.config import Config
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.keys.script import Step, all_steps, placed_steps
from dynobox.suite.keys.setting import Setting, added
from dynobox.suite.variables import expand

_PATHS = ("fixtures", "skills", "plugins", "path")


def for_cell(scenario: Scenario, config: Config, cell: Cell) -> Scenario:
    """With its backend's and its variant's additions, and without what `when` leaves out."""
    if backend := config.backends.get(cell.backend):
        wrap = backend.wrap + scenario.wrap  # the runtime is outermost
        scenario = added(scenario, backend, Setting.model_fields).model_copy(update={"wrap": wrap})
    if cell.variant is not None:
        variant = config.variants[cell.variant]
        for key in variant.model_fields_set & {"skills", "plugins"}:
            scenario = scenario.model_copy(update={key: ()})  # so that `skills: []` is "without"
        own_vars = scenario.vars
        for extra in filter(None, (variant, variant.harnesses.get(cell.harness or ""))):
            scenario = added(scenario, _anchored(extra, variant.source.file), Setting.model_fields)
        # A case's vars were put into the text on loading, so the environment must agree with them.
        scenario = scenario.model_copy(update={"vars": scenario.vars | own_vars})
    if backend or cell.variant is not None:
        _add_secrets(scenario, config)
    update: dict[str, Any] = (
        {"user": scenario.scripted_user} if scenario.user.persona and not cell.live else {}
    )
    if any(each.when for each in scenario.assertions):
        kept = (each for each in scenario.assertions if not each.when or each.when.holds(cell, scenario.tags))
        update["assertions"] = tuple(kept)
    if any(each.when for each in all_steps(scenario.script)):
        update["script"] = tuple(_steps_for(scenario.script or (), cell, scenario.tags))
    return scenario.model_copy(update=update) if update else scenario


def _steps_for(script: Sequence[Step], cell: Cell, tags: Sequence[str]) -> Iterator[Step]:
    for step in (each for each in script if not each.when or each.when.holds(cell, tags)):
        if step.agent:
            inner = tuple(_steps_for(step.agent.script, cell, tags))
            step = step.model_copy(update={"agent": step.agent.model_copy(update={"script": inner})})
        yield step


def _add_secrets(copy: Scenario, config: Config) -> None:
    """Those of the variant and the backend, which a claim's label could bring into the plan."""
    variables = (*copy.vars.items(), *expand(copy.env, copy.vars).items())
    copy._secrets |= Secrets.among((pair for pair in variables if "${" not in pair[1]), config.secret_names)


def _anchored(extra: Setting, file: str) -> Setting:
    """A variant's paths start at the suite file, which is not where the scenario's do."""

    def anchor(path: str) -> str:
        return path if path.startswith("${DYNOBOX_") else os.path.join(os.path.dirname(file), path)

    given = (key for key in _PATHS if key in extra.model_fields_set)
    return extra.model_copy(update={key: tuple(map(anchor, getattr(extra, key))) for key in given})


def claims_of(scenario: Scenario, cell: Cell) -> tuple[Assertion, ...]:
    """The command's own claims, the assertions, then the steps' `expect`, each with a unique id."""
    taken = {assertion.id for assertion in scenario.assertions}
    claims, given = [], set[str]()
    named = list(_claims(scenario, scripted=not cell.live))
    if named and cell.siblings:  # by itself it would pass a trial that checks nothing
        from dynobox.assertions.families.siblings import Overlapped

        named.append(("siblings", Overlapped.model_construct().at(scenario.source)))
    for name, claim in named:
        if claim.id is None or claim.id in given:  # a variant may use an id that the scenario has
            name = claim.id or name
            while name in taken:
                name += "_"
            taken.add(name)
            claim = claim.model_copy(update={"id": name})
        given.add(claim.id or name)
        if (worded := scenario.secrets.value(claim)) is not claim:
            claim = claim.model_copy(update={"label": worded.label or worded.describe()})
        claims.append(claim)
    return tuple(claims)


def _claims(scenario: Scenario, scripted: bool) -> Iterator[tuple[str, Assertion]]:
    if run := scenario.run:
        source = run.source if run.source.file else scenario.source
        yield "run.exitCode", RunExits.of(command=run.command, exit_code=run.exit_code).at(source)
        if run.stdout is not None:
            yield "run.stdout", RunPrints.of(stdout=run.stdout).at(source)
        if run.junit is not None:
            yield "run.junit", RunCasesPass.of(junit=run.junit).at(source)
    for number, assertion in enumerate(scenario.assertions, 1):
        yield f"assertion.{number}", assertion
    # A claim on one thing takes that thing's complaints, and leaves the others to theirs.
    stated = any(of_family("complaint", scenario.assertions)) or scenario.proves_things
    if scenario.plugins and not scenario.run and not stated:
        implied = "harness.noComplaints"
        yield implied, TYPES[implied].model_construct(type=implied).at(scenario.source)
    if scenario.user.answers:
        yield "user.answers", AnswersFit.of(scenario.user.answers).at(scenario.user.source)
    # A live model plays no script, so there is no step whose result could be tested.
    for place, step in placed_steps(scenario.script if scripted else ()):
        if step.expect is not None:
            claim = StepExpects.of(place[-1], step.expect, place[:-1])
            yield f"step.{claim.number}", claim.at(step.source)
