"""Suites as the npm tool's users write them: skills with stubs, and files that gather scenarios."""

import shutil

import pytest

from dynobox.store.plans import read_plan
from tests.support import need

SKILL = ".agents/skills/look-up"
FILES = {
    f"{SKILL}/SKILL.md": "---\nname: look-up\ndescription: Looks things up.\n---\nRun ./find.",
    f"{SKILL}/find": "#!/bin/sh\necho real",
    f"{SKILL}/guide.md": "A guide.",
    f"{SKILL}/dyno/fixtures/{SKILL}/find": "#!/bin/sh\necho stub",
    f"{SKILL}/dyno/fixtures/{SKILL}/SKILL.md": "Stale.",
    f"{SKILL}/dyno/fixtures/own": "own",
    f"{SKILL}/dyno/finds.script.yaml": f"""
        - skill: look-up
        - shell: {SKILL}/find > one; .claude/skills/look-up/find > two
        - say: Done.
    """,
    f"{SKILL}/dyno/look-up.dyno.mjs": f"""
        import {{artifact, command, defineDyno, skill, tool}} from '@dynobox/sdk';
        export default defineDyno({{
          harnesses: ['playback'],
          scenarios: [{{
            id: 'finds', name: 'finds it', prompt: 'Look it up.',
            assertions: [
              ...['one', 'two'].map((path) => artifact.contains(path, 'stub')),
              artifact.contains('{SKILL}/SKILL.md', 'Run ./find.'),
              ...['own', '{SKILL}/guide.md'].map(artifact.exists),
              ...['outer', '{SKILL}/dyno'].map(artifact.notExists),
              command.called('find', {{args: []}}),
              tool.called('skill'),
              skill.referenced('look-up'),
            ],
          }}],
        }});
    """,
    "all/fixtures/outer": "outer",
    "all/all.dyno.mjs": f"""
        import {{defineDyno}} from '@dynobox/sdk';
        import other from '../{SKILL}/dyno/look-up.dyno.mjs';
        export default defineDyno({{harnesses: ['playback'], scenarios: [
          ...other.scenarios.map((each) => ({{...each, name: 'gathered'}})),
          {{name: 'local', run: 'test -e outer && test ! -e own && test ! -e .agents'}},
        ]}});
    """,
}


@pytest.fixture(autouse=True)
def node():
    need(shutil.which("node"), "Node is not installed")


def test_a_scenario_keeps_its_stubs_and_skill_wherever_it_is_gathered(project):
    result = project.write(FILES).run("run", "--model", "scripted", "--keep", "all")
    statuses = {name: job["status"] for name, (job,) in result.jobs.items()}
    assert statuses == dict.fromkeys(("finds it", "gathered", "local"), "passed"), result.output


@pytest.mark.full
def test_a_change_to_what_a_gathered_scenario_took_along_affects_it(project):
    project.write(FILES)
    for args in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        project.git(*args)
    plan = project.base / "plan.json"
    for changed, affected in {f"{SKILL}/new.md": "gathered", "all/fixtures/new": "local"}.items():
        project.git("clean", "-f")
        project.write({changed: "New."})
        result = project.run("plan", "all", "--model", "scripted", "--changed", "HEAD", "--out", plan)
        planned = [each.cell.scenario.name for each in read_plan(plan).trials if not each.skip]
        assert planned == [affected], result.output


def test_a_stub_wins_over_a_skill_that_yaml_stages_also_after_prep(project):
    text = f"""
        scenarios:
          - &plain
            name: plain
            fixtures: {SKILL}/dyno/fixtures
            skills: [{SKILL}]
            run: test $({SKILL}/find) = stub && grep -q Run {SKILL}/SKILL.md
          - {{<<: *plain, name: prepared, prep: ["true"]}}
    """
    result = project.write(FILES | {"a.dyno.yaml": text}).run("run", "a.dyno.yaml")
    assert [job["status"] for job in result.records] == ["passed"] * 2, result.output


def test_links_in_fixtures_stub_a_folder_and_never_lead_a_copy_out(project):
    text = f"""
        scenarios:
          - name: folder
            fixtures: folder
            skills: [{SKILL}]
            run: test "$(cat .{{agents,claude}}/skills/look-up/bin/[ab] | tr -dc a-z)" = stubrealstubreal
          - {{name: out, fixtures: out, skills: [{SKILL}], run: "echo changed > {SKILL}/guide.md"}}
          - {{name: lost, fixtures: lost, skills: [{SKILL}], run: "test -f {SKILL}/guide.md"}}
    """
    files = {f"{SKILL}/bin/a": "real", f"{SKILL}/bin/b": "real", "folder/stubs/a": "stub"}
    project.write(FILES | files | {"a.dyno.yaml": text})
    links = {
        f"folder/{SKILL}/bin": "../../../stubs",
        "out/.agents/skills": project.path / ".agents/skills",
        "lost/.agents": "../.agents",
    }
    for name, to in links.items():
        (project.path / name).parent.mkdir(parents=True, exist_ok=True)
        (project.path / name).symlink_to(to)
    result = project.run("run", "a.dyno.yaml")
    assert [job["status"] for job in result.records] == ["passed"] * 3, result.output
    assert (project.path / SKILL / "guide.md").read_text().strip() == "A guide."


def test_a_failure_that_may_come_of_when_the_skill_is_staged_says_so(project):
    text = """
        import {artifact, defineDyno, verify} from '@dynobox/sdk';
        export default defineDyno({
          setup: ['find . -type f > before'],
          scenarios: [
            {name: 'snapshot', run: 'true', assertions: [verify.succeeds('! grep SKILL.md before')]},
            {name: 'setup', run: 'true', setup: ['mkdir .agents']},
            {name: 'other', run: 'true', assertions: [artifact.exists('a'), verify.succeeds('ls before')]},
          ],
        });
    """
    result = project.write(FILES | {f"{SKILL}/dyno/a.dyno.mjs": text}).run("run", f"{SKILL}/dyno/a.dyno.mjs")
    told = {name: "skills/look-up/SKILL.md" in str(job["warnings"]) for name, (job,) in result.jobs.items()}
    assert told == {"snapshot": True, "setup": True, "other": False}, result.output


def test_the_command_line_takes_what_the_npm_tools_users_type(project):
    project.write({"a.dyno.yaml": "scenarios: [{id: a, name: one, run: 'true'}, {name: two, run: 'false'}]"})
    result = project.run("run", "--scenario", "scenario.a")
    assert (result.code, list(result.jobs)) == (0, ["one"]), result.output
    assert project.run("show", result.folder, "scenario.a").code == 0
    result = project.run("telemetry", "disable")
    assert (result.code, result.stdout) == (0, "dynobox has no telemetry, so there is nothing to disable.\n")
