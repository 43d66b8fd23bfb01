"""The claim that each trial of a tier with `siblings` has."""

from typing import Literal

from dynobox.assertions.base import Assertion
from dynobox.assertions.findings import failed, passed, unanswered
from dynobox.records.channels import SERVICES_AT_LAUNCH, SIBLINGS
from dynobox.records.evidence import Evidence, Need
from dynobox.records.results import Finding
from dynobox.text import counted


class Overlapped(Assertion):
    type: Literal["siblings.overlapped"] = "siblings.overlapped"

    def describe(self) -> str:
        return "it runs beside its siblings, in one repository, with all their services up"

    def needs(self) -> frozenset[Need]:
        return frozenset({Need(SIBLINGS)})

    def check(self, evidence: Evidence) -> Finding:
        siblings = evidence[SIBLINGS]
        if not siblings:
            return failed("it had no sibling: no other scenario of its file ran in this column and round")
        for each in siblings:
            if not each.worktree:
                return failed(f"its sibling {each.trial} did not get as far as its launch")
            if not each.linked:
                return failed(f"git does not list the worktree of {each.trial} in this trial's repository")
        services = [("this trial", state) for state in evidence.get(SERVICES_AT_LAUNCH)]
        services += ((each.trial, state) for each in siblings for state in each.services)
        for owner, state in sorted(services, key=lambda pair: pair[1].alive is None):
            if not state.alive:
                why = f"service {state.service} of {owner}, once all were ready: {state.fate}"
                return unanswered(why) if state.alive is None else failed(why)
        ports = ", ".join(f"{state.service} on {state.port}" for _, state in services)
        beside = f"git lists the worktree of {counted(len(siblings), 'sibling')}, launched with it"
        return passed(beside + (f"; up at one moment: {ports}" if ports else ""))
