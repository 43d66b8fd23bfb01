"""The suite file, dynobox.yaml. A new key is a new field here."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    StrictBool,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from dynobox.assertions.when import When
from dynobox.records.plan import DEFAULT_TIER, Condition, GateRules
from dynobox.records.status import SkipKind
from dynobox.suite.keys.check import CheckSettings
from dynobox.suite.keys.declared import DeclaredBackend, DeclaredHarness, DeclaredModel
from dynobox.suite.keys.fields import EnvNames, Harnesses, Identifier, ShellMode, Text, Texts
from dynobox.suite.keys.globs import Globs
from dynobox.suite.keys.setting import Setting
from dynobox.values import Later, Placed, listed, typed

Share = Annotated[Decimal, Field(ge=0, le=1)]
SkipName = Literal[
    "declared",
    "unsupported",
    "no-script",
    "not-installed",
    "credential",
    "budget",
    "quota",
    "needs",
    "provider",
    "decided",
    "unaffected",
]


class Variant(Setting):
    baseline: bool = False
    harnesses: dict[str, Setting] = Field(default_factory=dict)


class NoRegression(Placed):
    if_missing: Literal["fail", "warn"] = "fail"
    allow_different: Annotated[tuple[Condition, ...], BeforeValidator(listed)] = ()


class Gate(Placed):
    min_pass_rate: Share | None = None
    min_cell_pass_rate: Share | None = None
    min_score: Share | None = None
    min_judged: int = Field(default=1, ge=0)
    allow_skips: Annotated[tuple[SkipName, ...], BeforeValidator(listed)] = (
        "declared",
        "unsupported",
        "no-script",
    )
    block_on: Literal["any", "harness"] = "any"
    allow_flaky: bool = True
    no_regression: NoRegression | None = None  # None when written `false`

    @field_validator("no_regression", mode="before")
    @classmethod
    def _on_or_off(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return value
        try:
            return {} if TypeAdapter(bool).validate_python(value) else None
        except ValidationError:
            raise ValueError("give true, false, or a mapping with ifMissing and allowDifferent") from None

    def rules(self) -> GateRules:
        keys = {**dict(self), **dict(self.no_regression or ()), "no_regression": bool(self.no_regression)}
        return GateRules(**{**keys, "allow_skips": tuple(map(SkipKind, self.allow_skips))})


class Selector(When):
    """Some of a tier's cells."""

    scenario: Texts = ()  # globs on id or name


Selectors = Annotated[tuple[Selector, ...], BeforeValidator(listed)]


class Retries(Placed):
    provider: int = Field(default=0, ge=0, le=10)


class ExpectFail(Selector):
    """Cells that are known to fail."""

    reason: Text


class Override(Selector):
    """Cells that run more often than the tier's others, or have a pass rate of their own."""

    iterations: int | None = Field(default=None, ge=1, le=10_000)
    min_cell_pass_rate: Share | None = None

    @model_validator(mode="after")
    def _sets_something(self) -> Self:
        if self.iterations is None and self.min_cell_pass_rate is None:
            raise ValueError("give 'iterations', 'minCellPassRate' or both")
        return self


class Tier(Placed):
    scenarios: Texts = ()  # globs from the suite file's folder; none means every file, unless it has `check`
    check: Annotated[StrictBool | Texts, BeforeValidator(typed)] = False  # globs, likewise
    tags: Texts = ()
    inputs: Globs = ()  # what all its scenarios use, for --changed
    harnesses: Harnesses = ()
    models: Texts = ()
    variants: Texts = ()
    backends: Texts = ()
    include: Selectors = ()
    exclude: Selectors = ()
    expect_fail: Annotated[tuple[ExpectFail, ...], BeforeValidator(listed)] = ()
    overrides: Annotated[tuple[Override, ...], BeforeValidator(listed)] = ()
    iterations: int = Field(default=1, ge=1, le=10_000)
    stop_early: bool = False
    retries: Retries = Field(default_factory=Retries)
    needs: Texts = ()
    events: Texts = ()
    concurrency: int | None = Field(default=None, ge=1, le=256)
    siblings: Annotated[bool, Later] = False  # a file's scenarios run at once, in worktrees of one repository
    timed: Annotated[bool, Later] = False  # its table gives the median time of each cell
    budget_usd: Decimal | None = Field(default=None, gt=0, le=1_000_000)
    runs_on: Texts = ()
    gate: Gate | None = Field(default_factory=Gate)  # None when written `false`

    @property
    def takes_files(self) -> bool:
        return not self.check or bool(self.scenarios or self.tags)

    @field_validator("gate", mode="before")
    @classmethod
    def _on_or_off(cls, value: Any) -> Any:
        if typed(value) is False:
            return None
        return {} if value is None or typed(value) is True else value


class Config(Placed):
    tiers: dict[Identifier, Tier] = Field(default_factory=lambda: {DEFAULT_TIER: Tier()}, min_length=1)
    variants: dict[Identifier, Variant] = Field(default_factory=dict)
    backends: dict[Identifier, DeclaredBackend] = Field(default_factory=dict)
    models: dict[Text, DeclaredModel] = Field(default_factory=dict)
    harnesses: dict[Identifier, DeclaredHarness] = Field(default_factory=dict)
    secrets: EnvNames = ()
    shell: ShellMode | None = None  # for the files and scenarios that do not say
    extensions: Texts = ()  # Python files, from the suite file's folder
    ignore: Globs = ()  # changes to these affect no scenario that does not claim them
    check: CheckSettings = Field(default_factory=CheckSettings)

    @classmethod
    def absent(cls) -> "Config":
        """That of a suite with no suite file. It equals `Config()`, for which validators would be built."""
        tier = Tier.model_construct(set(), retries=Retries.model_construct(), gate=Gate.model_construct())
        return cls.model_construct(set(), tiers={DEFAULT_TIER: tier}, check=CheckSettings.model_construct())

    @property
    def settings(self) -> list[Setting]:
        """Each variant, and what it adds for single harnesses."""
        return [each for variant in self.variants.values() for each in (variant, *variant.harnesses.values())]

    @property
    def secret_names(self) -> tuple[str, ...]:
        return (*self.secrets, *(model.key_env for model in self.models.values() if model.key_env))
