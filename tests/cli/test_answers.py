"""`judge`, `audit`, `prove` and `compare`, through the real program."""

import shutil
import subprocess

import pytest

from tests.support import REPO, need

AGENT = """
harnesses: [playback]
scenarios:
  - name: a
    prompt: p
    script: [{shell: 'echo >> "$DYNOBOX_SUITE_DIR/runs"; echo "hello $DYNOBOX_NONCE" > made'}]
    assertions: [CLAIMS]
  - {name: b, run: "true"}
"""


def claims(project, *written):
    return project.write({"a.dyno.yaml": AGENT.replace("CLAIMS", ", ".join(written))})


def test_judge_checks_edited_assertions_with_no_agent(project):
    assert claims(project, "{type: artifact.exists, path: maid}").run("run", "--out", "first").code == 1
    before = (project.path / "first/results.ndjson").read_bytes()
    mended = (
        "{type: artifact.contains, path: made, text: 'hello ${DYNOBOX_NONCE}'}",
        "{type: artifact.notExists, path: other}",
        "{type: command.called, executable: echo}",
    )
    green = claims(project, *mended).run("judge", "first", "--out", "second")
    assert (green.code, green.gate["verdict"]) == (0, "passed"), green.output
    unseen = (
        "{type: verify.command, command: 'true', exitCode: 0}",
        "{type: process.notRan, executable: rm}",
    )
    red = claims(project, *unseen).run("judge", "first", "--out", "third")
    assert (red.code, [each["status"] for each in red.job("a")["assertions"]]) == (1, 2 * ["unanswered"])
    assert (project.path / "runs").read_text() == "\n"
    assert (project.path / "first/results.ndjson").read_bytes() == before


def test_judge_cannot_answer_a_changed_claim_of_a_trial_that_kept_nothing(project):
    claims(project, "{type: artifact.contains, path: made, text: hello, label: same}").run(
        "run", "--out", "first"
    )
    assert project.run("judge", "first", "--out", "second").code == 0
    result = claims(project, "{type: artifact.contains, path: made, text: hell, label: same}").run(
        "judge", "first", "--out", "second"
    )
    assert (result.code, result.job("a")["assertions"][0]["status"]) == (1, "unanswered")


def test_audit_names_the_scenarios_that_cannot_fail(project):
    project.write({
        "a.dyno.yaml": """
        scenarios:
          - {name: sound, prompt: p, assertions: [{type: artifact.exists, path: made}]}
          - {name: only negative, prompt: p, assertions: [{type: command.notCalled, executable: rm}]}
          - {name: hearsay, prompt: p, assertions: [{type: finalMessage.contains, text: deployed}]}
          - {name: prepared, prompt: p, setup: [touch x], assertions: [{type: artifact.exists, path: x}]}
        """
    })  # fmt: skip
    result = project.run("audit")
    assert result.code == 1
    assert [line.split(": ")[1] for line in result.stdout.splitlines()[:-1]] == [
        "only negative",
        "hearsay",
        "prepared",
    ]
    assert "a.dyno.yaml:4: hearsay: passes for an agent that claims success\n" in result.stdout
    assert project.run("audit", "--scenario", "sound").code == 0


def test_audit_judges_conversations_that_its_own_agent_could_not_hold(project):
    project.write({
        "a.dyno.yaml": """
        scenarios:
          - {name: asks, prompt: p, user: {answers: {jar: fig}}}
          - name: clears
            prompt: p
            user: {replies: [/clear, /compact, Again.]}
            assertions: [{type: artifact.exists, path: made}]
        """
    })  # fmt: skip
    result = project.run("audit")
    assert (result.code, result.stdout) == (0, "2 scenarios: 2 can fail\n")


@pytest.mark.parametrize(
    "tiers",
    ["basics,guard,plugin,live,conformance,t1,adherence", pytest.param("flow,sdlc", marks=pytest.mark.full)],
)
def test_the_projects_own_scenarios_pass_the_audit(project, tiers):
    result = project.run("audit", REPO / "scenarios", "--tier", tiers, "--jobs", 4)
    assert result.code == 0, result.output


def committed(project, files):
    project.write(files).git("init", "-q")
    project.git("add", "-A")
    project.git("commit", "-qm", "base")


def test_prove_needs_a_fix_and_no_break_and_leaves_the_checkout_alone(project):
    committed(project, {"tool": "broken kept", "old.dyno.yaml": "scenarios: [{name: gone, run: 'false'}]"})
    (project.path / "old.dyno.yaml").unlink()
    project.write({
        "evals/new-fixture/file": "",
        "evals/a.dyno.yaml": """
        scenarios:
          - {name: fix, fixtures: new-fixture, run: 'grep fixed "$DYNOBOX_SCENARIO_DIR/../tool"'}
          - {name: rest, run: 'grep kept "$DYNOBOX_SCENARIO_DIR/../tool"'}
        """,
    })  # fmt: skip
    for tool, flags, code in (
        ("broken kept", (), 1),
        ("fixed", (), 1),
        ("fixed", ("--scenario", "fix"), 0),
        ("fixed kept", (), 0),
    ):
        state = project.write({"tool": tool}).git("status", "--porcelain", "--ignored")
        result = project.run("prove", "--base", "HEAD", *flags)
        assert result.code == code, result.output
        assert project.git("status", "--porcelain", "--ignored") == state
    assert "cannot check out 'nowhere'" in project.run("prove", "--base", "nowhere").stderr


def test_prove_confirms_the_fix_of_a_fault_of_the_example(project):
    need(shutil.which("bwrap"), "bubblewrap is not installed")
    shutil.copytree(REPO / "scenarios", project.path, dirs_exist_ok=True)
    patch = ["git", "apply", "faults/exit-code.1.patch"]
    subprocess.run(patch, cwd=project.path / "sandbox", check=True)
    committed(project, {})
    shutil.copytree(REPO / "scenarios", project.path, dirs_exist_ok=True)
    result = project.run("prove", "--base", "HEAD", "--tier", "daemon", "--scenario", "unit,exit-code")
    assert (result.code, "1 cell fixed, 0 broken" in result.stdout) == (0, True), result.output


def test_variants_alternate_and_the_summary_says_whether_one_helps(project):
    project.write({
        "a.dyno.yaml": "scenarios: [{name: a, run: 'test -n \"$SKILL\"'}]",
        "dynobox.yaml": """
        variants: {off: {baseline: true}, skill: {env: {SKILL: x}}}
        tiers: {t: {variants: [off, skill], iterations: 6, concurrency: 1}}
        """,
    })  # fmt: skip
    result = project.run("run", "--out", "out")
    assert [job["variant"] for job in result.records] == 6 * ["off", "skill"]
    assert "skill against off: 6/6 passed against 0/6\n" in (result.folder / "summary.md").read_text()
    assert "+100 points  better" in project.run("compare", "out").stdout
    assert "worse" in project.run("compare", "out", "--variant", "skill,off").stdout


def test_no_regression_blocks_a_drop_and_a_missing_baseline(project):
    project.write({
        "a.dyno.yaml": "scenarios: [{name: a, passEnv: [BAD], run: 'test -z \"$BAD\"'}]",
        "dynobox.yaml": "tiers: {t: {iterations: 6, gate: {minPassRate: 0, noRegression: true}}}",
    })  # fmt: skip
    assert "pass --baseline" in project.run("run", "--out", "old").stdout
    assert project.run("run", "--baseline", "old").code == 0
    dropped = project.run("run", "--baseline", "old", "--out", "new", env={"BAD": "1"})
    assert (dropped.code, "fell from 6/6" in dropped.stdout) == (1, True)
    assert [project.run("gate", "new", "--baseline", each).code for each in ("old", "new")] == [1, 0]
    assert "worse" in project.run("compare", "old", "new").stdout
