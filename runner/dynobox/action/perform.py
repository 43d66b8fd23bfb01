"""The step that plans, runs or gates."""

import shutil
from contextlib import suppress
from pathlib import Path

import click

from dynobox.action.attempts import ONLY_THIS_ATTEMPT, restore_attempts
from dynobox.action.base import changed_flag
from dynobox.action.inputs import plan_arguments, run_arguments
from dynobox.action.job import Job
from dynobox.action.notes import note
from dynobox.action.outputs import due_trials, matrix, result_outputs
from dynobox.cli.loading import loaded
from dynobox.gate.regression import Unread
from dynobox.records.errors import DynoboxError, UsageError
from dynobox.records.status import Verdict
from dynobox.store.attempts import find_attempts
from dynobox.store.folder import GATE, PLAN, RESULTS
from dynobox.store.plans import read_plan


def _exit_code(job: Job, name: str, arguments: list[str]) -> int:
    command: click.Command = loaded(f"dynobox.cli.{name}").command
    try:
        with command.make_context(name, arguments) as ctx:
            if job.inputs.auto_baseline and not job.recalled.exists():
                ctx.params["baseline"] = Unread()
            command.invoke(ctx)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    return 0


def _plan(job: Job) -> int:
    file = job.folder / f"plan-{job.attempt}.json"
    code = _exit_code(
        job, "plan", [f"--timings={job.timings}", *changed_flag(job), *plan_arguments(job.inputs, file)]
    )
    plan = read_plan(file)
    if code:
        causes = [f"{each.source.file}: {each.message}" for each in plan.problems]
        raise DynoboxError("the plan cannot pass: " + ("; ".join(causes) or "no scenario matched"))
    job.output({"matrix": matrix(plan), "trials": str(len(due_trials(plan))), "verdict": Verdict.PASSED})
    return 0


def _given_plan(job: Job) -> Path:
    """The plan says whether it is a check. A later job that says so too must not pass on anything else."""
    file = job.newest_plan()
    if job.inputs.checks and not read_plan(file).request.check:
        raise UsageError("this job has `check: true`, and the plan job has not: give it there too")
    return file


def _found_baseline(job: Job) -> list[str]:
    found = job.inputs.auto_baseline and job.found_baseline.exists()
    return [f"--baseline={job.found_baseline}"] if found else []


def _run(job: Job) -> int:
    shard = job.inputs.shard
    part = [f"--plan={_given_plan(job)}", f"--shard={shard}"] if shard else []
    if (job.folder / PLAN).exists():  # its plan knows what has changed
        part.append("--resume")
    else:
        part += changed_flag(job)
    if job.earlier.exists() and not shard:  # a shard's gate sees every attempt
        part.append(f"--replaces={job.earlier}")
    name = "check" if job.inputs.checks else "run"
    return _exit_code(
        job,
        name,
        [*part, f"--attempt={job.attempt}", *_found_baseline(job), *run_arguments(job.inputs, job.folder)],
    )


def _gate(job: Job) -> int:
    file, results = _given_plan(job), job.results
    results.mkdir(exist_ok=True)  # no shard may have reported
    plan = None
    with suppress(DynoboxError):  # the gate meets the same fault, and reports it
        plan = read_plan(file)
    if plan and job.attempt != "1" and due_trials(plan):
        restore_attempts(job, results, plan.id)
        if all(each.number >= int(job.attempt) for each in find_attempts([results])):
            note(job, ONLY_THIS_ATTEMPT, "warning")
    flags = [
        *job.inputs.filters(),
        *job.inputs.baseline(),
        *_found_baseline(job),
        *job.inputs.switches("save-run"),
    ]
    code = _exit_code(job, "gate", [f"--plan={file}", f"--out={job.folder}", *flags, str(results)])
    if not plan or any(trial.unaffected for trial in plan.trials):
        return code  # its few timings would hide the whole set that the default branch has cached
    with suppress(OSError):  # timings only balance shards
        shutil.rmtree(job.timings, ignore_errors=True)
        for number, each in enumerate(sorted(results.rglob(RESULTS))):
            (job.timings / str(number)).mkdir(parents=True)
            shutil.copyfile(each, job.timings / str(number) / RESULTS)
        if job.timings.exists():
            job.output({"timed": "true"})
    return code


def perform(job: Job) -> int:
    # Written first and replaced at the end, so that a killed runner still reports a verdict.
    job.output({"verdict": Verdict.FAILED})
    if job.inputs.command == "plan":
        return _plan(job)
    code = None
    try:
        code = _gate(job) if job.inputs.command == "gate" else _run(job)
    finally:
        job.output(result_outputs(job.folder, succeeded=code == 0))
    if code == 0 and not (job.folder / GATE).exists():
        raise DynoboxError("the run ended without a verdict")
    return code
