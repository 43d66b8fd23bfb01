"""`changed`, on checkouts as actions/checkout makes them of a private repository."""

import json
from pathlib import Path

import pytest

from tests.action import github
from tests.action.origin import Origin
from tests.action.runs import Run


def scenario(name):
    return json.dumps({"name": name, "scenarios": [{"name": name, "run": "true", "inputs": [f"../{name}"]}]})


FILES = {
    "dynobox.yaml": "ignore: [docs/**]",
    "docs/guide.md": "",
    **{f"{name}/file": "" for name in "abc"},
    **{f"scenarios/{name}.dyno.yaml": scenario(name) for name in "abc"},
}


@pytest.fixture
def origin(server, monkeypatch):
    monkeypatch.setenv("GIT_ALTERNATE_OBJECT_DIRECTORIES", "")  # steps share this process, and one sets it
    return Origin(server.folder / "git" / github.REPOSITORY, FILES, f"{server.url}/{github.REPOSITORY}")


@pytest.fixture
def pull(origin):
    """It changes `a`. The default branch changed `b` before the event, and `c` before the merge."""
    head = origin.commit("topic", {"a/file": "new"})
    base = origin.commit("main", {"b/file": "new"})
    origin.commit("main", {"c/file": "new"})
    return origin.pull_request(head, base)


def start(server, origin, commit, payload, event="pull_request", **options):
    checkout = origin.checkout(commit, server.folder.parent / "work space", **options)
    return Run(server, checkout, 1, event, "topic", payload=payload)


def ran(job):
    assert job["verdict"] == "passed", job["log"]
    records = map(json.loads, Path(job["run-dir"], "results.ndjson").read_text().splitlines())
    return "".join(sorted(x["scenario"]["name"] for x in records if x["type"] == "job" and x["passed"]))


def contents(folder):
    """A command that only reads may still refresh the index."""
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != "index")
    return {file: file.read_bytes() for file in files}


@pytest.mark.parametrize("options", [{}, {"persist": True}, {"depth": 0}], ids=str)
@pytest.mark.parametrize("commit", ["refs/pull/1/merge", "topic"])
def test_only_what_the_pull_request_changed_runs(server, origin, pull, commit, options):
    run = start(server, origin, commit, pull, **options)
    before = contents(run.checkout)
    job = run.job(changed="auto")
    assert (ran(job), contents(run.checkout) == before) == ("a", True)
    left = b"".join([job["log"].encode(), *contents(run.store.parent).values()])
    assert (github.TOKEN.encode() in left, github.LOGIN.encode() in left) == (False, False)


@pytest.mark.parametrize("ref", ["main", "origin/main", "refs/heads/main"])
def test_a_ref_is_fetched_too(server, origin, pull, ref):
    assert ran(start(server, origin, "topic", pull).job(changed=ref)) == "a"


def test_a_merge_group_answers_for_the_entries_ahead_of_it(server, origin):
    ahead, head = origin.commit("queue", {"a/file": "new"}), origin.commit("queue", {"b/file": "new"})
    payload = {"merge_group": {"base_sha": ahead, "base_ref": "refs/heads/main", "head_sha": head}}
    assert ran(start(server, origin, "queue", payload, "merge_group").job(changed="auto")) == "ab"


@pytest.mark.parametrize(
    ("event", "commit", "ref", "why"),
    [
        ("push", "topic", "auto", "this is push"),
        ("pull_request_target", "main", "auto", "this is pull_request_target"),
        ("pull_request", "main", "auto", "not the commit that the event names"),
        ("pull_request", "topic", "absent", "couldn't find remote ref absent"),
        ("pull_request", "topic", "--upload-pack=x", "git says"),
        ("pull_request", "topic", "HEAD", "the base itself is checked out"),
    ],
)
def test_without_a_base_everything_runs_and_it_says_why(server, origin, pull, event, commit, ref, why):
    job = start(server, origin, commit, pull, event).job(changed=ref)
    assert (ran(job), why in job["log"], "Every scenario runs" in job["summary"]) == ("abc", True, True)


def test_an_origin_that_is_not_github_does_not_get_the_token(server, origin, pull):
    run = start(server, origin, "refs/pull/1/merge", pull)
    run.env["GITHUB_SERVER_URL"] = "http://127.0.0.1:1"
    job = run.job(changed="auto")
    assert (ran(job), "could not read Username" in job["summary"]) == ("abc", True)


def test_shards_need_no_base_and_start_only_for_affected_trials(server, origin, pull, monkeypatch):
    run = start(server, origin, "refs/pull/1/merge", pull)
    plan = run.job("plan", changed="auto", shards=3)
    [entry] = json.loads(plan["matrix"])["include"]
    monkeypatch.delenv("GIT_ALTERNATE_OBJECT_DIRECTORIES")
    run.job("run", shard=entry["shard"])
    gate = run.job("gate")
    assert (plan["trials"], ran(gate), "timed" in gate) == ("1", "a", False)


def test_with_nothing_affected_no_cli_is_wanted_and_the_gate_is_green(server, origin):
    agent = {"name": "talks", "prompt": "Hi.", "script": [{"say": "Hello."}]}
    agent["assertions"] = [{"type": "finalMessage.contains", "text": "Hello"}]
    base = origin.commit(
        "main", {"scenarios/agent.dyno.yaml": json.dumps({"name": "x", "scenarios": [agent]})}
    )
    payload = origin.pull_request(origin.commit("topic", {"docs/guide.md": "new"}), base)
    run = start(server, origin, "refs/pull/1/merge", payload)
    whole = run.job(changed="auto", name="whole")
    assert (ran(whole), "key" in whole) == ("", False)
    assert (run.job("plan", changed="auto")["trials"], ran(run.job("gate"))) == ("0", "")
