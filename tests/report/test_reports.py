import io
import json
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from dynobox.records.results import Finding
from dynobox.records.source import Problem, Source
from dynobox.records.status import ClaimStatus, Status
from dynobox.report.explain import rerun
from dynobox.report.registry import reporters
from dynobox.store.folder import RunFolder
from dynobox.text import inert
from tests.report.reading import kinds, play
from tests.support.records import FILE, HOSTILE, cell, claim, outcome, plan, result


@pytest.mark.parametrize("verbosity", ["quiet", "normal", "verbose", "debug"])
def test_every_report_explains_a_failed_claim_and_a_skip(report, verbosity):
    seen = report(outcome(result("assertion_failed"), result("skipped", "live")), verbosity=verbosity)
    facts = (
        "t1 › blocks-push › codex · scripted",
        "expected: git push",
        "observed: 2 commands",
        "nearest:  git pull",
        "out/evidence/blocks-push-codex-1",
        f"dynobox run '{FILE}' --tier t1 --scenario blocks-push --harness codex --model scripted",
    )
    for text in (seen.terminal, seen.annotations[0], seen.summary, seen.cases[0].result[0].text):
        assert [fact for fact in facts if fact not in text] == []
    for text in (seen.terminal, seen.annotations[1], seen.summary, seen.cases[1].result[0].message):
        assert "credential: API_KEY is not set" in text
    assert seen.annotations[0].startswith(f"::error file={FILE},line=9,")
    assert seen.step == seen.summary
    assert ("Tier t1" in seen.terminal) == (verbosity != "quiet")
    assert ("timing:" in seen.terminal) == (verbosity == "debug")


def test_a_fault_shows_diagnostics_in_place_of_claims(report):
    seen = report(outcome(result("setup_failed", diagnostics=("make exited 2", "no rule for target"))))
    for text in (seen.terminal, seen.annotations[0], seen.summary, seen.cases[0].result[0].text):
        assert "setup failed: make exited 2" in text and "no rule for target" in text
        assert "unanswered" not in text


def test_junit_keeps_statuses_apart(report):
    seen = report(outcome(*(result(status, status.value) for status in Status)))
    assert kinds(seen.cases) == [None, "Failure", "Error", "Error", "Skipped", "Error", "Error"]


@pytest.mark.parametrize(
    "run",
    [
        outcome(result("skipped"), verdict="failed", reasons=("nothing was judged",)),
        outcome(verdict="failed"),
        outcome(result(), problems=(Problem(Source("a.dyno.yaml", 4), ""),)),
    ],
)
def test_no_report_is_greener_than_the_gate(report, run):
    seen = report(run)
    assert kinds(seen.cases).count("Error") == 1
    assert seen.annotations[0].startswith("::error ")
    assert "FAILED" in seen.terminal and "dynobox: failed" in seen.summary


def test_text_stays_text(report):
    bad = claim(finding=Finding(ClaimStatus.FAILED, HOSTILE, HOSTILE, HOSTILE), label=HOSTILE)
    problem = (Problem(Source(HOSTILE), HOSTILE),)
    failed = result("assertion_failed", HOSTILE, claims=(bad,), warnings=(HOSTILE,))
    seen = report(outcome(failed, failed, problems=problem, warnings=problem), verbosity="debug")
    for text in (seen.out, seen.summary, seen.cases[0].result[0].text):
        assert not re.search(r"[\0\x1b\r\uffff]|\[31m|##\[|::error::|::add-mask", text)
    assert "<script>x</script>" in seen.cases[0].result[0].text
    prose = re.sub(r"(?ms)^````text$.*?^````$", "", seen.summary)
    assert not re.search(r"<script|@octocat|(?<!\\)`", prose)
    for table in re.findall(r"(?m)(?:^\|.*\n)+", prose):
        assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table.splitlines()}) == 1


@pytest.mark.parametrize(
    "text", [":\0:error::x", " \x1b[1m::1::", "#\x1b[0m#[group]", "a\r::stop-commands::t"]
)
def test_stripping_cannot_assemble_a_command(text):
    assert not re.search(r"(?m)^\s*::|##\[", inert(text))


def test_ordinary_text_is_left_alone():
    text = "café\tstd::error::Error at [::1]\n日本語"
    assert inert(text) == text


def test_json_owns_stdout_and_accounts_for_every_trial(report):
    seen = report(
        outcome(result("harness_failed", diagnostics=(HOSTILE,)), result("missing", "b")), format="json"
    )
    records = [json.loads(line) for line in seen.out.splitlines()]
    assert [record["status"] for record in records] == ["harness_failed", "missing", "failed"]
    assert records[0]["diagnostics"] == [HOSTILE] and "##[" not in seen.out
    assert len(seen.annotations) == 2


def test_a_flood_of_failures_fits_githubs_limits(report):
    huge = Finding(ClaimStatus.FAILED, "é" * 5000, "語" * 3400)
    flood = [result("assertion_failed", f"s{n}", claims=(claim(finding=huge),)) for n in range(300)]
    critical = result("assertion_failed", "vital", claims=(claim("failed", line=40, critical=True),))
    Path("step.md").write_text("x" * 800_000)
    seen = report(outcome(*flood, critical, result("skipped")))
    errors = [line for line in seen.annotations if line.startswith("::error")]
    assert len(errors) == 10 and "line=40" in errors[0] and "292 more errors left out" in errors[9]
    assert "dynobox run" in errors[1]
    for text in (seen.summary, seen.step):
        assert len(text.encode()) < 1024 * 1024
        assert "API_KEY is not set" in text
        assert text.count("<details") == text.count("</details>")
    assert seen.summary.count("dynobox run ") == 301
    assert f"_{301 - seen.step.count('dynobox run ')} failures left out" in seen.step


def test_annotation_paths_lead_from_the_workspace(report, tmp_path):
    failed = result("assertion_failed", claims=(claim("failed", file="a,b:%.dyno.yaml"),))
    seen = report(outcome(failed, root="sub"), workspace=tmp_path.parent)
    assert seen.annotations[0].startswith(f"::error file={tmp_path.name}/sub/a%2Cb%3A%25.dyno.yaml,line=9,")


def test_the_rerun_command_survives_a_shell():
    odd = cell("x", file="it's $HOME.dyno.yaml", variant="a b", backend="docker", permission_mode="dangerous")
    words = shlex.split(rerun(replace(result("passed"), cell=odd), plan([], root="..")))
    assert words[2] == "../it's $HOME.dyno.yaml"
    assert words[-9:-3] == ["--variant", "a b", "--backend", "docker", "--permission-mode", "dangerous"]


def test_a_terminal_gets_colour_and_no_markup(tmp_path, monkeypatch):
    class Tty(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(sys, "stdout", Tty())
    play(reporters(RunFolder(tmp_path), {}), outcome(result("assertion_failed", "[bold]a[/nope]")))
    shown = sys.stdout.getvalue()
    assert "[bold]a[/nope]" in shown and "\x1b[31m" in shown
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")


def test_a_pipe_does_not_import_rich():
    code = (
        "import sys, pathlib, dynobox.report.registry as r;"
        "r.reporters(r.RunFolder(pathlib.Path()), {}); print('rich' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
