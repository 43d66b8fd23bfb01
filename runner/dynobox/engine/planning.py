"""From a path and filters to a loaded suite with its plan."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from dynobox.agent_clis.install import installed_folders
from dynobox.backends.registry import backends
from dynobox.engine.checkout import read_checkout
from dynobox.engine.coverage import with_coverage
from dynobox.engine.extensions import load_suite
from dynobox.engine.given import Given
from dynobox.engine.parts import Parts
from dynobox.gate.checkouts import warned
from dynobox.harnesses.declared import with_declared
from dynobox.harnesses.registry import Harnesses
from dynobox.plan.build import build_plan, relative_path
from dynobox.plan.shards import cell_key, runner_kinds, sharded
from dynobox.records.changes import Changes
from dynobox.records.errors import ANY_FAULT, DynoboxError, blamed_on_extension
from dynobox.records.plan import Catalog, Cell, Checkout, Filters, Plan, PlanRequest, Skip, Uncommitted
from dynobox.records.protocols import Backend
from dynobox.records.status import SkipKind
from dynobox.redaction.secrets import Secrets
from dynobox.suite.discover import repository_root
from dynobox.suite.fingerprint import definitions, fingerprint
from dynobox.suite.inputs import Inputs
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.load import Suite


@dataclass(frozen=True)
class Project:
    suite: Suite
    parts: Parts
    plan: Plan
    harnesses: Harnesses
    backends: Mapping[str, Backend]
    checkout: Checkout | None = None  # as it is here, which a saved plan's need not be
    uncommitted: Uncommitted = field(default_factory=Uncommitted)

    def scenario(self, cell: Cell) -> Scenario:
        return self._scenarios[cell.scenario.source.file, cell.scenario.id]

    @cached_property
    def secrets(self) -> Secrets:
        keys = (key for harness in self.harnesses.profiles.values() for key in harness.keys)
        secrets = Secrets.among(os.environ.items(), {*self.suite.config.secret_names, *keys})
        for scenario in self.suite.scenarios:
            secrets |= scenario.secrets
        return secrets

    @contextmanager
    def redacting_errors(self) -> Iterator[None]:
        """An extension's error may quote a key, as that of a failed request does."""
        try:
            yield
        except ANY_FAULT as error:
            if said := blamed_on_extension(error):
                raise DynoboxError(self.secrets.text(said)) from None
            raise

    @cached_property
    def _scenarios(self) -> dict[tuple[str, str], Scenario]:
        root = self.suite.root
        return {(relative_path(each.source.file, root), each.id): each for each in self.suite.scenarios}


def prepare(
    path: Path,
    filters: Filters,
    *,
    name: str = "",
    config: Path | None = None,
    event: str | None = None,
    shards: int = 1,
    timings: Mapping[str, int] | None = None,
    widen: bool = False,
    all_events: bool = False,
    check: bool = False,
    changed: str | Changes | None = None,
) -> Project:
    """`changed` is a git ref, or what an earlier plan found."""
    suite, parts = load_suite(path, config, check=check, paths=filters.paths)
    if all_events:
        tiers = {key: tier.model_copy(update={"events": ()}) for key, tier in suite.config.tiers.items()}
        suite = replace(suite, config=suite.config.model_copy(update={"tiers": tiers}))
    request = PlanRequest(os.path.relpath(path, suite.root), filters, event, check)
    project = project_of(suite, parts, request, name)
    if changed is not None:
        project = _of_changes(project, changed)
    count = max(shards, len(runner_kinds(project.plan))) if widen else shards
    checkout, uncommitted = read_checkout(suite.root, definitions(suite))
    plan = replace(sharded(project.plan, count, timings), checkout=checkout, given=_given(project))
    plan = with_coverage(replace(plan, ci_root=_ci_root(suite.root)), suite, config)
    return replace(project, plan=plan, checkout=checkout, uncommitted=uncommitted)


def _of_changes(project: Project, changed: str | Changes) -> Project:
    from dynobox.engine.changed import changes_since
    from dynobox.plan.affected import with_changes

    if isinstance(changed, str):
        changed = changes_since(changed, project.suite, project.harnesses, project.plan)
    return replace(project, plan=with_changes(project.plan, changed))


def _ci_root(root: Path) -> str | None:
    if not (named := os.environ.get("GITHUB_WORKSPACE")):
        return None
    root, workspace = root.resolve(), Path(named).resolve()
    if not root.is_relative_to(workspace):
        return None
    # The outermost, since a checkout may lie below the workspace and a submodule below that.
    inside = (each for each in reversed((root, *root.parents)) if each.is_relative_to(workspace))
    return str(root.relative_to(next((each for each in inside if (each / ".git").exists()), workspace)))


def _given(project: Project) -> dict[str, dict[str, str]]:
    given = Given(project.suite, project.harnesses)
    cells = {cell_key(each.id): each.cell for each in project.plan.trials}
    return {key: given.to(project.scenario(cell), cell) for key, cell in cells.items()}


def project_of(suite: Suite, parts: Parts, request: PlanRequest, name: str = "") -> Project:
    folders = map(Path, {os.path.dirname(each.source.file) for each in suite.scenarios})
    readable = (suite.directory, *folders, *installed_folders(os.environ))
    harnesses = with_declared(parts.harnesses, suite.config.harnesses)
    profiles = harnesses.profiles
    runtimes = backends(suite.config.backends, parts.backends, readable)
    catalog = Catalog(
        {harness: each.capabilities for harness, each in profiles.items()},
        {backend: each.capabilities for backend, each in runtimes.items()},
        live_only=frozenset(harness for harness, each in profiles.items() if not each.apis),
        scripted_only=frozenset(suite.vocabulary.scripted_only),
        unmetered=frozenset(harness for harness, each in profiles.items() if not each.counts_tokens),
        endpoints=frozenset(model for model, each in suite.config.models.items() if each.base_url),
        asked=frozenset(name for name, each in suite.config.backends.items() if each.capabilities_from),
    )
    inputs = Inputs(suite)
    suite = replace(suite, warnings=tuple(dict.fromkeys((*suite.warnings, *inputs.warnings()))))
    root, content = os.path.relpath(suite.root), fingerprint(suite, inputs) + parts.installed
    plan = build_plan(suite, catalog, request, name=name, fingerprint=content, root=root)
    return Project(suite, parts, plan, harnesses, runtimes)


def prepare_again(
    saved: Plan, origin: Path, path: Path | None, filters: Filters, name: str, config: Path | None
) -> Project:
    """The suite behind a plan that was made earlier. What is not given is taken from that plan."""
    paths = filters.paths if path else saved.request.filters.paths
    filters = saved.request.filters if filters == Filters(paths=filters.paths) else filters
    project = prepare(
        path or _root(saved) / saved.request.path,
        replace(filters, paths=paths),
        name=name or saved.name,
        config=config,
        event=saved.request.event,
        shards=saved.shards,
        check=saved.request.check,
        changed=saved.changes,
    )
    made = project.plan
    if made.id != saved.id or _contents(made) != _contents(saved):
        causes = (
            (
                made.runner != saved.runner,
                f"it was made by dynobox {saved.runner}, and this is {made.runner}",
            ),
            (paths != saved.request.filters.paths, "it was made for other PATHs"),
            (made.request.filters != saved.request.filters, "it was made with other filters"),
            (made.name != saved.name, f"it was made with the name '{saved.name}'"),
            (True, "the suite or its fixtures have changed since, or it was made for another PATH"),
        )
        why = next(text for applies, text in causes if applies)
        raise DynoboxError(f"{origin}: this plan does not match the checkout: {why}. Plan again")
    # Jobs that each make the same merge get different commits, with one tree.
    same_code = not made.checkout or (saved.checkout and saved.checkout.tree == made.checkout.tree)
    partial = any(trial.unaffected for trial in saved.trials)
    if partial and not same_code:
        raise DynoboxError(
            f"{origin}: this plan leaves out trials by the changes of another commit. Plan again"
        )
    checkout = saved.checkout if same_code else made.checkout
    trials = tuple(replace(old, skip=new.skip) for old, new in zip(saved.trials, made.trials, strict=True))
    plan = replace(saved, root=made.root, checkout=checkout, given=made.given, trials=trials)
    if partial and saved.checkout and made.checkout and made.checkout.changes != saved.checkout.changes:
        # Only a warning, since each job of a CI run may build into tracked files.
        plan = warned(plan, ["files were edited after the plan chose which trials are unaffected"])
    return replace(project, plan=plan)


def _root(saved: Plan) -> Path:
    """A plan's own way to the root holds only from the folder where it was made."""
    root, here = Path(saved.root), repository_root(Path.cwd())
    files = {trial.cell.scenario.source.file for trial in saved.trials}
    lost = not (root / ".git").exists() and not all((root / file).exists() for file in files)
    return here if lost and here else root


def _contents(plan: Plan) -> object:
    tiers = [replace(tier, shard_budgets_usd=()) for tier in plan.tiers]  # those follow the timings
    return tiers, [(x.id, _anywhere(x.cell), _lasting(x.skip), len(x.claims)) for x in plan.trials]


def _anywhere(cell: Cell) -> Cell:
    """A target may be named after the checkout's folder, which differs from job to job."""
    return replace(cell, scenario=replace(cell.scenario, target=""))


def _lasting(skip: Skip | None) -> Skip | None:
    """What is unsupported changes with dynobox, and not only with the suite."""
    return None if skip and skip.kind is SkipKind.UNSUPPORTED else skip


def require_loaded(suite: Suite, where: str = "") -> None:
    if suite.problems:
        listed = "\n".join(f"  {each.source}: {each.message}" for each in suite.problems)
        raise DynoboxError(f"the suite does not load{where}:\n{listed}")
