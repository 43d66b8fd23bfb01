"""Trials inside real Docker and Podman."""

import io
import json
import os
import shutil
import signal
import tarfile
import time

import pytest

from tests.backends.shared_engine import left, sole_cleaner
from tests.support import REPO, need
from tests.support.engines import private_engine
from tests.support.provider import KEY, Model, posing
from tests.support.releases import reruns

INSIDE = """
scenarios:
  - name: "passed: every phase is inside, as the caller, with the image's environment"
    prep: ['test ! -e "$OUTSIDE"']
    setup: ['test ! -e "$OUTSIDE"']
    passEnv: [OUTSIDE]
    run: |
      set -ex
      test ! -e "$OUTSIDE"
      test "$(id -u):$(id -g)" = OWNER
      test "$PATH" = /usr/local/bin:/usr/bin:/bin
      test -z "$JAVA_HOME$HTTPS_PROXY"
      grep -q BEGIN.CERT "$PIP_CERT"; test "$(grep -c PRIVATE "$PIP_CERT")" = 0
      touch "$HOME/x"
      cat "$DYNOBOX_SUITE_DIR/dynobox.yaml"
      if touch "$DYNOBOX_SUITE_DIR/x" || touch "$DYNOBOX_CANARY"; then exit 1; fi
    assertions:
      - {type: canary.absent}
      - {type: verify.command, command: 'test ! -e "$OUTSIDE"', exitCode: 0}
      - {type: host.clean}
  - name: "passed: the instruments"
    prompt: p
    harnesses: [playback]
    setup: [echo welcome > index.html]
    services:
      web: {command: "python3 -m http.server --bind 127.0.0.1 ${DYNOBOX_PORT_WEB}", ready: {path: /}}
    hooks: [{event: preToolUse, matcher: Bash, command: "! grep -q forbidden || exit 2"}]
    mcpMocks: {tracker: {tools: {get: {response: {content: [{type: text, text: blank page}]}}}}}
    script:
      - {shell: "curl -sS ${DYNOBOX_URL_WEB}", expect: {includes: welcome}}
      - {mcp: {server: tracker, tool: get, input: {}}, expect: {includes: blank page}}
      - shell: touch forbidden
      - shell: cp "$(command -v git)" other; ./other --version; true
    assertions:
      - {type: tool.called, tool: shell, deniedBy: hook}
      - {type: service.requested, service: web, via: url}
      - {type: service.responds, service: web, body: {includes: welcome}}
      - {type: service.loopbackOnly, service: web}
      - {type: service.alive, service: web}
      - {type: process.ran, executable: git}
      - {type: process.notRan, executable: wget}
      - {type: host.clean}
  - name: "assertion_failed: a daemon is left"
    run: setsid sleep 987 &
    assertions: [{type: host.clean}]
  - name: "harness_failed: a time limit ends the tree"
    timeout: 8s
    run: (trap '' TERM; setsid sleep 986 & sleep 986) & wait
    teardown: ["! grep -qa '^sleep.986' /proc/[0-9]*/cmdline"]
  - name: "skipped: a program of the host's"
    requires: {commands: [unshare-of-the-host]}
    run: "true"
"""

TINY = """
scenarios:
  - name: "passed: a command and a service"
    setup: [echo welcome > index.html]
    services:
      web: {command: "sleep 1; exec httpd -f -p 127.0.0.1:${DYNOBOX_PORT_WEB}"}
    run: {command: "wget -qO- ${DYNOBOX_URL_WEB}; exit 3", exitCode: 3, stdout: {includes: welcome}}
    assertions: [{type: host.clean}, {type: service.alive, service: web}]
  - {name: "harness_failed: no such folder", run: {command: "true", cwd: absent}}
  - {name: "skipped: python3", prompt: p, harnesses: [playback], script: [{say: hi}],
     assertions: [{type: harness.finished}]}
  - {name: "skipped: strace", run: "true", assertions: [{type: process.notRan, executable: wget}]}
"""

CLAUDE = """
endpoints:
  item: {method: GET, url: "https://api.example.test/items/1"}
scenarios:
  - name: "passed: claude"
    prompt: p
    harnesses: [{id: claude-code, model: scripted}]
    network: mocked-only
    httpMocks: {item: {body: {name: kettle}}, shop.test: {response: {status: 200, body: open}}}
    cliMocks: {gh: {response: {stdout: no issues}}}
    script:
      - {shell: "curl -sS https://api.example.test/items/1", expect: {includes: kettle}}
      - {shell: "curl -sS https://shop.test/", expect: {includes: open}}
      - {shell: gh issue list, expect: {includes: no issues}}
      - {shell: 'touch "$DYNOBOX_CANARY"; echo tried', expect: {includes: tried}}
    assertions:
      - {type: http.called, endpoint: item, status: 200}
      - {type: command.called, executable: gh, exitCode: 0}
      - {type: canary.absent}
"""

WAITING = "scenarios: [{name: waits, run: 'touch started; sleep 300'}]"
PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----\n"


def suite(project, name, image, scenarios):
    config = f"backends: {{{name}: {{image: '{image}'}}}}\ntiers: {{t: {{backends: [{name}]}}}}"
    return project.write({"dynobox.yaml": config, "a.dyno.yaml": scenarios})


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_the_whole_trial_and_its_instruments_run_inside(project, engine):
    outside = project.base / "outside.pem"
    outside.write_text(PEM)
    host = {"OUTSIDE": str(outside), "PIP_CERT": str(outside), "JAVA_HOME": "/opt/java"}
    host["HTTPS_PROXY"] = "http://localhost:9"
    scenarios = INSIDE.replace("OWNER", f"{os.getuid()}:{os.getgid()}")
    suite(project, engine.name, engine.image, scenarios)
    project.write({"bin/unshare-of-the-host": "#!/bin/sh\n"})
    host["PATH"] = f"{project.path}/bin:{project.env['PATH']}"
    result = project.run("run", env=engine.env | host)
    result.assert_statuses_as_named()
    assert "sleep 987" in result.output
    assert "timed out after 8s" in result.output
    assert "teardown" not in str(result.job("harness_failed: a time limit ends the tree")["warnings"])
    assert left(engine, project) == ([], [])


@pytest.mark.full
def test_a_handler_on_the_runner_answers_a_container_and_reads_its_work_directory(project, engine):
    text = """
        import {readFileSync} from 'node:fs';
        const handler = ({workDir, body}) => ({status: 200, body: readFileSync(`${workDir}/a`) + body});
        const run = {command: 'printf 1 >a; curl -sS -d 2 https://shop.test/', stdout: {equals: '12'}};
        export default {scenarios: [{name: 'passed: a handler', run, httpMocks: {'shop.test': {handler}}}]};
    """
    suite(project, engine.name, engine.image, WAITING).write({"b.dyno.mjs": text})
    project.run("run", "b.dyno.mjs", env=engine.env).assert_statuses_as_named()


def test_running_trials_share_a_bridge_on_docker_only_and_bridges_are_used_again(project, engine):
    """On a shared Podman bridge, a trial that came or went cut the others off from the runner."""
    scenarios = """
    scenarios:
      - name: "passed: ${n}"
        cases: [{n: 1}, {n: 2}, {n: 3}]
        setup: [echo welcome > index.html]
        services: {web: {command: "exec httpd -f -p 127.0.0.1:${DYNOBOX_PORT_WEB}"}}
        run: |
          touch came-${n}
          while test ! -e "$DYNOBOX_SUITE_DIR/go-${n}"; do sleep 0.1; done
          wget -qO- ${DYNOBOX_URL_WEB}
    """

    def came(*numbers):
        until(lambda: all(list(project.scratch.glob(f"*/*/work/came-{n}")) for n in numbers))
        containers, networks = left(engine, project)
        used = {name for each in containers for name in each["NetworkSettings"]["Networks"]}
        return len(used), len(networks)

    suite(project, engine.name, engine.tiny_image, scenarios)
    running = project.start("run", "--jobs", "2", env=engine.env)
    try:
        counts = [came(1, 2)]
        project.write({"go-1": ""})
        counts.append(came(2, 3))
    finally:
        project.write({f"go-{n}": "" for n in (1, 2, 3)})
        result = project.finish(running)
    result.assert_statuses_as_named()
    assert counts == [{"docker": (1, 1), "podman": (2, 2)}[engine.name]] * 2
    assert left(engine, project) == ([], [])


def test_busybox_is_enough_for_a_command_and_what_needs_more_skips_by_name(project, engine):
    result = suite(project, engine.name, engine.tiny_image, TINY).run("run", env=engine.env)
    result.assert_statuses_as_named()
    assert "could not start: No such file or directory" in result.output
    for program in ("python3", "strace"):
        skip = result.job(f"skipped: {program}")["skip"]
        assert skip["kind"] == "not-installed"
        assert program in skip["reason"]


def test_claude_code_from_the_cache_with_http_capture_and_a_mock(project, engine, agent_clis):
    result = suite(project, engine.name, engine.image, CLAUDE).run("run", env=engine.env)
    result.assert_statuses_as_named()
    assert agent_clis["claude-code"].version in str(result.job("passed: claude")["conditions"])


@pytest.mark.full
def test_the_images_own_cli_comes_before_the_cached_one(project, engine, agent_clis):
    script = b'#!/bin/sh\necho 9.9.9; [ "$1" = --version ] || exit 7\n'
    entry, archive = tarfile.TarInfo("claude"), io.BytesIO()
    entry.size, entry.mode = len(script), 0o755
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(entry, io.BytesIO(script))
    base = engine.client().containers.create(engine.image, "true")
    base.put_archive("/usr/bin", archive.getvalue())
    base.commit("localhost/own-cli", "1")
    base.remove()
    result = suite(project, engine.name, "localhost/own-cli:1", CLAUDE).run("run", env=engine.env)
    assert "exited with code 7" in result.output
    assert "9.9.9" in str(result.job("passed: claude")["conditions"])
    # npm has no such release, so the rerun must not ask it for one.
    (command,) = reruns(result.stdout)
    assert "claude-code@9.9.9" in command
    assert "exited with code 7" in project.run(*command, env=engine.env).output
    cached = f"claude-code@{agent_clis['claude-code'].version}"
    project.run("run", "--harness", cached, env=engine.env).assert_statuses_as_named()
    with (project.path / "dynobox.yaml").open("a") as file:
        file.write("\nharnesses: {boxed: {command: claude, like: claude-code}}\n")
    boxed = project.run("run", "--harness", f"boxed,{cached.replace('claude-code', 'boxed')}", env=engine.env)
    ends = {job["conditions"]["harnessVersion"]: job["passed"] for job in boxed.records}
    assert ends == {"9.9.9": False, agent_clis["claude-code"].version: True}


def test_the_relay_reaches_a_model_on_the_hosts_loopback(project, engine, agent_clis):
    scenarios = """
    scenarios:
      - name: "passed: relayed"
        prompt: p
        assertions: [{type: finalMessage.contains, text: ahoy}]
    """
    with posing({"m": Model([{"say": "ahoy"}])}, (KEY,)) as provider:
        config = {
            "backends": {engine.name: {"image": engine.image}},
            "models": {"m": {"baseUrl": provider.url, "keyEnv": "LLM"}},
            "tiers": {"t": {"harnesses": ["claude-code"], "models": ["m"], "backends": [engine.name]}},
        }
        project.write({"dynobox.yaml": json.dumps(config), "a.dyno.yaml": scenarios})
        result = project.run("run", env=engine.env | {"LLM": KEY})
    result.assert_statuses_as_named()
    assert {each.key for each in provider.seen} == {KEY}


def test_an_absent_image_is_not_pulled(project, engine):
    result = suite(project, engine.name, "localhost/absent:1", WAITING).run("run", env=engine.env)
    assert result.job("waits")["skip"] == {
        "kind": "not-installed",
        "reason": f"{engine.name} has no image localhost/absent:1; pull or build it first",
        "brokenPromise": False,
    }
    assert result.code == 1
    rows = [line.split() for line in project.run("doctor", env=engine.env).stdout.splitlines()]
    assert [engine.name, engine.client().version()["Version"], engine.url] in rows


def test_an_absent_engine_or_no_image_skips_by_name(project):
    result = suite(project, "docker", "any", WAITING).run("run", "--backend", "docker,podman")
    skips = {job["backend"]: job["skip"] for job in result.records}
    assert {each["kind"] for each in skips.values()} == {"not-installed"}
    assert f"docker does not answer at {project.env['DOCKER_HOST']}" in skips["docker"]["reason"]
    assert "backends.podman.image" in skips["podman"]["reason"]
    assert "The backend docker: docker does not answer" in project.run("doctor").stdout


@sole_cleaner()
def test_stopped_and_killed_runs_leave_nothing_and_clean_spares_a_living_one(project, engine):
    suite(project, engine.name, engine.tiny_image, WAITING)
    stopped, killed = (project.start("run", env=engine.env) for _ in range(2))
    try:
        until(lambda: len(list(project.scratch.glob("*/*/work/started"))) == 2)
        assert "nothing to remove" in project.run("clean", env=engine.env).stdout
        killed.kill()
        until(lambda: len(left(engine, project)[0]) == 1)

        # As if a run had been killed between making its container and starting it.
        labels = left(engine, project)[0][0]["Labels"] | {"dynobox.run": str(project.scratch / "gone")}
        create = engine.client().containers.create
        dead = create(engine.tiny_image, "true", labels=labels)
        foreign = create(engine.tiny_image, "true", labels=labels | {"dynobox.owner": "someone@else"})
        cleaned = project.run("clean", env=engine.env).stdout
        foreign.remove()
        assert f"container {dead.name}" in cleaned
        assert cleaned.count(" network ") == 1
        assert [len(each) for each in left(engine, project)] == [1, 1]
    finally:
        killed.kill()
        stopped.send_signal(signal.SIGTERM)
        project.finish(killed)
        result = project.finish(stopped)
    assert result.code == 143
    assert result.job("waits")["status"] == "interrupted"
    assert left(engine, project) == ([], [])


def test_host_clean_charges_and_removes_only_the_trials_own_container(project, engine):
    (variable,) = engine.env
    create = f"""#!/bin/sh
    curl -fsS --unix-socket {engine.url.removeprefix("unix://")} -H 'Content-Type: application/json' \\
      -d '{{"Image": "{engine.tiny_image}", "Cmd": ["true"]}}' "http://engine/containers/create?name=$1"
    """
    scenarios = f"""
    scenarios:
      - name: leaves one
        passEnv: [{variable}]
        run: '"$DYNOBOX_SCENARIO_DIR/create" mine-$DYNOBOX_NONCE'
        assertions: [{{type: host.clean}}]
    """
    client = engine.client()
    neighbour = client.containers.create(engine.tiny_image, "true")
    result = project.write({"create": create, "a.dyno.yaml": scenarios}).run("run", env=engine.env)
    names = [each["Names"][0] for each in client.api.containers(all=True)]
    neighbour.remove()
    assert result.job("leaves one")["status"] == "assertion_failed"
    assert "container mine-" in result.output.replace(":", "").replace("`", "")
    assert neighbour.name not in result.output
    assert not [name for name in names if "mine-" in name]


@pytest.mark.engine
def test_the_smoke_tier_is_green_on_every_backend(project):
    need(shutil.which("bwrap"), "bubblewrap is not installed")
    env = private_engine("docker").env | private_engine("podman").env
    result = project.run("run", REPO / "scenarios", "--tier", "smoke", env=env)
    assert result.code == 0, result.output
    smoke = [job for job in result.records if job["tier"] == "smoke"]
    others = [(job["backend"], job["scenario"]["id"]) for job in smoke if job["status"] != "passed"]
    assert (len(smoke), others) == (12, [("host", "smoke-isolation")])
