"""The terminal and the summary say each thing once, and leave out nothing that differs."""

import itertools
from dataclasses import replace
from decimal import Decimal

import pytest

from dynobox.gate.verdict import gate
from dynobox.records.plan import ExpectedFailure, GateRules, PlannedTier
from dynobox.records.results import Attempt, Finding, JunitCase
from dynobox.records.source import Problem, Source
from dynobox.records.status import ClaimStatus
from dynobox.report.explain import located
from dynobox.report.terminal import progress
from tests.support.records import cell, claim, plan, result, works

T1 = (PlannedTier("t1"),)


def gated(results, tiers=T1, shard=None, **changes):
    planned = plan(results, tiers=tuple(tiers), **changes)
    return gate(planned, [Attempt("p1", shard, 1, results)], shard=shard)


def failed(harness="codex", times=1, name="a", **changes):
    made = cell(name, harness, **changes)
    return [result("assertion_failed", name, harness, iteration=n + 1, cell=made) for n in range(times)]


@pytest.mark.parametrize("verbosity", ["quiet", "normal"])
def test_like_failures_are_one_entry_that_names_each_cell(report, verbosity):
    seen = report(gated([*failed(times=20), *failed("pi", 2), *failed("qwen")]), verbosity=verbosity)
    (annotation,) = seen.annotations
    for text in (seen.terminal, seen.summary, annotation):
        assert text.count("observed:") == 1 and "t1 › a › codex · scripted (20 iterations)" in text
        assert "also in:  pi · scripted (2 iterations); qwen · scripted" in text
    assert len(seen.terminal.splitlines()) < 20 and len(seen.cases) == 23


@pytest.mark.parametrize(
    "change",
    [
        {"claims": (claim(finding=Finding(ClaimStatus.FAILED, "git push", "it differs", "git pull")),)},
        {"claims": (claim(finding=Finding(ClaimStatus.FAILED, "git push", "2 commands", "it differs")),)},
        {"claims": (claim("failed"), claim("failed", line=10, label="it differs"))},
        {"claims": (claim("failed"),), "complaints": ("it differs",)},
        {"warnings": ("it differs",)},
        {"diagnostics": ("it differs",)},
    ],
)
def test_a_failure_that_differs_keeps_its_own_entry(report, change):
    *same, last = failed(times=5)
    seen = report(gated([*same, replace(last, **change)]), verbosity="quiet")
    for text in (seen.terminal, seen.summary):
        assert "(4 iterations)" in text and "it differs" in text.partition("(iteration 5)")[2]


def test_a_trials_own_folder_and_time_make_no_difference(project):
    suite = """
    scenarios:
      - {name: command, run: 'echo "$PWD: 1 failed in 0.$$s"; exit 1'}
      - {name: setup, setup: ['ls "$PWD/absent"'], run: 'true'}
      - {name: differs, run: 'echo "process $$"; exit 1'}
    """
    shown = project.write({"a.dyno.yaml": suite}).run("run", "--iterations", "2", "--quiet").stdout
    assert sorted(line for line in shown.splitlines() if line.startswith("✗")) == [
        "✗ default › command › run (2 iterations)",
        "✗ default › differs › run",
        "✗ default › differs › run (iteration 2)",
        "✗ default › setup › run (2 iterations)",
    ]


def test_a_warning_of_many_iterations_is_annotated_once(report):
    results = [result(iteration=n, warnings=("the hook never fired",)) for n in range(1, 21)]
    (annotation,) = report(gated(results)).annotations
    assert annotation.endswith("(and 19 more)::the hook never fired")


def test_other_failed_cases_of_a_command_are_another_failure(report):
    red = (claim("failed", type="run.junit"),)
    cases = ((JunitCase(name, "suite", "failed"),) for name in ("one", "two"))
    results = [replace(x, claims=red, cases=own) for x, own in zip(failed(times=2), cases, strict=True)]
    shown = report(gated(results), verbosity="quiet").terminal
    assert "suite › one" in shown and "suite › two" in shown


@pytest.mark.parametrize("verbosity", ["quiet", "normal", "verbose"])
def test_what_is_meant_to_fail_gets_no_cross(report, verbosity):
    known = failed(name="known", expect_fail=ExpectedFailure("ticket 7", Source("dynobox.yaml", 4)))
    (shipped,) = failed(name="shipped", baseline=True)
    meant = [*failed(baseline=True), *known, replace(shipped, claims=(works("tidy", "failed"),))]
    seen = report(gated([result(), *meant]), verbosity=verbosity)
    assert "PASSED" in seen.terminal and "ticket 7" in seen.terminal and "control" in seen.terminal
    assert "✗" not in seen.terminal and "❌" not in seen.summary


@pytest.mark.parametrize(
    ("ending", "line"),
    [
        (
            "; to run it here, pass --tier {}",
            "a, b (only on schedule); c (only on push); to run one here, pass --tier NAME",
        ),
        (", and this is release", "a, b (only on schedule); c (only on push); this is release"),
        (
            "; ask {}",
            "a (it runs on schedule; ask a); b (it runs on schedule; ask b); c (it runs on push; ask c)",
        ),
    ],
)
def test_tiers_that_did_not_run_share_a_line_with_their_reasons(report, ending, line):
    events = {"a": "schedule", "b": "schedule", "c": "push"}
    left = [PlannedTier(name, not_run=f"it runs on {on}{ending.format(name)}") for name, on in events.items()]
    seen = report(gated([result()], [*T1, *left]))
    for text in (seen.terminal, seen.summary):
        assert text.count("not-run") == 1 and f" {line}\n" in text


def test_one_load_error_is_one_error(report):
    tiers = [*T1, PlannedTier("t2", needs=("t1",)), PlannedTier("night", not_run="it runs on schedule")]
    seen = report(gated([], tiers, problems=(Problem(Source("a.dyno.yaml", 3), "unknown key"),)))
    assert len(seen.annotations) == 1
    for text in (seen.terminal, seen.summary):
        assert text.count("unknown key") == 1
        assert [words for words in ("judged", "t1", "t2", "night", "no trials") if words in text] == []


def test_a_warning_of_several_scenarios_is_said_once(report):
    warnings = tuple(Problem(Source("a.dyno.yaml", line), "it is weak") for line in (31, 47))
    seen = report(gated(failed(), warnings=warnings))
    for text in (seen.terminal, seen.summary):
        assert text.count("it is weak") == 1 and "a.dyno.yaml:31; a.dyno.yaml:47" in text


def test_a_file_is_named_without_a_detour_by_the_root(tmp_path, monkeypatch):
    (tmp_path / "plugins/kit").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "plugins/kit")
    planned = plan([], root="../..")
    files = [located(Source(f"plugins/{each}/a.md"), planned).file for each in ("kit", "tin")]
    assert files == ["a.md", "../tin/a.md"]


def test_plan_too_gives_one_error_for_it(project):
    planned = project.write({"a.dyno.yaml": "scenarios: [{name: a, promt: hi}]"}).run("plan")
    assert (planned.code, planned.output.count("error:")) == (1, 1), planned.output


def test_a_load_error_hides_no_tier_that_has_trials(report):
    seen = report(gated(failed(), problems=(Problem(Source("b.dyno.yaml", 3), "unknown key"),)))
    for text in (seen.terminal, seen.summary):
        assert text.count("unknown key") == 1 and "1 of 1 judged trial failed" in text


@pytest.mark.parametrize(("model", "sampled"), [("scripted", False), (None, False), ("big", True)])
def test_only_a_live_model_gets_intervals(report, model, sampled):
    on = result(name="a", trial="on", cell=cell("a", model=model, variant="on"))
    results = [on, *failed(model=model, variant="off", baseline=True)]
    tiers = [PlannedTier("t1", GateRules(min_pass_rate=Decimal("0.5")))]
    seen = report(gated(results, tiers), verbosity="verbose")
    for text in (seen.terminal, seen.summary):
        assert "100% (1/1)" in text and "1/1 passed against 0/1" in text
        assert ("95% CI" in text, "samples" in text) == (sampled, sampled)


def test_a_shard_says_once_that_the_gate_decides(report):
    seen = report(gated(failed(), [*T1, PlannedTier("t2")], shard=1, shards=2))
    for text in (seen.terminal, seen.summary):
        assert "The gate gives the verdict" in text and "the gate decides" not in text


def test_only_a_long_run_reports_before_its_end(report, monkeypatch):
    run = gated([*failed(times=2), result(name="b"), result(name="c")])
    assert report(run).terminal.startswith("dynobox 1.0.0 · 4 trials\n\nTier t1")
    monkeypatch.setattr(progress, "monotonic", itertools.count(step=60).__next__)
    assert report(run).terminal.split("\n\n")[1].splitlines() == [
        "✗ t1 › a › codex · scripted  assertion failed  1.2s",
        "… 2 of 4 trials done, 2 failed",
        "… 3 of 4 trials done, 2 failed",
    ]


def test_a_failures_complaints_and_warnings_are_said_once(report):
    said = {"complaints": ("hook crashed\nline two",), "warnings": ("hook crashed\nline two", "never fired")}
    seen = report(gated([replace(each, **said) for each in failed(times=3)]))
    for text in (seen.terminal, seen.summary):
        assert (text.count("hook crashed"), text.count("never fired"), "Warnings" in text) == (1, 1, False)


def test_warnings_that_no_failure_shows_are_still_listed(report):
    many = tuple(f"fault {n};" for n in range(15))
    (red,), (control,) = failed(), failed(name="b", baseline=True)
    results = [
        replace(red, complaints=many[:8], warnings=many),
        replace(control, warnings=("of the control",)),
        result(name="green", warnings=many[:1]),
    ]
    seen = report(gated(results))
    for text in (seen.terminal, seen.summary):
        assert [text.count(each) for each in (*many, "of the control")] == [2] + [1] * 15
        assert "t1 › green › codex" in text


def test_a_skips_reason_names_each_cell_whatever_its_iterations(report):
    results = [result("skipped", name, iteration=n) for name in "abcde" for n in range(1, 21)]
    seen = report(gated(results))
    for text in (seen.terminal, seen.summary):
        assert "; ".join(f"t1 › {name} › codex · scripted (20 iterations)" for name in "abcde") in text
