"""The command group, and the one place where expected errors become exit codes."""

import os
from typing import Any

import click

from dynobox import __version__
from dynobox.cli.loading import loaded
from dynobox.cli.process import Signalled
from dynobox.records.errors import ANY_FAULT, DynoboxError, ExitCode, blamed_on_extension
from dynobox.records.source import unknown_name
from dynobox.redaction.secrets import Secrets
from dynobox.text import inert

# Each is a module with a `command`, imported only when it is called.
COMMANDS = (
    "check",
    "init",
    "run",
    "plan",
    "gate",
    "record",
    "discover",
    "validate",
    "doctor",
    "schema",
    "install",
    "clean",
    "show",
    "judge",
    "audit",
    "prove",
    "bisect",
    "compare",
    "dashboard",
    "login",
    "whoami",
    "logout",
    "telemetry",
    "trace",
    "action",
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            ctx.fail(unknown_name("command", cmd_name, COMMANDS))
        module = "dynobox.action" if cmd_name == "action" else f"dynobox.cli.{cmd_name}"
        command: click.Command = loaded(module).command
        command.name = cmd_name
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ANY_FAULT as error:
            blamed = blamed_on_extension(error)
            if not blamed and not isinstance(error, DynoboxError | OSError):
                raise
            said = Secrets.among(os.environ.items()).text(blamed or str(error))
            click.echo(f"error: {inert(said)}", err=True)
            ctx.exit(error.exit_code if isinstance(error, DynoboxError) else ExitCode.FAILED)
        except KeyboardInterrupt as stop:
            ctx.exit(stop.exit_code if isinstance(stop, Signalled) else 130)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, "-V", "--version", message="dynobox %(version)s")
def cli() -> None:
    """CI for coding agents: run scenarios through real agent CLIs and judge the evidence."""
