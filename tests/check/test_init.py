"""What `init` makes of a repository, and what `doctor`, `discover` and `validate` say of one."""

import json
import shlex
from contextlib import chdir

import pytest
import yaml
from click.testing import CliRunner

from dynobox.cli import discover, init, validate
from dynobox.engine.planning import prepare
from dynobox.records.plan import Filters
from tests.check.shipped import edit, hooks, prompt

PLUGIN = {".claude-plugin/plugin.json": '{"name": "diary"}'}
SKILL = {"skills/entry/SKILL.md": prompt("entry")}
GUARD = {
    "hooks/hooks.json": hooks("PreToolUse", 'sh "${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh"', "Bash"),
    "hooks/guard.sh": "exit 0\n",
}
REMOTE = {".mcp.json": json.dumps({"mcpServers": {"far": {"type": "http", "url": "http://127.0.0.1:9/"}}})}
SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
    results = {
        "initialize": hello | {"serverInfo": {"name": "near", "version": "1"}},
        "tools/list": {"tools": [{"name": "count", "inputSchema": {"type": "object"}}]},
    }
    if "id" in asked:
        result = results.get(asked["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": ""}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


def near(script):
    return json.dumps({"mcpServers": {"near": {"command": "python3", "args": [script]}}})


def invoke(command, folder, *flags):
    with chdir(folder):
        return CliRunner().invoke(command.command, flags, catch_exceptions=False)


def initialised(repository, files, *flags, within="."):
    """What `init` said, and the project that it left, which has no error or warning."""
    folder = repository.write(files).path / within
    said = invoke(init, folder, *flags).output
    assert "0 errors, 0 warnings" in (validated := invoke(validate, folder).output), validated
    return said, prepare(folder, Filters())


def cells(project):
    return {(each.cell.tier, each.cell.harness) for each in project.plan.trials if not each.skip}


def first(project):
    [scenario] = (each for each in project.suite.scenarios if not each.made)
    return scenario


@pytest.mark.parametrize(
    ("files", "about"),
    [
        (PLUGIN | SKILL | GUARD, "PreToolUse hook guard.sh"),
        (PLUGIN | SKILL | {"agents/reader.md": prompt("reader")}, "skill entry"),
        (SKILL | {"skills/a/SKILL.md": prompt("a", disable_model_invocation="true")}, "skill entry"),
        (SKILL | {"skills/a/SKILL.md": prompt("a", body="")}, "skill entry"),
        ({"CLAUDE.md": "Be brief.", ".claude/agents/reader.md": prompt("reader")}, "subagent reader"),
    ],
)
def test_it_adds_a_check_tier_and_starts_with_the_most_telling_thing(repository, files, about):
    said, project = initialised(repository, files)
    assert first(project).name == f"tries the {about}"
    assert cells(project) == {("scripted", "claude-code"), ("check", "claude-code")}
    assert f"about the {about}" in said
    assert "runs the repository's own hooks" in said


def test_it_takes_the_clis_that_the_repository_is_for(repository):
    both = PLUGIN | SKILL | {".codex-plugin/plugin.json": '{"name": "diary"}', "GEMINI.md": "Be brief."}
    said, project = initialised(repository, both)
    assert "Found 1 plugin, 1 instruction file, 1 skill" in said
    scripted = {("scripted", each) for each in ("claude-code", "codex")}
    assert cells(project) == scripted | {("check", each) for each in ("claude-code", "codex", "gemini")}


def test_the_flag_replaces_them(repository):
    _, project = initialised(repository, SKILL, "--harness=pi")
    assert cells(project) == {("scripted", "pi"), ("check", "pi")}


@pytest.mark.parametrize(
    ("files", "flags", "why"),
    [
        ({"README.md": "Hello."}, (), "Found no agent files,"),
        ({"CLAUDE.md": "Be brief."}, ("--harness=gemini",), "no agent files that gemini reads"),
        (REMOTE, (), "None can be tried"),
    ],
)
def test_it_writes_no_check_tier_that_would_be_red(repository, files, flags, why):
    said, project = initialised(repository, files, *flags)
    assert (list(project.suite.config.tiers), first(project).name) == (["scripted"], "writes a note")
    assert why in said


def test_a_plugin_that_needs_a_remote_server_is_not_installed_whole(repository):
    scenario = first(initialised(repository, PLUGIN | SKILL | GUARD | REMOTE)[1])
    assert (scenario.skills, scenario.plugins) == (("../skills/entry",), ())


def test_it_leaves_out_a_cli_on_which_a_hook_that_cannot_start_refuses_every_step(repository):
    guard = {"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": "npx -y guard"}]}}
    files = {"CLAUDE.md": "Be brief.", ".github/hooks/guard.json": json.dumps(guard)}
    planned = cells(initialised(repository, files)[1])
    assert {each for each in planned if each[1] == "copilot"} == {("check", "copilot")}
    assert ("scripted", "claude-code") in planned


def test_the_first_scenario_and_the_check_tier_count_a_plugins_server_as_one_thing(repository):
    files = PLUGIN | {".mcp.json": near("${CLAUDE_PLUGIN_ROOT}/server.py"), "server.py": SERVER}
    project = initialised(repository, files)[1]
    assert first(project).name == "tries the MCP server near"
    things = {claim.thing for each in project.plan.trials for claim in each.claims if claim.thing}
    assert len([each for each in things if each.kind == "mcp"]) == 1


def test_fixtures_are_excluded_and_a_subfolder_checks_only_itself(repository):
    repository.git("init", "-q")
    files = {"CLAUDE.md": "Be brief.", "app/CLAUDE.md": "Be kind.", "app/tests/[a] #b/CLAUDE.md": "No."}
    said, project = initialised(repository, files, within="app")
    things = {claim.source.file for each in project.plan.trials for claim in each.claims if claim.thing}
    assert things == {"app/CLAUDE.md"}
    assert "tests/[a] #b" in said


def test_the_ci_files_of_a_subfolder_work_from_the_root(repository):
    repository.git("init", "-q")
    app = repository.path / "an app"
    said, _ = initialised(repository, {"CLAUDE.md": "Be brief.", "an app/CLAUDE.md": "Be kind."}, within=app)
    assert "Move .github/workflows/dynobox.yml to the repository's root, ..:" in said
    jobs = yaml.safe_load((app / ".github/workflows/dynobox.yml").read_text())["jobs"]
    folders = {name: job["steps"][-1]["with"].get("working-directory") for name, job in jobs.items()}
    assert folders == {"plan": "an app", "run": "an app", "gate": None}  # the gate has no checkout

    assert f"Move {init.JOBS} and {init.PIPELINE} to" in invoke(init, app, "--ci", "gitlab", "--force").output
    [line] = yaml.safe_load((app / init.JOBS).read_text())["dynobox-plan"]["script"]
    plan = prepare(repository.path / shlex.split(line)[2], Filters()).plan
    assert {each.cell.tier for each in plan.trials} == {"scripted", "check"}


@pytest.mark.parametrize("name", ["null", "1e3", "é: #x", "a, b]}", "'\"\\", "HARNESS", "*a", "a  b", "a:"])
def test_a_name_stays_text(repository, name):
    files = {f"{name}/.claude/agents/{name}.md": prompt(json.dumps(name), description="Reads.")}
    scenario = first(initialised(repository, files)[1])
    assert (scenario.project, scenario.script[0].agent.name) == (f"../{name}", name)


@pytest.mark.parametrize("name", ["${HOME}", "a\u2028b: c", "a\x1b[2J"])
def test_a_name_that_cannot_stay_text_is_passed_over(repository, name):
    repository.write({f".claude/agents/{name}.md": prompt(), "CLAUDE.md": "Be brief."})
    assert "\x1b" not in invoke(init, repository.path).output
    [scenario] = yaml.safe_load((repository.path / init.SCENARIO).read_text())["scenarios"]
    assert scenario["name"] == "tries the instructions CLAUDE.md"


def full(*values, id):
    return pytest.param(*values, id=id, marks=pytest.mark.full)


@pytest.mark.parametrize(
    ("files", "breakage"),
    [
        pytest.param(PLUGIN | GUARD, ("hooks/hooks.json", '"Bash"', '"Write"'), id="guard"),
        full(
            {".claude/settings.json": hooks("PreToolUse", "sh guard.sh", "Bash"), "guard.sh": "exit 0"},
            ("guard.sh", "0", "1"),
            id="project's guard",
        ),
        full(
            {".claude/settings.json": hooks("PostToolUse", "sh tidy.sh", "Edit"), "tidy.sh": "exit 0"},
            ("tidy.sh", "0", "1"),
            id="other hook",
        ),
        full(PLUGIN | SKILL, ("skills/entry/SKILL.md", "description", "descripton"), id="skill"),
        full({".claude/commands/go.md": prompt()}, (".claude/commands/go.md", "well", "ill"), id="command"),
        full(SKILL, ("skills/entry/SKILL.md", "description", "descripton"), id="loose skill"),
        full(
            PLUGIN | {"agents/a.md": prompt("a")}, ("agents/a.md", "description", "descripton"), id="subagent"
        ),
        full(
            {"AGENTS.md": "Be brief."}, ("AGENTS.md", "Be brief.", "Be brief.\n" * 4000 + "End."), id="rules"
        ),
        full({".mcp.json": near("s.py"), "s.py": SERVER}, ("s.py", "json,", "gone,"), id="server"),
        full(
            PLUGIN | {".mcp.json": near("${CLAUDE_PLUGIN_ROOT}/s.py"), "s.py": SERVER},
            ("s.py", "json,", "gone,"),
            id="plugin's server",
        ),
    ],
)
def test_the_first_scenario_passes_until_its_thing_breaks(project, agent_clis, files, breakage):
    invoke(init, project.write(files).path)
    sound = project.run("run", "--tier=scripted")
    assert (sound.code, sound.records[0]["warnings"]) == (0, []), sound.output
    audited = project.run("audit")
    assert (audited.code, "1 can fail" in audited.stdout) == (0, True), audited.output
    edit(project, *breakage)
    assert [each["status"] for each in project.run("run", "--tier=scripted").records] == ["assertion_failed"]


def test_with_only_shipped_things_the_commands_point_to_check(project):
    project.write(PLUGIN | SKILL)
    for command, code in (("validate", 1), ("discover", 1), ("doctor", 0)):
        result = project.run(command)
        assert (result.code, "`dynobox check` needs no scenario, and has 2 things" in result.output) == (
            code,
            True,
        )


def test_a_check_tier_is_counted_in_things_and_needs_no_scenario_file(repository):
    long = {"skills/long/SKILL.md": prompt("long", description="Long. " * 200)}
    folder = repository.write(PLUGIN | SKILL | long | {"dynobox.yaml": "tiers: {all: {check: true}}"}).path
    said = invoke(validate, folder).output
    assert said == "0 files, 0 scenarios loaded, 3 things to check, 0 errors, 0 warnings\n"
    assert json.loads(invoke(validate, folder, "--reporter=json").output)["totals"]["things"] == 3
    listed = invoke(discover, folder)
    assert (listed.exit_code, listed.stdout, "3 things" in listed.stderr) == (0, "", True)
