"""Headless Chromium, driven through chromedriver's HTTP API."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager

import requests

from tests.support import need

KEYS = {"enter": "\ue007", "escape": "\ue00c", "down": "\ue015"}
_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1300,1000"""


class Browser:
    def __init__(self, url):
        self.url = url
        self._file = None
        self._http = requests.Session()
        self._http.trust_env = False

    def call(self, path, **body):
        answer = self._http.post(self.url + path, json=body, timeout=120)
        assert answer.ok, answer.text
        return answer.json()["value"]

    def open(self, file, fragment=""):
        if file == self._file:  # a new fragment alone would not load it again
            self.call("/url", url="about:blank")
        self._file = file
        self.call("/url", url=file.as_uri() + fragment)

    def value(self, expression, *args):
        return self.call("/execute/sync", script=f"return {expression}", args=args)

    def texts(self, selector):
        return self.value("[...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def click(self, selector):
        (element,) = self.call("/element", using="css selector", value=selector).values()
        self.call(f"/element/{element}/click")

    def go(self, way):
        """`back` or `forward`."""
        self.call(f"/{way}")

    def in_sight(self, selector):
        """Whether there are such elements, and each lies whole in the window."""
        script = "[...document.querySelectorAll(arguments[0])].map(e => e.getBoundingClientRect().toJSON())"
        boxes, (width, height) = self.value(script, selector), self.value("[innerWidth, innerHeight]")
        return bool(boxes) and all(
            box["width"]
            and min(box["left"], box["top"]) >= 0
            and box["right"] <= width
            and box["bottom"] <= height
            for box in boxes
        )

    @contextmanager
    def window(self, width, height=800):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("/goog/cdp/execute", cmd="Emulation.setDeviceMetricsOverride", params=size)
        try:
            yield
        finally:
            self.call("/goog/cdp/execute", cmd="Emulation.clearDeviceMetricsOverride", params={})

    def press(self, keys):
        strokes = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        self.call("/actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def complaints(self):
        return [entry["message"] for entry in self.call("/se/log", type="browser")]


@contextmanager
def chromium(profile):
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    need(program and driver, "chromium and chromedriver are not on PATH")
    flags = [*_FLAGS.split(), f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    wanted = {
        "goog:chromeOptions": {"binary": program, "args": flags},
        "goog:loggingPrefs": {"browser": "ALL"},
    }
    with (
        tempfile.TemporaryDirectory() as scratch,  # Chromium leaves folders in its TMPDIR
        subprocess.Popen(
            [driver, "--port=0"],
            stdout=subprocess.PIPE,
            text=True,
            process_group=0,
            env=os.environ | {"TMPDIR": scratch},
        ) as process,
    ):
        try:
            port = next(
                filter(None, (re.search(r"successfully on port (\d+)", line) for line in process.stdout))
            )
            browser = Browser(f"http://127.0.0.1:{port[1]}/session")
            browser.url += "/" + browser.call("", capabilities={"alwaysMatch": wanted})["sessionId"]
            yield browser
            browser._http.delete(browser.url, timeout=60)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
