"""`dynobox gate`"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from dynobox import __version__
from dynobox.cli.baseline import check_baseline
from dynobox.cli.options import baseline_option, names
from dynobox.cli.out import merged_folder, writes_to
from dynobox.cli.outcome import publish
from dynobox.cli.save_run import save_run_option, saver
from dynobox.engine.checkout import read_checkout
from dynobox.gate.checkouts import mixed_changes, of_no_commit, of_the_plans_changes, warned
from dynobox.gate.verdict import gate
from dynobox.records.errors import DynoboxError
from dynobox.records.plan import Plan
from dynobox.records.results import Outcome, TrialResult
from dynobox.records.status import Verdict
from dynobox.report.base import Format
from dynobox.store.attempts import find_attempts, find_plan
from dynobox.store.plans import read_plan

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command(cls=writes_to(merged_folder))
@click.argument("dirs", nargs=-1, type=_FOLDER, metavar="DIR…")
@click.option(
    "--plan",
    "plan_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="From `dynobox plan`. Default: the plan that the folders share.",
)
@click.option("--out", type=_FOLDER, help="The merged run folder.")
@names("--tier", "tiers", "Gate only these tiers.")
@click.option("--reporter", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--quiet", is_flag=True, help="Print only failures and the verdict.")
@baseline_option
@save_run_option
def command(
    dirs: tuple[Path, ...],
    plan_file: Path | None,
    out: Path | None,
    tiers: tuple[str, ...],
    reporter: Format,
    quiet: bool,
    baseline: Sequence[TrialResult] | None,
    save_run: bool,
) -> None:
    """Merge the run folders under each DIR, gate them and report."""
    if not (dirs or plan_file):
        raise click.UsageError("Missing argument 'DIR…'.")
    folder = click.get_current_context().with_resource(merged_folder(out))
    save = saver(reporter) if save_run else None
    attempts = find_attempts(dirs)
    try:
        plan = read_plan(plan_file) if plan_file else find_plan(dirs)
    except DynoboxError as error:
        reason = f"there is no plan to gate against, so check the plan job: {error}"
        outcome = Outcome(Plan("", __version__, ".", (), ()), (), Verdict.FAILED, {}, (reason,))
    else:
        # A plan that was found among the folders is only one shard's, with that job's changes.
        current, reasons = of_the_plans_changes(plan, attempts) if plan_file else (attempts, [])
        plan = warned(plan, [*mixed_changes(plan, current), *of_no_commit(plan, current), *_behind(plan)])
        check_baseline(baseline, plan)
        outcome = gate(plan, current, tiers=tiers, baseline=baseline)
        if not attempts and not all(each.unaffected for each in outcome.results or plan.trials):
            where = f"are in {', '.join(map(str, dirs))}" if dirs else "were given"
            reasons.append(f"no results {where}; check the jobs that run the trials")
        if reasons:
            outcome = replace(outcome, verdict=Verdict.FAILED, reasons=(*outcome.reasons, *reasons))
    publish(replace(outcome, command="gate"), attempts, folder, reporter, quiet=quiet, save=save)


def _behind(plan: Plan) -> list[str]:
    """Only a warning: a run may be gated anywhere, and long after."""
    planned = plan.checkout
    if planned and (here := read_checkout(Path())[0]) and here.tree != planned.tree:
        return [
            f"this verdict is of commit {planned.commit[:12]}, and the checkout here is {here.commit[:12]}"
        ]
    return []
