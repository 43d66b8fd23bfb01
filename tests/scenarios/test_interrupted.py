"""Real guests of the example come down when their run is stopped or killed."""

import json
import shutil
import signal

import pytest

from tests.scenarios.ladder import SUITE
from tests.support.processes import eventually


@pytest.mark.full
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_guest_keeps_its_state_or_routes(project, number):
    state = project.base / "state"  # outside the trials, as a real product's is
    state.mkdir()
    shutil.copytree(SUITE, project.path, dirs_exist_ok=True)
    common = {
        "fixtures": "../fixtures/site",
        "env": {"TMPDIR": str(state)},
        "run": "paddock run test sh -c 'touch $TMPDIR/held-$DYNOBOX_NONCE; sleep 300'",
    }
    web = {"start": "paddock up", "stop": "paddock down", "portFrom": "paddock port web"}
    scenarios = [
        {"name": "held", **common},
        {"name": "held with a service", "services": {"web": web}, **common},
    ]
    project.write({"sandbox/daemon/held.dyno.yaml": json.dumps({"scenarios": scenarios})})
    process = project.start("run", "--tier", "daemon", "--scenario", "held*", "--jobs", 2)
    eventually(lambda: len(list(state.glob("held-*"))) == 2)
    assert len(list(state.glob("paddock-*/routes.json"))) == 2
    process.send_signal(number)
    result = project.finish(process)
    if number == signal.SIGKILL:
        assert project.run("clean").stdout.count("paddock down") == 3
    else:
        assert [job["status"] for job in result.records] == 2 * ["interrupted"]
    assert [*state.glob("paddock-*"), *project.scratch.iterdir()] == []
