"""report.html shows each trial as the gate sees it."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from dynobox.analysis.runs import read_outcome
from dynobox.gate.verdict import gate
from dynobox.records.plan import PlannedTier, Skip
from dynobox.records.results import Attempt
from dynobox.records.status import SkipKind
from dynobox.report.page.reporter import Page
from dynobox.report.upload import Upload
from tests.gate.test_known import KNOWN
from tests.gate.test_rules import DECLARED, planned, trials
from tests.support import Project
from tests.support.records import checked, works

LOOK = "(s => [s.color, s.borderTopStyle])(getComputedStyle(document.querySelector(arguments[0])))"
AGENT = """#!/bin/sh
used='"modelUsage":{"m":{"inputTokens":200000,"outputTokens":10000}}'
echo '{"type":"result","subtype":"success","is_error":false,"result":"Done.",'"$used}"
"""


@pytest.fixture(scope="module")
def run():
    """Shard 2 ran twice."""
    first = [
        *trials("p", "sound"),
        *trials("k", "later", skip=DECLARED),
        *trials("f", "control", baseline=True),
        *trials("f", "known", **KNOWN),
        *trials("k", "keyless"),
        *trials("f", "broken"),
    ]
    second = [replace(each, attempt=2) for each in trials("p", "shaky", shard=2)]
    attempts = [
        Attempt("p1", 1, 1, first),
        Attempt("p1", 2, 1, trials("f", "shaky", shard=2)),
        Attempt("p1", 2, 2, second),
    ]
    return gate(planned(first + second, shards=2), attempts)


def show(browser, folder, run, upload=None):
    Page(folder, upload).end(run)
    browser.open(folder / "report.html")


def listed(browser):
    return browser.value("[...document.querySelectorAll('.rows button')].map(e => e.firstChild.data)")


def test_each_standing_has_its_own_sign_words_and_place(browser, tmp_path, run):
    show(browser, tmp_path, run)
    assert listed(browser) == [
        "✗ broken",
        "✗ keyless",
        "↻ shaky",
        "✓ sound",
        "◇ control",
        "◇ known",
        "– later",
    ]
    assert browser.texts("td button") == [
        "✗ 0/1",
        "✗ 1 skipped, fails the gate",
        "↻ 1/1, 1 flaky",
        "✓ 1/1",
        *["◇ 0/1 as expected"] * 2,
        "– 1 skipped",
    ]
    browser.click("[aria-label^=keyless]")
    assert "credential is not in the tier's allowSkips" in browser.texts("#trial")[0]
    red, _ = browser.value(LOOK, "#trial h2 .badge")
    assert browser.value(LOOK, "td .flaky")[1] != browser.value(LOOK, "td .good")[1]
    browser.click("td .flaky")
    assert browser.texts(".cause") == ["Flaky: it failed in attempt 1: calls git push: 2 commands"]
    browser.click("td .expected")
    assert browser.texts("#trial h2") == ["◇ failed as a control control"]
    assert red not in [browser.value(LOOK, each)[0] for each in ("#trial h2 .badge", ".claim .badge")]


def test_statuses_can_be_filtered_and_searched_for(browser, tmp_path, run):
    show(browser, tmp_path, run)
    for query, names in {
        "status=flaky": "shaky",
        "status=passed": "shaky sound",
        "status=any+failure": "broken keyless",
        "status=skipped": "keyless later",
        "search=Failed": "broken keyless control known",
        "search=assertion_failed": "broken",
        "status=Assertion_failed": "broken",
        "search=flaky": "shaky",
        "search=shard+2": "shaky",
        "search=skipped+shard+1": "keyless later",
        "search=skipped": "keyless later",
    }.items():
        browser.call("/url", url=f"{(tmp_path / 'report.html').as_uri()}#?{query}")
        assert [each[2:] for each in listed(browser)] == names.split(), query


@pytest.mark.parametrize(
    ("upload", "after_the_path", "of_the_flaky"),
    [
        (
            Upload.GATE,
            ", in the artifact dynobox.evidence.shard-1.1",
            "the artifact dynobox.evidence.shard-2.1",
        ),
        pytest.param(
            Upload.NONE,
            ", in the folder that the Action's `run-dir` output names",
            "the run folder of attempt 1",
            marks=pytest.mark.full,
        ),
        (None, "", "the run folder of attempt 1"),
    ],
)
def test_a_trial_names_its_shard_and_only_an_artifact_that_exists(
    browser, tmp_path, run, upload, after_the_path, of_the_flaky
):
    show(browser, tmp_path, run, upload)
    assert sum("shard 1 of 2" in each for each in browser.texts(".rows button")) == 6
    (broken,) = (each for each in run.results if each.cell.scenario.name == "broken")
    assert "shard 1 of 2" in browser.texts("#trial .where")[0]
    assert browser.texts("#trial .evidence") == [broken.evidence + after_the_path]
    assert ("artifact" in browser.texts("#trial")[0]) == (upload is Upload.GATE)
    browser.click("td .flaky")
    (failure,) = trials("f", "shaky", shard=2)
    assert browser.texts(".earlier") == [
        f"The evidence of that failure is {failure.evidence}, in {of_the_flaky}."
    ]


def test_a_lost_shard_buries_no_failure(browser, tmp_path):
    lost = trials("p", "gone", shard=2) + trials("p", "split", shard=2)
    first, second = (trials(letter, "split") for letter in "fp")
    attempts = [Attempt("p1", 1, 1, first), Attempt("p1", 1, 2, [replace(second[0], attempt=2)])]
    show(browser, tmp_path, gate(planned(lost + first, shards=2, allow_flaky=False), attempts))
    assert browser.texts("tbody th") == ["split", "gone"]
    assert browser.texts("#trial h2") == ["✗ assertion failed split"]
    browser.click("[aria-label^=gone]")
    assert browser.texts(".cause") == ["no result was recorded for this trial"]
    assert "shard 2 of 2" in browser.texts("#trial .where")[0]


@pytest.mark.parametrize(("needs", "shown"), [("between", ()), ("first", ["last"])])
def test_a_skip_that_follows_from_a_failed_tier_is_not_the_one_refused(needs, shown):
    results = trials("f", tier="first") + trials("k", tier="last", skip=Skip(SkipKind.NEEDS, "first failed"))
    tiers = (
        PlannedTier("first"),
        PlannedTier("between", gate=None, needs=("first",)),
        PlannedTier("last", needs=(needs,)),
    )
    run = gate(replace(planned(results), tiers=tiers), [Attempt("p1", None, 1, results)], tiers=shown)
    assert (run.tiers["last"].verdict, run.refused_skips) == ("failed", {})


def test_a_control_that_broke_in_set_up_did_not_fail_as_intended(browser, tmp_path):
    results = trials("p", "sound") + trials("s", "control", baseline=True)
    show(browser, tmp_path, gate(planned(results), [Attempt("p1", None, 1, results)]))
    assert browser.texts("#trial h2") == ["! setup failed control"]


def test_a_run_that_the_first_release_stored_makes_a_whole_page(browser, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored/v1/run", tmp_path / "run")
    show(browser, folder, read_outcome(folder))
    assert [each[0] for each in listed(browser)] == ["✗", "✓", "◇", "–"]
    assert "exit 3" in browser.texts("#trial .step code")[0] and browser.complaints() == []


def test_a_thing_whose_skip_or_lost_result_fails_the_gate_says_so(browser, tmp_path):
    results = [
        checked("passed", "a", "pi", works("tidy")),
        checked("skipped", "a", "codex", works("tidy", "unanswered")),
    ]
    plan = planned([*results, checked("passed", "a", "gemini", works("tidy"))])
    plan = replace(plan, tiers=(replace(plan.tiers[0], name="check"),))
    show(browser, tmp_path, gate(plan, [Attempt("p1", None, 1, results)]))
    assert browser.texts("#things .answer.bad") == ["✗ not seen, fails the gate"] * 2


@pytest.mark.full
def test_a_broken_thing_of_an_advisory_tier_reads_as_in_the_terminal(browser, tmp_path):
    results = [checked("assertion_failed", "a", "pi", works("tidy", "failed"))]
    plan = planned(results)
    plan = replace(plan, tiers=(replace(plan.tiers[0], name="check", gate=None),))
    show(browser, tmp_path, gate(plan, [Attempt("p1", None, 1, results)]))
    assert browser.texts("#things .answer.warn") == ["! broken, does not block"]


def test_a_control_does_not_make_every_thing_troubled(browser, tmp_path):
    names = [f"s{n}" for n in range(12)]
    real = checked("assertion_failed", "a", "pi", works("s0", "failed"), *map(works, names[1:]))
    control = checked("assertion_failed", "a", "codex", *(works(name, "failed") for name in names))
    results = [real, replace(control, cell=replace(control.cell, baseline=True))]
    plan = replace(planned(results), tiers=(PlannedTier("check"),))
    show(browser, tmp_path, gate(plan, [Attempt("p1", None, 1, results)]))
    assert browser.texts("#things .answer") == ["◇ broken as expected", "✗ broken"]


@pytest.mark.full
def test_a_priced_model_shows_what_each_trial_and_the_tier_cost(browser, tmp_path):
    claims = [{"type": "artifact.notExists", "path": "junk"}]
    scenario = {"name": "a", "prompt": "p", "assertions": claims}
    suite = {
        "harnesses": {"cli": {"command": ["./agent"], "like": "claude-code"}},
        "models": {"m": {"price": {"input": 1, "output": 5}}},
        "tiers": {"live": {"harnesses": ["cli"], "models": ["m"], "iterations": 2}},
    }
    files = {"a.dyno.yaml": json.dumps({"scenarios": [scenario]}), "dynobox.yaml": json.dumps(suite)}
    project = Project(tmp_path).write(files | {"agent": AGENT})
    project.env["ANTHROPIC_API_KEY"] = "a-made-up-key"
    done = project.run("run")
    browser.open(done.folder / "report.html")
    assert browser.texts("#trial .cost") == ["$0.25, 200,000 tokens in, 10,000 out"], done.output
    assert browser.texts("#notes [open] li") == ["live: $0.50, 400,000 tokens in, 20,000 out"]


def test_one_load_error_is_one_error(browser, tmp_path):
    done = Project(tmp_path).write({"a.dyno.yaml": "scenarios: [{name: a, run: ls, setpu: []}]"}).run("run")
    browser.open(done.folder / "report.html")
    (said,) = browser.texts("#reasons li, #notes li")
    assert "setpu" in said and "a.dyno.yaml:1" in said
