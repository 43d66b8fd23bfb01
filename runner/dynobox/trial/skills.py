"""Stages a scenario's skills in the work directory, under the stubs that its fixtures have for them."""

import os
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

from dynobox.instruments.definitions import SKILL_DIRS
from dynobox.records.errors import SetupFailed
from dynobox.records.results import TrialResult
from dynobox.records.status import Status
from dynobox.suite.reading.origins import OwnSkill
from dynobox.suite.skills import SKILL_FILE, skill_folders
from dynobox.trial.context import Context
from dynobox.trial.unshipped import Unshipped
from dynobox.trial.workspace import copy_into, copying


class _Without:
    """What is left out of a copy of `folder`: these names in it, and all that `others` holds."""

    def __init__(self, folder: Path, names: Iterable[str], others: Container[str]) -> None:
        self._paths, self._others = {f"{folder}/{name}" for name in names}, others

    def __contains__(self, path: object) -> bool:
        return path in self._paths or path in self._others


def stage_skills(trial: Context) -> None:
    own = trial.harness.skill_dirs if trial.harness else ()
    trial.variables["DYNOBOX_SKILLS_DIR"] = str(trial.dirs.work / (own or SKILL_DIRS)[0])
    if not trial.scenario.skills:
        return
    unshipped = Unshipped(trial.runtime.suite.root, trial.runtime.withheld, trial.warn)
    with copying():
        for written in trial.expand(trial.scenario.skills):
            skills = skill_folders(Path(trial.folder), written)
            if not skills:
                raise SetupFailed(f"'skills': '{written}' matches no skill")
            for skill in skills:
                left_out: Container[str] = trial.runtime.withheld
                # One folder is enough for a harness, which would offer the skill once for each.
                roots = own[:1] if trial.harness else SKILL_DIRS
                if isinstance(written, OwnSkill):
                    left_out = _Without(skill, _tests(skill, written.file), left_out)
                    roots = (*SKILL_DIRS, *roots)
                elif trial.scenario.proves_things:
                    left_out = unshipped.of(skill)
                for root in dict.fromkeys(roots):
                    _stage(trial, skill, root, (*SKILL_DIRS, *own), left_out)


def _tests(skill: Path, file: Path) -> Iterator[str]:
    """In them the agent could read what is expected of it."""
    top, *below = file.relative_to(skill).parts
    yield from (top, "node_modules", *(() if below else ["fixtures"]))
    yield from (name for name in os.listdir(skill) if ".dyno" in name)


def _stage(trial: Context, skill: Path, root: str, roots: Sequence[str], left_out: Container[str]) -> None:
    """A stub under any of `roots` counts, or the real file would run on a CLI that looks under another."""
    _keep_inside(trial, root)
    target = trial.dirs.work / root / skill.name

    def stubs_under(folder: str) -> list[Path]:
        found = (Path(trial.folder, x, folder, skill.name) for x in trial.expand(trial.scenario.fixtures))
        return [each for each in found if each.is_dir() and not each.samefile(skill)]

    # Those that are in place stay untouched, since `prep` may have changed them.
    placed = {
        name
        for stubs in (() if target.is_symlink() else stubs_under(root))
        for name in _files_in(stubs)
        if name != SKILL_FILE and os.path.lexists(target / name)
    }
    # Links are followed: what a skill links to beside itself would not be there.
    copy_into(skill, target, follow=True, withheld=_Without(skill, placed, left_out))
    for folder in (*(each for each in dict.fromkeys(roots) if each != root), root):
        for stubs in stubs_under(folder):
            copy_into(stubs, target, withheld=_Without(stubs, {SKILL_FILE, *placed}, trial.runtime.withheld))


def _keep_inside(trial: Context, root: str) -> None:
    """Through a fixture's link, the copy could overwrite the user's own skill."""
    folder = work = trial.dirs.work.resolve()
    for part in Path(root).parts:
        link = folder / part
        folder = Path(os.path.realpath(link))
        if not folder.is_relative_to(work):
            link.unlink()
            if folder.is_dir():
                copy_into(folder, link, withheld=trial.runtime.withheld)
            folder = link
        folder.mkdir(parents=True, exist_ok=True)


def _files_in(top: Path) -> Iterator[str]:
    for folder, _, names in os.walk(top):
        yield from (os.path.relpath(os.path.join(folder, name), top) for name in names)


def order_hints(trial: Context, result: TrialResult) -> Iterator[str]:
    """For a failure that may come of a file's `setup` having seen the skill."""
    commands = (each for each in result.claims if each.planned.type == "verify.command")
    if any(step.exit_code for step in result.setup) or (
        result.status is Status.ASSERTION_FAILED and not all(each.passed for each in commands)
    ):
        for skill in trial.scenario.skills:
            if isinstance(skill, OwnSkill) and skill.before_setup:
                name = Path(trial.folder, skill).resolve().name
                yield (
                    f"the skill {name} was staged before the file's setup, and the npm tool stages it after; "
                    f"if that setup takes a snapshot, leave out skills/{name}/{SKILL_FILE} under .agents and "
                    ".claude, and if it needs an empty folder, move it to the scenario's prep"
                )
