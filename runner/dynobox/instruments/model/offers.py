"""Gathers what each agent of a script was offered."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from dynobox.assertions.matching.listed import defined_as, listed_as, standing
from dynobox.instruments.model.exchange import Request
from dynobox.records.channels import OFFERS
from dynobox.records.evidence import Recording
from dynobox.records.mcp import full_name
from dynobox.records.offers import NOUNS, Definition, Listed, ListedTool, ListKind, Offer
from dynobox.records.protocols import Harness
from dynobox.records.script import GENERAL, Action


@dataclass(slots=True)
class _Sent:
    """To one agent. A dictionary with no values is a set that keeps its order."""

    texts: set[str] = field(default_factory=set)
    tools: dict[str, None] = field(default_factory=dict)
    listed: dict[Listed, None] = field(default_factory=dict)
    seen: dict[ListKind, bool] = field(default_factory=dict)  # whether all of it could be read
    deferred: dict[ListedTool, None] = field(default_factory=dict)


@lru_cache(maxsize=1024)
def _read(text: str, *readers: Callable[[str], Iterable[Any]]) -> tuple[tuple[Any, ...], ...]:
    """A CLI sends the same few hundred texts in every trial."""
    return tuple(tuple(reader(text)) for reader in readers)


class Offers:
    def __init__(self, harness: Harness) -> None:
        self.defined: Sequence[Definition] = ()
        self.refused: dict[str, str] = {}  # by MCP tool, why the CLI kept it from the model
        self.offering = harness.offering
        self._harness = harness
        self._sent: dict[str | None, _Sent] = {}

    def note(self, to: str | None, request: Request) -> None:
        """For each request that a script answers. `to` names the subagent that sent it, if one did."""
        sent, offering = self._sent.setdefault(to, _Sent()), self.offering
        sent.tools |= dict.fromkeys(full_name(each.name, each.namespace) for each in request.offered)
        sent.tools |= dict.fromkeys(request.hosted)
        readers = (offering.deferred, offering.refused_tools, offering.listings)
        # Not the results of tools, in which the script could print a list of its own.
        for text in (each for each in (*request.context, *request.user) if each not in sent.texts):
            sent.texts.add(text)
            deferred, refused, listings = _read(text, *readers)
            sent.deferred |= dict.fromkeys(deferred)
            self.refused.update(refused)
            for listing in listings:
                sent.seen[listing.kind] = listing.whole and sent.seen.get(listing.kind, True)
                sent.listed |= dict.fromkeys(listing.entries)

    def as_listed(self, to: str | None, action: Action) -> Action:
        """With the harness's own name for the skill or subagent, and the `file` that it listed, if any."""
        if action.kind not in NOUNS:
            return action
        sent, name = self._sent.get(to, _Sent()), action.fields["name"]
        if action.kind == "agent" and "agent" not in sent.seen:  # a subagent may start one with no list
            sent = self._sent.get(None, sent)
        listed = [each for each in sent.listed if each.kind == action.kind]
        defined = self._defined(action)
        standings = [standing(each, listed) for each in defined]
        entries = (*(each.own for each in standings), *(each.namesake for each in standings))
        entry = next(filter(None, entries), None) if defined else listed_as(name, listed)
        if action.kind == "agent":
            general = self._harness.general_subagent if name == GENERAL else name
            return Action("agent", {**action.fields, "name": entry.name if entry else general})
        if entry:
            return Action("skill", {"name": entry.name, "file": entry.file})
        return Action("skill", {"name": name, "file": None}) if sent.seen.get("skill") else action

    def rivals(self, action: Action) -> list[str]:
        """The subagents of several plugins that a bare name could mean."""
        defined = self._defined(action) if action.kind == "agent" else ()
        return sorted({each.full_name for each in defined}) if len({x.plugin for x in defined}) > 1 else []

    def _defined(self, action: Action) -> list[Definition]:
        return defined_as(action.fields["name"], (each for each in self.defined if each.kind == action.kind))

    def recording(self, gap: str | None) -> Recording[Offer]:
        return Recording(OFFERS, tuple(self._offer(*each) for each in self._sent.items()), gap)

    def _offer(self, to: str | None, sent: _Sent) -> Offer:
        harness = self._harness
        known = {each.name: each for each in harness.own_tools()}

        def classified(name: str) -> ListedTool:
            return known.get(name) or ListedTool(name, ("mcp",) if harness.mcp_tool(name) else ())

        tools = tuple(map(classified, sent.tools))
        deferred = tuple(each if each.kinds else classified(each.name) for each in sent.deferred)
        seen, reachable = dict.fromkeys(kind for kind in sent.seen if sent.seen[kind]), (*tools, *deferred)
        # Without the tool that starts or loads one, there is nothing to list.
        if known and all(each.kinds and "task" not in each.kinds for each in reachable):
            seen["agent"] = None
        if any(each.loads_skills for each in known.values()) and all(
            each.kinds and not each.loads_skills for each in reachable
        ):
            seen["skill"] = None
        lacking = tuple(each for name, each in known.items() if name not in sent.tools)
        return Offer(to, tools, tuple(sent.listed), tuple(seen), deferred, lacking)
