"""Which folders are one run, in which order runs come, and which of them stand for a whole target."""

import json
import os
import re
import shutil
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from dynobox.dashboard.archive import Archive, History
from dynobox.dashboard.joining import joined
from dynobox.dashboard.site import index_page
from dynobox.dashboard.summary import condense, read_summary
from dynobox.dashboard.trends import trends
from dynobox.records.plan import Skip
from dynobox.records.status import SkipKind
from dynobox.redaction.secrets import Secrets
from tests.dashboard.suites import SUITE, dynobox
from tests.support.records import cell, outcome, result

pytestmark = pytest.mark.quick
STORED = Path(__file__).parents[1] / "stored"


def history(folder="runs"):
    found = Archive(Path(folder), Secrets()).read()
    assert not found.damaged
    return found


def headlines(found):
    pairs = re.findall(r"<h2>([^<]*)</h2><p.*?Pass rate<b>(.*?)</b>", index_page(found))
    return {name: re.sub("<.*?>", "", words) for name, words in pairs}


def reasons(target, folder="runs"):
    return [point.partial for point in trends(history(folder).runs)[target]]


def saved(day, *results, **changes):
    run = condense(outcome(*results), f"{day:016x}", datetime(2026, 1, day, tzinfo=UTC), Secrets())
    return read_summary(run.model_copy(update=changes).to_bytes())


def test_a_run_of_a_part_of_a_target_is_a_partial_point_and_never_its_headline(suite):
    parts = {
        "only --scenario good,note": ["--scenario", "good", "--scenario", "note"],
        "only --tag quick": ["--tag", "quick"],
        "only --tier one": ["--tier", "one"],
        "only a": ["a"],
        "only a/good.dyno.yaml": ["a/good.dyno.yaml"],
        "only a, notes": ["a", "notes"],
    }
    for number, flags in enumerate(parts.values()):
        dynobox("run", *flags, "--out", f"runs/{number}")
    assert headlines(history()) == {"guard": "partial: 100% (2/2)", "notes": "100% (1/1)"}
    dynobox("run", "--out", "runs/whole")
    dynobox("run", "--scenario", "good", "--out", "runs/after")
    assert reasons("guard") == [*parts, "", "only --scenario good"]
    assert reasons("notes") == 4 * [""]  # each of those flags left all of it
    assert headlines(history())["guard"] == "66.6% (2/3)"

    dynobox("gate", "runs/whole", "--tier", "one", "--out", "tier")
    assert reasons("guard", "tier") == ["only --tier one"]
    (suite.path / "b/bad.dyno.yaml").write_text("scenarios: [{name: other, run: 'true'}]")
    dynobox("run", "--out", "runs/smaller")
    assert headlines(history())["guard"] == "100% (2/2)"  # a scenario that is gone is not missed


def test_a_harness_or_an_event_that_leaves_cells_out_makes_it_partial(suite):
    agent = "{name: a, prompt: p, script: [{say: hi}], assertions: [{type: harness.finished}]}"
    tiers = "one: {harnesses: [playback, cursor]}, two: {scenarios: [notes], events: [schedule]}"
    suite.write({"dynobox.yaml": f"tiers: {{{tiers}}}", "talk/x.dyno.yaml": f"scenarios: [{agent}]"})
    dynobox("run", "--harness", "playback", "--out", "runs/a")
    why = "only --harness playback; without the tier two"
    assert [reasons(name) for name in ("guard", "notes", "talk")] == [[""], [why], [why]]


def test_a_path_is_partial_also_with_no_suite_file_to_tell(suite):
    (suite.path / "dynobox.yaml").unlink()
    for number, path in enumerate((".", "a", "notes")):
        dynobox("run", path, "--out", f"runs/{number}")
    assert (reasons("guard"), reasons("notes")) == (["", "only a"], ["", ""])


@pytest.mark.parametrize(
    "rest",
    [
        result("interrupted", "b"),
        result("missing", "b"),
        *(
            result("skipped", "b", skip=Skip(SkipKind(kind), "why"))
            for kind in ("decided", "unaffected", "credential", "budget", "needs", "provider")
        ),
    ],
)
def test_trials_that_were_not_seen_leave_the_headline_alone(rest):
    runs = [saved(1, result(name="a"), result("assertion_failed", "b")), saved(2, result(name="a"), rest)]
    assert headlines(History(runs, [])) == {"guard": "50% (1/2)"}
    declared = replace(result("skipped", "b"), skip=Skip(SkipKind.DECLARED, "not now"))
    assert headlines(History([*runs, saved(3, result(name="a"), declared)], [])) == {
        "guard": "100% (1/1), 1 skipped"
    }


def test_a_target_whose_file_does_not_load_loses_its_figure(suite):
    both = {"guard", "notes"}
    cases = [
        ("notes/x.dyno.yaml", [], {"notes"}),
        ("b/bad.dyno.yaml", [], {"guard"}),
        ("b/bad.dyno.yaml", ["b/bad.dyno.yaml"], {"guard"}),
        ("b/bad.dyno.yaml", ["--scenario", "note"], {"guard"}),
        ("dynobox.yaml", [], both),
    ]
    dynobox("run", "--out", "runs/sound")
    dynobox("run", "--shard", "1/4", "--out", "runs/shard")
    for file, flags, broken in cases:
        sound = (suite.path / file).read_bytes()
        suite.write({file: "scenarios: ["})
        dynobox("run", *flags, "--out", "runs/broken")
        assert {name for name, words in headlines(history()).items() if words == "did not load"} == broken
        suite.write({file: sound})
    dynobox("run", "--out", "runs/mended")
    assert headlines(history()) == {"guard": "66.6% (2/3)", "notes": "100% (1/1)"}


def test_shards_are_one_run_which_is_partial_until_all_are_there(suite):
    for number, shard in enumerate(("2/2", "1/2", "1/2")):
        dynobox("run", "--shard", shard, "--out", f"runs/{number}")
    assert reasons("guard") == ["", "only shard 1 of 2"]
    assert headlines(history())["guard"] == "66.6% (2/3)"
    assert "failed (2 shards, not gated)" in index_page(history())
    dynobox("run", "--shard", "2/2", "--out", "runs/3")
    dynobox("run", "--shard", "2/2", "--attempt", 2, "--out", "runs/again")
    assert [(x.attempt, x.targets[0].passed, x.targets[0].failed) for x in history().runs] == [
        (1, 2, 1),
        (2, 2, 1),
    ]
    dynobox("gate", "runs/2", "runs/3", "runs/again", "--out", "runs/gated")
    assert [(run.command, run.shard is None) for run in history().runs] == [("run", False), ("gate", True)]


def test_a_failure_that_made_its_own_run_partial_reaches_the_headline(suite):
    tiers = "one: {scenarios: [a]}, two: {scenarios: [b], needs: [one]}"
    suite.write({"dynobox.yaml": f"tiers: {{{tiers}}}"})
    (suite.path / "notes/x.dyno.yaml").unlink()

    def after(name, command, *flags):
        suite.write({"a/fine.dyno.yaml": f"{{target: guard, scenarios: [{{name: fine, run: '{command}'}}]}}"})
        dynobox("run", *flags, "--out", f"runs/{name}")
        return headlines(history())["guard"]

    assert after("whole", "true") == "66.6% (2/3)"
    spoilt = "was 66.6% (2/3), but 1 cell failed since"
    assert after("broken", "false") == after("other", "false", "--scenario", "good") == spoilt
    assert '>fine</td><td data-label="Failed in">' in index_page(history())
    assert after("mended", "true", "--tier", "one") == "66.6% (2/3)"


def test_a_target_that_every_run_cuts_has_a_figure_and_a_line():
    a, b, keyless = result(name="a"), result(name="b"), result("skipped", "live")
    red = result("assertion_failed", "b")
    spared = result("skipped", "b", skip=Skip(SkipKind.UNAFFECTED, "why"))
    known = result("assertion_failed", "c", cell=cell("c", expect_fail="a known fault"))
    runs = []
    for results, headline in [
        ((a, b), "100% (2/2)"),
        ((a, red, keyless), "partial: 50% (1/2), 1 skipped"),  # from here on, no run is whole
        ((a, spared, keyless, known), "partial: 50% (1/2), 1 skipped"),
        ((a, b, keyless), "partial: 100% (2/2), 1 skipped"),
        ((a, red, keyless), "partial: 50% (1/2), 1 skipped"),
        ((a, keyless), "partial: 100% (1/1), 1 skipped"),  # b was removed
    ]:
        runs.append(saved(len(runs) + 1, *results))
        assert headlines(History(runs, [])) == {"guard": headline}
    line = re.search(r'<polyline points="(.*?)"', index_page(History(runs, [])))[1]
    assert len(line.split()) == 5  # all but the run of what changed


def test_a_pass_does_not_outlive_its_cells_skip_or_its_place_on_the_chart():
    a, b, keyless = result(name="a"), result(name="b"), result("skipped", "live")
    aside = result("skipped", "b", skip=Skip(SkipKind.DECLARED, "not now"))
    runs = [saved(1, a, b, keyless), saved(2, a, aside, keyless)]
    assert headlines(History(runs, [])) == {"guard": "partial: 100% (1/1), 2 skipped"}
    whole, cut = saved(1, a, result(name="live")), saved(2, a, keyless)
    assert headlines(History([whole, *99 * [cut]], [])) == {"guard": "100% (2/2)"}
    assert headlines(History([whole, *100 * [cut]], [])) == {"guard": "partial: 100% (1/1), 1 skipped"}


def test_a_run_that_did_not_read_the_broken_file_does_not_bring_the_figure_back(suite):
    dynobox("run", "--out", "runs/sound")
    suite.write({"b/bad.dyno.yaml": "scenarios: ["})
    dynobox("run", "--out", "runs/broken")
    dynobox("run", "a", "--out", "runs/beside")
    assert headlines(history())["guard"] == "did not load"
    suite.write(SUITE)
    dynobox("run", "--scenario", "good", "--out", "runs/mended")
    assert headlines(history())["guard"] == "66.6% (2/3)"


def test_the_gate_of_one_tier_does_not_hide_that_of_another(suite):
    dynobox("run", "--out", "ran")
    for tier in ("one", "two"):
        dynobox("gate", "ran", "--tier", tier, "--out", f"runs/{tier}")
    assert sorted(run.verdict for run in history().runs) == ["failed", "passed"]
    assert len({run.id for run in history().runs}) == 2
    assert headlines(history())["guard"] == "partial: 66.6% (2/3)"
    shutil.copytree("ran", "runs/ran")
    assert len(history().runs) == 1


def test_a_clock_that_ran_ahead_does_not_pin_the_headline(tmp_path):
    ahead = saved(1, result(), at=datetime(2999, 1, 1, tzinfo=UTC))
    (tmp_path / "a.json").write_bytes(ahead.to_bytes())
    os.utime(tmp_path / "a.json", 2 * (datetime(2026, 1, 1, tzinfo=UTC).timestamp(),))
    (tmp_path / "b.json").write_bytes(saved(2, result("assertion_failed")).to_bytes())
    assert headlines(history(tmp_path)) == {"guard": "0% (0/1)"}


def test_shards_of_two_runs_do_not_mix_into_a_pass():
    def page(*shards):
        accounts = [
            saved(minute, result(status, f"s{index}"), shard=index, shards=2, **changes).model_copy(
                update={"at": datetime(2026, 1, 1, 0, minute, tzinfo=UTC)}
            )
            for minute, (index, status, changes) in enumerate(shards, 1)
        ]
        return History(joined(accounts)[0], [])

    def headline(*shards):
        return headlines(page(*shards))["guard"]

    good, bad = "passed", "assertion_failed"
    assert headline((1, good, {}), (1, bad, {}), (2, good, {})) == "50% (1/2)"
    assert "failed since" in headline((1, good, {}), (1, good, {}), (2, good, {}), (2, bad, {}))
    assert headline((1, good, {"commit": "a"}), (2, good, {"commit": "a-dirty"})).startswith("partial")
    # A shard that ran no trial does not know of uncommitted edits.
    (run,) = page((1, "skipped", {"commit": "a"}), (2, good, {"commit": "a-dirty"})).runs
    assert run.commit == "a-dirty"
    again = page((1, bad, {}), (2, good, {}), (1, good, {"attempt": 2}))
    assert "Flaky cells<b>1 cell</b>" in index_page(again)


def test_shards_of_other_days_or_commits_stay_apart():
    def shard(day, index, commit):
        run = saved(day, result(), shard=index, shards=2, commit=commit)
        return run.model_copy(update={"id": f"{day}{index:015}"})

    runs, _ = joined([shard(1, 1, "a"), shard(2, 2, "a"), shard(2, 1, "b")])
    assert len(runs) == 3


def test_a_run_with_its_judge_and_gate_is_one_run_wherever_the_folders_are_copied(suite):
    dynobox("run", "--keep", "all", "--out", "runs/z")
    dynobox("run", "--scenario", "good", "--out", "runs/20200101-000000")
    dynobox("gate", "runs/z", "--out", "runs/gate")
    dynobox("run", "--resume", "--out", "runs/z")
    suite.write({"b/bad.dyno.yaml": "{target: guard, scenarios: [{name: other, run: 'true'}]}"})
    dynobox("judge", "runs/gate", "--out", "runs/a")
    before = history()
    assert [sum(each.passed + each.failed for each in run.targets) for run in before.runs] == [4, 1]
    for number, folder in enumerate(sorted(Path("runs").iterdir())):
        copy = shutil.copytree(folder, f"copies/{9 - number}", copy_function=shutil.copyfile)
        os.utime(f"{copy}/results.ndjson", (0, 0))
    assert index_page(history("copies")) == index_page(before)
    assert history("runs/a").runs[0].at == before.runs[0].at


def test_a_start_time_is_no_part_of_the_plan(suite):
    for name in "ab":
        dynobox("run", "--out", name)
    assert Path("a/plan.json").read_bytes() == Path("b/plan.json").read_bytes()
    first, second = (json.loads(Path(name, "attempt.json").read_text())["started"] for name in "ab")
    assert first < second


def test_a_released_run_with_its_judge_and_gate_is_one_run_too(project, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "v1", project.path, dirs_exist_ok=True))
    (alone,) = history("run").runs
    dynobox("gate", "run", "--out", "gated")
    dynobox("judge", "run", "--out", "judged")
    shutil.copytree("run", "another")
    first, second = history(".").runs
    assert first.targets == second.targets == alone.targets


def test_an_upload_that_does_not_say_what_was_asked_is_told_by_its_cells():
    a, b = result(name="a"), result("assertion_failed", "b")
    runs = [saved(1, a, b, scope=None, commit="x"), saved(2, a, scope=None, commit="x")]
    assert headlines(History(runs, [])) == {"guard": "50% (1/2)"}
    assert headlines(History([*runs, saved(3, a, scope=None, commit="y")], [])) == {"guard": "100% (1/1)"}
