"""The project's own suite, through the real CLIs."""

import json
import re
import shutil

import pytest

from tests.support import REPO


def test_the_basics_are_green(project, agent_clis):
    result = project.run("run", REPO / "scenarios", "--tier", "basics")
    assert result.code == 0, result.output
    assert [job["status"] for job in result.records] == 9 * ["passed"]


def test_broken_front_matter_is_red_on_every_harness(project, agent_clis):
    shutil.copytree(REPO / "scenarios/basics", project.path, dirs_exist_ok=True)
    skill = project.path / "release-notes/SKILL.md"
    skill.write_text(skill.read_text().replace("---\n", "--\n", 1))
    result = project.run("run", "skill.dyno.yaml", "--harness", "claude-code,codex,opencode")
    assert result.code == 1
    # Claude Code still runs such a skill; the others have dropped it, so the step names nothing.
    assert sorted(job["status"] for job in result.records) == ["assertion_failed", *2 * ["harness_failed"]]
    assert all("front matter" in json.dumps(job) for job in result.records)


@pytest.mark.full  # the evals workflow runs this tier on each pull request
def test_the_plugin_is_green_with_no_warning(project, agent_clis):
    result = project.run("run", REPO / "scenarios", "--tier", "plugin")
    assert result.code == 0, result.output
    assert [job["status"] for job in result.records] == 7 * ["passed"]
    assert "Warnings" not in result.stdout


def replacing(old, new):
    return lambda file: file.write_text(file.read_text().replace(old, new, 1))


# The file, what is done to it, the scenario that notices, and what the failure must begin with.
BREAKAGES = {
    "manifest": (".claude-plugin/plugin.json", replacing(",", ""), "conversation", r"plugin\.json:3"),
    "hook": (
        "hooks/index.py",
        lambda file: file.chmod(0o644),
        "conversation",
        r"index\.py.*Permission denied",
    ),
    "loop": ("hooks/index.py", replacing("if missing and not", "if True or"), "conversation", "Stop hook"),
    "skill": ("skills/decide/SKILL.md", replacing("---", "--"), "skill-server-and-guard", "front matter"),
    "server": ("server.py", replacing("import re", "import reg"), "conversation", "No module named 'reg'"),
    "subagent": (
        "agents/historian.md",
        replacing("tools:", "tool:"),
        "command-and-subagent",
        "unknown key 'tool'",
    ),
}


@pytest.mark.parametrize("part", BREAKAGES)
def test_a_broken_part_of_the_plugin_is_red_with_its_cause_first(project, agent_clis, part):
    file, damage, scenario, cause = BREAKAGES[part]
    shutil.copytree(REPO / "scenarios/plugin", project.path, dirs_exist_ok=True)
    damage(project.path / "decisions" / file)
    result = project.run("run", "--scenario", scenario, "--harness", "claude-code", "--quiet")
    assert result.code == 1
    failure = result.stdout[result.stdout.rindex("\n✗ ") :].strip().splitlines()
    assert re.search(cause, "\n".join(failure[:10])), result.stdout
