"""A run that is stopped or killed still brings down what its trials brought up."""

import json
import shutil
import signal
import time

import pytest

from dynobox.engine import signals
from dynobox.store.duties import notes_folder
from dynobox.trial.runtime import Stop
from tests.support.processes import eventually

SECRET, PLAIN = "hunter2-is-a-long-one", "passed-under-a-plain-name"
PASSED = {"API_TOKEN": SECRET, "ACCOUNT": PLAIN}
HOLD = 'touch "$DYNOBOX_SUITE_DIR/$me.held"; sleep 300'
# Until it is ended, it would bring up again what teardown takes down.
BUSY = 'touch "$DYNOBOX_SUITE_DIR/$me.held"; while :; do touch "$DYNOBOX_SUITE_DIR/$me.up"; sleep 0.02; done'
UNTIL_GO = 'touch "$DYNOBOX_SUITE_DIR/$me.held"; until [ -e "$DYNOBOX_SUITE_DIR/go" ]; do sleep 0.05; done'


def say(word):
    return f'echo {word} >> "$DYNOBOX_SUITE_DIR/$me.said"'


def scenario(name, **keys):
    return {"name": name, "run": "true", "teardown": [say("scenario")], **keys, "env": {"me": name}}


def service(**keys):
    return {"web": {"start": "true", "stop": say("stop"), "portFrom": HOLD, **keys}}


def hold(project, scenarios, *flags, suite="tiers: {t: {}}", env=None):
    project.write({"a.dyno.yaml": json.dumps({"scenarios": scenarios}), "dynobox.yaml": suite})
    process = project.start("run", "--jobs", len(scenarios), *flags, env=env)
    eventually(lambda: len(list(project.path.glob("*.held"))) == len(scenarios) or process.poll() is not None)
    assert process.poll() is None, project.finish(process).output
    return process


def kill(project, process):
    process.kill()
    project.finish(process)


def hurry(project, process):
    process.send_signal(signal.SIGINT)
    eventually(lambda: said(project, "a"))
    time.sleep(2 * signals.ECHO_SECONDS)
    process.send_signal(signal.SIGTERM)
    return project.finish(process)


def said(project, name):
    file = project.path / f"{name}.said"
    return file.read_text().split() if file.exists() else []


def notes(project):
    return list((project.base / "home/.local/state/dynobox/teardown").glob("*"))


def left(project):
    return [*notes(project), *project.scratch.iterdir()]


EVERY_PHASE = [
    scenario("prep", prep=[HOLD]),
    scenario("setup", setup=[HOLD]),
    scenario("start", services=service(start=BUSY, stop=f'rm "$DYNOBOX_SUITE_DIR/$me.up"; {say("stop")}')),
    scenario("ready", services=service()),
    scenario("command", run=BUSY, teardown=['rm "$DYNOBOX_SUITE_DIR/$me.up"; sleep 0.2', say("scenario")]),
    scenario("verify", assertions=[{"type": "verify.command", "command": HOLD, "exitCode": 0}]),
    scenario("teardown", teardown=[f"{UNTIL_GO}; sleep 0.3", say("scenario")]),
    {
        **{key: value for key, value in scenario("agent").items() if key != "run"},
        "prompt": "p",
        "harnesses": ["playback"],
        "script": [{"shell": HOLD}],
        "assertions": [{"type": "artifact.exists", "path": "x"}],
    },
]
LAYERS = json.dumps({
    "backends": {"b": {"wrap": ["env"]}},
    "variants": {"v": {"teardown": [say("variant")]}},
    "tiers": {"t": {"backends": ["b"], "variants": ["v"]}},
})  # fmt: skip


@pytest.mark.parametrize(
    "name",
    ["SIGALRM", *(pytest.param(each, marks=pytest.mark.full) for each in ("SIGINT", "SIGTERM", "SIGHUP"))],
)
def test_a_stop_in_any_phase_runs_each_stop_and_teardown_once(project, name):
    process = hold(project, EVERY_PHASE, "--deadline", "10m", suite=LAYERS)
    process.send_signal(signal.Signals[name])  # SIGALRM is how the deadline comes
    project.write({"go": ""})
    result = project.finish(process)
    for each in (each["name"] for each in EVERY_PHASE):
        stop = ["stop"] if each in ("start", "ready") else []
        assert (each, said(project, each)[: len(stop)]) == (each, stop)
        assert (each, sorted(said(project, each)[len(stop) :])) == (each, ["scenario", "variant"])
        assert (result.job(each)["status"], result.job(each)["warnings"]) == ("interrupted", [])
    assert result.code == (1 if name == "SIGALRM" else 128 + signal.Signals[name])
    assert (result.gate["verdict"], (result.folder / "junit.xml").exists()) == ("failed", True)
    assert [*left(project), *project.path.glob("*.up")] == []


def test_a_second_signal_leaves_the_rest_to_clean_and_no_secret_on_disk(project):
    last = f'test "$API_TOKEN$ACCOUNT" = "$(cat "$DYNOBOX_SUITE_DIR/both")" && test -e made && {say("last")}'
    slow = scenario(
        "a",
        passEnv=list(PASSED),
        run=f"touch made; echo $API_TOKEN $ACCOUNT; {HOLD}",
        teardown=[say("first"), UNTIL_GO, last],
    )
    proxy = {"ALL_PROXY": "http://me:pw@localhost:9"}
    process = hold(project.write({"both": SECRET + PLAIN}), [slow], env=PASSED | proxy)
    result = hurry(project, process)
    assert (result.code, result.job("a")["status"], said(project, "a")) == (130, "interrupted", ["first"])
    assert "teardown was not finished; run `dynobox clean`" in result.job("a")["warnings"][0]
    assert "the teardown of 1 trial was not finished; run `dynobox clean`" in result.stderr
    for file in (*notes(project), *filter(lambda each: each.is_file(), project.scratch.rglob("*"))):
        assert not [value for value in (*PASSED.values(), "me:pw") if value in file.read_text()], file

    refused = project.write({"go": ""}).run("clean", env={"ACCOUNT": "another"})
    assert (refused.code, said(project, "a")) == (1, ["first"])
    assert "set API_TOKEN, ACCOUNT as in that run" in refused.stderr
    assert project.run("clean", env=PASSED).code == 0
    assert (said(project, "a"), left(project)) == (["first", "last"], [])


@pytest.mark.full
def test_the_agents_session_is_not_left_with_a_secret_and_a_login_is(project):
    talks = {
        **EVERY_PHASE[-1],
        "env": {"me": "a"},
        "passEnv": ["API_TOKEN"],
        "setup": ["echo $API_TOKEN > ~/login.json"],
        "script": [{"shell": f"echo $API_TOKEN > ~/session.jsonl; {HOLD}"}],
        "teardown": [say("first"), UNTIL_GO],
    }
    hurry(project, hold(project, [talks], env=PASSED))
    files = filter(lambda each: each.is_file(), project.scratch.rglob("*"))
    assert [each.name for each in files if SECRET in each.read_text()] == ["login.json"]
    assert project.run("clean", "--forget").code == 0


def test_after_sigkill_clean_finishes_what_was_noted_and_nothing_planted(project):
    process = hold(project, [scenario("a", services=service())])
    assert (project.run("clean").stdout, said(project, "a")) == ("nothing to remove\n", [])  # the run lives
    kill(project, process)
    (note,) = notes(project)
    planted = note.read_text().replace("echo ", "echo planted ")
    (work,) = project.scratch.glob("*/*/work")
    for folder in (work, work.parent, work.parent.parent, process.folder, project.path / "dynobox/teardown"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / note.name).touch(0o600)
        (folder / note.name).write_text(planted)
    result = project.run("clean", env={"XDG_STATE_HOME": "."})
    assert (result.code, said(project, "a"), left(project)) == (0, ["stop", "scenario"], [])
    assert "finished 'stop' of the service 'web' of a (" in result.stdout


SIBLINGS = "tiers: {t: {siblings: true}}"
IN_REPOSITORY = f"git rev-parse --verify trial-1 && test -e $TMPDIR/shared && {say('scenario')}"


@pytest.mark.full
def test_siblings_that_were_killed_are_cleaned_from_their_own_project_under_any_tmpdir(project):
    scenarios = [
        scenario("a", setup=[HOLD], teardown=[IN_REPOSITORY]),
        scenario(
            "waits", setup=['touch $TMPDIR/shared "$DYNOBOX_SUITE_DIR/waits.held"'], teardown=[IN_REPOSITORY]
        ),
    ]
    kill(project, hold(project, scenarios, suite=SIBLINGS))
    own, project.path = project.path, project.base / "another"
    project.path.mkdir()
    for flags in ([], ["--forget"]):
        other = project.run("clean", *flags)
        assert (other.code, other.stdout.count(f"to a `dynobox clean` in {own}\n")) == (0, 2)
    assert (len(notes(project)), list(own.glob("*.said"))) == (2, [])
    elsewhere, project.path = project.path, own
    assert project.run("clean", env={"TMPDIR": str(elsewhere)}).code == 0
    assert (said(project, "a"), said(project, "waits"), left(project)) == (["scenario"], ["scenario"], [])


@pytest.mark.full
def test_a_sibling_that_lost_its_supervisor_keeps_the_repository_for_clean(project):
    scenarios = [
        scenario("a", run="kill -9 $PPID", teardown=[IN_REPOSITORY]),
        scenario("b", run="touch $TMPDIR/shared"),
    ]
    files = {"a.dyno.yaml": json.dumps({"scenarios": scenarios}), "dynobox.yaml": SIBLINGS}
    assert "run `dynobox clean`" in project.write(files).run("run").stderr
    assert (project.run("clean").code, said(project, "a"), left(project)) == (0, ["scenario"], [])


def test_notes_are_never_kept_under_the_current_folder(monkeypatch):
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.setenv("HOME", ".")
    assert notes_folder().is_absolute()


@pytest.mark.full
def test_teardown_that_hangs_is_ended_and_a_service_hears_its_port(project):
    serve = "python3 -u -m http.server --bind 127.0.0.1 0 > log 2>&1 &"
    port = r"sed -n 's/.* port \([0-9]*\) .*/\1/p' log | tee ../port"
    stop = f'{UNTIL_GO}; test "${{DYNOBOX_PORT_WEB}}" = "$(cat ../port)" && {say("stop")}'
    web = service(start=serve, portFrom=port, stop=f"trap '' TERM; {stop}")
    process = hold(project, [scenario("a", run=HOLD, services=web)])
    process.terminate()
    result = project.finish(process)
    assert (result.code, len(result.job("a")["warnings"]), said(project, "a")) == (143, 2, [])
    assert project.write({"go": ""}).run("clean").code == 0
    assert (said(project, "a"), left(project)) == (["stop", "scenario"], [])


@pytest.mark.full
def test_clean_names_what_it_cannot_finish(project):
    scenarios = [
        scenario(
            "fails", run=HOLD, passEnv=["API_TOKEN"], teardown=["echo no $API_TOKEN; exit 3", say("next")]
        ),
        scenario("secret", run=HOLD, vars={"db_password": SECRET}, teardown=["drop ${db_password}"]),
        scenario("gone", run=f"touch gone; {HOLD}"),
        scenario("copied", run=HOLD),
    ]
    kill(project, hold(project, scenarios, env=PASSED))
    assert not [note for note in notes(project) if SECRET in note.read_text()]
    shutil.rmtree(next(project.scratch.glob("*/*/work/gone")).parent.parent)
    next(note for note in notes(project) if '"copied (' in note.read_text()).chmod(0o644)
    later = project.write({"a.dyno.yaml": json.dumps({"scenarios": [scenario("later")]})}).run("run")
    assert (later.code, "an earlier run did not finish its teardown" in later.stderr) == (0, True)
    result = project.run("clean", env=PASSED)
    for words in (
        "no REDACTED_API_TOKEN\n  it exited with code 3",
        "since a command holds a secret, which is never written down. This is left to you:\n  drop REDACTED",
        "since the trial's folder is gone",
        "it is not private to you",
    ):
        assert words in result.stderr
    assert (result.code, len(notes(project))) == (1, 2)
    forgot = project.run("clean", "--forget")
    assert (forgot.code, "exit 3" in forgot.stdout, left(project)) == (0, True, [])
    assert [said(project, each["name"]) for each in scenarios] == [["next"], [], [], []]


@pytest.mark.full
def test_a_run_that_cannot_keep_notes_says_so_only_when_something_is_left(project):
    env = {"XDG_STATE_HOME": str(project.path / "a.dyno.yaml")}
    slow = scenario("a", teardown=[say("first"), UNTIL_GO])
    result = hurry(project, hold(project, [slow], env=env))
    assert "`dynobox clean` will not know of it" in result.job("a")["warnings"][0]
    result = project.write({"go": ""}).run("run", env=env)
    assert (result.code, result.job("a")["warnings"], left(project)) == (0, [], [])


@pytest.mark.full
def test_a_watch_passes_on_both_signals(project):
    slow = scenario("a", run=HOLD, teardown=[say("first"), f"sleep 4; {say('late')}"])
    result = hurry(project, hold(project, [slow], "--watch"))
    assert (result.code, said(project, "a")) == (130, ["first"])
    assert "run `dynobox clean`" in result.stderr
    assert (project.run("clean").code, said(project, "a")) == (0, ["first", "late"])


@pytest.mark.full
def test_fail_fast_lets_a_running_trial_end_with_its_teardown(project):
    scenarios = [
        scenario("fails", run=f"{UNTIL_GO}; false"),
        scenario("slow", run=f"{UNTIL_GO}; sleep 1"),
    ]
    process = hold(project, scenarios, "--fail-fast")
    result = project.write({"go": ""}).finish(process)
    assert (result.code, result.job("slow")["status"], said(project, "slow")) == (1, "passed", ["scenario"])


@pytest.mark.full
def test_a_fault_of_an_instrument_does_not_cost_the_teardown(project):
    broken = """
        from dynobox.api import Instrument, Phase
        __all__ = ["Broken"]
        class Broken(Instrument):
            def collect(self, phase):
                if phase.name == self.trial.cell.scenario.name:
                    raise KeyError("oops")
                return ()
        """
    names = ("SNAPSHOT", "TEARDOWN")
    scenarios = json.dumps({"scenarios": list(map(scenario, names))})
    files = {"broken.py": broken, "dynobox.yaml": "extensions: [./broken.py]", "a.dyno.yaml": scenarios}
    result = project.write(files).run("run")
    assert (result.code, [said(project, name) for name in names]) == (1, 2 * [["scenario"]])
    assert "oops" in result.stdout


@pytest.mark.parametrize(
    ("received", "ends_at"),
    [
        ({0: signal.SIGINT}, 6),
        ({0: signal.SIGTERM, 0.1: signal.SIGTERM}, 6),
        ({0: signal.SIGINT, 2: signal.SIGTERM}, 2),
        ({0: signal.SIGALRM}, 60),
        ({0: signal.SIGALRM, 10: signal.SIGINT}, 16),
    ],
)
def test_how_long_teardown_may_take(monkeypatch, received, ends_at):
    def at(second):
        monkeypatch.setattr(time, "monotonic", lambda: 1000 + second)
        return stop.overdue

    stop = Stop()
    with signals.Signals(stop, 3600).handled():
        for second, number in received.items():
            at(second)
            signal.raise_signal(number)
    assert (at(ends_at - 0.05), at(ends_at)) == (False, True)
