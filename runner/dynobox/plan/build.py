"""Lists every trial and its claims."""

import functools
import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from dynobox import __version__
from dynobox.assertions.base import Assertion, flattened
from dynobox.plan.budgets import costs_money
from dynobox.plan.cells import cells_of, matrix_size
from dynobox.plan.entries import iterations_of, with_entries
from dynobox.plan.narrowing import chosen, is_narrowed, later_filters, rules_for, unmatched, unplanned
from dynobox.plan.reach import unreached
from dynobox.plan.siblings import whole_groups
from dynobox.plan.skips import skip_of, unloadable, unplayable
from dynobox.plan.steps import unshipped
from dynobox.records.ci_events import UNKNOWN_EVENT, is_among
from dynobox.records.errors import DynoboxError, UsageError
from dynobox.records.pins import Pin
from dynobox.records.plan import (
    Catalog,
    Cell,
    Filters,
    Plan,
    PlannedClaim,
    PlannedTier,
    PlannedTrial,
    PlanRequest,
    ScenarioRef,
)
from dynobox.records.source import Problem, Source, unknown_name
from dynobox.suite.cell import claims_of, for_cell
from dynobox.suite.keys.config import Tier
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.keys.script import Step
from dynobox.suite.load import Suite
from dynobox.suite.validation.slips import reserved_model
from dynobox.suite.validation.tiers import in_order
from dynobox.suite.variables import expand

MAX_TRIALS = 250_000
relative_path = functools.cache(os.path.relpath)


def build_plan(
    suite: Suite, catalog: Catalog, request: PlanRequest, *, name: str, fingerprint: str, root: str
) -> Plan:
    """A plan of one shard. `fingerprint` stands for the content of the suite's files."""
    filters = request.filters
    _check_names("tier", filters.tiers, suite.config.tiers)
    _check_names("harness", map(_harness_in, filters.harnesses), catalog.harnesses)
    _check_names("variant", filters.variants, suite.config.variants)
    _check_names("backend", filters.backends, catalog.backends)
    for model in filters.models:
        if meant := reserved_model(model, suite.config.models):
            raise UsageError(unknown_name("model", model, [meant]))
    tiers, trials = list[PlannedTier](), list[PlannedTrial]()
    for tier_name in in_order(suite.config, filters.tiers):
        tier = suite.config.tiers[tier_name]
        # Unit tests would fail or skip under a variant that was meant for the tier above them.
        only_needed = filters.tiers and tier_name not in filters.tiers
        if only_needed and filters.exact:
            continue
        own = replace(filters, variants=()) if only_needed else filters
        not_run = _left_out(tier_name, tier, request)
        iterations = 0 if not_run else filters.iterations or tier.iterations
        _check_size(suite, own, tier_name, iterations, len(trials))
        cells = list(_cells(suite, catalog, own, tier_name))
        if tier.siblings:
            cells = whole_groups(cells, frozenset(filters.cells))
        # Narrowing PATH or --scenario may empty a tier. In a run of everything, an empty tier must be red.
        if not cells and is_narrowed(suite, request) and (filters.cells or tier_name not in filters.tiers):
            continue
        if tier.budget_usd and not not_run:
            _check_budget(tier_name, suite, catalog, cells)
        counts = [iterations] * len(cells)
        if tier.overrides and not (not_run or filters.iterations):
            scenarios = {(_relative(suite, x.source).file, x.id): x for x in suite.scenarios}
            counts = [
                iterations_of(x.cell, scenarios[x.cell.scenario.source.file, x.cell.scenario.id], tier)
                for x in cells
            ]
        if len(trials) + sum(counts) > MAX_TRIALS:
            raise _too_many()
        trials += _rounds(cells, counts)
        gate = rules_for(tier.gate.rules(), filters) if tier.gate else None
        needs = tuple(each.name for each in tiers if each.name in tier.needs)
        entry = PlannedTier(tier_name, gate, needs, tier.concurrency, tier.runs_on, not_run, tier.budget_usd)
        tiers.append(replace(entry, stop_early=tier.stop_early, timed=tier.timed))
    identity = digest(
        __version__, name, fingerprint, filters, *later_filters(filters), *(trial.id for trial in trials)
    )
    problems = _placed(suite, suite.problems)
    warnings = _placed(suite, suite.warnings + unreached(suite, filters))
    # Otherwise the run is red already, with a better message.
    if not problems and (trials or any(tier.not_run for tier in tiers) or filters.tags or filters.paths):
        problems = tuple(Problem(Source(request.path), each) for each in unmatched(suite, filters))
        warnings += () if problems else _unplanned(suite, request, trials)
    return Plan(
        identity, __version__, root, tuple(tiers), tuple(trials), problems, warnings, name, request=request
    )


def _rounds(cells: Iterable[PlannedTrial], counts: Iterable[int]) -> list[PlannedTrial]:
    """Round by round, so that a run that stops early has covered the cells evenly."""
    trials = (
        replace(each, id=f"{each.id}.{n}", iteration=n)
        for each, count in zip(cells, counts, strict=True)
        for n in range(1, count + 1)
    )
    return sorted(trials, key=lambda each: each.iteration)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _check_names(what: str, names: Iterable[str], valid: Collection[str]) -> None:
    for name in names:
        if name not in valid:
            raise UsageError(unknown_name(what, name, valid))


def _harness_in(flagged: str) -> str:
    try:
        return Pin.parse(flagged).harness
    except ValueError as error:
        raise UsageError(f"--harness {error}") from None


def _too_many() -> DynoboxError:
    return DynoboxError(f"the plan has more than {MAX_TRIALS:,} trials; select fewer tiers or iterations")


def _check_size(suite: Suite, filters: Filters, name: str, iterations: int, planned: int) -> None:
    """Refuses by arithmetic what would take minutes to list."""
    tier = suite.config.tiers[name]
    # With selectors the product is only an upper bound, so it is held to the limit by itself.
    exact = iterations and not (tier.exclude or tier.include or tier.overrides)
    room = (MAX_TRIALS - planned) // iterations if exact else MAX_TRIALS
    for scenario in _scenarios(suite, filters, name):
        if (room := room - matrix_size(tier, scenario, filters, room)) < 0:
            if exact:
                raise _too_many()
            raise DynoboxError(
                f"the matrix of tier '{name}' has more than {MAX_TRIALS:,} cells before 'exclude'; split it"
            )


def _scenarios(suite: Suite, filters: Filters, name: str) -> Iterator[Scenario]:
    held = [each for each in suite.scenarios if suite.holds(name, each)]
    if not suite.config.tiers[name].siblings:
        return (each for each in held if chosen(each, filters))
    files = {each.source.file for each in held if chosen(each, filters)}
    return (each for each in held if each.source.file in files)  # one cannot pass without its siblings


def _unplanned(suite: Suite, request: PlanRequest, trials: Iterable[PlannedTrial]) -> tuple[Problem, ...]:
    planned = {(trial.cell.scenario.source.file, trial.cell.scenario.id) for trial in trials}
    running = [each for each in suite.scenarios if (_relative(suite, each.source).file, each.id) in planned]
    return tuple(Problem(Source(request.path), each) for each in unplanned(suite, request.filters, running))


def _check_budget(name: str, suite: Suite, catalog: Catalog, cells: Iterable[PlannedTrial]) -> None:
    for cell in (each.cell for each in cells if costs_money(each)):
        model = suite.config.models.get(cell.model or "")
        # Behind another endpoint, a harness would price the tokens as its own provider's.
        reported = "cost" in catalog.harnesses[cell.harness or ""] and not (model and model.base_url)
        uncounted = cell.harness in catalog.unmetered and not (model and model.base_url)
        if uncounted or not (reported or (model and model.price)):
            remedy = "name the model and give it a 'price' under 'models'"
            if uncounted:
                remedy = f"{cell.harness} counts no tokens, so its model needs a 'baseUrl' and a 'price'"
            raise DynoboxError(
                f"{_relative(suite, suite.config.tiers[name].source)}: the budget of tier '{name}' cannot be "
                f"enforced, since the cost of {cell.model} on {cell.harness} is unknown; {remedy}"
            )


def _left_out(name: str, tier: Tier, request: PlanRequest) -> str | None:
    if not tier.events or is_among(request.event, tier.events) or request.filters.cells:
        return None
    if request.event == UNKNOWN_EVENT:
        hint = f"if that started this CI job, pass --event {tier.events[0]}"
        return f"it runs on {', '.join(tier.events)}; {hint}"
    if request.event:
        return f"it runs on {', '.join(tier.events)}, and this is {request.event}"
    if request.filters.tiers:  # it is named, or needed by one that is
        return None
    return f"it runs on {', '.join(tier.events)}; to run it here, pass --tier {name}"


def _cells(suite: Suite, catalog: Catalog, filters: Filters, name: str) -> Iterator[PlannedTrial]:
    """One trial for each cell, whose id lacks the iteration."""
    tier = suite.config.tiers[name]
    suite_file = _relative(suite, tier.source).file if tier.expect_fail else ""
    only = frozenset(filters.cells)
    for scenario in _scenarios(suite, filters, name):
        source, checked = _relative(suite, scenario.source), scenario.made.checked if scenario.made else None
        ref = ScenarioRef(scenario.id, scenario.name, source, scenario.target, checked)
        known: dict[tuple[PlannedClaim, ...], tuple[PlannedClaim, ...]] = {}
        for cell in cells_of(suite, name, scenario, ref, filters):
            if tier.siblings:
                cell = replace(cell, siblings=True)
            elif only and _stem(cell) not in only:
                continue
            if not filters.exact:  # where a pass is green and a failure red, whatever the tier expects
                if cell.variant and suite.config.variants[cell.variant].baseline:
                    cell = replace(cell, baseline=True)
                cell = with_entries(cell, scenario, tier, suite_file)
            real = for_cell(scenario, suite.config, cell)
            claims = _claims(suite, real, cell)
            skip = skip_of(cell, real, catalog, has_claims=bool(claims)) or unloadable(cell, real, suite)
            skip = skip or unplayable(cell, real, suite) or unshipped(cell, real, suite, catalog)
            claims = known.setdefault(claims, claims)
            task, alone = _task(suite, scenario, real, cell), bool(real.probes)
            planned = PlannedTrial(
                _stem(cell), cell, claims, skip=skip, lock=real.lock, alone=alone, task=task
            )
            yield replace(planned, persona=real.user.harness) if real.user.persona else planned


def _task(suite: Suite, written: Scenario, real: Scenario, cell: Cell) -> str:
    """Without what only claims read: `expect`, and the vars of a case, which are in the text already."""
    steps = _deeds(() if cell.live else real.script or ())
    added = sorted(pair for pair in real.vars.items() if pair[0] not in written.vars)
    command = real.run and (real.run.command, real.run.cwd)
    strict = ["strict"] if (real.shell or suite.config.shell) == "strict" else []  # other digests stay
    asked = [real.user.approves, real.user.answers] if real.user.approves or real.user.answers else []
    return digest(
        real.opening, command, steps, real.prep, real.setup, sorted(real.env.items()), added, *strict, *asked
    )


def _deeds(script: Iterable[Step]) -> list[list[tuple[str, object]]]:
    return [
        [("agent", (step.agent.name, step.agent.prompt, _deeds(step.agent.script)))]
        + ([("optional", True)] if step.optional else [])
        if step.agent
        else [pair for pair in step.digested() if pair[1] is not None and pair[0] not in ("expect", "when")]
        for step in script
    ]


def _claims(suite: Suite, scenario: Scenario, cell: Cell) -> tuple[PlannedClaim, ...]:
    planned = []
    for each in claims_of(scenario, cell):
        label, source = each.label or each.describe(), _relative(suite, each.source)
        if "${" in label:
            label = scenario.secrets.text(expand(label, scenario.vars))
        code = filter(None, (suite.vocabulary.digests.get(part.type) for part in flattened([each])))
        keys = (pair for pair in each.digested() if pair[0] not in Assertion.model_fields)
        checks = digest(each.type, *keys, *code)
        planned.append(
            PlannedClaim(
                each.id or "", each.type, label, source, each.weight, each.critical, checks, each.thing()
            )
        )
    return tuple(planned)


def _stem(cell: Cell) -> str:
    """Readable, and unique through a hash of all that the readable part leaves out."""
    words = (cell.tier, cell.scenario.id, cell.harness, cell.variant)
    readable = ".".join(re.sub(r"[^A-Za-z0-9_-]+", "-", word[:48]) for word in words if word)
    return f"{readable}.{digest(cell.tier, cell.scenario.source.file, cell.scenario.id, cell.column)[:10]}"


def _placed(suite: Suite, problems: Iterable[Problem]) -> tuple[Problem, ...]:
    return tuple(replace(problem, source=_relative(suite, problem.source)) for problem in problems)


def _relative(suite: Suite, source: Source) -> Source:
    return Source(relative_path(source.file, suite.root), source.line)
