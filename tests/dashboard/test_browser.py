"""The dashboard in Chromium: from disk, and served behind a real reverse proxy with a sign-in."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.dashboard.suites import TOKEN, dynobox
from tests.instruments.test_relay import CLIENT, HELLO
from tests.support.processes import eventually
from tests.support.provider import KEY, Model, posing

LONG = "a_name_of_ninety_characters_with_no_place_to_break_it_".ljust(90, "x")
OUTSIDE = """[...document.querySelectorAll('td, h2, figure, p')].filter(e =>
    e.getBoundingClientRect().right > innerWidth || e.scrollWidth > e.clientWidth + 1
).map(e => e.textContent)"""


def test_costs_partial_points_and_long_names_at_both_widths(suite, browser):
    claims = [{"type": "finalMessage.contains", "text": "ahoy"}]
    asks = [{"name": name, "prompt": "p", "assertions": claims} for name in (LONG, "short")]
    with posing({"m": Model([HELLO])}) as provider:
        model = {"baseUrl": provider.url, "keyEnv": "LLM", "price": {"input": 100, "output": 1000}}
        config = {
            "harnesses": {"client": {"command": [sys.executable, "-c", CLIENT]}},
            "models": {"m": model},
            "tiers": {"live": {"harnesses": ["client"], "models": ["m"]}},
        }
        scenarios = {"target": LONG, "scenarios": asks}
        suite.write({"dynobox.yaml": json.dumps(config), "x.dyno.yaml": json.dumps(scenarios)})
        dynobox("run", "--name", LONG, "--out", "runs/whole", env={"LLM": KEY})
        dynobox("run", "--scenario", "short", "--scenario", "good", "--out", "runs/part", env={"LLM": KEY})
    dynobox("dashboard", "runs", "--out", "site")
    for width in (390, 1300):
        with browser.window(width):
            browser.open(suite.path / "site/index.html")
            # A trial makes three requests, each of 100 tokens in and 10 out: $0.06.
            assert browser.texts("figcaption b")[:4] == ["100% (2/2)", "$0.12", "0 cells", "66.6% (2/3)"]
            assert "is partial (only --scenario short,good): 100% (1/1), $0.06." in browser.texts("h2+p")[0]
            assert browser.texts("[data-label=Cost]") == ["$0.06", "$0.12"]
            assert len(browser.texts("section:first-of-type circle.partial")) == 3
            assert not browser.value(OUTSIDE)
            browser.click("h2+p a")
            assert browser.texts("[data-label=Scenario]").count(LONG) == 1
            assert not browser.value(OUTSIDE)
    assert not browser.complaints()


@pytest.fixture
def proxy(project, server):
    command = [Path(sys.executable).with_name("mitmdump"), "--mode", f"reverse:{server.url}@127.0.0.1:0"]
    command += ["--set", f"confdir={project.base}/proxy", "-s", Path(__file__).with_name("login_proxy.py")]
    env = project.env | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"listening at (127\.0\.0\.1:\d+)", line) for line in process.stdout)
            yield f"http://{next(filter(None, found))[1]}"
        finally:
            process.kill()


@pytest.mark.full
def test_behind_a_login_proxy_and_a_path_prefix(suite, proxy, browser):
    def save(prefix):
        env = {"DYNOBOX_API_URL": f"{proxy}/{prefix}", "DYNOBOX_TOKEN": TOKEN}
        return dynobox("run", "notes", "--save-run", "--out", prefix, env=env)

    refused = save("closed")
    assert "the run was not saved" in refused.stderr and "web page" in refused.stderr
    assert "Saved" not in refused.stdout and not list((suite.path / "saved").iterdir())

    link = save("open").stdout.split("Saved run: ")[1].strip()
    assert link.startswith(f"{proxy}/open/runs/")
    browser.call("/url", url=link)
    browser.click("button")
    eventually(lambda: browser.texts("[data-label='Pass rate']") == ["100% (1/1)"])
    browser.call("/url", url=f"{proxy}/open/no/such/thing")
    assert browser.texts("h1") == ["There is no such page"]
    browser.click("a")
    assert (browser.value("location.href"), browser.texts("h2")) == (
        f"{proxy}/open/index.html",
        ["notes", "Runs"],
    )
