"""Every harness that can be installed passes scenarios/conformance through its real CLI."""

import pytest

from dynobox import shell
from dynobox.engine.planning import prepare
from dynobox.harnesses.registry import HARNESSES
from dynobox.records.channels import TOOLS
from dynobox.records.plan import Filters
from dynobox.store.evidence import read_evidence
from tests.support import REPO

TESTED = [name for name, harness in HARNESSES.items() if not harness.untested]
SLOW_TO_START = {"opencode", "pi", "copilot", "gemini", "qwen"}


def test_every_harness_is_in_the_tier_and_every_capability_has_a_scenario():
    project = prepare(REPO / "scenarios", Filters(tiers=("conformance",)))
    cells = [trial.cell for trial in project.plan.trials]
    assert {cell.harness for cell in cells} == set(TESTED)
    covered = {name for cell in cells for name in project.scenario(cell).requires.capabilities}
    assert {name for harness in TESTED for name in HARNESSES[harness].capabilities} == covered


@pytest.mark.parametrize(
    ("name", "selection"),
    [
        *(pytest.param(each, ["--scenario", "tools"], id=f"{each}-tools") for each in sorted(SLOW_TO_START)),
        *(
            pytest.param(each, [], id=each, marks=[pytest.mark.full] if each in SLOW_TO_START else [])
            for each in TESTED
        ),
    ],
)
def test_conformance(project, agent_clis, name, selection):
    result = project.run(
        "run", REPO / "scenarios", "--tier", "conformance", "--harness", name, "--keep", "all", *selection
    )
    assert result.code == 0, result.output
    passed = {job["scenario"]["id"] for job in result.records if job["status"] == "passed"}
    scenarios = {job["scenario"]["id"] for job in result.records}
    assert passed >= (HARNESSES[name].capabilities & scenarios) - {"cost"}

    calls = read_evidence(result.evidence("every kind of step is performed and seen"))[TOOLS]
    first, *_, last = (call for call in calls if call.kind == "shell")
    seen = [
        [each.executable, *each.args] for call in (first, last) for each in shell.parse(call.command).commands
    ]
    assert seen == [
        ["printf", "one\\n"],
        ["cat", "first.txt"],
        ["tr", "a-z", "A-Z"],
        ["sh", "-c", "exit 3"],
        ["exit", "3"],
    ]
    for call, code in ((first, 0), (last, 3)):
        assert call.result.exit_code in (
            {code} if "exitCodes" in HARNESSES[name].capabilities else {code, None}
        )
