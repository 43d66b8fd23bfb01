"""Each folder here was written by a release, and every later one must open it. Never regenerate them."""

import json
import shutil
from pathlib import Path

import pytest

from dynobox.action.state import read_state
from dynobox.dashboard.archive import Archive
from dynobox.dashboard.trends import trends
from dynobox.gate.verdict import gate
from dynobox.records.results import EarlyStop
from dynobox.redaction.secrets import Secrets
from dynobox.store.attempts import find_attempts
from dynobox.store.duties import Borrowed, check_of, unheld
from dynobox.store.evidence import read_evidence
from dynobox.store.plans import read_plan
from dynobox.store.stream import read_results

pytestmark = pytest.mark.quick
STATUSES = ["assertion_failed", "passed", "assertion_failed", "skipped"]


@pytest.fixture
def stored(project):
    shutil.copytree(Path(__file__).parent / "v1", project.path, dirs_exist_ok=True)
    return project


def test_plan_results_and_evidence_are_read_whole(stored):
    run = stored.path / "run"
    plan, (results, problems) = read_plan(run / "plan.json"), read_results(run / "results.ndjson")
    by_trial = {result.trial: result for result in results}
    assert ([by_trial[trial.id].status for trial in plan.trials], problems) == (STATUSES, [])
    for folder in (run / "evidence").iterdir():
        written = json.loads((folder / "evidence.json").read_text())["channels"]
        read = {each.channel.name: len(each.items) for each in read_evidence(folder)}
        assert read == {name: len(each["items"]) for name, each in written.items()}


@pytest.mark.parametrize("command", ["gate", "judge"])
def test_it_gets_the_same_verdicts(stored, command):
    result = stored.run(command, "run", "--out", "again")
    assert [job["status"] for job in result.records] == STATUSES
    assert [tier["verdict"] for tier in result.gate["tiers"].values()] == ["passed", "failed"]


def test_it_is_shown_and_charted(stored):
    assert "exit code 3" in stored.run("show", "run", "red").stdout
    assert stored.run("dashboard", "run", "--out", "site").code == 0
    assert (stored.path / "site/index.html").exists()


def test_a_run_with_excuses_is_gated_as_it_was():
    run = Path(__file__).parent / "excuses/run"
    outcome = gate(read_plan(run / "plan.json"), find_attempts([run]))
    known, lost = outcome.tiers.values()
    assert (known.verdict, lost.verdict, lost.stopped) == ("passed", "failed", EarlyStop("lost", 6, 14))
    assert [x.cell.scenario.name for x in outcome.results if x.unaffected] == ["untouched"]
    assert [x.cell.scenario.name for x in outcome.results if x.failed_as_expected] == ["deploy"]


def test_the_actions_baseline_and_history_are_read_whole():
    state = read_state(Path(__file__).parent / "state-v1")
    assert [(each.run, x.status) for each in state.samples.values() for x in each.results] == [
        (41, status) for status in STATUSES if status != "skipped"
    ]
    assert [run.verdict for run in state.history] == ["failed"]


@pytest.mark.parametrize(
    ("folder", "guard"),
    [
        ("uploads-v1/uploads", [(2, ""), (1, "fewer cells than an earlier run of this commit"), (2, "")]),
        ("uploads-v1", [(2, ""), (1, "only --scenario good"), (2, "")]),  # with the folders of two of them
        ("started/run", [(2, "only --tier one")]),
        ("started", [(2, "only --tier one")]),
    ],
)
def test_uploads_and_their_folders_make_one_history(folder, guard):
    history = Archive(Path(__file__).parent / folder, Secrets()).read()
    targets = trends(history.runs)
    assert [(each.totals.passed, each.partial) for each in targets["guard"]] == guard
    assert not history.damaged and not any(each.partial for each in targets["notes"])


def test_a_killed_runs_teardown_note_is_read_whole(tmp_path):
    path = Path(shutil.copy(Path(__file__).parent / "duties-v1/note.json", tmp_path))
    path.chmod(0o600)
    with unheld(path) as file:
        (duty,) = file.read().duties
    assert (duty.commands, duty.env["GUEST"]) == (('guest down "$GUEST"',), "one")
    assert duty.borrowed == (Borrowed("GUEST_HOST", required=True, check=check_of("x")),)
