"""`--out`: a command has it to itself, and voids what it held before anything can go wrong."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import click

from dynobox.engine.latest import new_run_folder
from dynobox.records.errors import DynoboxError, UsageError
from dynobox.store.attempts import holds_a_run
from dynobox.store.folder import RunFolder
from dynobox.store.lock import locked
from dynobox.store.plans import discard_plan

Opener = Callable[[Path], AbstractContextManager[object]]


@contextmanager
def run_folder(out: Path | None, *, named: bool = True) -> Iterator[RunFolder]:
    """One that the user has not `named` keeps its reports until the run begins."""
    folder = RunFolder(out or new_run_folder())
    with locked(folder.path):
        if named:
            folder.supersede()
        yield folder


def void(out: Path | None) -> None:
    """For a run that may end before it takes its folder."""
    if out:
        with run_folder(out):
            pass


@contextmanager
def merged_folder(out: Path | None) -> Iterator[RunFolder]:
    folder = RunFolder(out or new_run_folder())
    with locked(folder.path):
        if holds_a_run(folder.path):
            raise UsageError(
                f"--out {out} holds the results of a run, which would be lost; name another folder"
            )
        folder.supersede()
        yield folder


@contextmanager
def plan_file(out: Path) -> Iterator[None]:
    discard_plan(out)
    yield


def writes_to(opener: Opener, default: str | None = None) -> type[click.Command]:
    """A command that voids its `--out` also when a wrong flag keeps it from starting."""

    class Writer(click.Command):
        def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
            try:
                return super().parse_args(ctx, list(args))
            except (click.ClickException, DynoboxError):
                ctx.resilient_parsing = ctx.ignore_unknown_options = True
                out = self.make_parser(ctx).parse_args(args)[0].get("out", default)
                if isinstance(out, str) and Path(out).exists():
                    with suppress(DynoboxError), opener(Path(out)):
                        pass
                raise

    return Writer
