"""report.html. The run's text is only ever JSON in it, never markup."""

import base64
import hashlib
from collections.abc import Hashable
from pathlib import Path
from typing import Any, TypeVar

from dynobox.records.plan import Plan, PlannedClaim
from dynobox.records.results import Outcome, TrialResult
from dynobox.report import changes, comparisons, digest, leniency, outages, stops, things
from dynobox.report.base import Reporter
from dynobox.report.explain import case_name, located, place, rerun, status_words
from dynobox.report.page.timelines import timelines
from dynobox.store.files import dumps, write_text
from dynobox.store.folder import REPORT
from dynobox.text import clip, counted, inert, one_line

T = TypeVar("T", bound=Hashable)

_HERE = Path(__file__).parent
_MAX_TEXT = 4000
_MAX_PASSED_TEXT = 300
_MAX_LISTED = 200


class Page(Reporter):
    def end(self, outcome: Outcome) -> None:
        write_text(self.folder / REPORT, page(outcome, self.folder))


def page(outcome: Outcome, folder: Path) -> str:
    frame, style, script = (
        (_HERE / f"page.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    data = dumps(_data(outcome, folder)).replace("<", "\\u003c")  # nothing can close its element
    return frame.format(policy=policy, style=style, script=script, data=data)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


class _Pool(dict[T, int]):
    def __call__(self, item: T) -> int:
        return self.setdefault(item, len(self))


def _data(outcome: Outcome, folder: Path) -> dict[str, Any]:
    """Each text, cell and claim is stored once, and a trial is a row of indexes."""
    plan, fixed = outcome.plan, leniency.fixed(outcome)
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
        excuse = outcome.excuses.get(result.trial)
        return [
            inert(result.trial),
            cell_of(result),
            result.iteration,
            text(leniency.FIXED if result.trial in fixed else status_words(result.status)),
            result.duration_ms,
            text((excuse.reason if excuse else "") if result.red else result.why_skipped),
            claims,
            [text(each) for each in (*result.diagnostics, *_failed_cases(result))],
            [text(each) for each in result.warnings if each not in result.complaints],
            [text(each) for each in result.complaints],
        ]

    trials = [row(result) for result in outcome.results]
    problems = [(one_line(each.message, 1000), place(located(each.source, plan))) for each in plan.problems]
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
    )
    return {
        "name": one_line(plan.name or ""),
        "verdict": digest.verdict_words(outcome.verdict, outcome),
        "totals": ". ".join(filter(None, (digest.totals(outcome), digest.own_cases(outcome)))),
        "reasons": [
            *filter(None, (outages.headline(outcome), outcome.shard and digest.shard_notice(outcome))),
            *digest.gate_reasons(outcome),
        ],
        "tiers": [
            [one_line(name), digest.verdict_words(tier.verdict, outcome)]
            for name, tier in outcome.tiers.items()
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
        "timelines": timelines(outcome, folder),
    }


def _things(outcome: Outcome) -> dict[str, Any] | None:
    table = things.thing_table(outcome)
    if table is None:
        return None
    index = {result.trial: at for at, result in enumerate(outcome.results)}  # another shard's is not here

    def row(each: things.Row) -> list[object]:
        answers = [
            one and [one.state, one.characters, index.get(one.trial), one.claim] for one in each.answers
        ]
        return [each.name, each.file, answers]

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
