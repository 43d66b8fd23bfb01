"""`check` in the suite file, and with the other commands."""

import pytest

from dynobox.assertions.matching.outside import outside_need
from dynobox.engine.planning import prepare
from dynobox.records.plan import Filters
from tests.check.shipped import broken, check, hooks, prompt

OWN = "scenarios: [{name: own, run: 'true'}]"
SKILLS = {f"skills/{name}/SKILL.md": prompt(name) for name in "ab"}
LINKED = prompt("a", "See [this](references/later.md) and [that](scripts/gone.sh).")


def by_tier(repository, path=".", **filters):
    plan = prepare(repository.path / path, Filters(**filters)).plan
    assert not plan.problems
    found = {}
    for trial in plan.trials:
        titles = (each.thing.title if each.thing else trial.cell.scenario.name for each in trial.claims)
        found.setdefault((trial.cell.tier, trial.cell.model), []).extend(titles)
    return found


def test_a_check_tier_has_the_made_scenarios_and_other_tiers_the_written_ones(repository):
    suite = "tiers: {all: {check: true, models: [sonnet]}, some: {check: [skills/b]}, own: {}}"
    repository.write({**SKILLS, "dynobox.yaml": suite, "tests/a.dyno.yaml": OWN})
    assert by_tier(repository) == {
        ("all", "scripted"): ["skill a", "skill b"],
        ("some", "scripted"): ["skill b"],
        ("own", None): ["own"],
    }
    assert by_tier(repository, "tests") == {("own", None): ["own"]}


def test_a_suite_in_a_folder_checks_the_whole_repository(repository):
    repository.write({**SKILLS, "tests/dynobox.yaml": "tiers: {shipped: {check: [../skills/a]}}"}).git("init")
    assert by_tier(repository, "tests") == {("shipped", "scripted"): ["skill a"]}


@pytest.mark.parametrize(
    ("suite", "words"),
    [
        ("tiers: {shipped: {check: [plugins]}}", "that matches plugins"),
        ("check: {accept: [{path: a, finding: b}]}", "needs the key 'reason'"),
        ("check: {accept: [{path: a, finding: b, reason: c, harness: claud}]}", "did you mean 'claude-code'"),
        ("check: {exclud: [a]}", "did you mean 'exclude'"),
    ],
)
def test_a_slip_in_the_suite_file_is_refused_at_its_line(planned, suite, words):
    (problem,) = planned({**SKILLS, "dynobox.yaml": f"# Ours.\n{suite}"}).problems
    assert (str(problem.source), words in problem.message) == ("dynobox.yaml:2", True)


@pytest.mark.parametrize(
    ("fault", "need"),
    [
        ("crashed: guard.sh: line 3: jq: command not found", "jq"),
        ("failed: spawn php ENOENT", "php"),
        ("crashed: KeyError: 'SLACK_TOKEN'", "SLACK_TOKEN"),
        ("failed: Error: NOTES_API_KEY is not set", "NOTES_API_KEY"),
        ("crashed: connect ECONNREFUSED 127.0.0.1:9", "remote server"),
        ("crashed: sh: 1: pyhton3: not found", ""),
        ("crashed: sh: 1: ./bin/jq: not found", ""),
        ("crashed: NameError: name 'API_KEY' is not defined", ""),
        ("crashed: SyntaxError: invalid syntax\n  print('missing API_KEY'", ""),
    ],
)
def test_only_words_that_show_an_outside_need_excuse_a_failure(fault, need):
    assert need in outside_need(fault) if need else not outside_need(fault)


def test_accepting_one_finding_leaves_another_of_the_same_thing_red(project, agent_clis):
    def accepting(*findings):
        entries = ", ".join(f"{{path: skills/a, finding: {each}, reason: Later.}}" for each in findings)
        return check(
            project.write({"skills/a/SKILL.md": LINKED, "dynobox.yaml": f"check: {{accept: [{entries}]}}"})
        )

    (said,) = broken(accepting("later.md")).values()
    assert "gone.sh" in said
    assert "later.md" not in said
    ran = accepting("later.md", "gone.sh", "mended.md")
    assert (ran.code, ran.claims["skill a"].finding.waiver) == (0, "Later.")
    assert '"mended.md" did not occur' in ran.stdout


def test_a_declared_package_is_a_skip_and_hides_no_other_fault(project, agent_clis):
    files = {"requirements.txt": "list-rules>=1", "CLAUDE.md": "Hi.", "a.py": "import list_rules"}
    project.write(files | {".claude/settings.json": hooks("Stop", "python3 a.py")})
    ran = check(project)
    assert ran.code == 0, ran.output
    assert "needs a package" in ran.job("project: hooks fire")["skip"]["reason"]
    ran = check(project.write({"a.py": "import list_rule"}), "--scenario", "*.hooks")
    assert list(broken(ran)) == ["hook Stop a.py"]


def test_written_scenarios_are_ordinary_ones_and_are_never_replaced(project, agent_clis):
    project.write(
        {
            ".claude/skills/é/SKILL.md": prompt("a"),
            ".claude/settings.json": hooks("Stop", "echo '${HOME}: #'"),
        }
    )
    assert project.run("check", "--write", "my tests").code == 0
    ran = project.run("run", "my tests")
    assert (ran.code, len(ran.records)) == (0, 2), ran.output
    assert project.run("validate").stdout.endswith("0 errors, 0 warnings\n")
    again = project.run("check", "--write", "my tests")
    assert (again.code, "nothing was written" in again.stderr) == (1, True)
    project.write({".claude/skills/é/SKILL.md": "No front matter."})
    assert project.run("run", "my tests", "--scenario", "*.loads").code == 1


@pytest.mark.quick
def test_check_refuses_a_live_model_and_is_red_with_nothing_to_check(project):
    assert "scripted model" in project.run("check", "--model", "sonnet").stderr
    ran = project.run("check")
    assert (ran.code, "nothing to check was found" in ran.stdout) == (1, True)
    assert "dynobox check PATH" in ran.stdout and len(ran.stdout) < 800 and "validate" not in ran.stdout
