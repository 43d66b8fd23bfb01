import os

import pytest

from tests.dashboard.suites import SUITE, TOKEN


@pytest.fixture
def suite(project, monkeypatch):
    """For commands that run in this process."""
    monkeypatch.chdir(project.write(SUITE).path)
    for name in [each for each in os.environ if each.startswith(("GITHUB_", "GITLAB_", "CI"))]:
        monkeypatch.delenv(name)
    return project


@pytest.fixture
def server(project):
    process = project.start("dashboard", "saved", "--serve", "--port", 0, env={"DYNOBOX_TOKEN": TOKEN})
    with process:
        try:
            process.url = process.stdout.readline().split()[-1]
            yield process
        finally:
            process.kill()
