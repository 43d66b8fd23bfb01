"""Lists the files that each scenario of a suite uses."""

import functools
import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dynobox.check.holdings import holdings_in
from dynobox.check.search import PARTS
from dynobox.engine.changed.neighbours import Neighbours
from dynobox.engine.changed.trails import Trails, is_prose, is_script
from dynobox.engine.given import INSTALLED, plain
from dynobox.logs import read_linked
from dynobox.plan.build import relative_path
from dynobox.plan.cells import cells_of
from dynobox.records.changes import Input, ScenarioKey, Uses
from dynobox.records.plan import Cell, Filters, ScenarioRef
from dynobox.records.protocols import Harness
from dynobox.suite import inputs
from dynobox.suite.affected import ALL, Globs, fixed_start, parts_of
from dynobox.suite.cell import for_cell
from dynobox.suite.discover import SUITE_FILES
from dynobox.suite.keys.check import Holding, Made
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.load import Suite
from dynobox.suite.named_files import places_of
from dynobox.suite.plugins import folders_of, project_folder
from dynobox.suite.reading.scenario_file import SCRIPT_ENDING
from dynobox.suite.skills import SKILL_FILE, is_glob, skill_folders
from dynobox.suite.variables import expand
from dynobox.text import texts_in

_PLACE = r"\$\{?(DYNOBOX_(?:SCENARIO|SUITE)_DIR)\}?"
_NAMED = re.compile(rf"""(>\s*["']?)?{_PLACE}["']?((?:/(?:\\ |[^\s"'`;|&<>():,])*)?)""")
_UP_TO_THE_END = re.compile(rf"""(>\s*["']?)?{_PLACE}(/[^"'\n]* [^"'\n]*)""")  # of a name with a space
_PATH_KEYS = {"fixtures", "skills", "plugins", "project", "path", "inputs"}


class Finder:
    def __init__(
        self,
        suite: Suite,
        harnesses: Mapping[str, Harness],
        changed: Collection[str],
        added: Collection[str] = (),
    ) -> None:
        self._suite, self._harnesses, self._root = suite, harnesses, str(suite.root)
        self._declared = inputs.Inputs(suite)
        self._trails = Trails(suite.root, (*self._declared.files, *changed))
        self._neighbours = Neighbours(suite.scenarios, {os.path.join(self._root, each) for each in added})
        self._deleted = [each for each in changed if not os.path.lexists(suite.root / each.rstrip("/"))]
        self._deleted_skills = [  # or links and submodules, which may have been some
            each.removesuffix(f"/{SKILL_FILE}")
            for each in self._deleted
            if each.endswith(("/", f"/{SKILL_FILE}"))
        ]
        self._skill = functools.cache(lambda *args: tuple(dict.fromkeys(self._of_skill(*args))))
        self._held = functools.cache(lambda holding: tuple(dict.fromkeys(self._of_holding(holding))))
        self._program = functools.cache(lambda *args: tuple(dict.fromkeys(self._of_program(*args))))

    def shared(self) -> tuple[Input, ...]:
        """The suite file and its extensions, which every scenario depends on."""
        suite, found = self._suite, list[Input]()
        if suite.config_file:
            found += self._whole(suite.config_file, "is the suite file")
        for gone in (each for each in self._deleted if os.path.basename(each) in SUITE_FILES):
            if any(file.is_relative_to((suite.root / gone).parent) for file in suite.files):
                found.append(Input(glob.escape(gone), "was a suite file"))
        for name in suite.config.extensions:
            found += self._program(os.path.normpath(suite.directory / name), "is an extension")
        return tuple(dict.fromkeys(found))

    def uses(self, planned: Mapping[ScenarioKey, Iterable[Cell]]) -> Iterator[Uses]:
        """`planned` has the cells that flags have added to a tier's own."""
        suite = self._suite
        for tier in suite.config.tiers:
            of_tier = inputs.of_tier(tier, suite)
            for scenario in (each for each in suite.scenarios if suite.holds(tier, each)):
                key = tier, relative_path(scenario.source.file, suite.root), scenario.id
                always: list[str] = []
                if scenario.made:
                    found = list(self._of_launch(scenario, scenario.made))
                else:
                    ref = ScenarioRef(scenario.id, scenario.name, scenario.source, scenario.target)
                    cells = (*cells_of(suite, tier, scenario, ref, Filters()), *planned.get(key, ()))
                    found = list(self._definition(scenario))
                    for cell in {(x.harness, x.variant, x.backend, x.model): x for x in cells}.values():
                        found += self._given(for_cell(scenario, suite.config, cell), cell, always)
                found += self._listed(inputs.of_scenario(scenario, suite), "is among its inputs", always)
                found += self._listed(of_tier, "is among its tier's inputs", always)
                yield Uses(key, tuple(dict.fromkeys(found)), scenario.secrets.text(next(iter(always), "")))

    def _whole(self, path: str | Path, role: str, **holds: bool) -> Iterator[Input]:
        return self._trails.whole(os.path.normpath(path), Input(ALL, role, **holds))

    def _definition(self, scenario: Scenario) -> Iterator[Input]:
        file = scenario.source.file
        yield from self._program(file, "is its file")
        for module in self._suite.imports.get(file, ()):
            yield from self._program(module, "is imported by its file")
        scripts = dict.fromkeys(step.source.file for step in scenario.script or ())
        # One that is gone was named after the scenario, or after the id that its cases share.
        ends = (*(each.start() for each in re.finditer("-", scenario.id)), None)
        folders = dict.fromkeys(map(os.path.dirname, (file, *self._suite.imports.get(file, ()))))
        beside = (os.path.join(x, scenario.id[:end] + SCRIPT_ENDING) for x in folders for end in ends)
        gone = (each for each in beside if self._trails.known(each) and not os.path.lexists(each))
        for script in (each for each in (*scripts, *gone) if each != file):
            yield from self._whole(script, "is its script")

    def _listed(self, declared: Iterable[inputs.Declared], role: str, always: list[str]) -> Iterator[Input]:
        for each in declared:
            yield from self._pattern(each.glob, role)
            files = [os.path.join(self._root, file) for file in self._declared.matched[each.glob]]
            for link in filter(os.path.islink, files):
                yield from self._whole(link, role)
            if not files:
                always.append(f"its input {inputs.why_idle(each)}")

    def _pattern(self, pattern: str, role: str) -> Iterator[Input]:
        start = fixed_start(pattern)
        for way in filter(self._trails.within, self._trails.ways(os.path.join(self._root, *start))):
            parts = (inputs.literal(way, self._suite.root), *parts_of(pattern)[len(start) :])
            yield Input(os.path.normpath("/".join(parts)), role)

    def _given(self, real: Scenario, cell: Cell, always: list[str]) -> Iterator[Input]:
        suite, folder = self._suite, Path(real.source.file).parent
        places = places_of(real, suite)
        variables = places | expand(dict(real.vars), places) | {"DYNOBOX_HARNESS": cell.harness or ""}

        def paths(written: Sequence[str]) -> list[str]:
            return [os.path.normpath(folder / each) for each in expand(written, variables)]

        fixtures, plugins = paths(real.fixtures), list(map(str, folders_of(real, variables)))
        project = [str(each) for each in [project_folder(real, variables)] if each]
        skills = [str(x) for each in expand(real.skills, variables) for x in skill_folders(folder, each)]
        declared = (suite.config.harnesses.get(cell.harness or ""), suite.config.backends.get(cell.backend))
        words = list(texts_in([plain(real, _PATH_KEYS), plain(declared)]))
        text = "\n".join(
            expand(each, dict(real.vars) | {"DYNOBOX_HARNESS": cell.harness or ""}) for each in words
        )

        for each in fixtures:
            yield from self._whole(each, "is in its fixtures")
        for each in skills:
            yield from self._skill(each, None, False)
        for each in paths(real.skills):
            yield from self._lost_skills(each)
        for kind, folders in (("plugin", plugins), ("project", project)):
            for each in folders:
                yield from self._copied(each, kind, text)
        for each in paths(real.path):
            yield from self._programs_in(each) if self._trails.known(each) else self._built(each)
        yield from self._named(text, places)
        for command, start in self._started_in_place(real, cell):
            for file in self._trails.named_in(expand(command, dict(real.vars)), [start]):
                yield from self._program(file, "is named in it", *places.values())
        yield from self._unseen((*fixtures, *skills, *plugins, *project), always)

    def _started_in_place(self, real: Scenario, cell: Cell) -> Iterator[tuple[str, str]]:
        """The commands whose paths may start at the file that holds them, each with that folder."""
        for claim in (each for each in real.assertions if each.type == "verify.evidence"):
            yield "\n".join(texts_in(plain(claim))), os.path.dirname(real.source.file)
        for server in real.mcp_servers.values():
            yield f'"{server.command or ""}"', os.path.dirname(server.source.file)
        config, home = self._suite.config, str(self._suite.directory)
        if harness := config.harnesses.get(cell.harness or ""):
            yield f'"{harness.argv()[0]}"', home
        if backend := config.backends.get(cell.backend):
            yield backend.capabilities_from or "", home

    def _unseen(self, paths: Iterable[str], always: list[str]) -> Iterator[Input]:
        """For those whose changes git cannot tell of."""
        for each in filter(os.path.exists, paths):
            shown = os.path.relpath(each, self._root)
            if not self._trails.within(os.path.realpath(each)):
                always.append(f"it uses {shown}, which lies outside the repository")
            elif not self._trails.known(each):
                yield from self._built(each)

    def _lost_skills(self, entry: str) -> Iterator[Input]:
        """An entry may be a glob or a folder of skills, which no longer names one that was deleted."""
        fixed = next(each for each in (Path(entry), *Path(entry).parents) if os.path.exists(each))
        rest = os.path.relpath(entry, fixed)
        pattern = inputs.from_root(rest if is_glob(rest) else glob.escape(rest), fixed, self._suite.root)
        for wanted in self._pattern(pattern.removesuffix(f"/{SKILL_FILE}"), ""):
            globs = Globs([wanted.glob])
            for lost in (each for each in self._deleted_skills if any(globs.touching(each))):
                yield Input(glob.escape(os.path.normpath(lost)), "was in one of its skills")

    def _of_skill(self, folder: str, base: str | None, own: bool) -> Iterator[Input]:
        real, name = os.path.realpath(folder), os.path.basename(folder)
        if real == self._root:
            yield Input(ALL, "is in its skill", staged=True, unless_ignored=True)
            yield from self._whole(Path(real, SKILL_FILE), "is its skill", own=own)
            pages = [os.path.join(real, SKILL_FILE)]
            # A folder in which it names a file, such as `references`, is a part of it.
            paths = " ".join(each for each in read_linked(Path(pages[0])).split() if "/" in each)
            named = (Path(os.path.relpath(each, real)) for each in self._trails.named_in(paths, [real]))
            for top in dict.fromkeys(each.parts[0] for each in named if each.parts[1:]):
                yield from self._whole(Path(real, top), "is in its skill", claims=False, staged=True)
        else:
            yield from self._whole(folder, f"is in its skill {name}", own=own, staged=True)
            pages = list(filter(is_prose, self._trails.files_in(real)))
        for page in pages:
            yield from self._trails.beyond(page, base or real)

    def _copied(self, folder: str, kind: str, text: str) -> Iterator[Input]:
        """Where it is the whole repository, `ignore` holds for the files that no CLI is seen to read."""
        role = f"is in its {kind}"
        if os.path.realpath(folder) != self._root:
            yield from self._whole(folder, role, staged=True)
            return
        for holding in self._holdings:
            if holding.kind == kind:  # a subfolder's instructions load when the agent works there
                yield from (replace(each, own=False) for each in self._held(holding) if each.glob != ALL)
                for file in holding.prompts:
                    yield from self._prompt(file, holding.folder, own=False)
        for file in self._trails.named_in(text, [self._root]):
            yield from self._whole(file, "is named in it", claims=False)
        yield from self._lost_things(self._root, kind)
        yield Input(ALL, role, staged=True, unless_ignored=True)

    @functools.cached_property
    def _holdings(self) -> Collection[Holding]:
        return holdings_in(self._suite, self._harnesses)

    def _named(self, text: str, places: Mapping[str, str]) -> Iterator[Input]:
        """Not after `>`: what a trial writes there is not given to it."""
        spaced = (each for each in _UP_TO_THE_END.findall(text) if not each[0])
        whole = [(place, rest) for _, place, rest in spaced if self._trails.known(places[place] + rest)]
        short = [(place, rest.replace("\\ ", " ")) for to, place, rest in _NAMED.findall(text) if not to]
        for place, rest in dict.fromkeys((*whole, *short)):
            if any(longer.startswith(f"{rest} ") for _, longer in whole):
                continue
            path = os.path.normpath(places[place] + re.split(r"/[^/]*[$*?\[{]", rest)[0])
            path = path if self._trails.known(path) else path.rstrip(".")  # at the end of a sentence
            if Path(places[place]).is_relative_to(path):
                # It may go anywhere from there, as after `cd`.
                yield Input(ALL, f"can be reached from its {place}", claims=False, unless_ignored=True)
                if is_glob(rest):
                    pattern = inputs.from_root(rest.lstrip("/"), places[place], self._suite.root)
                    yield Input(pattern, "is named in it", claims=False)
            elif self._trails.known(path):
                yield from self._program(path, "is named in it", *places.values())
            else:
                yield from self._built(path)

    def _built(self, path: str) -> Iterator[Input]:
        """Any source may go into a build, which the job that plans need not have made."""
        if self._trails.within(path) and not INSTALLED.search(os.path.relpath(path, self._root) + "/"):
            role = "may go into a file that it uses and git does not track"
            yield Input(ALL, role, claims=False, unless_ignored=True)

    def _programs_in(self, folder: str) -> Iterator[Input]:
        for each in (folder, *filter(is_script, self._trails.files_in(folder))):
            yield from self._program(each, "is on its path")

    def _of_program(self, path: str, role: str, *places: str) -> Iterator[Input]:
        """`places` are the folders that its variables name."""
        yield from self._whole(path, role)
        if is_script(path) and os.path.isfile(path):
            for base in dict.fromkeys((self._root, *places)):
                yield from self._trails.beyond(path, base)

    def _of_launch(self, scenario: Scenario, made: Made) -> Iterator[Input]:
        """Its own things, and what is installed with them, less the skills and commands of other launches."""
        base = next((each.folder for each in made.holdings if each.kind), None)
        prompts = {file for each in made.holdings for file in each.prompts}
        for file in dict.fromkeys(each.source.file for each in scenario.assertions):
            if file in prompts or os.path.basename(file) == SKILL_FILE:
                yield from self._prompt(file, base, own=True)
            else:
                yield from self._whole(file, "holds what it checks")
        for holding in made.holdings:
            yield from self._held(holding)
        for file, role in dict.fromkeys(self._neighbours.of(scenario, made)):
            yield from self._whole(file, role, claims=False)

    def _prompt(self, file: str, base: str | None, *, own: bool) -> Iterator[Input]:
        if os.path.basename(file) == SKILL_FILE:
            yield from self._skill(os.path.dirname(file), base, own)
        else:
            yield from self._whole(file, "is one of its commands", own=own)
            yield from self._trails.beyond(file, base)

    def _of_holding(self, holding: Holding) -> Iterator[Input]:
        if not holding.kind:  # loose skills bring nothing else
            return
        role, folder = f"is in its {holding.kind}", holding.folder
        for file in holding.listings:
            yield from self._whole(file, "lists its plugin")
        for file in holding.shared:
            yield from self._whole(file, role)
            for each in self._trails.beyond(file, folder, settings=not is_prose(file)):
                yield each
                yield from self._around(each)
        beside = {"staged": True, "unless_ignored": True, "unless_owned": True}
        if holding.kind == "plugin":
            yield from self._whole(folder, role, **beside)
        else:  # most of a project is its sources, which no launch reads
            tops = {Path(os.path.relpath(x, folder)).parts[0] for x in (*holding.shared, *holding.prompts)}
            for top in sorted(each for each in tops if each.startswith(".")):
                yield from self._whole(Path(folder, top), role, claims=False, **beside)
        yield from (replace(each, unless_owned=True) for each in self._lost_things(folder, holding.kind))
        if holding.market:
            yield from self._whole(holding.market, "may be in a plugin that it needs", claims=False)

    def _lost_things(self, folder: str, kind: str) -> Iterator[Input]:
        """No inventory has what was deleted, so its place must tell."""
        start = os.path.join(folder, "").removeprefix(os.path.join(self._root, ""))
        for gone in (each for each in self._deleted if each.startswith(start)):
            parts = parts_of(gone.removeprefix(start))
            if len(parts) < 2 or parts[0] in PARTS or parts[0].startswith(".") or parts[-1] == SKILL_FILE:
                yield Input(glob.escape(gone), f"was in its {kind}", claims=False, staged=True)

    def _around(self, named: Input) -> Iterator[Input]:
        """A hook's script that lies in a skill may use any file of that skill."""
        file = self._suite.root / named.glob
        for folder in file.parents if os.path.isfile(file) and is_script(named.glob) else ():
            if self._suite.root in folder.parents and os.path.exists(folder / SKILL_FILE):
                yield from self._whole(folder, f"lies beside {named.glob}", claims=False)
