"""The table of a tier that is `timed`."""

import pytest

from dynobox.records.plan import PlannedTier
from tests.support.records import outcome, result


def took(*tries):
    return [
        result(status, iteration=n, timing={"harnessMs": ms, "totalMs": 9000})
        for n, (status, ms) in enumerate(tries, 1)
    ]


@pytest.mark.parametrize(
    ("results", "timed", "cell"),
    [
        (took(("passed", 900), ("passed", 100), ("passed", 200)), True, "3/3, median 200ms"),
        (took(("passed", 400), ("assertion_failed", 1), ("passed", 200)), True, "2/3, median 300ms"),
        (took(("assertion_failed", 1), ("assertion_failed", 1)), True, "0/2"),
        (took(("passed", 400)), True, "400ms"),
        (took(("passed", 400), ("passed", 200)), False, "2/2"),
    ],
)
def test_a_cell_has_the_median_of_its_passes_without_their_set_up(report, results, timed, cell):
    made = report(outcome(*results, tiers=(PlannedTier("t1", timed=timed),)))
    assert f" {cell}\n" in made.terminal
    assert f" {cell} |" in made.step
