"""What the action itself has to say: in the log, and below the run's summary."""

from pathlib import Path

import click

from dynobox.action.job import Job
from dynobox.report.summary.markdown import escaped
from dynobox.store.folder import SUMMARY
from dynobox.text import one_line

_NOTES = "notes.md"


def annotate(level: str, message: str) -> None:
    click.echo(f"::{level} title=dynobox::" + one_line(message, 4000).replace("%", "%25"))


def note(job: Job, text: str, level: str | None = None, url: str | None = None) -> None:
    if level:
        annotate(level, text)
    else:
        click.echo(f"dynobox: {one_line(text, 4000)}")
    sign, link = "⚠️ " if level == "warning" else "", f" [Open that run]({url})" if url else ""
    with (job.work / _NOTES).open("a", encoding="utf-8") as notes:
        notes.write(f"- {sign}{escaped(text)}{link}\n")


def add_to_summary(job: Job) -> None:
    if not (job.work / _NOTES).exists():
        return
    text = "\n### About this job\n\n" + (job.work / _NOTES).read_text(encoding="utf-8")
    files = [job.folder / SUMMARY] if (job.folder / SUMMARY).exists() else []
    if page := job.env.get("GITHUB_STEP_SUMMARY"):
        files.append(Path(page))
    for file in files:
        with file.open("a", encoding="utf-8") as summary:
            summary.write(text)
