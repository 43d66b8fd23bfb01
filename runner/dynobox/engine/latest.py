"""The runs that were made here."""

from pathlib import Path

from dynobox.engine.resume import RUNS
from dynobox.store.folder import PLAN


def runs_by_age(out: Path | None = None) -> list[Path]:
    """The latest is last. `out` counts too, if it holds a run."""
    plans = [*RUNS.glob(f"*/{PLAN}"), *([out / PLAN] if out and (out / PLAN).is_file() else [])]
    return [each.parent for each in sorted(plans, key=lambda file: file.stat().st_mtime_ns)]
