"""Claims on the files of the work directory, as the agent left them."""

import posixpath
from abc import abstractmethod
from typing import Literal

from dynobox.assertions.base import Assertion, Negative
from dynobox.assertions.findings import failed, listing, passed, quote, unanswered
from dynobox.assertions.matching.matchers import Text, TextMatcher
from dynobox.assertions.matching.nearest import Nearby, closest, divergence
from dynobox.assertions.matching.paths import FilePath, Glob, covers, is_glob, leaves
from dynobox.assertions.matching.patterns import Pattern
from dynobox.records.channels import BASELINE, CHANGES, FILES, FileState
from dynobox.records.evidence import Channel, Evidence, Need, Unrecorded
from dynobox.records.results import Finding
from dynobox.text import counted

_KINDS = {
    "directory": "is a folder",
    "link": "is a link",
    "other": "is a special file",
    "absent": "does not exist",
}


def _told(state: FileState) -> str:
    return f"{quote(state.path)} {_KINDS.get(state.kind) or 'is a file of ' + counted(state.size, 'byte')}"


def _before(evidence: Evidence) -> dict[str, FileState]:
    return {each.path: each for each in reversed(evidence[BASELINE])}


def _after(evidence: Evidence) -> dict[str, FileState]:
    return {each.path: each for each in reversed(evidence[FILES])}


def _changed(evidence: Evidence) -> set[str]:
    return {each.path for each in evidence.get(CHANGES)}


def _written(evidence: Evidence) -> Nearby:
    return Nearby(each.path for each in evidence.get(CHANGES) if each.kind != "removed")


class FileAssertion(Assertion):
    path: FilePath

    def needs(self) -> frozenset[Need]:
        return frozenset() if leaves(self.path) else frozenset({Need(FILES, posixpath.normpath(self.path))})

    def _state(self, evidence: Evidence, channel: Channel[FileState] = FILES) -> FileState:
        path = posixpath.normpath(self.path)
        if leaves(path) or path == ".":  # a variable's value can do this
            raise Unrecorded(f"the path {quote(self.path)} is not inside the work directory")
        state = evidence.derived(_before if channel is BASELINE else _after).get(path)
        if state is None:
            raise Unrecorded(evidence.gap(channel) or f"{channel.about} was not recorded for {quote(path)}")
        if state.kind == "outside":
            raise Unrecorded(f"{quote(path)} lies behind a link that leaves the work directory")
        return state

    def _missing(self, state: FileState, evidence: Evidence) -> Finding:
        if state.path in evidence.derived(_changed):
            return failed(_told(state), "it was there before the agent, and was removed")
        near = evidence.derived(_written).closest(state.path)
        return failed(_told(state), f"the agent wrote {quote(near)}" if near else "")


class Exists(FileAssertion):
    type: Literal["artifact.exists"]

    def describe(self) -> str:
        return f"{self.path} exists"

    def check(self, evidence: Evidence) -> Finding:
        state = self._state(evidence)
        return self._missing(state, evidence) if state.kind == "absent" else passed(_told(state))


class NotExists(Negative, FileAssertion):
    type: Literal["artifact.notExists"]

    def describe(self) -> str:
        return f"{self.path} does not exist"

    def check(self, evidence: Evidence) -> Finding:
        state = self._state(evidence)
        if state.kind == "absent" and is_glob(self.path):
            there = (each for each in evidence[FILES] if each.kind != "absent")
            state = next((each for each in there if covers(self.path, each.path, folders=False)), state)
        if state.kind != "absent":
            return failed(_told(state), f"it holds {quote(state.text)}" if state.text else "")
        gap = evidence.gap(FILES)
        return unanswered(gap) if gap else passed(_told(state))


class ContentAssertion(FileAssertion):
    @abstractmethod
    def _matcher(self) -> TextMatcher: ...

    def describe(self) -> str:
        return f"{self.path} {self._matcher().describe()}"

    def check(self, evidence: Evidence) -> Finding:
        state = self._state(evidence)
        if state.kind == "absent":
            return self._missing(state, evidence)
        if state.text is None:
            if state.kind == "file" or state.sha256:
                return unanswered(f"the text of {quote(state.path)} was not recorded")
            return failed(
                _told(state) + (" to no file in the work directory" if state.kind == "link" else "")
            )
        matcher, cut = self._matcher(), "the file is longer than what is read" if state.truncated else None
        text = state.text.removeprefix("\ufeff")
        if "\r" not in matcher.wanted and not (matcher.matches and "\\r" in matcher.matches):
            text = text.replace("\r\n", "\n")
        return matcher.examine(state.path, text, cut)


class Contains(ContentAssertion):
    type: Literal["artifact.contains"]
    text: Text

    def _matcher(self) -> TextMatcher:
        return TextMatcher.including(self.text)


class Matches(ContentAssertion):
    type: Literal["artifact.matches"]
    pattern: Pattern

    def _matcher(self) -> TextMatcher:
        return TextMatcher.matching(self.pattern)


class Unchanged(FileAssertion):
    type: Literal["artifact.unchanged"]

    def describe(self) -> str:
        return f"{self.path} is unchanged"

    def needs(self) -> frozenset[Need]:
        return frozenset(
            Need(channel, need.detail) for need in super().needs() for channel in (FILES, BASELINE)
        )

    def check(self, evidence: Evidence) -> Finding:
        before, after = self._state(evidence, BASELINE), self._state(evidence)
        if before.kind in ("absent", "directory", "other"):
            return failed(f"there is no file to compare with: before the agent, {_told(before)}")
        if before.kind != after.kind:
            return failed(f"before the agent, {_told(before)}; after it, {_told(after)}")
        resized = before.size != after.size and None not in (before.text, after.text)
        if None in (before.sha256, after.sha256) and not resized:
            return unanswered(f"the content of {quote(after.path)} was not recorded")
        if (before.size, before.sha256) == (after.size, after.sha256):
            return passed(f"{_told(after)}, with the same SHA-256")
        nearest = ""
        if before.text is not None and after.text is not None and before.text != after.text:
            nearest = divergence(before.text, after.text)
        return failed(
            f"its content changed: {counted(before.size, 'byte')} before, {after.size} after", nearest
        )


class ChangedOnly(Assertion):
    type: Literal["artifact.changedOnly"]
    paths: tuple[Glob, ...]

    def describe(self) -> str:
        return f"nothing changes but {', '.join(self.paths)}" if self.paths else "no file changes"

    def needs(self) -> frozenset[Need]:
        return frozenset({Need(CHANGES)})

    def check(self, evidence: Evidence) -> Finding:
        changes = evidence[CHANGES]
        others = [change for change in changes if not any(covers(glob, change.path) for glob in self.paths)]
        if stray := [change for change in others if change.sure]:
            names = listing((each.path for each in stray), len(stray))
            first, near = stray[0], closest(stray[0].path, self.paths)
            return failed(
                f"{counted(len(stray), 'other file')} changed: {names}",
                f"{quote(first.path)} was {first.kind}"
                + (f", and is not under {quote(near)}" if near else ""),
            )
        if others:
            names = listing((each.path for each in others), len(others))
            return unanswered(f"these have new times, and their bytes were not compared: {names}")
        if gap := evidence.gap(CHANGES):
            return unanswered(f"no other change was seen, but {gap}")
        return passed(f"{counted(len(changes), 'file')} changed, none elsewhere")
