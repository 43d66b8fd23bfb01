"""What the runner's environment variables mean."""

from collections.abc import Mapping
from pathlib import Path

from dynobox.records.regexes import Regex

# With these an agent could act as the CI job, or write into its later steps.
_FORBIDDEN = Regex(
    r"GITHUB_(TOKEN|ENV|PATH|OUTPUT|STATE|STEP_SUMMARY)|ACTIONS_\w+|CI_JOB_(TOKEN|JWT\w*)|SYSTEM_ACCESSTOKEN"
)


def forbidden(name: str) -> bool:
    return _FORBIDDEN.fullmatch(name) is not None


def cache_dir(env: Mapping[str, str]) -> Path:
    if chosen := env.get("DYNOBOX_CACHE_DIR"):
        return Path(chosen).absolute()
    return Path(env.get("XDG_CACHE_HOME") or Path(env.get("HOME") or Path.home()) / ".cache") / "dynobox"
