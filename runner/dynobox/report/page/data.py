"""All that the page's script is told of a run."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from dynobox.records.plan import Plan, PlannedClaim
from dynobox.records.results import Outcome, TrialResult
from dynobox.records.status import Status, Verdict
from dynobox.report import changes, comparisons, digest, leniency, outages, stops, things, verdicts
from dynobox.report.explain import case_name, located, place, rerun
from dynobox.report.page.timelines import timelines
from dynobox.report.standing import Standings
from dynobox.report.upload import Upload
from dynobox.text import clip, counted, inert, one_line

T = TypeVar("T", bound=Hashable)

_MAX_TEXT = 4000
_MAX_PASSED_TEXT = 300
_MAX_LISTED = 200


class _Pool(dict[T, int]):
    def __call__(self, item: T) -> int:
        return self.setdefault(item, len(self))


def page_data(outcome: Outcome, folder: Path, upload: Upload | None) -> dict[str, Any]:
    """Each text, cell and claim is stored once, and a trial is a row of indexes."""
    plan, standings = outcome.plan, Standings(outcome)
    sharded = plan.shards > 1 or upload in (Upload.SHARD, Upload.GATE)
    text, cell, claim = _Pool[str](), _Pool[Hashable](), _Pool[PlannedClaim]()
    firsts: dict[int, TrialResult] = {}

    def cell_of(result: TrialResult) -> int:
        """Shards may have run one cell on different releases, and each has its own rerun command."""
        index = cell((result.cell, result.conditions.harness_version, result.cli_in_image))
        firsts.setdefault(index, result)
        return index

    def row(result: TrialResult) -> list[object]:
        claims = []
        for each in result.claims:
            found, most = each.finding, _MAX_PASSED_TEXT if each.passed else _MAX_TEXT
            said = (found.status.value, found.expected, found.observed, found.nearest)
            waiver = [text(found.waiver)] if found.waiver else []
            claims.append([claim(each.planned), *(text(clip(part, most)) for part in said), *waiver])
        standing = standings.of(result)
        return [
            inert(result.trial),
            cell_of(result),
            result.iteration,
            result.shard if sharded and not result.unaffected else 0,
            result.duration_ms,
            result.status.judged,
            result.status is Status.PASSED,
            [text(each) for each in (*standing, digest.trial_cost(result))],
            claims,
            [text(each) for each in (*result.diagnostics, *_failed_cases(result))],
            [text(each) for each in result.warnings if each not in result.complaints],
            [text(each) for each in result.complaints],
        ]

    trials = [row(result) for result in outcome.results]
    problems = [(one_line(each.message, 1000), place(located(each.source, plan))) for each in plan.problems]
    ran = verdicts.tiers(outcome)
    if not (ran or plan.problems):  # with nothing else to show, those that did not run are the news
        ran = dict(outcome.tiers)
    others = {name: tier for name, tier in outcome.tiers.items() if name not in ran}
    idle = [(name, tier.reasons) for name, tier in others.items() if tier.verdict is Verdict.NOT_RUN]
    notes = (
        ("Load problems", problems),
        (leniency.WARNINGS, leniency.warnings(outcome)),
        (changes.TITLE, [(line, "") for line in changes.of_outcome(outcome)]),
        ("Against the baseline", [(inert(line), "") for line, _ in comparisons.with_controls(outcome)]),
        ("Warnings", digest.warnings(outcome)),
        ("Skipped", digest.skips(outcome)),
        ("Accepted", things.accepted(outcome)),
        ("Blame", digest.blame(outcome)),
        (leniency.KNOWN, leniency.known(outcome)),
        ("Flaky trials", leniency.flaky(outcome)),
        ("Cost", [(inert(line), "") for line in digest.costs(outcome)]),
        ("Tiers that did not run", [(one_line(name), one_line("; ".join(why), 1000)) for name, why in idle]),
    )
    return {
        "name": one_line(plan.name or ""),
        "verdict": digest.verdict_words(outcome.verdict, outcome),
        "totals": ". ".join(filter(None, (digest.totals(outcome), digest.own_cases(outcome)))),
        "reasons": [
            *filter(None, (outages.headline(outcome), outcome.shard and digest.shard_notice(outcome))),
            *digest.gate_reasons(replace(outcome, reasons=tuple(verdicts.reasons(outcome)), tiers=ran)),
        ],
        "tiers": [
            [one_line(name), digest.verdict_words(tier.verdict, outcome)] for name, tier in ran.items()
        ],
        "stopped": {one_line(name): stops.LABEL for name, tier in outcome.tiers.items() if tier.stopped},
        "notes": [[title, len(found), found[:_MAX_LISTED]] for title, found in notes if found],
        "texts": [clip(inert(each), _MAX_TEXT) for each in text],
        "cells": [_cell(each, plan) for each in firsts.values()],
        "claims": [
            [one_line(each.label or each.type), place(located(each.source, plan)), each.critical]
            for each in claim
        ],
        "trials": trials,
        "things": _things(outcome),
        "shards": plan.shards,
        "uploaded": upload not in (None, Upload.NONE),
        "timelines": timelines(outcome, folder, upload),
    }


def _things(outcome: Outcome) -> dict[str, Any] | None:
    table = things.thing_table(outcome)
    if table is None:
        return None
    index = {result.trial: at for at, result in enumerate(outcome.results)}  # another shard's is not here

    def answer(one: things.Answer) -> list[object]:
        ruled = (one.look.ruling, one.look.words) if one.look.ruling else ()
        return [one.look.state, one.characters, index.get(one.trial), one.claim, *ruled]

    def row(each: things.Row) -> list[object]:
        return [each.name, each.file, [one and answer(one) for one in each.answers]]

    return {
        "title": things.TITLE,
        "tally": table.tally,
        "legend": table.legend,
        "columns": table.columns,
        "totals": things.characters(table.rows),
        "groups": [
            [each.title, things.characters(each.rows), [*map(row, each.rows)]] for each in table.groups
        ],
        "trials": [at for at, result in enumerate(outcome.results) if things.in_table(result)],
    }


def _cell(result: TrialResult, plan: Plan) -> list[str]:
    cell = result.cell
    column = f"{cell.column} (control)" if cell.baseline else cell.column
    names = (cell.tier, cell.scenario.name, column, cell.harness or "run", cell.variant or "")
    return [*map(one_line, names), place(located(cell.scenario.source, plan)), inert(rerun(result, plan))]


def _failed_cases(result: TrialResult) -> list[str]:
    red = [case for case in result.cases if case.status == "failed"]
    more = (
        [f"{counted(len(red) - _MAX_LISTED, 'more case')}; junit.xml has them"] if red[_MAX_LISTED:] else []
    )
    return [f"failed case {case_name(case)}: {case.message}" for case in red[:_MAX_LISTED]] + more
