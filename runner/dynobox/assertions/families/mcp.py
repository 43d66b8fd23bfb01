"""Claims on calls of MCP tools."""

import json
import posixpath
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import ValidationError

from dynobox.assertions.findings import quote, unanswered
from dynobox.assertions.matching.matchers import Text, TextMatcher
from dynobox.assertions.matching.nearest import likeness
from dynobox.assertions.matching.occurrences import Candidate, Counting, Fit, NeverOccurs, Occurs, tally
from dynobox.assertions.matching.paths import covers
from dynobox.records.channels import MCP_CALLS, MCP_SERVERS, OFFERED, TOOLS, ServerState
from dynobox.records.events import ToolCall
from dynobox.records.evidence import Evidence, Need, Unrecorded
from dynobox.records.mcp import flat, full_name, spelt_as, tool_part
from dynobox.records.mcp_use import McpCounts
from dynobox.records.results import Finding
from dynobox.records.source import unknown_name
from dynobox.records.status import ClaimStatus
from dynobox.text import clip
from dynobox.values import FreeForm, Later

_Call = tuple[str, str, Mapping[str, Any], Fit]  # its server, tool and input, and how its ending fits


def difference(wanted: Any, given: Any, place: str = "input") -> str | None:
    """Mappings may have more keys, at any depth. Lists must be as long."""
    if isinstance(wanted, Mapping) and isinstance(given, Mapping):
        if missing := [key for key in wanted if key not in given]:
            return f"{place}.{missing[0]} is missing"
        inner = (difference(wanted[key], given[key], f"{place}.{key}") for key in wanted)
        return next(filter(None, inner), None)
    if isinstance(wanted, list | tuple) and isinstance(given, list | tuple) and len(wanted) == len(given):
        items = (difference(each, given[at], f"{place}[{at}]") for at, each in enumerate(wanted))
        return next(filter(None, items), None)
    same = wanted == given and isinstance(wanted, bool) == isinstance(given, bool)
    return None if same else f"{place} is {_shown(given)}, not {_shown(wanted)}"


def _resembles(wanted: Any, given: Any) -> bool:
    """For what is forbidden: a variable is always text, a key can be misspelt, and a matcher looks right."""
    if isinstance(wanted, Mapping) and isinstance(given, Mapping):
        spare = {key.lower(): key for key in given if key not in wanted}
        for key, value in wanted.items():
            keys = (
                [key] if key in given else [spare[k] for k in get_close_matches(key.lower(), spare, 1, 0.75)]
            )
            if not any(_resembles(value, given[each]) for each in keys):
                return False
        return True
    if isinstance(wanted, Mapping) and isinstance(given, str):
        with suppress(ValidationError):
            return TextMatcher.model_validate(wanted).test(given)
    if isinstance(given, list | tuple):
        items = wanted if isinstance(wanted, list | tuple) else [wanted]
        same_size = len(items) == len(given) or items is not wanted
        return same_size and all(any(_resembles(item, each) for each in given) for item in items)
    if isinstance(wanted, str) and isinstance(given, str):
        named = "*" in wanted and any(map(str.isalnum, wanted))
        ours, theirs = (posixpath.normpath(each.rstrip("\n")) for each in (wanted, given))
        return ours == theirs or (named and covers(wanted, given, anywhere=True))
    return _shown(wanted).strip('"') == _shown(given).strip('"')


def _shown(value: Any) -> str:
    return clip(json.dumps(value, ensure_ascii=False, default=str), 200)


class McpAssertion(Counting):
    server: Text
    tool: Text | None = None
    input: FreeForm | None = None

    def needs(self) -> frozenset[Need]:
        return frozenset({Need(MCP_SERVERS, f"{self.server}/{self.tool or ''}"), Need(TOOLS)})

    def _subject(self) -> str:
        what = f"{self.server}.{self.tool}" if self.tool else f"a tool of {self.server}"
        return f"MCP call of {what}" + (f" with {_shown(self.input)}" if self.input else "")

    def _state(self, evidence: Evidence) -> ServerState:
        for state in evidence[MCP_SERVERS]:
            if state.goes_by(self.server):
                return state
        raise Unrecorded(f"the MCP server {quote(self.server)} was not recorded")

    def _fit_ending(self, is_error: bool | None, denied: bool = False) -> Fit:
        return Fit()

    def _ending_of(self, call: ToolCall) -> Fit:
        return self._fit_ending(call.result.is_error if call.result else None, call.denied)

    def _names(self, server: str, tool: str) -> bool:
        return server == self.server and self.tool in (None, tool)

    def _compare(self, server: str, tool: str, given: Mapping[str, Any], ending: Fit) -> Candidate:
        text = f"{server}.{tool} {_shown(given)}"
        closeness = likeness(f"{self.server}.{self.tool or ''}", f"{server}.{tool}")
        if not self._names(server, tool):
            return Candidate(text, Fit(f"it is a call of {server}.{tool}"), closeness)
        differs = difference(self.input or {}, given)
        if differs and self.negative and _resembles(self.input, given):
            return Candidate(text, Fit(doubt=f"{differs}, but it comes to the same") & ending, closeness + 2)
        return Candidate(text, Fit(differs) & ending, closeness + 2)

    def _call_counts(self, calls: int = 0, matches: int = 0, *, whole: bool) -> McpCounts:
        return McpCounts(
            server=self.server,
            tool=self.tool,
            has_input=self.input is not None,
            call_count=calls,
            match_count=matches,
            failure=None if whole else "observation_unavailable",
        )

    def _tally(self, calls: list[_Call], noun: str, least: int, most: int | None, gap: str | None) -> Finding:
        compared = [self._compare(*call) for call in calls]
        named = sum(self._names(server, tool) for server, tool, _, _ in calls)
        counts = self._call_counts(named, sum(each.fit.sure for each in compared), whole=not gap)
        return replace(tally(compared, noun, least, most, gap), mcp=counts)

    def _in_log(self, evidence: Evidence, least: int, most: int | None) -> Finding:
        calls = [
            (call.server, call.tool, call.input, self._fit_ending(call.is_error))
            for call in evidence[MCP_CALLS]
        ]
        return self._tally(calls, "mock call", least, most, evidence.gap(MCP_CALLS))

    def _as_claimed(self, server: str, tool: str, evidence: Evidence) -> tuple[str, str]:
        """Unless the server listed its tools to us, only the harness's spelling of the names is known."""
        if server == self._state(evidence).name:
            server = self.server
        if self._state(evidence).listed or flat(server) != flat(self.server):
            return server, tool
        return self.server, self.tool if self.tool and flat(self.tool) == flat(tool) else tool

    def _in_events(self, evidence: Evidence, least: int, most: int | None) -> Finding:
        calls = [
            (*self._as_claimed(*call.mcp, evidence), call.input, self._ending_of(call))
            for call in evidence[TOOLS]
            if call.mcp
        ]
        return self._tally(calls, "MCP call", least, most, evidence.gap(TOOLS))

    def _out_of_reach(self, state: ServerState, evidence: Evidence) -> str | None:
        """Why the agent may have had no way to make the call, so that its absence proves nothing."""
        who = f"the MCP {'mock' if state.origin == 'mock' else 'server'} {quote(state.name)}"
        if state.down:
            return f"{who} {state.down}"
        if state.listed:
            known = self.tool is None or self.tool in state.tools
            return None if known else f"{who}: {unknown_name('tool', self.tool or '', state.tools)}"
        if OFFERED in evidence:
            names = (full_name(each.name, each.namespace) for each in evidence[OFFERED])
            parts = [part for name in names if (part := tool_part(name, state.spelt or state.name))]
            if any(self.tool is None or spelt_as(part, [self.tool]) for part in parts):
                return None
            return f"the harness offered no {'such ' if parts else ''}tool of {who}"
        answered = any(
            call.mcp and call.mcp[0] == state.name and call.result and not call.result.is_error
            for call in evidence[TOOLS]
        )
        return None if answered or state.origin == "declared" else f"nothing shows that {who} came up"

    def _count(self, evidence: Evidence, least: int, most: int | None) -> Finding:
        try:
            return self._count_at(self._state(evidence), evidence, least, most)
        except Unrecorded as error:
            return replace(unanswered(str(error)), mcp=self._call_counts(whole=False))

    def _count_at(self, state: ServerState, evidence: Evidence, least: int, most: int | None) -> Finding:
        mocked = state.origin == "mock"
        finding = (self._in_log if mocked else self._in_events)(evidence, least, most)
        if mocked and most == 0 and finding.status is not ClaimStatus.FAILED:
            asked = self._in_events(evidence, 0, 0)  # a refused call never reaches the mock
            finding = finding if asked.status is ClaimStatus.PASSED else asked
        why = self._out_of_reach(state, evidence)
        counts = finding.mcp and replace(finding.mcp, failure="observation_unavailable")
        if why and finding.status is ClaimStatus.PASSED and (least == 0 or state.down):
            return replace(unanswered(why), mcp=counts)
        if why and finding.status is ClaimStatus.FAILED and least:
            return replace(finding, observed=f"{finding.observed}; {why}", mcp=counts)
        return finding


class McpCalled(Occurs, McpAssertion):
    type: Literal["mcp.called"]
    is_error: Annotated[bool | None, Later] = None

    def _subject(self) -> str:
        ending = {None: "", True: " that ends in an error", False: " that ends without an error"}
        return super()._subject() + ending[self.is_error]

    def _fit_ending(self, is_error: bool | None, denied: bool = False) -> Fit:
        if self.is_error is None:
            return Fit()
        if denied:
            return Fit("it was denied, so the server never answered it")
        if is_error is None:
            return Fit(doubt="how it ended was not recorded")
        return (
            Fit()
            if is_error == self.is_error
            else Fit(f"it ended {'in' if is_error else 'without'} an error")
        )


class McpNotCalled(NeverOccurs, McpAssertion):
    type: Literal["mcp.notCalled"]
