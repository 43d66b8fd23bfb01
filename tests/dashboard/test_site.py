import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

from click.testing import CliRunner

from dynobox.cli.main import cli
from dynobox.dashboard.archive import Archive, History
from dynobox.dashboard.site import index_page
from dynobox.dashboard.summary import MAX_BYTES, condense, read_summary
from dynobox.dashboard.trends import trends
from dynobox.records.events import Usage
from dynobox.records.results import Conditions
from dynobox.redaction.secrets import Secrets
from dynobox.store.folder import RunFolder
from tests.support.records import HOSTILE, cell, outcome, result


def saved(day, *results, secrets=None):
    return condense(
        outcome(*results), f"{day:016x}", datetime(2026, 1, day, tzinfo=UTC), secrets or Secrets()
    )


def live(cost):
    return result(cell=cell(model="haiku"), usage=Usage(cost_usd=cost and Decimal(cost)))


def test_a_huge_run_fits_with_its_failures_and_true_totals():
    passing = [result(name=f"{number} {'界' * 400}") for number in range(2300)]
    data = saved(1, *passing, result("assertion_failed", "last")).to_bytes()
    run = read_summary(data)
    assert len(data) <= MAX_BYTES
    assert run.cells[0].scenario == "last"
    assert 0 < run.cells_left_out == 2301 - len(run.cells)
    assert (run.targets[0].passed, run.targets[0].failed) == (2300, 1)


def test_a_secret_across_the_cut_leaves_no_part():
    secrets = Secrets.among([("MY_TOKEN", "hunter2-hunter2-hunter2")])
    run = saved(1, result(name="x" * 288 + "hunter2-hunter2-hunter2"), secrets=secrets)
    assert b"hunter" not in run.to_bytes()


def test_an_unknown_cost_is_a_gap_and_not_zero():
    runs = [saved(1, live("2")), saved(2, live(None)), saved(3, live("1"), live(None))]
    chart = re.findall(r"<svg.*?</svg>", index_page(History(runs, [])))[1]
    words = re.findall(r"00:00: (.*?)</title>", chart)
    assert words == ["$2.00", "unknown", "at least $1.00 (unknown for 1 trial)"]
    assert (chart.count("<circle"), chart.count("<polyline"), chart.count('"partial"')) == (2, 2, 1)


def test_flaky_means_both_results_under_the_same_conditions():
    def at(commit, *statuses):
        return [result(each, conditions=Conditions(commit=commit)) for each in statuses]

    red = "assertion_failed"
    days = [at("a", "passed"), at("b", red), at("b", "passed"), at("c", "passed", red), at("c", "passed")]
    days += [at("c-dirty", "passed"), at("c-dirty", red)]
    days.append([replace(each, cell=cell(baseline=True)) for each in at("d", "passed", red)])
    points = trends([saved(day, *results) for day, results in enumerate(days, 1)])["guard"]
    assert [len(point.flaky) for point in points] == [0, 0, 1, 1, 0, 0, 0, 0]
    assert points[-1].totals.failed == 0


def test_the_site_is_inert_and_relative_and_names_damaged_files(tmp_path):
    runs, site = tmp_path / "my runs", tmp_path / "site"
    runs.mkdir()
    good = saved(1, result("setup_failed", HOSTILE, diagnostics=(HOSTILE,))).to_bytes()
    (runs / "good.json").write_bytes(b"\xef\xbb\xbf" + good)
    (runs / "gone.json").write_bytes(saved(2, result()).to_bytes())
    (runs / "torn.json").write_bytes(good[:50])
    (runs / "newer.json").write_text('{"schema": "dynobox.saved-run.v2"}')
    (runs / "path.json").write_text(json.dumps(json.loads(good) | {"id": "../elsewhere"}))
    command = ["dashboard", str(runs), "--out", str(site)]
    CliRunner().invoke(cli, command)
    (runs / "gone.json").unlink()
    done = CliRunner().invoke(cli, command)
    assert done.exit_code == 0
    pages = {file: file.read_text() for file in site.rglob("*.html")}
    assert len(pages) == 2
    for name in ("torn.json", "newer.json", "path.json"):
        assert name in done.stderr and name in pages[site / "index.html"]
    assert any("&lt;script&gt;" in text for text in pages.values())
    for file, text in pages.items():
        assert "<script" not in text and "\x1b" not in text and str(tmp_path) not in text
        assert all((file.parent / link).is_file() for link in re.findall(r'href="(.*?)"', text))


def test_a_killed_run_or_one_that_lost_results_is_not_a_pass(tmp_path):
    whole = outcome(result(name="a"), result(name="b"))
    for name in ("killed", "cut"):
        folder = RunFolder(tmp_path / name)
        folder.write_plan(whole.plan, whole.results[:1])
        if name == "cut":
            folder.write_gate(replace(whole, results=whole.results[:1]))
        folder.close()
    history = Archive(tmp_path, Secrets()).read()
    assert [(run.verdict, run.targets[0].lost) for run in history.runs] == [("unfinished", 1)]
    assert [name for name, _ in history.damaged] == ["cut"]
