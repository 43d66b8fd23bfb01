"""`dynobox install`."""

import os
from pathlib import Path

import click

from dynobox.agent_clis.install import install
from dynobox.engine.extensions import parts_for
from dynobox.harnesses.registry import HARNESSES
from dynobox.records.pins import Pin
from dynobox.records.protocols import Harness
from dynobox.text import inert


@click.command("install")
@click.argument("wanted", nargs=-1, metavar="[HARNESS[@VERSION]]...")
def command(wanted: tuple[str, ...]) -> None:
    """Install agent CLIs from npm into dynobox's cache.

    Without a HARNESS, installs all of them. VERSION is a full version or `latest`; the default is the one
    that this dynobox was tested with.
    """
    specs = wanted or tuple(name for name, harness in HARNESSES.items() if harness.package)
    for harness, version in [_choice(spec) for spec in specs]:
        if harness.executable is None:
            click.echo(f"{harness.id} comes with dynobox")
            continue
        installed = install(
            harness, version, os.environ, lambda line: click.echo(inert(line), err=True), recheck=True
        )
        click.echo(f"{harness.id} {installed.version} {installed.command[0]}")


def _choice(spec: str) -> tuple[Harness, str | None]:
    try:
        name, version = Pin.parse(spec)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    known = HARNESSES if name in HARNESSES else parts_for(Path()).harnesses
    if name not in known:
        raise click.UsageError(f"unknown harness {name!r}; choose from {', '.join(known)}")
    if version and known[name].executable is None:
        raise click.UsageError(f"{spec!r}: {name} comes with dynobox, and has no versions of its own")
    return known[name], version
