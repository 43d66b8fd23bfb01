"""Runs on pinned releases, and what the printed rerun commands do when they are run."""

import html
import json
import re
import shlex
import shutil
from xml.etree import ElementTree

import pytest

from dynobox.engine.planning import prepare
from dynobox.records.plan import Filters
from tests.support.releases import program, published, reruns, with_acme

SCENARIOS = """
scenarios:
  - {id: a, name: first, prompt: p, script: [{say: x}], assertions: [{type: artifact.exists, path: a}]}
  - {id: b, name: a, prompt: p, script: [{say: x}], assertions: [{type: artifact.exists, path: b}]}
"""
TANGLED = """
variants: {v: {env: {A: b}}}
backends: {wrapped: {wrap: [env]}}
tiers:
  first: {harnesses: [acme@1.0.0]}
  wide:
    needs: [first]
    events: [schedule]
    harnesses: [{id: acme@latest, permissionMode: dangerous}, acme@latest]
    backends: [host, wrapped]
    include: [{variant: v, backend: host}]
    exclude: [{harness: acme@2.0.0}]
    overrides: [{harness: acme, scenario: first, iterations: 2}]
"""


@pytest.fixture(scope="module")
def npm(tmp_path_factory):
    with published(tmp_path_factory.mktemp("registry"), {"1.0.0": "touch a b", "2.0.0": "touch b"}) as made:
        yield made


def place(job):
    harness = job["harness"] | {"version": job["conditions"]["harnessVersion"]}
    del harness["pinned"]  # a rerun pins the release that the first run only found
    return job["tier"], job["scenario"]["id"], harness, job["variant"], job["backend"], job["status"]


def every_rerun(run):
    """JUnit has one for each trial, where the terminal has one for like failures."""
    return reruns("\n".join(ElementTree.parse(run.folder / "junit.xml").getroot().itertext()))


def test_each_rerun_repeats_its_one_trial_on_its_release_on_a_new_machine(project, npm):
    with_acme(project, npm, SCENARIOS, TANGLED)
    first = project.run("run", "--install", env={"GITHUB_EVENT_NAME": "schedule", "GITHUB_ACTIONS": "true"})
    assert first.stdout.count("CLIs: acme 1.0.0, acme 2.0.0\n") == 1
    printed = {tuple(each) for each in every_rerun(first)}
    assert len(printed) == 6
    page = html.unescape((first.folder / "report.html").read_text(encoding="utf-8"))
    assert all(shlex.join(each) in page for each in printed)
    (shown,) = reruns(re.sub(r"(?m)^::.*", "", first.stdout))
    assert tuple(shown) in printed and reruns((first.folder / "summary.md").read_text("utf-8")) == [shown]
    assert re.search(
        r"^::error .*--harness acme@2.0.0 .*--iterations 1 --install", first.stdout, re.MULTILINE
    )
    shutil.rmtree(project.base / "cache")
    again = [place(job) for command in printed for job in project.run(*command).records]
    failed = {json.dumps(place(job)) for job in first.records if not job["passed"]}
    assert sorted(map(json.dumps, again)) == sorted(failed)


def test_a_pin_is_never_met_by_another_release(project, npm):
    declared = "harnesses: {boxed: {command: acme, like: acme}, plain: {command: touch a}}"
    with_acme(project, npm, SCENARIOS, declared).write({"bin/acme": program("7.0.0", "touch b")})
    project.env["PATH"] = f"{project.path / 'bin'}:{project.env['PATH']}"
    pins = "acme@1.0.0,boxed@1.0.0,plain@1.0.0,playback@1.0.0"
    result = project.run("run", "--harness", pins, "--scenario", "first")
    assert [job["skip"]["kind"] for job in result.records] == ["not-installed"] * 4
    assert result.code == 1

    # The registry lacks the release on PATH, and the commands still work.
    result = project.run("run", "--harness", "acme,boxed,plain", "--scenario", "first")
    commands = every_rerun(result)
    assert {each[each.index("--harness") + 1] for each in commands} == {"acme@7.0.0", "boxed@7.0.0", "plain"}
    again = [place(job) for command in commands for job in project.run(*command).records]
    assert sorted(map(json.dumps, again)) == sorted(json.dumps(place(job)) for job in result.records)
    fetched = project.run("run", "--harness", "boxed@1.0.0", "--scenario", "first", "--install")
    assert fetched.code == 0, fetched.output


@pytest.mark.full
def test_a_rerun_of_check_repeats_its_trial_on_the_real_cli(project, agent_clis):
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "./gone.sh"}]}]}}
    project.write({".claude/settings.json": json.dumps(hooks)})
    project.write({"dynobox.yaml": "tiers: {t: {check: true, events: [push], harnesses: claude-code}}"})
    first = project.run("check", "--out", project.base / "first")
    (command,) = reruns(first.stdout)
    assert f"claude-code@{agent_clis['claude-code'].version}" in command
    again = project.run(*command, "--out", project.base / "again")
    assert list(map(place, again.records)) == [place(job) for job in first.records if not job["passed"]]


def test_init_pins_every_tier(project):
    project.write({".claude/skills/a/SKILL.md": "---\nname: a\ndescription: Does a.\n---\nDo a.\n"})
    assert project.run("init", "--harness", "claude-code@2.0.0").code == 0
    cells = {(each.cell.tier, each.cell.version) for each in prepare(project.path, Filters()).plan.trials}
    assert cells == {("scripted", "2.0.0"), ("check", "2.0.0")}
