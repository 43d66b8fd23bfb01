"""`--failed` and `--watch`. What they need is imported only when they are used."""

import signal
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

import click
from click.core import ParameterSource

from dynobox.cli.options import Decorator
from dynobox.cli.out import void
from dynobox.engine.planning import Project
from dynobox.frozen import frozen
from dynobox.records.errors import UsageError
from dynobox.records.plan import Filters

LOOP_OPTIONS: tuple[Decorator, ...] = (
    click.option(
        "--failed",
        is_flag=False,
        flag_value="",
        metavar="[DIR]",
        help="Only the cells that failed or were not judged in the run in DIR, or in the latest.",
    ),
    click.option("--watch", is_flag=True, help="Keep running the scenarios that each saved file affects."),
    click.option("--paid", is_flag=True, help="With --watch: also run the trials that may ask a live model."),
    click.option("--round", "round_file", type=click.Path(path_type=Path), hidden=True),
)
_FOR_WHOLE_RUNS = ("plan_file", "shard", "resume", "changed", "baseline", "save_run")


@frozen
class Loop:
    failed: str | None
    watch: bool
    paid: bool
    round_file: Path | None  # this process is one round of a watch

    @classmethod
    def taken_from(cls, flags: dict[str, Any]) -> Self:
        return cls(**{each.name: flags.pop(each.name) for each in fields(cls)})

    def start(
        self,
        path: Path | None,
        filters: Filters,
        out: Path | None,
        name: str,
        config: Path | None,
        *,
        check: bool,
    ) -> Project | None:
        """Gives what `--failed` chooses. With `--watch` it does not return."""
        if mistake := self._mistake():
            void(out)
            raise UsageError(mistake)
        if self.failed is not None:
            from dynobox.cli.failed import failed_project

            return failed_project(self.failed, path, filters, out, name, config, check=check)
        if self.round_file:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        elif self.watch:
            from dynobox.cli.watch.session import watch

            watch(path or Path(), out)
        return None

    def narrowed(self, project: Project, config: Path | None) -> Project:
        if not self.round_file:
            return project
        from dynobox.cli.watch.round import round_project

        return round_project(project, self.round_file, config, paid=self.paid)

    def _mistake(self) -> str | None:
        if self.failed is not None:
            flag, barred = (
                "--failed",
                {*_FOR_WHOLE_RUNS, "watch", "paid", "event", "permission_mode", "exact"},
            )
        elif self.watch:
            flag, barred = "--watch", set(_FOR_WHOLE_RUNS)
        else:
            return "--paid goes with --watch; any other run includes its paid trials" if self.paid else None
        ctx = click.get_current_context()
        typed = {each for each in barred if ctx.get_parameter_source(each) is ParameterSource.COMMANDLINE}
        clashes = (each.opts[0] for each in ctx.command.params if each.name in typed)
        return next((f"{flag} cannot be combined with {each}" for each in clashes), None)
