import http.client
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

import requests
from click.testing import CliRunner

from dynobox.cli.main import cli
from dynobox.dashboard import client
from dynobox.dashboard.archive import Archive
from dynobox.dashboard.summary import MAX_BYTES, condense
from dynobox.dashboard.upload import Uploader
from dynobox.redaction.secrets import Secrets
from tests.dashboard.suites import TOKEN
from tests.support.processes import eventually
from tests.support.records import outcome, result
from tests.support.servers import Site, serving

SUITE = {"a.dyno.yaml": "scenarios: [{name: knows swordfish-123, run: 'test -z \"$DYNOBOX_TOKEN\"'}]"}


def invoke(project, *args, stdin=None, **env):
    unset = dict.fromkeys(("DYNOBOX_TOKEN", "DYNOBOX_API_URL", "DYNOBOX_UPLOAD_URL", "XDG_CONFIG_HOME"))
    return CliRunner().invoke(cli, args, input=stdin, env=unset | {"HOME": project.env["HOME"]} | env)


def summary(number):
    return condense(outcome(result()), f"{number:016x}", datetime.now(UTC), Secrets()).to_bytes()


def test_login_save_and_logout(project, server):
    api = {"DYNOBOX_API_URL": server.url}
    assert server.url.startswith("http://127.0.0.1:")
    assert invoke(project, "login", stdin="not-the-token", **api).exit_code == 1
    assert not list(project.base.rglob("login-*"))
    assert invoke(project, "login", stdin=f"\ufeff{TOKEN}\r\n", **api).exit_code == 0
    (file,) = project.base.rglob("login-*")
    assert file.stat().st_mode & 0o777 == 0o600
    assert str(file) in invoke(project, "whoami", DYNOBOX_API_URL=server.url + "/").stdout
    assert "no token for" in invoke(project, "whoami", DYNOBOX_API_URL=server.url + "/other").stderr

    env = api | {"MY_SECRET": "swordfish-123"}
    done = project.write(SUITE).run("run", "--save-run", "--reporter", "json", env=env)
    assert done.code == 0, done.output
    assert [json.loads(line)["type"] for line in done.stdout.splitlines()] == ["job", "summary"]
    page = requests.get(done.stderr.split("Saved run: ")[1].strip()).text
    assert "knows REDACTED_MY_SECRET" in page and "100% (1/1)" in page

    shutil.copytree(done.folder, project.path / "saved/folder")
    assert "1 run." in requests.get(server.url).text
    next((project.path / "saved").glob("*.json")).unlink()
    index = requests.get(server.url).text
    assert "1 run." in index and "100% (1/1)" in index

    out = project.base / "never"
    refused = invoke(project, "run", "--save-run", "--out", str(out), DYNOBOX_TOKEN="not-the-token", **api)
    assert refused.exit_code == 1 and "rejected the token" in refused.stderr and not out.exists()
    assert invoke(project, "logout", **api).exit_code == 0 and not file.exists()


def test_there_is_no_default_host_and_no_server_without_a_token(project):
    out = str(project.base / "never")
    for args, words in [
        (("run", "--save-run", "--out", out), "no default host"),
        (("login",), "no default host"),
        (("dashboard", out, "--serve"), "needs DYNOBOX_TOKEN"),
    ]:
        done = invoke(project, *args)
        assert done.exit_code == 2 and words in done.stderr
    assert not (project.base / "never").exists()


class Faulty(Site):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append((self.path, self.headers))
        if self.path == "/slow":
            self.server.go.wait(60)
            return
        self.send_response(307)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", "0")
        self.end_headers()


def test_an_upload_address_gets_no_token_and_its_failure_only_warns(project):
    with serving(Faulty) as site:
        env = {"DYNOBOX_UPLOAD_URL": f"http://127.0.0.1:{site.server_port}/in?k=1", "DYNOBOX_TOKEN": TOKEN}
        done = project.write(SUITE).run("run", "--save-run", env=env)
    assert done.code == 0 and "warning: the run was not saved" in done.stderr
    assert [(path, headers["Authorization"]) for path, headers in site.seen] == [("/in?k=1", None)]


def test_a_token_follows_no_redirect_and_a_silent_server_is_given_up(monkeypatch):
    warnings = []
    with serving(Faulty) as site:
        base = f"http://127.0.0.1:{site.server_port}"
        Uploader(f"{base}/moved", TOKEN, warnings.append).save(outcome(result()), Secrets())
        assert [path for path, _ in site.seen] == ["/moved"]
        monkeypatch.setattr(client, "TIMEOUT", 0.2)
        Uploader(f"{base}/slow", TOKEN, warnings.append).save(outcome(result()), Secrets())
        site.go.set()
    assert "redirect" in warnings[0] and "did not answer" in warnings[1]


class Stranger(Site):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.reply(*self.server.answer)

    do_POST = do_GET


def test_only_a_dashboards_own_answer_is_believed(project):
    def save(token):
        warnings = []
        return Uploader(f"{url}/api/runs", token, warnings.append).save(
            outcome(result()), Secrets()
        ), warnings

    page = b"\n<!doctype html><title>Sign in</title>"
    others = (b"", b"ok", b"[]", b'{"ok": true, "error": null}', b'{"id": "7", "name": "Sign in"}')
    others += (b'<?xml version="1.0"?><Stored/>', b'{"echo": "expected <html>"}')
    pages = (page, b"Notice: no session\n" + page, b'<?xml version="1.0"?><html>Sign in</html>', b"<form>")
    with serving(Stranger) as site:
        url = f"http://127.0.0.1:{site.server_port}"
        for site.answer in [*((200, x) for x in pages), (202, page), (401, page), (200, b'{"error": "no"}')]:
            for said, (warning,) in map(save, (TOKEN, None)):
                assert said is None and "not saved" in warning
                assert ("behind a sign-in" in warning) == (site.answer[1] in pages)
            assert invoke(project, "login", stdin=TOKEN, DYNOBOX_API_URL=url).exit_code == 1
            assert invoke(project, "whoami", DYNOBOX_API_URL=url, DYNOBOX_TOKEN=TOKEN).exit_code == 1
        # An upload address need not be a dashboard.
        link = b'{"id": 7, "url": "/7"}'
        for site.answer in ((200, each) for each in (*others, link)):
            said, warnings = save(None)
            assert (
                said.startswith("Saved run: /7" if link in site.answer else "Sent the run") and not warnings
            )
            assert save(TOKEN)[0] is None
            assert invoke(project, "login", stdin=TOKEN, DYNOBOX_API_URL=url).exit_code == 1
        for site.answer, words in [((201, link), "Saved run: /7"), ((204, b""), "Sent the run")]:
            assert save(None)[0].startswith(words) and save(TOKEN)[0].startswith(words)
    assert not list(project.base.rglob("login-*"))


def test_pages_are_html_the_api_is_json_and_head_works(server):
    signed = {"Authorization": f"Bearer {TOKEN}", "X-Forwarded-Prefix": "/ci/"}
    made = requests.post(f"{server.url}/api/runs", summary(1), headers=signed).json()
    assert made["url"] == f"{server.url}/ci/runs/{made['id']}.html"
    for path, status, kind in [
        ("/", 200, "text/html"),
        (f"/runs/{made['id']}.html", 200, "text/html"),
        (f"/runs/{'f' * 16}.html", 404, "text/html"),
        ("/apiary", 404, "text/html"),
        ("/api/whoami", 200, "application/json"),
        ("/api/runs", 405, "application/json"),
        ("/api/nothing", 404, "application/json"),
    ]:
        got, head = (requests.request(how, server.url + path, headers=signed) for how in ("GET", "HEAD"))
        assert (got.status_code, got.headers["Content-Type"].partition(";")[0]) == (status, kind), path
        assert (head.status_code, head.headers["Content-Length"]) == (status, str(len(got.content))), path


def test_bad_uploads_are_refused_and_good_ones_survive_sigkill(project, server):
    url, signed = f"{server.url}/api/runs", {"Authorization": f"Bearer {TOKEN}"}
    # No body is sent, so these answers come before one is read.
    for headers, length, status in [({}, 10, 401), (signed, MAX_BYTES + 1, 413)]:
        connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=30)
        connection.request("POST", "/api/runs", headers=headers | {"Content-Length": str(length)})
        assert connection.getresponse().status == status
        connection.close()
    surrogate = json.dumps(json.loads(summary(0)) | {"name": "\udc80"}).encode()
    for body in (b"", b"[]", b'{"schema":"dynobox.saved-run.v1"}', surrogate):
        assert requests.post(url, body, headers=signed).status_code == 400
    padded = iter([summary(0), b" " * MAX_BYTES])  # chunked, so it declares no length
    with suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
        cut = requests.post(url, padded, headers=signed)
        assert (cut.status_code, cut.content) == (400, b"")
    assert not list((project.path / "saved").iterdir())

    acknowledged, numbers, stop = [], count(), threading.Event()

    def upload():
        while not stop.is_set():
            try:
                acknowledged.append(requests.post(url, summary(next(numbers)), headers=signed).json()["id"])
            except requests.RequestException:
                return

    with ThreadPoolExecutor(4) as pool:
        for _ in range(4):
            pool.submit(upload)
        try:
            eventually(lambda: len(acknowledged) >= 20)
        finally:
            server.kill()
            stop.set()
    server.wait()
    history = Archive(project.path / "saved", Secrets()).read()
    assert len(acknowledged) >= 20 and set(acknowledged) <= {run.id for run in history.runs}
    assert not history.damaged


def test_the_gate_saves_a_sharded_run_as_one_whole_point(project, server):
    project.write({"a.dyno.yaml": "scenarios: [{name: a, run: 'true'}, {name: b, run: 'false'}]"})
    env = {"DYNOBOX_API_URL": server.url, "DYNOBOX_TOKEN": TOKEN}
    shards = [project.run("run", "--shard", f"{index}/2", "--save-run", env=env) for index in (1, 2)]
    done = project.run("gate", *(each.folder for each in shards), "--save-run", env=env)
    assert done.code == 1
    # Each link that was printed leads to the one run.
    (page,) = {requests.get(x.stdout.split("Saved run: ")[1].strip()).text for x in (*shards, done)}
    assert "50% (1/2)" in page and '<b class="failed">failed</b>' in page
    assert "1 run." in requests.get(server.url).text
