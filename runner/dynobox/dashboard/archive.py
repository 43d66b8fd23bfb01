"""Reads a folder of saved runs: uploaded summaries, and plain run folders."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import field, replace
from datetime import UTC, datetime
from pathlib import Path

from dynobox.dashboard.joining import joined
from dynobox.dashboard.kinship import Account, related, timings_of
from dynobox.dashboard.summary import MAX_BYTES, SavedRun, condense, key_of, read_summary
from dynobox.frozen import frozen
from dynobox.gate.verdict import gate
from dynobox.records.errors import DynoboxError
from dynobox.records.results import Attempt, Outcome
from dynobox.redaction.secrets import Secrets
from dynobox.store.attempts import labelled, shard_and_attempt
from dynobox.store.codec import Damaged, decode_with
from dynobox.store.files import parse, reading
from dynobox.store.folder import ATTEMPT, GATE, GATE_SCHEMA, PLAN, RESULTS
from dynobox.store.plans import read_plan
from dynobox.store.stream import read_results


@frozen
class History:
    runs: list[SavedRun]  # oldest first
    damaged: list[tuple[str, str]]  # the path below the folder, and what is wrong
    aliases: Mapping[str, str] = field(default_factory=dict)  # from each id that was given out to its run's


class Archive:
    """Remembers what it has read, so that a server reads only what changed."""

    def __init__(self, folder: Path, secrets: Secrets) -> None:
        self.folder = folder
        self._secrets = secrets
        self._known: dict[tuple[Path, object], Account] = {}

    def read(self) -> History:
        known, errors, damaged = {}, list[OSError](), []
        for path in self._entries(errors):
            try:
                with reading(path):
                    key = (path, _stamp(path))
                    known[key] = self._known.get(key) or _not_in_the_future(self._read(path), path)
            except DynoboxError as error:
                damaged.append((os.path.relpath(path, self.folder), str(error)))
        for each in errors:
            name = os.path.relpath(each.filename, self.folder)
            damaged.append((name, f"cannot read {each.filename}: {each.strerror}"))
        self._known = known
        runs, aliases = joined(related(list(known.values())))
        return History(runs, damaged, aliases)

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

    def _read(self, path: Path) -> Account:
        if path.is_dir():
            return self._run_folder(path)
        if not path.is_file():
            raise Damaged("it is not a regular file")
        with path.open("rb") as stream:
            return Account(read_summary(stream.read(MAX_BYTES + 1)), uploaded=True)

    def _run_folder(self, folder: Path) -> Account:
        outcome, finished = _outcome(folder)
        outcome = labelled(outcome, folder)
        # By its start, a run keeps its page when its folder is renamed or gated.
        place = (os.path.relpath(folder, self.folder), outcome.plan.id)
        run_id = key_of(outcome.started[0]) if outcome.started else key_of(*place)
        try:
            run = condense(outcome, run_id, _time(folder), self._secrets)
        except ValueError:
            raise Damaged("a count, cost or date in it is out of range") from None
        run = run if finished else run.model_copy(update={"verdict": "unfinished"})
        return Account(run, uploaded=False, timings=() if outcome.started else timings_of(outcome))


def _not_in_the_future(account: Account, path: Path) -> Account:
    """A clock that ran ahead would make its run the latest, whatever came after it."""
    if account.run.at <= datetime.now(UTC):
        return account
    arrived = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return replace(account, run=account.run.model_copy(update={"at": arrived}))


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
    """For a run that recorded no start. A default name outlives the copying that resets a file's time."""
    try:
        return datetime.strptime(folder.name[:15], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)
    except ValueError:
        return datetime.fromtimestamp((folder / RESULTS).stat().st_mtime, UTC)


def _stamp(path: Path) -> object:
    files = [path / name for name in (PLAN, ATTEMPT, RESULTS, GATE)] if path.is_dir() else [path]
    return tuple((stat.st_mtime_ns, stat.st_size) for stat in (f.stat() for f in files if f.exists()))
