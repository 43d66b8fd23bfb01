"""`dynobox action STEP`: the steps of action.yml. They run the commands as a user would."""

import os

import click

from dynobox.action.job import Job
from dynobox.action.notes import annotate
from dynobox.cli.loading import loaded
from dynobox.records.errors import DynoboxError, UsageError

# Each step is a process of its own, and imports only what it needs.
STEPS = {
    "begin": "transfer:begin",
    "recall": "recall:recall",
    "base": "base:fetch_base",
    "clis": "clis:name_cache",
    "fetch": "clis:fetch",
    "equip": "machine:equip",
    "rerun": "rerun:take_over",
    "perform": "perform:perform",
    "remember": "remember:remember",
    "finish": "transfer:finish",
    "teardown": "teardown:finish_teardown",
    "comment": "transfer:comment",
}


@click.command("action", hidden=True)
@click.argument("step", type=click.Choice(list(STEPS)))
@click.pass_context
def command(ctx: click.Context, step: str) -> None:
    """Run as a step of a GitHub Actions job."""
    for variable in ("GITHUB_OUTPUT", "RUNNER_TEMP"):
        if not os.environ.get(variable):
            raise UsageError(f"{variable} is not set: outside GitHub Actions, use `dynobox run`")
    module, function = STEPS[step].split(":")
    try:
        code = getattr(loaded(f"dynobox.action.{module}"), function)(Job(os.environ))
    except (DynoboxError, click.ClickException) as error:
        # No reporter saw this, and a red check should explain itself without its log.
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        annotate("error", message)
        code = error.exit_code
    ctx.exit(code)
