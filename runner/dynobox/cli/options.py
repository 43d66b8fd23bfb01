"""Flags that several commands share."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

import click

from dynobox.cli.baseline import read_baseline
from dynobox.records.plan import Filters, PermissionMode
from dynobox.suite.paths import gathered

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _gather(ctx: click.Context, _param: click.Parameter, written: tuple[Path, ...]) -> tuple[str, ...]:
    ctx.params["path"], paths = gathered(written)
    return paths


path_argument = click.argument("path", required=False, type=click.Path(path_type=Path))
# Gives `path`, and the `paths` of the filters.
paths_argument = click.argument(
    "paths", nargs=-1, type=click.Path(path_type=Path), callback=_gather, metavar="[PATH]..."
)
name_option = click.option("--name", default="", help="Tells this run from others of the same suite.")
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1, 256), help="Trials at once. Default: one for each core."
)
baseline_option = click.option(
    "--baseline",
    type=click.Path(path_type=Path),
    callback=lambda _ctx, _param, folder: read_baseline(folder) if folder else None,
    metavar="DIR",
    help="An earlier run, for gates with noRegression.",
)
config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A dyno.config.json with folders to ignore.",
)


def _split(_ctx: click.Context, _param: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    parts = tuple(part.strip() for value in values for part in value.split(","))
    if "" in parts:
        raise click.BadParameter("a name is empty")
    return parts


def names(flag: str, dest: str, about: str) -> Decorator:
    """A flag that repeats or takes commas."""
    return click.option(flag, dest, multiple=True, callback=_split, metavar="NAME,…", help=about)


_FILTERS: tuple[Decorator, ...] = (
    names("--tier", "tiers", "Only these tiers."),
    names("--scenario", "scenarios", "Only scenarios whose id or name matches one of these globs."),
    names("--tag", "tags", "Only scenarios that have one of these tags."),
    names(
        "--harness", "harnesses", "Use these harnesses, each NAME or NAME@VERSION, in place of the suite's."
    ),
    names("--model", "models", "One model for all harnesses, or one for each, paired by position."),
    names("--variant", "variants", "Use these variants in place of each tier's."),
    names("--backend", "backends", "Use these backends in place of each tier's."),
    click.option("--iterations", type=click.IntRange(min=1), help="Trials for each cell."),
    click.option("--permission-mode", type=click.Choice(get_args(PermissionMode)), help="For every harness."),
    click.option(
        "--exact",
        is_flag=True,
        help="Only the cell that the flags name, judged without its tier's thresholds or expectFail.",
    ),
)


def filter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the flags that choose trials, and passes them on as one `filters` argument."""

    @functools.wraps(command)
    def with_filters(**flags: Any) -> Any:
        chosen = {field.name: flags.pop(field.name) for field in fields(Filters) if field.name in flags}
        return command(filters=Filters(**chosen), **flags)

    return with_options(with_filters, _FILTERS)


def with_options(command: Callable[..., Any], options: Sequence[Callable[..., Any]]) -> Callable[..., Any]:
    """Its help lists them in this order."""
    for option in reversed(options):
        command = option(command)
    return command
