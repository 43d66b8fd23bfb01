"""What can be wrong with a scenario although each of its keys is valid."""

import os
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from dynobox.assertions.base import Assertion, flattened
from dynobox.records.regexes import Regex
from dynobox.records.source import unknown_name
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.keys.script import all_steps
from dynobox.suite.reading.document import leaves, place
from dynobox.suite.reading.review import Review
from dynobox.suite.skills import SKILL_FILE, is_glob, skill_folders
from dynobox.suite.variables import BUILT_IN, PREFIX, REFERENCE, SERVICE_PREFIXES
from dynobox.values import Located

_ONLY_CD = Regex(r"\s*cd\s[^;&|\n]*\s*")
# Claims that hold or fail by what the script says, whatever the harness and the thing under test do.
_ABOUT_REQUESTS = ("command.", "tool.", "finalMessage.")
_ABOUT_RESULTS = ("exit_code", "outcome", "denied_by")


def check_paths(data: Located, folder: Path, review: Review) -> None:
    for key in ("fixtures", "skills", "project"):
        for path, at in leaves(data.get(key), place(data, key, data.source)):
            if not isinstance(path, str) or REFERENCE.search(path):
                continue
            if not os.path.exists(folder / path) and not (key == "skills" and is_glob(path)):
                review.refuse(at, f"'{key}': '{path}' does not exist; paths are relative to this file")
            elif key == "project" and not os.path.isdir(folder / path):
                review.refuse(at, f"'project': '{path}' is a file; give the project's folder")
            elif key == "skills" and (problem := _skills_problem(skill_folders(folder, path))):
                review.refuse(at, f"'skills': '{path}' {problem}")


def _skills_problem(folders: Sequence[Path]) -> str | None:
    if not folders:
        return "matches no skill; paths are relative to this file"
    if not os.path.exists(folders[0] / SKILL_FILE):
        return f"holds no {SKILL_FILE}, and no folder with one"
    for one, other in pairwise(sorted(folders, key=lambda each: each.name)):
        if one.name == other.name:
            return f"holds two skills of one name: {os.path.relpath(one)} and {os.path.relpath(other)}"
    return None


def check_variables(data: Located, review: Review) -> None:
    env = data.get("env")
    for text, at in leaves(data, data.source):
        for name in REFERENCE.findall(text) if isinstance(text, str) else ():
            if (
                name.startswith(PREFIX)
                and name not in BUILT_IN
                and not name.startswith(SERVICE_PREFIXES)  # checked once the variants are known
                and not (isinstance(env, dict) and name in env)
            ):
                review.warn(at, unknown_name("variable", name[:200], BUILT_IN))


def check_conflicts(data: Located, review: Review) -> None:
    """Reads the scenario as written, so that these show together with the errors of single keys."""
    if data.get("run") is not None:
        for key in ("prompt", "slashCommand", "script", "user", "harnesses"):
            if data.get(key) is not None:
                review.refuse(
                    place(data, key, data.source), f"a scenario with 'run' has no agent, and so no '{key}'"
                )
    elif data.get("prompt") is not None and data.get("slashCommand") is not None:
        review.refuse(place(data, "slashCommand", data.source), "give 'prompt' or 'slashCommand', not both")
    if data.get("network") == "offline":
        places = [(key, place(data, key, data.source)) for key in ("httpMocks", "endpoints") if data.get(key)]
        claims = ((str(each.get("type")), each.source) for each in _mappings(data.get("assertions")))
        for key, at in (*places, *(each for each in claims if each[0].startswith("http."))):
            review.refuse(at, f"'network: offline' starts no proxy, which '{key}' needs; use 'mocked-only'")
    lines: dict[str, int] = {}
    for assertion in _mappings(data.get("assertions")):
        if not isinstance(name := assertion.get("id"), str) or "when" in assertion:
            continue
        if name in lines:
            review.refuse(assertion.source, f"the id '{name}' is already used on line {lines[name]}")
        lines.setdefault(name, assertion.source.line)


def _mappings(items: object) -> list[Located]:
    return [item for item in items if isinstance(item, Located)] if isinstance(items, list) else []


def check_scenario(scenario: Scenario, review: Review) -> None:
    """What is missing. Only for valid keys, since a misspelt one would be reported twice."""
    here = scenario.source
    steps = all_steps(scenario.script)
    if scenario.run is not None:
        return
    if scenario.opening is None:
        review.refuse(here, "a scenario needs a 'prompt' for an agent, or a command to 'run'")
    elif not (scenario.assertions or scenario.user.answers) and all(step.expect is None for step in steps):
        review.refuse(here, "this scenario cannot fail: give it an assertion, or a script step with 'expect'")
    elif (
        steps
        and not (scenario.slash_command or scenario.user.answers)
        and all(step.expect is None for step in steps)
        and all(map(_decided, flattened(scenario.assertions)))
    ):
        review.warn(
            here,
            "on the scripted model the script alone decides every claim of this scenario; "
            "add one about an effect, such as a file, an outcome or an exit code",
        )
    # A script file may be a recording, whose later steps each repeat the `cd`.
    for step in (each for each in steps[:-1] if each.source.file == here.file):
        if step.shell and step.expect is None and _ONLY_CD.fullmatch(step.shell):
            review.warn(step.source, "each step starts in the work directory, so this `cd` has no effect")


def _decided(assertion: Assertion) -> bool:
    results = any(getattr(assertion, name, None) is not None for name in _ABOUT_RESULTS)
    return bool(assertion.parts()) or (assertion.type.startswith(_ABOUT_REQUESTS) and not results)
