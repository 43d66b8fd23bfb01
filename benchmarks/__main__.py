"""Runs the named rows, or all, and prints a Markdown table."""

import compileall
import os
import platform
import sys
import tempfile
from dataclasses import astuple
from pathlib import Path

import dynobox
from benchmarks import scale, shipped, start, trials
from dynobox.records.source import unknown_name

ROWS = {
    each.__name__: each
    for each in (
        trials.plain,
        trials.claude,
        shipped.check,
        start.version,
        start.action,
        scale.balance,
        scale.gate,
        scale.claims,
        scale.calls,
        trials.prep,
    )
}


def main() -> None:
    for name in (each for each in sys.argv[1:] if each not in ROWS):
        sys.exit(unknown_name("row", name, ROWS))
    compileall.compile_dir(Path(dynobox.__file__).parent, quiet=1)  # as an installed package is
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start\n")
    print("| Work | dynobox | Beside | It took | Result | Target, at most |\n|---|---|---|---|---|---|")
    for name in sys.argv[1:] or ROWS:
        with tempfile.TemporaryDirectory(prefix="dynobox-benchmark-") as folder:
            for row in ROWS[name](Path(folder)):
                print(f"| {' | '.join(astuple(row))} |", flush=True)


if __name__ == "__main__":
    main()
