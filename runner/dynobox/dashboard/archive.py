"""Reads a folder of saved runs: uploaded summaries, and plain run folders."""

import os
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from dynobox.dashboard.summary import MAX_BYTES, SavedRun, condense, key_of, read_summary
from dynobox.frozen import frozen
from dynobox.gate.verdict import gate
from dynobox.records.errors import DynoboxError
from dynobox.records.results import Attempt, Outcome
from dynobox.redaction.secrets import Secrets
from dynobox.store.attempts import shard_and_attempt
from dynobox.store.codec import Damaged, decode_with
from dynobox.store.files import parse, reading
from dynobox.store.folder import ATTEMPT, GATE, GATE_SCHEMA, PLAN, RESULTS
from dynobox.store.plans import read_plan
from dynobox.store.stream import read_results


@frozen
class History:
    runs: list[SavedRun]  # oldest first
    damaged: list[tuple[str, str]]  # the path below the folder, and what is wrong


class Archive:
    """Remembers what it has read, so that a server reads only what changed."""

    def __init__(self, folder: Path, secrets: Secrets) -> None:
        self.folder = folder
        self._secrets = secrets
        self._known: dict[tuple[Path, object], SavedRun] = {}

    def read(self) -> History:
        known, errors, damaged = {}, list[OSError](), []
        for path in self._entries(errors):
            try:
                with reading(path):
                    key = (path, _stamp(path))
                    known[key] = self._known.get(key) or self._read(path)
            except DynoboxError as error:
                damaged.append((os.path.relpath(path, self.folder), str(error)))
        for each in errors:
            name = os.path.relpath(each.filename, self.folder)
            damaged.append((name, f"cannot read {each.filename}: {each.strerror}"))
        self._known = known
        uploaded = {run.fingerprint for (path, _), run in known.items() if not path.is_dir()}
        runs = {
            run.id: run
            for (path, _), run in known.items()
            if not (path.is_dir() and run.fingerprint in uploaded)
        }
        return History(sorted(runs.values(), key=lambda run: (run.at, run.id)), damaged)

    def _entries(self, errors: list[OSError]) -> Iterator[Path]:
        for name, children, files in os.walk(self.folder, onerror=errors.append):
            if PLAN in files or RESULTS in files:
                yield Path(name)
            if RESULTS in files:
                children.clear()  # agents wrote the evidence below, and could plant a summary there
                continue
            children[:] = sorted(each for each in children if each not in (".git", "evidence", "work"))
            others = sorted(set(files) - {PLAN, GATE, ATTEMPT})
            yield from (Path(name, each) for each in others if each.endswith(".json"))

    def _read(self, path: Path) -> SavedRun:
        if path.is_dir():
            return self._run_folder(path)
        if not path.is_file():
            raise Damaged("it is not a regular file")
        with path.open("rb") as stream:
            return read_summary(stream.read(MAX_BYTES + 1))

    def _run_folder(self, folder: Path) -> SavedRun:
        outcome, finished = _outcome(folder)
        run_id = key_of(os.path.relpath(folder, self.folder), outcome.plan.id)
        try:
            run = condense(outcome, run_id, _time(folder), self._secrets)
        except ValueError:
            raise Damaged("a count, cost or date in it is out of range") from None
        return run if finished else run.model_copy(update={"verdict": "unfinished"})


def _outcome(folder: Path) -> tuple[Outcome, bool]:
    plan = read_plan(folder / PLAN)
    results, problems = read_results(folder / RESULTS)
    finished = (folder / GATE).exists()
    if finished and problems:
        raise DynoboxError(problems[0])
    if not finished:
        shard, number = shard_and_attempt(folder)
        return gate(plan, [Attempt(plan.id, shard, number, results)], shard=shard), False
    # The recorded verdict stands: gating again would need that run's baseline.
    with reading(folder / GATE):
        stored = parse((folder / GATE).read_bytes(), GATE_SCHEMA)
        outcome = decode_with(Outcome, stored, plan=plan, results=(), excuses={})
    due = {
        each.id
        for each in plan.trials
        if each.cell.tier in outcome.tiers and outcome.shard in (None, each.shard)
    }
    if stored.get("plan") != plan.id or due != {each.trial for each in results}:
        raise Damaged(f"its {RESULTS} and {GATE} do not fit its {PLAN}")
    return replace(outcome, results=results), True


def _time(folder: Path) -> datetime:
    """A default name holds the start, and outlives the copying that resets a file's time."""
    try:
        return datetime.strptime(folder.name[:15], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)
    except ValueError:
        return datetime.fromtimestamp((folder / RESULTS).stat().st_mtime, UTC)


def _stamp(path: Path) -> object:
    files = [path / name for name in (PLAN, RESULTS, GATE)] if path.is_dir() else [path]
    return tuple((stat.st_mtime_ns, stat.st_size) for stat in (f.stat() for f in files if f.exists()))
