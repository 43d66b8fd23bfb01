"""Finds the run folders that shards left, and reads each as an attempt."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from dynobox.records.errors import DynoboxError
from dynobox.records.plan import Plan
from dynobox.records.results import Attempt, Outcome, TrialResult, grouped
from dynobox.store.codec import Damaged, decode
from dynobox.store.files import parse, reading, writing
from dynobox.store.folder import ATTEMPT, ATTEMPT_SCHEMA, EVIDENCE, PLAN, RESULTS, SUPERSEDED, AttemptLabel
from dynobox.store.plans import read_plan
from dynobox.store.stream import read_results

# Agents write the files in these, and could plant a run folder there.
_UNTRUSTED = (EVIDENCE, "work")


def find_attempts(dirs: Iterable[Path]) -> list[Attempt]:
    """What cannot be read becomes a problem of an attempt, since it may hide a failure."""
    errors: list[OSError] = []
    attempts = [attempt for folder in _folders(dirs, errors) for attempt in _read(folder)]
    return attempts + [_unknown(f"cannot read {error.filename}: {error.strerror}") for error in errors]


def find_plan(dirs: Sequence[Path]) -> Plan:
    """The one plan that the folders share. Only one copy of it is read, since it can be large."""
    plans: dict[str, tuple[Plan, Path]] = {}
    unreadable = []
    for folder in _folders(dirs, []):
        label = sound_label(folder)
        if (folder / PLAN).exists() and not (label and label.plan in plans):
            try:
                plan = read_plan(folder / PLAN)
                plans.setdefault(plan.id, (plan, folder))
            except DynoboxError as error:
                unreadable.append(error)
    if len(plans) > 1:
        first, second, *_ = (f"{folder} has {plan.id}" for plan, folder in plans.values())
        raise DynoboxError(f"the folders' plans differ ({first}, {second}); name the right one with --plan")
    if not plans:
        raise unreadable[0] if unreadable else DynoboxError(f"no {PLAN} is in {', '.join(map(str, dirs))}")
    return next(iter(plans.values()))[0]


def is_gate_output(folder: Path) -> bool:
    label = sound_label(folder)
    return label is not None and label.merged


def shard_and_attempt(folder: Path) -> tuple[int | None, int]:
    label = _label(folder)
    return (label.shard, label.number) if label else (None, 1)


def starts_in(folder: Path, plan_id: str) -> tuple[str, ...]:
    """Of a gate's output, or of the attempts in and below a folder."""
    labels = map(sound_label, [folder] if is_gate_output(folder) else _folders([folder], []))
    return tuple(
        sorted({start for each in labels if each and each.plan == plan_id for start in each.started})
    )


def labelled(outcome: Outcome, folder: Path) -> Outcome:
    """With when its run started and which command wrote the folder, which gate.json does not hold."""
    if not (label := sound_label(folder)):
        return outcome
    if not label.merged:
        return replace(outcome, started=label.started)
    return replace(outcome, started=label.started, command="judge" if label.rejudged else "gate")


def holds_a_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in (ATTEMPT, RESULTS)) and not is_gate_output(folder)


def copy_evidence(results: Iterable[TrialResult], attempts: Iterable[Attempt], out: Path) -> None:
    """Makes each result's `evidence` path lead from `out` too, if it does from a folder with that result."""
    wanted = {result.trial: result.as_it_ran for result in results if result.evidence}
    for attempt in attempts:
        for result in attempt.results:
            if not result.evidence or wanted.get(result.trial) != result.as_it_ran:
                continue
            path = Path(result.evidence)
            source = Path(attempt.folder).resolve() / path
            inside = len(path.parts) > 1 and path.parts[0] == EVIDENCE and "\0" not in result.evidence
            if inside and os.path.realpath(source) == str(source) and os.path.isdir(source):
                with writing(out / path):
                    shutil.copytree(source, out / path, ignore=_links, dirs_exist_ok=True)
                del wanted[result.trial]


def _links(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if Path(folder, name).is_symlink()]


def _folders(dirs: Iterable[Path], errors: list[OSError]) -> Iterator[Path]:
    seen = set()
    for root in filter(os.path.exists, dirs):
        for name, children, files in os.walk(root, onerror=errors.append):
            children[:] = sorted(child for child in children if child not in _UNTRUSTED)
            folder = Path(name)
            if {ATTEMPT, RESULTS, PLAN}.isdisjoint(files) or folder.resolve() in seen:
                continue
            seen.add(folder.resolve())
            if not is_gate_output(folder):
                yield folder


def _label(folder: Path) -> AttemptLabel | None:
    file = folder / ATTEMPT
    with reading(file):
        if not file.exists():
            return None
        label = decode(AttemptLabel, parse(file.read_bytes(), ATTEMPT_SCHEMA))
        if label.number < 1 or (label.shard is not None and label.shard < 1):
            raise Damaged("shards and attempts count from 1")
        if not all(map(_is_a_time, label.started)):
            raise Damaged("'started' must hold dates with a time and a zone")
        return label


def _is_a_time(text: str) -> bool:
    try:
        return datetime.fromisoformat(text).tzinfo is not None
    except ValueError:
        return False


def sound_label(folder: Path) -> AttemptLabel | None:
    try:
        return _label(folder)
    except DynoboxError:
        return None


def _unknown(*problems: str) -> Attempt:
    return Attempt("", None, 0, problems=problems)


def _read(folder: Path) -> list[Attempt]:
    file = folder / RESULTS
    try:
        label = _label(folder)
    except DynoboxError as error:
        return [_unknown(str(error).removesuffix("; fetch or make it again"))]
    try:
        results, problems = read_results(file) if file.exists() else ([], [])
    except DynoboxError as error:
        results, problems = [], [str(error)]
    if (folder / SUPERSEDED).exists():
        problems.insert(0, f"{folder} holds old results: a later run there ended before its first trial")
    if label is None:
        return _unlabelled(folder, results, problems) if file.exists() else []

    torn = problems.pop() if problems and ": the record is cut short" in problems[-1] else None
    own = [result for result in results if result.attempt == label.number]
    if len(own) < len(results):
        problems.append(f"{file} has results of another attempt than {label.number}")
    attempt = Attempt(label.plan, label.shard, label.number, own, tuple(problems), torn, str(folder))
    return [replace(attempt, planned_on=label.planned_on, ran_on=label.ran_on, started=label.started)]


def _unlabelled(folder: Path, results: list[TrialResult], problems: list[str]) -> list[Attempt]:
    """With only results.ndjson to go by, its records say whose they are."""
    if not results:
        return [_unknown(*problems or [f"{folder} has no result and no {ATTEMPT} to say which shard it is"])]
    groups = grouped(results, lambda each: (each.plan, each.shard, each.attempt))
    blank = Attempt("", None, 0, problems=tuple(problems), folder=str(folder))
    return [
        replace(blank, plan=plan, shard=shard, number=number, results=group)
        for (plan, shard, number), group in groups.items()
    ]
