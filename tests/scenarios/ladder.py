"""Runs the tiers of the example sandbox."""

import os
import sys

from tests.support import REPO

SUITE = REPO / "scenarios"


def with_this_python(project):
    """paddock starts hundreds of times, and a version manager's launcher doubles the cost of each."""
    project.env["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), project.env["PATH"]])
    return project


def failures(job):
    failed = [claim for claim in job["assertions"] if claim["status"] == "failed"]
    return [f"{claim['label']}: {claim['observed']} {claim['nearest']}" for claim in failed]


def green(project, *flags):
    result = project.run("run", SUITE, *flags)
    assert result.code == 0, result.output
    judged = [job for job in result.records if job["status"] != "skipped"]
    assert {job["status"] for job in judged} == {"passed"}, result.output
    return judged
