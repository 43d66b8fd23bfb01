import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from markdown_it import MarkdownIt

from dynobox.report.summary.comment import LIMIT, fit, post_comment

BOT = {"login": "github-actions[bot]", "type": "Bot"}
PERSON = {"login": "ada", "type": "User"}


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        hub = self.server
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        hub.seen.append((self.command, self.headers["Authorization"]))
        fault = hub.faults[self.command].pop(0) if hub.faults.get(self.command) else None
        status, headers, body = fault or self.serve(hub, sent)
        if fault and status == 502:  # a gateway's error: the request itself got through
            self.serve(hub, sent)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = do_PATCH = answer

    def serve(self, hub, sent):
        url = urlsplit(self.path)
        match self.command, url.path.split("/")[1:]:
            case "GET", ["user"]:
                return (403 if hub.user is BOT else 200), {}, hub.user
            case "GET", ["repos", "o", "r", "issues", "5", "comments"]:
                end = int(parse_qs(url.query)["page"][0]) * 100
                link = {"Link": f'<{hub.next}>; rel="next"'} if end < len(hub.comments) else {}
                return 200, link, hub.comments[end - 100 : end]
            case "POST", ["repos", "o", "r", "issues", "5", "comments"]:
                hub.comments.append({"id": len(hub.comments), "user": hub.user, **sent})
                return 201, {}, {}
            case "PATCH", ["repos", "o", "r", "issues", "comments", number]:
                hub.comments[int(number)].update(sent)
                return 200, {}, {}
        return 404, {}, {}

    def log_message(self, *args):
        pass


def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as made:
        made.url = made.next = f"http://127.0.0.1:{made.server_port}"
        made.seen, made.comments, made.faults, made.waits, made.user = [], [], {}, [], BOT
        threading.Thread(target=made.serve_forever, args=(0.01,)).start()
        yield made
        made.shutdown()


github = pytest.fixture(server, name="github")
other = pytest.fixture(server, name="other")


@pytest.fixture
def post(github, tmp_path, monkeypatch):
    (tmp_path / "event").write_text('{"pull_request": {"number": 5}}')
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(
        "dynobox.report.github.time", SimpleNamespace(sleep=github.waits.append, time=lambda: 1000)
    )
    env = {
        "GITHUB_API_URL": github.url,
        "GITHUB_REPOSITORY": "o/r",
        "GITHUB_EVENT_PATH": str(tmp_path / "event"),
        "DYNOBOX_INPUT_TOKEN": "made-up",
    }
    return lambda text, marker="t1", **more: post_comment(text, marker=marker, env=env | more)


def texts(github):
    return [each["body"].split("\n")[-1] for each in github.comments]


@pytest.mark.parametrize("user", [BOT, {"login": "machine", "type": "User"}])
def test_one_comment_for_each_marker_is_kept_past_pages_and_copies(github, other, post, user):
    github.user, github.next = user, other.url
    copy = "<!-- dynobox:t1 -->\ncopied"
    github.comments += [{"id": n, "user": PERSON, "body": copy if n == 3 else "hi"} for n in range(230)]
    assert [post("red"), post("live", "t10"), post("green")] == [None] * 3
    assert texts(github)[230:] == ["green", "live"] and github.comments[3]["body"] == copy
    assert {token for _, token in github.seen} == {"Bearer made-up"}
    assert not other.seen


def test_faults_are_retried_without_posting_twice(github, post):
    reset = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1009"}
    github.faults = {"GET": [(403, reset, {})], "POST": [(429, {"Retry-After": "7"}, {}), (502, {}, {})]}
    assert post("once") is None
    assert texts(github) == ["once"] and github.waits == [9, 7, 8]


def test_a_redirect_is_not_followed(github, other, post):
    github.faults = {"POST": [(307, {"Location": other.url}, {})]}
    assert "307" in post("text")
    assert not other.seen


@pytest.mark.parametrize(
    ("faults", "why"),
    [
        ({"POST": [(403, {}, {})]}, "pull-requests: write"),
        ({"GET": [(500, {}, {})] * 4}, "500"),
        ({"GET": [(429, {"Retry-After": "3600"}, {})]}, "rate limit"),
        ({"GET": [(200, {}, "a login page")]}, "could not be read"),
    ],
)
def test_a_refusal_is_only_a_notice(github, post, faults, why):
    github.faults = faults
    assert why in post("text")
    assert not github.comments


def test_nothing_is_sent_without_a_pull_request_or_a_token(github, post, tmp_path):
    assert "token" in post("text", DYNOBOX_INPUT_TOKEN="")
    (tmp_path / "event").write_text('{"issue": {"number": 5}}')
    assert "not for a pull request" in post("text")
    assert "cannot be read" in post("text", GITHUB_EVENT_PATH=str(tmp_path))
    assert not github.seen


@pytest.mark.parametrize("fence", ["````", "~~~"])
def test_a_long_comment_is_cut_with_its_fence_closed(github, post, fence):
    assert post(f"<details>\n\n{fence}text\n" + "```\n🙂 <details>\n" * 9000 + f"{fence}\n</details>") is None
    body = github.comments[0]["body"]
    assert LIMIT - 100 < len(body.encode("utf-16-le")) // 2 <= LIMIT
    html = MarkdownIt().render(body)
    assert html.endswith("summary.</p>\n") and html.count("<details>") == html.count("</details>") == 1
    assert fit("x" * LIMIT) == "x" * LIMIT
