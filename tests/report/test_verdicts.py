"""What the reports make of the real gate's outcomes."""

from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest

from dynobox.analysis.runs import read_outcome
from dynobox.gate.verdict import gate
from dynobox.records.plan import GateRules, PlannedTier
from dynobox.records.results import Attempt, Excuse
from dynobox.store.folder import RunFolder
from tests.report.reading import kinds
from tests.support.records import cell, claim, plan, result


def gated(results, tiers, *, shards=1, lost=(), shard=None, earlier=()):
    planned = plan(results, tiers=tuple(tiers), shards=shards)
    attempts = [
        Attempt("p1", n, 2, [each for each in results if each.shard == n])
        for n in range(1, shards + 1)
        if n not in lost
    ]
    return gate(planned, [*attempts, Attempt("p1", 1, 1, earlier)], shard=shard)


def repeated(name, statuses, **changes):
    return [
        result(status, name, iteration=n, cell=cell(name, **changes)) for n, status in enumerate(statuses, 1)
    ]


def test_figures_carry_their_uncertainty(report):
    results = [
        *repeated("a", ["passed"] * 3, variant="on", model="big"),
        *repeated("b", ["passed", "passed", "assertion_failed"], variant="on", model="big"),
        *repeated("c", ["assertion_failed"] * 3, variant="off", baseline=True),
        *repeated("d", ["passed"], tier="small", model="big"),
    ]
    tiers = [
        PlannedTier("t1"),
        PlannedTier("small", None),
        PlannedTier("nightly", not_run="only on schedule"),
    ]
    seen = report(gated(results, tiers))
    for text in (seen.summary, seen.terminal):
        # Wilson for 5 of 6 is 0.436 to 0.970; one of the two cells passes three times in a row.
        for fact in (
            "83.3% (5/6)",
            "95% CI 43.6–96.9%",
            "pass^3 50%",
            "advisory",
            "not-run",
            "only on schedule",
        ):
            assert fact in text
        assert "95% CI 20.6–100%, fewer than 3 samples" in text
    assert "| t1 | off (control) | 0% (0/3)" in seen.summary
    claims = seen.summary.partition("Scores by claim")[2]
    assert claims.index("b › calls git push | 66.6%") < claims.index("a › calls git push | 100%")


@pytest.mark.parametrize(
    ("passed", "failed", "reads"), [(2, 1, "66.6%"), (1999, 1, "99.9%"), (1, 1000, "<0.1%")]
)
def test_a_rate_reads_the_same_in_a_reason_and_in_a_figure(report, passed, failed, reads):
    results = repeated("a", ["passed"] * passed + ["assertion_failed"] * failed)
    seen = report(gated(results, [PlannedTier("t1", GateRules(min_pass_rate=Decimal(1)))]))
    assert f"pass rate {reads} (" in seen.terminal and f"passed ({reads}), below" in seen.terminal
    assert "100%" not in seen.terminal


def test_failures_that_do_not_block_say_so_and_come_last(report):
    results = [
        *repeated("control", ["assertion_failed"], baseline=True),
        *repeated("advice", ["assertion_failed"], tier="loose"),
        *repeated("tolerated", ["assertion_failed", "passed", "passed", "passed"]),
        result("assertion_failed", "vital", claims=(claim("failed", critical=True),)),
    ]
    tiers = [PlannedTier("t1", GateRules(min_pass_rate=Decimal("0.5"))), PlannedTier("loose", None)]
    seen = report(gated(results, tiers))
    assert [line.split()[0] for line in seen.annotations] == ["::error", *["::warning"] * 3]
    assert "vital" in seen.annotations[0]
    for text in (seen.summary, seen.terminal):
        for why in ("advisory tier", "within the tier's thresholds"):
            assert text.index("--scenario vital") < text.index(f"does not block: {why}")
    assert seen.summary.index("--scenario vital") < seen.summary.index("does not block: a control")
    assert seen.terminal.index("--scenario vital") < seen.terminal.index("Controls that failed")
    assert kinds(seen.cases)[0] == "Skipped" and "a control" in seen.cases[0].result[0].message


def test_a_failed_control_takes_one_line_unless_verbose(report):
    results = [*repeated("ctl", ["assertion_failed"] * 2, baseline=True), result("assertion_failed", "real")]
    run = gated(results, [PlannedTier("t1")])
    brief, full = report(run).terminal, report(run, verbosity="verbose").terminal
    assert "\n◇ t1 › ctl › codex · scripted (2 iterations)  failed: calls git push\n" in brief
    assert "--scenario real" in brief and "--scenario ctl" not in brief
    assert full.count("--scenario ctl") == 1


def test_a_lost_shard_is_one_entry(report):
    results = [result(name=f"s{n}", shard=1 + n % 2) for n in range(400)]
    seen = report(gated(results, [PlannedTier("t1")], shards=2, lost=[2]))
    assert len(seen.annotations) == 1 and "shard 2 of 2" in seen.annotations[0]
    for text in (seen.summary, seen.terminal):
        assert "200 trials missing" in text and "re-run shard 2 of 2" in text and "dynobox run" not in text
    assert kinds(seen.cases).count("Error") == 200


def test_a_shard_never_reads_as_the_verdict(report):
    seen = report(gated([result(), result(name="b", shard=2)], [PlannedTier("t1")], shards=2, shard=1))
    assert seen.summary.startswith("## ⏳ dynobox, shard 1 of 2: undecided")
    assert (
        "UNDECIDED" in seen.terminal and "PASSED" not in seen.terminal and "t1: passed" not in seen.terminal
    )


def test_blame_flakes_and_links_to_evidence(report):
    results = [
        result(name="a", cell=cell("a", model="big")),
        result("assertion_failed", "a2", cell=cell("a", model="small"), shard=2, attempt=2),
    ]
    earlier = [result("assertion_failed", "a", cell=cell("a", model="big"))]
    run = gated(results, [PlannedTier("t1")], shards=2, earlier=earlier)
    env = {"GITHUB_SERVER_URL": "https://example.com", "GITHUB_REPOSITORY": "o/r", "GITHUB_RUN_ID": "7"}
    seen = report(run, more_env=env)
    link = "[dynobox.evidence.shard-2.2](https://example.com/o/r/actions/runs/7#artifacts), in evidence/a2-"
    assert link in seen.summary
    for text in (seen.summary, seen.terminal):
        assert "1 cell: the model, since another passed" in text
        assert "1 trial failed in an attempt that a later one replaced" in text
    seen = report(run, more_env=env | {"DYNOBOX_EVIDENCE_URL": "https://example.com/a b)"})
    assert "(https://example.com/a%20b%29)" in seen.summary


def test_an_excuse_that_only_the_gate_knows_reaches_every_report(report):
    failed = result("assertion_failed")
    run = gated([failed], [PlannedTier("t1")])
    seen = report(replace(run, excuses={failed.trial: Excuse("a known fault", expected=True)}))
    for text in (seen.summary, seen.terminal, seen.annotations[-1]):
        assert "does not block: a known fault" in text
    assert kinds(seen.cases)[0] == "Skipped" and "a known fault" in Path("out/report.html").read_text()


def test_excuses_are_not_stored_and_a_stored_run_gets_them_back(tmp_path):
    results = [
        *repeated("a", ["assertion_failed", "passed"]),
        *repeated("b", ["setup_failed"], baseline=True),
    ]
    run = gated(results, [PlannedTier("t1", GateRules(min_pass_rate=Decimal("0.5")))])
    with closing(RunFolder(tmp_path)) as folder:
        folder.write_attempt("p1", None, 1, merged=True)
        folder.write_plan(run.plan)
        folder.write_gate(run)
    assert "excuses" not in (tmp_path / "gate.json").read_text()
    assert len(run.excuses) == 2 and read_outcome(tmp_path).excuses == run.excuses
