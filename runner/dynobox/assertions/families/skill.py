"""Claims on the use of a skill."""

import functools
import posixpath
import re
from collections.abc import Sequence
from typing import Literal

from dynobox.assertions.base import Assertion
from dynobox.assertions.families.tool import call_text
from dynobox.assertions.findings import failed, passed, quote, unanswered
from dynobox.assertions.matching.listed import defined_as, standing, why_not_offered
from dynobox.assertions.matching.matchers import Text, bare, filled
from dynobox.assertions.matching.nearest import likeness
from dynobox.assertions.matching.occurrences import Candidate, Fit, tally
from dynobox.records.channels import MODEL_INPUT, OFFERS, SKILLS, TOOLS
from dynobox.records.events import ToolCall
from dynobox.records.evidence import Evidence, Need
from dynobox.records.offers import Definition
from dynobox.records.results import Finding
from dynobox.records.source import unknown_name
from dynobox.text import texts_in

LONG = 8000  # characters
# Harnesses fill these in as they load a skill, or drop the backslash that keeps one as it is.
_PLACEHOLDER = re.compile(
    r"\\?\$ARGUMENTS(?:\[[0-9]+\])?|\\?\$[0-9]+|\\?\$[a-z_]\w*|"
    r"\$\{(?:CLAUDE_\w+|user_config\.\w+|extensionPath)\}|!`[^`\n]*`|(?s:```!.*?```)"
)


@functools.lru_cache(maxsize=4)  # one trial may have a claim for each of a hundred skills
def _bare(texts: tuple[str, ...]) -> list[str]:
    return list(map(bare, texts))


@functools.lru_cache(maxsize=128)  # a claim is asked for its warnings after its finding
def _bare_body(body: str) -> str:
    return bare(body)


def _holds(text: str, pieces: Sequence[str]) -> bool:
    at = 0
    for piece in pieces:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return True


def _places(call: ToolCall) -> list[str]:
    places = [call.command or "", *map(posixpath.normpath, call.paths)]
    if call.kind in ("unknown", "mcp"):
        places += [value for value in call.input.values() if isinstance(value, str)]
    return places


def _other_places(call: ToolCall) -> list[str]:
    """To write a path down, to search for it or to pass it on to a subagent is not to use it."""
    given: object = ()
    if call.kind in ("read_file", "mcp") or (call.kind == "unknown" and call.doubt):
        given = call.input
    elif call.kind == "search_files":
        given = [call.input.get(key) for key in ("glob", "include")]  # the files that it looks into
    return [each.replace("\\", "/") for each in (*_places(call), *texts_in(given))]


def _refers(
    call: ToolCall, name: str, meant: Sequence[Definition], places: Sequence[str], *, loosely: bool
) -> bool:
    called, flags = call.skill or "", re.IGNORECASE if loosely else 0
    if any(each.goes_by(called) for each in meant):
        return True
    roots = "agents|claude|cursor" if loosely else "agents|claude"
    folders = [rf"\.(?:{roots})/skills/{re.escape(name)}"]
    folders += (rf"skills/(?:[^\s/]+/)*{re.escape(each.name)}" for each in meant)
    file = re.compile(rf"(?:{'|'.join(folders)})/SKILL\.md(?![\w.-])", flags)
    return bool(re.fullmatch(rf"(?:.*:)?{re.escape(name)}", called, flags)) or any(map(file.search, places))


class SkillReferenced(Assertion):
    type: Literal["skill.referenced"]
    skill: Text

    def describe(self) -> str:
        return f"skill {self.skill} is referenced"

    def needs(self) -> frozenset[Need]:
        return frozenset({Need(TOOLS)})

    def _compare(self, call: ToolCall, defined: Sequence[Definition]) -> Candidate:
        name, text = filled(self.skill), call_text(call)
        meant = defined_as(name, defined)
        if _refers(call, name, meant, _places(call), loosely=False):
            return Candidate(text, Fit(), 1)
        if _refers(call, name, meant, _other_places(call), loosely=True):
            # Nothing is staged as `skill.md` or under `.cursor`, so the call must have worked.
            went_wrong = call.denied or (call.result and (call.result.is_error or call.result.exit_code))
            return Candidate(text, Fit("it names the skill loosely, and failed" if went_wrong else None), 3)
        if call.skill:
            return Candidate(text, Fit("it calls another skill"), 1 + likeness(name, call.skill))
        return Candidate(
            text, Fit("it does not name the skill's SKILL.md"), likeness(f"skills/{name}/SKILL.md", text)
        )

    def check(self, evidence: Evidence) -> Finding:
        candidates = [self._compare(call, evidence.get(SKILLS)) for call in evidence[TOOLS]]
        return tally(candidates, "tool call", 1, None, evidence.gap(TOOLS))


def _cause(skill: Definition, evidence: Evidence) -> str | None:
    for offer in evidence.get(OFFERS):
        if offer.to is None and "skill" in offer.seen and not (found := standing(skill, offer.listed)).own:
            return f"it {why_not_offered(skill, found.namesake)}"
    return None


class SkillLoaded(Assertion):
    type: Literal["skill.loaded"]
    skill: Text

    def describe(self) -> str:
        return f"the body of skill {self.skill} reaches the model"

    def needs(self) -> frozenset[Need]:
        return frozenset({Need(SKILLS), Need(MODEL_INPUT)})

    def check(self, evidence: Evidence) -> Finding:
        texts = _bare(evidence[MODEL_INPUT])
        meant = defined_as(self.skill, evidence[SKILLS])
        bodies = [_bare_body(skill.body) for skill in meant]
        if not bodies:
            if gap := evidence.gap(SKILLS):
                return unanswered(gap)
            nearest = unknown_name("skill", self.skill, {skill.full_name for skill in evidence[SKILLS]})
            return failed(f"the scenario installs no skill {quote(self.skill)}", nearest)
        # A body must start a line, which a description in a listing does not.
        split = [_PLACEHOLDER.split(body) for body in bodies]
        wanted = [pieces for pieces in split if "".join(pieces).strip()]
        if not wanted:
            return unanswered("the skill has no body to look for")
        if any(_holds(text, pieces) for text in texts for pieces in wanted):
            return passed("its whole body was sent to the model")
        observed, nearest = "its body was not sent to the model", self._nearest(texts, bodies[0])
        if cause := _cause(meant[0], evidence):
            observed += f"; {cause}"
        gap = evidence.gap(MODEL_INPUT)
        return unanswered(f"its body was not seen, but {gap}", nearest) if gap else failed(observed, nearest)

    def _nearest(self, texts: Sequence[str], body: str) -> str:
        sent = {line for text in texts for line in text.split("\n")}
        lines = body.split("\n")[1:]
        if arrived := sum(line in sent for line in lines):
            cut = "; a CLI cuts the output of a tool that reads a long file" if len(body) > LONG else ""
            return f"{arrived} of its {len(lines)} lines of text were sent{cut}"
        if any(self.skill.rpartition(":")[2] in text for text in texts):
            return "the model was sent its name, but none of its body"
        return "the model was not even sent its name; check the front matter of SKILL.md"
