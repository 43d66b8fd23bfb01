"""`dynobox bisect`, with real npm."""

import json
import os
import re
import shlex
import shutil
import signal
import time

import pytest

from tests.support.releases import published, reruns, with_acme

WORKS, BROKEN = "touch a b", "touch b"
HISTORY = {
    "1.0.0": WORKS,
    "1.2.0": WORKS,
    "1.9.0": WORKS,
    "1.10.0-rc.1": BROKEN,
    "1.10.0-linux-x64": BROKEN,
    "1.10.0": BROKEN,
    "2.0.0": BROKEN,
    "2.1.0": "touch a",
    "2.2.0": None,
    "2.3.0": "echo unknown option >&2; exit 2",
    "2.4.0": BROKEN,
    "3.0.0": "touch a",
    "3.1.0": 'touch "$MARK"; sleep 600',
    "3.2.0": BROKEN,
}
SCENARIOS = """
scenarios:
  - id: a
    prompt: p
    script: [{say: x}]
    env: {MARK: "${DYNOBOX_SUITE_DIR}/mark"}
    assertions: [{type: artifact.exists, path: a}]
  - {id: b, prompt: p, script: [{say: x}], assertions: [{type: artifact.exists, path: b}]}
  - {id: paid, prompt: p, assertions: [{type: artifact.exists, path: a}]}
  - {id: unit, run: "false"}
"""
NESTED_HOOK = """
scenarios:
  - id: nested-src
    prompt: Add a file to the app.
    fixtures: project
    script: [{write: {path: app/src/a.txt, content: a}}, {say: Done.}]
    assertions: [{type: artifact.exists, path: hook-ran}]
"""


@pytest.fixture(scope="module")
def npm(tmp_path_factory):
    with published(tmp_path_factory.mktemp("registry"), HISTORY) as settings:
        yield settings


@pytest.fixture
def acme(project, npm):
    return with_acme(project, npm, SCENARIOS)


def kept(project):
    """The programs and downloads that are left on the disk."""
    return [*project.base.glob("cache/**/acme"), *project.base.glob("cache/**/_cacache")]


def test_it_names_the_first_bad_release_and_keeps_only_its_evidence(acme):
    result = acme.run("bisect", "acme", "1.0.0", "2.0.0", "--out", "found")
    assert result.code == 0, result.output
    assert "acme: 5 releases from 1.0.0 to 2.0.0\nLeft out: 1 trial on live models" in result.stdout
    assert "FIRST BAD  acme 1.10.0; the last good release is 1.9.0\n  4 runs with 5 trials" in result.stdout
    assert "in 1 of 1 trial" in result.stdout
    assert os.listdir(result.folder) == ["1.10.0"]
    assert (acme.path / re.search(r"evidence: (.*)", result.stdout)[1]).is_dir()
    assert not kept(acme)
    assert not list(acme.base.glob("home/.npm/**/index-v5/*/*/*"))[1:]  # only the list of versions
    (command,) = reruns(result.stdout)
    (job,) = acme.run(*command).records
    assert (job["status"], job["conditions"]["harnessVersion"]) == ("assertion_failed", "1.10.0")


@pytest.mark.full
def test_releases_that_do_not_start_leave_a_range(acme):
    result = acme.run("bisect", "acme", "2.1.0", "2.4.0", "--scenario", "a,paid", "--live")
    assert result.code == 3, result.output
    assert "one of 3, from 2.2.0 to 2.4.0; the last good release is 2.1.0" in result.stdout
    assert re.search(r"2\.2\.0: .*`acme --version` failed.*\n  2\.3\.0: .*unknown option", result.stdout)
    assert "again: dynobox bisect acme 2.1.0 2.4.0 --scenario a,paid --live\n" in result.stdout
    assert len(reruns(result.stdout)) == 2


def test_a_persona_is_not_played_unasked(project, npm):
    keys = "prompt: p, script: [{say: x}], assertions: [{type: artifact.exists, path: a}]"
    talk = f"scenarios: [{{id: talk, {keys}, user: {{persona: Terse., harness: own}}}}]"
    suite = "harnesses: {own: {command: 'echo Go on.'}}"
    result = with_acme(project, npm, talk, suite).run("bisect", "claude-code", "1.0.0", "2.0.0")
    assert result.code == 1 and "Pass --live" in result.stderr, result.output


def test_ctrl_c_leaves_no_release_and_says_how_to_go_on(acme):
    running = acme.start("bisect", "acme", "3.0.0", "latest", "a.dyno.yaml")
    while not (acme.path / "mark").exists():
        assert running.poll() is None, acme.finish(running).output
        time.sleep(0.05)
    running.send_signal(signal.SIGINT)
    result = acme.finish(running)
    assert result.code == 130
    assert "3.1.0: not tried\nTo go on: dynobox bisect acme 3.0.0 3.2.0 a.dyno.yaml\n" in result.stdout
    assert not kept(acme)
    assert [each.name for each in acme.path.glob(".dynobox/runs/*/*")] == ["3.2.0"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        ("acme 1.9.0 1.10.0-rc.1", 0, "FIRST BAD  acme 1.10.0-rc.1"),
        ("acme 1.0.0 1.9.0", 1, "1.9.0 is not bad"),
        ("acme 1.10.0 2.0.0", 1, "1.10.0 is not good"),
        ("acme 1.0.0 2.0.0 --scenario paid", 1, "Pass --live"),
        ("acme 1.0.0 2.0.0 --scenario typo", 1, "no agent scenario to run"),
        ("acme 2.0.0 1.0.0", 2, "GOOD must be older"),
        ("acme 1.5.0 2.0.0", 2, "nearest: 1.2.0 and 1.9.0"),
        ("acme 1.0.0 2.0.0-x.tgz", 2, "give a full version"),
        ("acme 1.0.0 2.0.0 --out .", 2, "not empty"),
        ("playback 1.0.0 2.0.0", 2, "no npm package"),
        ("acne 1.0.0 2.0.0", 2, "unknown harness"),
    ],
)
def test_the_exit_code_says_how_it_ended(acme, arguments, code, said):
    result = acme.run("bisect", *shlex.split(arguments))
    assert (result.code, said in result.output) == (code, True), result.output
    assert not kept(acme)


@pytest.mark.full
def test_it_finds_the_claude_code_release_that_anchored_the_paths_of_hooks(project):
    """From 2.1.213 on, `src/**` in a hook's `if` means only the `src` in the project's root."""
    hook = {"type": "command", "if": "Write(src/**)", "command": "touch hook-ran"}
    settings = {"hooks": {"PostToolUse": [{"matcher": "Write", "hooks": [hook]}]}}
    project.write({"a.dyno.yaml": NESTED_HOOK, "project/.claude/settings.json": json.dumps(settings)})
    npmrc = os.path.expanduser("~/.npmrc")
    project.env |= {"npm_config_userconfig": npmrc, "DYNOBOX_CACHE_DIR": str(project.base / "cache")}
    project.env |= {key: value for key, value in os.environ.items() if key.lower().startswith("npm_config_")}
    result = project.run("bisect", "claude-code", "2.1.200", "2.1.220")
    assert "FIRST BAD  claude-code 2.1.213; the last good release is 2.1.212" in result.stdout, result.output
    plain = project.run("run", "--harness", "claude-code@2.1.212,claude-code@2.1.213", "--install")
    ends = {job["conditions"]["harnessVersion"]: job["status"] for job in plain.records}
    assert ends == {"2.1.212": "passed", "2.1.213": "assertion_failed"}
    shutil.rmtree(project.base / "cache")  # pytest keeps its folders, and these are large
