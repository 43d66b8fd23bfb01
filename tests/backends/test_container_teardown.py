"""Teardown of a stopped or killed run, with real Docker and Podman."""

import json
import signal

import pytest

from tests.backends.shared_engine import left, sole_cleaner
from tests.support.processes import eventually

pytestmark = pytest.mark.full


def held(project, engine, backend, **keys):
    suite = {"backends": {engine.name: {"image": engine.tiny_image}}, "tiers": {"t": {"backends": [backend]}}}
    scenario = {"name": "a", "run": "touch held; sleep 300", **keys}
    project.write({"dynobox.yaml": json.dumps(suite), "a.dyno.yaml": json.dumps({"scenarios": [scenario]})})
    process = project.start("run", env=engine.env)
    eventually(lambda: list(project.scratch.glob("*/*/work/held")) or process.poll() is not None)
    assert process.poll() is None, project.finish(process).output
    return process


def test_teardown_runs_inside_the_container_and_clean_never_runs_it_outside(project, engine):
    outside = project.base / "outside"
    outside.touch()
    teardown = [f"! rm {outside} && echo it ran inside; exit 3"]
    with sole_cleaner():
        process = held(project, engine, engine.name, teardown=teardown)
        process.send_signal(signal.SIGINT)
        assert project.finish(process).job("a")["warnings"][0].splitlines()[1] == "it ran inside"
        process = held(project, engine, engine.name, teardown=teardown)
        process.kill()
        project.finish(process)
        cleaned = project.run("clean", env=engine.env)
    assert (cleaned.code, outside.exists()) == (1, True)
    assert f"only inside its {engine.name} trial. This is left to you:\n  {teardown[0]}" in cleaned.stderr
    assert (left(engine, project), list(project.scratch.iterdir())) == (([], []), [])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_container_that_set_up_started_is_removed(project, engine, number):
    (variable,) = engine.env
    name = f"sandbox-{number}"
    curl = f'curl -fsS --unix-socket "${{{variable}#unix://}}" -H Content-Type:application/json'
    body = json.dumps({"Image": engine.tiny_image, "Cmd": ["sleep", "300"], "StopSignal": "SIGKILL"})
    setup = [
        f"{curl} -d '{body}' 'http://engine/containers/create?name={name}'",
        f"{curl} -X POST http://engine/containers/{name}/start",
    ]
    teardown = [f"{curl} -X DELETE 'http://engine/containers/{name}?force=1'"]
    with sole_cleaner():
        process = held(project, engine, "host", passEnv=[variable], setup=setup, teardown=teardown)
        assert engine.client().containers.get(name).status == "running"
        process.send_signal(number)
        project.finish(process)
        if number == signal.SIGKILL:
            assert project.run("clean", env=engine.env).code == 0
    assert not engine.client().api.containers(all=True, filters={"name": name})
