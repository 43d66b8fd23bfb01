"""The manual's extensions, run from outside the package; and extensions that are broken."""

import json
import os
import re
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

from dynobox.engine.extensions import load_suite
from tests.docs.pages import PAGES, blocks

ACME = """#!/usr/bin/env python3
import json, os, subprocess, sys, urllib.request
if "--version" in sys.argv:
    sys.exit(print("1.2.3"))
def emit(kind, **fields):
    print(json.dumps({"type": kind, **fields}), flush=True)
messages = [{"role": "user", "content": sys.stdin.read()}]
tools = [{"type": "function", "function": {"name": "run", "parameters": {"type": "object"}}}]
while True:
    body = json.dumps({"model": "m", "messages": messages, "tools": tools}).encode()
    with urllib.request.urlopen(os.environ["ACME_URL"] + "/chat/completions", body) as answer:
        messages.append(message := json.load(answer)["choices"][0]["message"])
    if not message.get("tool_calls"):
        emit("say", text=message["content"])
        sys.exit(emit("end"))
    for call in message["tool_calls"]:
        given = json.loads(call["function"]["arguments"])
        emit("call", id=call["id"], name="run", input=given)
        code, output = subprocess.getstatusoutput(given["cmd"])
        emit("result", id=call["id"], output=output, code=code)
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})
"""
ON_ACME = """
harnesses: [acme]
scenarios:
  - name: "${status}: ${most}"
    cases: [{status: passed, most: 2}, {status: assertion_failed, most: 1}]
    prompt: Go.
    script: [{shell: touch made}, {shell: exit 3}, {say: Done.}]
    assertions:
      - {type: allOf, steps: [{type: tool.fewCalls, atMost: "${most}"}]}
      - {type: artifact.exists, path: made}
      - {type: command.called, executable: exit, exitCode: 3}
"""
PLAIN = "scenarios: [{name: 'passed: plain', run: 'true'}]"
PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "acme-checks"
version = "1"
"""


def example(containing):
    (page,) = (each for each in PAGES if each.name == "extending.md")
    (text,) = [each.text for each in blocks(page) if containing in each.text]
    assert set(re.findall(r"^(?:from|import) (dynobox\S*)", text, re.MULTILINE)) <= {"dynobox.api"}
    return text


def listed(project, **files):
    names = [f"./{name}.py" for name in files]
    project.write({f"{name}.py": text for name, text in files.items()})
    project.write({"dynobox.yaml": json.dumps({"extensions": names})})


def installed(project, **files):
    """As a package that pip has built and installed."""
    gathered = "".join(f"from acme_checks.{name} import *\n" for name in files)
    package = {f"acme_checks/{name}.py": text for name, text in files.items()}
    package["acme_checks/__init__.py"] = f"{gathered}__all__ = [name for name in dir() if name.isalnum()]"
    package["pyproject.toml"] = PROJECT + example("entry-points")
    project.write({f"../source/{name}": text for name, text in package.items()})
    flags = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--upgrade"]
    argv = [sys.executable, "-m", "pip", "install", *flags, "--target", "site", "./source"]
    subprocess.run(argv, cwd=project.base, env=project.env, check=True, capture_output=True)
    project.env["PYTHONPATH"] = str(project.base / "site")


each_way = pytest.mark.parametrize("extend", [listed, installed])


@pytest.mark.quick
@each_way
def test_the_manuals_assertion_and_harness_run(project, extend):
    extend(project, checks=example("class FewCalls"), agent=example("class Acme"))
    project.write({"../bin/acme": ACME, "a.dyno.yaml": ON_ACME})
    project.env["PATH"] += f"{os.pathsep}{project.base / 'bin'}"
    result = project.run("run")
    result.assert_statuses_as_named()
    harness = result.job("passed: 2")["harness"]
    assert (result.code, len(result.records), harness["id"]) == (1, 2, "acme")
    assert "at most 1 tool call" in result.stdout
    assert not list(project.path.rglob("__pycache__"))


@each_way
def test_other_code_is_another_plan_and_the_gate_loads_none(project, extend):
    extend(project, checks=example("class FewCalls"))
    project.write({"a.dyno.yaml": PLAIN})
    assert project.run("plan", "--out", "../plan.json").code == 0
    assert project.run("run", "--plan", "../plan.json", "--out", "../shard").code == 0
    extend(project, checks=example("class FewCalls").replace("calls > self", "calls >= self"))
    assert "does not match the checkout" in project.run("run", "--plan", "../plan.json").stderr
    extend(project, checks="raise SystemExit('it was loaded')")
    assert re.search(r"checks.py:1: error: .*it was loaded", project.run("validate").stdout)
    assert project.run("gate", "--plan", "../plan.json", "../shard").code == 0
    assert project.run("show", "../shard").code == 0


def test_an_entry_point_that_leads_nowhere_is_an_error_at_its_line(project):
    installed(project, checks=example("class FewCalls"))
    (project.base / "site/acme_checks").rename(project.base / "site/other")
    result = project.write({"a.dyno.yaml": PLAIN}).run("validate")
    assert result.code == 1
    assert re.search(r"entry_points.txt:2: error: .*No module named 'acme_checks'", result.stdout)


def test_schema_doctor_and_install_know_what_is_added(project):
    listed(
        project, checks=example("class FewCalls"), agent=example("class Acme"), more=example("class Marked")
    )
    schema = Draft202012Validator(json.loads(project.run("schema").stdout))
    for key, valid in (("atMost", True), ("atMots", False)):
        scenario = {"name": "a", "assertions": [{"type": "tool.fewCalls", key: 1}]}
        assert schema.is_valid({"scenarios": [scenario]}) == valid
    assert {"acme", "marked"} <= set(project.run("doctor").stdout.split())
    assert "acme has no npm package" in project.run("install", "acme").stderr


def test_an_instruments_evidence_is_redacted_kept_and_judged_again(project):
    def with_limit(size):
        command = 'head -c 9000 /dev/zero > "$HOME/$MY_TOKEN"'
        claims = [{"type": "home.small", "maxBytes": size}]
        scenario = {"name": "a", "run": command, "passEnv": ["MY_TOKEN"], "assertions": claims}
        return project.write({"a.dyno.yaml": json.dumps({"scenarios": [scenario]})})

    listed(project, home=example("class HomeSizes"))
    result = with_limit(8999).run("run", env={"MY_TOKEN": "made-up-token-1234"})
    assert "too large: REDACTED_MY_TOKEN" in result.stdout
    assert "made-up" not in (result.evidence("a") / "evidence.json").read_text()
    assert with_limit(8000).run("judge", result.folder).stdout.count("too large: REDACTED_MY_TOKEN")


def test_judge_reads_a_kept_channel_and_carries_no_pass_over_to_other_code(project):
    listed(project, home=example("class HomeSizes"))
    scenario = "scenarios: [{name: a, run: 'true', assertions: [{type: home.small, maxBytes: %d}]}]"
    kept = project.write({"a.dyno.yaml": scenario % 1}).run("run")
    unkept = project.write({"a.dyno.yaml": scenario % 99999}).run("run")
    assert (kept.code, unkept.code) == (1, 0)
    assert [project.run("judge", each.folder).code for each in (kept, unkept)] == [0, 0]
    listed(project, home=example("class HomeSizes").replace("size > self", "size < self"))
    assert "evidence is not here" in project.run("judge", unkept.folder).stdout


def test_the_manuals_backend_and_reporter(project):
    listed(project, more=example("class Marked"))
    project.write({"a.dyno.yaml": "scenarios: [{name: a, run: 'test -e ~/.marked'}]"})
    for backend, verdict in (("marked", "passed"), ("host", "failed")):
        result = project.run("run", "--backend", backend)
        assert (result.folder / "badge.txt").read_text() == f"agents: {verdict}\n"


def test_prove_and_audit_use_todays_extension(project):
    project.write({"size": "9000"}).git("init", "-q")
    project.git("add", ".")
    project.git("commit", "-qm", "first")
    listed(project, home=example("class HomeSizes"))
    step = {"shell": 'head -c $(cat "$DYNOBOX_SUITE_DIR/size") /dev/zero > ~/big; touch made'}
    claims = [{"type": "home.small", "maxBytes": 8000}, {"type": "artifact.exists", "path": "made"}]
    scenario = {"name": "a", "prompt": "Go.", "script": [step], "assertions": claims}
    file = {"harnesses": ["playback"], "scenarios": [scenario]}
    project.write({"size": "10", "a.dyno.yaml": json.dumps(file)})
    assert "\nPROVEN  1 cell fixed" in project.run("prove", "--base", "HEAD").stdout
    assert project.run("audit").code == 0


@pytest.mark.parametrize("fault", ["1 / 0", "raise SystemExit(0)"])
@pytest.mark.parametrize(
    ("after", "status"),
    [
        ("def describe(self):", None),
        ("def check(self, evidence):", "assertion_failed"),
        ("def collect(self, phase):", "harness_failed"),
        ("def open(self, dirs):", "harness_failed"),
        ("def end(self, outcome):", "passed"),
    ],
)
def test_a_fault_while_it_runs_is_red_and_has_its_line(project, after, status, fault):
    files = {"home": example("class HomeSizes"), "more": example("class Marked")}
    (name,) = [name for name, text in files.items() if after in text]
    line = files[name].partition(after)[0].count("\n") + 2
    listed(project, **{**files, name: files[name].replace(after, f"{after}\n        {fault}")})
    scenario = "scenarios: [{name: a, run: 'true', assertions: [{type: home.small, maxBytes: 99999}]}]"
    result = project.write({"a.dyno.yaml": scenario}).run("run", "--backend", "marked")
    assert result.code == 1
    assert f"{name}.py:{line}: the extension raised" in result.output
    if status:
        assert result.job("a")["status"] == status
        assert (result.folder / "junit.xml").exists()


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("tuple(files)", "files", "must be a tuple, not a generator"),
        ("str(each.relative_to(home))", "each", "cannot be kept"),
        ("size: int", "size: list", "cannot be kept"),
        ('passed("none is too large")', "passed(0)", "must return passed(TEXT)"),
        ('passed("none is too large")', "True", "must return passed(TEXT)"),
        ('return f"no file', 'f"no file', "a.dyno.yaml:1: SmallHome.describe() must return text"),
        ("{Need(HOME_FILES)}", "{HOME_FILES}", "a.dyno.yaml:1: SmallHome.needs() must return"),
        ("yield Recording", "return Recording", "perhaps on what"),
    ],
)
def test_a_slip_is_red_on_a_trial_that_would_pass(project, right, wrong, said):
    listed(project, home=example("class HomeSizes").replace(right, wrong))
    scenario = "scenarios: [{name: a, run: 'true', assertions: [{type: home.small, maxBytes: 99999}]}]"
    result = project.write({"a.dyno.yaml": scenario}).run("run")
    assert result.code == 1
    assert all(part in " ".join(result.output.split()) for part in said.split(": "))
    assert (result.folder / "report.html").exists()


@pytest.mark.parametrize("part", ["Reporter", "HostBackend"])
def test_a_late_fault_is_redacted_and_costs_no_report(project, part):
    raising = "    def end(self, *_): raise ValueError(os.environ['HOOK'])\n    close = end\n"
    listed(project, late=f"import os\n{HEAD}class Part({part}):\n    id = 'late'\n{raising}")
    project.write({"a.dyno.yaml": PLAIN, "dynobox.yaml": "{extensions: late.py, secrets: [HOOK]}"})
    result = project.run("run", env={"HOOK": "made-up-address"})
    assert (result.code, result.gate["verdict"]) == (1, "passed")
    assert "late.py:7: the extension raised ValueError('REDACTED_HOOK')" in result.stderr


def test_record_reads_the_tools_of_an_added_harness(project):
    search = example("class Acme").replace('"shell", action="shell"', '"search_files", action="search"')
    listed(project, agent=search.replace('{"command": "cmd"}', '{"pattern": "cmd"}'))
    scenario = "{name: a, prompt: Go., script: [{search: pwd, expect: {includes: nowhere}}]}"
    project.write({"../bin/acme": ACME, "a.dyno.yaml": f"{{harnesses: [acme], scenarios: [{scenario}]}}"})
    project.env["PATH"] += f"{os.pathsep}{project.base / 'bin'}"
    assert "- search: pwd" in project.run("record", project.run("run").folder, "a").stdout


HEAD = "from typing import Literal\nfrom dynobox.api import *\n__all__ = ['Part']\n"


def problems_of(folder, text, written="./my chécks.py"):
    (folder / "my chécks.py").write_bytes(text if isinstance(text, bytes) else text.encode())
    (folder / "dynobox.yaml").write_text(f"tiers: {{all: }}\nextensions:\n  - {written}\n", encoding="utf-8")
    (folder / "a.dyno.yaml").write_text(
        "scenarios: [{name: a, run: x, assertions: [{type: tool.fewCalls, atMost: 1}]}]"
    )
    suite, _ = load_suite(folder)
    assert bool(suite.scenarios) != bool(suite.problems)
    return [
        f"{os.path.basename(each.source.file)}:{each.source.line}: {each.message}" for each in suite.problems
    ]


def assertion(annotation, more=""):
    methods = "".join(f"    def {name}(self): ...\n" for name in ("describe", "needs", "check"))
    return f"{HEAD}class Part(Assertion):\n    type: {annotation}\n{methods}{more}"


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("x = 1\ndef f(:\n", 2, "SyntaxError"),
        ("x = 1\nimport no_such_module\n", 2, "No module named 'no_such_module'"),
        ("import json\ndef f():\n    json.loads('{')\nf()\n", 3, "JSONDecodeError"),
        ("\nraise SystemExit(0)\n", 2, "SystemExit"),
        (b"x = 1\n# caf\xe9\n", 2, "not UTF-8"),
        ("", 1, "lists no assertion"),
        (HEAD, 1, "has 'Part'"),
        (
            f"{HEAD}class Part(Assertion):\n    type: Literal['a']\n",
            4,
            "must define check and describe and needs",
        ),
        (assertion("str"), 4, "must name its type"),
        (assertion("Literal['tool.called']"), 4, "has the type 'tool.called', which is taken"),
        (assertion("Literal['run.junit']"), 4, "starts with 'run.'"),
        (assertion("Literal['a']", "    size: 'Unknown'\n"), 4, "Unknown"),
        (f"{HEAD}class Part(BaseHarness):\n    id = 'a'\n    launch = print\n", 4, "must have a `reader`"),
        (f"{HEAD}class Part(BaseHarness):\n    launch = reader = print\n", 4, "must have an `executable`"),
        (
            f"{HEAD}class Part(BaseHarness):\n    launch = print\n    keys = ('A')\n",
            4,
            "`keys` to be a tuple",
        ),
        (f"{HEAD}class Part(Instrument):\n    channels = (TOOLS)\n", 4, "`channels` to be a tuple"),
        (f"{HEAD}class Part(Reporter):\n    def __init__(self): ...\n", 4, "too many positional"),
        (f"{HEAD}Habits(hosts=['a'])\n", 4, "must be a tuple"),
        (f"{HEAD}class Part(BaseHarness):\n    launch = reader = executable = print\n", 4, "needs its `id`"),
        (
            f"{HEAD}class Part(BaseHarness):\n    id = 'pi'\n    launch = reader = executable = id\n",
            4,
            "is taken",
        ),
        (f"{HEAD}class Part(HostBackend):\n    id = 'docker'\n", 4, "is taken"),
        (f"{HEAD}Channel('tools', str, 'mine')\n", 4, "already a channel named 'tools'"),
    ],
)
def test_a_broken_extension_is_one_load_error_with_its_line(tmp_path, text, line, said):
    (problem,) = problems_of(tmp_path, text)
    assert problem.startswith(f"my chécks.py:{line}: ")
    assert said in problem


@pytest.mark.parametrize("written", ["./absent.py", ".", "a.dyno.yaml", "7"])
def test_what_is_no_python_file_is_refused_where_it_is_listed(tmp_path, written):
    (problem,) = problems_of(tmp_path, "", written)
    assert problem.startswith("dynobox.yaml:3: 'extensions'")


def test_a_bom_crlf_and_a_second_mention_change_nothing(tmp_path):
    text = "\ufeff" + example("class FewCalls").replace("\n", "\r\n")
    assert problems_of(tmp_path, text, "./my chécks.py\n  - my chécks.py") == []
