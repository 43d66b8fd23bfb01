"""`dynobox plan`"""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import click

from dynobox.analysis.forecast import Forecast, forecast
from dynobox.analysis.runs import earlier_results
from dynobox.cli.changed import changed_option, estimated
from dynobox.cli.event import event_of, event_option
from dynobox.cli.options import config_option, filter_options, name_option, paths_argument
from dynobox.cli.out import plan_file, writes_to
from dynobox.engine.planning import prepare
from dynobox.plan.limits import MAX_SHARDS
from dynobox.plan.shards import timings_of
from dynobox.records.errors import ExitCode
from dynobox.records.money import dollars
from dynobox.records.plan import Filters, Plan
from dynobox.report.changes import change_lines
from dynobox.report.explain import located, place
from dynobox.store.folder import PLAN
from dynobox.store.plans import discard_plan, write_plan
from dynobox.text import counted, duration, inert


@click.command(cls=writes_to(plan_file, PLAN))
@paths_argument
@filter_options
@event_option
@changed_option
@click.option("--shards", type=click.IntRange(1, MAX_SHARDS), default=1, show_default=True, help="CI jobs.")
@click.option("--widen", is_flag=True, help="Add shards if the tiers need more kinds of runner.")
@click.option("--timings", type=click.Path(path_type=Path), help="Earlier run folders, to balance by time.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=PLAN, show_default=True)
@click.option(
    "--check", is_flag=True, help="Plan the scenarios of `dynobox check` in place of the written ones."
)
@name_option
@config_option
def command(
    path: Path | None,
    filters: Filters,
    event: str | None,
    changed: str | None,
    shards: int,
    widen: bool,
    timings: Path | None,
    out: Path,
    check: bool,
    name: str,
    config: Path | None,
) -> None:
    """List every trial under PATH, divide them among shards, and write the plan."""
    discard_plan(out)
    earlier = list(earlier_results(timings)) if timings else []
    project = prepare(
        path or Path(),
        filters,
        name=name,
        config=config,
        event=event_of(event, filters),
        shards=shards,
        timings=timings_of(earlier),
        widen=widen,
        check=check,
        changed=changed,
    )
    plan = estimated(project, earlier).plan
    out.parent.mkdir(parents=True, exist_ok=True)
    write_plan(plan, out)
    click.echo(inert("\n".join(_description(plan, out, forecast(plan, earlier)))))
    for kind, found in (("warning", plan.warnings), ("error", plan.problems)):
        for each in found:
            click.echo(inert(f"{place(located(each.source, plan))}: {kind}: {each.message}"), err=True)
    empty = not plan.trials and not any(tier.not_run for tier in plan.tiers)
    if empty and not plan.problems:
        click.echo("error: no scenario matched", err=True)
    click.get_current_context().exit(ExitCode.FAILED if plan.problems or empty else ExitCode.PASSED)


def _expected(cost: Forecast) -> str:
    if not cost.known:
        return "; cost unknown, with no earlier run in --timings"
    rest = f", and unknown for {counted(cost.unknown, 'trial')}" if cost.unknown else ""
    return f"; expected cost {dollars(cost.usd)}{rest}"


def _description(plan: Plan, out: Path, costs: Mapping[str, Forecast]) -> list[str]:
    lines = [
        f"Plan {plan.id}: {counted(len(plan.trials), 'trial')} in {counted(plan.shards, 'shard')}, in {out}"
    ]
    due = [trial for trial in plan.trials if not trial.unaffected]
    by_tier = Counter(trial.cell.tier for trial in due)
    spared = Counter(trial.cell.tier for trial in plan.trials if trial.unaffected)
    for tier in plan.tiers:
        what = f"not run: {tier.not_run}" if tier.not_run else counted(by_tier[tier.name], "trial")
        what += f", and {spared[tier.name]:,} unaffected" if spared[tier.name] else ""
        cost = _expected(costs[tier.name]) if tier.name in costs else ""
        budget = f"; budget {dollars(tier.budget_usd)}" if tier.budget_usd else ""
        lines.append(f"  tier {tier.name}: {what}{cost}{budget}")
    by_shard = Counter(trial.shard for trial in due)
    for number, shard in enumerate(plan.layout, 1):
        time = f", {duration(shard.expected_ms)} of trial time" if shard.expected_ms else ""
        runner = f", on {' '.join(shard.runs_on)}" if shard.runs_on else ""
        lines.append(f"  shard {number}: {counted(by_shard[number], 'trial')}{time}{runner}")
    return lines + change_lines(plan, plan.trials)
