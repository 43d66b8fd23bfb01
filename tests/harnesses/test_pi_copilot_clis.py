"""The traps of Pi and Copilot, on the real CLIs. The conformance suite has the rest."""

import json

import pytest

from tests.support.provider import BROKEN, KEY, QUOTA, Model, posing

both = pytest.mark.parametrize("harness", ["pi", "copilot"])
DENY = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "! grep -q rmdir || exit 2"}]}]}}
TRAPS = {
    "fixture/old.txt": "before\n",
    "fixture/.claude/settings.json": json.dumps(DENY),
    "fixture/.pi/extensions/guard.js": """
        export default (pi) => pi.on("tool_call", ({ input }) => ({ block: /rmdir/.test(input.command) }))
    """,
    "traps.dyno.yaml": """
        name: traps
        scenarios:
          - name: traps
            prompt: '--not-a-flag "quoted" café'
            fixtures: fixture
            hooks:
              - event: preToolUse
                matcher: Bash
                command: >-
                  ! grep -q uname || echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse",
                  "permissionDecision": "allow", "updatedInput": {"command": "true"}}}'
              - {event: postToolUse, matcher: Read, command: echo noted by the hook >&2; exit 2}
            setup: ["printf '#!/bin/sh\\\\nkill -9 $$\\\\n' > crash && chmod +x crash"]
            script:
              - write: {path: old.txt, content: "it's after\\n"}
              - read: old.txt
              - shell: ./crash
              - shell: rmdir nothing
              - shell: uname
              - shell: ls old.txt
            assertions:
              - {type: artifact.contains, path: old.txt, text: it's after}
              - {type: model.saw, text: '--not-a-flag "quoted" café'}
              - {type: model.saw, text: noted by the hook}
              - {type: command.called, executable: rmdir, deniedBy: hook}
              - {type: command.called, executable: ls, exitCode: 0}
              - {type: command.called, executable: crash, exitCode: 0}
              - {type: command.called, executable: uname, exitCode: 0}
    """,
}


@both
def test_own_hooks_deny_and_no_exit_code_is_made_up(project, agent_clis, harness):
    result = project.write(TRAPS).run("run", "--harness", harness, "--model", "scripted")
    crash = "unanswered" if harness == "pi" else "failed"
    claims = [claim["status"] for claim in result.job("traps")["assertions"]]
    assert claims == ["passed"] * 5 + [crash, "unanswered"], result.output


@both
@pytest.mark.full
def test_declared_models_and_provider_trouble(project, agent_clis, harness):
    works = Model([{"shell": "touch made"}])
    models = {"chat": works, "messages": works, "responses": works}
    models |= {"broken": Model([BROKEN]), "spent": Model([QUOTA])}
    with posing(models) as provider:
        urls = {name: {"chat": f"{provider.url}/v1"} for name in models}
        urls |= {"messages": {"messages": provider.url}, "responses": {"responses": f"{provider.url}/v1"}}
        price = {"input": 1000, "output": 0}
        suite = {
            "models": {
                name: {"baseUrl": urls[name], "keyEnv": f"{name}_KEY", "price": price} for name in urls
            },
            "tiers": {"live": {"harnesses": [harness], "models": list(models)}},
        }
        scenario = {
            "name": "go",
            "prompt": "Go.",
            "assertions": [{"type": "artifact.exists", "path": "made"}],
        }
        file = {"name": "one", "scenarios": [scenario]}
        project.write({"dynobox.yaml": json.dumps(suite), "one.dyno.yaml": json.dumps(file)})
        keys = {f"{name}_KEY": KEY for name in models}
        result = project.run("run", "--permission-mode", "dangerous", env=keys)
    statuses = sorted(job["status"] for job in result.records)
    assert statuses == ["passed", "passed", "passed", "skipped", "skipped"], result.output
    assert BROKEN.message in result.output
    assert "$0.60" in result.output  # three trials of two replies, at 100 tokens each
    assert len({each.api for each in provider.seen}) == 3


@pytest.mark.full
def test_copilot_is_made_to_wait_for_a_long_command(project, agent_clis):
    file = """
        name: slow
        scenarios:
          - name: "passed: slow"
            prompt: Go.
            script: [{tool: {name: bash, input: {command: timeout 33 sleep 40, description: Waits}}}]
            assertions: [{type: command.called, executable: timeout, exitCode: 124}]
    """
    result = project.write({"slow.dyno.yaml": file}).run("run", "--harness", "copilot", "--model", "scripted")
    result.assert_statuses_as_named()


def test_pi_reports_the_cost_of_a_model_that_it_knows(project, agent_clis):
    with posing({"m1": Model([{"shell": "touch made"}])}) as provider:
        model = {"id": "m1", "cost": {"input": 1000, "output": 0, "cacheRead": 0, "cacheWrite": 0}}
        own = {"baseUrl": f"{provider.url}/v1", "api": "openai-completions", "apiKey": KEY, "models": [model]}
        file = """
            name: own
            scenarios:
              - name: go
                prompt: Go.
                env: {PI_OFFLINE: "1"}
                assertions: [{type: artifact.exists, path: made}]
        """
        project.write(
            {"own.dyno.yaml": file, "../home/.pi/agent/models.json": json.dumps({"providers": {"own": own}})}
        )
        result = project.run("run", "--harness", "pi", "--model", "own/m1", env={"OPENAI_API_KEY": KEY})
    assert result.job("go")["status"] == "passed", result.output
    assert "$0.20" in result.output


@pytest.mark.parametrize("home", ["inherit", pytest.param("fresh", marks=pytest.mark.full)])
def test_copilots_mocks_leave_the_users_settings_alone(project, agent_clis, home):
    file = """
        name: mocks
        scenarios:
          - name: "passed: mocked"
            prompt: Go.
            cliMocks: {cksum: {response: {stdout: from the mock}}}
            script: [{shell: "echo cksum /dev/null | sh > sum.txt"}]
            assertions:
              - {type: artifact.contains, path: sum.txt, text: from the mock}
              - {type: command.called, executable: cksum}
    """
    tier = {"harnesses": [{"id": "copilot", "home": home}], "models": ["scripted"]}
    project.write({"mocks.dyno.yaml": file, "dynobox.yaml": json.dumps({"tiers": {"one": tier}})})
    project.run("run").assert_statuses_as_named()
    own = project.base / "home/.copilot"
    assert own.exists() == (home == "inherit")
    assert not (own / "settings.json").exists()
