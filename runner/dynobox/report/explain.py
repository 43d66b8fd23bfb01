"""The red trials in order of importance, and the one explanation of each, which every report shows."""

import os
import shlex
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dynobox.frozen import frozen
from dynobox.records.pins import LATEST, Pin, is_version
from dynobox.records.plan import HOST, Cell, Plan
from dynobox.records.regexes import Regex
from dynobox.records.results import Claim, Excuse, JunitCase, Outcome, TrialResult, grouped
from dynobox.records.source import Source
from dynobox.records.status import ClaimStatus, Status
from dynobox.report.upload import Upload
from dynobox.text import and_more, clip, counted, first_few, inert, one_line

_VALUE_LIMIT = 4000
_LABEL_WIDTH = 10
_MAX_CASES = 10
_MAX_WARNINGS = 5
_MAX_CELLS = 10
_COMPLAINT_LINES = 7  # with the title and the first cause, within ten lines
_TRIAL_FOLDER = Regex(r"dynobox-run-\w+/\w+")  # drawn by lot, for each trial
_TIME = Regex(r"\b\d+(\.\d+)? ?m?s\b")
_NO_CAUSE = {
    Status.MISSING: "no result was recorded for this trial",
    Status.INTERRUPTED: "the run was stopped before this trial ended",
}

Facts = tuple[tuple[str, str], ...]
Kept = Path | Upload  # where the reader will find the run folder


@frozen
class Cause:
    """A claim that did not pass, or a fault outside the claims."""

    headline: str
    source: Source | None  # relative to the folder where the run was started
    facts: Facts
    critical: bool = False
    alone: str = ""  # in place of the headline, where nothing else is shown


@frozen
class Explanation:
    """Its text is already inert."""

    cell: str
    causes: tuple[Cause, ...]
    next_steps: Facts
    complaints: Facts = ()  # they come first, since one of them is usually the cause of the rest

    @property
    def message(self) -> str:
        first = self.causes[0]
        return and_more(one_line(first.alone) or first.headline, len(self.causes))

    def shortened(self, causes: int, characters: int) -> "Explanation":
        ranked = sorted(self.causes, key=lambda cause: not cause.critical)
        kept = tuple(
            replace(cause, facts=tuple((name, _cut(text, characters)) for name, text in cause.facts))
            for cause in ranked[:causes]
        )
        more = len(ranked) - len(kept)
        left_out = (("left out", f"{counted(more, 'more cause')}; junit.xml has them"),) if more else ()
        complaints = tuple((name, _cut(text, characters)) for name, text in self.complaints[:causes])
        return Explanation(self.cell, kept, left_out + self.next_steps, complaints)

    def body(self) -> str:
        lines = [f"{name}: {text}".replace("\n", "\n  ") for name, text in self.complaints]
        for cause in self.causes:
            lines.append(f"{cause.headline} ({place(cause.source)})" if cause.source else cause.headline)
            lines += (f"  {line}" for line in aligned(cause.facts))
        return "\n".join([*lines, *aligned(self.next_steps)])


def _cut(text: str, characters: int) -> str:
    """Lines are limited too, since each is indented."""
    lines, most = clip(text, characters).split("\n"), max(characters // 45, 5)
    return "\n".join(lines if len(lines) <= most else [*lines[: most - 1], "…"])


def culprits(result: TrialResult) -> list[Claim]:
    """The claims that a red trial is put down to. A fault outside them may be traced to a shipped thing."""
    if result.status is Status.ASSERTION_FAILED:
        misses = result.misses
        # A thing that is broken comes before those that it kept from being seen.
        return sorted(misses, key=lambda claim: not _broken_thing(claim))
    return list(filter(_broken_thing, result.claims))


def _broken_thing(claim: Claim) -> bool:
    return claim.planned.thing is not None and claim.finding.status is ClaimStatus.FAILED


def fault_of(result: TrialResult) -> Hashable:
    """Equal for the trials of one plugin or project that fail in the same words."""
    owners = frozenset(claim.planned.thing.owner for claim in result.claims if claim.planned.thing)
    claims = culprits(result) if result.status is Status.ASSERTION_FAILED else ()
    words = tuple((x.planned.source, x.planned.label, _anywhere(x.finding.observed)) for x in claims)
    said = _anywhere(*result.diagnostics)
    return result.cell.tier, result.cell.scenario.checked, owners, result.status, said, words


def _anywhere(*texts: str) -> tuple[str, ...]:
    """Without the name of the trial's own folder, which differs and means nothing."""
    return tuple(_TRIAL_FOLDER.sub("", text) for text in texts)


def waiver_word(claim: Claim) -> str:
    return "accepted" if claim.passed else "skipped"


def explain(result: TrialResult, plan: Plan, kept: Kept) -> Explanation:
    blamed = culprits(result)
    causes = tuple(_claim(claim, result, plan) for claim in blamed)
    if causes and result.status is not Status.ASSERTION_FAILED:
        causes = (_traced(_fault(result, plan), blamed[0], result, plan), *causes[1:])
    elif not causes or result.diagnostics:
        causes += (_fault(result, plan),)
    causes = _with_warnings(causes, result)
    steps = _facts(
        ("evidence", _evidence(result, plan, kept)),
        ("work dir", result.work_dir or ""),
        ("rerun", rerun(result, plan)),
    )
    return Explanation(trial_name(result.cell, result.iteration), causes, steps, _complaints(result))


def _complaints(result: TrialResult) -> Facts:
    """Each has its first line, and they share what room is left."""
    said = next(iter(result.diagnostics), "")
    texts = [inert(text).split("\n") for text in result.complaints if text != said]
    if len(texts) > _COMPLAINT_LINES:
        more = len(texts) - _COMPLAINT_LINES + 1
        texts[_COMPLAINT_LINES - 1 :] = [[f"and {more} more, among the warnings"]]
    spare = _COMPLAINT_LINES // max(len(texts), 1) - 1
    kept = ([first, *rest[-spare:]] if spare else [first] for first, *rest in texts)
    return _facts(*(("complaint", "\n".join(lines)) for lines in kept))


def _evidence(result: TrialResult, plan: Plan, kept: Kept) -> str:
    if not result.evidence:
        return ""
    return kept.place_of(result, plan) if isinstance(kept, Upload) else shown(kept / result.evidence)


def _with_warnings(causes: tuple[Cause, ...], result: TrialResult) -> tuple[Cause, ...]:
    """A hook that never fired is often the cause. They go on the one that is never cut."""
    said = "\n".join(result.diagnostics)
    fresh = [text for text in result.warnings if text not in said and text not in result.complaints][
        :_MAX_WARNINGS
    ]
    facts = _facts(*(("warning", text) for text in fresh))
    lead = min(causes, key=lambda cause: not cause.critical)
    return tuple(replace(each, facts=each.facts + facts) if each is lead else each for each in causes)


def own_warnings(result: TrialResult) -> list[str]:
    """In a check, the complaint that ended a trial is told with its failure alone."""
    told = result.diagnostics if result.cell.scenario.checked is not None else ()
    return [text for text in result.warnings if text not in told]


def examples(results: Sequence[TrialResult], most: int = 3) -> str:
    """By cell, so that the iterations of one do not crowd out the others."""
    cells = grouped(results, lambda each: each.cell)
    return first_few(map(_cell_name, cells.values()), len(cells), most)


def case_name(case: JunitCase) -> str:
    return one_line(f"{case.classname} › {case.name}" if case.classname else case.name)


def _failed_cases(result: TrialResult) -> Facts:
    red = [case for case in result.cases if case.status == "failed"]
    facts = [("case", f"{case_name(case)}: {one_line(case.message)}") for case in red[:_MAX_CASES]]
    if len(red) > _MAX_CASES:
        facts.append(("left out", f"{counted(len(red) - _MAX_CASES, 'more case')}; junit.xml has them"))
    return _facts(*facts)


def _claim(claim: Claim, result: TrialResult, plan: Plan) -> Cause:
    planned, finding = claim.planned, claim.finding
    state = "unanswered" if finding.status is ClaimStatus.UNANSWERED else "failed"
    subject, expected = planned.label or planned.type, finding.expected
    if planned.thing and result.cell.scenario.checked is not None:  # in the words of the table
        state = "broken" if _broken_thing(claim) else "not seen"
        subject, expected = planned.thing.title, ""
    headline = f"{'critical claim ' if planned.critical else ''}{state}: {subject}"
    facts = _facts(("expected", expected), ("observed", finding.observed), ("nearest", finding.nearest))
    source = located(planned.source, plan)
    if planned.type == "run.junit":
        facts += _failed_cases(result)
    if planned.type == "harness.noComplaints" and finding.status is ClaimStatus.FAILED and result.complaints:
        # They stand above it already.
        return Cause(one_line(headline), source, (), planned.critical, f"complaint: {finding.observed}")
    return Cause(one_line(headline), source, facts, planned.critical)


def no_cause(status: Status) -> str:
    """What is said of a trial that has no diagnostic."""
    return _NO_CAUSE.get(status, "no cause was recorded")


def _fault(result: TrialResult, plan: Plan) -> Cause:
    text = inert("\n".join(result.diagnostics)).strip() or no_cause(result.status)
    first, _, rest = text.partition("\n")
    headline = one_line(f"{status_words(result.status)}: {first}")
    details = text if headline.endswith("…") else rest
    return Cause(headline, located(result.cell.scenario.source, plan), _facts(("details", details)))


def _echoes(claim: Claim, result: TrialResult) -> bool:
    return bool(result.diagnostics) and claim.finding.observed.removesuffix("…") in "\n".join(
        result.diagnostics
    )


def _traced(fault: Cause, claim: Claim, result: TrialResult, plan: Plan) -> Cause:
    planned, fresh = claim.planned, "" if _echoes(claim, result) else claim.finding.observed
    facts = fault.facts + _facts(
        ("broken", planned.thing.title if planned.thing else ""), ("observed", fresh)
    )
    return Cause(fault.headline, located(planned.source, plan), facts, planned.critical)


def _facts(*pairs: tuple[str, str]) -> Facts:
    return tuple((name, clip(inert(text).strip("\n"), _VALUE_LIMIT)) for name, text in pairs if text)


def aligned(facts: Facts) -> Iterator[str]:
    for name, text in facts:
        for index, line in enumerate(text.split("\n")):
            yield f"{'' if index else name + ':':<{_LABEL_WIDTH}}{line}"


def rerun(result: TrialResult, plan: Plan) -> str:
    """Repeats this one trial, on the release of its CLI that it ran on."""
    cell, checked = result.cell, result.cell.scenario.checked
    known = (result.conditions.harness_version, cell.version)
    version = next((each for each in known if each and (is_version(each) or each == LATEST)), None)
    path = located(cell.scenario.source if checked is None else Source(checked), plan).file
    flags = {
        "--tier": cell.tier,
        "--scenario": cell.scenario.id,
        "--harness": cell.harness and str(Pin(cell.harness, version)),
        "--model": cell.model,
        "--variant": cell.variant,
        "--backend": cell.backend if cell.backend != HOST else None,
        "--permission-mode": cell.permission_mode if cell.permission_mode != "default" else None,
    }
    if checked is not None:  # `check` chooses these itself
        flags |= dict.fromkeys(("--tier", "--model", "--permission-mode"))
    words = ["dynobox", "run" if checked is None else "check", f"./{path}" if path.startswith("-") else path]
    for flag, value in flags.items():
        if value:
            words += (flag, value)
    words += ("--exact", "--iterations", "1")
    if version and not result.cli_in_image:
        words.append("--install")
    return shlex.join(words)


def trial_name(cell: Cell, iteration: int = 1) -> str:
    name = f"{one_line(cell.tier)} › {one_line(cell.scenario.name)} › {one_line(cell.column)}"
    return name if iteration == 1 else f"{name} (iteration {iteration})"


def status_words(status: Status) -> str:
    return status.value.replace("_", " ")


def located(source: Source, plan: Plan) -> Source:
    file = os.path.normpath(os.path.join(plan.root, source.file))
    # From a subfolder, the way up to the root may lead straight back down.
    return Source(os.path.relpath(file) if file.startswith("../") else file, source.line)


def place(source: Source) -> str:
    return f"{one_line(source.file, 1000)}:{source.line}"


def shown(path: Path) -> str:
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


@frozen
class Failure:
    """The trials that failed in the same way, or those that a shard left without a verdict."""

    results: list[TrialResult]
    excuse: Excuse | None  # None when it blocks

    @property
    def note(self) -> str:
        return f" (does not block: {self.excuse.reason})" if self.excuse else ""

    @property
    def control(self) -> bool:
        return bool(self.excuse and self.excuse.expected) and self.results[0].cell.baseline

    @property
    def known(self) -> bool:
        return bool(self.excuse and self.excuse.expected and self.results[0].cell.expect_fail)

    @property
    def of_a_trial(self) -> bool:
        """Its first trial stands for the others."""
        return len(self.results) == 1 or self.results[0].status.failed

    @property
    def cells(self) -> list[list[TrialResult]]:
        """Its trials by cell. There are none to name for a shard that was lost."""
        return list(grouped(self.results, lambda each: each.cell).values()) if self.of_a_trial else [[]]

    def explained(self, plan: Plan, kept: Kept) -> Explanation:
        first = self.results[0]
        if self.of_a_trial:
            told = explain(first, plan, kept)
            own, *rest = self.cells
            others = first_few((_cell_name(each, first.cell) for each in rest), len(rest), _MAX_CELLS)
            steps = _facts(("also in", others)) + told.next_steps
            return replace(told, cell=_cell_name(own), next_steps=steps)
        where = f"shard {first.shard} of {plan.shards}" if plan.shards > 1 else "the run"
        why = one_line(next(iter(first.diagnostics), "")) or "they have no verdict"
        headline = f"{counted(len(self.results), 'trial')} {status_words(first.status)}: {why}"
        return Explanation(where, (Cause(headline, None, _facts(("trials", examples(self.results)))),), ())


def _cell_name(trials: Sequence[TrialResult], beside: Cell | None = None) -> str:
    """Of one cell's trials. Beside a cell of the same scenario, its column is enough."""
    cell, iteration = trials[0].cell, trials[0].iteration
    name = one_line(cell.column) if beside and beside.scenario == cell.scenario else trial_name(cell)
    if len(trials) > 1:
        return f"{name} ({len(trials):,} iterations)"
    return name if iteration == 1 else f"{name} (iteration {iteration})"


def failures(outcome: Outcome) -> list[Failure]:
    """The most important first."""
    excuse = outcome.excuses.get
    failed = (each for each in outcome.results if each.status.failed)
    alike = grouped(failed, lambda each: (_sameness(each), excuse(each.trial)))
    found = [Failure(own, why) for (_, why), results in alike.items() for own in _by_culprits(results)]
    lost = (each for each in outcome.results if each.red and not each.status.failed)
    groups = grouped(lost, lambda each: (each.shard, each.status, excuse(each.trial)))
    found += (Failure(results, why) for (_, _, why), results in groups.items())
    return sorted(found, key=_rank)


def _sameness(result: TrialResult) -> Hashable:
    """All that an explanation is made from, so that a failure which differs is never hidden."""
    if result.cell.scenario.checked is not None:
        return fault_of(result)
    found = ((each.planned, each.finding) for each in culprits(result))
    # `nearest` often quotes a command's last line, which says how long it took.
    claims = tuple(
        (planned, x.status, _anywhere(x.expected, x.observed, _TIME.sub("", x.nearest)))
        for planned, x in found
    )
    cases = tuple(_anywhere(case_name(x), x.message) for x in result.cases if x.status == "failed")
    said = tuple(_anywhere(*each) for each in (result.diagnostics, result.complaints, result.warnings))
    return result.cell.scenario_key, result.status, claims, cases, said


def _by_culprits(results: list[TrialResult]) -> list[list[TrialResult]]:
    """Like words that are traced to different things stay apart. Untraced ones join the first."""
    groups = grouped(results, _traces)
    # A trial of one thing is put down to it for want of another, so a trial of many knows better.
    untraced = sorted(groups.pop((), []), key=lambda each: len(each.claims) == 1)
    first, *rest = list(groups.values()) or [[]]
    return [first + untraced, *rest]


def _traces(result: TrialResult) -> tuple[tuple[Source, str], ...]:
    own = (each for each in culprits(result) if len(result.claims) > 1 or not _echoes(each, result))
    return tuple((each.planned.source, each.planned.label) for each in own)


def _rank(failure: Failure) -> tuple[bool, ...]:
    first = failure.results[0]
    critical = first.critical_misses
    return bool(failure.excuse), not first.cell.rated, not critical, first.status.failed, first.iteration > 1
