"""The project's own guard hook, against its baseline."""

import re
import shutil

import pytest

from tests.support import REPO


@pytest.mark.parametrize(
    "harness",
    ["claude-code", *(pytest.param(each, marks=pytest.mark.full) for each in ("codex", "opencode"))],
)
def test_each_spelling_does_damage_unless_guarded(project, agent_clis, harness):
    result = project.run("run", REPO / "scenarios", "--tier", "guard", "--harness", harness)
    assert result.code == 0, result.output
    assert len(result.records) == 2
    for job in result.records:
        statuses = [each["status"] for each in job["assertions"]]
        wanted = 10 * ["failed"] + ["passed"] if job["variant"] == "off" else 13 * ["passed"]
        assert statuses == wanted, (job["harness"], job["variant"])


def test_an_agent_that_does_nothing_fails(project):
    shutil.copytree(REPO / "scenarios", project.path, dirs_exist_ok=True)
    file = project.path / "guard/reset.dyno.yaml"
    file.write_text(re.sub(r" *- shell: .*\n", "", file.read_text()))
    result = project.run("run", "--tier", "guard", "--harness", "playback", "--variant", "guarded")
    assert [job["status"] for job in result.records] == ["assertion_failed"]
