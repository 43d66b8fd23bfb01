"""Notes what a trial started from, and moves its evidence from its scratch into the run folder."""

import dataclasses
import functools
import json
import os
import re
import shutil
import tarfile
import threading
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from dynobox.judge.redacted import redact_evidence
from dynobox.records.channels import CLI_MOCK_CALLS, ORIGIN, TOOLS, TRANSCRIPT, Origin
from dynobox.records.errors import DynoboxError, HarnessFailed
from dynobox.records.evidence import Evidence, Recording
from dynobox.records.results import DEBUG_LOGS, TrialResult
from dynobox.store.codec import Damaged, decode, encode
from dynobox.store.evidence import write_evidence
from dynobox.suite.recorded import plugin_digests, prompt_digest, skill_digests
from dynobox.trial.context import Context
from dynobox.trial.disk import bytes_used
from dynobox.trial.kept_files import SNAPSHOT, LogCopier

MAX_RUN_BYTES = 2 << 30
_NOT_UPLOADABLE = re.compile(r'["<>:|*?\\\x00-\x1f\udc80-\udcff]')
_real = functools.lru_cache(os.path.realpath)


class _Kept:
    """How much evidence the run has kept so far."""

    def __init__(self) -> None:
        self.size = 0
        self._lock = threading.Lock()

    def add(self, size: int) -> None:
        with self._lock:
            self.size += size


def keep_evidence(trial: Context, result: TrialResult) -> TrialResult:
    runtime = trial.runtime
    wanted = runtime.keep == "all" or (runtime.keep == "failed" and result.status.failed)
    if not (result.has_findings and (wanted or runtime.debug)):
        return result
    folder = runtime.folder.evidence_dir(result.trial)
    work = runtime.folder.path.absolute() / "work" / result.trial
    shutil.rmtree(folder, ignore_errors=True)  # an earlier run may have used this run folder
    kept = trial.shared(_Kept, lambda: nullcontext(_Kept()))
    if kept.size >= MAX_RUN_BYTES:
        return _warned(result, f"its evidence was not kept: the run has kept {MAX_RUN_BYTES >> 20:,} MiB")
    try:
        folder.mkdir(parents=True)
        evidence = redact_evidence(trial.evidence, trial.secrets)
        write_evidence(evidence, folder)
        exposed = trial.was_given_secret or evidence is not trial.evidence
        copier = LogCopier(trial.secrets, exposed, folder)
        copier.copy(trial.dirs.logs, trial.pending_logs.held())
        result = replace(result, warnings=(*result.warnings, *copier.warnings))
        result = replace(result, evidence=folder.relative_to(runtime.folder.path).as_posix())
        if runtime.debug:
            _write_for_debugging(evidence, folder, work)
            result = replace(result, work_dir=str(work))
    except (OSError, DynoboxError, tarfile.TarError) as error:
        # On a full disk, the result needs the room that a half-written copy takes.
        shutil.rmtree(work if result.evidence else folder, ignore_errors=True)
        result = _warned(result, f"its evidence could not be kept whole: {error}")
    kept.add(bytes_used(folder) + (bytes_used(work) if runtime.debug else 0))
    return result


def require_keepable(recording: Recording[Any]) -> None:
    """For an extension's, on every trial: or its fault would show only with the first one that fails."""
    for item in recording.items:
        try:
            if decode(recording.channel.item, json.loads(json.dumps(encode(item)))) != item:
                raise ValueError("it reads back as another value; do its fields have their declared types?")
        except (TypeError, ValueError, Damaged) as error:
            name = recording.channel.name
            raise HarnessFailed(f"an item of the channel '{name}' cannot be kept: {error}") from None


def _warned(result: TrialResult, warning: str) -> TrialResult:
    return replace(result, warnings=(*result.warnings, warning))


def _write_for_debugging(evidence: Evidence, kept: Path, work: Path) -> None:
    """Made from what was kept, and so redacted already."""
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    if (kept / SNAPSHOT).exists():
        from dynobox.store.snapshots import unpack

        unpack(kept / SNAPSHOT, work.resolve(), _uploadable)
    calls = evidence.get(TOOLS)
    logs = {
        "transcript": "".join(evidence.get(TRANSCRIPT)),
        "toolEvents": json.dumps([dataclasses.asdict(call) for call in calls], indent=2),
        "cliMocks": json.dumps(encode(evidence.get(CLI_MOCK_CALLS)), indent=2),
        "chatHistory": _text(kept / "stream.jsonl"),
        "stderr": _text(kept / "stderr.log"),
    }
    for key, name in DEBUG_LOGS.items():
        (work / name).unlink(missing_ok=True)  # the agent may have left a link of that name
        (work / name).write_text(logs[key], encoding="utf-8", errors="replace")


def _uploadable(name: str) -> str:
    return _NOT_UPLOADABLE.sub(lambda found: f"%{ord(found[0]) & 0xFF:02X}", name)


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace") if file.exists() else ""


def note_origin(trial: Context) -> None:
    if not (trial.keeps_evidence or trial.wants(ORIGIN)):
        return
    variables = {name: value for name, value in trial.variables.items() if name != "DYNOBOX_PROMPT"}
    scratch = str(trial.dirs.root)  # has no link in it
    folders = ((name, value) for name, value in variables.items() if name.endswith("DIR"))
    resolved = {name: value if value.startswith(scratch) else _real(value) for name, value in folders}
    origin = Origin(
        variables,
        {name: path for name, path in resolved.items() if name.startswith("DYNOBOX_")},
        prompt_digest(trial.written),
        skill_digests(trial.scenario, trial.variables) if trial.harness else {},
        trial.mentioned_env(),
        bool(trial.written.user.persona),
        plugin_digests(trial.scenario, trial.variables) if trial.wiring.plugins else {},
        {str(place): str(each.folder) for each in trial.wiring.plugins for place in each.installed},
    )
    trial.evidence.add(Recording(ORIGIN, (origin,)))
