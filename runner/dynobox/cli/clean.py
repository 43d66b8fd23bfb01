"""`dynobox clean`"""

import os
from collections.abc import Iterator

import click

from dynobox.agent_clis.install import loans_folder
from dynobox.backends.containers.daemon import VARIABLES, Daemon, DaemonError, remove_abandoned
from dynobox.engine.duties import finish_duties
from dynobox.engine.scratch import clean, in_use, sweep
from dynobox.records.errors import DynoboxError
from dynobox.text import inert
from dynobox.trial.duties import current_project


@click.command()
@click.option(
    "--forget", is_flag=True, help="Name unfinished stop and teardown commands, and drop them unrun."
)
def command(forget: bool) -> None:
    """Finish the teardown of stopped or killed runs, and remove what they left.

    Scratch older than three days goes too. Runs that live, and other projects' teardown, are left alone.
    """
    faults: list[str] = []
    removed: list[object] = [*_containers(faults)]  # first, since they may be at work in the scratch
    endings = []
    for ending in finish_duties(forget=forget):
        endings.append(ending)
        if not ending.failed:
            click.echo(inert(ending.text))
    faults += (each.text for each in endings if each.failed)
    if any(each.kept for each in endings):
        faults.append("run `dynobox clean` to try again, or `dynobox clean --forget` to give up")
    removed += clean(current_project())
    if (loans := loans_folder(os.environ)).is_dir():
        removed += sweep(loans, killed=True)
    if removed or not endings:
        click.echo(inert("\n".join(f"removed {each}" for each in removed)) or "nothing to remove")
    if faults:
        raise DynoboxError("\n".join(faults))


def _containers(faults: list[str]) -> Iterator[str]:
    for name in VARIABLES:
        daemon = Daemon(name, os.environ)
        try:
            daemon.version()
        except DaemonError:
            continue  # most machines have no engine; `doctor` says why one does not answer
        try:
            yield from remove_abandoned(daemon, in_use)
        except DaemonError as error:
            faults.append(str(error))
