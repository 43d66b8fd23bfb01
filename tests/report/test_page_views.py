"""Finding one's way in report.html: its address, the browser's history, and what is in sight."""

from dataclasses import replace

import pytest

from tests.report.browser import KEYS
from tests.report.test_page import MARKUP, keep, shell, written
from tests.support.records import cell, claim, result

CHOSEN = "#trials [aria-current=true]"
STATE = """[location.hash, ...[...document.querySelectorAll('#filters :is(input, select)')].map(e => e.value),
    ...['count', 'trial'].map(id => document.getElementById(id).textContent)]"""
ODD_ID = "a?b&c=d+e #é%"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    trials = [
        result("passed" if n else "setup_failed", f"s{n}", cli, cell=cell(f"s{n}", cli, variant="a & b"))
        for n in range(60)
        for cli in ("codex", "pi")
    ]
    return written(tmp_path_factory.mktemp("run"), *trials, replace(result(name="cafe\u0301"), trial=ODD_ID))


def chosen(browser):
    (id,) = browser.texts("#trial .id")
    return id


def test_the_address_holds_the_trial_and_every_filter(browser, report):
    def reopened():
        before = browser.value(STATE)
        browser.open(report, before[0])
        assert browser.value(STATE) == before
        return chosen(browser), browser.texts("#count")[0]

    browser.open(report)
    for option in ("status [value=passed]", "tier [value=t1]", "harness [value=pi]", "variant [value^=a]"):
        browser.click(f"#{option}")
    assert reopened() == ("s1-pi-1", "59 trials of 121")
    browser.press("/s42 t1")
    assert reopened() == ("s42-pi-1", "1 trial of 121")
    browser.click("#clear")
    browser.click("td button")
    assert reopened() == ("s0-codex-1", "1 trial of s0 on codex · scripted · a & b")
    browser.click("#whole")
    assert browser.texts("#count") == ["121 trials"]
    browser.press("/FÉ")
    assert reopened() == (ODD_ID, "1 trial of 121")
    assert browser.complaints() == []


def test_back_and_forward_retrace_each_choice_and_a_search_is_one(browser, report):
    browser.open(report)
    seen = [browser.value(STATE)]
    for keys in (KEYS["escape"] + KEYS["down"] + KEYS["enter"],) * 2 + ("/s42",):
        browser.press(keys)
        seen.append(browser.value(STATE))
    assert len({each[-1] for each in seen}) == 4
    for way, states in (("back", seen[-2::-1]), ("forward", seen[1:])):
        for state in states:
            browser.go(way)
            assert browser.value(STATE) == state
    browser.go("back")
    assert browser.in_sight("#trial h2")


def test_back_returns_to_the_square_that_was_chosen(browser, report):
    square = "tbody tr:last-child td:nth-child(2) button"
    browser.open(report)
    browser.value("document.querySelector(arguments[0]).focus()", square)
    top = browser.value("scrollY")
    browser.press(KEYS["enter"])
    assert 0 < top < browser.value("scrollY")
    browser.go("back")
    assert browser.value("scrollY") == top


@pytest.mark.full
def test_typing_after_back_keeps_the_search_that_it_led_to(browser, report):
    browser.open(report)
    browser.press("/s")
    browser.click("#clear")
    browser.go("back")
    browser.press("/4")
    browser.go("back")
    assert browser.value("location.hash").endswith("?search=s")


@pytest.mark.parametrize("id", [MARKUP, pytest.param("s1-pi%E2%8", marks=pytest.mark.full)])
def test_an_unknown_id_is_said_and_no_other_trial_takes_its_place(browser, report, id):
    browser.open(report, f"#{id}")
    assert browser.texts("#trial h2") == ["No such trial"] and browser.in_sight("#trial h2")
    assert browser.texts("#trial code")[0].startswith(id.partition("%")[0])
    assert (browser.texts(CHOSEN), browser.value("document.images.length")) == ([], 0)
    assert browser.complaints() == []


def test_a_filter_that_this_run_lacks_is_shown_and_can_be_cleared(browser, report):
    browser.open(report, "#?tier=nightly")
    assert browser.texts("#tier :checked, #trial h2") == ["nightly", "No trial matches the filters"]
    browser.value("void (location.hash = 's3-pi-1?tier=nightly')")
    assert "The filters leave this trial out" in browser.texts("#trial")[0]
    browser.click("#clear")
    assert (chosen(browser), browser.texts("#count")) == ("s3-pi-1", ["121 trials"])


def test_a_linked_trial_is_in_the_list_however_far_down(browser, report):
    browser.open(report, "#s48-pi-1")
    assert browser.texts("#trials .bar span") == ["Trials 51–100 of 121"]
    assert browser.texts(CHOSEN)[0].startswith("✓ s48") and browser.in_sight(CHOSEN)


@pytest.mark.parametrize("width", [390, pytest.param(1300, marks=pytest.mark.full)])
def test_a_square_opens_a_long_trial_at_its_heading_and_cause(browser, tmp_path, width):
    claims = (*(claim(line=n) for n in range(40)), claim("failed", label="the last claim"))
    trial = result("assertion_failed", claims=claims, warnings=("noise\n" * 80,))
    keep(tmp_path, trial, *(shell(str(n), "ls", "file\n" * 5) for n in range(100)))
    with browser.window(width):
        browser.open(written(tmp_path, trial, *(result(name=f"s{n}") for n in range(24))))
        assert not browser.in_sight("#trial h2")
        browser.click("td button")
        assert browser.in_sight("#trial h2, .cause")
        assert browser.texts(".cause") == ["not met: the last claim — 2 commands"]
        assert browser.value("document.activeElement.id") == "trial"


@pytest.mark.parametrize("width", [390, *(pytest.param(n, marks=pytest.mark.full) for n in (700, 1300))])
def test_results_stay_beside_a_long_name(browser, tmp_path, width):
    clis = ("claude-code", "codex", "gemini", "pi")
    with browser.window(width):
        browser.open(written(tmp_path, *(result("assertion_failed", "n" * 90, cli) for cli in clis)))
        assert browser.in_sight("tbody th, td button")
        assert browser.value("document.documentElement.scrollWidth") <= width
        name, square = (
            browser.value(f"document.querySelector('{each}').getBoundingClientRect().toJSON()")
            for each in ("tbody th", "td button")
        )
        assert name["right"] <= square["left"] and square["top"] < name["bottom"]


@pytest.mark.parametrize("columns", [pytest.param(20, marks=pytest.mark.full), 45])
def test_a_matrix_too_wide_for_the_page_starts_at_its_failure(browser, tmp_path, columns):
    trials = (
        result("setup_failed" if n == columns - 2 else "passed", "a", f"cli{n}") for n in range(columns)
    )
    browser.open(written(tmp_path, *trials))
    assert browser.in_sight("tbody th") and browser.in_sight("td .bad")
