"""Finds one kept trial in a run folder, and the place of its script."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from dynobox.analysis.runs import evidence_of, named, why_no_evidence
from dynobox.frozen import frozen
from dynobox.records.errors import DynoboxError
from dynobox.records.results import TrialResult
from dynobox.store.folder import PLAN, RESULTS
from dynobox.store.plans import read_plan
from dynobox.store.stream import read_results
from dynobox.suite.reading.scenario_file import SCRIPT_ENDING

MAX_LISTED = 12


@frozen
class Kept:
    result: TrialResult
    run: Path
    evidence: Path


def find(directory: Path, wanted: str) -> Kept:
    runs = [directory / RESULTS] if (directory / RESULTS).exists() else sorted(directory.rglob(RESULTS))
    if not runs:
        raise DynoboxError(f"{directory} holds no {RESULTS}; give the folder of a run")
    found: list[tuple[TrialResult, Path]] = []
    damage: list[str] = []
    for file in runs:
        results, problems = read_results(file)
        found += ((result, file.parent) for result in results)
        damage += problems
    ids = named([result for result, _ in found], wanted, damage)
    chosen = [each for each in found if each[0].trial in ids]
    kept = {
        folder: Kept(result, run, folder)
        for result, run in chosen
        if result.evidence and (folder := evidence_of(result, run, directory))
    }
    if not kept:
        result = chosen[0][0]
        raise DynoboxError(
            f"{directory} holds no evidence of {result.trial} ({result.status.value}); "
            + why_no_evidence(result)
        )
    if len(kept) > 1:
        raise DynoboxError(f"'{wanted}' names {len(kept)} kept trials: {_listed(list(kept.values()))}")
    return next(iter(kept.values()))


def _listed(kept: Sequence[Kept]) -> str:
    several = len({each.run for each in kept}) > 1
    names = [
        f"{each.result.trial} ({each.result.status.value}{f', in {each.run}' if several else ''})"
        for each in kept[:MAX_LISTED]
    ]
    return ", ".join(names) + (", ..." if len(kept) > MAX_LISTED else "")


def scenario_file(kept: Kept) -> Path:
    """In the project around the current folder, which need not be where the trial ran."""
    written = Path(kept.result.cell.scenario.source.file)
    here = Path.cwd()
    roots = [here, *here.parents]
    if (kept.run / PLAN).exists():
        roots.insert(0, here / read_plan(kept.run / PLAN).root)
    if not written.is_absolute() and ".." not in written.parts:
        for root in roots:
            if (root / written).is_file():
                return Path(os.path.normpath(root / written))
    raise DynoboxError(f"cannot find the scenario file {written}; run this inside its project")


def script_name(kept: Kept) -> str:
    name = kept.result.cell.scenario.id
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,200}", name):
        raise DynoboxError(f"the results are damaged: {name!r:.80} is not a scenario's id")
    return name + SCRIPT_ENDING
