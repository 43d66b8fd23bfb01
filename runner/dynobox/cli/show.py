"""`dynobox show`"""

import shlex
import sys
import tarfile
from dataclasses import replace
from pathlib import Path

import click

from dynobox.analysis.runs import KeptEvidence, one_trial, read_outcome, why_no_evidence
from dynobox.engine.latest import RUNS, runs_by_age
from dynobox.records.errors import DynoboxError, UsageError
from dynobox.report.terminal.reporter import Terminal
from dynobox.report.terminal.screen import Screen
from dynobox.report.terminal.trial_text import trial_text
from dynobox.store.snapshots import unpack
from dynobox.store.zips import opened
from dynobox.text import inert, one_line
from dynobox.trial.kept_files import LEFT_OUT, SNAPSHOT


@click.command()
@click.argument("source", required=False, type=click.Path(path_type=Path), metavar="[DIR]")
@click.argument("trial", required=False)
@click.option(
    "--unpack",
    "target",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Unpack the trial's work directory into this new or empty folder.",
)
def command(source: Path | None, trial: str | None, target: Path | None) -> None:
    """Read the run in DIR: a run folder, a folder of shards or a downloaded zip. Default: the latest run.

    TRIAL is a trial's id, the start of its id, or its scenario's id. Given alone, it is of the latest run.
    """
    if source and not trial and _is_trial(source):
        trial, source = source.name, None
    if source is None:
        source = _latest()
    if target and not trial:
        raise UsageError("--unpack needs a TRIAL; `dynobox show DIR` lists the ones that failed")
    if target and target.exists() and any(target.iterdir()):
        raise UsageError(f"--unpack {target} is not empty; name a new folder")
    with opened(source, evidence=bool(trial)) as folder:
        outcome = read_outcome(folder)
        if not trial:
            # The evidence may not be here, and a trial's id leads to it where it is.
            brief = replace(outcome, results=[replace(each, evidence=None) for each in outcome.results])
            Terminal(Screen(sys.stdout), source, "normal", ids=True).end(brief)
            click.echo(inert(f"One trial in full: dynobox show {shlex.quote(str(source))} TRIAL"))
            return
        result = one_trial(outcome, trial)
        kept = KeptEvidence(folder).of(result)
        absent = f"{source} holds no evidence of {result.trial}; {why_no_evidence(result)}"
        if not target:
            where = source / kept.relative_to(folder) if kept else source
            for line in trial_text(result, outcome.plan, kept, where):
                click.echo(inert(line))
            if not kept:
                click.echo(inert(f"\n{absent}"))
        elif kept:
            _unpack(kept, target)
        else:
            raise DynoboxError(absent)


def _is_trial(word: Path) -> bool:
    """A mistyped path or zip is still reported as one."""
    bare = len(word.parts) == 1 and word.suffix != ".zip"
    return bare and not word.exists() and bool(runs_by_age())


def _latest() -> Path:
    if not (runs := runs_by_age()):
        raise DynoboxError(f"there is no run in {RUNS}; name its folder or zip: dynobox show DIR")
    click.echo(inert(f"The latest run is {runs[-1]}"))
    return runs[-1]


def _unpack(kept: Path, target: Path) -> None:
    listing = kept / LEFT_OUT
    left_out = listing.read_text(encoding="utf-8", errors="replace").splitlines() if listing.exists() else []
    target.mkdir(parents=True, exist_ok=True)
    if (kept / SNAPSHOT).exists():
        try:
            left_out += unpack(kept / SNAPSHOT, target)
        except tarfile.TarError as error:
            raise DynoboxError(f"the snapshot is damaged, so {target} is incomplete: {error}") from None
        click.echo(inert(f"Unpacked the work directory into {target}"))
    else:
        click.echo("Nothing to unpack: the work directory was empty, or was not kept")
    for line in left_out:
        click.echo(f"left out: {one_line(line, 1000)}")
