"""Plans and run folders as step outputs."""

import json
import secrets
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from dynobox.records.plan import Plan, PlannedTrial
from dynobox.records.status import Status, Verdict
from dynobox.store.folder import GATE, JUNIT, RESULTS
from dynobox.store.stream import read_results

DEFAULT_RUNNER = "ubuntu-latest"


def due_trials(plan: Plan) -> list[PlannedTrial]:
    """The gate takes the unaffected ones from the plan, so no job starts for them."""
    return [trial for trial in plan.trials if not trial.unaffected]


def matrix(plan: Plan) -> str:
    """No text of the suite but labels: GitHub drops an output that happens to hold a masked value."""
    labels = [shard.runs_on for shard in plan.layout] or [()] * plan.shards
    # GitHub takes an empty matrix for an error, so a plan with no trial still has one entry.
    used = {trial.shard for trial in due_trials(plan)} or {1}
    entries = [
        {"shard": number, "runsOn": list(each) if len(each) > 1 else (each or (DEFAULT_RUNNER,))[0]}
        for number, each in enumerate(labels, 1)
        if number in used
    ]
    return json.dumps({"include": entries})


def result_outputs(folder: Path, succeeded: bool) -> dict[str, str]:
    gate_file, results_file, junit = folder / GATE, folder / RESULTS, folder / JUNIT
    gate = json.loads(gate_file.read_bytes()) if gate_file.exists() else {}
    results = read_results(results_file)[0] if results_file.exists() else []
    counts = Counter(result.status for result in results)
    passed, skipped = counts[Status.PASSED], counts[Status.SKIPPED]
    return {
        "verdict": gate.get("verdict", Verdict.FAILED) if succeeded else Verdict.FAILED,
        "tiers": json.dumps(gate.get("tiers", {})),
        "passed": str(passed),
        "failed": str(counts.total() - passed - skipped),
        "skipped": str(skipped),
        "junit": str(junit) if junit.exists() else "",
    }


def write_outputs(file: Path, outputs: Mapping[str, str]) -> None:
    end = secrets.token_hex(16)  # no value can hold it, so none can add an output
    with file.open("a", encoding="utf-8") as stream:
        stream.writelines(f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items())
