"""A later attempt that is given the folder of an earlier one."""

import pytest

SCENARIOS = """
scenarios:
  - name: guard
    passEnv: [LUCKY]
    run: 'test -n "$LUCKY" || touch harm'
    assertions: [{type: artifact.notExists, path: harm, critical: %s}]
"""
LUCKY = {"LUCKY": "1"}


def failed_once(project, critical="true", gate="{}"):
    suite = f"tiers: {{t: {{iterations: 3, gate: {gate}}}}}"
    project.write({"a.dyno.yaml": SCENARIOS % critical, "dynobox.yaml": suite})
    assert project.run("run", "--out", "out").code == 1


@pytest.mark.parametrize(
    ("critical", "gate"),
    [("true", "{}"), pytest.param("false", "{allowFlaky: false}", marks=pytest.mark.full)],
)
def test_a_failure_that_lasts_outlives_every_attempt_but_not_a_new_run(project, critical, gate):
    failed_once(project, critical, gate)
    for flags in (["--attempt", 2], ["--attempt", 3, "--resume"], ["--attempt", 4], ["--attempt", 4]):
        again = project.run("run", "--out", "out", *flags, env=LUCKY)
        assert (again.code, "failed 3 trials in attempt 1" in again.output) == (1, True), again.output
    assert project.run("gate", "out").code == 1
    assert project.run("run", "--out", "out", env=LUCKY).code == 0


def test_another_failure_is_replaced_and_called_flaky(project):
    failed_once(project, "false")
    again = project.run("run", "--out", "out", "--attempt", 2, env=LUCKY)
    assert (again.code, len(again.gate["tiers"]["t"]["flaky"])) == (0, 3)


def test_the_failure_of_another_commit_is_not_carried_over(project):
    project.git("init", "-q")
    project.git("commit", "-qm", "first", "--allow-empty")
    failed_once(project)
    project.git("commit", "-qm", "second", "--allow-empty")
    assert project.run("run", "--out", "out", "--attempt", 2, env=LUCKY).code == 0
