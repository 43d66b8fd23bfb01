"""A cell of the terminal or the summary looks as its trials stand with the gate, as on the page."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from dynobox.gate.comparison import compare
from dynobox.gate.verdict import gate
from dynobox.records.plan import ExpectedFailure, PlannedTier, Skip
from dynobox.records.results import Attempt
from dynobox.records.source import Source
from dynobox.records.status import SkipKind
from dynobox.report import comparisons, page
from dynobox.report.terminal.screen import SIGNS
from tests.report.test_brevity import T1, failed, gated
from tests.support.records import HOSTILE, cell, checked, claim, plan, result, works


def rerun(first, second):
    return gate(plan(second, tiers=T1), [Attempt("p1", None, 1, first), Attempt("p1", None, 2, second)])


def variants(name, control):
    on, off = cell(name, variant="on"), cell(name, variant="off", baseline=True)
    return [result(name=name, cell=on), result(control, name, trial=f"{name}-off", cell=off)]


def test_the_terminal_has_the_signs_of_the_page():
    script = Path(page.__file__).with_name("run.js").read_text(encoding="utf-8")
    signs = re.findall(r'(\w+): "(.)"', re.search(r"const SIGNS = \{(.*?)\}", script)[1])
    assert dict(signs) == {tone: sign for tone, (sign, _) in SIGNS.items()}


def test_a_skip_that_fails_the_gate_is_red(report):
    allowed = result("skipped", "c", skip=Skip(SkipKind.UNSUPPORTED, "no hooks"))
    partly = [result(name="d"), result("skipped", "d", iteration=2)]
    seen = report(gated([result("skipped", "b"), allowed, *partly]))
    for text, bad, plain in ((seen.terminal, "✗", "–"), (seen.summary, "❌", "⏭️")):
        assert f"{bad} skipped, fails the gate (credential)" in text and f"{bad} 1/1, 1 skipped" in text
        assert f"{plain} unsupported" in text and "no hooks" in text
    assert "<details open><summary><b>Tier t1" in seen.summary


def test_a_flaky_pass_is_not_plain_green(report):
    first = [result("harness_failed", "a"), result("harness_failed", "b"), result(name="b", iteration=2)]
    second = [result(name="a", attempt=2), result(name="b", attempt=2), replace(first[2], attempt=2)]
    seen = report(rerun(first, second))
    for text in (seen.terminal, seen.summary):
        assert "↻ passed on a later attempt" in text and "↻ 2/2, flaky" in text


def test_a_control_that_broke_or_passed_is_told_from_one_that_failed_as_intended(report):
    known = failed(name="known", expect_fail=ExpectedFailure("ticket 7", Source("dynobox.yaml", 4)))
    results = [*variants("a", "assertion_failed"), *variants("b", "setup_failed"), *variants("c", "passed")]
    seen = report(gated([*results, *known]))
    for text, warn in ((seen.terminal, "!"), (seen.summary, "⚠️")):
        assert "◇ failed as a control" in text and "◇ failed as expected" in text
        assert f"{warn} setup failed" in text and "the control never failed in: c\n" in text
    assert "1 failed, 1 failed as expected, 1 failed as a control" in seen.terminal
    assert "◇ t1 › a › codex" in seen.terminal and "! t1 › b › codex" in seen.terminal


def test_controls_do_not_crowd_a_real_failure_out_of_a_long_table(report):
    controls = [each for n in range(61) for each in variants(f"s{n}", "assertion_failed")]
    assert re.search(r"\n  real +✗", report(gated([*controls, *failed(name="real")])).terminal)


def test_a_red_cell_counts_the_claims_that_were_not_met(report):
    seen = report(gated([result("assertion_failed", claims=(claim("failed"), claim(), claim()))]))
    assert "✗ 1 of 3 claims not met" in seen.terminal and "❌ 1 of 3 claims not met" in seen.summary


@pytest.mark.parametrize(("model", "last"), [("scripted", "+100 points"), ("big", "+100 points (95% CI")])
def test_only_a_live_comparison_has_an_interval(model, last):
    a, b = failed(model=model), [result(name="a", cell=cell("a", model=model))]
    *_, points, verdict = comparisons.rows(compare(a, b))[0]
    scripted = model == "scripted"
    assert (points.startswith(last), points == last, verdict == "better") == (True, scripted, scripted)


def test_a_name_beside_a_control_that_passed_stays_text(report):
    seen = report(gated(variants(HOSTILE, "passed")))
    assert seen.annotations == [] and "\x1b" not in seen.terminal and "<script>" not in seen.summary


def thing(status, harness, found, **changes):
    made = checked(status, "a", harness, works("tidy", found))
    return replace(made, cell=replace(made.cell, tier="t1", **changes))


def test_a_things_cell_has_the_sign_of_its_trials_standing(report):
    first = [thing("harness_failed", "pi", "unanswered")]
    second = [
        replace(thing("passed", "pi", "passed"), attempt=2),
        thing("assertion_failed", "qwen", "failed", baseline=True),
        thing("skipped", "codex", "unanswered"),
    ]
    seen = report(rerun(first, second))
    for said in ("❌&nbsp;not seen, fails the gate", "↻&nbsp;works, flaky", "◇&nbsp;broken as expected"):
        assert said in seen.summary
    for said in ("✗ not seen, fails the gate", "↻ works, flaky", "◇ broken as expected"):
        assert said in seen.terminal
    assert (
        re.search(r"skill tidy .*✗ not seen +↻ works +◇ broken\n", seen.terminal)
        and "accepted" not in seen.terminal
    )


@pytest.mark.parametrize(
    ("changes", "tally"),
    [
        ({"baseline": True}, "1 thing: 1 working"),
        ({"expect_fail": ExpectedFailure("ticket 7", Source("a", 4))}, "1 thing: 1 broken as expected"),
    ],
)
def test_a_control_does_not_count_against_a_thing_but_a_known_failure_does(report, changes, tally):
    results = [thing("passed", "pi", "passed"), thing("assertion_failed", "codex", "failed", **changes)]
    assert tally in report(gated(results)).terminal


def test_an_advisory_tier_has_no_cross_in_its_progress_or_its_things(report):
    results = [*failed(), thing("assertion_failed", "pi", "failed")]
    seen = report(gated(results, [PlannedTier("t1", None)]), verbosity="verbose")
    assert "! t1 › a › codex · scripted  assertion failed" in seen.terminal
    assert "! broken, does not block" in seen.terminal
    assert "✗" not in seen.terminal and "❌" not in seen.summary
