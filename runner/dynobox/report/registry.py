"""Which reporters a run has."""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from dynobox.records.errors import ANY_FAULT, DynoboxError, blamed_on_extension
from dynobox.records.plan import Plan, PlannedTrial
from dynobox.records.results import Outcome, TrialResult
from dynobox.report.annotations import Annotations
from dynobox.report.base import Format, Reporter, Verbosity
from dynobox.report.junit import JUnit
from dynobox.report.ndjson import Ndjson
from dynobox.report.page.reporter import Page
from dynobox.report.summary.reporter import Summary, evidence_url
from dynobox.report.terminal.reporter import Terminal
from dynobox.report.terminal.screen import Screen
from dynobox.report.upload import Upload
from dynobox.store.folder import RunFolder


def reporters(
    folder: RunFolder,
    env: Mapping[str, str],
    added: Sequence[type[Reporter]] = (),
    *,
    format: Format = "text",
    verbosity: Verbosity = "normal",
) -> list[Reporter]:
    """Files come first, so that a reader who has stalled cannot cost a run its reports."""
    github = env.get("GITHUB_ACTIONS") == "true"
    step_summary = env.get("GITHUB_STEP_SUMMARY") if github else None
    kept = Upload.declared(env) or folder.path
    found: list[Reporter] = [
        JUnit(folder.path, kept),
        Summary(folder.path, Path(step_summary) if step_summary else None, evidence_url(env), kept),
        Page(folder.path, Upload.declared(env)),
    ]
    if github:
        # GitHub reads commands from both streams, and a JSON report owns stdout.
        stream = sys.stderr if format == "json" else sys.stdout
        found.append(Annotations(stream, kept, Path(env.get("GITHUB_WORKSPACE") or ".")))
    found.append(
        Ndjson(sys.stdout) if format == "json" else Terminal(_screen(env), folder.path, verbosity, kept=kept)
    )
    return [*found, _Added(added, folder.path)] if added else found


def file_reporters(folder: Path) -> list[Reporter]:
    """For a run that is one of many in a command: it prints nothing, and tells no CI system."""
    return [JUnit(folder, folder), Summary(folder, None, None, folder), Page(folder)]


def end_all(listeners: Sequence[Reporter], outcome: Outcome) -> None:
    """A report that cannot be written costs no other."""
    faults = []
    for listener in listeners:
        try:
            listener.end(outcome)
        except DynoboxError as error:
            faults.append(error)
    if faults:
        raise faults[0]


class _Added(Reporter):
    """The reporters of extensions. A fault in one is raised last, when every other report is written."""

    def __init__(self, kinds: Sequence[type[Reporter]], folder: Path) -> None:
        self._working = [kind(folder) for kind in kinds]
        self._faults: list[BaseException] = []

    def begin(self, plan: Plan, due: Sequence[PlannedTrial]) -> None:
        self._tell(lambda each: each.begin(plan, due))

    def started(self, trial: PlannedTrial) -> None:
        self._tell(lambda each: each.started(trial))

    def finished(self, result: TrialResult) -> None:
        self._tell(lambda each: each.finished(result))

    def end(self, outcome: Outcome) -> None:
        self._tell(lambda each: each.end(outcome))
        if self._faults:
            raise self._faults[0]

    def _tell(self, event: Callable[[Reporter], None]) -> None:
        for each in list(self._working):
            try:
                event(each)
            except ANY_FAULT as error:
                self._working.remove(each)
                kind = type(each).__name__
                self._faults.append(error if blamed_on_extension(error) else DynoboxError(f"{kind}: {error}"))


def _screen(env: Mapping[str, str]) -> Screen:
    if not sys.stdout.isatty() or env.get("TERM") == "dumb" or env.get("GITHUB_ACTIONS") == "true":
        return Screen(sys.stdout)
    from dynobox.report.terminal.live import LiveScreen

    return LiveScreen(sys.stdout)
