"""`dynobox judge`"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from dynobox.analysis.judge import as_partial, doubts, rejudge
from dynobox.analysis.runs import damage_in, read_run
from dynobox.cli.baseline import check_baseline
from dynobox.cli.options import baseline_option, config_option, paths_argument
from dynobox.cli.out import merged_folder, writes_to
from dynobox.cli.outcome import publish
from dynobox.engine.planning import prepare
from dynobox.gate.checkouts import warned
from dynobox.gate.rules import few
from dynobox.gate.verdict import gate
from dynobox.records.errors import UsageError
from dynobox.records.results import Attempt, TrialResult
from dynobox.records.status import Verdict
from dynobox.report.base import Format
from dynobox.store.attempts import starts_in
from dynobox.store.zips import opened


@click.command(cls=writes_to(merged_folder))
@click.argument("folder", type=click.Path(path_type=Path), metavar="DIR")
@paths_argument
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="The folder for the new reports."
)
@click.option("--reporter", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--quiet", is_flag=True, help="Print only failures and the verdict.")
@baseline_option
@config_option
def command(
    folder: Path,
    path: Path | None,
    paths: tuple[str, ...],
    out: Path | None,
    reporter: Format,
    quiet: bool,
    baseline: Sequence[TrialResult] | None,
    config: Path | None,
) -> None:
    """Judge the evidence that the run in DIR kept by the assertions now under PATH. No agent runs."""
    if out and out.resolve() == folder.resolve():
        raise UsageError("--out must be another folder than the run that is judged")
    hold = click.get_current_context().with_resource
    merged = hold(merged_folder(out)) if out else None
    with opened(folder) as run:
        saved, earlier = read_run(run)
        request = saved.request
        where = path or Path(saved.root, request.path)
        filters = replace(request.filters, paths=paths) if path else request.filters
        project = prepare(
            where, filters, name=saved.name, config=config, event=request.event, check=request.check
        )
        check_baseline(baseline, project.plan)
        project = as_partial(project, saved)
        results = list(rejudge(project, saved, earlier, run))
        if saved.shards > 1 and len(earlier) < len(saved.trials):
            click.echo(
                f"This is one of {saved.shards} shards, so the trials of the others count as missing. "
                "For the gate's verdict, judge a folder that holds them all.",
                err=True,
            )
        plan = warned(replace(project.plan, checkout=saved.checkout), doubts(saved, project.plan))
        attempt = Attempt(plan.id, None, 1, results, folder=str(run), planned_on=plan.checkout)
        outcome = gate(plan, [attempt], baseline=baseline)
        outcome = replace(outcome, started=starts_in(run, saved.id), command="judge")
        if damage := damage_in(run):
            outcome = replace(outcome, verdict=Verdict.FAILED, reasons=(*outcome.reasons, *few(damage)))
        merged = merged or hold(merged_folder(None))
        with project.redacting_errors():
            publish(outcome, [attempt], merged, reporter, project.parts.reporters, quiet=quiet)
