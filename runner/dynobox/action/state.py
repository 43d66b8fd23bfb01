"""What one run of the default branch hands on to later runs: the baseline of each cell, and the history."""

from collections.abc import Hashable, Iterable
from dataclasses import field
from pathlib import Path

from dynobox.dashboard.summary import SavedRun, read_summary
from dynobox.frozen import frozen
from dynobox.records.plan import Cell
from dynobox.records.results import TrialResult
from dynobox.store.codec import Damaged, Decoded, decode_with, encode_without, objects
from dynobox.store.files import parse, reading, write_json, write_text
from dynobox.store.stream import job_record, job_result

SCHEMA = "dynobox.state.v1"
FILE, HISTORY = "baseline.json", "history"
MAX_RUNS = 100
MAX_HISTORY_BYTES = 20 << 20


@frozen
class Sample:
    """The results of one cell in one run."""

    run: int
    commit: str
    planned: int  # when a run last had this cell, in seconds since 1970
    results: tuple[TrialResult, ...]

    @property
    def cell(self) -> Cell:
        return self.results[0].cell


@frozen
class State:
    samples: dict[Hashable, Sample] = field(default_factory=dict)  # by `identity`
    history: tuple[SavedRun, ...] = ()  # oldest first


def identity(cell: Cell) -> Hashable:
    """What a comparison pairs cells by. A scenario's name and line may change, and so may a CLI's version."""
    scenario = cell.scenario
    axes = cell.harness, cell.model, cell.permission_mode, cell.variant, cell.backend
    return cell.tier, scenario.source.file, scenario.id, *axes


def joined(samples: Iterable[Sample], history: Iterable[SavedRun]) -> State:
    """Runs overlap and end in any order, so the run that started last wins, not the one that ended last."""
    newest = {
        identity(each.cell): each for each in sorted(samples, key=lambda each: (each.run, each.planned))
    }
    attempts = {run.id: run for run in sorted(history, key=lambda run: (run.attempt, run.at))}
    kept, room = [], MAX_HISTORY_BYTES
    for run in sorted(attempts.values(), key=lambda run: run.at, reverse=True)[:MAX_RUNS]:
        room -= len(run.to_bytes())
        if room < 0:
            break
        kept.append(run)
    return State(newest, tuple(reversed(kept)))


def write_state(state: State, folder: Path) -> None:
    samples = [
        {**encode_without(each, "results"), "results": list(map(job_record, each.results))}
        for each in state.samples.values()
    ]
    write_json(folder / FILE, SCHEMA, {"samples": samples})
    for run in state.history:
        write_text(folder / HISTORY / f"{run.id}.json", run.to_bytes().decode())


def read_state(folder: Path) -> State:
    shared, samples = Decoded(), []
    with reading(folder / FILE):
        for stored in objects(parse((folder / FILE).read_bytes(), SCHEMA), "samples", required=True):
            results = tuple(job_result(each, shared) for each in objects(stored, "results"))
            if not results:
                raise Damaged("a cell has no results")
            samples.append(decode_with(Sample, stored, results=results))
    with reading(folder / HISTORY):
        return joined(samples, [read_summary(file.read_bytes()) for file in folder.glob(f"{HISTORY}/*.json")])
