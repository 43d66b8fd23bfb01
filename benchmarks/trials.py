"""What a trial costs beyond the work in it."""

import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.bare import MODEL, STEPS, bare_claude, scrubbed
from benchmarks.measure import DYNOBOX, Row, Sample, interleaved, timed
from tests.support import REPO


def _run(folder: Path, *flags: object, env: Mapping[str, str] | None = None) -> Sample:
    return timed([*DYNOBOX, "run", "a.dyno.yaml", "--out", "out", *flags], folder, env)


def plain(folder: Path) -> Iterator[Row]:
    (folder / "a.dyno.yaml").write_text("scenarios: [{name: a, run: echo hi}]")
    _run(folder)
    few, xargs, many = interleaved(
        lambda: _run(folder, "--iterations", 500, "--jobs", 2),
        lambda: timed(["xargs", "-P2", "-n1", "sh", "-c", "echo hi"], folder, stdin=500 * b"x\n"),
        lambda: _run(folder, "--iterations", 5000, "--jobs", 2),
    )
    work = "500 `run: echo hi` trials, two at a time"
    yield Row(work, str(few), "`xargs -P2 sh -c`", str(xargs), f"{few.cpu / xargs.cpu:.1f}× CPU", "5×")
    result = f"{many.cpu / few.cpu:.1f}× CPU, {many.megabytes:.0f} MB"
    yield Row("5,000 of them", str(many), "the 500", str(few), result, "10.5×, 150 MB")


def claude(folder: Path) -> Iterator[Row]:
    scenario = {
        "name": "a",
        "prompt": "Go.",
        "script": STEPS,
        "args": MODEL,
        "assertions": [{"type": "artifact.exists", "path": "made"}],
    }
    (folder / "a.dyno.yaml").write_text(json.dumps({"scenarios": [scenario]}))
    with bare_claude(folder) as launch:

        def bare(count: int) -> Sample:
            began = time.perf_counter()
            with ThreadPoolExecutor(2) as pool:
                total = sum(pool.map(lambda _: launch(), range(count)), Sample())
            return Sample(time.perf_counter() - began, total.cpu, total.megabytes)

        for count, target in ((20, "1.25×"), (100, "1.10×")):
            run = partial(_run, folder, "--iterations", count, "--jobs", 2, "--install", env=scrubbed())
            ours, theirs = interleaved(run, partial(bare, count))
            work = f"{count} scripted trials through Claude Code, two at a time"
            result = f"{ours.wall / theirs.wall:.2f}× wall"
            yield Row(work, str(ours), f"{count} bare launches", str(theirs), result, target)


def prep(folder: Path) -> Iterator[Row]:
    """A run's first trial pays for `prep` itself, so its later trials are what is timed."""
    shutil.copytree(REPO / "scenarios/sandbox/fixtures/next", folder / "app")
    timed(["npm", "ci", "--no-audit", "--no-fund"], folder / "app", os.environ | {"TMPDIR": str(folder)})
    scenario = {
        "name": "a",
        "prep": ['cp -pPR "$DYNOBOX_SUITE_DIR/app/node_modules" .'],
        "run": "cd node_modules/next && ! grep -q marked package.json && echo marked >> package.json",
    }
    (folder / "a.dyno.yaml").write_text(json.dumps({"scenarios": [scenario]}))

    def trial() -> Sample:
        one, two = _run(folder, "--jobs", 1), _run(folder, "--jobs", 1, "--iterations", 2)
        return Sample(two.wall - one.wall, two.cpu - one.cpu)

    def copy() -> Sample:
        sample = timed(["cp", "-a", "app/node_modules", "copy"], folder)
        shutil.rmtree(folder / "copy")
        return sample

    ours, theirs = interleaved(trial, copy)
    work = "one more trial whose `prep` holds Next.js's `node_modules`, with its clean-up"
    yield Row(work, str(ours), "`cp -a`", str(theirs), f"{ours.wall / theirs.wall:.2f}× wall")
