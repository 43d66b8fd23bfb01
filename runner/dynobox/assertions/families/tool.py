"""Claims on the agent's tool calls."""

import posixpath
import re
from collections.abc import Iterable
from typing import Literal, Self

from pydantic import model_validator

from dynobox.assertions.findings import quote
from dynobox.assertions.matching.indirect import REDIRECTED, is_opaque
from dynobox.assertions.matching.matchers import Text, TextMatcher, filled
from dynobox.assertions.matching.nearest import likeness
from dynobox.assertions.matching.occurrences import (
    CallAssertion,
    Candidate,
    Counting,
    Fit,
    NeverOccurs,
    Occurs,
    tally,
)
from dynobox.assertions.matching.paths import covers, is_glob
from dynobox.assertions.matching.seen import INLINE, SeenCommand, commands_seen, parsed
from dynobox.records.channels import INLINE_LINES, TOOL_KINDS, TOOLS
from dynobox.records.events import ClaimedKind, ToolCall
from dynobox.records.evidence import Evidence
from dynobox.records.results import Finding

FILE_TOOLS = ("read_file", "write_file", "edit_file", "search_files")
# The claim that sees the effect, whichever tool had it.
_STRONGER = {
    "shell": "process.notRan",
    "read_file": "model.notSaw with the file's text",
    "search_files": "model.notSaw with the file's text",
    "write_file": "artifact.changedOnly",
    "edit_file": "artifact.changedOnly",
    "web_fetch": "http.notCalled",
    "skill": "model.notSaw with the skill's text",
}
_FOUND_IN = re.compile(r"^([^\s:]+):", re.MULTILINE)  # how a search starts each line of its output
_RIVALS = {"read_file": ("search_files",), "write_file": ("edit_file",), "edit_file": ("write_file",)}


def call_text(call: ToolCall) -> str:
    return call.command or " ".join((call.name, *call.paths, *filter(None, [call.skill])))


def _fit_path(path: str, call: ToolCall, *, folders: bool) -> Fit:
    """By its ending. `folders`: a folder stands for what it holds even without a final slash."""
    wanted = filled(path).strip("\n").replace("\\", "/")
    paths = [each.replace("\\", "/") for each in call.paths]
    if posixpath.isabs(wanted):  # evidence has those inside the work directory as relative ones
        paths += (each for each in call.input.values() if isinstance(each, str) and posixpath.isabs(each))
    if any(covers(wanted, each, anywhere=True, folders=folders or wanted.endswith("/")) for each in paths):
        return Fit()
    if not call.paths:
        return Fit(doubt="the harness did not show its path")
    if posixpath.isabs(wanted) and not any(map(posixpath.isabs, paths)):
        parts = wanted.split("/")
        if any(covers("/".join(parts[at:]), each) for at in range(1, len(parts)) for each in paths):
            return Fit(doubt="its path is relative to the work directory, and the claim's is not")
    return Fit(f"its path is not {quote(posixpath.normpath(wanted))}")


def _names(path: str, words: Iterable[str]) -> bool:
    return any(covers(path, word, anywhere=True) for word in set(words) if word)


def _forms(line: str, evidence: Evidence) -> list[str]:
    """The line, and each of its commands without its quoting and with single spaces."""
    return [line, *(" ".join((each.executable, *each.args)) for each in parsed(line, evidence).commands)]


class ToolAssertion(CallAssertion, Counting):
    tool: ClaimedKind
    command: TextMatcher | None = None
    path: Text | None = None

    @model_validator(mode="after")
    def _fields_suit_the_tool(self) -> Self:
        if self.tool != "shell" and (self.command or self.exit_code is not None):
            raise ValueError(f"command and exitCode are only for `tool: shell`, not {self.tool}")
        if self.path is not None and self.tool not in FILE_TOOLS:
            raise ValueError(f"path is only for {', '.join(FILE_TOOLS)}, not {self.tool}")
        return self

    def _subject(self) -> str:
        line = f" that {self.command.describe()}" if self.command else ""
        return f"{self.tool} call{line}{f' on {self.path}' if self.path else ''}{self._ending()}"

    def compare(self, call: ToolCall, evidence: Evidence) -> Candidate:
        text = call_text(call)
        closeness = likeness(self.command.wanted if self.command else self.path or self.tool, text)
        if self.tool not in call.kinds:
            return Candidate(text, Fit(f"it is a call of {call.kinds[0]}"), closeness)
        fit = Fit() if self.path is None else _fit_path(self.path, call, folders=self.negative)
        if self.command and call.command is None:
            fit = Fit(doubt="the harness did not show its command line")
        elif self.command and not self._is_line(self.command, call.command or "", evidence):
            fit = Fit(f"it is not a line that {self.command.describe()}")
        ending = self._fit_result(call.result, call.result.exit_code if call.result else None)
        return Candidate(text, fit & ending, closeness + (0.5 if fit.differs else 2))

    def _is_line(self, matcher: TextMatcher, line: str, evidence: Evidence) -> bool:
        # The other matchers are about the line's very form, as in "does not start with `pytest`".
        words = self.negative and (matcher.includes or "").rstrip("\n")  # a YAML block adds a line end
        return matcher.test(line) or bool(words and any(words in form for form in _forms(line, evidence)))

    def _count(self, evidence: Evidence, least: int, most: int | None) -> Finding:
        calls, blind = evidence[TOOLS], evidence.gap(TOOLS)
        if self.tool == "unknown" and any(call.doubt == blind for call in calls):
            blind = None  # such a call is what the claim counts
        if (
            not least
            and self.tool != "unknown"
            and TOOL_KINDS in evidence
            and self.tool not in evidence[TOOL_KINDS]
        ):
            blind = f"this harness has no tool of the kind {self.tool}, so it does that another way"
            blind += f"; use {_STRONGER[self.tool]}" if self.tool in _STRONGER else ""
        candidates = self._on_the_path_itself(evidence) or [self.compare(call, evidence) for call in calls]
        if self.negative and self.command:
            lines = (each.line for each in evidence.get(INLINE_LINES))
            candidates += (
                Candidate(x, Fit(doubt=INLINE), 0) for x in lines if self._is_line(self.command, x, evidence)
            )
        return tally(candidates, "tool call", least, most, blind)

    def _on_the_path_itself(self, evidence: Evidence) -> list[Candidate] | None:
        """Where a claim that asks for a file finds that very one, its namesakes in folders do not count."""
        if self.negative or not self.path or is_glob(self.path) or posixpath.isabs(self.path):
            return None
        exact = self.model_copy(update={"path": f"./{self.path}"})
        candidates = [exact.compare(call, evidence) for call in evidence[TOOLS]]
        return candidates if any(each.fit.sure for each in candidates) else []

    def blind_spot(self, evidence: Evidence) -> str | None:
        if self._on_the_path_itself(evidence) == []:
            compared = (self.compare(call, evidence) for call in evidence[TOOLS])
            for found in (each for each in compared if each.fit.sure):
                return f"only {quote(found.text)} matched; write ./{self.path} to mean that one file"
        if not self.negative or not (stronger := _STRONGER.get(self.tool)):
            return None
        if self.tool == "skill" or (self.tool == "shell" and not self.command):
            return None
        for seen in commands_seen(evidence).commands:
            if not seen.denied and (is_opaque(seen) or seen.command.dynamic_args or self._is_near(seen)):
                return f"{quote(seen.command.text)} may do the same unseen; {stronger} would show it"
        for call in (
            each for each in evidence[TOOLS] if self.path and each.kind in ("shell", "search_files")
        ):
            if self.tool in ("write_file", "edit_file"):
                paths = REDIRECTED.findall(call.command or "")
            else:
                paths = _FOUND_IN.findall(call.result.output if call.result else "")
            if _names(self.path or "", paths):
                return f"{quote(call_text(call))} may do the same unseen; {stronger} would show it"
        for call in (each for each in evidence[TOOLS] if each.kind in _RIVALS.get(self.tool, ())):
            if self.path is None or _fit_path(self.path, call, folders=True).sure:
                return f"{quote(call_text(call))} is a call of {call.kind}; {stronger} covers both"
        return None

    def _is_near(self, seen: SeenCommand) -> bool:
        if self.command:
            return all(word in seen.command.text for word in self.command.wanted.split())
        if self.path is None:
            return True
        return _names(self.path, re.split(r"[\s<>='\"]+", seen.command.text))


class ToolCalled(Occurs, ToolAssertion):
    type: Literal["tool.called"]


class ToolNotCalled(NeverOccurs, ToolAssertion):
    type: Literal["tool.notCalled"]
