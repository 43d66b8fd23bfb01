"""GitHub on loopback: the API for runs and artifacts, and git for a private repository.

As a program, `github.py FOLDER ACT…` serves FOLDER for as long as act runs, in act's own network.
"""

import base64
import io
import json
import os
import re
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from zlib import crc32

TOKEN, REPOSITORY, REPOSITORY_ID = "dummy-token", "org/project", 7
LOGIN = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()


def start_run(folder, number, event="push", branch="main", fork=False):
    """Gives the folder for the run's artifacts."""
    store = folder / "runs" / str(number) / "artifacts"
    store.mkdir(parents=True, exist_ok=True)
    head = {"head_branch": branch, "head_repository_id": REPOSITORY_ID + fork}
    (store.parent / "run.json").write_text(json.dumps({"id": number, "event": event, **head}))
    return store


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def reply(self, status, body=b"{}", headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (*headers, ("Content-Length", str(len(body)))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def artifacts(self):
        found = sorted(
            self.server.folder.glob("runs/*/artifacts/*"), key=lambda each: -each.stat().st_mtime_ns
        )
        return {crc32(bytes(each)): each for each in found}

    def do_GET(self):
        url = urlsplit(self.path)
        path, signed = url.path.removeprefix(f"/repos/{REPOSITORY}"), self.headers["Authorization"]
        if path.startswith(f"/{REPOSITORY}/"):
            self.git(url)
        elif found := re.fullmatch(r"/blob/(\d+)", path):  # the file store refuses a second credential
            self.reply(400) if signed else self.reply(200, zipped(self.artifacts()[int(found[1])]))
        elif signed != f"Bearer {TOKEN}":
            self.reply(401)
        elif not path:
            self.reply(200, {"id": REPOSITORY_ID, "default_branch": "main"})
        elif self.server.refusal:
            self.reply(self.server.refusal, headers=[("Retry-After", "0")] * (self.server.refusal >= 500))
        elif path == "/actions/artifacts":
            self.listing({name: value for name, [value] in parse_qs(url.query).items()})
        elif found := re.fullmatch(r"/actions/runs/(\d+)", path):
            self.reply(200, (self.server.folder / "runs" / found[1] / "run.json").read_bytes())
        elif found := re.fullmatch(r"/actions/artifacts/(\d+)/zip", path):
            self.reply(302, headers=[("Location", f"{self.server.url}/blob/{found[1]}")])
        else:
            self.reply(404)

    do_POST = do_GET

    def listing(self, query):
        """As on GitHub, it does not say which event started an artifact's run."""
        listed = []
        for number, each in self.artifacts().items():
            run = json.loads((each.parents[1] / "run.json").read_text())
            del run["event"]
            at = datetime.fromtimestamp(each.stat().st_mtime, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
            expired = (each.parents[1] / "expired").exists()
            if each.name == query.get("name", each.name):
                listed.append({"id": number, "created_at": at, "expired": expired, "workflow_run": run})
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        self.reply(200, {"total_count": len(listed), "artifacts": listed[size * (page - 1) : size * page]})

    def git(self, url):
        signed = [each.split()[-1] for each in self.headers.get_all("Authorization", [])]
        if signed != [LOGIN]:
            self.reply(400 if signed[1:] else 401, headers=[("WWW-Authenticate", 'Basic realm="GitHub"')])
            return
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.folder / "git"),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        asked = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = subprocess.run(["git", "http-backend"], input=asked, env=env, capture_output=True).stdout
        head, _, body = answer.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.reply(int(headers.pop("Status", "200")[:3]), body, headers.items())


def zipped(folder):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in folder.rglob("*"):
            archive.write(file, file.relative_to(folder))
    return data.getvalue()


@contextmanager
def serving(folder):
    """Set `refusal` to the status with which it answers every question about Actions."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.refusal, server.url = folder, None, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


if __name__ == "__main__":
    with serving(Path(sys.argv[1])) as github:
        where = [f"--env=GITHUB_API_URL={github.url}", f"--env=GITHUB_REPOSITORY={REPOSITORY}"]
        sys.exit(subprocess.run([*sys.argv[2:], *where]).returncode)
