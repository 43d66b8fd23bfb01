"""`--save-run`"""

import os
from collections.abc import Callable

import click

from dynobox.records.results import Outcome
from dynobox.redaction.secrets import Secrets
from dynobox.report.base import Format
from dynobox.text import inert

Save = Callable[[Outcome, Secrets], None]

save_run_option = click.option(
    "--save-run", is_flag=True, help="Post a summary to DYNOBOX_API_URL or DYNOBOX_UPLOAD_URL."
)


def saver(reporter: Format) -> Save:
    """Settles the address and checks the token now, so that a mistake shows before the work."""
    from dynobox.dashboard.upload import destination

    uploader = destination(os.environ, lambda text: click.echo(f"warning: {inert(text)}", err=True))

    def save(outcome: Outcome, secrets: Secrets) -> None:
        if saved := uploader.save(outcome, secrets):
            click.echo(saved, err=reporter == "json")

    return save
