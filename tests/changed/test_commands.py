"""`--changed` through the real program."""

import shutil

import pytest

SCENARIOS = """
    scenarios:
      - {id: a, run: 'test -s x', fixtures: a}
      - id: b
        prompt: Hi.
        script: [{say: Hello.}]
        fixtures: b
        assertions: [{type: artifact.exists, path: x}]
      - {id: c, run: 'test -s x', fixtures: c}
    """


@pytest.fixture
def committed(project):
    files = {f"{name}/x": "1" for name in ("a", "b", "c", "docs")}
    project.write({**files, "dynobox.yaml": "ignore: docs/**", "all.dyno.yaml": SCENARIOS})
    project.git("init", "-qb", "main")
    project.git("add", "-A")
    project.git("commit", "-qm", "Start")
    return project


def test_with_nothing_affected_the_plan_alone_is_green(committed):
    committed.write({"docs/é": "2"}).git("add", "-A")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    planned = committed.run("plan", "--changed", "main", "--shards", 2, env=ascii_only)
    assert "none of 3 trials are affected" in planned.output
    gated = committed.run("gate", "--plan", "plan.json")
    assert (gated.code, gated.gate["verdict"], gated.gate["partial"]) == (0, "passed", True)
    for text in (gated.output, *((gated.folder / x).read_text() for x in ("summary.md", "report.html"))):
        assert "Saved: 3 trials" in text


def test_a_shard_needs_no_base_and_no_cli_for_what_is_unaffected(committed):
    committed.git("checkout", "-qb", "topic")
    committed.write({"a/x": "2"})
    committed.git("commit", "-qam", "Change")
    committed.run("plan", "--changed", "main")
    committed.git("branch", "-qD", "main")
    ran = committed.run(
        "run", "--plan", "plan.json", env={"DYNOBOX_CACHE_DIR": str(committed.base / "empty")}
    )
    assert ran.code == 0, ran.output
    assert "a: a/x is in its fixtures" in ran.output and "1 passed, 2 unaffected" in ran.output
    assert "of the affected trials" in ran.output
    assert "default › c" not in ran.output.partition("Skipped")[0]
    assert committed.run("judge", ran.folder).code == 0
    committed.write({"c/x": ""})
    assert committed.run("judge", ran.folder).code == 1

    committed.git("checkout", "-q", "c/x")
    committed.write({"elsewhere": "new"})
    committed.git("add", "elsewhere")
    committed.git("commit", "-qm", "More")
    assert "changes of another commit" in committed.run("run", "--plan", "plan.json").stderr


def test_resume_takes_the_changes_from_the_plan_while_they_hold(committed):
    committed.write({"docs/x": "2"})
    assert committed.run("run", "--changed", "main", "--out", "out").code == 0
    shutil.copytree(committed.path / "out", committed.base / "copy")
    assert committed.run("run", "--resume", "--out", "out").code == 0
    committed.write({"docs/x": "3"})
    refused = committed.run("run", "--resume", "--out", committed.base / "copy")
    assert refused.code and "docs/x has changed since it began" in refused.stderr


def test_a_tier_with_nothing_affected_needs_no_result(committed):
    tiers = "tiers: {first: {scenarios: one.dyno.yaml}, second: {scenarios: two.dyno.yaml}}"
    one = "scenarios: [{id: only, run: 'true'}]"
    committed.write({"sub/dynobox.yaml": tiers, "sub/one.dyno.yaml": one, "sub/two.dyno.yaml": one})
    committed.git("add", "-A")
    committed.git("commit", "-qm", "Tiers")
    committed.write({"sub/two.dyno.yaml": f"{one}\n# edited"})
    committed.run("plan", "sub", "--changed", "HEAD")
    codes = [committed.run("gate", "--plan", "plan.json", "--tier", x).code for x in ("first", "second")]
    assert codes == [0, 1]
