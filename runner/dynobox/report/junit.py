"""junit.xml, in the form that the common readers agree on. It is never greener than the gate."""

import html
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from dynobox.frozen import frozen
from dynobox.records.plan import Plan
from dynobox.records.regexes import Regex
from dynobox.records.results import Excuse, GateWarning, Outcome, TrialResult
from dynobox.records.source import Source
from dynobox.records.status import Status, Verdict
from dynobox.report import digest, leniency
from dynobox.report.base import Reporter
from dynobox.report.explain import Kept, case_name, culprits, explain, located, place, waiver_word
from dynobox.store.files import write_pieces
from dynobox.store.folder import JUNIT
from dynobox.text import inert, one_line

_BATCH = 1000
_RUN = "dynobox"
# GitLab links the file that this names in a case's output, and a Jenkins plugin copies it.
_ATTACHMENT = Regex(r"\[\[(?=ATTACHMENT\|)")
_SUFFIX = Regex(r"\.dyno\.\w+$")


@frozen
class _XmlCase:
    classname: str
    name: str
    source: Source | None = None
    ms: int = 0
    result: Literal["failure", "error", "skipped"] | None = None
    type: str = ""
    message: str = ""
    body: str = ""
    output: str = ""


class JUnit(Reporter):
    def __init__(self, folder: Path, kept: Kept | None = None) -> None:
        super().__init__(folder)
        self._kept = kept or folder

    def end(self, outcome: Outcome) -> None:
        write_pieces(self.folder / JUNIT, _pieces(outcome, self._kept))


def _pieces(outcome: Outcome, kept: Kept) -> Iterator[str]:
    """A few cases at a time: the whole tree of a large run would take more memory than its results."""
    suites = list(_suites(outcome, kept)) or [(_RUN, [_nothing(outcome.plan)])]
    taken: dict[tuple[str, str], int] = {}
    yield '<?xml version="1.0" encoding="utf-8"?>\n'
    everything = [case for _, cases in suites for case in cases]
    yield f"<testsuites {_totals(_RUN, everything, outcome.duration_ms)}>\n"
    for name, cases in suites:
        yield f"  <testsuite {_totals(name, cases, sum(case.ms for case in cases))}>\n"
        for start in range(0, len(cases), _BATCH):
            batch = _element(cases[start : start + _BATCH], taken)
            ElementTree.indent(batch, level=1)
            text = ElementTree.tostring(batch, encoding="unicode")
            yield text[text.index(">") + 2 : text.rindex("<")].rstrip(" ")
        yield "  </testsuite>\n"
    yield "</testsuites>\n"


def _totals(name: str, cases: Sequence[_XmlCase], ms: int) -> str:
    counts = Counter(case.result for case in cases)
    title = html.escape(one_line(name) or "unnamed")
    return (
        f'name="{title}" tests="{len(cases)}" failures="{counts["failure"]}" '
        f'errors="{counts["error"]}" skipped="{counts["skipped"]}" time="{ms / 1000:.3f}"'
    )


def _suites(outcome: Outcome, kept: Kept) -> Iterator[tuple[str, list[_XmlCase]]]:
    plan, any_red = outcome.plan, False
    fixed, replaced = leniency.fixed(outcome), leniency.replaced(outcome)
    for name, results in digest.by_tier(outcome).items():
        cases: list[_XmlCase] = []
        for result in results:
            trial = _against_expectation(_trial(result, plan, kept), result, plan, result.trial in fixed)
            if failure := replaced.get(result.trial):
                trial = _noted(trial, f"flaky: it failed in {leniency.told(failure)}")
            why = outcome.excuses.get(result.trial) if result.red or result.trial in fixed else None
            cases += (_marked(case, why) for case in (trial, *_own(result, trial)))
        blocked = any(map(outcome.blocks, results))
        tier = outcome.tiers.get(name)
        cases = _warned(cases, tier.warnings) if tier and tier.warnings else cases
        # A trial's own case cannot say that it blocks against a baseline, or in spite of a re-run.
        untold = tier and (tier.regressed or tier.replaced or not (blocked or tier.fixed))
        if tier and tier.verdict is Verdict.FAILED and untold:
            cases.append(_gate(name, tier.reasons))
        any_red = any_red or blocked or bool(tier and tier.verdict is Verdict.FAILED)
        if cases:
            yield name, cases
    cases = []
    for problem in plan.problems:
        where = place(located(problem.source, plan))
        body = f"{where}: {problem.message}"
        cases.append(
            _XmlCase(f"{_RUN}.load", where, problem.source, 0, "error", "load", problem.message, body)
        )
    if outcome.verdict is Verdict.FAILED and not cases and (outcome.reasons or not any_red):
        cases.append(_gate(_RUN, outcome.reasons))
    if cases:
        yield _RUN, cases


def _against_expectation(case: _XmlCase, result: TrialResult, plan: Plan, fixed: bool) -> _XmlCase:
    if not (entry := result.cell.expect_fail):
        return case
    if not fixed:
        return _noted(case, f"expected to fail: {entry.reason}")
    text = leniency.outdated(entry, plan)
    return replace(case, result="failure", type="expectFail", message=text, body=text, source=entry.source)


def _noted(case: _XmlCase, line: str) -> _XmlCase:
    return replace(case, output=f"{case.output}\n{line}" if case.output else line)


def _warned(cases: list[_XmlCase], warnings: Sequence[GateWarning]) -> list[_XmlCase]:
    """The tier's first case carries them, as few readers show a suite's own output."""
    text = "\n".join(f"warning: {each.message}" for each in warnings)
    return [*(_noted(each, text) for each in cases[:1]), *cases[1:]]


def _nothing(plan: Plan) -> _XmlCase:
    """Jenkins fails a build whose report has no case."""
    text = (
        "\n".join(f"{tier.name}: {tier.not_run}" for tier in plan.tiers if tier.not_run) or "it has no trial"
    )
    return _XmlCase(f"{_RUN}.run", "nothing ran", result="skipped", message=text, body=text)


def _gate(name: str, reasons: Sequence[str]) -> _XmlCase:
    text = "\n".join(reasons) or "the gate failed"
    return _XmlCase(f"{name}.gate", "gate", result="error", type="gate", message=text, body=text)


def _marked(case: _XmlCase, excuse: Excuse | None) -> _XmlCase:
    if not excuse or case.result not in ("failure", "error"):
        return case
    text = f"does not block ({excuse.reason}): "
    # JUnit readers know an expected failure as a skip.
    result = "skipped" if excuse.expected else case.result
    return replace(case, result=result, message=text + case.message, body=text + case.body)


def _own(result: TrialResult, trial: _XmlCase) -> Iterator[_XmlCase]:
    classname = f"{trial.classname}.{result.cell.scenario.id.replace('.', '_')}"
    suffix = trial.name.removeprefix(result.cell.scenario.name)
    for own in result.cases:
        case = _XmlCase(classname, case_name(own) + suffix, result.cell.scenario.source, own.duration_ms)
        if own.status != "passed":
            kind: Literal["failure", "skipped"] = "failure" if own.status == "failed" else "skipped"
            case = replace(case, result=kind, type="case", message=own.message, body=own.message)
        yield case


def _trial(result: TrialResult, plan: Plan, kept: Kept) -> _XmlCase:
    cell, source = result.cell, result.cell.scenario.source
    # Jenkins splits a class name at its last dot.
    classname = f"{cell.tier}.{_SUFFIX.sub('', source.file).replace('.', '_')}"
    name = f"{cell.scenario.name} [{cell.column}]" + (f" #{result.iteration}" if result.iteration > 1 else "")
    output = "\n".join([*(f"warning: {warning}" for warning in result.warnings), *_waivers(result)])
    case = _XmlCase(classname, name, source, result.duration_ms, output=output)
    if result.red:
        why = explain(result, plan, kept)
        body = f"{why.cell}\n{why.body()}"
        case = replace(case, result="error", type=result.status.value, message=why.message, body=body)
        case = replace(case, source=next((claim.planned.source for claim in culprits(result)), source))
        if result.status is Status.ASSERTION_FAILED:
            return replace(case, result="failure")
    elif result.status is Status.SKIPPED:
        text = result.why_skipped or "skipped"
        return replace(case, result="skipped", message=text, body=text)
    return case


def _waivers(result: TrialResult) -> Iterator[str]:
    for claim in result.claims:
        planned, waiver = claim.planned, claim.finding.waiver
        said = f"{planned.thing.title if planned.thing else planned.label}: {waiver}"
        if waiver and said not in result.why_skipped:
            yield f"{waiver_word(claim)}: {said}"


def _element(cases: list[_XmlCase], taken: dict[tuple[str, str], int]) -> ElementTree.Element:
    """The only door to junit-xml, which neither cleans text fully nor writes a failure that has none."""
    from junit_xml import TestCase, TestSuite

    built = []
    for case in cases:
        key = classname, title = one_line(case.classname, 1000), one_line(case.name, 1000) or "unnamed"
        taken[key] = taken.get(key, 0) + 1  # some readers drop a repeated name
        test = TestCase(
            title if taken[key] == 1 else f"{title} ({taken[key]})",
            classname=classname,
            elapsed_sec=case.ms / 1000,
            stdout=_ATTACHMENT.sub("[[ ", inert(case.output)),
            file=case.source and one_line(case.source.file, 1000),
            line=case.source and case.source.line,
        )
        message = one_line(case.message) or case.type or "no message"
        body = inert(case.body) or message
        if case.result == "skipped":
            test.add_skipped_info(message, body)
        elif case.result:
            (test.add_failure_info if case.result == "failure" else test.add_error_info)(
                message, body, case.type
            )
        built.append(test)
    element: ElementTree.Element = TestSuite("batch", built).build_xml_doc()
    for child, case in zip(element.iter("testcase"), cases, strict=True):
        child.set("time", f"{case.ms / 1000:.3f}")  # junit-xml leaves out a time of 0
    return element
