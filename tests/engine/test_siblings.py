"""A tier with `siblings`: a file's scenarios at one time, in worktrees of one repository."""

import json
import signal
from types import SimpleNamespace

import pytest

from dynobox.instruments.base import Phase
from dynobox.records.errors import Interrupted
from dynobox.trial.siblings import Siblings
from tests.engine.test_outages import ended, started, suite
from tests.support.processes import eventually

# Each leaves a branch, and ends only once it has seen the other two's.
MEET = """git branch "from-$NAME"; touch "$NAME.txt"
until [ "$(git branch --list 'from-*' | wc -l)" -eq 3 ]; do sleep 0.05; done
[ "$(echo *.txt)" = "$NAME.txt" ] && [ -f .git ]"""
SERVER = {"web": {"command": "exec python3 -m http.server -b 127.0.0.1 $DYNOBOX_PORT_WEB"}}
ONCE = """python3 -c "import socket; socket.create_server(('127.0.0.1', $DYNOBOX_PORT_WEB)).accept()"
touch $TMPDIR/over"""


def files(project, scenarios, **tier):
    written = {
        f"{file}.dyno.yaml": json.dumps(
            {"scenarios": [{"name": name, "run": "true", **keys} for name, keys in own.items()]}
        )
        for file, own in scenarios.items()
    }
    return project.write(
        {**written, "dynobox.yaml": json.dumps({"tiers": {"t": {"siblings": True, **tier}}})}
    )


def overlap(job):
    (claim,) = (each for each in job["assertions"] if each["type"] == "siblings.overlapped")
    return json.dumps(claim)


def test_one_job_one_shard_and_one_name_still_get_the_whole_group(project):
    trio = {name: {"run": MEET, "env": {"NAME": name}, "timeout": "30s"} for name in "abc"}
    trio["a"] |= {"services": SERVER, "assertions": [{"type": "host.clean"}]}
    files(project, {"trio": trio, "pair": {"d": {}, "e": {}}}, iterations=2)
    result = project.run("run", "--jobs", 1, "--scenario", "b", "--shard", "1/2")
    assert ended(result) == dict.fromkeys("abc", "passed"), result.output
    assert "up at one moment: web on" in overlap(result.job("c"))
    assert not list(project.scratch.iterdir())


def test_without_the_overlap_there_is_no_pass_and_no_wait(project):
    scenarios = {
        "set-up": {"setup_failed: a": {"setup": ["false"]}, "assertion_failed: beside a": {}},
        "lone": {"assertion_failed: alone": {}},
        "loose": {"assertion_failed: loose": {"setup": ["rm .git; git init -q"]}, "passed: holds": {}},
        "tool": {"skipped: b": {"requires": {"commands": ["no-such"]}}, "skipped: beside b": {}},
        "aside": {"skipped: c": {"skip": "not today"}, "skipped: beside c": {}},
        "dead": {
            "assertion_failed: d": {"services": {"web": {"command": ONCE}}},
            "assertion_failed: beside d": {"setup": ["until [ -e $TMPDIR/over ]; do sleep 0.05; done"]},
        },
    }
    result = files(project, scenarios).run("run", "--jobs", 3)
    result.assert_statuses_as_named()
    for name, why in {
        "beside a": "did not get as far as its launch",
        "alone": "it had no sibling",
        "loose": "git does not list the worktree",
        "beside d": "service web of",
    }.items():
        assert why in overlap(result.job(f"assertion_failed: {name}"))
    assert "no-such is not installed" in result.job("skipped: beside b")["skip"]["reason"]
    assert "not today" in result.job("skipped: beside c")["skip"]["reason"]


@pytest.mark.full
def test_a_change_to_one_sibling_runs_them_all(project):
    scenarios = {"pair": {"a": {"inputs": ["a.txt"]}, "b": {}}, "other": {"c": {}, "d": {}}}
    files(project, scenarios).write({"a.txt": "1"})
    for args in (["init"], ["add", "."], ["commit", "-m", "first"]):
        project.git(*args)
    result = project.write({"a.txt": "2"}).run("run", "--changed", "HEAD")
    assert ended(result) == {"a": "passed", "b": "passed", "c": "unaffected", "d": "unaffected"}
    assert result.code == 0


def test_the_shared_folder_goes_though_a_trials_own_is_still_being_removed(tmp_path, monkeypatch):
    monkeypatch.setattr("dynobox.trial.siblings.make_worktree", lambda trial, branch: None)
    (root := tmp_path / "own").mkdir()
    siblings = Siblings("a", tmp_path)
    shared, dirs = siblings.folder(), SimpleNamespace(root=root)
    siblings.join_repository(
        SimpleNamespace(planned=SimpleNamespace(id="a"), dirs=dirs, pause=lambda _: None)
    )
    siblings.end(SimpleNamespace(trial="a", skip=None), stopped=False)
    assert not shared.exists()


def test_siblings_cannot_share_a_lock(project):
    result = files(project, {"pair": {"a": {"lock": "db"}, "b": {"lock": "db"}}}).run("run")
    assert result.code > 0
    assert "2 of them have the lock 'db'" in result.stderr


@pytest.mark.full
def test_a_signal_ends_the_wait_and_a_resumed_run_repeats_the_group(project):
    slow = 'cd "$DYNOBOX_SUITE_DIR/.."; [ -e waits ] || { touch waits; sleep 300; }'
    process = files(project, {"pair": {"a": {"setup": [slow]}, "b": {}}}).start("run", "--out", "../out")
    eventually((project.base / "waits").exists)
    process.send_signal(signal.SIGINT)
    assert ended(project.finish(process)) == dict.fromkeys("ab", "interrupted")
    assert not list(project.scratch.iterdir())
    assert ended(project.run("run", "--out", "../out", "--resume")) == dict.fromkeys("ab", "passed")


@pytest.mark.parametrize("phase", [Phase.WORKSPACE, Phase.LAUNCH, Phase.LEFTOVERS])
def test_a_sibling_that_a_stop_ended_first_lets_no_trial_go_on_to_be_judged(tmp_path, phase):
    def stopped(seconds):
        raise Interrupted

    siblings = Siblings("ab", tmp_path)
    siblings.end(SimpleNamespace(trial="a", skip=None), stopped=True)
    trial = SimpleNamespace(planned=SimpleNamespace(id="b"), pause=stopped)
    with pytest.raises(Interrupted), siblings.in_step(trial, phase):
        pytest.fail("it went on")


@pytest.mark.parametrize(
    ("other", "retries", "starts", "last"),
    [
        pytest.param("b", 1, 4, "passed", marks=pytest.mark.full),
        pytest.param("b", 0, 4, "passed", marks=pytest.mark.full),
        ("bad", 1, 2, "interrupted"),
    ],
)
def test_an_outage_repeats_the_group_but_replaces_no_failure(project, other, retries, starts, last):
    suite(project, ["a", other], "a", siblings=True, retries={"provider": retries})
    first = ended(project.run("run", "--out", "../out"))
    assert first["a"] == ("passed" if retries and other == "b" else "provider")
    result = project.run("run", "--out", "../out", "--resume")
    assert ended(result) == {"a": last, other: first[other]}, result.output
    assert len(started(project).split()) == starts


def test_a_budget_takes_a_group_whole_or_not_at_all(project):
    suite(project, "ab", "", siblings=True, iterations=2, budgetUsd=3.5)
    kinds = [(job["skip"] or {}).get("kind", job["status"]) for job in project.run("run").records]
    assert kinds == ["passed", "passed", "budget", "budget"]


@pytest.mark.full
def test_siblings_in_containers_share_the_repository(project, engine):
    files(project, {"trio": {name: {"run": MEET, "env": {"NAME": name}, "timeout": "60s"} for name in "abc"}})
    config = {
        "backends": {engine.name: {"image": engine.image}},
        "tiers": {"t": {"siblings": True, "backends": [engine.name]}},
    }
    result = project.write({"dynobox.yaml": json.dumps(config)}).run("run", env=engine.env)
    assert ended(result) == dict.fromkeys("abc", "passed"), result.output
