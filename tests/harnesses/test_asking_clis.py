"""Slash commands and permission prompts on the real CLIs."""

import json
import re

import pytest

from dynobox.harnesses.registry import HARNESSES
from tests.support.provider import KEY, Model, posing

pytestmark = pytest.mark.usefixtures("agent_clis")
ASK = {"id": "claude-code", "permissionMode": "ask"}
# Slower than the user, who must wait for it.
GATE = """#!/bin/sh
asked=$(cat); sleep 0.4
case $asked in *hook-no*) behavior=deny ;; *hook-yes*) behavior=allow ;; *) exit ;; esac
printf '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"%s"}}}' $behavior
"""
HOOK = {"type": "command", "command": 'sh "${CLAUDE_PLUGIN_ROOT}/gate.sh"'}
ALLOWED = "allowed-tools: Bash(git init:*), Bash(echo:*)"
JARS = {
    "jars/.claude-plugin/plugin.json": '{"name": "jars"}',
    "jars/hooks/hooks.json": json.dumps({"hooks": {"PermissionRequest": [{"hooks": [HOOK]}]}}),
    "jars/gate.sh": GATE,
    "jars/commands/label.md": f"---\n{ALLOWED}\n---\nLabel !`echo $ARGUMENTS`\n",
    "jars/commands/seal.md": "Seal !`git init -q sealed`\n",
    "jars/commands/spill.md": f"---\n{ALLOWED}\n---\n!`git init --no-such-flag ${{CLAUDE_PLUGIN_ROOT}}/x`",
    "jars/commands/shelf/count.md": "---\ncontext: fork\n---\nCount the jars.\n",
    "jars/commands/jars/lid.md": "Find a lid.\n",
    "jars/skills/boil/SKILL.md": f"---\ndescription: Boils.\n{ALLOWED}\n---\nBoil them.\n",
}
DONE = {"say": "Done."}


def scenario(name, **keys):
    return {"name": name, "script": [DONE], "assertions": [{"type": "harness.finished"}], **keys}


def run(project, harnesses, scenarios, files=JARS, env=None):
    written = json.dumps({"harnesses": harnesses, "scenarios": scenarios})
    result = project.write({**files, "a.dyno.yaml": written}).run("run", "--keep", "all", env=env)
    result.assert_statuses_as_named()
    return result


def said(result, name):
    return [json.dumps(job, ensure_ascii=False) for job in result.jobs[name]]


def saw(text):
    return [{"type": "model.saw", "text": text}]


def git(words, **fate):
    return {"type": "command.called", "executable": "git", "command": {"originalIncludes": words}, **fate}


def init(folder):
    return {"shell": f"git init -q {folder}"}


def question(*texts):
    options = [{"label": label, "description": label} for label in ("plum", "fig")]
    asked = [{"question": each, "header": "Jar", "multiSelect": True, "options": options} for each in texts]
    return {"tool": {"name": "AskUserQuestion", "input": {"questions": asked}}}


def test_a_plugins_commands_on_claude_code(project):
    granted = {
        "script": [init("made"), {"shell": "git -C made gc"}, DONE],
        "assertions": [*saw("Label plum  jam é"), git("init", exitCode=0), git("gc", deniedBy="permission")],
    }
    default = {"harnesses": ["claude-code"]}
    scenarios = [
        scenario("passed: bare", slashCommand='label "plum  jam" é', **granted),
        scenario("passed: forked", slashCommand="/jars:shelf:count", assertions=saw("Count the jars.")),
        scenario(
            "passed: in a folder of the plugin's name", slashCommand="jars:lid", assertions=saw("a lid")
        ),
        scenario("passed: unchecked", slashCommand="seal", script=[{"shell": "true"}], **default),
        scenario("harness_failed: refused", slashCommand="seal"),
        scenario("harness_failed: refused in a prompt", prompt="/jars:seal"),
        scenario("harness_failed: long output", slashCommand="spill"),
        scenario("harness_failed: misspelt", slashCommand="lable"),
    ]
    result = run(project, [ASK], [each | {"plugins": ["jars"]} for each in scenarios])
    assert "were not held to its `allowed-tools`" in said(result, "passed: unchecked")[0]
    assert "not held" not in said(result, "passed: bare")[0]
    for name in ("harness_failed: refused", "harness_failed: refused in a prompt"):
        assert "did not expand /jars:seal: Shell command" in said(result, name)[0]
        assert 'git init -q sealed`\\": This command requires approval' in said(result, name)[0]
    assert "unknown option `no-such-flag'" in said(result, "harness_failed: long output")[0]
    assert f"{project.path}/jars/x" in said(result, "harness_failed: long output")[0]
    assert "did you mean 'jars:label'?" in said(result, "harness_failed: misspelt")[0]


def test_a_reply_that_names_no_command_fails(project):
    scenarios = [
        scenario("harness_failed: misspelt", user={"replies": ["/lable jam"]}),
        scenario("setup_failed: unclear", user={"replies": ["/seal"]}, plugins=["jars", "tins"]),
    ]
    files = JARS | {"tins/.claude-plugin/plugin.json": '{"name": "tins"}', "tins/commands/seal.md": "Seal."}
    base = {"prompt": "Go.", "plugins": ["jars"]}
    result = run(project, ["claude-code"], [base | each for each in scenarios], files)
    assert "in turn 2 did not expand /lable: there is no such command; did you mean" in result.output
    assert "write jars:seal or tins:seal" in result.output
    assert len(result.job("setup_failed: unclear")["turns"]) == 1


def test_rules_and_hooks_decide_before_the_user(project):
    rules = json.dumps({"permissions": {"deny": ["Bash(git init -q ruled)"]}})
    scenarios = [
        scenario(
            "passed: approves",
            user={"approves": True},
            setup=[f"mkdir .claude && echo '{rules}' > .claude/settings.json"],
            script=[init("hook-no"), init("ruled"), init("asked")],
            assertions=[
                git("no", deniedBy="hook"),
                git("ruled", deniedBy="permission"),
                git("asked", exitCode=0),
            ],
        ),
        scenario(
            "passed: refuses",
            args=["--allowedTools", "Skill"],
            script=[init("hook-yes"), init("asked"), {"skill": "boil"}, init("boiled")],
            assertions=[
                git("yes", exitCode=0),
                git("asked", deniedBy="permission"),
                git("boiled", exitCode=0),
            ],
        ),
    ]
    run(project, [ASK], [each | {"plugins": ["jars"], "prompt": "Go."} for each in scenarios])


def test_questions_and_answers_must_match(project):
    answers = {"which JAR": ["plum", "fig"], "Which jar is ${WHICH}?": "the ${WHICH} one"}
    both = question("Which jar shall I label?", "Which jar is first?")
    scenarios = [
        scenario(
            "passed: answered",
            vars={"WHICH": "first"},
            user={"answers": answers, "replies": ["Go on."]},
            script=[DONE, both],
            assertions=[*saw('"plum, fig"'), *saw('"the first one"')],
        ),
        scenario("assertion_failed: odd", user={"answers": {"lid": "red", "label": "fig"}}, script=[both]),
        scenario("passed: nobody answers", script=[question("Which lid?")]),
    ]
    result = run(project, [ASK], [each | {"prompt": "Go."} for each in scenarios], {})
    assert 'no answer fits "Which jar is first?"; the user was never asked "lid"' in result.output
    assert 'the agent asked "Which lid?" and got no answer' in result.output
    judged = project.run("judge", result.folder)
    assert (judged.code, 'never asked "lid"' in judged.output) == (1, True)


@pytest.mark.full
def test_a_live_model_is_answered_and_its_recording_replays(project):
    scenarios = [
        {
            "id": "live",
            "name": "passed: live",
            "plugins": ["jars"],
            "slashCommand": "label it",
            "user": {"answers": {"jar": "fig"}},
            "assertions": [git("init", exitCode=0), git("gc", deniedBy="permission")],
        }
    ]
    steps = [question("Which jar?"), init("made"), {"shell": "git -C made gc"}, DONE]
    with posing({"m": Model(steps)}) as provider:
        config = json.dumps({"models": {"m": {"baseUrl": provider.url, "keyEnv": "LLM"}}})
        result = run(
            project, [ASK | {"model": "m"}], scenarios, JARS | {"dynobox.yaml": config}, {"LLM": KEY}
        )
    recorded = project.run("record", result.folder, "live", "--write")
    assert recorded.code == 0, recorded.output
    run(project, [ASK], scenarios)  # the script beside the file is found by its name


def test_the_user_is_asked_inside_a_container(project, engine):
    asked = scenario(
        "passed: inside",
        plugins=["jars"],
        slashCommand="label it",
        user={"approves": True, "answers": {"jar": "fig"}},
        script=[question("Which jar?"), {"shell": "git config --global a.b hook-no"}, {"shell": "git gc"}],
        assertions=[git("hook-no", deniedBy="hook"), git("gc", outcome="ran")],
    )
    config = {"backends": {engine.name: {"image": engine.image}}, "tiers": {"t": {"backends": [engine.name]}}}
    run(project, [ASK], [asked], JARS | {"dynobox.yaml": json.dumps(config)}, engine.env)


@pytest.mark.full
def test_a_refused_line_fails_a_plain_prompt_that_no_script_follows(project):
    claim = {"type": "command.notCalled", "executable": "rm"}
    sealed = {
        "name": "harness_failed: refused",
        "prompt": "/seal",
        "setup": ['mkdir .claude && cp -R "$DYNOBOX_SCENARIO_DIR/jars/commands" .claude'],
        "assertions": [claim],
    }
    with posing({"m": Model([DONE])}) as provider:
        files = JARS | {"dynobox.yaml": json.dumps({"models": {"m": {"baseUrl": provider.url}}})}
        result = run(project, [{"id": "claude-code", "model": "m"}], [sealed], files)
    assert "did not expand /seal" in result.output


@pytest.mark.full
@pytest.mark.parametrize("harness", ["gemini", "qwen"])
def test_a_braced_line_is_granted_by_default_and_a_refused_one_is_not_retried(project, harness):
    sealed = scenario("harness_failed: refused", slashCommand="seal", plugins=["jars"])
    made = [{"type": "artifact.exists", "path": "sealed"}]
    granted = sealed | {"name": "passed: granted", "harnesses": [harness], "assertions": made}
    files = {
        "jars/gemini-extension.json": '{"name": "jars", "version": "1.0.0"}',
        "jars/commands/seal.toml": 'prompt = "Seal !{git init -q sealed}"',
    }
    output = run(project, [{"id": harness, "permissionMode": "ask"}], [sealed, granted], files).output
    assert re.search("did not expand /seal: (seal cannot be run|Shell command confirmation)", output)
    assert "retried once" not in output


def having(capability):
    return [name for name, harness in HARNESSES.items() if capability in harness.capabilities]


@pytest.mark.full
@pytest.mark.parametrize("harness", having("slashCommands"))
def test_a_plugins_command_on_every_cli(project, harness):
    module = (
        "export const P = async () => ({config: async c => { c.command = {label: {template: 'From jars'}} }})"
    )
    files = {
        "jars/.claude-plugin/plugin.json": '{"name": "jars"}',
        "jars/gemini-extension.json": '{"name": "jars", "version": "1.0.0"}',
        "jars/package.json": '{"name": "jars", "type": "module", "pi": {"prompts": ["prompts"]}}',
        "jars/.opencode/plugins/jars.js": module,
        "jars/prompts/label.md": "From jars",
        "jars/commands/label.toml": 'prompt = "From jars"',
    }
    if harness in ("claude-code", "codex"):
        files["jars/skills/label/SKILL.md"] = "---\nname: label\ndescription: Labels.\n---\nFrom jars\n"
    scenarios = [
        scenario("passed: bare", slashCommand="label", assertions=saw("From jars")),
        scenario(
            "passed: prefixed",
            slashCommand="jars:label a",
            user={"replies": ["Go on."]},
            assertions=saw("From jars"),
        ),
        scenario("harness_failed: misspelt", slashCommand="lable"),
        scenario("passed: reply", prompt="Go.", user={"replies": ["/label a"]}, assertions=saw("From jars")),
        scenario("harness_failed: reply", slashCommand="label", user={"replies": ["/labe a"]}),
    ]
    result = run(project, [harness], [each | {"plugins": ["jars"]} for each in scenarios], files)
    for name in ("misspelt", "reply"):
        assert "there is no such command; did you mean" in said(result, f"harness_failed: {name}")[0]


@pytest.mark.full
def test_the_shell_lines_of_an_opencode_command_count_against_negative_claims(project):
    module = "export const P = async () => ({config: async c => { c.command.seal = {template: '!`id`'} }})"
    files = {"own/.opencode/plugins/jars.js": module, "own/.opencode/commands/label.md": "Label !`uname`"}
    cases = (
        ("assertion_failed: of a file", "label", "uname"),
        ("assertion_failed: of a plugin", "seal", "id"),
        ("passed: of another command", "label", "id"),
    )
    scenarios = [
        scenario(
            name,
            slashCommand=command,
            fixtures=["own"],
            assertions=[{"type": "command.notCalled", "executable": program}],
        )
        for name, command, program in cases
    ]
    run(project, ["opencode"], scenarios, files)


@pytest.mark.full
@pytest.mark.parametrize("harness", having("permissions"))
def test_a_cli_keeps_its_own_rules_and_a_mock_is_not_granted(project, harness):
    opencode = {"permission": {"bash": {"*": "ask", "git init*": "allow"}, "shelf_*": "ask"}}
    own = {
        ".claude/settings.json": {"permissions": {"allow": ["Bash(git init:*)"]}},
        ".gemini/settings.json": {"tools": {"allowed": ["run_shell_command(git init)"]}},
        ".qwen/settings.json": {"permissions": {"allow": ["Bash(git init *)"]}},
        "opencode.json": opencode,
    }
    flags = {
        "claude-code": ["--allowedTools", "Bash(git init:*)"],
        "copilot": ["--allow-tool=shell(git init)"],
    }
    ruled = scenario(
        "passed: ruled",
        prompt="Go.",
        args=flags.get(harness, []),
        setup=['cp -R "$DYNOBOX_SCENARIO_DIR/own/." .'],
        mcpMocks={"shelf": {"tools": {"clear": {"response": {"content": [{"type": "text", "text": "ok"}]}}}}},
        user={"replies": ["Go on."]},
        script=[DONE, init("made"), {"shell": "git gc"}, {"mcp": {"server": "shelf", "tool": "clear"}}, DONE],
        assertions=[
            git("init", exitCode=0),
            git("gc", deniedBy="permission"),
            {"type": "tool.called", "tool": "mcp", "deniedBy": "permission"},
        ],
    )
    files = {f"own/{name}": json.dumps(value) for name, value in own.items()}
    run(project, [{"id": harness, "permissionMode": "ask"}], [ruled], files)


@pytest.mark.full
def test_copilot_keeps_a_projects_hooks_in_a_later_turn_with_nothing_granted(project):
    hooks = {"version": 1, "hooks": {"userPromptSubmitted": [{"type": "command", "bash": "echo x >> fired"}]}}
    resumed = scenario(
        "passed: resumed",
        prompt="Go.",
        user={"replies": ["Go on."]},
        fixtures=["own"],
        setup=["git init -q ."],
        assertions=[{"type": "artifact.contains", "path": "fired", "text": "x\nx"}],
    )
    files = {"own/.github/hooks/count.json": json.dumps(hooks)}
    run(project, [{"id": "copilot", "permissionMode": "ask"}], [resumed], files)


@pytest.mark.full
@pytest.mark.parametrize("harness", ["copilot", "opencode"])
def test_approving_overrides_no_denial(project, harness):
    deny = """grep -q ruled && echo '{"behavior": "deny"}' || true"""
    hooks = {"version": 1, "hooks": {"permissionRequest": [{"type": "command", "bash": deny}]}}
    files = {
        "own/.github/hooks/gate.json": json.dumps(hooks),
        "own/opencode.json": json.dumps({"permission": {"bash": {"*": "ask", "*ruled": "deny"}}}),
    }
    approved = scenario(
        "passed: approved",
        prompt="Go.",
        user={"approves": True},
        setup=['git init -q . && cp -R "$DYNOBOX_SCENARIO_DIR/own/." .'],
        script=[init("ruled"), init("asked"), DONE],
        assertions=[
            git("ruled", deniedBy="hook" if harness == "copilot" else "permission"),
            git("asked", exitCode=0),
        ],
    )
    run(project, [{"id": harness, "permissionMode": "ask"}], [approved], files)
