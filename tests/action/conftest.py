import pytest

import tests.action.act
import tests.action.github


@pytest.fixture(scope="session")
def act():
    """A fixture, so that the tests which use it are known to be slow."""
    return tests.action.act.act


@pytest.fixture
def server(tmp_path):
    with tests.action.github.serving(tmp_path / "github") as serving:
        yield serving
