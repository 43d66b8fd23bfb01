"""`dynobox check`"""

from pathlib import Path
from typing import Any

import click

from dynobox.check.search import search
from dynobox.check.written import scenario_files
from dynobox.cli import run
from dynobox.cli.out import run_folder, writes_to
from dynobox.engine.extensions import checked_path
from dynobox.engine.planning import prepare, require_loaded
from dynobox.records.errors import DynoboxError, UsageError
from dynobox.records.plan import SCRIPTED, Filters
from dynobox.text import inert

NOTICE = (
    "This runs the repository's own hooks, servers and shell lines, on a copy, "
    "with no key, a fresh HOME and no downloads."
)


@click.command(cls=writes_to(run_folder))
@run.options
@click.option(
    "--write",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Save the scenarios there for editing, and run nothing.",
)
def command(write: Path | None, **flags: Any) -> None:
    """Prove on real CLIs that the plugins, skills, hooks and other agent files under PATH work.

    This runs the repository's code.
    """
    filters: Filters = flags["filters"]
    require_scripted(filters)
    if filters.tags:
        raise UsageError("--tag chooses among written scenarios; narrow check with PATHs or --scenario")
    if write and (flags["watch"] or flags["failed"] is not None):
        raise UsageError("--write runs nothing, so it cannot be combined with --watch or --failed")
    if write:
        _write(flags["path"] or Path(), filters, write)
        return
    if not (flags["quiet"] or flags["round_file"]):
        click.echo(NOTICE, err=True)
    run.perform(check=True, **flags)


def require_scripted(filters: Filters) -> None:
    if set(filters.models) - {SCRIPTED} or filters.permission_mode:
        raise UsageError("check always uses the scripted model, and sets the permission mode itself")


def _write(path: Path, filters: Filters, folder: Path) -> None:
    project = prepare(path, filters, check=True)
    require_loaded(project.suite)
    if project.plan.problems:
        raise DynoboxError("\n".join(each.message for each in project.plan.problems))
    found = search(project.suite, project.harnesses, checked_path(project.suite, path))
    files = dict(scenario_files(found, folder, project.plan))
    if taken := [str(each) for each in files if each.exists() or each.is_symlink()]:
        raise DynoboxError(f"nothing was written, because of {', '.join(taken)}; move or remove them")
    if not files:
        raise DynoboxError(f"nothing was written: the chosen scenarios and CLIs try nothing under {path}")
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in files.items():
        file.write_text(text, encoding="utf-8")
        click.echo(inert(f"wrote {file}"))
