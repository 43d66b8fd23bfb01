"""Reads one scenario file, with the scripts that lie beside it."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from dynobox.records.plan import DEFAULT_HARNESS
from dynobox.records.source import Source, unknown_name
from dynobox.suite.keys.fields import HarnessChoice
from dynobox.suite.keys.scenario import Scenario, ScenarioFile
from dynobox.suite.keys.user import User
from dynobox.suite.reading.cases import MAX_EXPANDED, Draft, digest, drafts_of
from dynobox.suite.reading.document import BadFile, LocatedList, amended, map_text, place
from dynobox.suite.reading.origins import Gathered, OwnSkill, gathered
from dynobox.suite.reading.review import Review
from dynobox.suite.reading.yaml_reader import read_yaml
from dynobox.suite.validation.names import unknown_endpoints
from dynobox.suite.validation.plugins import check_plugins
from dynobox.suite.validation.scenario import check_conflicts, check_paths, check_scenario, check_variables
from dynobox.suite.validation.turns import check_turns, check_user
from dynobox.suite.variables import prefill
from dynobox.values import Located

SCRIPT_ENDING = ".script.yaml"
_SCRIPT_KEYS = ("script", "recorded", "replies")
MODULE_ENDINGS = (".mjs", ".js", ".ts", ".mts")


def _read_module(file: Path, review: Review) -> Any:
    from dynobox.suite.node.reader import read_module

    return read_module(file, review)


READERS: Mapping[str, Callable[[Path, Review], Any]] = {
    ".yaml": read_yaml,
    ".yml": read_yaml,
    **dict.fromkeys(MODULE_ENDINGS, _read_module),
}


def read_scenarios(file: Path, review: Review) -> list[Scenario]:
    """None at all from a file that has a problem."""
    before = len(review.problems)
    try:
        scenarios = _read(file, review)
    except BadFile as error:
        review.problems.append(error.problem)
        scenarios = []
    causes = review.causes[str(file)] = review.problems[before:]
    return [] if causes else scenarios


def _read(file: Path, review: Review) -> list[Scenario]:
    start = Source(str(file))
    if file.suffix.lower() not in READERS:
        kind = f"'{file.suffix}' files" if file.suffix else "this file"
        raise BadFile(start, f"dynobox cannot read {kind}; write the scenarios as *.dyno.yaml")
    data = READERS[file.suffix.lower()](file, review)
    if data is None:
        raise BadFile(start, "the file is empty; it needs a list of 'scenarios'")
    header = review.validate(ScenarioFile, data, start, "the file")
    if header and header.name:
        review.names[str(file)] = header.name
    if not isinstance(data, Located) or not isinstance(written := data.get("scenarios"), list):
        return []
    check_variables(amended(data, {"scenarios": None}), review)
    drafts, room = list[tuple[Draft, Gathered]](), MAX_EXPANDED
    is_module = file.suffix.lower() in MODULE_ENDINGS
    for index, item in enumerate(written):
        if isinstance(item, Located):
            given = gathered(item, file) if is_module else Gathered(item, (file.parent,))
            own = drafts_of(given.scenario, review, room)
            room -= sum(draft.size for draft in own)
            drafts += ((draft, given) for draft in own)
        else:
            review.refuse(
                place(written, index, start), "a scenario must be a mapping, with keys such as 'name'"
            )
    _settle_ids([draft for draft, _ in drafts], review)
    scenarios = []
    for draft, given in drafts:
        review.problems += unknown_endpoints(draft.data, data, draft.vars)
        if (scenario := _scenario(draft, data, given.folders, file, review)) and header:
            scenarios.append(_inherit(scenario, header, given.skills, file))
    return scenarios


def _settle_ids(drafts: list[Draft], review: Review) -> None:
    counts = Counter(draft.id for draft in drafts)
    ids: dict[str, Source] = {}
    names: dict[str, Source] = {}
    for number, draft in enumerate(drafts, 1):
        if draft.private and draft.private.id != draft.id and counts[draft.id] > 1:
            draft.id, draft.name = (
                f"{draft.id}-{number}",
                f"{draft.name} #{number}",
            )  # a secret told them apart
        elif draft.derived and counts[draft.id] > 1:
            draft.id = draft.family = f"{draft.id}-{digest(draft.name)}"
        at = place(draft.data, "name" if draft.derived else "id", draft.data.source)
        if draft.id in ids:
            what = f"name '{draft.name}'" if draft.derived else f"id '{draft.id}'"
            review.refuse(at, f"the {what} is already used on line {ids[draft.id].line}")
        elif draft.name in names:
            review.warn(at, f"the name '{draft.name}' is also used on line {names[draft.name].line}")
        ids.setdefault(draft.id, at)
        names.setdefault(draft.name, at)


def _scenario(
    draft: Draft, header: Located, folders: tuple[Path, ...], file: Path, review: Review
) -> Scenario | None:
    data = draft.data
    private = draft.private or draft
    ids = dict.fromkeys((draft.id, private.id, draft.family, private.family))
    replies = None
    beside = (folder / f"{name}{SCRIPT_ENDING}" for folder in folders for name in ids if "/" not in name)
    if data.get("run") is None and (script := next(filter(os.path.lexists, beside), None)):
        if data.get("script") is not None:
            review.warn(
                place(data, "script", data.source), f"{script.name} is not used: this 'script' comes first"
            )
        elif found := _script(script, review):
            data, replies = amended(data, {"script": found[0]}), found[1]
        else:
            return None
    if draft.private:
        data = _without_secrets(data, draft.shown)
    if draft.vars:
        data = map_text(data, lambda text: prefill(text, draft.vars))
    data = amended(data, {"id": draft.id, "name": draft.name, "vars": draft.vars})
    check_paths(data, file.parent, review)
    check_plugins(data, file.parent, review)
    check_variables(data, review)
    check_conflicts(data, review)
    check_turns(data, header, review)
    scenario = review.validate(Scenario, data, data.source, "a scenario")
    if scenario:
        scenario._aliases = (private.id, private.name) if draft.private else ()
        scenario._recorded_replies = replies
        check_scenario(scenario, review)
        check_user(scenario, review)
    return scenario


def _without_secrets(node: Any, shown: Mapping[str, str]) -> Any:
    """Fills in the keys that only name something, and so are copied into the plan as they are."""
    if not isinstance(node, Located):
        return node
    changes = {key: prefill(node[key], shown) for key in ("id", "target", "lock") if key in node}
    if isinstance(claims := node.get("assertions"), LocatedList):
        changes["assertions"] = copy = LocatedList(_without_secrets(each, shown) for each in claims)
        copy.source, copy.lines = claims.source, claims.lines
    return amended(node, changes)


def _script(file: Path, review: Review) -> tuple[list[Any], tuple[str, ...] | None] | None:
    """Its steps, and the replies that a persona gave when they were recorded."""
    replies: tuple[str, ...] | None = None
    try:
        data = read_yaml(file, review)
    except BadFile as error:
        review.problems.append(error.problem)
        return None
    if isinstance(data, Located):
        for key in data.keys() - _SCRIPT_KEYS:
            review.refuse(place(data, key, data.source), unknown_name("key", key, _SCRIPT_KEYS))
        if data.get("replies") == []:  # it was satisfied at once
            replies = ()
        elif "replies" in data:
            given = amended(data, {"replies": data["replies"]})
            for key in data.keys() - {"replies"}:
                del given[key]
            user = review.validate(User, given, data.source, "a script file")
            replies = user.replies if user else None
        data = data.get("script")
    if isinstance(data, list) and data:
        return data, replies
    review.refuse(Source(str(file)), "a script file holds a list of steps, alone or under 'script'")
    return None


def _inherit(scenario: Scenario, header: ScenarioFile, skills: tuple[OwnSkill, ...], file: Path) -> Scenario:
    for skill in skills:
        skill.before_setup = bool(header.setup)
    harnesses = scenario.harnesses or header.harnesses or (HarnessChoice(id=DEFAULT_HARNESS),)
    return scenario.model_copy(
        update={
            "target": scenario.target or header.target or file.parent.name,
            "shell": scenario.shell or header.shell,
            "harnesses": () if scenario.run else harnesses,
            "skills": skills + scenario.skills,
            "setup": prefill(header.setup, scenario.vars) + scenario.setup,
            "inputs": prefill(header.inputs, scenario.vars) + scenario.inputs,
            "endpoints": prefill(header.endpoints, scenario.vars) | scenario.endpoints,
        }
    )
