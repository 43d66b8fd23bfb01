"""Gives a Linux runner what the job's trials need. Only GitHub's own is changed: it ends with the job."""

import shutil
import subprocess

import click

from dynobox.action.job import Job
from dynobox.action.notes import annotate
from dynobox.action.project import load_project
from dynobox.capture import captured
from dynobox.engine.planning import Project
from dynobox.records.channels import EXECUTIONS
from dynobox.records.errors import DynoboxError
from dynobox.records.plan import Cell
from dynobox.suite.cell import for_cell
from dynobox.trial.runtime import CellWork

RESTRICTION = "kernel.apparmor_restrict_unprivileged_userns"
COMMAND_SECONDS = 180
_APT = ("apt-get", "-q", "-o", "DPkg::Lock::Timeout=60")  # a new runner may still be updating itself


def equip(job: Job) -> int:
    try:
        project = load_project(job)
    except (DynoboxError, click.ClickException):
        return 0  # the run meets the same fault, and reports it
    shard = job.inputs.shard
    cells = {each.cell for each in project.plan.trials if not each.skip and shard in (None, each.shard)}
    if sandboxed := sorted({cell.harness or "" for cell in cells if _sandboxed(project, cell)}):
        _allow_namespaces(job, " and ".join(sandboxed))
    if not shutil.which("strace") and any(_traced(project, cell) for cell in cells):
        _install_strace(job)
    return 0


def _sandboxed(project: Project, cell: Cell) -> bool:
    """Scripted trials count too: a fixture or set-up may turn the sandbox on."""
    harness = project.harnesses.get(cell.harness or "")
    return bool(harness and harness.needs_user_namespaces) and cell.permission_mode != "dangerous"


def _traced(project: Project, cell: Cell) -> bool:
    if project.backends[cell.backend].contains_trial:
        return False  # its image must have strace
    scenario = for_cell(project.scenario(cell), project.suite.config, cell)
    return EXECUTIONS.name in CellWork.of(scenario, cell).wanted


def _allow_namespaces(job: Job, who: str) -> None:
    if _run("sysctl", "-n", RESTRICTION).stdout.strip() != "1":
        return
    _change(
        job,
        f"This runner denies user namespaces, which the sandbox of {who} needs",
        f"run `sudo sysctl -w {RESTRICTION}=0` on the machine, or give bwrap an AppArmor profile",
        ("sysctl", "-w", f"{RESTRICTION}=0"),
    )


def _install_strace(job: Job) -> None:
    _change(
        job,
        "This runner has no strace, which process.* claims need",
        "install it before this step, as with `sudo apt-get install strace`",
        (*_APT, "update"),
        (*_APT, "install", "-y", "--no-install-recommends", "strace"),
    )


def _change(job: Job, lack: str, remedy: str, *commands: tuple[str, ...]) -> None:
    """Only the last command must succeed: apt's update fails when any one of its sources is down."""
    if job.env.get("RUNNER_ENVIRONMENT") != "github-hosted":
        annotate("warning", f"{lack}. The Action changes only GitHub-hosted runners, so {remedy}")
        return
    sudo = ("sudo", "-n") if shutil.which("sudo") else ()  # a container job is root, and has none
    for command in commands:
        click.echo(f"dynobox: running {' '.join((*sudo, *command))}")
        done = _run(*sudo, *command)
    if done.returncode:
        annotate(
            "warning", f"{lack}, and {command[0]} failed: {done.stderr.strip()[-500:]}. To fix it, {remedy}"
        )


def _run(*argv: str) -> subprocess.CompletedProcess[str]:
    try:
        return captured(argv, timeout=COMMAND_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(argv, 1, "", str(error))
