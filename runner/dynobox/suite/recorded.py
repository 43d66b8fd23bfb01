"""What a recorded script was recorded against, and whether that has changed since."""

import codecs
import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import Field

from dynobox.records.plan import Cell, ScenarioRef
from dynobox.suite.cell import for_cell
from dynobox.suite.discover import UNTRACKED
from dynobox.suite.keys.config import Config
from dynobox.suite.keys.fields import Text
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.plugins import folders_of
from dynobox.suite.reading.document import BadFile, place
from dynobox.suite.reading.review import Review
from dynobox.suite.reading.scenario_file import SCRIPT_ENDING
from dynobox.suite.reading.yaml_reader import read_yaml
from dynobox.suite.skills import all_skill_folders
from dynobox.suite.variables import expand
from dynobox.values import Located, Placed

_READ_BY_MODELS = ("skills", "commands", "agents")


class RecordedWith(Placed):
    harness: Text
    model: Text | None = None
    variant: Text | None = None
    prompt: Text
    skills: dict[str, Text] = Field(default_factory=dict)
    plugins: dict[str, Text] = Field(default_factory=dict)


def prompt_digest(scenario: Scenario) -> str:
    user = scenario.user
    said = (scenario.opening or "", *user.replies, *filter(None, [user.persona]))
    return _digest("\0".join(said).encode(errors="replace"))


def skill_digests(scenario: Scenario, variables: Mapping[str, str]) -> dict[str, str]:
    folders = all_skill_folders(Path(scenario.source.file).parent, expand(scenario.skills, variables))
    return {folder.name: _digest(b"\0".join(_contents(folder))) for folder in folders}


def plugin_digests(scenario: Scenario, variables: Mapping[str, str]) -> dict[str, str]:
    """Of what a model reads of each. They go by the path as written, since a checkout's own name varies."""
    return {
        os.path.relpath(folder, os.path.dirname(scenario.source.file)): _digest(
            b"\0".join(each for part in _READ_BY_MODELS for each in _contents(folder / part))
        )
        for folder in folders_of(scenario, variables)
    }


def _contents(skill: Path) -> Iterator[bytes]:
    """The same in every checkout, whatever its line ends."""
    for folder, folders, names in os.walk(skill):
        folders[:] = sorted(set(folders) - UNTRACKED)
        for file in (Path(folder, name) for name in sorted(set(names) - UNTRACKED)):
            yield os.fsencode(file.relative_to(skill))
            if os.path.isfile(file) and os.access(file, os.R_OK):
                data = file.read_bytes().removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
                yield hashlib.sha256(data).digest()


def _digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()[:16]}"


def check_recordings(config: Config, directory: Path, scenarios: Sequence[Scenario], review: Review) -> None:
    notes: dict[str, RecordedWith | None] = {}
    for scenario in scenarios:
        file = scenario.script[0].source.file if scenario.script else ""
        if not file.endswith(SCRIPT_ENDING):
            continue
        if file not in notes:
            notes[file] = _note(Path(file), review)
        if (note := notes[file]) and (changes := list(_changes(note, scenario, config, directory))):
            review.warn(
                note.source,
                f"since this script was recorded, {' and '.join(changes)}; a model may act differently now, "
                "so record it again, or remove 'recorded' to keep the steps as your own",
            )


def _note(file: Path, review: Review) -> RecordedWith | None:
    try:
        data = read_yaml(file, Review())  # its faults were reported with its steps
    except BadFile:
        return None
    if not isinstance(data, Located) or "recorded" not in data:
        return None
    return review.validate(RecordedWith, data["recorded"], place(data, "recorded", data.source), "'recorded'")


def _changes(note: RecordedWith, scenario: Scenario, config: Config, directory: Path) -> Iterator[str]:
    if note.prompt != prompt_digest(scenario):
        yield f"the prompt {'or what the user says next ' if scenario.user.speaks else ''}has changed"
    if note.variant is not None and note.variant not in config.variants:
        yield f"the variant '{note.variant}' was removed"
        return
    ref = ScenarioRef(scenario.id, scenario.name, scenario.source, scenario.target)
    scenario = for_cell(scenario, config, Cell("", ref, note.harness, note.model, note.variant))
    variables = {
        "DYNOBOX_SCENARIO_DIR": os.path.dirname(scenario.source.file),
        "DYNOBOX_SUITE_DIR": str(directory),
        "DYNOBOX_HARNESS": note.harness,
    }
    variables |= expand(dict(scenario.vars), variables)
    yield from _differing("skill", note.skills, skill_digests(scenario, variables))
    yield from _differing("plugin", note.plugins, plugin_digests(scenario, variables))


def _differing(kind: str, before: Mapping[str, str], now: Mapping[str, str]) -> Iterator[str]:
    for name in sorted({*now, *before}):
        if name not in now or name not in before:
            yield f"the {kind} '{name}' was {'added' if name in now else 'removed'}"
        elif now[name] != before[name]:
            yield f"the {kind} '{name}' has changed"
