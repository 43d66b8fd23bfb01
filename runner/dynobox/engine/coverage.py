"""Which targets a plan sees only a part of."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dynobox.plan.build import MAX_TRIALS, relative_path
from dynobox.plan.cells import cells_of, matrix_size
from dynobox.records.plan import Filters, Plan, ScenarioRef
from dynobox.suite.discover import discover, is_scenario_file
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.load import Suite


def with_coverage(plan: Plan, suite: Suite, config: Path | None) -> Plan:
    narrowed = replace(plan.request.filters, paths=()) != Filters() or any(x.not_run for x in plan.tiers)
    if plan.partial or (suite.whole and not narrowed):
        return plan
    cut = {*(_by_cells(plan, suite) if narrowed else ()), *(() if suite.whole else _by_path(suite, config))}
    return replace(plan, cut_targets=tuple(sorted(cut & {x.cell.scenario.target for x in plan.trials})))


def _by_cells(plan: Plan, suite: Suite) -> set[str]:
    """Those of which a plan with no filter, and every tier, would have another cell."""
    cells = {id(each.cell): each.cell for each in plan.trials}.values()  # iterations share theirs
    planned = {(*cell.scenario_key, cell.column) for cell in cells}
    targets, cut = {cell.scenario.target for cell in cells}, set[str]()

    def lacks(name: str, scenario: Scenario) -> bool:
        if matrix_size(suite.config.tiers[name], scenario, Filters(), MAX_TRIALS) > MAX_TRIALS:
            return True  # too many to list, and more than any plan holds
        ref = ScenarioRef(scenario.id, scenario.name, scenario.source, scenario.target)
        key = name, relative_path(scenario.source.file, suite.root), scenario.id
        return any((*key, x.column) not in planned for x in cells_of(suite, name, scenario, ref, Filters()))

    for scenario in (each for each in suite.scenarios if each.target in targets and each.target not in cut):
        if any(suite.holds(name, scenario) and lacks(name, scenario) for name in suite.config.tiers):
            cut.add(scenario.target)
    return cut


def _by_path(suite: Suite, config: Path | None) -> Iterator[str]:
    """Files beyond PATH are not read, so each target that one of them could belong to counts."""
    written = {(Path(x.source.file).parent, x.target) for x in suite.scenarios if not x.made}
    loaded = set(suite.files)
    named = suite.config_file and any(folder.name != target for folder, target in written)
    further = bool(named) and not loaded.issuperset(discover(suite.directory, config).files)
    for folder, target in written:
        beside = (file for file in folder.glob("*") if is_scenario_file(file.name))
        if (further and folder.name != target) or not loaded.issuperset(beside):
            yield target
