"""Runs the tiers of the example sandbox."""

from tests.support import REPO

SUITE = REPO / "scenarios"


def green(project, *flags):
    result = project.run("run", SUITE, *flags)
    assert result.code == 0, result.output
    judged = [job for job in result.records if job["status"] != "skipped"]
    assert {job["status"] for job in judged} == {"passed"}, result.output
    return judged
