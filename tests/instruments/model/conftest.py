from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from dynobox.harnesses.registry import HARNESSES
from dynobox.instruments.base import Phase
from dynobox.instruments.model.instrument import ScriptedModel
from dynobox.records.evidence import Evidence
from dynobox.records.habits import Habits
from dynobox.records.protocols import Harness
from dynobox.records.script import NativeCall
from dynobox.records.wiring import Wiring
from dynobox.redaction.secrets import Secrets
from dynobox.suite.keys.script import Step
from dynobox.suite.variables import expand
from tests.support.records import cell


class ShellOnly(Harness):
    id = "toy"
    skill_dirs = (".toy/skills",)

    def express(self, action, offered):
        name = (
            "sh" if action.kind == "shell" else action.fields.get("name") if action.kind == "tool" else None
        )
        for tool in offered:
            if tool.name == name:
                given = action.fields if action.kind == "shell" else action.fields["input"]
                return NativeCall(name, given["text"] if tool.freeform else given, tool.namespace)
        return None


class Trial:
    """As much of a trial as the scripted model uses."""

    def __init__(self, root: Path, script, harness, shared, host):
        self.scenario = SimpleNamespace(
            script=tuple(Step.model_validate(step) for step in script),
            assertions=(),
            mcp_mocks={},
            mcp_servers={},
        )
        self.cell, self.wiring = cell(), Wiring()
        self.secrets = Secrets()
        self.harness = harness
        self.habits = Habits.joined(each.habits for each in HARNESSES.values())
        self.dirs = SimpleNamespace(work=root / "my work")
        self.dirs.work.mkdir(parents=True)
        self.site = SimpleNamespace(listen=lambda: host)
        self.variables = {"DYNOBOX_WORKDIR": str(self.dirs.work)}
        self.shared = shared
        self.evidence = Evidence()
        self.warnings = []
        self.warn = self.warnings.append
        self.logs = {}
        self.log_if_kept = self.logs.__setitem__
        self.model = ScriptedModel()
        self.stack = ExitStack()

    def wants(self, channel):
        return False

    def needed(self, channel):
        return []

    def expand(self, value):
        return expand(value, self.variables)

    def collect(self, phase):
        return Evidence(self.model.collect(phase))

    def end(self):
        evidence = self.collect(Phase.SNAPSHOT)
        self.collect(Phase.VERIFY)
        return evidence


@pytest.fixture
def start(tmp_path):
    things, trials = {}, []
    with ExitStack() as run:

        def shared(key, begin):
            if key not in things:
                things[key] = run.enter_context(begin())
            return things[key]

        def start(*script, host="127.0.0.1", launch=True, **methods):
            harness = ShellOnly()
            vars(harness).update(methods)
            trial = Trial(tmp_path / str(len(trials)), script, harness, shared, host)
            trials.append(trial)
            trial.wiring = run.enter_context(trial.stack).enter_context(trial.model.attach(trial))
            trial.route = trial.wiring.model
            if launch:
                trial.collect(Phase.LAUNCH)
            return trial

        yield start
