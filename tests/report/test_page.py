from dataclasses import replace

import pytest

from dynobox.records import channels
from dynobox.records.channels import TRACE, TraceLine
from dynobox.records.events import ToolCall, ToolResult
from dynobox.records.evidence import Evidence, Recording
from dynobox.records.results import Finding
from dynobox.records.status import ClaimStatus
from dynobox.report.page import timelines
from dynobox.report.page.reporter import Page
from dynobox.report.story import story
from dynobox.store.artifacts import stage
from dynobox.store.evidence import write_evidence
from dynobox.store.folder import RunFolder
from tests.report.browser import KEYS
from tests.report.test_things import CLIS, FORMAT, KEY, OLD, many, mixed
from tests.support import Project
from tests.support.records import HOSTILE, cell, checked, claim, outcome, result, works

MARKUP = "</script><!--<script><img src=x onerror=alert(1)> {data}"
SCENARIOS = """
    harnesses: [playback]
    scenarios:
      - name: the guard crashes
        prompt: Push it.
        hooks: [{event: preToolUse, command: "echo 'guard.sh: jq is missing' >&2; exit 1"}]
        cliMocks: {git: {response: {exitCode: 0, stdout: pushed}}}
        script: [{shell: echo hello > notes.txt}, {shell: git push}, {say: Done.}]
        assertions:
          - {type: artifact.exists, path: notes.txt}
          - {type: command.called, executable: git, command: {args: [push]}, outcome: denied}
      - {name: unit tests, run: "true"}
      - {name: later, run: "true", skip: not written yet}
"""


def shell(id, command, output=""):
    return ToolCall(id, "shell", "Bash", command=command, result=ToolResult(id, output, exit_code=0))


def keep(folder, trial, *calls):
    write_evidence(Evidence([Recording(channels.TOOLS, calls)]), folder / trial.evidence)


def written(folder, *results, **changes):
    Page(folder).end(outcome(*results, **changes))
    return folder / "report.html"


def test_the_artifact_of_a_red_run_shows_the_cause_and_works_by_keyboard(browser, tmp_path):
    run = Project(tmp_path).write({"guard.dyno.yaml": SCENARIOS}).run("run")
    assert "report.html" in (run.folder / "summary.md").read_text(encoding="utf-8"), run.output
    report = stage(run.folder, tmp_path / "artifacts")["results"] / "report.html"
    browser.open(report)
    assert browser.texts("h1") == ["✗ dynobox: failed"]
    assert browser.texts("td button") == ["✗ 0/1", "✓ 1/1", "– 1 skipped"]
    kinds = browser.texts("#trial .step .badge")
    assert kinds == ["failed", "passed", "hook", "tool", "hook", "tool", "mock", "message", "diff"]
    shown = browser.value("document.getElementById('trial').innerText")
    for words in ("jq is missing", "expected", "git push → exit 0", "+hello", "dynobox run guard.dyno.yaml"):
        assert words in shown

    browser.press(KEYS["escape"] + KEYS["down"] + KEYS["enter"])
    assert browser.texts("#trial h2") == ["✓ passed unit tests"]
    assert "Evidence was not kept" in browser.texts("#trial")[0]
    browser.press("/written")
    assert browser.texts("#count") == ["1 trial of 3"]
    assert "declared: not written yet" in browser.texts("#trial")[0]

    background = "getComputedStyle(document.body).backgroundColor"
    before = browser.value(background)
    browser.click("#theme")
    assert browser.value(background) != before
    assert browser.complaints() == []
    RunFolder(run.folder).clear_verdict()
    assert not (run.folder / "report.html").exists()


def test_markup_stays_text_and_the_policy_refuses_other_scripts(browser, tmp_path):
    text = MARKUP + HOSTILE
    claims = (claim(label=text, finding=Finding(ClaimStatus.FAILED, text, text, text)),)
    trial = result("assertion_failed", cell=cell(text, variant=text), claims=claims, warnings=(text,))
    keep(tmp_path, trial, shell("1", text, text))
    browser.open(written(tmp_path, trial, reasons=(text,), name=text))
    for selector in ("h1", "#reasons", "tbody th", "dd", ".notice", ".step code", "#variant"):
        assert MARKUP in browser.texts(selector)[0]
    assert browser.value("[document.images.length, document.scripts.length]") == [0, 2]
    assert browser.complaints() == []
    browser.value("void (new Image().src = 'beside.png')")
    browser.value("new Promise(done => setTimeout(done, 200))")
    assert any("Content Security Policy" in each for each in browser.complaints())


def test_each_absent_or_cut_timeline_says_why(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(timelines, "MAX_TIMELINES", 2)
    said = {
        "long": "Parts were cut for size",
        "damaged": "evidence.json is damaged",
        "late": "left out for size",
        "absent": "was not in this folder",
        "outside": "was not in this folder",
    }
    folder = tmp_path / "out"
    trials = {name: result("assertion_failed", name) for name in said}
    trials["outside"] = replace(trials["outside"], evidence="evidence/../../other")
    keep(folder, trials["long"], *(shell(str(n), f"step {n}", "x" * 3000 + "end") for n in range(450)))
    for name in ("damaged", "late", "outside"):
        keep(folder, trials[name], shell("1", "ls"))
    (folder / trials["damaged"].evidence / "evidence.json").write_text("{")
    report = written(folder, *trials.values())
    assert report.stat().st_size < 1.3 * timelines.MAX_TRIAL
    for name, words in reversed(said.items()):
        browser.open(report, f"#{trials[name].trial}")
        assert words in browser.texts("#trial pre.notice")[0]
    assert "50 steps left out for size" in browser.texts(".step code")
    assert browser.texts(".step code")[-1] == "Bash: step 449 → exit 0"


@pytest.mark.full
def test_ten_thousand_trials_make_a_small_document_that_filters_and_pages(browser, tmp_path):
    trials = [
        result("setup_failed" if n == 2499 else "passed", f"s{n}", harness)
        for n in range(2500)
        for harness in ("codex", "pi", "qwen", "gemini")
    ]
    report = written(tmp_path, *trials)
    assert report.stat().st_size < 300 * len(trials)
    browser.open(report)
    assert browser.value("document.querySelectorAll('*').length") < 1000
    assert browser.texts("tbody th")[0] == "s2499"
    browser.click("#trials .bar button:nth-child(2)")
    assert browser.texts("#trials .bar span") == ["Trials 51–100 of 10,000"]
    browser.click("#harness [value=pi]")
    assert browser.texts("#count") == ["2,500 trials of 10,000"]
    browser.click("#status [value='any failure']")
    assert browser.texts("td button") == ["✗ 0/1"]
    browser.click("#clear")
    browser.click("tbody tr:nth-child(2) button")
    assert browser.texts("#count") == ["1 trial of s0 on codex · scripted"]


def test_a_things_cell_leads_to_its_claim_and_no_matrix_repeats_the_table(browser, tmp_path):
    marked = checked("passed", "more", "codex", works(MARKUP, owner=MARKUP))
    browser.open(written(tmp_path, *mixed().results, marked))
    assert browser.texts("#things .sum")[0] == "Characters in all6,334900"
    assert browser.texts("#things .answer")[-3:] == ["✓ works100", "∅ not supported", "○ skipped"]
    assert MARKUP in browser.texts("#things")[0] and browser.value("document.images.length") == 0
    assert browser.value("document.getElementById('matrices').hidden")
    assert [browser.texts("#notes")[0].count(reason) for reason in (KEY, OLD, FORMAT)] == [1, 1, 1]
    browser.click("[aria-label^='skill tidy, codex']")
    assert browser.value("location.hash").startswith("#loads-codex-1?claim=")
    browser.click("[aria-label^='skill legacy, claude-code']")
    browser.call("/refresh")
    (chosen,) = browser.texts(".claim[aria-current]")
    assert chosen.startswith("acceptedskill legacy") and OLD in chosen
    assert browser.complaints() == []


@pytest.mark.full
def test_five_hundred_things_start_with_the_broken_and_fit_a_phone(browser, tmp_path):
    with browser.window(390):
        browser.open(written(tmp_path, *many(500, CLIS).results))
        assert browser.texts("#things .answer") == ["✗ broken"] * len(CLIS)
        assert browser.in_sight("#things .answer")
        browser.click("#troubled")
        browser.call("/refresh")
        assert browser.texts("#things .bar span") == ["Things 1–50 of 500"]
        assert browser.value("document.documentElement.scrollWidth") <= 390


def test_the_story_puts_hooks_and_mocks_beside_their_calls(tmp_path):
    lines = (
        {"event": "sessionStart"},
        {"event": "preToolUse", "toolUseId": "a", "decision": "allowed"},
        {"event": "postToolUse", "toolUseId": "a"},
        {"event": "preToolUse", "command": "gh pr list", "decision": "error"},
        {"event": "stop"},
    )
    request = channels.HttpRequest("GET", "http://api.test/", "refused", status=403)
    evidence = Evidence(
        [
            Recording(channels.TOOLS, (shell("a", "ls"), shell("b", "gh pr list"))),
            Recording(TRACE, tuple(map(TraceLine, lines))),
            Recording(
                channels.CLI_MOCK_CALLS,
                (channels.CliMockCall("gh", ("pr", "list"), ".", "agent", 0, call=1),),
            ),
            Recording(channels.HTTP, (request,), gap="the log was full"),
        ]
    )
    assert [(each.kind, each.title, each.tone) for each in story(evidence, tmp_path)] == [
        ("hook", "sessionStart", "plain"),
        ("hook", "preToolUse → allowed", "good"),
        ("tool", "Bash: ls → exit 0", "good"),
        ("hook", "postToolUse", "plain"),
        ("hook", "preToolUse gh pr list → error", "bad"),
        ("tool", "Bash: gh pr list → exit 0", "good"),
        ("mock", "gh pr list → exit 0", "plain"),
        ("hook", "stop", "plain"),
        ("http", "GET http://api.test/ → 403, refused", "bad"),
        ("note", "incomplete: the agent's HTTP traffic", "warn"),
    ]
