"""The text of a recorded script."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import yaml
from pydantic import ValidationError

from dynobox.analysis.record.kept import Kept
from dynobox.analysis.record.portable import WORK, Portable
from dynobox.analysis.record.steps import Line, Note, Steps
from dynobox.frozen import frozen
from dynobox.records.channels import FINAL_MESSAGE, ORIGIN, TOOLS, TURNS, Origin
from dynobox.records.errors import DynoboxError
from dynobox.records.evidence import Evidence
from dynobox.records.protocols import Harness
from dynobox.records.status import Status
from dynobox.store.evidence import read_evidence
from dynobox.suite.keys.script import Step
from dynobox.suite.reading.document import MAX_BYTES
from dynobox.suite.variables import escaped

MAX_COMMENT = 240
_MARK = re.compile(r"REDACTED_\w+", re.ASCII)
_SURROGATE = re.compile("[\ud800-\udfff]")


@frozen
class ScriptFile:
    text: str
    steps: int
    warnings: tuple[str, ...]


def script_of(kept: Kept, harnesses: Mapping[str, Harness]) -> ScriptFile:
    result, cell = kept.result, kept.result.cell
    if cell.harness is None:
        raise DynoboxError(f"{result.trial} ran a command, not an agent, so it has no script")
    evidence = read_evidence(kept.evidence)
    if TOOLS not in evidence or not evidence.get(ORIGIN):
        raise DynoboxError(
            f"the evidence of {result.trial} ({result.status.value}) does not have "
            + ("the agent's tool calls" if TOOLS not in evidence else "its variables; run it again")
        )
    origin = evidence[ORIGIN][0]
    lines: list[Line] = []
    if result.status not in (Status.PASSED, Status.ASSERTION_FAILED):
        lines.append(Note(f"the trial ended as {result.status.value}, so the agent may not have been done"))
    if gap := evidence.gap(TOOLS):
        lines.append(Note(f"calls may be missing: {gap}"))
    work = [values.get(WORK, "/") for values in (origin.variables, origin.resolved)]
    lines += _turns(evidence, Steps(cell.harness, evidence, kept.evidence, work, harnesses))
    lines = list(_checked(lines, origin))
    steps = sum(not isinstance(line, Note) for line in lines)
    if not steps:
        raise DynoboxError(f"the agent of {result.trial} did and said nothing that a step can express")
    about = {"harness": cell.harness, "model": cell.model, "variant": cell.variant}
    recorded = about | {
        "prompt": origin.prompt,
        "skills": dict(origin.skills),
        "plugins": dict(origin.plugins),
    }
    text = f"# {_comment(f'Recorded by `dynobox record` from {result.trial} ({result.status.value}).')}\n"
    text += to_yaml({"recorded": {key: value for key, value in recorded.items() if value}})
    if origin.persona:  # on the scripted model, these stand in for it
        replies = [_SURROGATE.sub("\ufffd", turn.prompt) for turn in evidence.get(TURNS)[1:]]
        text += to_yaml({"replies": Portable(origin)(escaped(replies, origin.variables))})
    text += "script:\n"
    for line in lines:
        entry = f"# {_comment(line.text)}\n" if isinstance(line, Note) else to_yaml([line])
        text += textwrap.indent(entry, "  ", lambda each: each != "\n")
    if len(text.encode()) > MAX_BYTES:
        raise DynoboxError(f"the script would be larger than the {MAX_BYTES >> 20} MiB that a file may have")
    notes = [_comment(line.text) for line in lines if isinstance(line, Note) and line.warning]
    return ScriptFile(text, steps, tuple(notes))


def _turns(evidence: Evidence, steps: Steps) -> Iterator[Line]:
    turns = evidence.get(TURNS)
    for index in range(len(turns) or 1):
        if index:
            yield Note(f"turn {index + 1}: {turns[index].prompt}", False)
        yield from steps.lines(index)
        if not turns:
            yield from ({"say": said} for said in evidence.get(FINAL_MESSAGE))
        elif turns[index].answered:
            yield {"say": turns[index].final_message or ""}


def _checked(lines: list[Line], origin: Origin) -> Iterator[Line]:
    portable = Portable(origin)
    number = 1
    for line in lines:
        if isinstance(line, Note):
            yield Note(portable(line.text), line.warning)
            continue
        flat = json.dumps(line, ensure_ascii=False)
        whole, broken = _SURROGATE.subn("\ufffd", flat)
        step = portable(escaped(json.loads(whole), origin.variables))
        try:
            Step.model_validate(step)
        except ValidationError as error:
            yield Note(f"left out a step that is not valid ({error.errors()[0]['msg']}): {step}")
            continue
        if broken:
            yield Note(f"step {number} had bytes that are not text, which are replaced")
        for mark in dict.fromkeys(_MARK.findall(flat)):
            yield Note(f"step {number} has {mark} in place of a secret, and replays with that word")
        number += 1
        yield step


def _comment(text: str) -> str:
    line = "".join(char if char.isprintable() else " " for char in text[:MAX_COMMENT])
    return line.rstrip() + ("..." if len(text) > MAX_COMMENT else "")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    # In a block, YAML would change these line ends, and close the document after trailing blank lines.
    fragile = re.search("[\r\x85\u2028\u2029]", text) or text.endswith("\n\n") or text.isspace()
    style = '"' if fragile else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def to_yaml(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
