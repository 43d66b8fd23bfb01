"""Claims made of other assertions."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Literal, Self

from pydantic import model_validator

from dynobox.assertions.base import Assertion, check_steps
from dynobox.assertions.findings import settle
from dynobox.assertions.registry import AnyAssertion
from dynobox.records.evidence import Evidence, Need
from dynobox.records.mcp_use import McpBranch
from dynobox.records.results import Finding
from dynobox.records.status import ClaimStatus
from dynobox.text import clip


class Group(Assertion):
    steps: tuple[AnyAssertion, ...]

    @model_validator(mode="after")
    def _has_steps(self) -> Self:
        check_steps(self.steps)
        return self

    def _listed(self) -> str:
        return "; ".join(step.label or step.describe() for step in self.steps)

    def parts(self) -> Sequence[Assertion]:
        return self.steps

    def needs(self) -> frozenset[Need]:
        return frozenset(need for step in self.steps for need in step.needs())

    def _findings(self, evidence: Evidence) -> list[Finding]:
        return [settle(step, evidence) for step in self.steps]

    @staticmethod
    def _combine(findings: Sequence[Finding], precedence: Sequence[ClaimStatus]) -> Finding:
        """The first status in `precedence` that a step has, with the steps that have it."""
        status = min((finding.status for finding in findings), key=precedence.index)
        deciding = [(number, each) for number, each in enumerate(findings, 1) if each.status is status]
        if status is precedence[0] is ClaimStatus.PASSED:
            del deciding[1:]
        return Finding(
            status,
            observed="; ".join(f"step {number}: {clip(each.observed, 300)}" for number, each in deciding),
            nearest="; ".join(
                f"step {number}: {clip(each.nearest, 300)}" for number, each in deciding if each.nearest
            ),
        )


class AnyOf(Group):
    type: Literal["anyOf"]

    def describe(self) -> str:
        return f"any of ({self._listed()})"

    def check(self, evidence: Evidence) -> Finding:
        findings = self._findings(evidence)
        held = [number for number, each in enumerate(findings, 1) if each.status is ClaimStatus.PASSED]
        return replace(
            self._combine(findings, (ClaimStatus.PASSED, ClaimStatus.UNANSWERED, ClaimStatus.FAILED)),
            matched_branch_index=min(held, default=None),
            mcp_branches=tuple(
                McpBranch(**asdict(each.mcp), branch_index=number, passed=number in held)
                for number, each in enumerate(findings, 1)
                if each.mcp
            ),
        )


class AllOf(Group):
    type: Literal["allOf"]

    def describe(self) -> str:
        return f"all of ({self._listed()})"

    def check(self, evidence: Evidence) -> Finding:
        findings = self._findings(evidence)
        return self._combine(findings, (ClaimStatus.FAILED, ClaimStatus.UNANSWERED, ClaimStatus.PASSED))
