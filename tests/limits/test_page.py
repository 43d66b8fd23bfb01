"""docs/reference/limits.md states the values that the code uses."""

import json
import pkgutil

from tests.limits.capped import run_capped
from tests.support.project import REPO

UNITS = {"": 1, "s": 1, "MiB": 1 << 20, "GiB": 1 << 30}
LINES = (REPO / "docs/reference/limits.md").read_text(encoding="utf-8").splitlines()
ROWS = [line.strip("| ").split(" | ") for line in LINES if line.startswith("| ")]


def test_each_stated_value_is_its_constant():
    stated = {name.strip("`"): value for _, value, _, name in ROWS if name != "Constant"}
    assert len(stated) > 30
    for name, value in stated.items():
        number, _, unit = value.partition(" ")
        assert pkgutil.resolve_name(f"dynobox.{name}") == int(number.replace(",", "")) * UNITS[unit], name


def test_one_mock_call_too_many_ends_as_stated(project):
    (stated,) = [past for limit, _, past, _ in ROWS if limit == "Calls to CLI mocks"]
    mocked = {"cliMocks": {"gh": {"response": {}}}}
    calls = {"within": "gh && gh", "past": "gh && gh && { gh || true; }"}
    scenarios = [{"name": name, "run": line, **mocked} for name, line in calls.items()]
    project.write({"a.dyno.yaml": json.dumps({"scenarios": scenarios})})
    lowered = "from dynobox.instruments.cli_mocks import instrument; instrument.MAX_CALLS = 2"
    result = run_capped(project, "run", before=lowered)
    assert result.job("within")["status"] == "passed"
    assert f"the trial is `{result.job('past')['status']}`" in stated
