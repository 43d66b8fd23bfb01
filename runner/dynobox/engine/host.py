"""What this machine brings to a run: its agent CLIs, and the conditions that travel with each result."""

import os
from collections.abc import Mapping, Sequence

from dynobox import __version__
from dynobox.agent_clis.programs import find_programs
from dynobox.engine.planning import Project
from dynobox.records.plan import PlannedTrial
from dynobox.records.results import Conditions
from dynobox.records.wiring import Program

Programs = Mapping[tuple[str, str | None], Program]  # by harness and version


def programs_for(
    project: Project, trials: Sequence[PlannedTrial], env: Mapping[str, str], *, fetch: bool
) -> tuple[Programs, Programs]:
    """Those of the trials on the host, and those that are mounted from the cache into containers."""
    harnesses, declared = project.harnesses, project.suite.config.harnesses
    containing = {name for name, backend in project.backends.items() if backend.contains_trial}
    on_host = [each for each in trials if each.cell.backend not in containing]
    contained = [each for each in trials if each.cell.backend in containing]
    return (
        find_programs(on_host, harnesses, declared, env, fetch=fetch),
        find_programs(contained, harnesses, declared, env, fetch=fetch, cache_only=True),
    )


def conditions_of(project: Project) -> Conditions:
    system = os.uname()
    host = f"{system.sysname} {system.machine}, {os.cpu_count()} cores"
    dirty = "-dirty" if project.uncommitted.edited else ""
    commit = project.checkout.commit + dirty if project.checkout else None
    return Conditions(runner=__version__, commit=commit, host=host)
