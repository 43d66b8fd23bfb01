"""Which of the user's trials a mutant reaches, and what must change for each."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import BaseModel

from dynobox.analysis.mutate.breaking import Shipped
from dynobox.analysis.mutate.mutant import Edit
from dynobox.analysis.mutate.scripts import names
from dynobox.check.bundle import Bundle
from dynobox.engine.planning import Project
from dynobox.frozen import frozen
from dynobox.plan.budgets import may_ask_a_model
from dynobox.records.plan import PlannedTrial
from dynobox.suite.cell import for_cell
from dynobox.suite.named_files import checkers, named_in, places_of
from dynobox.suite.plugins import folders_of, project_folder
from dynobox.suite.skills import SKILL_FILE, all_skill_folders
from dynobox.suite.variables import expand

_WHOLE_FOLDER = re.compile(r"""\$\{?(DYNOBOX_(?:SCENARIO|SUITE)_DIR)\}?["']?(?![\w/}"'])""")


@frozen
class Change:
    """What one trial gets of one mutant."""

    edits: tuple[Edit, ...]
    rewired: bool


class Use:
    """The files that one trial is given, by their real paths."""

    def __init__(self, project: Project, trial: PlannedTrial) -> None:
        suite, cell = project.suite, trial.cell
        self.trial = trial
        self.scenario = real = for_cell(project.scenario(cell), suite.config, cell)
        harness = project.harnesses.get(cell.harness or "")
        self._harness = harness.id if harness and harness.shipping else None
        places = places_of(real, suite)
        variables = places | expand(dict(real.vars), places) | {"DYNOBOX_HARNESS": cell.harness or ""}
        here = Path(real.source.file).parent
        # Those keys give paths that are looked at below, and a label gives nothing.
        apart = dict.fromkeys(("fixtures", "skills", "plugins", "project", "path", "id", "name", "target"))
        self._text = expand("\n".join(_texts(real.model_copy(update=apart))), dict(real.vars))
        skills = all_skill_folders(here, expand(real.skills, variables))
        start = project_folder(real, variables)
        self._plugins = _real(folders_of(real, variables))
        self._skills = _real((*skills, *(each / SKILL_FILE for each in skills)))
        self._copied = _real((*(here / x for x in expand(real.fixtures, variables)), *filter(None, [start])))
        servers = (
            Path(each.source.file).parent / word
            for each in real.mcp_servers.values()
            if (line := expand(each.command or "", variables).strip())
            for word in (line, line.split()[0])
            if "/" in word and not word.startswith("$")
        )
        self._named = _real(
            (
                *named_in(self._text, real, suite),
                *checkers(real, suite),
                *(places[each] for each in _WHOLE_FOLDER.findall(self._text)),
                *(here / each for each in expand(real.path, variables)),
                *filter(os.path.isfile, servers),
            )
        )

    @property
    def folders(self) -> frozenset[Path]:
        return self._plugins | self._skills | self._copied

    @property
    def paths(self) -> frozenset[Path]:
        return self.folders | self._named

    @property
    def live(self) -> bool:
        return may_ask_a_model(self.trial, self.scenario)

    def mentions(self, shipped: Shipped) -> bool:
        mutant = shipped.mutant
        words = (
            mutant.thing.name,
            Path(mutant.source.file).name,
            *([mutant.script.name] if mutant.script else []),
        )
        return any(names(self._text, each) for each in words if each != SKILL_FILE)

    def change(self, shipped: Shipped) -> Change | None:
        mutant = shipped.mutant
        edits = [mutant.edit] if self._loads(shipped) else []
        script = mutant.script
        runs = bool(script and _within(script.resolve(), self.paths) and names(self._text, script.name))
        rewired = runs and mutant.rewire(self.scenario) is not self.scenario
        if runs and mutant.script_edit and not rewired:
            edits.append(mutant.script_edit)
        return Change(tuple(edits), rewired) if edits or rewired else None

    def _loads(self, shipped: Shipped) -> bool:
        file, real = shipped.mutant.edit.file, self.scenario
        if _within(file, self._named | self._skills):
            return True
        if not _within(file, self.folders):
            return False
        own = [each for each in shipped.bundles if self._harness in (None, each.harness.id)]
        if any(map(self._installs, own)):
            return True
        if not own and self._harness in shipped.readers:
            return False
        # A scenario may bring a file into play by its own means, which are not followed here.
        plugged = _within(file, self._plugins) and any(map(self._installs, shipped.bundles))
        by_hand = _within(file, self._copied) and bool(real.args or real.wrap)
        return by_hand or ((plugged or _within(file, self._copied)) and self.mentions(shipped))

    def _installs(self, bundle: Bundle) -> bool:
        if self.scenario.run:
            return False
        if not bundle.plugin:
            return "project" in bundle.install and any(
                each.is_relative_to(bundle.folder.resolve()) or bundle.folder.resolve().is_relative_to(each)
                for each in self._copied
            )
        chosen = self.scenario.plugin_names
        if bundle.folder.resolve() in self._plugins and not (chosen and bundle.entry):
            return True
        wanted = not chosen or not {bundle.plugin.name, bundle.entry}.isdisjoint(chosen)
        return wanted and _within(bundle.folder.resolve(), self._plugins)


def _real(paths: Iterable[Path | str]) -> frozenset[Path]:
    return frozenset(Path(os.path.realpath(each)) for each in paths)


def _within(file: Path, folders: frozenset[Path]) -> bool:
    return not folders.isdisjoint((file, *file.parents))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, BaseModel | dict):
        for _, each in value.items() if isinstance(value, dict) else value:
            yield from _texts(each)
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _texts(each)
