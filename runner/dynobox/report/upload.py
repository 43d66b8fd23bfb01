"""Where evidence is found after a job of the Action, whose run folder ends with it."""

from collections.abc import Mapping
from enum import StrEnum

from dynobox.records.plan import Plan
from dynobox.records.results import TrialResult
from dynobox.store.artifacts import run_artifact


class Upload(StrEnum):
    WHOLE = "whole"  # this job does everything
    SHARD = "shard"  # it uploads one shard, for a gate
    GATE = "gate"  # the shards have uploaded theirs
    NONE = "none"

    @staticmethod
    def declared(env: Mapping[str, str]) -> "Upload | None":
        return next((each for each in Upload if each == env.get("DYNOBOX_ARTIFACTS")), None)

    def place_of(self, result: TrialResult, plan: Plan) -> str:
        if self is Upload.NONE:
            return f"{result.evidence}, in the folder that the Action's `run-dir` output names"
        shard = None if self is Upload.WHOLE else result.shard
        name = run_artifact(plan.name, "evidence", shard, str(result.ran_in))  # a re-run copies no evidence
        return f"{result.evidence}, in the artifact {name}"
