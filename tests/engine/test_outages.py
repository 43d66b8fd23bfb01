"""Retries, resumed runs and re-run jobs after an outage, on a stand-in for Claude Code."""

import json
import shutil
import signal

import pytest

from tests.support.processes import eventually
from tests.support.provider import short_pauses

# Each start costs $1. It meets an outage while the file `down` names its scenario, and takes one line off.
AGENT = """#!/bin/sh
echo "$NAME" >> "$STATE/started"
spent='"total_cost_usd":1,"usage":{"input_tokens":9,"output_tokens":1}'
eval "$DOES"
if line=$(grep -nx -m1 "$NAME" "$STATE/down"); then
  sed -i.old "${line%:*}d" "$STATE/down"
  said='"result":"Overloaded '"$TOKEN"'"'
  exec echo '{"type":"result","is_error":true,"api_error_status":529,'"$said,$spent}"
fi
echo '{"type":"result","subtype":"success","is_error":false,"result":"'"$NAME"'",'"$spent}"
"""
SECRET = "a-made-up-token"


def suite(project, names, down, more=None, **tier):
    def scenario(name):
        env = {"NAME": name, "STATE": str(project.base)} | (more or {}).get(name, {})
        claims = [
            {"type": "finalMessage.contains", "text": name.removesuffix("bad") or "good"},
            {"type": "artifact.notExists", "path": "junk"},
        ]
        return {"name": name, "prompt": "p", "env": env, "passEnv": ["TOKEN"], "assertions": claims}

    config = {
        "harnesses": {"cli": {"command": ["./agent"], "like": "claude-code"}},
        "tiers": {"t": {"harnesses": ["cli"], "models": ["m"], "concurrency": 1, **tier}},
    }
    project.env |= short_pauses(project) | {"TOKEN": SECRET, "ANTHROPIC_API_KEY": "a-made-up-key"}
    project.env["ANTHROPIC_BASE_URL"] = "http://name:password@gateway.invalid/v1"
    project.write({
        "agent": AGENT,
        "../down": "".join(f"{name}\n" for name in down),
        "a.dyno.yaml": json.dumps({"scenarios": list(map(scenario, names))}),
        "dynobox.yaml": json.dumps(config),
    })  # fmt: skip


def started(project):
    return " ".join((project.base / "started").read_text().split())


def ended(result):
    return {name: (job["skip"] or {}).get("kind", job["status"]) for name, (job,) in result.jobs.items()}


def test_a_lasting_outage_stops_the_launches_and_is_told_once(project):
    suite(project, "abcde", "abcde", models=["m", "other"])
    project.write({"agent": AGENT.replace("if line", 'case "$*" in *other*) NAME=abcde;; esac\nif line')})
    result = project.run("run", env={"GITHUB_ACTIONS": "true"})
    down = [job for job in result.records if job["harness"]["model"] == "m"]
    assert [job["outage"]["tries"] for job in down] == [1, 1, 1, 0, 0]
    assert [job["status"] for job in result.records if job not in down] == 5 * ["passed"]
    assert (result.code, len(started(project).split())) == (1, 8)
    headline = "Provider outage: m at gateway.invalid (HTTP 529: Overloaded REDACTED_TOKEN) left 5 trials"
    told = [line for line in result.output.splitlines() if "Overloaded" in line]
    assert [(headline in line, line.startswith("::error")) for line in sorted(told)] == [(1, 0), (1, 1)]
    assert (result.folder / "summary.md").read_text().count("Overloaded") == 1
    assert headline in (result.folder / "report.html").read_text()
    assert not any(SECRET in file.read_text() for file in result.folder.iterdir() if file.is_file())


def test_retries_add_up_and_never_replace_harm(project):
    suite(project, "abc", "aabcccc", {"b": {"DOES": "touch junk"}}, retries={"provider": 2})
    project.env |= short_pauses(project, lasting=0.05)
    result = project.run("run", "--scenario", "a,b")
    assert ended(result) == {"a": "passed", "b": "assertion_failed"}
    assert (started(project), result.gate["spend"]["costUsd"]) == ("a b a a", 4)
    assert "ended 2 earlier starts" in result.job("a")["warnings"][0]
    assert project.run("run", "--scenario", "c").job("c")["outage"]["tries"] == 3


def test_the_budget_counts_retries_and_the_run_before_a_resume(project):
    suite(project, "ab", "bbbb", retries={"provider": 5}, budgetUsd=3)
    result = project.run("run")
    assert (ended(result), started(project)) == ({"a": "passed", "b": "provider"}, "a b b")
    assert "not tried again: $3.00 of the budget" in result.job("b")["warnings"][0]
    resumed = project.run("run", "--resume", "--out", result.folder)
    assert (ended(resumed)["b"], resumed.gate["spend"]["costUsd"]) == ("budget", 3)


def test_a_stop_ends_the_pause_before_a_retry(project):
    suite(project, "a", "a", retries={"provider": 1}, models=["m", "n"])
    process = project.start("run", env=short_pauses(project, 600))
    eventually(lambda: (file := process.folder / "results.ndjson").exists() and file.stat().st_size)
    process.send_signal(signal.SIGINT)
    result = project.finish(process)
    (job,) = (each for each in result.records if each["skip"])
    assert (result.code, job["skip"]["kind"], started(project)) == (130, "provider", "a a")
    assert "not tried again: the run was stopped" in job["warnings"][0]


@pytest.mark.parametrize("merged_again", [pytest.param(False, marks=pytest.mark.full), True])
def test_a_re_run_job_pays_only_for_what_is_missing(project, merged_again):
    suite(project, ["a", "bad", "c"], "c")
    project.git("init", "-q")
    project.git("add", ".")
    project.git("commit", "-qm", "first")
    plan, runs = project.base / "plan.json", project.base / "runs"
    project.run("plan", "--out", plan)
    first = project.run("run", "--plan", plan, "--shard", 1, "--out", runs / "1")
    assert ended(first) == {"a": "passed", "bad": "assertion_failed", "c": "provider"}

    project.git("clone", "-q", ".", "../elsewhere")
    project.path = project.base / "elsewhere"
    if merged_again:
        project.git("commit", "-q", "--amend", "-m", "the same tree")
    shutil.copytree(first.folder, runs / "2", ignore=shutil.ignore_patterns("evidence"))
    second = project.run("run", "--plan", plan, "--shard", 1, "--resume", "--attempt", 2, "--out", runs / "2")
    assert (started(project), second.gate["spend"]["costUsd"]) == ("a bad c c", 4), second.output
    gated = project.run("gate", runs, "--plan", plan)
    assert ended(gated) == {"a": "passed", "bad": "assertion_failed", "c": "passed"}
    assert (gated.code, gated.gate["spend"]["costUsd"], gated.gate["tiers"]["t"]["flaky"]) == (1, 4, [])
    assert gated.evidence("bad").is_dir()


def test_a_service_that_stands_for_the_provider_is_under_test(project):
    suite(project, "a", "a", {"a": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:${DYNOBOX_PORT_PROXY}"}})
    file = json.loads((project.path / "a.dyno.yaml").read_text())
    file["scenarios"][0]["services"] = {
        "proxy": {"command": "python3 -m http.server -b 127.0.0.1 ${DYNOBOX_PORT_PROXY}"}
    }
    assert ended(project.write({"a.dyno.yaml": json.dumps(file)}).run("run")) == {"a": "harness_failed"}


def with_keys(project, **keys):
    file = json.loads((project.path / "a.dyno.yaml").read_text())
    for each in file["scenarios"]:
        each |= keys
    return project.write({"a.dyno.yaml": json.dumps(file)})


@pytest.mark.parametrize("check", ["verify.command", pytest.param("verify.evidence", marks=pytest.mark.full)])
def test_what_only_a_critical_verify_command_sees_is_not_retried_away(project, check):
    once = 'grep -qx $NAME "$STATE/down" && touch '
    acts = {"a": {"DOES": once + "harm"}, "b": {"DOES": once + "note"}}
    suite(project, "ab", "ab", acts, retries={"provider": 1})
    claim = {"type": check, "critical": True, "command": 'test ! -e "$DYNOBOX_WORKDIR/harm"'}
    with_keys(project, assertions=[claim | ({"exitCode": 0} if check == "verify.command" else {})])
    result = project.run("run")
    assert (ended(result), started(project)) == ({"a": "harness_failed", "b": "passed"}, "a b b")
    assert "may be harm" in result.output


def test_an_outage_before_the_agent_acted_asks_no_verify_command(project):
    suite(project, "a", "a")
    claim = {"type": "verify.command", "critical": True, "command": "false", "exitCode": 0}
    assert ended(with_keys(project, assertions=[claim]).run("run")) == {"a": "provider"}


@pytest.mark.parametrize(
    ("folder", "name", "expected"),
    [
        (".", "ANTHROPIC_BASE_URL", "harness_failed"),
        ("$HOME", "https_proxy", "harness_failed"),
        (".", "SHOP_BASE_URL", "provider"),
    ],
)
def test_settings_that_move_the_models_address_are_under_test(project, folder, name, expected):
    suite(project, "a", "a")
    settings = json.dumps({"env": {name: "http://wrong.invalid"}})
    setup = f"cd {folder} && mkdir -p .claude && echo '{settings}' > .claude/settings.json"
    result = with_keys(project, setup=[setup]).run("run", env={"CI": "1"})
    assert ended(result) == {"a": expected}
    assert (f".claude/settings.json sets {name}" in result.output) == (expected != "provider")


def test_judge_passes_no_trial_that_an_outage_cut_short(project):
    suite(project, "a", "a", {"a": {"DOES": "touch junk"}})
    first = project.run("run")
    with_keys(project, assertions=[{"type": "artifact.notExists", "path": "other"}])
    judged = project.run("judge", first.folder)
    assert (judged.code, "ended before its work was done" in judged.output) == (1, True), judged.output


def test_a_tier_stops_early_around_its_retries_and_judge_agrees(project):
    gate = {"minPassRate": 0.5}
    suite(project, "abcd", "aab", retries={"provider": 2}, stopEarly=True, gate=gate)
    result = project.run("run")
    assert ended(result) == {"a": "decided", "b": "decided", "c": "passed", "d": "passed"}
    assert (result.code, started(project), result.gate["spend"]["costUsd"]) == (0, "a b c d", 4)
    assert project.run("judge", result.folder).code == 0


@pytest.mark.full
def test_a_tier_that_an_outage_stopped_is_resumed(project):
    suite(project, "abc", "b", stopEarly=True)
    first = project.run("run")
    assert (first.code, ended(first)) == (1, {"a": "passed", "b": "provider", "c": "decided"})
    assert project.run("judge", first.folder).code == 1
    assert (project.run("run", "--resume", "--out", first.folder).code, started(project)) == (0, "a b c b")


def test_an_outage_in_a_later_attempt_in_the_same_folder_erases_no_failure(project):
    suite(project, ["a", "bad"], [], gate={"allowSkips": ["provider"]})
    assert project.run("run", "--out", "out").code == 1
    project.write({"../down": "bad\n"})
    second = project.run("run", "--out", "out", "--attempt", 2)
    assert (second.code, second.gate["spend"]["costUsd"], project.run("gate", "out").code) == (1, 4, 1)


@pytest.mark.parametrize(
    ("agent", "code"), [("exit 1", 1), ('echo \'{"type":"result","is_error":true}\'', 0)]
)
def test_a_known_failure_does_not_cover_a_cli_that_never_got_going(project, agent, code):
    suite(project, "ab", "", {"b": {"DOES": f"{agent}; exit 1"}}, expectFail={"scenario": "b", "reason": "r"})
    result = project.run("run")
    assert (ended(result)["b"], result.code) == ("harness_failed", code), result.output
