import json
from dataclasses import replace
from decimal import Decimal

import pytest

from dynobox.records.errors import DynoboxError
from dynobox.records.events import Usage
from dynobox.records.plan import PlanRequest
from dynobox.records.results import Conditions, SetupStep
from dynobox.records.source import Problem, Source
from dynobox.records.status import Status
from dynobox.store.folder import RunFolder
from dynobox.store.plans import read_plan
from dynobox.store.stream import read_results
from tests.support.records import HOSTILE, cell, checked, claim, outcome, result, works


def save(path, run):
    folder = RunFolder(path)
    folder.write_plan(run.plan)
    for each in run.results:
        if each.status is not Status.MISSING:
            folder.append(each)
    folder.write_gate(run)
    folder.close()
    return [json.loads(line) for line in (path / "results.ndjson").read_text().splitlines()]


def test_plans_and_results_round_trip(tmp_path):
    full = result(
        "assertion_failed",
        "full",
        cell=cell("full", variant="hook", backend="docker", permission_mode="dangerous", version="2.10"),
        claims=(claim(weight=Decimal("0.1")), claim("failed", line=12, weight=Decimal("0.3"), critical=True)),
        shard=2,
        attempt=3,
        diagnostics=(HOSTILE,),
        warnings=("it lingered",),
        setup=(SetupStep("git init", None, 4),),
        exit_code=0,
        observations={"toolEventCount": 0},
        usage=Usage(1, 2, Decimal("0.12345678901234567890123"), 3),
        conditions=Conditions("1.0.0", "2.10", "abc", 2, "linux"),
        work_dir="/tmp/w",
    )
    plain = result(name="plain", cell=cell("plain", None, model=None))
    others = (result(status, status.value) for status in Status)
    run = outcome(full, plain, *others, problems=(Problem(Source("x.yaml", 2), HOSTILE),))
    *jobs, summary = save(tmp_path, run)

    assert read_plan(tmp_path / "plan.json") == run.plan
    assert read_results(tmp_path / "results.ndjson") == (list(run.results), [])
    job = jobs[0]
    assert (job["schema"], job["type"], job["passed"], job["score"]) == (
        "dynobox.report.v2",
        "job",
        False,
        0.25,
    )
    assert (
        job["harness"].items() >= {"id": "codex", "model": "scripted", "permissionMode": "dangerous"}.items()
    )
    commands = [{"command": "git init", "exitCode": None, "durationMs": 4}]
    assert job["setup"] == {"success": False, "commands": commands}
    assert job["assertions"][1].items() >= {"assertionId": "a12", "status": "failed", "weight": 0.3}.items()
    assert summary["totals"].items() >= {"jobs": 9, "passed": 2, "failed": 6, "configErrors": 1}.items()
    (tier,) = json.loads((tmp_path / "gate.json").read_text())["tiers"].items()
    assert tier == ("t1", {"verdict": "failed", "reasons": [], "blame": [], "flaky": [], "spend": None})


def test_what_check_adds_is_stored_only_where_it_is_set(tmp_path):
    claims = (works("a", characters=0), works("b", "unanswered", waiver="it needs a key"))
    run = outcome(checked("skipped", "loads", "codex", *claims), request=PlanRequest(check=True))
    job, _ = save(tmp_path / "check", run)
    assert read_plan(tmp_path / "check/plan.json") == run.plan
    assert read_results(tmp_path / "check/results.ndjson") == (list(run.results), [])
    assert job["scenario"]["checked"] == "."
    assert job["assertions"][0]["thing"] == {"kind": "skill", "name": "a", "owner": "notes"}

    save(tmp_path / "run", outcome(result()))
    stored = "".join(file.read_text() for file in (tmp_path / "run").iterdir())
    assert [
        key for key in ("thing", "characters", "waiver", "checked", "check") if f'"{key}"' in stored
    ] == []


def test_equal_cells_are_stored_and_held_once(tmp_path):
    save(tmp_path, outcome(result(), result(iteration=2)))
    assert len(json.loads((tmp_path / "plan.json").read_text())["cells"]) == 1
    (one, two), _ = read_results(tmp_path / "results.ndjson")
    assert one.cell is two.cell and one.claims[0].planned is two.claims[0].planned


def test_a_new_run_drops_the_old_verdict_and_flushes_each_result(tmp_path):
    save(tmp_path, outcome(result()))
    folder, failed = RunFolder(tmp_path), result("assertion_failed")
    folder.write_plan(outcome(failed).plan)
    folder.append(failed)
    assert read_results(tmp_path / "results.ndjson") == ([failed], [])
    assert not (tmp_path / "gate.json").exists()
    folder.close()


@pytest.mark.parametrize(
    "damage",
    [
        {"status": "passed"},
        {"passed": True},
        {"status": "passed", "passed": True},
        {"status": "passed", "passed": True, "assertions": []},
        {"status": "skipped"},
        {"status": "fine"},
        {"iteration": "1"},
        {"assertions": [None]},
        {"harness": 3},
        {"type": "jab"},
        {"schema": "other"},
    ],
    ids=str,
)
def test_a_damaged_record_is_reported_and_not_read(tmp_path, damage):
    job, _ = save(tmp_path, outcome(result("assertion_failed")))
    (tmp_path / "results.ndjson").write_text(json.dumps(job | damage) + "\n")
    results, problems = read_results(tmp_path / "results.ndjson")
    assert results == [] and "results.ndjson:1: the record is damaged" in problems[0]


def test_no_prefix_of_a_record_is_a_result(tmp_path):
    line = json.dumps(save(tmp_path, outcome(result()))[0])
    (tmp_path / "results.ndjson").write_text("\n".join(line[:end] for end in range(1, len(line))))
    results, problems = read_results(tmp_path / "results.ndjson")
    assert (results, len(problems)) == ([], len(line) - 1)


def test_bom_crlf_unknown_and_missing_keys_are_accepted(tmp_path):
    job, _ = save(tmp_path, outcome(result(attempt=4)))
    del job["attempt"]
    (tmp_path / "results.ndjson").write_bytes(f"\ufeff{json.dumps(job | {'later': 1})}\r\n\r\n".encode())
    assert read_results(tmp_path / "results.ndjson") == ([replace(result(), attempt=1)], [])


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_plan, '{"schema": "dynobox.plan.v2"}', "newer dynobox"),
        (read_results, '{"schema": "dynobox.report.v10"}', "newer dynobox"),
        (
            read_plan,
            '{"schema": "dynobox.plan.v1", "cells": [], "trials": [{"cell": 0}]}',
            "refers to no cell",
        ),
        (read_plan, "[" * 5000, "damaged"),
        (read_plan, None, "cannot read"),
    ],
    ids=["newer plan", "newer results", "dangling", "nested", "absent"],
)
def test_an_unreadable_file_names_the_cause(tmp_path, read, text, message):
    if text:
        (tmp_path / "file").write_text(text)
    with pytest.raises(DynoboxError, match=message):
        read(tmp_path / "file")
