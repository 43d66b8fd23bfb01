"""Finds the skills and subagents that a trial has, in its work directory, its HOME and its plugins."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from dynobox.frozen import frozen
from dynobox.instruments.base import TrialContext
from dynobox.logs import read_linked
from dynobox.records.offers import Definition, ListKind, Offering
from dynobox.records.plugins import Plugin
from dynobox.records.shipping import Shipping
from dynobox.suite.front_matter import matter_of
from dynobox.suite.skill_rules import Flaw, agent_flaws, dead_links, model_flaws, skill_flaws
from dynobox.suite.skills import SKILL_FILE, all_skill_folders, skill_files_under

SKILL_DIRS = (".agents/skills", ".claude/skills")
_USUAL = {"skill": "skills/*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]", "agent": "agents/*.md"}  # in a plugin


@frozen
class Found:
    definition: Definition
    file: Path  # the trial's copy
    in_place: bool  # it lies where this CLI looks
    due: bool  # so that the CLI must offer it, unless it opts out
    unusable: bool  # no CLI can make out its description
    broken: tuple[str, ...]  # faults that do harm even when it is offered


class Finder:
    def __init__(self, trial: TrialContext) -> None:
        self._trial = trial
        self._offering = trial.harness.offering if trial.harness else Offering()
        self._shipping = (trial.harness and trial.harness.shipping) or Shipping()

    def everything(self) -> Iterator[Found]:
        yield from self._skills()
        for root in (self._trial.dirs.work, self._trial.dirs.home):
            for file in chain(*(sorted(root.glob(each)) for each in self._offering.agent_files)):
                here = file.name.lower() != "readme.md"
                due = here and self._is_projects(file)
                yield from self._read("agent", file, self._shown(file), None, in_place=here, due=due)
        for plugin in self._trial.wiring.plugins:
            yield from self._of_plugin(plugin)

    def _skills(self) -> Iterator[Found]:
        trial = self._trial
        own = trial.harness.skill_dirs if trial.harness else ()
        staged = all_skill_folders(
            Path(trial.scenario.source.file).parent, trial.expand(trial.scenario.skills)
        )
        sources, seen = {each.name: each / SKILL_FILE for each in staged}, set()
        places = [(root, each) for root in (trial.dirs.work, trial.dirs.home) for each in own]
        for root, folder in (*places, *((trial.dirs.work, each) for each in SKILL_DIRS)):
            deeper = (root / folder).glob(f"*/*/**/{SKILL_FILE}") if self._shipping.deep_skills else ()
            apart = (
                x
                for x in deeper
                if not any((y / SKILL_FILE).exists() for y in x.parents[1:] if root in y.parents)
            )
            for file in (*sorted((root / folder).glob(f"*/{SKILL_FILE}")), *sorted(apart)):
                if (name := file.parent.name) not in seen:
                    seen.add(name)
                    shown, here = self._shown(sources.get(name, file)), folder in own
                    due = name in sources or (here and self._is_projects(file))
                    yield from self._read("skill", file, shown, None, in_place=here, due=due)

    def _is_projects(self, file: Path) -> bool:
        project, work = self._trial.wiring.project, self._trial.dirs.work
        if not (project and file.is_relative_to(work)):
            return False
        return os.path.isfile(project.source / file.relative_to(work))

    def _of_plugin(self, plugin: Plugin) -> Iterator[Found]:
        files: dict[ListKind, list[Path]] = {
            "skill": sorted(skill_files_under(plugin.folder), key=lambda each: len(each.parts)),
            "agent": sorted(plugin.folder.glob("agents/**/*.md")),
        }
        theirs = plugin.listing.others_skills if plugin.listing else ()
        for kind, found in files.items():
            usual = set(plugin.folder.glob(_USUAL[kind]))
            taken = kind in self._offering.plugin_parts
            due = taken and not self._selects(plugin, f"{kind}s")
            for file in dict.fromkeys((*found, *sorted(usual))) if kind == "skill" or taken else ():
                if any(map(file.is_relative_to, theirs)):
                    continue
                shown = self._shown(plugin.source / file.relative_to(plugin.folder))
                here = file in usual and file.name.lower() != "readme.md"
                yield from self._read(kind, file, shown, plugin, in_place=here, due=due and here)

    def _selects(self, plugin: Plugin, key: str) -> bool:
        """Whether a manifest lists its parts, and so may leave some out."""
        loader = self._trial.harness and self._trial.harness.plugin_loader
        owners = filter(None, (plugin, plugin.marketplace))
        files = (
            x
            for owner in owners
            for each in (loader.formats if loader else ())
            for x in owner.folder.glob(each.file)
        )
        return any(
            re.search(rf'"{key}"\s*:\s*\[', read_linked(each)) for each in files if each.suffix == ".json"
        )

    def _shown(self, file: Path) -> str:
        trial = self._trial
        roots = {trial.dirs.work: "", trial.dirs.home: "~/", Path(trial.variables["DYNOBOX_SUITE_DIR"]): ""}
        inside = (
            f"{sign}{file.relative_to(root)}" for root, sign in roots.items() if file.is_relative_to(root)
        )
        return next(inside, str(file))

    def _read(
        self, kind: ListKind, file: Path, shown: str, plugin: Plugin | None, *, in_place: bool, due: bool
    ) -> Iterator[Found]:
        if not os.path.isfile(file):
            return
        text, offering = read_linked(file), self._offering
        matter = matter_of(file, text)
        if kind == "skill":
            name = file.parent.name
            flaws = list(skill_flaws(matter, name, offering.skill_keys))
            flaws += dead_links(text, file.parent, plugin.folder if plugin else None, self._trial.dirs.work)
        else:
            name = file.stem.removesuffix(".agent")
            matter = replace(matter, fields={**self._shipping.subagents.outer_fields(file), **matter.fields})
            flaws = list(agent_flaws(matter, offering.agent_keys))
        harmful = [
            each for each in (*flaws, *model_flaws(matter, offering.models)) if each.weight == "harmful"
        ]
        unusable = any(each.weight == "fatal" for each in flaws)
        if kind == "skill" and file.name != SKILL_FILE:
            flaws.insert(0, Flaw(1, f"its file must be named {SKILL_FILE}", "risky"))
        if marked := text.startswith("\ufeff"):
            flaws.append(Flaw(1, "it starts with a byte order mark; save it without one", "risky"))
        causes = [each for weight in ("fatal", "risky") for each in flaws if each.weight == weight]
        definition = Definition(
            name,
            matter.body,
            kind,
            matter.fields.get("name") or None,
            plugin.name if plugin else None,
            shown,
            matter.fields.get("description") or None,
            f"{shown}:{causes[0].line}: {causes[0].message}" if causes else None,
            readable=not (matter.fault or marked or unusable or "description" in matter.shapes),
            opts_out=offering.opt_out(file, matter.fields),
        )
        broken = tuple(f"{shown}:{each.line}: {each.message}" for each in harmful)
        yield Found(definition, file, in_place, due, unusable, broken)
