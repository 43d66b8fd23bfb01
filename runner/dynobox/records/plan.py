"""What a run declares before anything starts."""

from collections.abc import Iterable, Mapping
from dataclasses import field
from decimal import Decimal
from typing import Literal

from dynobox.frozen import frozen
from dynobox.records.changes import Changes, ScenarioKey
from dynobox.records.source import Problem, Source
from dynobox.records.sparse import SPARSE
from dynobox.records.status import LASTING_SKIPS, SkipKind
from dynobox.records.things import Thing

SCRIPTED = "scripted"
OWN_MODEL = "default"  # whichever live model the harness picks by itself
HOST = "host"
DEFAULT_HARNESS = "claude-code"
DEFAULT_TIER = "default"

PermissionMode = Literal["default", "ask", "dangerous"]
# What `noRegression` can be told to let differ from its baseline.
Condition = Literal[
    "harnessVersion", "dynoboxVersion", "host", "harness", "model", "permissionMode", "variant", "backend"
]


@frozen
class Skip:
    kind: SkipKind
    reason: str
    broken_promise: bool = False  # skipped at run time for a capability that the harness or backend declares
    fail_fast: bool = field(default=False, metadata=SPARSE)  # `decided` by a failure of the whole run


@frozen
class ScenarioRef:
    id: str  # unique within its file only
    name: str
    source: Source
    target: str
    # For one that `check` made: the folder that it searched, from the root.
    checked: str | None = field(default=None, metadata=SPARSE)


@frozen
class PlannedClaim:
    id: str
    type: str
    label: str
    source: Source
    weight: Decimal = Decimal(1)
    critical: bool = False
    digest: str = ""  # of what it checks, so that it is known again in another run
    thing: Thing | None = field(default=None, metadata=SPARSE)  # the shipped thing that it proves to work


@frozen
class ExpectedFailure:
    reason: str
    source: Source  # of its entry in `expectFail`


@frozen
class Cell:
    tier: str
    scenario: ScenarioRef
    harness: str | None  # None, as is the model, for a `run` scenario
    model: str | None
    variant: str | None = None
    backend: str = HOST
    permission_mode: PermissionMode = "default"
    version: str | None = None  # of the harness, where the tier pins one
    baseline: bool = False  # a control: compared with, never gated
    expect_fail: ExpectedFailure | None = field(default=None, metadata=SPARSE)
    # From `overrides`. The cell is held to it in place of its tier's thresholds.
    min_cell_pass_rate: Decimal | None = field(default=None, metadata=SPARSE)
    siblings: bool = field(default=False, metadata=SPARSE)  # as its tier says

    @property
    def rated(self) -> bool:
        """It is meant to pass, and so counts in rates."""
        return not (self.baseline or self.expect_fail)

    @property
    def live(self) -> bool:
        return self.model not in (None, SCRIPTED)

    @property
    def scenario_key(self) -> ScenarioKey:
        return self.tier, self.scenario.source.file, self.scenario.id

    @property
    def asks(self) -> bool:
        """Nothing is granted up front."""
        return self.permission_mode == "ask"

    @property
    def column(self) -> str:
        """Everything that tells this cell from the others of its scenario and tier."""
        parts = (
            f"{self.harness}@{self.version}" if self.version else self.harness or "run",
            self.model,
            self.permission_mode if self.permission_mode != "default" else None,
            self.variant,
            self.backend if self.backend != HOST else None,
        )
        return " · ".join(part for part in parts if part)


@frozen
class PlannedTrial:
    id: str  # safe as a file name and in an uploaded artifact
    cell: Cell
    claims: tuple[PlannedClaim, ...]
    iteration: int = 1
    shard: int = 1
    skip: Skip | None = None
    lock: str | None = None  # trials that share it never overlap
    alone: bool = False  # its probes would see other trials
    task: str = ""  # a digest of what it is given to do, so that `judge` can tell when that has changed
    persona: str | None = None  # the harness that plays the user

    @property
    def live(self) -> bool:
        """A live model plays its agent or its user."""
        return self.cell.live or self.persona is not None

    @property
    def unaffected(self) -> bool:
        return self.skip is not None and self.skip.kind is SkipKind.UNAFFECTED

    @property
    def group(self) -> tuple[str, str, str, int] | None:
        """What it has in common with its siblings."""
        cell = self.cell
        if not cell.siblings or self.skip:
            return None
        return cell.tier, cell.scenario.source.file, cell.column, self.iteration


def together(trials: Iterable[PlannedTrial]) -> list[list[PlannedTrial]]:
    """Each group of siblings, in the place of its first, and each other trial by itself."""
    groups: dict[object, list[PlannedTrial]] = {}
    for trial in trials:
        groups.setdefault(trial.group or trial.id, []).append(trial)
    return list(groups.values())


@frozen
class GateRules:
    """With no threshold, every judged trial must pass."""

    min_pass_rate: Decimal | None = None
    min_cell_pass_rate: Decimal | None = None
    min_score: Decimal | None = None
    min_judged: int = 1
    allow_skips: tuple[SkipKind, ...] = LASTING_SKIPS
    block_on: Literal["any", "harness"] = "any"
    no_regression: bool = False
    if_missing: Literal["fail", "warn"] = field(default="fail", metadata=SPARSE)  # of noRegression
    allow_different: tuple[Condition, ...] = field(default=(), metadata=SPARSE)  # likewise
    allow_flaky: bool = field(default=True, metadata=SPARSE)


@frozen
class PlannedTier:
    name: str
    gate: GateRules | None = GateRules()  # None: advisory
    needs: tuple[str, ...] = ()
    concurrency: int | None = None
    runs_on: tuple[str, ...] = ()  # labels of a CI runner
    not_run: str | None = None  # why its `events` leave it out; it then has no trials
    budget_usd: Decimal | None = None
    shard_budgets_usd: tuple[Decimal, ...] = ()
    stop_early: bool = field(default=False, metadata=SPARSE)
    timed: bool = field(default=False, metadata=SPARSE)


@frozen
class Filters:
    """What the command line asks of a plan."""

    tiers: tuple[str, ...] = ()
    scenarios: tuple[str, ...] = ()
    harnesses: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    backends: tuple[str, ...] = ()
    iterations: int | None = None
    permission_mode: PermissionMode | None = None
    # A plan's id hashes the `repr`, and those below only when they are in use.
    tags: tuple[str, ...] = field(default=(), repr=False, metadata=SPARSE)
    # Where there are several PATHs: each, from the folder that holds them all, which stands as PATH.
    paths: tuple[str, ...] = field(default=(), repr=False, metadata=SPARSE)
    # Only these, each by its trials' id less the iteration, as `--failed` and `--watch` choose them.
    cells: tuple[str, ...] = field(default=(), repr=False, metadata=SPARSE)
    exact: bool = field(default=False, repr=False, metadata=SPARSE)  # a tier adds no cell, and removes none


@frozen
class PlanRequest:
    """With the checkout, all that is needed to make a plan again."""

    path: str = "."  # from the project's root
    filters: Filters = Filters()
    event: str | None = None  # that started the CI run
    check: bool = field(default=False, metadata=SPARSE)  # only the scenarios that `check` makes


@frozen
class PlannedShard:
    runs_on: tuple[str, ...] = ()
    expected_ms: int | None = None  # from earlier timings


@frozen
class Checkout:
    """The code under test, as git knows it."""

    commit: str
    tree: str
    changes: str = ""  # a digest of the uncommitted changes to tracked files, other than the suite's


@frozen
class Uncommitted:
    """A digest of each file that is not as it was committed, by its path in the repository."""

    edited: Mapping[str, str] = field(default_factory=dict)
    untracked: Mapping[str, str] = field(default_factory=dict)


@frozen
class Plan:
    id: str
    runner: str  # dynobox's version
    root: str  # leads from the folder where the plan was made to the project's root
    tiers: tuple[PlannedTier, ...]  # each comes after those that it needs
    trials: tuple[PlannedTrial, ...]
    problems: tuple[Problem, ...] = ()  # each one fails the run
    warnings: tuple[Problem, ...] = ()
    name: str = ""
    shards: int = 1
    layout: tuple[PlannedShard, ...] = ()  # one for each shard
    request: PlanRequest = PlanRequest()
    checkout: Checkout | None = None
    # For each cell, by its trials' id less the iteration: digests of what it is given beside its `task`.
    given: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    ci_root: str | None = None  # the project's root, as a path in the repository that a CI job checked out
    changes: Changes | None = field(default=None, metadata=SPARSE)  # with --changed
    # The targets of which a filter, a PATH or an event leaves out some cells. None where nothing could.
    cut_targets: tuple[str, ...] | None = field(default=None, metadata=SPARSE)

    @property
    def partial(self) -> bool:
        """It holds only the cells that `--failed`, `--watch` or `--exact` chose."""
        return bool(self.request.filters.cells or self.request.filters.exact)


@frozen
class Catalog:
    """The harnesses and backends that exist, each with its capabilities."""

    harnesses: Mapping[str, frozenset[str]]
    backends: Mapping[str, frozenset[str]] = field(default_factory=dict)
    live_only: frozenset[str] = frozenset()  # harnesses that cannot be pointed at an endpoint
    scripted_only: frozenset[str] = frozenset()  # harnesses that cannot use a live model
    unmetered: frozenset[str] = frozenset()  # harnesses that count no tokens
    endpoints: frozenset[str] = frozenset()  # declared models that have one
    asked: frozenset[str] = frozenset()  # backends that tell more capabilities on the machine that runs them
