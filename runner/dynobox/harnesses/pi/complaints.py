"""What Pi reports of an extension's handler that threw, and of a package's skill that it did not load."""

import re
from collections.abc import Iterator
from pathlib import Path

from dynobox.harnesses.common.plugins.json_files import texts
from dynobox.harnesses.common.plugins.modules import events_of
from dynobox.harnesses.stream import tables, text
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.complaints import Complaint, DroppedFile
from dynobox.records.regexes import Regex

_THROWN = Regex(r"^Extension error \((.*?)\): (.*)", re.MULTILINE)


def complaints(left: Aftermath) -> Iterator[Heard]:
    traced = [line.text("reason") for line in left.trace if line.text("decision") == "error"]
    for file, why in _THROWN.findall(left.stderr):
        if not any(why in reason for reason in traced):
            yield Complaint("hook", file, f"a handler in {file} crashed: {why}")
    seen = next(events_of("dynobox.loaded", left.lines), {})
    for problem in tables(seen.get("problems")):
        skill = Path(text(problem.get("path")))
        brought = any(skill.is_relative_to(each.folder) for each in left.wiring.plugins)
        # It also warns of skills that it loads all the same.
        if brought and skill.name == "SKILL.md" and str(skill) not in texts(seen.get("loaded")):
            yield DroppedFile("skill", str(skill), text(problem.get("message")).partition("\n")[0])
