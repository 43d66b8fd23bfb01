"""Large plans, and trials with many claims or calls."""

import gc
import itertools
import json
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.measure import DYNOBOX, SAMPLES, Row, Sample, interleaved, timed
from dynobox.__main__ import GC_THRESHOLDS
from dynobox.assertions.families.command import CommandCalled
from dynobox.assertions.findings import settle
from dynobox.engine.planning import prepare
from dynobox.plan.shards import cell_key, sharded
from dynobox.records.channels import TOOLS
from dynobox.records.events import ToolCall
from dynobox.records.evidence import Evidence, Recording
from dynobox.records.plan import Filters
from dynobox.records.results import Claim, Finding, TrialResult
from dynobox.records.status import ClaimStatus, Status
from dynobox.store.folder import RunFolder
from dynobox.store.plans import read_plan

_HELD = Finding(ClaimStatus.PASSED, "it exits with 0", "exit code 0")


def _suite(folder: Path, scenarios: int) -> Path:
    folder.mkdir(exist_ok=True)
    lines = (f"  - {{name: s{n}, run: echo hi}}\n" for n in range(scenarios))
    (folder / "a.dyno.yaml").write_text("scenarios:\n" + "".join(lines))
    return folder


def balance(folder: Path) -> Iterator[Row]:
    plan, ratios = prepare(_suite(folder, 400), Filters()).plan, []
    for seed in range(SAMPLES):
        seeded = random.Random(seed)
        timings = {cell_key(trial.id): 1 + int(5000 * seeded.lognormvariate(0, 1.2)) for trial in plan.trials}
        loads = Counter[int]()
        for trial in sharded(plan, 8, timings).trials:
            loads[trial.shard] += timings[cell_key(trial.id)]
        ratios.append((max(loads.values()) / 1000, max(loads.total() / 8, *timings.values()) / 1000))
    longest, bound = max(ratios, key=lambda pair: pair[0] / pair[1])
    work = "longest of 8 shards of 400 log-normal timings, worst of three"
    yield Row(
        work, f"{longest:.1f} s", "the lower bound", f"{bound:.1f} s", f"{longest / bound:.4f}×", "1.02×"
    )


def _write_results(folder: Path) -> None:
    plan, by_shard = read_plan(folder / "plan.json"), defaultdict(list)
    for trial in plan.trials:
        by_shard[trial.shard].append(trial)
    for shard, trials in by_shard.items():
        with closing(RunFolder(folder / "shards" / str(shard))) as run:
            run.write_attempt(plan.id, shard, 1)
            for each in trials:
                claims, timing = tuple(Claim(planned, _HELD) for planned in each.claims), {"totalMs": 5}
                run.append(
                    TrialResult(
                        each.id,
                        each.cell,
                        each.iteration,
                        Status.PASSED,
                        claims,
                        plan.id,
                        shard,
                        timing=timing,
                    )
                )


def _plan_and_gate(folder: Path) -> Callable[[], Sample]:
    plan = [*DYNOBOX, "plan", "a.dyno.yaml", "--iterations", 100, "--shards", 256]
    timed(plan, folder)
    with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts at its parent's
        apart.submit(_write_results, folder).result()
    gate = [*DYNOBOX, "gate", "shards", "--plan", "plan.json", "--out", "merged", "--quiet"]
    return lambda: timed(plan, folder) + timed(gate, folder)


def gate(folder: Path) -> Iterator[Row]:
    large, small = interleaved(*(_plan_and_gate(_suite(folder / str(n), n)) for n in (1000, 100)))
    result = f"{large.cpu / small.cpu:.1f}× CPU, {large.megabytes:.0f} MB"
    yield Row(
        "plan, then gate, of 100,000 trials in 256 shards",
        str(large),
        "10,000 trials",
        str(small),
        result,
        "11×, 500 MB",
    )


def _trial(folder: Path, scenario: dict[str, object]) -> Callable[[], Sample]:
    """The trial fails, so the shell turns exit code 1, and no other, into a success."""
    folder.mkdir()
    (folder / "a.dyno.yaml").write_text(json.dumps({"scenarios": [{"name": "a", **scenario}]}))
    run = [*DYNOBOX, "run", "a.dyno.yaml", "--out", "out"]
    return lambda: timed(["sh", "-c", '"$@"; [ $? = 1 ]', "sh", *run], folder)


def _tenfold(work: str, beside: str, large: Callable[[], Sample], small: Callable[[], Sample]) -> Row:
    many, few = interleaved(large, small)
    return Row(work, str(many), beside, str(few), f"{many.cpu / few.cpu:.1f}× CPU", "11×")


def claims(folder: Path) -> Iterator[Row]:
    def missing(count: int) -> Callable[[], Sample]:
        wanted = [{"type": "artifact.exists", "path": f"page-{n}.html"} for n in range(count)]
        wanted.append({"type": "artifact.changedOnly", "paths": ["page-*"]})  # so that near misses are sought
        command = f"seq -f page-%g.htm {count} | xargs touch"
        return _trial(folder / str(count), {"run": command, "assertions": wanted})

    work = "5,000 failing `artifact.exists` claims, each with a near miss"
    yield _tenfold(work, "500 of them", missing(5000), missing(500))


def calls(folder: Path) -> Iterator[Row]:
    """Only the judging, which in a run the start of each shell would hide."""
    gc.set_threshold(*GC_THRESHOLDS)  # as in a run
    wanted = [CommandCalled(type="command.called", executable=f"tool{n}") for n in range(50)]
    numbers = itertools.count()  # no sample has the lines of another

    def judged(count: int) -> Sample:
        lines = (f"echo {next(numbers)} | cat > /dev/null && test -d ." for _ in range(count))
        made = tuple(ToolCall(line, "shell", "Bash", command=line) for line in lines)
        evidence = Evidence([Recording(TOOLS, made)])
        wall, cpu = time.perf_counter(), time.process_time()
        assert all(settle(each, evidence).status is ClaimStatus.FAILED for each in wanted)
        return Sample(time.perf_counter() - wall, time.process_time() - cpu)

    work = "judging 50 failing `command.called` claims on 2,000 different shell calls"
    yield _tenfold(work, "200 calls", lambda: judged(2000), lambda: judged(200))
