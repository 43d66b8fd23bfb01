"""Fetches the state that runs of the default branch have left, through the artifacts API.

The cache would need no permission, but a pull request's own entries come before the default branch's there,
and a job cannot tell which it got.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from dynobox.action.baseline import write_baseline
from dynobox.action.job import Job
from dynobox.action.notes import note
from dynobox.action.state import State, joined, read_state, write_state
from dynobox.frozen import frozen
from dynobox.records.errors import DynoboxError
from dynobox.report.github import UNREADABLE, Busy, Forbidden, GitHub, Refused, patiently
from dynobox.store.artifacts import artifact_name
from dynobox.store.zips import opened

# pull_request_target, workflow_run and issue_comment run on the default branch too, for a pull request.
OWN_EVENTS = ("push", "schedule", "workflow_dispatch")
MAX_PAGES = 10
OVERLAP = 3  # runs that overlap have not seen each other's state, so several are joined


@frozen
class _Artifact:
    id: int
    run: int
    uploaded: str


def state_name(job: Job, tiers: Sequence[str]) -> str:
    """It has no attempt, since the API finds only a whole name."""
    return artifact_name(job.name, "state", *sorted(set(tiers)))


def recall(job: Job) -> int:
    try:
        source = _Source(job, GitHub.of(job.env))
        state = source.state()
    except Forbidden:
        why = "the token lacks a permission; give this job `permissions: {actions: read}`"
    except (Refused, Busy) as error:
        why = str(error)
    except UNREADABLE:
        why = "GitHub's answer could not be read"
    else:
        write_state(state, job.recalled)
        write_baseline(job, state)
        job.output({"own-run": "true" if source.is_own_run else ""})
        return 0
    note(job, f"The default branch's earlier runs could not be read: {why}.", "warning")
    return 0


class _Source:
    def __init__(self, job: Job, api: GitHub) -> None:
        self._job, self._api = job, api
        self._events: dict[int, str] = {}
        repository = self._get("")
        self._id, self._branch = repository["id"], repository["default_branch"]
        self.is_own_run = (
            job.env.get("GITHUB_REF") == f"refs/heads/{self._branch}"
            and job.env.get("GITHUB_EVENT_NAME") in OWN_EVENTS
        )

    def state(self) -> State:
        """The default branch may gate with more tiers in a job than this one has, or with one in each."""
        tiers = self._job.inputs.items("tiers")
        names = dict.fromkeys(state_name(self._job, each) for each in (tiers, [], *([x] for x in tiers)))
        own, *others = (list(self._states(name)) for name in names)
        samples = (
            sample
            for state in (*own, *(each for states in others for each in states))
            for sample in state.samples.values()
            if not tiers or sample.cell.tier in tiers
        )
        history = (run for state in next(filter(None, (own, *others)), []) for run in state.history)
        return joined((each for each in samples if self._counts(each.run)), history)

    def _counts(self, run: int) -> bool:
        """A re-run of the default branch is compared with what came before it, as its first attempt was."""
        return not self.is_own_run or run < self._job.run_id

    def _states(self, name: str) -> Iterator[State]:
        attempts = {each.run: each for each in sorted(self._listed(name), key=lambda each: each.uploaded)}
        by_end = sorted(attempts.values(), key=lambda each: each.uploaded, reverse=True)
        by_start = sorted(attempts.values(), key=lambda each: each.run, reverse=True)
        latest = (each for order in (by_start, by_end) for each in islice(filter(self._own, order), OVERLAP))
        for artifact in dict.fromkeys(latest):
            try:
                yield self._read(artifact)
            except DynoboxError:
                damage = "is damaged or from a newer dynobox, and was passed over"
                note(self._job, f"The artifact {name} of run {artifact.run} {damage}.", "warning")

    def _listed(self, name: str) -> list[_Artifact]:
        """A fork's branch may have the default branch's name."""
        found: list[_Artifact] = []
        for page in range(1, MAX_PAGES + 1):
            query = urlencode({"name": name, "per_page": 100, "page": page})
            listed = self._get(f"/actions/artifacts?{query}")["artifacts"]
            found += (
                _Artifact(int(each["id"]), int(run["id"]), each["created_at"])
                for each in listed
                if (run := each.get("workflow_run"))
                and not each["expired"]
                and (run["head_repository_id"], run["head_branch"]) == (self._id, self._branch)
                and self._counts(run["id"])
            )
            if len(listed) < 100 or any(map(self._own, found)):
                break
        return found

    def _own(self, artifact: _Artifact) -> bool:
        if artifact.run not in self._events:
            self._events[artifact.run] = self._get(f"/actions/runs/{artifact.run}")["event"]
        return self._events[artifact.run] in OWN_EVENTS

    def _read(self, artifact: _Artifact) -> State:
        path = f"/repos/{self._api.repository}/actions/artifacts/{artifact.id}/zip"
        file = self._job.work / "state.zip"
        file.write_bytes(patiently(lambda: self._api.download(path)))
        with opened(file) as folder:
            return read_state(folder)

    def _get(self, path: str) -> Any:
        return patiently(lambda: self._api.call("GET", f"/repos/{self._api.repository}{path}")).json()
