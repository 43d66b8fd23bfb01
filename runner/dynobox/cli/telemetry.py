"""`dynobox telemetry`, for the CI steps that turn off that of the npm tool."""

import click


@click.command()
@click.argument("action", required=False, type=click.Choice(["status", "enable", "disable"]))
def command(action: str | None) -> None:
    """Say that dynobox has no telemetry."""
    rest = f", so there is nothing to {action}" if action in ("enable", "disable") else ""
    click.echo(f"dynobox has no telemetry{rest}.")
