"""The table of shipped things, and how a run of `check` reads."""

import re
from dataclasses import replace

import pytest

from dynobox.gate.verdict import gate
from dynobox.records.plan import Skip
from dynobox.records.results import Attempt
from dynobox.records.status import SkipKind
from dynobox.report.explain import rerun
from dynobox.report.summary.reporter import summary
from dynobox.report.terminal.screen import width_of
from dynobox.report.things import characters, thing_table
from dynobox.store.folder import RunFolder
from dynobox.store.plans import read_plan
from dynobox.store.stream import read_results
from tests.report.reading import kinds
from tests.support.records import HOSTILE, checked, outcome, plan, result, works

CLIS = ("claude-code", "codex", "copilot", "cursor", "gemini", "opencode", "qwen")
KEY, OLD, FORMAT = "it needs the key NOTES_TOKEN", "kept for old users", "it has no subagents"


def skip(kind, reason="why", **more):
    return {"skip": Skip(SkipKind(kind), reason, **more)}


def states_of(row):
    return tuple(look and look.state for look in row.looks)


def states(*results):
    return {row.name: states_of(row) for row in thing_table(outcome(*results)).rows}


def mixed():
    return outcome(
        checked(
            "assertion_failed",
            "loads",
            "claude-code",
            works("index", "unanswered", kind="mcp", waiver=KEY),
            works("tidy", characters=1200),
            works("stamp", "failed", observed="it is not offered"),
            works("legacy", waiver=OLD, characters=34),
            works("reader", kind="agent", characters=100),
            works("CLAUDE.md", kind="instructions", owner="", characters=5000),
        ),
        checked("passed", "loads", "codex", works("tidy", characters=900)),
        checked(
            "skipped",
            "agents",
            "codex",
            works("reader", "unanswered", kind="agent"),
            **skip("unsupported", FORMAT),
        ),
    )


def many(count, clis=CLIS[:1], owner=lambda n: "notes"):
    claims = [works(f"s{n:03}", owner=owner(n), characters=100) for n in range(count - 1)]
    claims.append(works("zz", "failed", owner=owner(count - 1)))
    return outcome(*(checked("assertion_failed", "loads", cli, *claims) for cli in clis))


def table_of(terminal):
    return terminal.partition("What works where\n")[2].partition("\n\n✗")[0]


@pytest.mark.parametrize(
    ("status", "found", "more", "alone", "among_others"),
    [
        ("passed", works("a"), {}, "works", "works"),
        ("passed", works("a", waiver=OLD), {}, "accepted", "accepted"),
        ("assertion_failed", works("a"), {}, "works", "works"),
        ("assertion_failed", works("a", "failed", waiver=KEY), {}, "broken", "broken"),
        ("assertion_failed", works("a", "unanswered"), {}, "not seen", "not seen"),
        ("assertion_failed", works("a", "unanswered", waiver=KEY), {}, "skipped", "skipped"),
        ("harness_failed", works("a", "unanswered"), {}, "broken", "not seen"),
        ("harness_failed", works("a"), {}, "broken", "not seen"),
        ("harness_failed", works("a", "unanswered", waiver=KEY), {}, "skipped", "skipped"),
        ("setup_failed", works("a", "failed"), {}, "broken", "broken"),
        ("missing", works("a", "unanswered"), {}, "not seen", "not seen"),
        ("interrupted", works("a", "unanswered"), {}, "not seen", "not seen"),
        ("skipped", works("a"), skip("unsupported"), "works", "works"),
        ("skipped", works("a", "unanswered", waiver=KEY), skip("unsupported"), "skipped", "skipped"),
        ("skipped", works("a", "unanswered"), skip("unsupported"), "not supported", "not supported"),
        (
            "skipped",
            works("a", "unanswered"),
            skip("unsupported", broken_promise=True),
            "not seen",
            "not seen",
        ),
        ("skipped", works("a", "unanswered"), skip("declared"), "skipped", "skipped"),
        ("skipped", works("a", "unanswered"), skip("not-installed"), "not seen", "not seen"),
    ],
)
def test_a_things_state(status, found, more, alone, among_others):
    assert states(checked(status, "s", "codex", found, **more))["skill a"] == (alone,)
    other = works("b", "unanswered")
    assert states(checked(status, "s", "codex", found, other, **more))["skill a"] == (among_others,)


def test_a_cell_is_its_worst_claim_and_only_modes_and_models_share_a_column():
    def on(status, found, **changes):
        made = checked(status, "s", "codex", found)
        return replace(made, cell=replace(made.cell, **changes))

    table = thing_table(
        outcome(
            on("passed", works("a", characters=10)),
            on("assertion_failed", works("a", "failed", characters=10), permission_mode="ask", model="m"),
            on("passed", works("a"), version="1.2"),
            on("passed", works("b"), variant="lean"),
        )
    )
    assert table.columns == ("codex", "codex · lean", "codex@1.2")
    assert [*map(states_of, table.rows)] == [("broken", None, "works"), (None, "works", None)]
    assert characters(table.rows) == [10, 0, 0]


def test_one_shard_does_not_call_working_what_another_has_to_prove():
    results = [checked("passed", f"s{n}", "codex", works("a"), shard=n) for n in (1, 2)]
    view = gate(plan(results, shards=2), [Attempt("p1", 1, 1, results[:1])], shard=1)
    assert [look.words for look in thing_table(view).rows[0].looks] == ["not seen"]


def test_a_gate_gives_the_same_table_from_stored_shards(tmp_path):
    results = [replace(each, shard=n) for n, each in enumerate(mixed().results, 1)]
    attempts = []
    for each in results:
        folder = tmp_path / str(each.shard)
        RunFolder(folder).write_plan(plan(results, shards=3), [each])
        attempts.append(Attempt("p1", each.shard, 1, read_results(folder / "results.ndjson")[0]))
    assert thing_table(gate(read_plan(tmp_path / "1/plan.json"), attempts)) == thing_table(mixed())


def test_the_terminal_and_summary_show_the_table_in_place_of_matrix_and_rates(report):
    seen = report(mixed())
    lines = [re.split(r"  +", line.strip()) for line in table_of(seen.terminal).split("\n")]
    for line in (
        ["claude-code", "codex"],
        ["instructions CLAUDE.md", "✓ works 5,000", "–"],
        ["skill legacy", "! accepted 34", "–"],
        ["skill stamp", "✗ broken", "–"],
        ["notes/skills/stamp.md:2"],
        ["subagent reader", "✓ works 100", "∅ not supported"],
        ["MCP server index", "○ skipped", "–"],
        ["total", "1,334", "900"],
        ["in all", "6,334", "900"],
    ):
        assert line in lines
    assert "| **notes** | **1,334** | **900** |" in seen.summary
    assert "| skill stamp<br><sub>notes/skills/stamp.md:2</sub> | ❌&nbsp;broken | – |" in seen.summary
    for text in (seen.terminal, seen.summary):
        assert "--harness tries it" in text
        assert "6 things: 3 working, 1 accepted, 1 skipped, 1 broken" in text
        assert [words for words in ("Tier check", "95% CI", "Pass rate", "Scores by") if words in text] == []


def test_other_scenarios_keep_their_matrix_and_have_no_table(report):
    both = report(outcome(result(), *mixed().results))
    assert "Tier t1" in both.terminal and "Pass rate" in both.summary and "What works" in both.summary
    plain = report(outcome(result()))
    assert "What works" not in plain.terminal + plain.summary


@pytest.mark.parametrize("verbosity", ["quiet", "normal", "verbose"])
def test_every_report_gives_each_reason_once_and_blames_no_waived_thing(report, verbosity):
    seen = report(mixed(), verbosity=verbosity)
    junit = "".join((case.system_out or "") + "".join(r.text for r in case.result) for case in seen.cases)
    for text in (seen.terminal, seen.summary.replace("\\", ""), "\n".join(seen.annotations), junit):
        assert [text.count(reason) for reason in (KEY, OLD, f"unsupported: {FORMAT}")] == [1, 1, 1]
        assert "MCP server index of notes" in text and "unanswered" not in text
    assert ("What works" in seen.terminal) == (verbosity != "quiet")
    assert seen.cases[0]._elem.get("file") == "notes/skills/stamp.md"


@pytest.mark.parametrize("clis", [CLIS[:1], CLIS[:3], CLIS, tuple(f"{n}{HOSTILE}" for n in range(9))])
def test_the_table_fits_80_columns_and_keeps_names_as_text(report, clis):
    names = ("a", "漢字" * 60, "long-" * 40 + "end", HOSTILE)
    claims = [works(name, owner=owner, characters=12345) for name in names for owner in ("notes", HOSTILE)]
    seen = report(outcome(*(checked("passed", "loads", cli, *claims) for cli in clis)))
    table = table_of(seen.terminal).partition("\nPASSED")[0]
    assert max(map(width_of, table.split("\n"))) <= 80
    assert table.count("12,345") == 8 * len(clis) and table.count("98,760") == len(clis)
    assert "long-end" in table and "\x1b" not in table and seen.annotations == []
    assert "<script>" not in seen.summary
    rows = [line for line in seen.summary.partition("What works")[2].split("\n") if line.startswith("|")]
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in rows} == {len(clis) + 2}


def test_long_runs_fold_with_their_sum_unless_verbose(report):
    run = many(500)
    table = table_of(report(run).terminal)
    assert re.search(r"499 skills +notes/skills/ +✓ works 49,900\n +skill zz .*✗ broken", table)
    assert table_of(report(run, verbosity="verbose").terminal).count("✓ works 100") == 499


def test_many_small_plugins_fold_but_for_the_broken_one(report):
    table = table_of(report(many(500, owner=lambda n: f"p{n // 5:02}")).terminal)
    assert len(re.findall(r"p\d\d: 5 things .*✓ works 500", table)) == 99
    assert "skill s498" in table and "✗ broken" in table and "49,900" in table


def test_a_long_table_leaves_the_summary_its_failures_and_totals(tmp_path):
    run = many(500, CLIS)
    whole = summary(run, tmp_path)
    assert whole.index("499 skills") < whole.index("### Failures") < whole.index("skill s498")
    cut = summary(run, tmp_path, 20_000)
    assert len(cut.encode()) <= 20_000 and "rows left out for size" in cut
    assert "**49,900**" in cut and "broken: skill zz of notes" in cut


def test_one_fault_is_told_once_at_the_thing_that_has_it(report):
    words = dict.fromkeys(("diagnostics", "complaints", "warnings"), ("the manifest is not JSON",))
    plugin = works("notes", "failed", kind="plugin", file="notes/market.json", observed="it did not install")
    command = checked("setup_failed", "stamp", "codex", works("stamp", "unanswered", kind="command"), **words)
    loads = checked("setup_failed", "loads", "codex", works("tidy", "unanswered"), plugin, **words)
    other = checked("setup_failed", "other", "codex", works("a", "unanswered", owner="other"), **words)
    assert states(command, loads)["command stamp"] == ("not seen",)

    seen = report(outcome(command, loads))
    (error,) = seen.annotations
    assert error.startswith("::error file=notes/market.json,line=2,")
    for text in (seen.terminal, error, seen.summary.partition("```text")[2]):
        assert text.count("the manifest is not JSON") == 1
        assert "also in:  check › stamp › codex" in text and "it did not install" in text
    assert kinds(seen.cases) == ["Error", "Error"]
    assert seen.cases[1]._elem.get("file") == "notes/market.json"
    assert len(report(outcome(command, loads, other)).annotations) == 2


def test_a_fault_that_each_lone_thing_only_repeats_is_told_once(report):
    fault = "the plugin did not install"
    found = [(works(name, "failed", kind="command", observed=fault),) for name in "ab"]
    found.append((works("c", "unanswered"), works("d", "unanswered")))
    trials = (
        checked("setup_failed", f"s{n}", "codex", *own, diagnostics=(fault,)) for n, own in enumerate(found)
    )
    seen = report(outcome(*trials))
    (error,) = seen.annotations
    assert error.startswith("::error file=notes/plugin.json,") and seen.terminal.count(fault) == 1


def test_like_failures_of_ordinary_scenarios_or_of_different_things_stay_apart(report):
    words = {"diagnostics": ("it ran out of time",)}
    ordinary = (result("harness_failed", name, **words) for name in "ab")
    found = {name: works(name, "failed", observed=f"{name} waits for input") for name in "cd"}
    traced = (checked("harness_failed", name, "codex", own, **words) for name, own in found.items())
    assert len(report(outcome(*ordinary, *traced)).annotations) == 4


@pytest.mark.parametrize(
    ("root", "folder", "path"), [(".", ".", "."), ("..", "my plugin", "'../my plugin'"), (".", "-x", "./-x")]
)
def test_a_check_is_run_again_from_its_folder(root, folder, path):
    made = checked("passed", "hooks", "codex", works("a"), folder=folder)
    asking = replace(made, cell=replace(made.cell, permission_mode="ask"))
    assert rerun(asking, plan([made], root=root)) == (
        f"dynobox check {path} --scenario hooks --harness codex --exact --iterations 1"
    )
