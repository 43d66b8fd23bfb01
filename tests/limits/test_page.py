"""docs/reference/limits.md states the values that the code uses."""

import pkgutil

from tests.support.project import REPO

UNITS = {"": 1, "s": 1, "MiB": 1 << 20, "GiB": 1 << 30}


def test_each_stated_value_is_its_constant():
    lines = (REPO / "docs/reference/limits.md").read_text(encoding="utf-8").splitlines()
    rows = [line.strip("| ").split(" | ") for line in lines if line.startswith("| ")]
    stated = {name.strip("`"): value for _, value, _, name in rows if name != "Constant"}
    assert len(stated) > 30
    for name, value in stated.items():
        number, _, unit = value.partition(" ")
        assert pkgutil.resolve_name(f"dynobox.{name}") == int(number.replace(",", "")) * UNITS[unit], name
