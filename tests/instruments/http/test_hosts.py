"""Mocks of whole hosts, with real clients. What has no mock ends at a proxy or server of the test's."""

import re
import shutil

import pytest
from jsonschema import Draft202012Validator

from dynobox.suite.schema import json_schema
from tests.instruments.http.test_capture import log_of
from tests.instruments.http.test_upstream import STAND_IN, office  # noqa: F401
from tests.support import need

HEAD = """import {defineDyno, http, transcript, verify} from '@dynobox/sdk';
const URL = 'https://shop.test/cart';
const says = transcript.contains;
const endpoints = {add: {method: 'POST', url: URL}, drop: {method: 'DELETE', url: URL}};
const shop = (name, run, handler, more) => ({name, run, httpMocks: {'shop.test': {handler}}, ...more});
"""

ANSWERS = (
    HEAD
    + r"""
const cart = [];
let release;
const held = new Promise((resolve) => (release = resolve));
const echo = ({method, url, path, headers, body, workDir}) =>
  ({status: 201, json: {said: [method, url, path, headers.host, headers['x-who'], body].join('|'), workDir}});
export default defineDyno({endpoints, scenarios: [
  shop('passed: what a handler is given', `
      curl -sS -H 'X-Who: me' -d é '${URL}?n=1' && curl -sS http://SHOP.test:8080/a%20b/ &&
      node -e 'fetch("${URL}", {method: "PUT", body: "b"}).then(r => r.text()).then(console.log)' &&
      curl -sS ${URL} | grep -F "\\"$PWD\\""`, echo, {assertions: [
    says('POST|https://shop.test/cart?n=1|/cart|shop.test|me|é"'),
    says('GET|http://SHOP.test:8080/a%20b/|/a%20b/|SHOP.test:8080||"'),
    says('PUT|https://shop.test/cart|/cart|shop.test||b"'),
    http.called('add', {status: 201}), http.notCalled('add', {status: 500}), http.notCalled('drop'),
  ]}),
  shop('passed: calls overlap, and share variables with a mocked program',
    `curl -sS ${URL}/held & until curl -fs ${URL}/release; do :; done; wait; list`,
    async ({path}) => {
      if (path === '/cart/held') cart.push('held'), await held;
      else if (cart.length === 0) return {status: 425};
      else release();
      cart.push(path);
      return {status: 200};
    }, {
    cliMocks: {list: {handler: () => ({stdout: cart.join(' ')})}},
    assertions: [says('held /cart/release /cart/held')],
  }),
  {name: 'passed: fixed responses, and other hosts',
    run: `for host in json null text none; do curl -sS -w ' %{http_code} %{content_type}%header{x-a};' \
      https://$host.test/any; done; curl -sS -d 1 ${URL}; curl -sS ${URL}; curl -sS -d sent https://site.test/`,
    httpMocks: {
      'json.test': {response: {status: 200, headers: {'Content-Type': 'a/b'}, json: {at: new Date(0)}}},
      'null.test': {response: {status: 404, json: null}},
      'text.test': {response: {status: 200, headers: {'X-A': 'b', 'Content-Length': '1'}, body: 'hé'}},
      'none.test': {response: {status: 503}},
      'shop.test': {response: {status: 200, body: 'by host;'}},
      add: {body: 'by endpoint;'},
    },
    assertions: [
      says('{"at":"1970-01-01T00:00:00.000Z"} 200 application/json;'),
      says(';null 404 application/json;hé 200 b; 503 ;'),
      says('by endpoint;by host;real sent'),
    ]},
  ...Object.entries({open: 'from the office', 'mocked-only': 'mocked'}).map(([network, text]) =>
    shop(`passed: verify, ${network}`,
      `true || curl --noproxy '*' https://${network === 'open' ? 'other' : 'shop'}.test/a`,
      () => ({status: 200, body: 'mocked'}), {network, assertions: [
      verify.command('curl -sS --noproxy "" http://shop.test/', {stdout: {equals: text}}),
    ]})),
  shop('passed: no final answer',
    `curl -m 60 http://shop.test/; a=$?; curl -m 60 -d 1 ${URL}; test $a = 52 -a $? != 28`,
    () => ({status: 103}), {assertions: [http.notCalled('add', {status: 103})]}),
  shop('passed: an answer that nobody waited for',
    `curl -d 1 ${URL} & until curl -fs ${URL}/asked; do :; done; kill $!; wait; curl -sS ${URL}/gone`,
    async ({path}) => {
      console.error('asked for', path);
      if (path === '/cart') cart.push(path), await held;
      if (path === '/cart/gone') release();
      return {status: cart.length ? 200 : 425, json: '😀'.slice(0, 1)};
    }, {assertions: [http.called('add'), http.notCalled('add', {status: 200}), says('"\\ud83d"')]}),
  shop('assertion_failed: notCalled', `curl -sS -X DELETE ${URL}`, echo,
    {assertions: [http.notCalled('drop')]}),
]});
"""
)

FAULTS = (
    HEAD
    + """const ask = `curl -sS -o /dev/null -w 'got %{http_code}' '${URL}?code=hidden'`;
export default {scenarios: [
  shop('throws', ask, ({url}) => { throw new Error(`no route to ${url}`); }),
  shop('nothing', ask, async () => {}),
  shop('both', ask, () => ({status: 200, body: '', json: 1})),
  shop('exits', ask, () => process.exit(3)),
  shop('deep', ask, () => ({status: 200, json: JSON.parse('['.repeat(990) + ']'.repeat(990))})),
  shop('afterwards', `curl -sS ${URL} >pid; while kill -0 $(cat pid); do sleep 0.1; done`, forgetful),
  {name: 'a program', run: 'gh >pid; while kill -0 $(cat pid); do sleep 0.1; done',
    cliMocks: {gh: {handler: () => ({stdout: forgetful().body})}}},
  shop('pending', `${ask} & until curl -fs ${URL}/asked; do :; done`, ({path}) =>
    path === '/cart' ? new Promise(() => (endpoints.asked = true)) : {status: endpoints.asked ? 200 : 425}),
]};
function forgetful() {
  Promise.reject(new Error('not awaited'));
  return {status: 200, body: String(process.pid)};
}
"""
)

NOT_AWAITED = "handler failed at a.dyno.mjs:20: Error: not awaited"

MISTAKES = """
endpoints: {item: {method: GET, url: "https://a.test/"}}
scenarios:
  - name: one
    run: "true"
    httpMocks:
      https://a.test: {response: {status: 200}}
      A.test: {response: {status: 200}}
      "a.test:80": {response: {status: 200}}
      127.0.0.2: {response: {status: 200}}
      app.localhost: {response: {status: 200}}
      item: {response: {status: 200}}
      b.test: {status: 200}
      c.test: {response: {body: x}}
      d.test: {response: {status: 600}}
      e.test: {response: {status: 200, body: x, json: 1}}
      f.test: {response: {status: 200, body: {a: 1}}}
      g.test: {response: {status: 200, headers: {a b: c}}}
      h.test: {response: {status: 200, jsn: 1}}
      i.test: {handler: answer}
      j.test: {response: {status: 200}, status: 201}
      k.test: {response: }
"""


def needs_clients():
    need(shutil.which("curl") and shutil.which("node"), "curl and Node are needed")


def test_a_mock_answers_every_request_to_its_host(project, office):  # noqa: F811
    needs_clients()
    project.write({"a.dyno.mjs": ANSWERS})
    result = project.run("run", "--jobs", 3, "--keep", "all", env={"NO_PROXY": "json.test,.none.test"})
    result.assert_statuses_as_named()
    assert sorted(path for path, _ in office.seen) == ["http://shop.test/", "site.test:443"]
    log = log_of(result, "passed: what a handler is given")
    assert [(each["handling"], each["status"]) for each in log] == [("mocked", 201)] * 4
    warned = {name: job["warnings"] for name, (job,) in result.jobs.items() if job["warnings"]}
    (real,), (missed,) = warned.pop("passed: verify, open"), warned.pop("passed: verify, mocked-only")
    assert "went to the real shop.test" in real
    assert "may have missed the mock of shop.test" in missed
    assert not warned
    (printed,) = result.folder.glob("evidence/*/handlers.log")
    assert printed.read_text().endswith("asked for /cart/gone\n")


@pytest.mark.parametrize(
    "causes",
    [
        {
            "throws": "a.dyno.mjs:8: Error: no route to https://shop.test/cart",
            "afterwards": NOT_AWAITED,
        },
        pytest.param(
            {
                "nothing": "returned no object",
                "both": "'body' or 'json', not both",
                "exits": "exit code 3",
                "deep": "nested too deeply",
                "pending": "had not answered when the command ended",
                "a program": NOT_AWAITED,
            },
            marks=pytest.mark.full,
        ),
    ],
)
def test_a_handlers_fault_fails_its_trial(project, causes):
    needs_clients()
    chosen = [word for name in causes for word in ("--scenario", name)]
    result = project.write({"a.dyno.mjs": FAULTS}).run("run", "--jobs", 3, *chosen)
    for name, why in causes.items():
        job = result.job(name)
        assert job["status"] == "harness_failed", result.output
        (said,) = job["diagnostics"]
        assert why in said
        if why != NOT_AWAITED:
            assert "shop.test has no answer to GET https://shop.test/cart," in said
            assert "hidden" not in said
            assert [each["status"] for each in log_of(result, name) if "?" in each["url"]] == [500]


def test_each_mistake_has_its_line(project):
    result = project.write({"a.dyno.yaml": MISTAKES}).run("validate")
    wanted = [
        *["is not a host name"] * 3,
        *["is loopback"] * 2,
        "is an endpoint, not a host",
        "the mock of a host needs 'response' or 'handler'",
        "needs the key 'status'",
        "at most 599",
        "not both",
        "give a mapping or list as 'json'",
        "not the name of a header",
        "did you mean 'json'",
        "must be a function",
        "belongs inside the response",
        "exactly one of 'response' and 'handler'",
    ]
    for line, text in enumerate(wanted, 6):
        (said,) = (each for each in result.output.splitlines() if f"a.dyno.yaml:{line}:" in each)
        assert text in said


@pytest.mark.parametrize(
    ("mock", "valid"),
    [
        ({"response": {"status": 200, "json": {"a": [1]}}}, True),
        ({"status": 201, "body": {"a": 1}}, True),
        ({"response": {"json": 1}}, False),
        ({"response": {"status": 200, "data": 1}}, False),
    ],
)
def test_the_schema_has_both_forms(mock, valid):
    file = {"scenarios": [{"name": "a", "run": "true", "httpMocks": {"a.test": mock}}]}
    assert Draft202012Validator(json_schema("scenario")).is_valid(file) is valid


@pytest.mark.full
def test_yaml_keeps_the_types_in_json_and_fills_variables(project):
    needs_clients()
    text = """
        scenarios:
          - name: "passed: an agent"
            prompt: Ask.
            harnesses: [playback]
            vars: {WHO: me}
            httpMocks:
              shop.test: {response: {status: 200, json: {a: [1, 1.5, true, "true", null], by: "${WHO}"}}}
            script:
              - shell: curl -sS https://shop.test/
                expect: {includes: '[1,1.5,true,"true",null],"by":"me"'}
    """
    project.write({"a.dyno.yaml": text}).run("run").assert_statuses_as_named()


@pytest.mark.full
def test_judge_notices_a_change_to_a_handler_but_not_to_a_claim_or_the_checkouts_place(project):
    needs_clients()
    text = HEAD + (
        "import {code} from './api.mjs';\n"
        "export default {endpoints, scenarios: [\n"
        "  shop('one', `curl -sS -d 1 ${URL}`, () => ({status: code, body: 'yes'}), {assertions: [\n"
        "    http.called('add'),\n"
        "  ]}),\n"
        "  shop('two', `curl -sS ${URL}`, () => ({status: 200, body: 'ok'}), {assertions: [says('ok')]}),\n"
        "]};\n"
    )
    files = {"a.dyno.mjs": text, "api.mjs": "export const code = 201;"}
    run = project.write(files).run("run", "--keep", "all")
    assert run.code == 0, run.output
    project.path = project.path.rename(project.base / "elsewhere")

    def judged(name, old, new):
        return project.write(files | {name: files[name].replace(old, new)}).run("judge", run.folder)

    assert judged("a.dyno.mjs", "('add'),", "('add', {status: 201}),\nsays('yes'),").code == 0
    beside_a_claim = ("a.dyno.mjs", "body: 'ok'", "body: 'no'")
    for edit in (("a.dyno.mjs", "'yes'", "'no'"), beside_a_claim, ("api.mjs", "201", "202")):
        assert "the code of a mock's handler has changed" in judged(*edit).output


@pytest.mark.full
def test_a_fault_ends_the_conversation_and_a_detour_is_told(project):
    needs_clients()
    text = (
        HEAD
        + """
        const round = `node -e 'const server = net.createServer((link) => link.end());
          server.listen(0, "127.0.0.1", () => net.connect({
            host: "shop.test", port: server.address().port, autoSelectFamily: false,
            lookup: (host, options, found) => found(null, "127.0.0.1", 4),
          }).resume().on("close", () => server.close()))'`;
        export default {scenarios: [
          shop('passed: round', round, () => ({status: 200})),
          shop('harness_failed: talk', undefined, () => 1, {
            prompt: 'Ask.', harnesses: ['playback'], user: {replies: ['Go on.']}, assertions: [says('Done')],
            script: [{shell: `curl -sS ${URL}`}, {say: 'And now?'}, {say: 'Done.'}],
          }),
        ]};
    """
    )
    result = project.write({"a.dyno.mjs": text}).run("run")
    result.assert_statuses_as_named()
    assert "went round the proxy to shop.test" in str(result.job("passed: round")["warnings"])
    assert "its handler failed" in result.job("harness_failed: talk")["diagnostics"][0]
    assert "reply 1 was never sent: a mock had no answer" in result.output


@pytest.mark.full
def test_a_live_trial_may_mock_a_provider_but_not_its_own_gateway(project, office):  # noqa: F811
    text = """
        harnesses: [{id: claude-code, model: haiku}]
        scenarios:
          - name: "passed: a provider"
            prompt: Go.
            httpMocks: {api.openai.com: {response: {status: 200, body: mocked}}}
            assertions: [{type: finalMessage.contains, text: mocked}]
          - name: "setup_failed: the gateway"
            prompt: Go.
            env: {ANTHROPIC_BASE_URL: "https://model.test"}
            httpMocks: {model.test: {response: {status: 200}}}
            assertions: [{type: harness.finished}]
    """
    asking = re.sub(r"--cacert .*/v1", "https://api.openai.com/v1", STAND_IN)
    project.write({"a.dyno.yaml": text, "bin/claude": asking})
    path = f"{project.path}/bin:{project.env['PATH']}"
    result = project.run("run", env={"PATH": path, "ANTHROPIC_API_KEY": "not-a-real-key"})
    result.assert_statuses_as_named()
    assert "api.openai.com is mocked" in result.output
    assert "model.test cannot be mocked" in result.output
    assert not office.seen
