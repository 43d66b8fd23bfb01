"""`dynobox compare`"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from dynobox.analysis.runs import read_run
from dynobox.cli.options import names
from dynobox.cli.tables import echo_table
from dynobox.gate.comparison import Incomparable, against_controls, compare
from dynobox.records.errors import DynoboxError, UsageError
from dynobox.records.results import TrialResult, stopped_tiers
from dynobox.records.source import unknown_name
from dynobox.report.comparisons import rows
from dynobox.report.stops import LABEL
from dynobox.text import counted, inert

Results = Sequence[TrialResult]
Sides = tuple[str, str, Results, Results]


@click.command()
@click.argument("first", type=click.Path(path_type=Path), metavar="DIR")
@click.argument("second", type=click.Path(path_type=Path), required=False, metavar="[DIR]")
@names("--variant", "variants", "Of one run, the two variants. Default: each against the baseline.")
@names("--tier", "tiers", "Only these tiers.")
def command(first: Path, second: Path | None, variants: tuple[str, ...], tiers: tuple[str, ...]) -> None:
    """Compare two runs, or the variants of one, claim by claim."""
    results = _of_tiers(first, tiers)
    if second and variants:
        raise UsageError("give two runs or --variant, not both")
    pairs = (
        [(str(first), str(second), results, _of_tiers(second, tiers))]
        if second
        else _variants(results, variants)
    )
    stopped_a = stopped_tiers(results)
    for name_a, name_b, a, b in pairs:
        try:
            found = compare(a, b)
        except Incomparable as error:
            raise DynoboxError(f"cannot compare {name_b} with {name_a}: {error}") from None
        click.echo(
            inert(f"B ({name_b}) against A ({name_a}). What differs: {found.varied or 'no condition'}")
        )
        echo_table(("", "A", "B", "B less A", "B is"), rows(found))
        stopped_b = stopped_tiers(b) if second else stopped_a
        for side, stopped, used in (("A", stopped_a, found.a), ("B", stopped_b, found.b)):
            for tier in sorted(stopped & {each.cell.tier for each in used}):
                click.echo(inert(f"In {side}, the tier '{tier}' {LABEL}, so its rates are no fair sample."))
        if found.unmatched:
            click.echo(
                f"Left out: {counted(found.unmatched, 'trial')} with no counterpart on the other side.\n"
            )


def _of_tiers(folder: Path, tiers: Sequence[str]) -> Results:
    plan, results = read_run(folder)
    known = [tier.name for tier in plan.tiers]
    for name in (each for each in tiers if each not in known):
        raise UsageError(f"{folder}: {unknown_name('tier', name, known)}")
    return [result for result in results if not tiers or result.cell.tier in tiers]


def _variants(results: Results, chosen: Sequence[str]) -> Iterator[Sides]:
    known = list(dict.fromkeys(result.cell.variant for result in results if result.cell.variant))
    for name in (each for each in chosen if each not in known):
        raise UsageError(unknown_name("variant", name, known))
    if not chosen and any(result.cell.baseline for result in results):
        for tier in dict.fromkeys(result.cell.tier for result in results):
            for control, name, a, b in against_controls(each for each in results if each.cell.tier == tier):
                yield f"{control} in {tier}", f"{name} in {tier}", a, b
        return
    if len(set(chosen or known)) != 2:
        raise UsageError(
            f"name two variants with --variant A,B, or a second run; this run has {known or 'none'}"
        )
    first, second = dict.fromkeys(chosen or known)
    a, b = ([each for each in results if each.cell.variant == name] for name in (first, second))
    yield first, second, a, b
