"""The run folder."""

from collections.abc import Iterable
from dataclasses import field
from pathlib import Path
from typing import Any, BinaryIO

from dynobox.frozen import frozen
from dynobox.records.plan import Checkout, Plan, Uncommitted
from dynobox.records.results import Outcome, TrialResult
from dynobox.records.sparse import SPARSE
from dynobox.store.codec import encode, encode_without
from dynobox.store.files import write_json, write_pieces, writing
from dynobox.store.plans import write_plan
from dynobox.store.stream import RecordLines, drop_summary

PLAN = "plan.json"
ATTEMPT = "attempt.json"
RESULTS = "results.ndjson"
GATE = "gate.json"
JUNIT = "junit.xml"
SUMMARY = "summary.md"
REPORT = "report.html"
EVIDENCE = "evidence"
SUPERSEDED = "superseded"  # an empty file, which fits on a full disk
CONTENTS = frozenset({PLAN, ATTEMPT, RESULTS, GATE, JUNIT, SUMMARY, REPORT, EVIDENCE, SUPERSEDED, "work"})
GATE_SCHEMA = "dynobox.gate.v1"
ATTEMPT_SCHEMA = "dynobox.attempt.v1"


@frozen
class AttemptLabel:
    plan: str
    shard: int | None
    number: int
    merged: bool = False  # marks a gate's output
    planned_on: Checkout | None = None
    ran_on: Checkout | None = None
    uncommitted: Uncommitted | None = None
    started: tuple[str, ...] = field(default=(), metadata=SPARSE)  # of each attempt in it, as ISO 8601
    rejudged: bool = field(default=False, metadata=SPARSE)  # merged by `judge`


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines = RecordLines()
        self._results: BinaryIO | None = None

    def write_plan(self, plan: Plan, kept: Iterable[TrialResult] = ()) -> None:
        """Starts a run. An earlier run's verdict goes first, so that a killed run cannot look green."""
        self.clear_verdict()
        write_pieces(self.path / RESULTS, map(self._lines.job, kept))
        write_plan(plan, self.path / PLAN)
        with writing(self.path):
            (self.path / SUPERSEDED).unlink(missing_ok=True)

    def supersede(self) -> None:
        """Nothing that is here passes any more. Results stay, for `--resume` and in case of a mere typo."""
        with writing(self.path):
            if any((self.path / name).exists() for name in (RESULTS, GATE)):  # or the files are not ours
                self.clear_verdict()
            if (self.path / RESULTS).is_file():
                drop_summary(self.path / RESULTS)
                (self.path / SUPERSEDED).touch()

    def clear_verdict(self) -> None:
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            for name in (GATE, JUNIT, SUMMARY, REPORT):
                (self.path / name).unlink(missing_ok=True)

    def write_attempt(self, plan_id: str, shard: int | None, number: int, **more: Any) -> None:
        """Says whose results these are even if none is ever written."""
        write_json(self.path / ATTEMPT, ATTEMPT_SCHEMA, encode(AttemptLabel(plan_id, shard, number, **more)))

    def append(self, result: TrialResult) -> None:
        self._write(self._lines.job(result))

    def write_gate(self, outcome: Outcome) -> None:
        """Also closes results.ndjson with the summary record."""
        for line in self._lines.closing(outcome):
            self._write(line)
        gate = {
            "plan": outcome.plan.id,
            **encode_without(outcome, "plan", "results", "excuses", "refused_skips", "started", "command"),
        }
        gate |= (
            {"partial": True} if outcome.plan.partial or any(x.unaffected for x in outcome.results) else {}
        )
        write_json(self.path / GATE, GATE_SCHEMA, {**gate, "problems": encode(outcome.plan.problems)})

    def evidence_dir(self, trial_id: str) -> Path:
        """Not created here: most trials keep nothing."""
        return self.path / EVIDENCE / trial_id

    def close(self) -> None:
        if self._results:
            with writing(self.path / RESULTS):
                self._results.close()

    def _write(self, line: str) -> None:
        file = self.path / RESULTS
        with writing(file):
            if self._results is None:
                self.path.mkdir(parents=True, exist_ok=True)
                self._results = file.open("ab")
            self._results.write(line.encode())
            self._results.flush()
