"""Claims on the skills, subagents and tools that the harness offered to the scripted model."""

from fnmatch import fnmatchcase
from typing import Literal, Self, get_args

from pydantic import model_validator

from dynobox.assertions.base import Assertion, Negative
from dynobox.assertions.findings import failed, listing, passed, quote, unanswered
from dynobox.assertions.matching.listed import defined_as, listed_as, standing, why_not_offered
from dynobox.assertions.matching.matchers import Text, filled
from dynobox.frozen import frozen
from dynobox.records.channels import AGENTS, OFFERS, SKILLS
from dynobox.records.events import ClaimedKind
from dynobox.records.evidence import Evidence, Need, Unrecorded
from dynobox.records.mcp import flat
from dynobox.records.offers import NOUNS, ListedTool, ListKind, Offer
from dynobox.records.results import Finding
from dynobox.records.source import unknown_name

_KINDS = get_args(ClaimedKind)
_DEFINED = {"skill": SKILLS, "agent": AGENTS}


@frozen
class _Look:
    offered: bool
    observed: str
    nearest: str = ""
    doubt: str | None = None  # why it may have been offered all the same
    leeway: str | None = None  # why it is not offered, and yet not shown to be withheld
    caveat: str | None = None  # what a pass does not show


class OfferAssertion(Assertion):
    skill: Text | None = None
    agent: Text | None = None
    tool: Text | None = None
    to: Text | None = None

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if sum(each is not None for each in (self.skill, self.agent, self.tool)) != 1:
            raise ValueError("give exactly one of skill, agent and tool")
        return self

    def needs(self) -> frozenset[Need]:
        return frozenset(
            {Need(OFFERS)} if self.tool else {Need(OFFERS), Need(_DEFINED[self._kind], self.agent)}
        )

    def blind_spot(self, evidence: Evidence) -> str | None:
        return self._look(evidence).caveat

    @property
    def _kind(self) -> ListKind:
        return "skill" if self.skill else "agent"

    def _sentence(self, verb: str) -> str:
        what = f"tool {self.tool}" if self.tool else f"{NOUNS[self._kind]} {self.skill or self.agent}"
        return f"{f'subagent {self.to}' if self.to else 'the model'} is {verb} the {what}"

    def _look(self, evidence: Evidence) -> _Look:
        looks = [self._look_at(offer, evidence) for offer in self._offers(evidence)]
        return max(looks, key=lambda each: (each.offered, bool(each.doubt)))

    def _look_at(self, offer: Offer, evidence: Evidence) -> _Look:
        if self.tool is not None:
            return _tool(filled(self.tool), offer)
        return _listed(self._kind, filled(self.skill or self.agent or ""), offer, evidence)

    def _offers(self, evidence: Evidence) -> list[Offer]:
        """More than one where a script spells a subagent with and without its plugin."""
        offers, to = evidence[OFFERS], self.to and filled(self.to)
        if own := [each for each in offers if each.to == to or _same_agent(to, each.to, evidence)]:
            meant = {x.full_name for each in own for x in defined_as(each.to or "", evidence.get(AGENTS))}
            if len(meant) > 1:
                raise Unrecorded(f"`to` could mean {' or '.join(sorted(meant))}; write the one that it does")
            return own
        if to is None:
            raise Unrecorded("the harness sent no request that offered tools")
        played = unknown_name("subagent", to, (each.to for each in offers if each.to))
        raise Unrecorded(f"no `agent` step of the script got a request from it: {played}")


def _same_agent(one: str | None, other: str | None, evidence: Evidence) -> bool:
    defined = evidence.get(AGENTS)
    return bool(one and other and set(defined_as(one, defined)) & set(defined_as(other, defined)))


def _listed(kind: ListKind, name: str, offer: Offer, evidence: Evidence) -> _Look:
    noun, entries = NOUNS[kind], [each for each in offer.listed if each.kind == kind]
    doubt = None if kind in offer.seen else f"the harness sent no list of {noun}s that could be read in full"
    defined = evidence[_DEFINED[kind]]
    standings = [(each, standing(each, entries)) for each in defined_as(name, defined)]
    for _, found in standings:
        if own := found.own:
            about = f"with {quote(own.description, 80)}" if own.description else "in a list of names alone"
            return _Look(True, f"it is listed as {own.name}, {about}")
    for definition, found in standings:
        if doubt:
            return _Look(False, "it was not seen", definition.fault or "", doubt)
        named = found.namesake and not found.namesake.bundled
        leeway = "the model can still call that name" if named else None
        return _Look(False, f"it {why_not_offered(definition, found.namesake)}", leeway=leeway)
    unknown = f"the scenario installs no {noun} {quote(name)}"
    if entry := listed_as(name, entries):
        caveat = f"{unknown} from a file that dynobox found, so it may be the CLI's own"
        return _Look(True, f"it is listed as {entry.name}", caveat=None if ":" in entry.name else caveat)
    names = {each.name for each in entries} | {each.full_name for each in defined}
    observed = "it was not seen" if doubt else f"it is not among the {noun}s that were listed"
    caveat = f"{unknown}, so a misspelt name would pass too"
    meant = sorted(each for each in names if _is_loosely(name, each))
    slip = f"{quote(name)} is no name, but may mean {listing(meant, len(meant))}" if meant else None
    return _Look(False, observed, unknown_name(noun, name, names), doubt, slip, caveat)


def _is_loosely(written: str, name: str) -> bool:
    """In another case, or as a glob, a path or a slash command."""
    parts = (each.removesuffix(".md") for each in written.lower().split("/"))
    return any(
        fnmatchcase(each, part) for part in parts for each in (name.lower(), name.lower().split(":")[-1])
    )


def _tool(name: str, offer: Offer) -> _Look:
    def fits(tool: ListedTool) -> bool:
        kinds = (*(tool.kinds or ["unknown"]), *(["skill"] if tool.loads_skills else []))
        return name in kinds or tool.name == name

    if found := [each.name for each in offer.tools if fits(each)]:
        return _Look(True, f"it was offered {listing(found, len(found))}")
    names = [each.name for each in offer.tools]
    observed = f"its tools are {listing(names, len(names), 25)}" if names else "it was offered no tool"
    own = next((each for each in offer.lacking if each.name == name), None)
    kinds = (
        {name} if name in _KINDS else set(own.kinds if own else ["mcp"] if name.startswith("mcp_") else [])
    )
    for each in offer.deferred:
        if fits(each) or (each.name.endswith("*") and kinds & set(each.kinds)):
            return _Look(False, observed, doubt=f"the harness keeps {each.name} behind a tool search")
    strange = [each.name for each in offer.tools if not each.kinds]
    if name in _KINDS:
        unsure = f"dynobox does not know the kind of {listing(strange, len(strange))}" if strange else None
        wider = (f"it has {each.name}, which {each.hides}" for each in offer.tools if each.hides)
        caveat = unsure or (next(wider, None) if name == "shell" else None)
        return _Look(False, observed, doubt=unsure if name == "mcp" else None, caveat=caveat)
    if own:
        return _Look(False, observed)
    known = {*_KINDS, *names, *(each.name for each in offer.lacking)}
    nearest = unknown_name("tool", name, known)
    nearest = nearest if "did you mean" in nearest else ""
    if name.startswith("mcp_") and not any(flat(each).lower() == flat(name).lower() for each in names):
        return _Look(
            False, observed, nearest, caveat=f"{name} was not seen, so a misspelt name would pass too"
        )
    slip = f"{quote(name)} is neither a kind of tool nor a name that this harness is known to use"
    return _Look(False, observed, nearest, leeway=slip)


class Offered(OfferAssertion):
    type: Literal["model.offered"]

    def describe(self) -> str:
        return self._sentence("offered")

    def check(self, evidence: Evidence) -> Finding:
        look = self._look(evidence)
        if look.offered:
            return passed(look.observed)
        if why := evidence.gap(OFFERS) or look.doubt:
            return unanswered(f"{look.observed}; {why}", look.nearest)
        return failed(look.observed, look.nearest)


class NotOffered(Negative, OfferAssertion):
    type: Literal["model.notOffered"]

    def describe(self) -> str:
        return self._sentence("not offered")

    def check(self, evidence: Evidence) -> Finding:
        look = self._look(evidence)
        if look.offered:
            return failed(look.observed)
        if why := evidence.gap(OFFERS) or look.doubt or look.leeway:
            return unanswered(f"{look.observed}; {why}", look.nearest)
        return passed(look.observed)
