"""`baseline: auto` and `history: true`, over several workflow runs."""

import json
import os
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from dynobox.action import baseline, state
from dynobox.action.inputs import Inputs
from dynobox.action.job import Job
from dynobox.cli.baseline import read_baseline
from dynobox.dashboard.summary import condense, key_of
from dynobox.gate.regression import regression
from dynobox.gate.verdict import gate
from dynobox.records.errors import UsageError
from dynobox.records.plan import Filters, GateRules, Skip
from dynobox.records.results import Attempt, Conditions
from dynobox.records.status import SkipKind
from dynobox.redaction.secrets import Secrets
from tests.action import github
from tests.action.runs import Run
from tests.packaging.checkout import commit_all, write
from tests.support import records

AUTO = {"baseline": "auto", "history": "true"}
TIER = "{iterations: %d, gate: {minPassRate: 0, noRegression: true}%s}"


class Repository:
    """Its one scenario fails while the file `broken` exists."""

    def __init__(self, server, folder):
        self.server, self.broken, self.runs = server, folder / "broken", 0
        scenario = {"name": "a", "scenarios": [{"name": "one", "run": f"test ! -e '{self.broken}'"}]}
        self.checkout = write(folder / "checkout", {"a.dyno.yaml": json.dumps(scenario)})
        self.tiers(t="")

    def tiers(self, iterations=1, **more):
        tiers = ", ".join(f"{name}: {TIER % (iterations, keys)}" for name, keys in more.items())
        write(self.checkout, {"dynobox.yaml": f"tiers: {{{tiers}}}"})

    def start(self, *event, **more):
        self.runs += 1
        return Run(self.server, self.checkout, self.runs, *event, **more)

    def kept(self, job):
        samples = state.read_state(Path(job["state-path"])).samples.values()
        return {each.cell.tier: each.run for each in samples}


@pytest.fixture
def repository(server, tmp_path):
    return Repository(server, tmp_path)


def pages(job):
    return len(list(Path(job["dashboard-path"], "runs").iterdir()))


def test_a_pull_request_is_compared_with_the_default_branch_and_leaves_nothing(repository):
    first = repository.start().job(**AUTO)
    assert (first["verdict"], "There is no baseline" in first["summary"]) == ("failed", True)
    for _ in range(2):
        job = repository.start("pull_request", "topic").job(**AUTO)
        assert (job["verdict"], "state-path" in job, pages(job)) == ("passed", False, 2), job["log"]
        assert "Baseline for 1 cell: run 1 of the default branch" in job["summary"]
    assert "/org/project/actions/runs/1)" in Path(job["run-dir"], "summary.md").read_text()


def test_a_regression_on_the_default_branch_stays_red_until_it_is_accepted(repository):
    repository.tiers(10, t="")
    repository.start().job(**AUTO)
    repository.broken.touch()
    for _ in range(2):
        job = repository.start().job(**AUTO)
        assert (job["verdict"], repository.kept(job)) == ("failed", {"t": 1})
        assert "no new baseline for the tier" in job["summary"]
    assert repository.kept(repository.start().job(**AUTO, rebaseline="true")) == {"t": 4}
    assert repository.start("pull_request", "topic").job(**AUTO)["verdict"] == "passed"


@pytest.mark.parametrize(
    ("event", "branch", "fork"),
    [
        ("pull_request", "main", True),
        ("pull_request", "main", False),
        ("pull_request_target", "main", False),
        ("workflow_run", "main", False),
        ("merge_group", "gh-readonly-queue/main/pr-1", False),
        ("push", "topic", False),
    ],
)
def test_only_the_default_branchs_own_runs_write_or_supply_a_baseline(repository, event, branch, fork):
    own, other = repository.start(), repository.start(event, branch, fork=fork)
    own.job(**AUTO)
    assert "state-path" not in other.job(**AUTO)
    shutil.move(own.store / "dynobox.state", other.store)
    job = repository.start("pull_request", "topic").job(**AUTO)
    assert (job["verdict"], "There is no baseline" in job["summary"], pages(job)) == ("failed", True, 1)


def test_the_baseline_is_found_behind_a_page_of_other_artifacts(repository, server):
    repository.start().job(**AUTO)
    for number in range(100, 220):
        write(github.start_run(server.folder, number, "pull_request", "main", True), {"dynobox.state/x": ""})
    assert repository.start("pull_request", "topic").job(**AUTO)["verdict"] == "passed"


def test_a_run_by_hand_of_another_commit_is_not_kept(repository):
    commit_all(repository.checkout)
    head = (repository.checkout / ".git/refs/heads/main").read_text().strip()
    job = repository.start("workflow_dispatch").job(**AUTO)
    assert ("state-path" in job, "checked out another commit" in job["summary"]) == (False, True)
    assert "state-path" in repository.start("workflow_dispatch", GITHUB_SHA=head).job(**AUTO)


def test_a_rerun_is_compared_with_earlier_runs_only_and_replaces_no_later_one(repository):
    runs = [repository.start() for _ in range(3)]
    for run in runs:
        run.job(**AUTO)
    assert "There is no baseline" in runs[0].again().job(**AUTO)["summary"]
    assert "run 1 of the default branch" in runs[1].again().job(**AUTO)["summary"]
    job = repository.start().job(**AUTO)
    assert ("run 3 of the default branch" in job["summary"], pages(job)) == (True, 4)


def test_a_tier_keeps_its_baseline_through_runs_that_leave_it_out_or_overlap(repository):
    repository.tiers(t=", events: [push]", nightly=", events: [schedule]")
    nightly = repository.start("schedule")
    for _ in range(4):
        repository.start().job(**AUTO)
    ended = nightly.job(**AUTO)
    later = datetime.now(UTC).timestamp() + 1  # GitHub's times are whole seconds
    os.utime(nightly.store / ended["state-name"], (later, later))
    assert repository.kept(repository.start().job(**AUTO)) == {"t": 6, "nightly": 1}


def test_each_gate_and_each_name_has_its_own(repository):
    repository.tiers(a="", b="")
    for verdict in ("failed", "passed"):
        run = repository.start()
        run.job("plan")
        run.job("run", shard=1)
        for tier in "ab":
            job = run.job("gate", job=f"gate-{tier}", tiers=tier, **AUTO)
            assert (job["verdict"], repository.kept(job)) == (verdict, {tier: run.number}), job["log"]
    pull = repository.start("pull_request", "topic")
    assert pull.job(tiers="b, a", **AUTO)["verdict"] == "passed"
    assert "There is no baseline" in pull.job(tiers="a", name="other", **AUTO)["summary"]


@pytest.mark.parametrize(("status", "cause"), [(403, "actions: read"), (503, "answered 503")])
def test_a_run_that_cannot_read_the_past_says_why_and_does_not_replace_it(repository, server, status, cause):
    repository.start().job(**AUTO)
    server.refusal = status
    job = repository.start().job(**AUTO)
    assert (job["verdict"], "state-path" in job, cause in job["summary"]) == ("failed", False, True)
    assert "::warning" in job["log"]


LENIENT = "tiers: {t: {iterations: 6, gate: {minPassRate: 0, noRegression: {ifMissing: warn}}}}"


@pytest.mark.parametrize(("suite", "verdict"), [(LENIENT, "failed"), ("tiers: {t: {}}", "passed")])
@pytest.mark.parametrize("command", ["", "gate"])
def test_a_baseline_that_cannot_be_fetched_is_not_a_missing_one(repository, server, command, suite, verdict):
    write(repository.checkout, {"dynobox.yaml": suite})
    server.refusal, run = 503, repository.start("pull_request", "topic")
    if command:
        run.job("plan")
        run.job("run", shard=1)
    job = run.job(command, **AUTO)
    assert (job["verdict"], "could not fetch" in job["summary"]) == (verdict, verdict == "failed")
    server.refusal = None
    assert run.again().job(command, **AUTO)["verdict"] == "passed"


def test_a_job_that_compares_nothing_does_not_accept_a_drop(repository):
    write(repository.checkout, {"dynobox.yaml": LENIENT})
    repository.start().job(**AUTO)
    repository.broken.touch()
    job = repository.start("schedule").job(history="true")
    assert (job["verdict"], repository.kept(job)) == ("passed", {"t": 1})


def test_a_run_with_fewer_iterations_does_not_thin_out_the_baseline(repository):
    repository.tiers(3, t="")
    repository.start().job(**AUTO)
    job = repository.start("schedule").job(**AUTO, iterations=1)
    assert (repository.kept(job), "fewer trials" in job["summary"]) == ({"t": 1}, True)
    assert repository.kept(repository.start().job(**AUTO, iterations=3)) == {"t": 3}
    repository.tiers(2, t="")
    assert repository.kept(repository.start().job(**AUTO)) == {"t": 4}


def test_rebaseline_says_where_it_has_no_effect(repository):
    job = repository.start("workflow_dispatch", "topic").job(**AUTO, rebaseline="true")
    assert ("state-path" in job, "had no effect" in job["summary"]) == (False, True)


@pytest.mark.parametrize("file", ["expired", "artifacts/dynobox.state/baseline.json"])
def test_an_expired_or_damaged_artifact_gives_way_to_the_one_before(repository, file):
    repository.start().job(**AUTO)
    second = repository.start()
    second.job(**AUTO)
    write(second.store.parent, {file: "{"})
    summary = repository.start().job(**AUTO)["summary"]
    assert ("run 1 of the default branch" in summary, "is damaged" in summary) == (True, file != "expired")


def test_a_folder_called_auto_is_still_a_baseline(repository):
    shutil.copytree(repository.start().job()["run-dir"], repository.checkout / "auto")
    job = repository.start().job(baseline="./auto")
    assert (job["verdict"], "recall" in job) == ("passed", False)


def test_the_history_is_dated_by_each_runs_start_and_knows_a_partial_one(repository):
    repository.tiers(t="", u="")
    job = repository.start().job(**AUTO)
    (started,) = json.loads(Path(job["run-dir"], "attempt.json").read_text())["started"]
    assert state.read_state(Path(job["state-path"])).history[-1].at == datetime.fromisoformat(started)
    repository.tiers(t="", u=", events: [schedule]")
    page = Path(repository.start().job(**AUTO)["dashboard-path"], "index.html").read_text()
    assert "is partial (without the tier u)" in page and "<b>100% (2/2)</b>" in page


def test_the_history_holds_no_secret(repository, monkeypatch):
    monkeypatch.setenv("SERVICE_API_KEY", secret := "s3cr3t-0f-the-service")
    scenario = {"name": f"uses {secret}", "setup": [f"echo {secret}; false"], "run": "true"}
    write(repository.checkout, {"a.dyno.yaml": json.dumps({"name": "a", "scenarios": [scenario]})})
    job = repository.start().job(history="true")
    folders = Path(job["dashboard-path"]), Path(job["state-path"], state.HISTORY)
    text = "".join(file.read_text() for each in folders for file in each.rglob("*") if file.is_file())
    assert ("uses " in text, secret in text) == (True, False)


def test_the_history_keeps_the_latest_runs_that_fit(monkeypatch):
    start, outcome = datetime(2030, 1, 1, tzinfo=UTC), records.outcome(records.result())
    runs = [condense(outcome, key_of(n), start + timedelta(n), Secrets.among([])) for n in range(130)]
    assert state.joined([], runs).history == tuple(runs[30:])
    monkeypatch.setattr(state, "MAX_HISTORY_BYTES", 3 * len(runs[0].to_bytes()))
    assert state.joined([], runs).history == tuple(runs[-3:])


def trials(name, *statuses, version="1"):
    def one(number, status):
        skip = Skip(SkipKind(status), "why") if status in tuple(SkipKind) else None
        made = records.result("skipped" if skip else status, name, skip=skip)
        conditions = Conditions(harness_version=version)
        return replace(made, trial=f"{name}-{number}", iteration=number, conditions=conditions)

    return [one(*each) for each in enumerate(statuses, 1)]


def renewed(tmp_path, results, *, now=0, event="push", harnesses=(), **rules):
    """The scenarios whose baseline is now that of run 2, and those that keep run 1's."""
    before = state.joined((state.Sample(1, "", 0, tuple(trials(x, *["passed"] * 10))) for x in "ab"), ())
    plan = records.plan(results)
    plan = replace(plan, tiers=tuple(replace(x, gate=replace(x.gate, **rules)) for x in plan.tiers))
    plan = replace(plan, request=replace(plan.request, filters=Filters(harnesses=harnesses)))
    results = [replace(each, plan=plan.id) for each in results]
    old = [result for each in before.samples.values() for result in each.results]
    old = [replace(each, conditions=replace(each.conditions, commit="old")) for each in old]
    outcome = gate(plan, [Attempt(plan.id, None, 1, results)], baseline=old)
    job = Job({"DYNOBOX_WORK": str(tmp_path), "GITHUB_RUN_ID": "2", "GITHUB_EVENT_NAME": event})
    after = state.joined(baseline.next_samples(job, before, outcome, now), ()).samples.values()
    return ["".join(sorted(each.cell.scenario.id for each in after if each.run == run)) for run in (2, 1)]


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ("passed", ["abc", ""]),
        ("quota", ["ac", "b"]),
        ("provider", ["c", "ab"]),
        ("decided", ["", "ab"]),
        ("interrupted", ["", "ab"]),
        ("missing", ["", "ab"]),
        ("assertion_failed", ["c", "ab"]),
    ],
)
def test_only_whole_cells_of_a_sound_tier_replace_their_baseline(tmp_path, second, expected):
    results = [*trials("a", "passed"), *trials("b", "passed", second), *trials("c", "passed")]
    assert renewed(tmp_path, results, allow_skips=(SkipKind.QUOTA,)) == expected


@pytest.mark.parametrize(("status", "expected"), [("passed", ["a", "b"]), ("assertion_failed", ["", "ab"])])
def test_a_new_release_of_a_cli_becomes_the_baseline_unless_it_is_worse(tmp_path, status, expected):
    results = trials("a", *[status] * 10, version="2")
    assert renewed(tmp_path, results, min_pass_rate=0, no_regression=True) == expected


@pytest.mark.parametrize(("event", "expected"), [("push", ["a", "b"]), ("schedule", ["", "ab"])])
def test_trying_another_release_leaves_the_baseline_of_pull_requests(tmp_path, event, expected):
    results = [replace(x, cell=replace(x.cell, version="2")) for x in trials("a", "passed", version="2")]
    assert renewed(tmp_path, results, event=event, harnesses=("claude-code@2",)) == expected


def test_a_third_model_is_compared_with_the_second_and_not_the_first(tmp_path):
    def on(model, status):
        results = trials("a", *[status] * 10)
        return tuple(replace(x, trial=model + x.trial, cell=replace(x.cell, model=model)) for x in results)

    samples = state.Sample(1, "", 0, on("x", "assertion_failed")), state.Sample(2, "", 0, on("y", "passed"))
    job = Job({"DYNOBOX_WORK": str(tmp_path)})
    baseline.write_baseline(job, state.joined(samples, ()))
    now, rules = on("z", "assertion_failed"), GateRules(allow_different=("model",))
    found = regression(now[0].cell.tier, rules, now, read_baseline(job.found_baseline))
    assert "fell from 10/10" in "".join(found.reasons)


def test_a_cell_that_never_got_past_its_setup_is_no_baseline(tmp_path):
    results = [*trials("a", "passed"), *trials("b", "setup_failed")]
    assert renewed(tmp_path, results, min_pass_rate=0) == ["a", "b"]


def test_a_cell_that_takes_anothers_place_and_is_worse_is_no_baseline(tmp_path):
    moved = [replace(x, cell=replace(x.cell, model="new")) for x in trials("a", *["assertion_failed"] * 10)]
    rules = {"min_pass_rate": 0, "no_regression": True, "allow_different": ("model",)}
    assert renewed(tmp_path, moved, **rules) == ["", "ab"]


def test_only_a_cell_that_has_left_the_suite_is_forgotten(tmp_path):
    assert renewed(tmp_path, trials("a", "provider"), now=baseline.FORGET_SECONDS) == ["", "a"]


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"COMMAND": "plan", "HISTORY": "true"}, "`history` has no effect"),
        ({"HISTORY": "yes"}, "`history` must be"),
        ({"REBASELINE": "true"}, "without `baseline: auto`"),
        ({"BASELINE": "auto", "UPLOAD": "false"}, "`upload` cannot be false"),
    ],
)
def test_inputs_that_cannot_work_are_refused(inputs, cause):
    with pytest.raises(UsageError, match=cause):
        Inputs({f"DYNOBOX_INPUT_{name}": value for name, value in inputs.items()}).check()
