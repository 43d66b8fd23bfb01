"""The summary of a run, as it is uploaded and kept: counts and causes, with no prompt, transcript or file."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from dynobox.dashboard.scope import flags_of, parts_of, paths_of
from dynobox.gate.spend import spend_of
from dynobox.records.money import Spend
from dynobox.records.plan import Cell
from dynobox.records.results import Command, Outcome, TrialResult, grouped, stopped_tiers
from dynobox.records.status import LASTING_SKIPS, Status
from dynobox.redaction.secrets import Secrets
from dynobox.report.digest import gate_reasons
from dynobox.store.codec import Damaged
from dynobox.store.files import dumps, parse
from dynobox.text import one_line

SCHEMA = "dynobox.saved-run.v1"
MAX_BYTES = 2 * 1024 * 1024
MAX_TEXT = 300
MAX_TARGETS = 200
MAX_REASONS = 20
MAX_PATHS = 100
TOO_LARGE = f"a saved run has at most {MAX_BYTES:,} bytes"

Text = Annotated[str, Field(max_length=MAX_TEXT)]
Count = Annotated[int, Field(ge=0, le=10**12, strict=True)]
Key = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
OTHER_TARGETS = "(other targets)"
Results = Sequence[TrialResult]
Clean = Callable[[str], str]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, populate_by_name=True)


class SavedTarget(Part):
    """Totals over every trial, also those of cells that the size limit left out."""

    name: Text
    passed: Count
    failed: Count
    skipped: Count
    lost: Count  # missing or interrupted
    live_trials: Count
    known_usd: Annotated[Decimal, Field(ge=0, le=10**12)]
    unknown_cost: Count  # live trials whose cost is not known
    stopped: bool = False  # some of its trials are of a tier that stopped early
    unaffected: Count = 0  # of the skipped, those that --changed left out
    partial: Text = ""  # why the run saw only a part of it, where no count tells
    files: tuple[Key, ...] = ()  # of its scenarios, to know whose file it is that no longer loads

    @property
    def judged(self) -> int:
        return self.passed + self.failed


class SavedCell(Part):
    key: Key  # the same in every run, however the names were cut
    target: Text
    scenario: Text
    column: Text
    passed: Count
    failed: Count
    skipped: Count = 0
    lost: Count = 0
    retried: bool = False  # a later attempt replaced a failure
    control: bool = False
    expect_fail: bool = False
    set_aside: bool = False  # every run would skip it, so an earlier result no longer holds
    stopped: bool = False  # its tier stopped early
    cause: Text = ""

    @property
    def judged(self) -> int:
        return self.passed + self.failed

    @property
    def rated(self) -> bool:
        return not (self.control or self.expect_fail)

    @property
    def troubled(self) -> bool:
        return bool(self.failed or self.lost or self.retried)


class Scope(Part):
    """What the run was asked for."""

    paths: tuple[Text, ...]
    flags: Text = ""
    check: bool = False


class SavedRun(Part):
    id: Key
    fingerprint: Key  # of the results, to know the folder that an upload came from
    at: AwareDatetime  # its start, where that was recorded
    starts: tuple[Key, ...] = ()  # one for each attempt in it; summaries that share one are of one run
    command: Command = "run"
    attempt: Count = 1
    scope: Scope | None = None
    name: Text = ""
    plan: Text
    commit: Text = ""
    runner: Text = ""
    verdict: Literal["passed", "failed", "advisory", "not-run", "unfinished"]
    shard: Count | None = None
    shards: Count | None = None  # of a shard's plan
    shards_seen: tuple[Count, ...] = ()  # where several shards were added up
    partial: bool = False  # of the cells that `--failed` or `--watch` chose
    duration_ms: Count = 0
    reasons: Annotated[tuple[Text, ...], Field(max_length=MAX_REASONS)] = ()
    targets: Annotated[tuple[SavedTarget, ...], Field(max_length=MAX_TARGETS)]
    cells: tuple[SavedCell, ...]
    cells_left_out: Count = 0

    @field_validator("at")
    @classmethod
    def _plausible(cls, at: AwareDatetime) -> AwareDatetime:
        if not 1970 <= at.year < 9999:
            raise ValueError("the year is out of range")
        return at

    def to_bytes(self) -> bytes:
        fields = self.model_dump_json(by_alias=True, exclude_defaults=True)
        return f'{{"schema":"{SCHEMA}",{fields[1:]}\n'.encode()


def read_summary(data: bytes) -> SavedRun:
    if len(data) > MAX_BYTES:
        raise Damaged(TOO_LARGE)
    try:
        return SavedRun.model_validate(parse(data, SCHEMA))
    except ValidationError as error:
        first = error.errors()[0]
        raise Damaged(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def key_of(*parts: object) -> str:
    return hashlib.sha256(dumps(parts).encode()).hexdigest()[:16]


def condense(outcome: Outcome, run_id: str, at: datetime, secrets: Secrets) -> SavedRun:
    """`at` stands in for a start that the run did not record."""

    def clean(text: str) -> str:
        # Redacted before the cut, which could leave half a secret.
        return one_line(secrets.text(text), MAX_TEXT)

    results = outcome.results
    names = {name: clean(name) for name in {each.cell.scenario.target for each in results}}
    kept = set(sorted(set(names.values()))[: MAX_TARGETS - 1])
    names = {name: shown if shown in kept else OTHER_TARGETS for name, shown in names.items()}
    by_target = grouped(results, lambda each: names[each.cell.scenario.target])
    by_cell = grouped(results, lambda each: each.cell)
    retried = {trial for tier in outcome.tiers.values() for trial in tier.flaky}
    stopped = stopped_tiers(results)
    cells = [
        _cell(cell, own, names[cell.scenario.target], retried, stopped, clean)
        for cell, own in by_cell.items()
    ]
    parts = {names[name]: clean(why) for name, why in parts_of(outcome).items() if name in names}
    plan, paths = outcome.plan, tuple(map(clean, paths_of(outcome.plan)[:MAX_PATHS]))
    commits = (each.conditions.commit for each in results if each.conditions.commit)
    seen = sorted((each.trial, each.status, each.duration_ms) for each in results)
    run = SavedRun(
        id=run_id,
        fingerprint=key_of(outcome.plan.id, outcome.duration_ms, seen),
        at=min(map(datetime.fromisoformat, outcome.started), default=at),
        starts=tuple(map(key_of, outcome.started)),
        command=outcome.command,
        attempt=max((each.attempt for each in results), default=1),
        scope=Scope(paths=paths, flags=clean(flags_of(outcome)), check=plan.request.check),
        name=clean(outcome.plan.name),
        plan=clean(outcome.plan.id),
        commit=clean(next(commits, plan.checkout.commit if plan.checkout else "")),
        runner=clean(outcome.plan.runner),
        verdict=outcome.verdict.value,
        shard=outcome.shard,
        shards=None if outcome.shard is None else plan.shards,
        partial=outcome.plan.partial,
        duration_ms=outcome.duration_ms,
        reasons=tuple(map(clean, gate_reasons(outcome)[:MAX_REASONS])),
        targets=tuple(_target(name, own, stopped, parts) for name, own in sorted(by_target.items())),
        cells=(),
        cells_left_out=len(cells),
    )
    return _filled(run, cells)


def _filled(run: SavedRun, cells: Sequence[SavedCell]) -> SavedRun:
    """Adds as many cells as fit, those in trouble first."""
    room, fitting = MAX_BYTES - len(run.to_bytes()), []
    for cell in sorted(cells, key=lambda each: not each.troubled):
        room -= len(cell.model_dump_json(by_alias=True, exclude_defaults=True).encode()) + 1
        if room < 0:
            break
        fitting.append(cell)
    return run.model_copy(update={"cells": tuple(fitting), "cells_left_out": len(cells) - len(fitting)})


def _counts(results: Results) -> dict[str, int]:
    passed = sum(each.status is Status.PASSED for each in results)
    failed = sum(each.status.failed for each in results)
    skipped = sum(each.status is Status.SKIPPED for each in results)
    lost = len(results) - passed - failed - skipped
    return {"passed": passed, "failed": failed, "skipped": skipped, "lost": lost}


def _target(name: str, results: Results, stopped: Collection[str], parts: Mapping[str, str]) -> SavedTarget:
    """A control or a known failure is meant to fail, so it counts only towards the cost."""
    spend = spend_of(results) or Spend()
    return SavedTarget(
        name=name,
        **_counts([each for each in results if each.cell.rated]),
        live_trials=spend.trials,
        known_usd=spend.known_usd,
        unknown_cost=spend.unknown,
        unaffected=sum(each.unaffected and each.cell.rated for each in results),
        stopped=any(each.cell.tier in stopped for each in results),
        partial=parts.get(name, ""),
        files=tuple(map(key_of, sorted({each.cell.scenario.source.file for each in results})[:MAX_PATHS])),
    )


def _cell(
    cell: Cell,
    results: Results,
    target: str,
    retried: Collection[str],
    stopped: Collection[str],
    clean: Clean,
) -> SavedCell:
    worst = min(results, key=lambda each: (not each.status.failed, each.status is Status.PASSED))
    return SavedCell(
        key=key_of(cell.tier, cell.scenario.source.file, cell.scenario.id, cell.column),
        target=target,
        scenario=clean(cell.scenario.name),
        column=clean(f"{cell.tier} · {cell.column}"),
        **_counts(results),
        retried=any(each.trial in retried for each in results),
        control=cell.baseline,
        expect_fail=bool(cell.expect_fail),
        set_aside=all(each.skip and each.skip.kind in LASTING_SKIPS for each in results),
        stopped=cell.tier in stopped,
        cause=clean(_cause(worst)),
    )


def _cause(result: TrialResult) -> str:
    if result.status is Status.PASSED:
        return ""
    if result.skip:
        return f"skipped ({result.skip.kind}): {result.skip.reason}"
    if result.status is Status.ASSERTION_FAILED:
        return "; ".join(f"{claim.finding.status}: {claim.planned.label}" for claim in result.misses)
    first_lines = (text.partition("\n")[0] for text in result.diagnostics[:1])
    return ": ".join((result.status.replace("_", " "), *first_lines))
