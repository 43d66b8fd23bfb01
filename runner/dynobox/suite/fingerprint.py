"""A hash of everything on disk that decides what a suite's trials do."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from dynobox.suite.discover import UNTRACKED
from dynobox.suite.inputs import Inputs
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.keys.setting import Setting
from dynobox.suite.load import Suite
from dynobox.suite.named_files import places_of
from dynobox.suite.plugin_files import files_digest, planned_digest
from dynobox.suite.plugins import folders_of, project_folder
from dynobox.suite.skills import SKILL_FILE, all_skill_folders, skill_folders
from dynobox.suite.withheld import Withheld

_UNTRACKED = UNTRACKED | {"plan.json"}


def fingerprint(suite: Suite, declared: Inputs | None = None) -> str:
    listed = sorted(set((declared or Inputs(suite)).planned_files()))
    of_inputs = files_digest(suite.root, listed) if listed else ""
    return digest_of(_inputs(suite), suite.root) + "".join(_plugins(suite)) + of_inputs


def _plugins(suite: Suite) -> Iterator[str]:
    settings = (each for each in (*suite.scenarios, *suite.config.settings) if each.plugins)
    harnesses = (*suite.vocabulary.harnesses, *suite.config.harnesses)
    folders = {
        folder
        for each in settings
        for harness in harnesses
        for folder in folders_of(each, places_of(each, suite) | {"DYNOBOX_HARNESS": harness})
    }
    folders |= projects_in(suite) | set(_proven_skills(suite))
    withheld = Withheld(suite) if folders else ()
    return (planned_digest(each, withheld) for each in sorted(folders))


def _proven_skills(suite: Suite) -> Iterator[Path]:
    """For each scenario one folder, since git is asked about each."""
    for each in (each for each in suite.scenarios if each.skills and each.proves_things):
        skills = all_skill_folders(Path(each.source.file).parent, each.skills)
        shared = Path(os.path.commonpath(skills or [Path(os.sep)]))
        yield from [shared] if shared.is_relative_to(suite.root) else skills


def projects_in(suite: Suite) -> set[Path]:
    """The folders that `project` names, on any harness."""
    harnesses = (*suite.vocabulary.harnesses, *suite.config.harnesses)
    return {
        folder
        for each in suite.scenarios
        for harness in (harnesses if each.project else ())
        if (folder := project_folder(each, places_of(each, suite) | {"DYNOBOX_HARNESS": harness}))
    }


def digest_of(paths: Iterable[str], root: Path) -> str:
    """Of files and folders, wherever `root` lies."""
    digest = hashlib.sha256()
    for path in sorted({file for each in set(paths) for file in files_in(each)}):
        digest.update(os.fsencode(os.path.relpath(path, root)) + b"\0")
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def definitions(suite: Suite) -> Iterator[str]:
    """The scenario, script and suite files, and the modules that they import or extend with."""
    yield from suite.modules
    yield from map(str, suite.files)
    if suite.config_file:
        yield str(suite.config_file)
    for scenario in suite.scenarios:
        yield from (step.source.file for step in scenario.script or () if not scenario.made)


def _inputs(suite: Suite) -> Iterator[str]:
    yield from definitions(suite)
    for setting in (*suite.scenarios, *suite.config.settings):
        yield from _copied(setting)


def _copied(setting: Setting) -> Iterator[str]:
    proven = isinstance(setting, Scenario) and setting.proves_things
    for written in () if proven else setting.skills:
        for skill in skill_folders(Path(setting.source.file).parent, written):
            # Saved plans have hashed the file alone, which is right while it is all of the skill.
            alone = written.endswith(SKILL_FILE) and [each.name for each in skill.glob("*")] == [SKILL_FILE]
            yield str(skill / SKILL_FILE if alone else skill)
    for written in setting.fixtures:
        yield os.path.normpath(Path(setting.source.file).parent / written)


def files_in(path: str) -> Iterator[str]:
    yield path
    for folder, folders, names in os.walk(path):
        if "results.ndjson" in names:  # a run folder, where a fixture holds the whole project
            folders.clear()
            continue
        folders[:] = set(folders) - _UNTRACKED
        yield from (os.path.join(folder, name) for name in set(names) - _UNTRACKED)
