"""What `check` finds and plans. No CLI starts."""

import json

import pytest

from tests.check.shipped import hooks, prompt, things

MANIFEST = {".claude-plugin/plugin.json": '{"name": "kit"}'}
SETTINGS = ".claude/settings.json"


def market(*entries):
    return {".claude-plugin/marketplace.json": json.dumps({"name": "m", "plugins": entries}, indent=1)}


def servers(**own):
    return json.dumps({"mcpServers": own}, indent=1)


def places(plan):
    return {claim.thing.title: str(claim.source) for each in plan.trials for claim in each.claims}


def test_each_part_of_a_plugin_is_claimed_at_its_own_line(planned):
    plan = planned(
        {
            **MANIFEST,
            "skills/test/SKILL.md": prompt("test"),
            "skills/test/templates/SKILL.md": prompt("inner"),
            "commands/git/sum.md": prompt(),
            "commands/README.md": "Our commands.",
            "agents/a.md": prompt("reader", tools="Read"),
            "hooks/hooks.json": hooks("PreToolUse", 'python3 "${CLAUDE_PLUGIN_ROOT}/guard.py"', "Bash"),
            ".mcp.json": servers(one={"command": "a"}, two={"command": "b"}),
        }
    )
    assert places(plan) == {
        "plugin kit": ".claude-plugin/plugin.json:1",
        "skill test of kit": "skills/test/SKILL.md:1",
        "command git:sum of kit": "commands/git/sum.md:1",
        "subagent reader of kit": "agents/a.md:4",
        "hook PreToolUse(Bash) guard.py of kit": "hooks/hooks.json:9",
        "MCP server one of kit": ".mcp.json:3",
        "MCP server two of kit": ".mcp.json:6",
    }
    assert (len(plan.trials), plan.problems, plan.warnings) == (4, (), ())


def test_many_skills_share_a_launch(planned):
    plan = planned(MANIFEST | {f"skills/s{n}/SKILL.md": prompt(f"s{n}") for n in range(50)})
    assert [len(each.claims) for each in plan.trials] == [51]


def test_entries_of_one_source_get_their_own_skills_and_remote_ones_are_one_skip(planned):
    entries = [{"name": name, "source": "./", "skills": [f"./skills/{name}"]} for name in "ab"]
    remote = [{"name": name, "source": {"source": "github", "repo": f"o/{name}"}} for name in "xyz"]
    plan = planned(market(*entries, *remote) | {f"skills/{name}/SKILL.md": prompt(name) for name in "abc"})
    found = things(plan)
    assert "3 plugins of other repositories" in found.pop("plugin x and 2 more")
    assert found == dict.fromkeys(("plugin a", "skill a of a", "plugin b", "skill b of b", "skill c"), "")
    assert [each.source.file for each in plan.warnings] == ["skills/c/SKILL.md"]


def test_a_corrupt_manifest_in_a_marketplace_hides_no_other_plugin(planned):
    files = market(*({"name": name, "source": f"./plugins/{name}"} for name in "ab"))
    files |= {
        "plugins/a/.claude-plugin/plugin.json": '{\n"name": "a",}',
        "plugins/a/skills/s/SKILL.md": prompt("s"),
    }
    files |= {
        "plugins/b/.claude-plugin/plugin.json": '{"name": "b"}',
        "plugins/b/skills/t/SKILL.md": prompt("t"),
    }
    assert places(planned(files)) == {
        "plugin a": "plugins/a/.claude-plugin/plugin.json:2",
        "plugin b": "plugins/b/.claude-plugin/plugin.json:1",
        "skill t of b": "plugins/b/skills/t/SKILL.md:1",
    }


def test_fixtures_ignored_files_and_what_the_suite_excludes_are_left_out(planned, repository):
    repository.git("init")
    folders = ("kept", "tests/data/a", "examples/b", "node_modules/c", "built/d", "drafts/e", "checks/kit/f")
    files = {f"{each}/SKILL.md": prompt("x") for each in folders}
    files |= {
        ".gitignore": "built",
        "checks/a.dyno.yaml": "broken: [",
        "dynobox.yaml": "check: {exclude: drafts}",
    }
    plan = planned(files)
    assert (list(things(plan)), plan.problems) == (["skill kept"], ())
    assert "checks/kit/f; examples/b; tests/data/a" in plan.warnings[0].message
    assert list(things(planned({}, path="tests/data"))) == ["skill a"]


@pytest.mark.parametrize(
    "path", [".claude", ".claude/skills", ".claude/skills/a", ".claude/skills/a/SKILL.md"]
)
def test_a_path_inside_a_project_checks_only_what_lies_there(planned, repository, path):
    repository.git("init")
    assert things(planned({".claude/skills/a/SKILL.md": prompt("a"), "CLAUDE.md": "Hi."}, path=path)) == {
        "skill a": ""
    }


def test_nothing_found_says_where_it_looked(planned):
    plan = planned({"README.md": "Hello.", "package.json": "{}", "src/plugin.json": '{"id": "a panel"}'})
    (problem,) = plan.problems
    assert not plan.trials
    assert all(each in problem.message for each in ("my projé", "SKILL.md", "manifest", "AGENTS.md"))


@pytest.mark.parametrize(
    ("files", "targets"),
    [
        (["AGENTS.md"], {"codex"}),
        (["CLAUDE.md"], {"claude-code"}),
        (["CLAUDE.md", "AGENTS.md"], {"claude-code", "codex"}),
        (["GEMINI.md", ".agents/skills/a/SKILL.md"], {"gemini"}),
        (["skills/a/SKILL.md"], {"claude-code"}),
    ],
)
def test_the_clis_are_those_that_the_repository_targets(planned, files, targets):
    plan = planned(dict.fromkeys(files, prompt("a")))
    assert {each.cell.harness for each in plan.trials} == targets


def test_what_a_named_cli_does_not_read_is_unsupported_there(planned):
    plan = planned({"CLAUDE.md": "Hi.", "AGENTS.md": "Hi."}, "codex")
    assert [each.skip and each.skip.kind for each in plan.trials] == [None, "unsupported"]
    assert "codex does not read" in things(plan, "codex")["instructions CLAUDE.md"]


@pytest.mark.parametrize(
    ("files", "need"),
    [
        ({".mcp.json": servers(a={"type": "http", "url": "https://a.invalid"})}, "remote server"),
        ({".mcp.json": servers(a={"command": "npx", "args": ["-y", "a"]})}, "download, by npx"),
        ({".mcp.json": servers(a={"command": "node", "args": ["dist/a.js"]})}, "fresh clone lacks"),
        ({SETTINGS: hooks("Notification", "true")}, "no script can bring"),
        ({SETTINGS: hooks("PreToolUse", "true", "WebFetch")}, "no harmless call"),
        ({SETTINGS: hooks("PreToolUse", "true", "mcp__notes__.*")}, "MCP tool"),
        ({SETTINGS: hooks("Stop", None, type="prompt", prompt="Done?")}, "live one"),
        ({".claude/rules/a.md": "---\npaths: ['*.py']\n---\nHi."}, "`paths`"),
        ({"CLAUDE.md": "@~/mine.md"}, "outside its own folder"),
    ],
)
def test_what_needs_the_outside_is_a_named_skip(planned, files, need):
    (reason,) = things(planned(files)).values()
    assert need in reason


@pytest.mark.parametrize(
    "files",
    [
        {SETTINGS: hooks("PreToolUse", "true", "mcp__notes")},
        {SETTINGS: hooks("SessionStart", "true", "start")},
        {SETTINGS: hooks("Stopp", "true")},
        {SETTINGS: hooks("Notification", '"$CLAUDE_PROJECT_DIR"/gone.sh')},
        {".mcp.json": servers(a={"command": "npx", "args": ["tsx", "${CLAUDE_PROJECT_DIR}/gone.ts"]})},
    ],
)
def test_a_fault_is_never_a_skip(planned, files):
    assert list(things(planned(files)).values()) == [""]


def test_settings_that_do_not_parse_are_a_problem_at_their_line(planned):
    (problem,) = planned({SETTINGS: '{\n"hooks": {},\n}', "CLAUDE.md": "Hi."}).problems
    assert (str(problem.source), "not valid JSON" in problem.message) == (f"{SETTINGS}:3", True)


def test_files_as_people_save_them_give_the_same_plan(planned):
    files = {
        SETTINGS: hooks("Stop", "sh 'é x.sh'"),
        ".claude/skills/é a/SKILL.md": prompt("a"),
        "CLAUDE.md": "Hi.",
    }
    clean = places(planned(files))
    saved = {name: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode() for name, text in files.items()}
    assert len(clean) == 3
    assert places(planned(saved)) == clean


@pytest.mark.parametrize(
    "text",
    [
        "[]",
        "null",
        '{"hooks": 1}',
        '{"hooks": {"": [1, {"hooks": 2}, {"matcher": [1], "command": 3}]}}',
        "[" * 9999,
    ],
)
@pytest.mark.parametrize("name", [SETTINGS, ".mcp.json", "hooks/hooks.json", *MANIFEST, *market()])
def test_settings_in_any_shape_give_a_plan(planned, name, text):
    assert "instructions CLAUDE.md" in things(planned({name: text, "CLAUDE.md": "Hi."}))


def test_a_change_to_a_shipped_file_changes_the_plan(planned):
    files = {**MANIFEST, "skills/a/SKILL.md": prompt("a"), "sub/CLAUDE.md": "Hi."}
    first = planned(files).id
    assert planned({}).id == first
    assert len({first, planned({"skills/a/notes.md": "More."}).id, planned({"sub/CLAUDE.md": "Ho."}).id}) == 3
