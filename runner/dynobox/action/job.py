"""What the steps of one use of the action share."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from dynobox.action.inputs import Inputs
from dynobox.action.outputs import write_outputs
from dynobox.records.errors import DynoboxError, UsageError
from dynobox.store.artifacts import artifact_name


class Job:
    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env
        self.inputs = Inputs(env)
        self.name = self.inputs.text("name") or "dynobox"
        self.attempt = env.get("GITHUB_RUN_ATTEMPT", "1")

    @property
    def work(self) -> Path:
        if not self.env.get("DYNOBOX_WORK"):
            raise UsageError("DYNOBOX_WORK is not set: the step `begin` comes first")
        return Path(self.env["DYNOBOX_WORK"])

    @property
    def folder(self) -> Path:
        return self.work / "run"

    @property
    def earlier(self) -> Path:
        """In a re-run, the results of this job's earlier attempts."""
        return self.work / "earlier"

    @property
    def results(self) -> Path:
        """In a gate, the results of every attempt of every shard."""
        return self.work / "results"

    @property
    def cached_attempts(self) -> Path:
        """Named for this check of this workflow run, and the same in each attempt."""
        check = artifact_name(str(self.run_id), self.name, *self.check).encode()
        return Path(self.env["RUNNER_TEMP"], f"dynobox-attempts-{hashlib.sha256(check).hexdigest()[:16]}")

    @property
    def recalled(self) -> Path:
        """The state that the default branch's runs have left. It is absent when that could not be read."""
        return self.work / "recalled"

    @property
    def found_baseline(self) -> Path:
        return self.work / "baseline"

    @property
    def run_id(self) -> int:
        return int(self.env.get("GITHUB_RUN_ID", 0))

    def url_of(self, run: int) -> str | None:
        server, repository = self.env.get("GITHUB_SERVER_URL"), self.env.get("GITHUB_REPOSITORY")
        return f"{server}/{repository}/actions/runs/{run}" if server and repository else None

    @property
    def timings(self) -> Path:
        """The same in every job, because a cache is restored only to the path it was saved from."""
        return Path(self.env["RUNNER_TEMP"], "dynobox-timings", artifact_name(self.name))

    @property
    def check(self) -> tuple[str, ...]:
        """Tells one gate of a run from the others."""
        return self.env.get("GITHUB_JOB", "gate"), *self.inputs.items("tiers")

    def output(self, outputs: Mapping[str, str]) -> None:
        write_outputs(Path(self.env["GITHUB_OUTPUT"]), outputs)

    def newest_plan(self) -> Path:
        """The attempt is in the file's name, because a single match is unpacked without its folder."""
        plans = {
            int(found[1]): file
            for file in (self.work / "plans").rglob("*.json")
            if (found := re.fullmatch(r"plan-([0-9]+)\.json", file.name))
        }
        if not plans:
            raise DynoboxError(
                f"there is no plan named '{self.name}': the plan job failed, was cancelled or has another "
                "`name`, or its artifact has expired. Read that job's log, then re-run all jobs"
            )
        return plans[max(plans)]
