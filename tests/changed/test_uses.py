"""Which files a scenario is seen to use."""

import json
import shutil

import pytest

from dynobox.engine.planning import prepare
from dynobox.records.plan import Filters
from tests.changed.conftest import scenario, skill
from tests.support import need


def test_inputs_of_a_scenario_a_file_and_a_tier(two):
    two.commit(
        {
            "evals/dynobox.yaml": """
                tiers:
                  one: {scenarios: [a.dyno.yaml, c.dyno.yaml]}
                  two: {scenarios: b.dyno.yaml, inputs: ../lock.json}
                """,
            "evals/c.dyno.yaml": """
                inputs: ../docs
                scenarios:
                  - {id: c, run: 'true', inputs: ['../src/**/*.py']}
                  - {id: d, run: 'true'}
                """,
            "lock.json": "{}",
        }
    )
    assert two.after_editing("src/deep/new.py") == {"c"}
    assert two.after_editing("docs/guide.txt") == {"c", "d"}
    assert two.after_editing("lock.json") == {"b"}
    assert two.after_editing("src/notes.txt") == "everything"


def test_inputs_count_in_the_plans_id_and_not_in_a_trials(two):
    before = two.plan(None)
    two.commit({"evals/a.dyno.yaml": scenario("a", "skills: ../skills/a, inputs: ../src")})
    listed = two.plan(None)
    assert (listed.trials, listed.given) == (before.trials, before.given)
    two.write({"docs/guide.txt": "Other.", "src/built.o": "left by a job"})
    assert two.plan(None).id == listed.id
    two.write({"src/app.py": "other"})
    assert two.plan(None).id != listed.id


def test_an_input_that_matches_nothing_is_told_and_always_runs(two):
    two.commit({"evals/c.dyno.yaml": scenario("c", "inputs: ../scr/**")})
    assert ["'../scr/**' matches no file" in each.message for each in two.plan(None).warnings] == [True]
    assert two.after_editing("docs/guide.txt") == {"c"}


@pytest.mark.parametrize(
    ("text", "said"), [("'!docs/a'", "cannot be negated"), ("/docs", "must be relative")]
)
def test_a_glob_that_would_mislead_is_refused(two, text, said):
    two.write({"evals/dynobox.yaml": f"ignore: [{text}]"})
    (problem,) = prepare(two.path / "evals", Filters(), changed="HEAD").plan.problems
    assert said in problem.message


def test_a_script_beside_its_scenario_also_once_it_is_gone(two):
    two.commit(
        {
            "evals/dynobox.yaml": "ignore: '*.yaml'",
            "evals/c.dyno.yaml": "scenarios: [{id: c, prompt: Hi., cases: [{x: 1}, {x: 2}], "
            "assertions: [{type: artifact.exists, path: a}]}]",
            "evals/c.script.yaml": "- say: Hello.",
        }
    )
    assert two.after_editing("evals/c.script.yaml") == {"c-1", "c-2"}
    (two.path / "evals/c.script.yaml").unlink()
    assert two.runs() == {"c-1", "c-2"}


def test_links_that_lead_out_of_a_skill(two):
    two.write(
        {"docs/shared/rules.txt": "Rules.", "docs/read me.md": "See [more](more.md).", "docs/more.md": "."}
    )
    two.write({"skills/b/SKILL.md": skill("b", "Read [this](../../docs/read%20me.md), then edit README.md.")})
    (two.path / "docs/hop").symlink_to("shared")
    (two.path / "skills/a/rules.txt").symlink_to("../../docs/hop/rules.txt")
    two.commit({"README.md": "Hello."})
    assert two.after_editing("docs/shared/rules.txt") == {"a"}
    assert two.after_editing("docs/read me.md") == {"b"}
    assert two.after_editing("docs/more.md") == two.after_editing("README.md") == set()
    (two.path / "docs/hop").unlink()
    assert two.runs() == {"a"}


def test_files_that_a_scenario_names_and_those_that_they_name(two):
    two.commit(
        {
            "evals/c.dyno.yaml": """
                scenarios:
                  - {id: c, run: '$DYNOBOX_SUITE_DIR/../docs/check.sh'}
                  - {id: d, run: 'cat "${DYNOBOX_SCENARIO_DIR}/../docs/a b.txt"'}
                  - {id: e, run: 'cat $DYNOBOX_SUITE_DIR/../docs/many/x-*.txt'}
                  - {id: f, run: 'cd $DYNOBOX_SUITE_DIR/.. && make'}
                """,
            "docs/check.sh": '. "$(dirname "$0")/lib.sh"',
            "docs/lib.sh": "cat ../skills/a/SKILL.md",
            "docs/a b.txt": ".",
            "docs/many/x-1.txt": ".",
        }
    )
    assert two.after_editing("docs/lib.sh") == {"c"}
    assert two.after_editing("docs/a b.txt") == {"d"}
    assert two.after_editing("docs/many/x-2.txt") == {"e"}
    assert two.after_editing("evals/b.dyno.yaml") == {"b", "f"}
    assert two.after_editing("src/app.py") == "everything"
    two.commit({"evals/dynobox.yaml": "ignore: ../docs"})
    assert two.after_editing("skills/a/SKILL.md") == {"a", "c", "f"}


def test_what_git_cannot_see_fails_safe(two, tmp_path):
    (tmp_path / "outside").mkdir()
    two.commit(
        {
            ".gitignore": "dist/",
            "dist/app.js": "built",
            "evals/c.dyno.yaml": scenario("c", "fixtures: ../dist"),
            "evals/d.dyno.yaml": scenario("d", "fixtures: ../../outside"),
            "evals/e.dyno.yaml": scenario("e", "setup: '$DYNOBOX_SUITE_DIR/../dist/not-built-yet'"),
            "evals/f.dyno.yaml": scenario("f", "path: [../dist]"),
            "evals/g.dyno.yaml": scenario("g", "setup: '$DYNOBOX_SUITE_DIR/../node_modules/.bin/tool'"),
        }
    )
    assert two.after_editing("docs/guide.txt") == {"d"}
    assert two.after_editing("skills/a/new.txt") == {"a", "c", "d", "e", "f"}


def test_a_variants_files_bring_its_control_along(two):
    two.commit(
        {
            "evals/dynobox.yaml": """
                variants:
                  with: {skills: ../skills/c}
                  without: {skills: [], baseline: true}
                tiers:
                  plain: {scenarios: a.dyno.yaml}
                  varied: {scenarios: b.dyno.yaml, variants: [with, without]}
                """,
            "skills/c/SKILL.md": skill("c"),
        }
    )
    two.write({"skills/c/new.txt": "."})
    assert {each.cell.variant for each in two.plan().trials if not each.unaffected} == {"with", "without"}
    assert two.runs(filters=Filters(tiers=("plain",), variants=("with",))) == {"a"}


def test_a_scenario_outside_the_selection_still_claims(two):
    two.write({"skills/b/new.txt": "."})
    assert two.runs(filters=Filters(scenarios=("a",))) == set()
    assert two.runs(path="evals/a.dyno.yaml") == set()


def test_an_extension_affects_all(two):
    code = "from dynobox.api import Reporter\n__all__ = ['Own']\nclass Own(Reporter): pass\n"
    two.commit({"evals/dynobox.yaml": "{extensions: ../docs/own.py, ignore: ../docs}", "docs/own.py": code})
    assert two.after_editing("docs/own.py") == "everything"


def test_a_module_affects_only_the_file_that_imports_it(two):
    need(shutil.which("node"), "needs Node")
    two.commit(
        {
            "evals/c.dyno.mjs": "import {run} from '../docs/lib.mjs';"
            "export default {scenarios: [{id: 'c', run}]};",
            "docs/lib.mjs": "export const run = 'true';",
        }
    )
    assert two.after_editing("docs/lib.mjs") == {"c"}


HOOKS = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "${ROOT}/tools/hi.sh"}]}]}}


def shipped(root, variable):
    return {
        f"{root}skills/a/SKILL.md": skill("a", "See [the guide](../../GUIDE.md)."),
        f"{root}commands/go.md": "---\ndescription: Go.\n---\nGo on.",
        f"{root}GUIDE.md": "A guide.",
        "tools/hi.sh": "#!/bin/sh\ncat docs/greeting.md",
        "docs/greeting.md": "Hi.",
        "docs/other.md": "Other.",
        "dynobox.yaml": "ignore: ['**/*.md', tools]",
        ("hooks/hooks.json" if not root else f"{root}settings.json"): json.dumps(HOOKS).replace(
            "ROOT", variable
        ),
    }


PLUGIN = {
    **shipped("", "CLAUDE_PLUGIN_ROOT"),
    ".claude-plugin/plugin.json": '{"name": "p", "skills": "./skills/"}',
}


@pytest.mark.parametrize(
    ("files", "root", "label"),
    [(PLUGIN, "", "p"), (shipped(".claude/", "CLAUDE_PROJECT_DIR"), ".claude/", "project")],
)
def test_check_runs_only_the_launches_of_what_changed(repo, files, root, label):
    repo.commit(files)
    loads, hooks, command = (f"{label}.{each}" for each in ("loads", "hooks", "command.go"))
    assert repo.after_editing("docs/other.md", check=True) == set()
    assert repo.after_editing(f"{root}skills/a/SKILL.md", check=True) == {loads}
    assert repo.after_editing(f"{root}GUIDE.md", check=True) == {loads}
    assert repo.after_editing(f"{root}commands/go.md", check=True) == {loads, command}  # both prove it
    assert repo.after_editing("docs/greeting.md", check=True) == {loads, hooks, command}
    assert repo.after_editing("src/app.py", check=True) == "everything"
    (repo.path / "tools/hi.sh").unlink()
    assert repo.runs(check=True) == {loads, hooks, command}


def test_check_keeps_the_plugins_of_a_marketplace_apart(repo):
    listed = [{"name": name, "source": f"./plugins/{name}"} for name in "pq"]
    files = {
        ".claude-plugin/marketplace.json": json.dumps(
            {"name": "m", "owner": {"name": "o"}, "plugins": listed}
        )
    }
    for name in "pq":
        files[f"plugins/{name}/.claude-plugin/plugin.json"] = json.dumps({"name": name})
        files |= {f"plugins/{name}/skills/{each}/SKILL.md": skill(each) for each in "ab"}
    repo.commit(files)
    assert repo.after_editing("plugins/p/lib/util.js", check=True) == {"p.loads"}
    assert repo.after_editing(".claude-plugin/marketplace.json", check=True) == {"p.loads", "q.loads"}
    repo.git("rm", "-rq", "plugins/q/skills/a")
    assert repo.runs(check=True) == {"q.loads"}


def test_ignore_holds_in_a_plugin_that_is_the_whole_repository(repo):
    written = """
        scenarios:
          - {id: s, prompt: Hi., plugins: .., assertions: [{type: harness.noComplaints}]}
          - {id: unit, run: 'true'}
        """
    repo.commit({**PLUGIN, "tests/s.dyno.yaml": written})
    assert repo.after_editing("docs/other.md") == set()
    for used in ("skills/a/SKILL.md", "commands/go.md", "GUIDE.md", "tools/hi.sh", "docs/greeting.md"):
        assert repo.after_editing(used) == {"s"}, used
    assert repo.after_editing("src/app.py") == "everything"
    repo.commit({"tests/t.dyno.yaml": scenario("t")})
    assert repo.after_editing("tests/t.dyno.yaml") == {"t"}
    (repo.path / "docs/other.md").unlink()
    assert repo.runs() == set()
    (repo.path / "commands/go.md").unlink()
    assert repo.runs() == {"s"}


def test_a_projects_launches_leave_its_sources_to_the_scenarios_that_claim_them(repo):
    files = {"CLAUDE.md": "Follow @docs/rules.md", "docs/rules.md": "Be brief.", "src/app.py": "pass"}
    suite = "{ignore: docs, tiers: {shipped: {check: true}, unit: {}}}"
    repo.commit({**files, "dynobox.yaml": suite, "unit.dyno.yaml": scenario("unit", "inputs: src")})
    assert repo.after_editing("src/app.py") == {"unit"}
    assert repo.after_editing("src/app.py", check=True) == set()
    assert repo.after_editing("docs/rules.md") == {"project.loads"}


def test_a_program_that_is_given_by_its_way_from_the_file(two):
    two.commit(
        {
            "evals/dynobox.yaml": """
                ignore: ../docs
                harnesses: {own: {command: [../docs/wrap.sh], like: claude-code}}
                backends: {box: {wrap: [env], capabilitiesFrom: sh ../docs/can.sh}}
                tiers:
                  plain: {scenarios: [b.dyno.yaml, c.dyno.yaml]}
                  boxed: {scenarios: a.dyno.yaml, backends: [box]}
                """,
            "evals/c.dyno.yaml": """
                scenarios:
                  - id: c
                    prompt: Hi.
                    mcpServers: {notes: {command: ../docs/server.py --quiet}}
                    assertions: &some [{type: artifact.exists, path: a}]
                  - {id: d, prompt: Hi., harnesses: [own], assertions: *some}
                """,
            "docs/server.py": "from store import notes",
            **dict.fromkeys(("docs/store/__init__.py", "docs/store/notes.py", "docs/wrap.sh"), "#"),
            "docs/can.sh": "true",
        }
    )
    assert two.after_editing("docs/server.py") == two.after_editing("docs/store/notes.py") == {"c"}
    assert two.after_editing("docs/wrap.sh") == {"d"}
    assert two.after_editing("docs/can.sh") == {"a"}


def test_a_script_may_name_files_from_the_suites_folder_or_its_scenarios(two):
    two.commit(
        {
            "evals/deep/c.dyno.yaml": scenario("c", "setup: $DYNOBOX_SUITE_DIR/../docs/check.sh"),
            "docs/check.sh": 'diff "$DYNOBOX_SUITE_DIR/one.md" "$DYNOBOX_SCENARIO_DIR/two.md"',
            "evals/one.md": ".",
            "evals/deep/two.md": ".",
        }
    )
    assert two.after_editing("evals/one.md") == two.after_editing("evals/deep/two.md") == {"c"}


def test_a_glob_in_the_suites_own_folder_beats_ignore(two):
    two.commit({"evals/c.dyno.yaml": scenario("c", "setup: 'cat $DYNOBOX_SUITE_DIR/*.md'")})
    assert two.after_editing("evals/notes.md") == {"c"}
    assert two.after_editing("docs/guide.txt") == set()


def test_a_file_that_is_reached_through_a_link_also_once_that_is_gone(two):
    two.write(
        {"docs/v2/rules.txt": ".", "skills/a/SKILL.md": skill("a", "[Rules](../../docs/now/rules.txt)")}
    )
    (two.path / "docs/now").symlink_to("v2")
    two.commit({"evals/c.dyno.yaml": scenario("c", "setup: 'cat $DYNOBOX_SUITE_DIR/../docs/now/rules.txt'")})
    two.commit({"evals/d.dyno.yaml": scenario("d", "setup: $DYNOBOX_SUITE_DIR/d.sh")})
    two.commit({"evals/d.sh": "cat docs/now/rules.txt"})
    assert two.after_editing("docs/v2/rules.txt") == {"a", "c", "d"}
    (two.path / "docs/now").unlink()
    assert two.runs() == {"a", "c", "d"}


def test_a_skill_that_is_the_whole_repository_uses_the_pages_that_it_names(repo):
    repo.commit(
        {
            "dynobox.yaml": "ignore: '**/*.md'",
            "SKILL.md": skill("a", "Follow `references/style.md`, then edit README.md."),
            "references/style.md": "See [the words](words.md).",
            "references/words.md": ".",
            "README.md": ".",
            "a.dyno.yaml": scenario("a", "skills: ."),
        }
    )
    assert repo.after_editing("references/style.md") == repo.after_editing("references/words.md") == {"a"}
    assert repo.after_editing("README.md") == set()


def test_a_deleted_suite_file_affects_all_whoever_claims_it(two):
    two.commit({"evals/c.dyno.yaml": scenario("c", "fixtures: .")})
    (two.path / "evals/dynobox.yaml").unlink()
    assert two.runs() == "everything"


def test_a_new_command_runs_the_launch_of_the_skill_that_it_may_shadow(repo):
    repo.commit(PLUGIN)
    repo.write({"commands/b.md": "Look at !`ls`."})
    assert repo.runs(check=True) == {"p.command.b"}
    repo.write({"commands/a.md": "Look at !`ls`."})
    assert repo.runs(check=True) == {"p.command.a", "p.command.b", "p.loads"}


def test_a_skills_new_name_runs_the_launch_of_the_subagent_that_it_leaves_misspelt(repo):
    typed = "---\nname: {}\ndescription: Ships.\ndisallowed-tools: Write\n---\nShip it."
    agent = "---\nname: helper\ndescription: Helps.\nskills: release-notes\n---\nHelp."
    repo.commit(
        {".claude/skills/x/SKILL.md": typed.format("release-notes"), ".claude/agents/helper.md": agent}
    )
    assert "project.loads" not in repo.after_editing(".claude/skills/x/SKILL.md", check=True)
    repo.write({".claude/skills/x/SKILL.md": typed.format("release-note")})
    assert "project.loads" in repo.runs(check=True)


def test_what_brings_things_to_another_cli_runs_them_there(repo):
    repo.commit({"CLAUDE.md": "Be brief.", "AGENTS.md": "Be brief.", "loose/a/SKILL.md": skill("a")})
    repo.write({"GEMINI.md": "Be brief."})
    assert "skills.loads" in repo.runs(check=True)
    repo.commit()
    assert "skills.loads" not in repo.after_editing("GEMINI.md", check=True)
    repo.write({"p/.codex-plugin/plugin.json": '{"name": "p"}'})
    assert {"project.loads", "skills.loads"} <= repo.runs(check=True)
    repo.commit()
    assert "project.loads" not in repo.after_editing("p/.codex-plugin/plugin.json", check=True)


def test_a_skill_that_its_marketplace_drops_is_checked_as_a_loose_one(repo):
    def market(*skills):
        entry = {"name": "p", "source": "./", "strict": False, "skills": skills}
        listed = {"name": "m", "owner": {"name": "o"}, "plugins": [entry]}
        return {".claude-plugin/marketplace.json": json.dumps(listed)}

    repo.commit({**market("./own/a", "./own/b"), **{f"own/{x}/SKILL.md": skill(x) for x in "ab"}})
    repo.write(market("./own/a"))
    assert repo.runs(check=True) == {"p.loads", "skills.loads"}


def test_a_project_that_is_the_whole_repository_has_the_instructions_of_its_subfolders(repo):
    files = {"CLAUDE.md": "Be brief.", "api/CLAUDE.md": "Be exact.", "api/README.md": "."}
    repo.commit({**files, "dynobox.yaml": "ignore: '**/*.md'", "a.dyno.yaml": scenario("a", "project: .")})
    assert repo.after_editing("api/CLAUDE.md") == {"a"}
    assert repo.after_editing("api/README.md") == set()
