"""Whether the thing under test had a say in where a CLI sent its requests to its own provider."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from dynobox.logs import MAX_OUTPUT_BYTES, read_log
from dynobox.records.shipping import Shipping
from dynobox.records.trouble import Trouble
from dynobox.trial.context import Context

_ANY_CLI = ("(?:openai_)?base_?url", "(?:https?|all)_proxy")


def moved_by(trial: Context, trouble: Trouble) -> str | None:
    """What may have broken the address, in words. Then the trouble is no proof of an outage."""
    harness, work = trial.harness, trial.dirs.work
    assert harness
    shipping = harness.shipping or Shipping()
    gateways = list(map(harness.gateway_of, harness.keys_for(trial.access.model_name or "")))
    # The wildcard takes in the variables for a cloud, which have its name in the middle.
    names = (*(re.escape(each).replace("_BASE_URL", r"\w*_BASE_URL") for each in gateways), *_ANY_CLI)
    setting = re.compile(rf"""\b({"|".join(names)})["']?\s*[:=]""", re.IGNORECASE)
    if trial.scenario.services:
        for name in dict(trial.scenario.env):
            if setting.fullmatch(f"{name}="):
                return f"the scenario sets {name}, which may lead to one of its services"
    for folder, shown in ((work, ""), (trial.dirs.home, "~/")):
        for file in _files(folder, (*shipping.hooks.files, *shipping.server_files)):
            if found := setting.search(read_log(file, MAX_OUTPUT_BYTES)[0]):
                return f"{shown}{file.relative_to(folder)} sets {found[1]}"
    modules = shipping.modules
    if modules and trouble.status is None and (trial.wiring.plugins or any(_files(work, modules.of_project))):
        return f"a plugin runs inside {harness.id}, and can change its requests"
    return None


def _files(folder: Path, globs: Iterable[str]) -> Iterator[Path]:
    return (file for each in globs for file in sorted(folder.glob(each)) if os.path.isfile(file))
