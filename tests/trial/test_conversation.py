"""Replies and personas, on `playback` and on commands that stand in for a faulty CLI."""

import json
import shutil
import signal
import time

import pytest
import yaml

from tests.support.project import need

TWO_TURNS = [{"shell": "echo one"}, {"say": "Which name?"}, {"shell": "touch named"}, {"say": "Made it."}]
MADE = [{"type": "artifact.exists", "path": "named"}]
# Plays the user: notes what it was given, and says the next line of `lines`.
ACTOR = """#!/bin/sh
here=$(dirname "$0")
cat >> "$here/briefs"; ls -A >> "$here/folders"; pwd >> "$here/folders"
eval "$(sed -n "$(grep -c '^<persona>' "$here/briefs")p" "$here/lines")"
"""


def write(project, *scenarios, config=None):
    base = {"prompt": "Go.", "user": {"replies": ["Call it named."]}, "script": TWO_TURNS, "assertions": MADE}
    file = {"harnesses": ["playback"], "scenarios": [base | each for each in scenarios]}
    for scenario in file["scenarios"]:
        if scenario["script"] is None:
            del scenario["script"]
    return project.write({"a.dyno.yaml": json.dumps(file), "dynobox.yaml": json.dumps(config or {})})


def said(job):
    return [(turn["prompt"], turn["finalMessage"]) for turn in job["turns"]]


def cause(result, name):
    return result.job(name)["diagnostics"][0]


@pytest.mark.quick
def test_claims_and_reports_span_the_turns(project):
    scenario = {
        "name": "passed",
        "vars": {"who": "Zoë"},
        "env": {"MY_TOKEN": "s3cret-value-123"},
        "user": {"replies": ["  For ${who}\x1b[2J.\n", "Use s3cret-value-123."]},
        "hooks": [{"event": "preToolUse", "command": "true"}],
        "cliMocks": {"gh": {"responses": [{"stdout": "first"}, {"stdout": "second"}]}},
        "script": [
            *({"shell": "gh a"}, {"say": "For whom?"}, {"say": "Which key?"}),
            *({"shell": "gh b", "expect": {"includes": "second"}}, {"say": "Done."}),
        ],
        "assertions": [
            {"type": "command.called", "executable": "gh", "times": {"min": 2, "max": 2}},
            {"type": "transcript.contains", "text": "For whom?"},
            {"type": "finalMessage.contains", "text": "Done."},
            {"type": "model.saw", "text": "For Zoë"},
        ],
    }
    earlier = {"name": "assertion_failed", "assertions": [{"type": "finalMessage.contains", "text": "Which"}]}
    result = write(project, scenario, earlier).run("run", "--keep", "all", "--verbose")
    result.assert_statuses_as_named()
    job = result.job("passed")
    assert said(job)[:2] == [("Go.", "For whom?"), ("For Zoë\x1b[2J.", "Which key?")]
    assert "s3cret" not in json.dumps(job) + result.output
    assert "turn 2: For Zoë" in result.stdout
    assert "\x1b[2J" not in result.stdout

    shown = project.run("show", result.folder, job["jobId"]).stdout
    rows = [line.split() for line in shown.partition("Timeline")[2].partition("\n\n")[0].splitlines()[1:]]
    assert [row[0] for row in rows if row[0] != "|"][:12] == [
        *("user", "hook", "tool", "mock", "message"),
        *("user", "message"),
        *("user", "hook", "tool", "mock", "message"),
    ]
    assert "turn 2: For Zo" in (result.folder / "report.html").read_text(encoding="utf-8")
    recorded = yaml.safe_load(project.run("record", result.folder, job["jobId"]).stdout)
    assert recorded["script"] == [{key: each[key] for key in list(each)[:1]} for each in scenario["script"]]

    judged = project.run("judge", result.folder)
    assert "1 passed, 1 failed" in judged.output
    write(project, scenario | {"user": {"replies": ["Other.", "Words."]}}, earlier)
    assert "user has changed" in project.run("judge", result.folder).output


def test_a_turn_that_goes_wrong_is_no_pass(project):
    three = {"user": {"replies": ["One.", "Two."]}}
    anything = {"assertions": [{"type": "command.called", "executable": "echo"}]}
    wrappers = {
        "nameless": '"$@" | grep -v session_id',
        "forgetful": """sed 's/"resume": "[a-z]*"/"resume": null/' | "$@" """,
        "deaf": """in=$(cat); case $in in *'"resume": null'*) printf %s "$in" | "$@";;
                   *) echo '{"type":"message","text":"Hm."}'; echo '{"type":"end"}';; esac""",
    }
    project.write({name: f"#!/bin/sh\n{line}\n" for name, line in wrappers.items()})
    config = {"harnesses": {name: {"command": [f"./{name}"], "like": "playback"} for name in wrappers}}
    result = write(
        project,
        *({"name": f"harness_failed: {name}", "harnesses": [name], **anything} for name in wrappers),
        {"name": "harness_failed: error", **three, "script": [*TWO_TURNS[:3], {"error": {"status": 500}}]},
        {"name": "harness_failed: mock", "cliMocks": {"gh": {"responses": [{}]}},
         "script": [{"shell": "gh; gh"}, {"say": "?"}, {"say": "!"}]},
        {"name": "passed: a mock's own exit code", "cliMocks": {"gh": {"response": {"exitCode": 3}}},
         "script": [{"shell": "gh", "expect": {"includes": "3"}}, *TWO_TURNS[1:]]},
        {"name": "harness_failed: steps left", "args": ["may bring a hook"],
         "script": [{"say": "?"}, *TWO_TURNS]},
        {"name": "harness_failed: slow", "timeout": "3s",
         "script": [{"shell": "sleep 2"}, {"say": "?"}, {"shell": "sleep 2; touch named"}]},
        {"name": "harness_failed: path", "harnesses": ["deaf"], "user": {"replies": ["/srv/lists"]},
         "script": TWO_TURNS[:2], **anything},
        config=config,
    ).run("run", "--jobs", "2")  # fmt: skip
    result.assert_statuses_as_named()
    for name, words, turns in (
        ("nameless", "reply 1 was never sent: nameless reported no session", 1),
        ("forgetful", "reply 1 came without the earlier turns", 2),
        ("deaf", "reply 1 never reached the model", 2),
        ("path", "reply 1 never reached the model", 2),
        ("error", "playback in turn 2 reported an error", 2),
        ("mock", "reply 1 was never sent: a mock had no answer", 1),
        ("steps left", "the `say` of step 3 of 5 ended the turn", 2),
    ):
        assert words in cause(result, f"harness_failed: {name}")
        assert len(result.job(f"harness_failed: {name}")["turns"]) == turns
    assert "timed out after 3s" in cause(result, "harness_failed: slow")


@pytest.mark.quick
def test_what_a_harness_cannot_do_is_a_skip_in_the_plan(project):
    result = write(
        project,
        {"name": "plain", "harnesses": ["plain"]},
        {"name": "compact", "user": {"replies": ["/compact keep the names"]}},
        {"name": "clear", "user": {"replies": ["/clear"]}},
        {"name": "command", "user": {"replies": ["/acme:tidy up"]}},
        {"name": "persona", "user": {"persona": "A cook."}},
        config={"harnesses": {"plain": {"command": ["cat"]}}},
    ).run("run")
    reasons = {name: job["skip"]["reason"] for name, (job,) in result.jobs.items()}
    assert (reasons["plain"], reasons["compact"]) == (
        "plain on host lacks replies",
        "playback on host lacks compact",
    )
    assert reasons["clear"] == "playback on host lacks clear"
    assert reasons["command"] == "playback on host lacks slashCommands"
    assert "needs a live model" in reasons["persona"]
    assert (result.folder / "plan.json").read_text(encoding="utf-8").count('"unsupported"') >= 5


def test_programs_of_every_turn_are_traced(project):
    need(shutil.which("strace"), "strace is not installed")
    script = [{"shell": "uname; sleep 20 >/dev/null 2>&1 &"}, {"say": "?"}, {"shell": "sh -c 'id'"}]
    ran = [{"type": "process.ran", "executable": name} for name in ("uname", "id")]
    write(
        project,
        {
            "name": "passed",
            "script": script,
            "assertions": [*ran, {"type": "process.notRan", "executable": "tty"}],
        },
        {
            "name": "assertion_failed",
            "script": script,
            "assertions": [{"type": "process.notRan", "executable": "id"}],
        },
    ).run("run").assert_statuses_as_named()


def test_a_signal_ends_a_later_turn(project):
    script = [{"say": "?"}, {"shell": 'touch "$DYNOBOX_SCENARIO_DIR/began"; sleep 600'}, {"say": "?"}]
    process = write(project, {"name": "a", "script": script, "user": {"replies": ["1", "2"]}}).start("run")
    while process.poll() is None and not (project.path / "began").exists():
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=120)
    assert process.returncode == 130
    assert '"interrupted"' in (process.folder / "results.ndjson").read_text(encoding="utf-8")


def with_persona(project, lines, more=None, **user):
    for name in ("briefs", "folders"):
        (project.path / name).unlink(missing_ok=True)
    project.write({"actor": ACTOR, "lines": "\n".join(lines) + "\n"})
    scenario = {"id": "a", "name": "a", "user": {"persona": " A cook. ", "harness": "actor", **user}}
    config = {"harnesses": {"actor": {"command": ["./actor"]}}}
    return write(project, scenario | (more or {}), config=config).run("run", "--keep", "all")


def test_a_persona_writes_the_replies_and_a_recording_keeps_them(project):
    script = [{"say": "I hold ${$}{DYNOBOX_NONCE} and s3cret-value-123."}, *TWO_TURNS[1:]]
    lines = ["echo ' UUIDs. Done for now? '", "echo 'Use ${DYNOBOX_NONCE}'", """echo '**"Done!"**.'"""]
    more = {"script": script, "setup": ["touch own"], "env": {"MY_TOKEN": "s3cret-value-123"}}
    result = with_persona(project, lines, more)
    job = result.job("a")
    assert job["status"] == "passed", result.output
    assert [prompt for prompt, _ in said(job)] == ["Go.", "UUIDs. Done for now?", "Use ${DYNOBOX_NONCE}"]
    brief = (project.path / "briefs").read_text().rpartition("<persona>")[2]
    places = [
        brief.index(each) for each in ("A cook.", "Go.", "I hold ${DYNOBOX_NONCE}", "UUIDs", "Made it.")
    ]
    assert places == sorted(places)
    assert "s3cret" not in brief
    folders = (project.path / "folders").read_text().splitlines()
    assert len(set(folders)) == len(folders) == 3  # each was new and empty
    assert not list(project.scratch.glob("*/*/work"))

    assert project.run("record", result.folder, job["jobId"], "--write").code == 0
    again = with_persona(project, ["exit 9"], {"script": None})
    assert again.job("a")["status"] == "passed", again.output
    assert [prompt for prompt, _ in said(again.job("a"))] == [prompt for prompt, _ in said(job)]
    assert not (project.path / "briefs").exists()


@pytest.mark.parametrize(
    ("lines", "status", "turns", "words"),
    [
        (["echo More.", "exit 9"], "passed", 2, ""),  # at maxTurns it is not asked
        (["echo done"], "harness_failed", 1, "the script was not played to its end"),
        (["echo Broken. >&2; exit 9"], "harness_failed", 1, "no reply 1: actor exited with code 9"),
        (["echo"], "harness_failed", 1, "actor said nothing"),
    ],
)  # fmt: skip
def test_how_a_persona_ends(project, lines, status, turns, words):
    job = with_persona(project, lines, maxTurns=2).job("a")
    assert (job["status"], len(job["turns"])) == (status, turns)
    assert words in "".join(job["diagnostics"])
    assert job["evidence"]


def test_a_persona_is_under_the_trials_time_limit(project):
    job = with_persona(project, ["sleep 600"], {"timeout": "3s"}).job("a")
    assert "timed out" in job["diagnostics"][0]


@pytest.mark.parametrize(
    ("user", "words"),
    [
        ("{replies: [a], persona: b}", "not both"),
        ("{replies: []}", "1 to 19 replies"),
        ("{replies: ['  ']}", "replies"),
        ("{replies: [a], maxTurns: 3}", "belongs to a 'persona'"),
        ("{persona: b, maxTurns: 1}", "maxTurns"),
        ("{persona: b, harness: codx}", "did you mean 'codex'"),
        ("{persona: b, model: scripted}", "needs a live model"),
        ("{persona: b, harness: playback}", "needs a live model"),
    ],
)
def test_a_user_that_makes_no_sense_is_refused_in_yaml_and_javascript(project, user, words):
    scenario = {"name": "a", "prompt": "Go.", "assertions": MADE, "user": yaml.safe_load(user)}
    text = json.dumps({"scenarios": [scenario]})
    module = f"import {{defineDyno}} from '@dynobox/sdk';\nexport default defineDyno({text});"
    output = project.write({"a.dyno.yaml": text, "b.dyno.mjs": module}).run("validate").output
    for file in ("a.dyno.yaml:1", "b.dyno.mjs:2"):
        assert any(file in line and words in line for line in output.splitlines()), output
