"""The records of results.ndjson and `--reporter json`: a job for each trial, then the summary.

They are the npm tool's. Only the fields that it shapes differently are named here; the codec has the rest.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from sys import intern
from typing import Any

from dynobox.records.plan import Cell, PlannedClaim
from dynobox.records.results import DEBUG_LOGS, Claim, Conditions, Finding, Outcome, TrialResult, grouped
from dynobox.records.status import Status, Verdict
from dynobox.store.codec import Damaged, Decoded, decode_with, encode, encode_without, field_keys, objects
from dynobox.store.files import Newer, dumps, parse, reading

SCHEMA = "dynobox.report.v2"

_COUNTS = dict.fromkeys(
    ("toolEventCount", "httpEventCount", "cliMockCallCount", "harnessCliMockCallCount"), 0
)
_TIMES = dict.fromkeys(("setupMs", "harnessMs", "assertionsMs", "totalMs"), 0)
_RESHAPED = ("trial", "cell", "claims", "setup", "exit_code", "work_dir", "warnings", "turns")
_HARNESS = {"id": "harness", "model": "model", "permissionMode": "permissionMode", "version": "version"}
_CELL_KEYS = tuple(key for key in field_keys(Cell) if key not in _HARNESS.values())


def job_record(result: TrialResult) -> dict[str, Any]:
    cell = encode(result.cell)
    harness = {theirs: cell.pop(ours) for theirs, ours in _HARNESS.items()}
    harness["version"] = result.cell.version or result.conditions.harness_version
    harness["pinned"] = result.cell.version is not None
    score = result.score
    return {
        "schema": SCHEMA,
        "type": "job",
        "jobId": result.trial,
        **cell,
        "harness": harness,
        **encode_without(result, *_RESHAPED),
        "passed": result.status is Status.PASSED,
        "score": None if score is None else float(score),
        "warnings": list(result.warnings),
        **({"turns": encode(result.turns)} if result.turns else {}),
        "timing": {**_TIMES, **result.timing},
        "observations": {**_COUNTS, **result.observations},
        "artifacts": [{"kind": "work_dir", "path": result.work_dir}] if result.work_dir else [],
        **({"debugLogPaths": _debug_logs(result.work_dir)} if result.work_dir else {}),
        "setup": {"success": result.was_set_up, "commands": encode(result.setup)},
        "harnessOutput": {"exitCode": result.exit_code, "durationMs": result.timing.get("harnessMs", 0)},
        "assertions": [_assertion(claim) for claim in result.claims],
        # The npm tool always gives these numbers; this keeps "not measured" apart from 0.
        "unmeasured": [key for key in _TIMES if key not in result.timing]
        + [key for key in _COUNTS if key not in result.observations],
    }


def _debug_logs(work_dir: str) -> dict[str, str]:
    return {key: str(Path(work_dir, name)) for key, name in DEBUG_LOGS.items()}


def _assertion(claim: Claim) -> dict[str, Any]:
    finding = claim.finding
    parts = (("expected", finding.expected), ("observed", finding.observed), ("nearest", finding.nearest))
    return {
        "assertionId": claim.planned.id,
        **encode_without(claim.planned, "id"),
        "passed": claim.passed,
        "message": "; ".join(f"{name}: {text}" for name, text in parts if text) or finding.status.value,
        **encode(finding),
    }


def job_result(record: dict[str, Any], shared: Decoded) -> TrialResult:
    """Raises Damaged unless the record is whole and agrees with itself."""
    harness = _object(record, "harness")
    cell = {key: record[key] for key in _CELL_KEYS if key in record}
    cell |= {ours: harness[theirs] for theirs, ours in _HARNESS.items() if theirs in harness}
    if harness.get("pinned") is False:  # without the key, a version is always a pin
        cell["version"] = None
    artifacts = objects(record, "artifacts")
    unmeasured = shared(frozenset[str], record.get("unmeasured", []))
    ours = {
        **record,
        "setup": _object(record, "setup").get("commands", []),
        "exitCode": _object(record, "harnessOutput").get("exitCode"),
        "workDir": next((each.get("path") for each in artifacts if each.get("kind") == "work_dir"), None),
    }
    for key in ("timing", "observations"):
        ours[key] = {intern(name): n for name, n in _object(record, key).items() if name not in unmeasured}
    if not isinstance(record.get("jobId"), str):
        raise Damaged("'jobId' is missing")
    result = decode_with(
        TrialResult,
        ours,
        trial=record["jobId"],
        cell=shared(Cell, cell),
        claims=tuple(_claim(each, shared) for each in objects(record, "assertions")),
        conditions=shared(Conditions, record.get("conditions", {})),
    )
    _check(result, record.get("passed"))
    return result


def _object(record: dict[str, Any], key: str) -> dict[str, Any]:
    found = record.get(key, {})
    if not isinstance(found, dict):
        raise Damaged(f"'{key}' is not an object")
    return found


def _claim(stored: dict[str, Any], shared: Decoded) -> Claim:
    planned = {key: stored[key] for key in field_keys(PlannedClaim) if key in stored}
    finding = {key: stored[key] for key in field_keys(Finding) if key in stored}
    claim = Claim(
        shared(PlannedClaim, {**planned, "id": stored.get("assertionId")}), shared(Finding, finding)
    )
    if stored.get("passed") is not claim.passed:
        raise Damaged(f"claim '{claim.planned.id}' is {claim.finding.status}, which contradicts its 'passed'")
    return claim


def _check(result: TrialResult, passed: object) -> None:
    status = result.status
    if passed is not (status is Status.PASSED):
        raise Damaged(f"status '{status}' contradicts 'passed'")
    held = all(claim.passed for claim in result.claims)
    if (status is Status.PASSED and not (held and result.claims)) or (
        status is Status.ASSERTION_FAILED and held
    ):
        raise Damaged(f"status '{status}' contradicts its claims")
    if status is Status.SKIPPED and result.skip is None:
        raise Damaged("it is skipped with no kind or reason")


class RecordLines:
    def __init__(self) -> None:
        self._written: set[str] = set()

    def job(self, result: TrialResult) -> str:
        self._written.add(result.trial)
        return dumps(job_record(result)) + "\n"

    def closing(self, outcome: Outcome) -> Iterator[str]:
        """Accounts first for the trials that never ended here, such as missing ones."""
        yield from (self.job(result) for result in outcome.results if result.trial not in self._written)
        yield dumps(summary_record(outcome)) + "\n"


def drop_summary(file: Path) -> None:
    start, size = dumps({"schema": SCHEMA, "type": "summary"}).removesuffix("}").encode(), 0
    with file.open("r+b") as lines:
        for line in lines:
            if line.startswith(start):
                lines.truncate(size)
                return
            size += len(line)


def read_results(file: Path) -> tuple[list[TrialResult], list[str]]:
    """The sound job records, and a message for each line that is not one."""
    results: list[TrialResult] = []
    problems: list[str] = []
    shared = Decoded()
    with reading(file), file.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            try:
                record = parse(line, SCHEMA)
                if record.get("type") == "job":
                    results.append(job_result(record, shared))
                elif record.get("type") != "summary":
                    raise Damaged("it is neither a job nor a summary")
            except Newer:
                raise
            except Damaged as error:
                state = "damaged" if line.endswith(b"\n") else "cut short or damaged"
                problems.append(f"{file}:{number}: the record is {state}: {error}")
    return results, problems


def summary_record(outcome: Outcome) -> dict[str, Any]:
    results = outcome.results
    by_cell = grouped(results, lambda each: each.cell)
    scenarios = list(dict.fromkeys(cell.scenario for cell in by_cell))
    harnesses = list(dict.fromkeys(cell.column for cell in by_cell if cell.harness))
    iterations = max((result.iteration for result in results), default=0)
    counts = Counter(result.status for result in results)
    warned = {name: encode(tier.warnings) for name, tier in outcome.tiers.items() if tier.warnings}
    stopped = {name: encode(tier.stopped) for name, tier in outcome.tiers.items() if tier.stopped}
    failed = [result.trial for result in results if result.red]
    return {
        "schema": SCHEMA,
        "type": "summary",
        "status": "failed" if outcome.verdict is Verdict.FAILED else "passed",
        "totals": {
            "jobs": len(results),
            "passed": counts[Status.PASSED],
            "failed": len(failed),
            "skipped": counts[Status.SKIPPED],
            "configErrors": len(outcome.plan.problems),
            "warnings": sum(len(result.warnings) for result in results),
            "durationMs": outcome.duration_ms,
            "elapsedMs": outcome.duration_ms or None,  # `gate` and `judge` have timed nothing
        },
        **({"partial": True} if outcome.plan.partial or any(x.unaffected for x in outcome.results) else {}),
        "spend": encode(outcome.spend),
        "plan": {"scenarios": len(scenarios), "harnesses": len(harnesses), "iterations": iterations},
        "matrix": {
            "scenarios": [{"id": scenario.id, "name": scenario.name} for scenario in scenarios],
            "harnesses": harnesses,
            "iterations": iterations,
            "cells": [
                _cell(cell, each) | ({"stoppedEarly": True} if cell.tier in stopped else {})
                for cell, each in by_cell.items()
            ],
        },
        **({"gateWarnings": warned} if warned else {}),
        **({"stoppedEarly": stopped} if stopped else {}),
        "failedJobs": failed,
        "warningJobs": [result.trial for result in results if result.warnings],
    }


def _cell(cell: Cell, results: list[TrialResult]) -> dict[str, Any]:
    failed = [result.trial for result in results if result.red]
    return {
        "scenarioId": cell.scenario.id,
        "scenarioName": cell.scenario.name,
        "harness": {"id": cell.harness, "model": cell.model, "permissionMode": cell.permission_mode},
        "tier": cell.tier,
        "variant": cell.variant,
        "backend": cell.backend,
        "passed": sum(result.status is Status.PASSED for result in results),
        "failed": len(failed),
        "total": len(results),
        "failedJobs": failed,
    }
