"""Interleaved samples of wall time, CPU time and memory."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

SAMPLES = 3
DYNOBOX = (sys.executable, "-m", "dynobox")


@dataclass(frozen=True)
class Sample:
    wall: float = 0.0
    cpu: float = 0.0  # of the process and all that it waited for
    megabytes: float = 0.0  # of the largest process, and never less than the benchmark's own

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(self.wall + other.wall, self.cpu + other.cpu, max(self.megabytes, other.megabytes))

    def __str__(self) -> str:
        return f"{self.wall:.3g} s wall, {self.cpu:.3g} s CPU"


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    beside: str
    theirs: str
    result: str
    target: str = "none"


def timed(
    argv: Sequence[object], cwd: Path, env: Mapping[str, str] | None = None, stdin: bytes = b""
) -> Sample:
    """A command that fails ends the benchmark: its time would mean nothing."""
    log, began = cwd / "last.log", time.perf_counter()
    with log.open("ab") as output:
        process = subprocess.Popen(
            [str(word) for word in argv],
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
        )
    assert process.stdin
    with process.stdin:
        process.stdin.write(stdin)
    _, status, usage = os.wait4(process.pid, 0)
    wall, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(
            f"{argv} exited with {process.returncode}:\n{log.read_text(errors='replace')[-2000:]}"
        )
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return Sample(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit)


def interleaved(*sides: Callable[[], Sample]) -> list[Sample]:
    """Each side's medians. Taking turns spreads the machine's moods over all of them."""
    rounds = [[side() for side in sides] for _ in range(SAMPLES)]
    return [
        Sample(
            *(statistics.median(getattr(each, key) for each in taken) for key in ("wall", "cpu", "megabytes"))
        )
        for taken in zip(*rounds, strict=True)
    ]
