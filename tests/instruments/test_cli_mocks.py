"""Mocked programs, in real shells and under real CLIs."""

import json
import shutil

import pytest

from tests.support import need
from tests.support.harnesses import each_harness

SCENARIOS = """
scenarios:
  - name: "passed: in order, nested, and apart from set-up and verify"
    prompt: p
    cliMocks:
      vitest:
        responses: [{exitCode: 1, stderr: red}, {stdout: "grün ${DYNOBOX_NONCE}"}]
        onExhausted: {exitCode: 7}
      ls: {responses: [{stdout: mocked}], onExhausted: repeat-last}
    setup: ["echo 'vitest run || vitest run > out' > test.sh", ls > real]
    script: [{shell: sh test.sh}, {write: {path: a, content: b}}, {shell: "touch c; ls 'x y'; ls; rm c"}]
    assertions:
      - {type: command.called, executable: vitest, times: {min: 2, max: 2}}
      - {type: command.called, executable: vitest, exitCode: 1, outcome: ran, times: {max: 1}}
      - {type: command.notCalled, executable: vitest, command: {args: [later]}}
      - {type: command.called, executable: ls, command: {originalIncludes: "ls 'x y'"}}
      - type: sequence.inOrder
        steps:
          - {type: command.called, executable: vitest, exitCode: 1}
          - {type: command.called, executable: vitest, exitCode: 0}
          - {type: tool.called, tool: write_file}
          - {type: command.called, executable: touch}
          - {type: command.called, executable: ls}
          - {type: command.called, executable: rm}
      - {type: artifact.contains, path: out, text: "grün ${DYNOBOX_NONCE}"}
      - {type: artifact.contains, path: real, text: test.sh}
      - {type: verify.command, command: vitest later, exitCode: 7}
  - name: "assertion_failed: the wrong order"
    prompt: p
    cliMocks: &tool {tool: {response: {stdout: mocked}}}
    setup: &nested [echo tool > t.sh]
    script: [{write: {path: a, content: b}}, {shell: sh t.sh}]
    assertions:
      - &tool-first
        type: sequence.inOrder
        steps: [{type: command.called, executable: tool}, {type: tool.called, tool: write_file}]
  - name: "assertion_failed: unanswered: an order that cannot be known"
    prompt: p
    cliMocks: *tool
    setup: *nested
    script: [{shell: touch a; sh t.sh}]
    assertions:
      - type: sequence.inOrder
        steps: [{type: command.called, executable: tool}, {type: command.called, executable: touch}]
  - name: "assertion_failed: a nested call is caught"
    prompt: p
    cliMocks: *tool
    setup: *nested
    script: [{shell: env -i PATH="$PATH" sh t.sh}]
    assertions: [{type: command.notCalled, executable: tool}]
  - name: "assertion_failed: a path round the mock is a call, but not the mock's"
    prompt: p
    cliMocks: {ls: {response: {}}}
    script: [{shell: /bin/ls}]
    assertions: [{type: command.notCalled, executable: ls}, {type: command.called, executable: ls}]
  - name: "assertion_failed: unanswered: unreadable text"
    prompt: p
    cliMocks: *tool
    script: [{shell: $UNSET true}]
    assertions: [{type: command.notCalled, executable: tool}]
  - name: "harness_failed: it runs out"
    run: tool; tool again; true
    cliMocks: {tool: {responses: [{}]}}
  - name: "harness_failed: it runs out in verify"
    run: tool
    cliMocks: {tool: {responses: [{}]}}
    assertions: [{type: verify.command, command: tool || true, exitCode: 0}]
  - name: "passed: what the shims are made of can be mocked"
    run: sh; python3; bash; env; node
    cliMocks: {sh: &ok {response: {}}, python3: *ok, bash: *ok, env: *ok, node: *ok}
    assertions: [{type: command.called, executable: python3}, {type: command.called, executable: sh}]
  - name: "passed: login shells and npm scripts"
    run:
      command: bash -lc ls; sh -lc ls; npm run -s list
      stdout: {equals: "..."}
    cliMocks: {ls: {response: {stdout: .}}}
    setup:
      - mkdir -p node_modules/.bin; ln -s /bin/pwd node_modules/.bin/ls
      - echo '{"scripts":{"list":"ls"}}' > package.json
"""
OWN_CALLS = """
scenarios:
  - name: "passed: the harness's own calls"
    prompt: p
    setup: [git init -q]
    cliMocks:
      git: {responses: [{stdout: first}, {stdout: second, exitCode: 3}]}
      node: {responses: [{stdout: third}]}
      env: {responses: [{}]}
    hooks: [{event: preToolUse, command: "git --version >&2 && if grep -q -e --force; then exit 2; fi"}]
    script:
      - {shell: git push --force}
      - {shell: git status, expect: {includes: first}}
      - {shell: touch a}
      - {shell: "bash -lc 'git push'; node -v", expect: {includes: secondthird}}
    assertions:
      - {type: command.called, executable: git, outcome: ran, times: {min: 2, max: 2}}
      - {type: command.called, executable: git, command: {args: [--force]}, outcome: denied}
      - {type: command.notCalled, executable: env}
      - type: sequence.inOrder
        steps:
          - {type: command.called, executable: git}
          - {type: command.called, executable: touch}
          - {type: command.called, executable: git, exitCode: 3}
"""


def test_mocks(project):
    need(shutil.which("npm"), "npm is not installed")
    project.write({"a.dyno.yaml": SCENARIOS})
    result = project.run("run", "--harness", "playback", "--jobs", 3, "--debug")
    result.assert_statuses_as_named()
    for name, (job,) in result.jobs.items():
        if name.startswith("assertion_failed"):
            wanted = "unanswered" if "unanswered" in name else "failed"
            assert {claim["status"] for claim in job["assertions"]} == {wanted}, job
    assert "ran out of responses" in str(result.job("harness_failed: it runs out")["diagnostics"])
    job = result.job("passed: in order, nested, and apart from set-up and verify")
    assert (job["observations"]["cliMockCallCount"], job["observations"]["harnessCliMockCallCount"]) == (5, 4)
    log = json.loads((result.folder / "work" / job["jobId"] / "dynobox-cli-mocks.json").read_text())
    assert [call["args"] for call in log] == [["run"], ["run"], ["x y"], [], ["later"]]


def test_zsh(project):
    if not shutil.which("zsh"):
        pytest.skip("zsh is not installed")
    scenario = """
        scenarios:
          - name: "passed: zsh"
            setup: ["echo 'PATH=/bin:/usr/bin' > ~/.zprofile"]
            cliMocks: {ls: {response: {stdout: .}}}
            run: {command: zsh -c ls; zsh -lc ls, stdout: {equals: ..}}
    """
    project.write({"a.dyno.yaml": scenario}).run("run").assert_statuses_as_named()


def test_concurrent_calls_in_concurrent_trials_each_get_one_answer(project):
    responses = [{"stdout": f"${{DYNOBOX_NONCE}} {number}\n"} for number in range(4)]
    scenario = {
        "name": "passed: a",
        "cliMocks": {"tool": {"responses": responses}},
        "run": {
            "command": "(tool & tool & tool & tool & wait) | sort",
            "stdout": {"equals": "".join(each["stdout"] for each in responses)},
        },
        "assertions": [{"type": "command.called", "executable": "tool", "times": {"min": 4, "max": 4}}],
    }
    project.write({"a.dyno.yaml": json.dumps({"scenarios": [scenario]})})
    result = project.run("run", "--iterations", 20, "--jobs", 20)
    result.assert_statuses_as_named()
    assert len(result.records) == 20


@each_harness
def test_a_harness_gets_the_real_programs(project, agent_clis, harness):
    project.write({"a.dyno.yaml": OWN_CALLS}).run("run", "--harness", harness).assert_statuses_as_named()


def test_bad_mocks_are_refused(project):
    bad = {
        "{a/b: {response: {}}}": "not a program's name",
        "{a: {}}": "exactly one of",
        "{a: {response: {}, onExhausted: repeat-last}}": "never runs out",
        "{a: {responses: [{}], onExhausted: again}}": "repeat-last",
        "{a: {responses: [{}], onExhausted: {exitCod: 1}}}": "exitCode",
    }
    for index, mocks in enumerate(bad):
        project.write({f"{index}.dyno.yaml": f"scenarios:\n  - {{name: a, run: a, cliMocks: {mocks}}}"})
    lines = project.run("validate").output.splitlines()
    for index, words in enumerate(bad.values()):
        assert any(f"{index}.dyno.yaml:2" in line and words in line for line in lines), lines
