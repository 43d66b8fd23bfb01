"""What a job takes from other jobs, and what it leaves for them and for people."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from dynobox.action.attempts import keep_attempts
from dynobox.action.job import Job
from dynobox.action.notes import add_to_summary, annotate
from dynobox.report.upload import Upload
from dynobox.store.artifacts import artifact_name, run_artifact, stage
from dynobox.store.folder import SUMMARY


def begin(job: Job) -> int:
    job.inputs.check()
    command, shard = job.inputs.command, job.inputs.shard
    work = Path(tempfile.mkdtemp(prefix="dynobox-run-", dir=job.env["RUNNER_TEMP"]))
    job.inputs.save(work)
    timings = artifact_name("dynobox-timings", job.name) + "."
    outputs = {"work": str(work), "timings-path": str(job.timings), "timings-prefix": timings}
    outputs["timings-key"] = timings + secrets.token_hex(8)  # a cache cannot be replaced; the newest is used
    if shard or command == "gate":
        outputs["plans"] = artifact_name(job.name, "plan") + ".*"
    if command == "gate":
        outputs["results"] = artifact_name(job.name, "results") + ".shard-*"
    if command in ("", "run") and job.attempt != "1" and job.inputs.flag("upload"):
        outputs["earlier"] = run_artifact(job.name, "results", shard, "") + "[0-9]*"
    if command in ("", "gate") and job.inputs.flag("upload"):
        outputs["attempts-path"] = str(job.cached_attempts)
        outputs["attempts-prefix"] = f"{job.cached_attempts.name}."
        outputs["attempts-key"] = f"{job.cached_attempts.name}.{job.attempt}"
    if job.inputs.text("changed"):
        outputs["base"] = "true"
    if command in ("run", "gate"):
        outputs["artifacts"] = Upload.SHARD if shard else Upload.GATE
    else:
        outputs["artifacts"] = Upload.WHOLE if job.inputs.flag("upload") else Upload.NONE
    if command in ("", "run") and job.env.get("RUNNER_OS") == "Linux":
        outputs["equip"] = "true"
    if command in ("", "run") and job.inputs.flag("install"):
        outputs["install"] = "true"
    if job.inputs.flag("comment", "false"):
        outputs["comment"] = "true"
    if job.inputs.auto_baseline or job.inputs.flag("history", "false"):
        outputs["recall"] = "true"
    job.output(outputs)
    return 0


def finish(job: Job) -> int:
    """A step of its own, so that a run that was killed still uploads what it had written."""
    add_to_summary(job)
    staged = stage(job.folder, job.work / "upload")
    if job.inputs.command != "plan":
        job.output({"run-dir": str(staged.get("evidence") or staged.get("results") or "")})
    if not job.inputs.flag("upload"):
        return 0
    for kind, path in staged.items():
        if job.inputs.command == "gate":
            name = artifact_name(job.name, "report" if kind == "results" else kind, *job.check, job.attempt)
        elif job.inputs.command == "plan":
            name = run_artifact(job.name, "plan", None, job.attempt)
        else:
            name = run_artifact(job.name, kind, job.inputs.shard, job.attempt)
        job.output({f"{kind}-name": name, f"{kind}-path": str(path)})
    if job.inputs.command in ("", "gate"):
        with suppress(OSError):  # the uploads come first
            keep_attempts(job, staged.get("results"))
    return 0


def comment(job: Job) -> int:
    from dynobox.report.summary.comment import post_comment

    summary = job.folder / SUMMARY
    # Without this, the comment of an earlier green run would stay.
    markdown = "**dynobox failed** before it reached a verdict. The job's log has the cause."
    if summary.exists():
        markdown = summary.read_text(encoding="utf-8")
    if notice := post_comment(markdown, marker=artifact_name(job.name, *job.check), env=job.env):
        annotate("notice", notice)
    return 0
