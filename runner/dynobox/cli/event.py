"""`--event`"""

import os

import click

from dynobox.records.ci_events import EVENTS, event_in
from dynobox.records.errors import UsageError
from dynobox.records.plan import Filters
from dynobox.records.source import unknown_name


def _known(_ctx: click.Context, _param: click.Parameter, name: str | None) -> str | None:
    if name is not None and name not in EVENTS:
        raise UsageError(f"--event: {unknown_name('event', name, EVENTS)}")
    return name


event_option = click.option(
    "--event",
    callback=_known,
    metavar="NAME",
    help="What started this run, for tiers with `events`. Default: what GitHub or GitLab says.",
)


def event_of(flagged: str | None, filters: Filters) -> str | None:
    return flagged or event_in(os.environ, tiers_named=bool(filters.tiers))
