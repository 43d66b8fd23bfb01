"""The action's inputs, and the flags that they become."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from dynobox.plan.limits import MAX_SHARDS
from dynobox.records.errors import UsageError
from dynobox.records.plan import SCRIPTED

_PREFIX, _SAVED = "DYNOBOX_INPUT_", "inputs.json"
_LISTS = {
    "tiers": "--tier",
    "scenarios": "--scenario",
    "tags": "--tag",
    "harnesses": "--harness",
    "models": "--model",
}
_PLANNING = ("scenarios", "tags", "harnesses", "models", "iterations")
AUTO = "auto"
_GATING = ("baseline", "rebaseline", "history", "save-run")
_RUNNING = ("jobs", "keep", "deadline")
_SWITCHES = ("rebaseline", "history", "save-run", "fail-fast")  # false unless given
# An input that a command would pass over is refused: its author expects it to have an effect.
_UNUSED = {
    "": ("shards", "shard"),
    "plan": ("shard", "fail-fast", *_GATING, *_RUNNING),
    "run": ("shards", "changed", *_GATING),
    "gate": ("path", "shards", "shard", "changed", "fail-fast", *_PLANNING, *_RUNNING),
}


class Inputs:
    """The action's inputs. GitHub gives them all as text, and an absent one as empty text."""

    def __init__(self, env: Mapping[str, str]) -> None:
        """Only the first step is given them. It saves them in the work folder for the others."""
        saved = Path(env.get("DYNOBOX_WORK", ""), _SAVED)
        self._env = json.loads(saved.read_bytes()) if env.get("DYNOBOX_WORK") and saved.exists() else env

    def save(self, work: Path) -> None:
        given = {name: value for name, value in self._env.items() if name.startswith(_PREFIX)}
        (work / _SAVED).write_text(json.dumps(given), encoding="utf-8")

    def text(self, name: str) -> str:
        return self._env.get(_PREFIX + name.upper().replace("-", "_"), "").strip()

    def items(self, name: str) -> list[str]:
        return [item.strip() for item in re.split(r"[,\n]", self.text(name)) if item.strip()]

    def flag(self, name: str, default: str = "true") -> bool:
        value = self.text(name).lower() or default
        if value not in ("true", "false"):
            raise UsageError(f"the input `{name}` must be true or false, not {self.text(name)!r}")
        return value == "true"

    @property
    def command(self) -> str:
        return self.text("command")

    @property
    def checks(self) -> bool:
        return self.flag("check", "false")

    @property
    def auto_baseline(self) -> bool:
        return self.text("baseline") == AUTO

    @property
    def rebaseline(self) -> bool:
        return self.flag("rebaseline", "false")

    @property
    def shard(self) -> int | None:
        if self.command != "run":
            return None
        text = self.text("shard")
        if not re.fullmatch("[0-9]{1,3}", text) or not 1 <= int(text) <= MAX_SHARDS:
            raise UsageError(f"`command: run` needs the input `shard`, from the plan's matrix, not {text!r}")
        return int(text)

    def check(self) -> None:
        if self.command not in _UNUSED:
            raise UsageError(f"the input `command` must be plan, run, gate or empty, not {self.command!r}")
        where = f"with `command: {self.command}`" if self.command else "without `command`"
        for name in _UNUSED[self.command]:
            if self.flag(name, "false") if name in _SWITCHES else self.text(name):
                raise UsageError(f"the input `{name}` has no effect {where}")
        for name in ("install", "upload", "comment", *_SWITCHES):
            self.flag(name)
        if self.rebaseline and not self.auto_baseline:
            raise UsageError("the input `rebaseline` has no effect without `baseline: auto`")
        if (self.auto_baseline or self.flag("history", "false")) and not self.flag("upload"):
            raise UsageError(
                "`baseline: auto` and `history` are kept in artifacts, so `upload` cannot be false"
            )
        if self.checks and set(self.items("models")) - {SCRIPTED}:
            raise UsageError("the input `models` has no effect with `check: true`, whose model is scripted")
        if self.flag("comment", "false") and self.command in ("plan", "run"):
            raise UsageError(f"the input `comment` has no effect {where}: give it to the gate")
        if self.command and self.command != "gate" and not self.flag("upload"):
            raise UsageError(
                f"`upload` cannot be false {where}: the jobs meet through artifacts. Where uploads do not "
                "work, as on GitHub Enterprise Server, leave out `command` and do everything in one job"
            )

    def values(self, *names: str) -> list[str]:
        return [f"--{name}={self.text(name)}" for name in names if self.text(name)]

    def switches(self, *names: str) -> list[str]:
        return [f"--{name}" for name in names if self.flag(name, "false")]

    def filters(self) -> list[str]:
        lists = [f"{flag}={item}" for name, flag in _LISTS.items() for item in self.items(name)]
        return lists + self.values("iterations")

    def baseline(self) -> list[str]:
        return [] if self.auto_baseline else self.values("baseline")

    def paths(self) -> list[str]:
        """One a line, since a file's name may have a comma."""
        return [line.strip() for line in self.text("path").split("\n") if line.strip()]

    def path(self) -> list[str]:
        return ["--", *self.paths()] if self.paths() else []


def plan_arguments(inputs: Inputs, out: Path) -> list[str]:
    check = ["--check"] if inputs.checks else []
    values = inputs.values("shards", "name")
    return [*inputs.filters(), *values, *check, "--widen", f"--out={out}", *inputs.path()]


def run_arguments(inputs: Inputs, out: Path) -> list[str]:
    install = ["--install"] if inputs.flag("install") else []
    values = [
        *inputs.values(*_RUNNING, "name"),
        *inputs.baseline(),
        *inputs.switches("fail-fast", "save-run"),
    ]
    return [*inputs.filters(), *values, *install, f"--out={out}", *inputs.path()]
