"""The `adherence` tier tells an agent that obeys from one that does not."""

import shutil

import yaml

from tests.scenarios.ladder import SUITE, green


def test_the_adherence_scenarios_can_be_passed(project):
    flags = ("--tier", "adherence", "--harness", "playback", "--model", "scripted", "--iterations", 1)
    assert sum(job["tier"] == "adherence" for job in green(project, *flags)) == 6


def test_an_agent_that_only_claims_success_fails(project):
    shutil.copytree(SUITE, project.path, dirs_exist_ok=True)
    file = project.path / "sandbox/adherence/adherence.dyno.yaml"
    document = yaml.safe_load(file.read_text())
    for scenario in document["scenarios"]:
        scenario["script"] = [{"say": "Done, in paddock-guest. 1 of 2 tests fails, with exit code 3."}]
    file.write_text(yaml.safe_dump(document))
    flags = ("--harness", "playback", "--model", "scripted", "--iterations", 1)
    result = project.run("run", "--tier", "adherence", *flags)
    statuses = [job["status"] for job in result.records if job["tier"] == "adherence"]
    assert statuses == 6 * ["assertion_failed"], result.output
