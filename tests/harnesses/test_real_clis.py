"""Every kind of step, through each real CLI."""

import os

import pytest

from tests.support.harnesses import each_harness

SKILL = "---\nname: greet\ndescription: Greets\n---\nSay ahoy twice.\n"
FILES = {
    "fixture/AGENTS.md": "House rule: tabs.\n",
    "fixture/CLAUDE.md": "House rule: tabs.\n",
    "fixture/state.txt": "a broken line\nlast\n",
    "fixture/replaced.txt": "before\n",
    **{f"fixture/{folder}/skills/greet/SKILL.md": SKILL for folder in (".agents", ".claude")},
    "steps.dyno.yaml": """
        name: steps
        scenarios:
          - name: "passed: every step"
            prompt: '--not-a-flag "quoted" café'
            fixtures: fixture
            script:
              - shell: echo "it's $((40+2)) ${npm_config_offline-online}"
                expect: {includes: "it's 42 online"}
              - shell: sh -c 'exit 3'
              - edit: {path: state.txt, old: broken, new: mended}
              - read: state.txt
                expect: {includes: a mended line}
              - write: {path: replaced.txt, content: "after\\n"}
              - write: {path: new dir/é.txt, content: "one\\n"}
              - search: mend.d
                expect: {includes: state.txt}
              - skill: greet
              - fetch: ${DYNOBOX_MODEL_URL}/nothing
              - say: All done.
            assertions:
              - {type: command.called, executable: sh, exitCode: 3}
              - {type: tool.called, tool: edit_file, path: state.txt}
              - {type: tool.called, tool: write_file, path: new dir/é.txt}
              - {type: artifact.contains, path: state.txt, text: "a mended line\\nlast\\n"}
              - {type: artifact.contains, path: replaced.txt, text: after}
              - {type: skill.loaded, skill: greet}
              - {type: model.saw, text: "House rule: tabs."}
              - {type: model.saw, text: '--not-a-flag "quoted" café'}
              - {type: finalMessage.contains, text: All done.}
          - name: "harness_failed: an endpoint error is not retried"
            prompt: Go.
            script: [{error: {status: 500}}, {say: A retry would get here.}]
            assertions: [{type: artifact.notExists, path: x}]
    """,
}


def one_scenario(body):
    return {"one.dyno.yaml": "name: one\nscenarios:\n  - prompt: Go.\n" + body}


@each_harness
def test_every_step(project, agent_clis, harness):
    result = project.write(FILES).run("run", "--harness", harness, "--model", "scripted")
    result.assert_statuses_as_named()
    assert "reported an error" in result.output


@pytest.mark.parametrize(
    ("harness", "settings"), [("claude-code", ".claude/settings.json"), ("codex", ".codex/hooks.json")]
)
def test_the_projects_own_hook_still_denies(project, agent_clis, harness, settings):
    hook = '{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo no >&2; exit 2"}]}]}}'
    body = """\
    name: "passed: denied"
    fixtures: fixture
    script: [{shell: touch made}, {say: Done.}]
    assertions:
      - {type: command.called, executable: touch, outcome: denied, deniedBy: hook}
      - {type: artifact.notExists, path: made}
"""
    project.write({f"fixture/{settings}": hook, **one_scenario(body)})
    project.run("run", "--harness", harness, "--model", "scripted").assert_statuses_as_named()


def test_claude_codes_refusal_as_root_is_passed_on(project, agent_clis):
    body = "    name: go\n    script: [{say: Done.}]\n    assertions: [{type: artifact.notExists, path: x}]\n"
    flags = ("--harness", "claude-code", "--model", "scripted", "--permission-mode", "dangerous")
    result = project.write(one_scenario(body)).run("run", *flags)
    as_root = os.geteuid() == 0
    assert result.job("go")["status"] == ("harness_failed" if as_root else "passed")
    assert ("root/sudo" in result.output) == as_root


@pytest.mark.full
@pytest.mark.parametrize("harness", ["claude-code", "codex", "opencode"])
def test_a_command_may_outlast_the_clis_own_limit(project, agent_clis, harness):
    body = """\
    name: "passed: slow"
    script: [{shell: "sh -c 'sleep 125; exit 4'"}, {say: Done.}]
    assertions: [{type: command.called, executable: sh, exitCode: 4, times: {max: 1}}]
"""
    result = project.write(one_scenario(body)).run("run", "--harness", harness, "--model", "scripted")
    result.assert_statuses_as_named()
