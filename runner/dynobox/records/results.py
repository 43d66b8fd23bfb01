"""What trials and gates conclude."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field, replace
from fractions import Fraction
from typing import Literal, TypeVar

from dynobox.frozen import frozen
from dynobox.records.events import Usage
from dynobox.records.mcp_use import McpBranch, McpCounts, McpUse
from dynobox.records.money import Spend
from dynobox.records.plan import Cell, Checkout, Plan, PlannedClaim, PlannedTrial, Skip
from dynobox.records.source import Source
from dynobox.records.sparse import SPARSE
from dynobox.records.status import ClaimStatus, SkipKind, Status, Verdict
from dynobox.records.trouble import Outage
from dynobox.records.turns import Turn

T = TypeVar("T")
K = TypeVar("K")
Command = Literal["run", "gate", "judge"]

# What --debug writes into a kept work directory, by its key in the job record.
DEBUG_LOGS = {
    "transcript": "dynobox-transcript.log",
    "chatHistory": "dynobox-chat-history.jsonl",
    "toolEvents": "dynobox-tool-events.json",
    "cliMocks": "dynobox-cli-mocks.json",
    "stderr": "dynobox-stderr.log",
}
_FULL_SCORE = Fraction(1)  # most trials have it, and fractions are slow to divide
_BY_PROVIDER = re.compile(
    r"(the persona gave no reply \d+: )?the provider (kept failing|refused the request), so "
)


@frozen
class Finding:
    status: ClaimStatus
    expected: str = ""
    observed: str = ""
    nearest: str = ""  # the closest thing in the evidence, and how it differs
    characters: int | None = field(default=None, metadata=SPARSE)  # that its thing adds to every session
    # On a pass: why a fault was accepted. When unanswered: what the thing needs that a trial cannot give.
    waiver: str = field(default="", metadata=SPARSE)
    matched_branch_index: int | None = field(default=None, metadata=SPARSE)  # of a passed `anyOf`, from 1
    mcp: McpCounts | None = field(default=None, metadata=SPARSE)
    mcp_branches: tuple[McpBranch, ...] = field(default=(), metadata=SPARSE)


@frozen
class Claim:
    planned: PlannedClaim
    finding: Finding

    @property
    def passed(self) -> bool:
        return self.finding.status is ClaimStatus.PASSED

    @property
    def waived(self) -> bool:
        """It is open for a reason that is no fault."""
        return self.finding.status is ClaimStatus.UNANSWERED and bool(self.finding.waiver)


@frozen
class Conditions:
    """With the cell, all that must be equal for two results to be comparable."""

    runner: str = ""
    harness_version: str | None = None
    commit: str | None = None
    concurrency: int = 1
    host: str = ""


@frozen
class SetupStep:
    command: str
    exit_code: int | None  # None when it ran out of time
    duration_ms: int


@frozen
class JunitCase:
    """A test case from the JUnit file of a `run` command."""

    name: str
    classname: str
    status: Literal["passed", "failed", "skipped"]
    message: str = ""
    duration_ms: int = 0


@frozen
class Try:
    """One start of a trial on a live model."""

    attempt: int
    usage: Usage | None
    duration_ms: int = 0  # tells it from another start that used as much


@frozen
class TrialResult:
    trial: str
    cell: Cell
    iteration: int
    status: Status
    claims: tuple[Claim, ...]  # one for each planned claim; `unanswered` when the trial was not judged
    plan: str = ""
    shard: int = 1
    attempt: int = 1
    skip: Skip | None = None
    diagnostics: tuple[str, ...] = ()  # why it failed outside its claims; the first line is the cause
    warnings: tuple[str, ...] = ()
    timing: Mapping[str, int] = field(default_factory=dict)  # setupMs, harnessMs, assertionsMs, totalMs
    setup: tuple[SetupStep, ...] = ()
    exit_code: int | None = None  # of the harness, or of a `run` command
    observations: Mapping[str, int] = field(default_factory=dict)  # toolEventCount and its kind
    usage: Usage | None = None
    cases: tuple[JunitCase, ...] = ()
    conditions: Conditions = Conditions()
    evidence: str | None = None  # relative to the run folder
    work_dir: str | None = None  # kept by --debug
    complaints: tuple[str, ...] = ()  # each is among the warnings too
    turns: tuple[Turn, ...] = ()  # where the scenario has replies or a persona
    cli_in_image: bool = field(default=False, metadata=SPARSE)  # so npm need not have its version
    untried: bool = field(default=False, metadata=SPARSE)  # its failure says nothing of the scenario
    outage: Outage | None = field(default=None, metadata=SPARSE)
    # Those that this result replaced, which were paid for all the same.
    earlier_tries: tuple[Try, ...] = field(default=(), metadata=SPARSE)
    carried_from: int | None = field(default=None, metadata=SPARSE)  # the earlier attempt that ran it
    mcp: McpUse | None = field(default=None, metadata=SPARSE)  # where the scenario has MCP mocks

    @property
    def ran_in(self) -> int:
        return self.carried_from or self.attempt

    @property
    def as_it_ran(self) -> "TrialResult":
        """Without what a later attempt or the gate has added."""
        return replace(self, attempt=self.ran_in, carried_from=None, earlier_tries=())

    @property
    def provider_down(self) -> bool:
        """As it says. The gate checks its grounds."""
        return self.status is Status.SKIPPED and self.skip is not None and self.skip.kind is SkipKind.PROVIDER

    @property
    def provider_failed(self) -> bool:
        """The provider refused it or, before there were `provider` skips, was down. Only its words tell."""
        return self.status is Status.HARNESS_FAILED and any(map(_BY_PROVIDER.match, self.diagnostics[:1]))

    @property
    def failed_as_expected(self) -> bool:
        """A broken set-up or harness and a refused request never came as far as the known fault."""
        tried = self.status.failed and self.status is not Status.SETUP_FAILED and not self.provider_failed
        return bool(self.cell.expect_fail) and tried and not (self.untried or self.critical_misses)

    @property
    def duration_ms(self) -> int:
        return self.timing.get("totalMs", 0)

    @property
    def was_set_up(self) -> bool:
        """It came as far as its agent or command, and nothing that set-up started was found broken later."""
        return "harnessMs" in self.timing and self.status is not Status.SETUP_FAILED

    @property
    def red(self) -> bool:
        return self.status not in (Status.PASSED, Status.SKIPPED)

    @property
    def decided(self) -> bool:
        """It says that it was left out since a verdict was certain. Only the gate knows whether one was."""
        return self.status is Status.SKIPPED and self.skip is not None and self.skip.kind is SkipKind.DECIDED

    @property
    def unaffected(self) -> bool:
        return (
            self.status is Status.SKIPPED and self.skip is not None and self.skip.kind is SkipKind.UNAFFECTED
        )

    @property
    def why_skipped(self) -> str:
        return f"{self.skip.kind}: {self.skip.reason}" if self.skip else ""

    @property
    def has_findings(self) -> bool:
        """Its claims were put to its evidence, as they were in a trial that skipped for its waived ones."""
        return self.status.judged or any(claim.passed or claim.waived for claim in self.claims)

    @property
    def misses(self) -> list[Claim]:
        return [claim for claim in self.claims if not (claim.passed or claim.waived)]

    @property
    def critical_misses(self) -> list[Claim]:
        return [claim for claim in self.misses if claim.planned.critical] if self.status.failed else []

    @property
    def score(self) -> Fraction | None:
        passed = sum(claim.planned.weight for claim in self.claims if claim.passed)
        declared = sum(claim.planned.weight for claim in self.claims)
        if not (self.status.judged and declared):
            return None
        return _FULL_SCORE if passed == declared else Fraction(passed) / Fraction(declared)


@frozen
class Attempt:
    """One run of one shard, as found in a run folder."""

    plan: str
    shard: int | None  # None when it ran every shard
    number: int  # 0 when the folder does not say; nothing replaces such an attempt
    results: Sequence[TrialResult] = ()
    problems: tuple[str, ...] = ()  # what could not be read
    torn: str | None = None  # the problem of a last line that was cut short
    folder: str = ""
    planned_on: Checkout | None = None  # that of the plan which it ran
    ran_on: Checkout | None = None
    started: tuple[str, ...] = ()  # its own start, and those of the attempts that it took up


@frozen
class Blame:
    """For one scenario, harness, variant and backend with a failure on a live model."""

    cells: tuple[Cell, ...]  # those that failed
    on: Literal["harness", "model", "undetermined"]
    excused: bool = False


@frozen
class Excuse:
    """Why a trial does not block the gate, however red it is."""

    reason: str
    expected: bool = False  # it was meant to fail


@frozen
class EarlyStop:
    """Some of a tier's trials were skipped as `decided`, so its rates are no fair sample."""

    why: Literal["won", "lost", "fail-fast", "unconfirmed"]
    judged: int
    skipped: int


@frozen
class GateWarning:
    """Something that the gate let through."""

    message: str
    source: Source | None = None


@frozen
class ReplacedFailure:
    trial: str
    attempt: int
    cause: str
    evidence: str | None = field(default=None, metadata=SPARSE)  # relative to that attempt's run folder


@frozen
class TierVerdict:
    verdict: Verdict
    reasons: tuple[str, ...] = ()
    blame: tuple[Blame, ...] = ()
    flaky: tuple[str, ...] = ()  # trials whose failure a later attempt replaced
    spend: Spend | None = None
    warnings: tuple[GateWarning, ...] = field(default=(), metadata=SPARSE)
    fixed: tuple[str, ...] = field(default=(), metadata=SPARSE)  # trials that passed against `expectFail`
    regressed: tuple[str, ...] = field(default=(), metadata=SPARSE)  # failures that `noRegression` blocks
    replaced: tuple[ReplacedFailure, ...] = field(default=(), metadata=SPARSE)  # one for each of `flaky`
    stopped: EarlyStop | None = field(default=None, metadata=SPARSE)


@frozen
class Outcome:
    """A gated run: all that a report is made from."""

    plan: Plan
    results: Sequence[TrialResult]  # one for each trial that was due, in the plan's order
    verdict: Verdict
    tiers: Mapping[str, TierVerdict]
    reasons: tuple[str, ...] = ()  # those that belong to no tier
    duration_ms: int = 0
    shard: int | None = None  # set when this is one shard's view, not the whole gate
    spend: Spend | None = None
    excuses: Mapping[str, Excuse] = field(default_factory=dict)  # by trial; not stored
    # Both are stored with the attempt. The starts, earliest first, tell this run from every other.
    started: tuple[str, ...] = ()
    command: Command = "run"
    refused_skips: Mapping[str, str] = field(default_factory=dict)  # why each blocks, by trial; not stored

    def blocks(self, result: TrialResult) -> bool:
        return result.red and result.trial not in self.excuses


def unjudged(trial: PlannedTrial, status: Status, *, why: str = "", skip: Skip | None = None) -> TrialResult:
    finding = Finding(ClaimStatus.UNANSWERED, observed=f"not judged: {status.value.replace('_', ' ')}")
    claims = tuple(Claim(planned, finding) for planned in trial.claims)
    diagnostics = (why,) if why else ()
    return TrialResult(
        trial.id,
        trial.cell,
        trial.iteration,
        status,
        claims,
        shard=trial.shard,
        skip=skip,
        diagnostics=diagnostics,
    )


def stopped_tiers(results: Iterable[TrialResult]) -> set[str]:
    """Those that stopped early. Where they stopped depended on their results, so they are no baseline."""
    return {result.cell.tier for result in results if result.decided}


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
