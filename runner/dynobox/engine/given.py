"""Digests of what each cell is given, by which `judge` and `--resume` tell that a result is out of date."""

import functools
import glob
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dynobox.engine.handler_code import handlers_of, without_claims
from dynobox.plan.build import digest
from dynobox.records.plan import Cell
from dynobox.records.protocols import Harness
from dynobox.records.regexes import Regex
from dynobox.suite.cell import for_cell
from dynobox.suite.fingerprint import definitions, digest_of, files_in
from dynobox.suite.keys.cli_mocks import Handler
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.keys.script import all_steps
from dynobox.suite.load import Suite
from dynobox.suite.named_files import checkers, named_in, places_of
from dynobox.suite.plugin_files import beyond_git, is_dependency, plugin_digest
from dynobox.suite.plugins import folders_of, project_folder
from dynobox.suite.skills import all_skill_folders
from dynobox.suite.variables import expand
from dynobox.suite.withheld import Withheld
from dynobox.text import first_few, texts_in

# Every other key counts, so that a new one cannot be forgotten.
_LABELS = {"id", "name", "target", "tags", "harnesses", "lock", "skip", "cases", "inputs"}
_IN_THE_TASK = {"prompt", "script", "prep", "setup", "env"}
_IN_PART = {"assertions", "requires", "run", "vars"}
_UNREAD = {"say", "expect", "agent"}  # keys of a step whose own text names no file that is given
INSTALLED = Regex(r"(^|/)(node_modules|\.?venv)/")
TIMEOUT = "timeout"
_FILE = "the file "
_BUILD = "the built file "
_CHECKER = "the verify command's file "
RUN_AGAIN = "the evidence command's file "  # `judge` runs that command anew, if it has the evidence
_HANDLERS = "the code of a mock's handler"
_ABSENT = "absent"


class Given:
    def __init__(self, suite: Suite, harnesses: Mapping[str, Harness]) -> None:
        self._suite, self._harnesses = suite, harnesses
        self._definitions = set(definitions(suite))
        self._content = functools.cache(self._read)
        self._plugin = functools.cache(lambda folder: plugin_digest(folder, Withheld(suite)))
        self._build = functools.cache(self._built)
        self._code = functools.cache(self._code_in)

    def to(self, scenario: Scenario, cell: Cell) -> dict[str, str]:
        """By key or file. The same in every checkout, wherever it lies."""
        config, root = self._suite.config, str(self._suite.root)
        real = for_cell(scenario, config, cell)
        model, backend = config.models.get(cell.model or ""), config.backends.get(cell.backend)
        parts = plain(real, without=_LABELS | _IN_THE_TASK | _IN_PART) | {
            "requires.env": real.requires.env,
            "run.junit": real.run and real.run.junit,
            "model": model and plain(model, without={"price", "key_env"}),
            "harness": plain(config.harnesses.get(cell.harness or "")),
            "image": backend and backend.image,
        }
        steps = [] if cell.live else [plain(step, _UNREAD) for step in all_steps(real.script)]
        steps += [step.agent.prompt for step in all_steps(real.script) if step.agent and not cell.live]
        commands = (real.run and real.run.command, real.prep, real.setup, steps)
        text = "\n".join(texts_in([parts, commands, real.env, real.vars]))
        # Each is in the trial's environment, but most are there only to be put into the scenario's text.
        named = set(re.findall(r"\w+", text)) if real.vars else set()
        parts["vars"] = sorted(pair for pair in real.vars.items() if pair[0].isupper() or pair[0] in named)

        folder = os.path.dirname(real.source.file)
        places = places_of(real, self._suite)
        variables = places | expand(dict(real.vars), places) | {"DYNOBOX_HARNESS": cell.harness or ""}

        def paths(key: str) -> list[str]:
            written = (os.path.join(folder, each) for each in expand(getattr(real, key), variables))
            return [os.path.normpath(each) for each in written]

        skills = all_skill_folders(Path(folder), expand(real.skills, variables))
        parts["fixtures"] = list(map(self._content, paths("fixtures")))
        parts["skills"] = [self._content(str(each)) for each in skills]
        parts[_HANDLERS] = sorted({self._code(each.source.file) for each in handlers_of(real)})
        plugins = list(folders_of(real, variables))
        parts["plugins"] = list(map(self._plugin, plugins))
        if project := project_folder(real, variables):
            parts["project"] = self._plugin(project)
        for plugin in plugins:
            parts |= self._build(plugin.resolve(), cell.harness or "")
        own = [each for each in paths("path") if Path(each).is_relative_to(root)]
        parts["path"] = [os.path.relpath(each, root) if each in own else each for each in paths("path")]
        programs = (each for place in own for each in self._programs(place))
        for file in (*programs, *named_in(f"{text}\n{real.opening}", real, self._suite)):
            if _has_content(file):
                parts[_FILE + os.path.relpath(file, root)] = self._content(file)
        for prefix, kind in ((_CHECKER, "verify.command"), (RUN_AGAIN, "verify.evidence")):
            for file in checkers(real, self._suite, kind):
                content = self._content(file) if _has_content(file) else _ABSENT
                parts[prefix + os.path.relpath(file, root)] = content
        return {key: digest(value) for key, value in parts.items() if value}

    def _built(self, plugin: Path, harness: str) -> dict[str, str]:
        """What the harness installs of a plugin although git ignores it, but for its dependencies."""
        loader = self._harnesses[harness].plugin_loader if harness in self._harnesses else None
        places = beyond_git(plugin, loader.brought(plugin)) if loader else {}
        files = (str(plugin / place) for place in places if not is_dependency(place))
        return {_BUILD + os.path.relpath(each, self._suite.root): self._content(each) for each in files}

    def _code_in(self, file: str) -> str:
        modules = digest_of(self._suite.imports.get(file, ()), self._suite.root)
        return digest(without_claims(file, self._suite), modules)

    def _programs(self, folder: str) -> list[str]:
        """Those of the project's own: what is installed differs from machine to machine."""
        if INSTALLED.search(os.path.relpath(folder, self._suite.root)):
            return []
        return [each for each in glob.glob(f"{glob.escape(folder)}/*") if os.access(each, os.X_OK)]

    def _read(self, path: str) -> str:
        """A fixture may hold the scenario's own file, whose claims are free to change."""
        files = (file for file in files_in(path) if file == path or file not in self._definitions)
        return digest_of((file for file in files if os.path.isfile(file)), self._suite.root)


def differences(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """A file that was not there before is the run's own work, and verify commands may come and go."""
    checking = (_CHECKER, RUN_AGAIN)
    keys = {*before, *(key for key in now if not key.startswith((_FILE, _BUILD, *checking)))}
    keys -= {
        key for key in keys if key.startswith(checking) and (key not in now or before[key] == digest(_ABSENT))
    }
    return sorted(key for key in keys if before.get(key) != now.get(key))


def _has_content(file: str) -> bool:
    return os.path.isfile(file) and os.path.getsize(file) > 0


def have_changed(names: list[str]) -> str:
    return f"{first_few(names, len(names))} {'has' if len(names) == 1 else 'have'} changed"


def plain(value: Any, without: set[str] | None = None) -> Any:
    """Defaults are left out, so that a key which a later release adds changes no digest."""
    if isinstance(value, BaseModel):
        return {
            field.alias or name: plain(part)
            for name, field in type(value).model_fields.items()
            if name not in (without or ())
            and (part := getattr(value, name)) != field.get_default(call_default_factory=True)
        }
    if isinstance(value, Handler):
        return True  # its place differs from checkout to checkout
    if isinstance(value, Mapping):
        return {key: plain(part) for key, part in sorted(value.items(), key=lambda pair: str(pair[0]))}
    return [plain(part) for part in value] if isinstance(value, tuple | list) else value
