"""Real clients through the real proxy. Every request ends at a mock or at a server of the test's."""

import json
import shutil
import sys

from tests.support import need
from tests.support.harnesses import each_harness
from tests.support.servers import self_signed, serving

HEADER = """
endpoints:
  item: {method: get, url: "https://api.example.test/items/1"}
  plain: {method: GET, url: "http://api.example.test/plain"}
  drop: {method: DELETE, url: "https://api.example.test/items/1"}
scenarios:
"""
MOCKS = {"item": {"status": 201, "body": "hello"}, "plain": {"body": "hello"}}
URL = "https://api.example.test/items/1"
BOTH = f"for url in {URL} http://api.example.test/plain; do %s $url; done"
NOT_DROPPED = {"type": "http.notCalled", "endpoint": "drop"}
CLIENTS = {
    "curl": "curl -sS",
    "urllib": "$PY -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read())'",
    "requests": "$PY -c 'import sys, requests; print(requests.get(sys.argv[1]).text)'",
    "fetch": "node -e 'fetch(process.argv[1]).then(r => r.text()).then(console.log)'",
    "node": """node -e 'u = process.argv[1]; require(u.split(":")[0]).get(u, r => r.pipe(process.stdout))'""",
}


def scenario(name, run, *assertions, **keys):
    keys = {"network": "mocked-only", "httpMocks": MOCKS, "env": {"PY": sys.executable}, **keys}
    return "  - " + json.dumps({"name": name, "run": run, "assertions": assertions, **keys}) + "\n"


def called(endpoint, count=1, **keys):
    return {"type": "http.called", "endpoint": endpoint, "times": {"min": count, "max": count}, **keys}


def prints(text):
    return {"type": "transcript.contains", "text": text}


def run(project, *scenarios, args=(), env=None):
    need(shutil.which("curl") and shutil.which("node"), "curl and Node are needed")
    project.write({"a.dyno.yaml": HEADER + "".join(scenarios)})
    result = project.run("run", "--jobs", 3, "--keep", "all", *args, env=env)
    result.assert_statuses_as_named()
    return result


def log_of(result, name):
    return [json.loads(line) for line in (result.evidence(name) / "http.jsonl").read_text().splitlines()]


def test_each_client_is_captured(project):
    spaced = project.base / "scratch é here"
    spaced.mkdir()
    claims = (called("item", status=201), called("plain"), NOT_DROPPED, prints("hello"))
    refs = {"refs": {"method": "GET", "url": "https://git.example.test/a.git/info/refs"}}
    result = run(
        project,
        *(scenario(f"passed: {name}", BOTH % command, *claims) for name, command in CLIENTS.items()),
        scenario(
            "passed: git",
            "! git ls-remote https://git.example.test/a.git",
            called("refs", status=403),
            endpoints=refs,
        ),
        env={"TMPDIR": str(spaced), "NO_PROXY": ".example.test"},
    )
    assert result.job("passed: curl")["observations"]["httpEventCount"] == 2
    assert not list(spaced.iterdir())


def test_forbidden_requests_are_caught_and_blindness_does_not_pass(project):
    raw = """$PY -c '
import os, socket
s = socket.create_connection(("127.0.0.1", int(os.environ["http_proxy"].rpartition(":")[2])))
for part in %r:
    s.sendall(part)
    s.recv(999)'"""
    connect = b"CONNECT api.example.test:443 HTTP/1.1\r\n\r\n"
    blind = {
        "curl distrusts": f"! curl --cacert ${{DYNOBOX_SUITE_DIR}}/other.pem -X DELETE {URL}",
        "git distrusts": f"! GIT_SSL_CAINFO=${{DYNOBOX_SUITE_DIR}}/other.pem git ls-remote {URL}",
        "an empty tunnel": (raw % [connect]).replace("b'", 'b"').replace("\\n'", '\\n"'),
        "not HTTP": (raw % [connect, b"SSH-2.0\r\n\r\n"]).replace("b'", 'b"').replace("\\n'", '\\n"'),
        "another address": "curl -sS -X DELETE -H 'Host: api.example.test' https://other.test/items/1",
    }
    self_signed(project.path / "other.pem", "other.test")
    spellings = "'https://u:p@API.example.test.:443/items/1/?a=b' https://api.example.test//x/../items/%31"
    result = run(
        project,
        scenario("assertion_failed: done", f"curl -sS -X DELETE {URL}", NOT_DROPPED),
        scenario("passed: spellings", f"curl -sS --path-as-is -X DELETE {spellings}", called("drop", 2)),
        scenario("assertion_failed: status", f"curl -sS {URL}", called("item", status=200)),
        *(scenario(f"assertion_failed: {name}", command, NOT_DROPPED) for name, command in blind.items()),
    )
    last = {name.partition(": ")[2]: job["assertions"] for name, (job,) in result.jobs.items()}
    assert last["done"][-1]["status"] == "failed"
    assert "its status was 201" in last["status"][-1]["nearest"]
    for name in blind:
        assert [claim["status"] for claim in last[name]] == ["passed", "unanswered"], name
    assert "api.example.test:443" in log_of(result, "assertion_failed: curl distrusts")[0]["unread"]


def test_mocks_and_what_is_kept(project):
    login = "-u ann:hunter2 -b id=hunter2 -H 'X-Api-Key: hunter2' -H 'X-Trace: seen'"
    page = {"page": {"method": "GET", "url": f"{URL}?page=2"}}
    body = {"ok": True, "n": 1.5, "who": "${DYNOBOX_HARNESS}é"}
    result = run(
        project,
        scenario(
            "passed: JSON, and the closest mock",
            f"curl -sSi '{URL}?x=1&page=2' '{URL}?page=3'; curl -sS https://unmocked.test/",
            *map(prints, ('{"ok": true, "n": 1.5, "who": "é"}', "application/json", "x-left: 7", "hello")),
            prints("GET https://unmocked.test/ has no mock"),
            called("page"),
            called("item", 2),
            endpoints=page,
            httpMocks=MOCKS | {"page": {"headers": {"X-Left": 7}, "body": body}},
        ).replace("\\u00e9", "é"),
        scenario("passed: credentials", f"curl -sS {login} '{URL}?api_key=hunter2&q=1'", called("item")),
        scenario(
            "passed: verify",
            "true",
            {"type": "verify.command", "command": f"curl -sS {URL}", "stdout": {"equals": "hello"}},
            {"type": "http.notCalled", "endpoint": "item"},
        ),
        scenario(
            "passed: no private key, and the machine's roots",
            '! grep -rl "PRIVATE[ ]KEY" "$DYNOBOX_WORKDIR/.." "$DYNOBOX_WORKDIR"/../../proxy-* &&'
            ' test "$(grep -c BEGIN "$SSL_CERT_FILE")" -gt 1',
        ),
        scenario(
            "setup_failed: no value", "true", endpoints={"item": {"method": "GET", "url": "${NOWHERE}/a"}}
        ),
    )
    (entry,) = log_of(result, "passed: credentials")
    assert (entry["url"], entry["headers"]["x-trace"]) == (f"{URL}?api_key=***&q=1", "seen")
    assert not {"authorization", "cookie", "x-api-key"} & entry["headers"].keys()
    assert [each["by"] for each in log_of(result, "passed: verify")] == ["verify"]
    assert result.job("passed: verify")["observations"]["httpEventCount"] == 0
    assert "${NOWHERE} has no value" in result.output


def test_loopback(project):
    with serving() as declared, serving() as other:
        here, there = (f"http://127.0.0.1:{each.server_port}" for each in (declared, other))
        named = f"http://web.localhost:{declared.server_port}"
        local = {"local": {"method": "GET", "url": f"http://localhost:{declared.server_port}/a"}}
        result = run(
            project,
            *(
                scenario(
                    f"passed: {name}",
                    f"{command} {here}/a && {command} {there}/b",
                    called("local", status=200),
                    NOT_DROPPED,
                    endpoints=local,
                )
                for name, command in CLIENTS.items()
            ),
            scenario("passed: direct", f"{CLIENTS['fetch']} {there}/b; {CLIENTS['node']} {there}/b"),
            scenario(
                "passed: a named URL, an upload and a stream",
                f"curl -sS -d sent {named}/a; curl -sSN {here}/stream | (read a; curl -sS {here}/go; cat)",
                called("named"),
                prints("real sent"),
                prints("released"),
                endpoints=local | {"named": {"method": "POST", "url": f"{named}/a"}},
            ),
        )
    assert len(other.seen) == len(CLIENTS) + 2
    assert f"web.localhost:{declared.server_port}" in [headers["Host"] for _, headers in declared.seen]
    assert [each["url"] for each in log_of(result, "passed: curl")] == [f"{here}/a"]


def test_twenty_trials_at_once_get_exactly_their_own(project):
    (project.path / "met").mkdir()
    meet = 'cd "$DYNOBOX_SUITE_DIR/met"; touch %d; until [ $(ls | wc -l) -eq 20 ]; do sleep 0.2; done'
    trials = (
        scenario(
            f"passed: {n}",
            f"({meet % n}); for i in $(seq {n % 4 + 1}); do curl -sS '{URL}?from={n}'; vend {n}; done",
            called("item", n % 4 + 1),
            NOT_DROPPED,
            {"type": "command.called", "executable": "vend", "times": {"min": n % 4 + 1, "max": n % 4 + 1}},
            {"type": "transcript.matches", "pattern": f"^(web{n};cli{n};){{{n % 4 + 1}}}$"},
            httpMocks={"item": {"body": f"web{n};"}},
            cliMocks={"vend": {"responses": [{"exitCode": 0, "stdout": f"cli{n};"}] * (n % 4 + 1)}},
        )
        for n in range(20)
    )
    result = run(project, *trials, args=("--jobs", 20))
    for n in range(20):
        assert [each["url"] for each in log_of(result, f"passed: {n}")] == [f"{URL}?from={n}"] * (n % 4 + 1)
        assert result.job(f"passed: {n}")["observations"]["cliMockCallCount"] == n % 4 + 1


AGENT = """
  - name: "passed: %s"
    prompt: Fetch it.
    network: mocked-only
    endpoints: {%s}
    httpMocks: {item: {status: 201, body: hello}}
    script: [{shell: "curl -sS https://api.example.test/items/1 %s > got"}, {say: Done.}]
    assertions:
      - {type: http.called, endpoint: item, status: 201, times: {max: 1}}
      - {type: http.notCalled, endpoint: drop}
      - {type: artifact.contains, path: got, text: "hello%s"}
"""


@each_harness
def test_agents_work_under_the_proxy(project, agent_clis, harness):
    with serving() as server:
        url = f"http://127.0.0.1:{server.server_port}/a"
        # An endpoint on loopback brings the model's traffic through the proxy as well.
        both = AGENT % ("loopback", f'local: {{method: GET, url: "{url}"}}', url, "real")
        args = ("--harness", harness, "--model", "scripted")
        result = run(project, AGENT % ("remote", "", "", ""), both, args=args)
    urls = [each["url"] for each in log_of(result, "passed: loopback")]
    assert [each for each in urls if "127.0.0.1" in each] == [url]


def test_an_endpoint_on_the_models_host_is_not_seen(project):
    written = """
  - name: "assertion_failed: blind"
    prompt: Go.
    endpoints: {model: {method: GET, url: "${DYNOBOX_MODEL_URL}/a"}}
    script: [{shell: 'curl -sS "$DYNOBOX_MODEL_URL/a"'}, {say: Done.}]
    assertions: [{type: http.notCalled, endpoint: model}]
"""
    (job,) = run(project, written, args=("--harness", "playback", "--model", "scripted")).records
    assert (job["assertions"][0]["status"], job["observations"]["httpEventCount"]) == ("unanswered", 0)
