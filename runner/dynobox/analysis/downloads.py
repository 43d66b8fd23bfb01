"""An earlier run in whatever shape it reached this machine: a folder, or artifacts, zipped or not."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

from dynobox.analysis.runs import read_outcome
from dynobox.gate.verdict import gate
from dynobox.records.errors import DynoboxError
from dynobox.records.results import Outcome
from dynobox.store.attempts import find_attempts, find_plan, is_gate_output
from dynobox.store.folder import ATTEMPT, EVIDENCE, RESULTS
from dynobox.store.zips import opened
from dynobox.suite.discover import SUITE_FILES, UNTRACKED, is_scenario_file
from dynobox.suite.skills import SKILL_FILE

_OF_A_PROJECT = frozenset({*SUITE_FILES, SKILL_FILE, ".git"})


def names_a_run(path: Path) -> bool:
    """Rather than a part of the project, which may have run folders lying in it."""
    if not path.is_dir():
        return path.suffix.lower() == ".zip" or (path.is_file() and is_zipfile(path))
    runs = any(map(_is_zip, path.iterdir()))
    for _, names in _walk(path):
        if _is_run(names):
            runs = True
        elif not _OF_A_PROJECT.isdisjoint(names) or any(map(is_scenario_file, names)):
            return False
    return runs


def read_download(source: Path) -> Outcome:
    with opened(source, evidence=False) as top, ExitStack() as stack:
        if not top.is_dir() or _is_run(set(os.listdir(top))):
            return read_outcome(top)
        zips = filter(_is_zip, sorted(top.iterdir()))
        folders = [top, *(stack.enter_context(opened(each, evidence=False)) for each in zips)]
        runs = [run for each in folders for run, names in _walk(each) if _is_run(names)]
        if len(runs) == 1:
            return read_outcome(runs[0])
        attempts = find_attempts(folders)
        reports = sorted(map(read_outcome, filter(is_gate_output, runs)), key=_attempt_of)
        if len({each.plan for each in attempts if each.plan} | {each.plan.id for each in reports}) > 1:
            raise DynoboxError(f"{source} holds runs of different plans; name the folder or zip of one")
        if reports:
            # A gate saw every shard, also those that were not downloaded. Each may have gated other tiers.
            last, results = reports[-1], {x.trial: x for each in reports for x in each.results}
            newer = any(each.number > _attempt_of(last) for each in attempts)
            if not attempts or (len(results) == len(last.plan.trials) and not newer):
                return replace(last, results=list(results.values()))
        return gate(find_plan(folders), attempts)


def _attempt_of(report: Outcome) -> int:
    return max((each.attempt for each in report.results), default=0)


def _is_zip(path: Path) -> bool:
    """Of a run. The trials in one that is damaged count as missing."""
    if path.suffix.lower() == ".zip" and path.is_file():
        with suppress(BadZipFile, OSError, ValueError), ZipFile(path) as archive:
            return _is_run(set(map(os.path.basename, archive.namelist())))
    return False


def _is_run(names: set[str]) -> bool:
    return ATTEMPT in names or RESULTS in names


def _walk(top: Path) -> Iterator[tuple[Path, set[str]]]:
    for folder, children, files in os.walk(top):
        names = {*children, *files}
        children[:] = () if _is_run(names) else sorted(set(children) - UNTRACKED - {EVIDENCE})
        yield Path(folder), names
