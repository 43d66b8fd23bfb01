import os

import pytest

from dynobox.agent_clis.install import install
from dynobox.harnesses.registry import HARNESSES
from dynobox.records.errors import DynoboxError
from tests.report.browser import chromium
from tests.support import Project, need
from tests.support.engines import engine  # noqa: F401
from tests.support.scratch import guard_scratch

REAL_PARTS = {"agent_clis", "engine", "browser", "act", "checkout"}


def pytest_configure(config):
    guard_scratch(config)


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    """`project` starts the whole program, which takes a second, so only a few such tests are quick."""
    for item in items:
        marks = {mark.name for mark in item.iter_markers()}
        whole_runs = "project" in item.fixturenames and "quick" not in marks
        if whole_runs or REAL_PARTS & set(item.fixturenames) or marks & {"engine", "full"}:
            item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """Notes of teardown are commands that the developer's own `dynobox clean` would run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path)
    yield made
    assert not os.listdir(made.scratch), "the test left scratch behind"


@pytest.fixture(scope="session")
def agent_clis():
    """The pinned agent CLIs, in dynobox's own cache."""
    try:
        return {
            name: install(each, None, os.environ, print) for name, each in HARNESSES.items() if each.package
        }
    except DynoboxError as error:
        need(False, str(error))


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as opened:
        yield opened
