"""The runs that were made here."""

import secrets
import time
from pathlib import Path

from dynobox.store.folder import PLAN

RUNS = Path(".dynobox/runs")


def new_run_folder() -> Path:
    RUNS.mkdir(parents=True, exist_ok=True)
    (RUNS.parent / ".gitignore").write_text("*\n")
    return RUNS / f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(2)}"


def runs_by_age(out: Path | None = None) -> list[Path]:
    """The latest is last. `out` counts too, if it holds a run."""
    plans = [*RUNS.glob(f"*/{PLAN}"), *([out / PLAN] if out and (out / PLAN).is_file() else [])]
    return [each.parent for each in sorted(plans, key=lambda file: file.stat().st_mtime_ns)]
