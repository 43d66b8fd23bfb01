"""Each shipped thing by each CLI: whether it works, and what it adds to every session."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from dynobox.frozen import frozen
from dynobox.records.plan import Cell, Plan
from dynobox.records.results import Claim, Outcome, TrialResult, grouped, unjudged
from dynobox.records.status import ClaimStatus, SkipKind, Status
from dynobox.records.things import COUNT_WORDS, KIND_WORDS, Thing, ThingKind
from dynobox.report.explain import culprits, fault_of, located, place
from dynobox.report.standing import Standings, Tone
from dynobox.text import and_more, counted, first_few, one_line

TITLE = "What works where"
_NOT_TRIED = "A dash means that it was not tried on that CLI; --harness tries it."
_NUMBERS = "Numbers are the characters added to every session, where the run showed them."
_LONG_RUN = 6
_NAMED = 10


class State(StrEnum):
    """The worst first."""

    BROKEN = "broken"
    NOT_SEEN = "not seen"
    SKIPPED = "skipped"
    NOT_SUPPORTED = "not supported"
    ACCEPTED = "accepted"
    WORKS = "works"


_RANK = {state: rank for rank, state in enumerate(State)}
_KIND_RANK = {kind: rank for rank, kind in enumerate(KIND_WORDS)}
_FOLDS = (State.WORKS, State.NOT_SUPPORTED, State.NOT_SEEN)
_RULINGS: dict[Tone | None, str] = {
    "bad": ", fails the gate",
    "warn": ", does not block",
    "flaky": ", flaky",
    "expected": " as expected",
    None: "",
}


class Look(NamedTuple):
    state: State
    ruling: Tone | None = None  # what the gate makes of the trial, where the state alone would mislead

    @property
    def words(self) -> str:
        return self.state + _RULINGS[self.ruling]

    @property
    def rank(self) -> tuple[bool, int, bool]:
        """The worst first."""
        blocks = self.ruling == "bad" or self == Look(State.BROKEN)
        state = State.ACCEPTED if self.ruling == "expected" else self.state
        return not blocks, _RANK[state], self.ruling is None


@frozen
class Answer:
    """For one thing on one CLI."""

    look: Look
    characters: int = 0
    trial: str = ""  # the one that decided the state
    claim: int = 0  # its place among that trial's claims
    control: bool = False


@frozen
class Row:
    kind: ThingKind
    name: str
    file: str
    answers: tuple[Answer | None, ...]  # None where it was not tried

    @property
    def looks(self) -> tuple[Look | None, ...]:
        return tuple(answer.look if answer else None for answer in self.answers)

    @property
    def overall(self) -> Look:
        """The worst answer of the CLIs that can use it. A control's counts only where there is no other."""
        given = [each for each in self.answers if each]
        looks = [x.look for x in given if not x.control] or [x.look for x in given]
        able = (look for look in looks if look != Look(State.NOT_SUPPORTED))
        worst = min(able, key=lambda look: look.rank, default=Look(State.NOT_SUPPORTED))
        return worst if worst.ruling == "expected" else Look(worst.state)


@frozen
class Group:
    """The things of one owner."""

    title: str
    rows: tuple[Row, ...]


@frozen
class ThingTable:
    """Its text is already inert."""

    columns: tuple[str, ...]
    groups: tuple[Group, ...]
    unaffected: int = 0  # things that --changed left out, which have no row

    @property
    def rows(self) -> list[Row]:
        return [row for group in self.groups for row in group.rows]

    @property
    def looks(self) -> set[Look | None]:
        return {look for row in self.rows for look in row.looks}

    @property
    def legend(self) -> list[str]:
        notes = ((_NUMBERS, any(characters(self.rows))), (_NOT_TRIED, None in self.looks))
        return [note for note, needed in notes if needed]

    @property
    def tally(self) -> str:
        worst = Counter(row.overall for row in self.rows)
        best_first = sorted(worst, key=lambda look: (-_RANK[look.state], look.words))
        parts = (f"{worst[x]:,} {'working' if x.state is State.WORKS else x.words}" for x in best_first)
        rest = f"; {self.unaffected:,} more unaffected" if self.unaffected else ""
        return f"{counted(worst.total(), 'thing')}: {', '.join(parts)}{rest}"


def characters(rows: Iterable[Row]) -> list[int]:
    """The sum for each column."""
    columns = zip(*(row.answers for row in rows), strict=True)
    return [sum(answer.characters for answer in column if answer) for column in columns]


def in_table(result: TrialResult) -> bool:
    """The table says all that a matrix or a pass rate would say of it."""
    about = [claim.planned.thing is not None for claim in result.claims]
    return any(about) and (all(about) or result.cell.scenario.checked is not None)


@frozen
class _Sighting:
    """One claim about a thing, in one trial."""

    thing: Thing
    result: TrialResult
    index: int
    column: str
    state: State

    @property
    def claim(self) -> Claim:
        return self.result.claims[self.index]


def _sightings(results: Sequence[TrialResult]) -> Iterator[_Sighting]:
    traced = {fault_of(each) for each in results if each.status.failed and culprits(each)}
    for result in (each for each in results if not each.unaffected):
        about = [
            (at, claim, claim.planned.thing) for at, claim in enumerate(result.claims) if claim.planned.thing
        ]
        if about:
            column, to_blame = _column(result.cell), len(about) == 1 and fault_of(result) not in traced
            for at, claim, thing in about:
                yield _Sighting(thing, result, at, column, _state(claim, result, to_blame))


def _column(cell: Cell) -> str:
    column = replace(cell, model=None, permission_mode="default").column
    return f"{column} (control)" if cell.baseline else column


def _state(claim: Claim, result: TrialResult, to_blame: bool) -> State:
    """`to_blame`: a fault outside the claims can only be this thing's."""
    if claim.finding.status is ClaimStatus.FAILED:
        return State.BROKEN
    if claim.waived:
        return State.SKIPPED
    if result.red and result.status is not Status.ASSERTION_FAILED:
        return State.BROKEN if result.status.failed and to_blame else State.NOT_SEEN
    if claim.passed:
        return State.ACCEPTED if claim.finding.waiver else State.WORKS
    kind = result.skip.kind if result.skip and not result.skip.broken_promise else None
    if kind is SkipKind.DECLARED:
        return State.SKIPPED
    return State.NOT_SUPPORTED if kind is SkipKind.UNSUPPORTED else State.NOT_SEEN


def _look(seen: _Sighting, tone: Tone | None) -> Look:
    """`tone` is that of its trial, if this report has the trial."""
    state = seen.state
    if state is State.WORKS:
        ruled = tone == "flaky"
    elif state is State.BROKEN:
        ruled = tone in ("warn", "expected")
    else:
        refused = tone == "bad" and not seen.result.status.judged
        ruled = (refused and state is not State.ACCEPTED) or (state, tone) == (State.NOT_SEEN, "expected")
    return Look(state, tone if ruled else None)


def thing_table(outcome: Outcome) -> ThingTable | None:
    # In one shard's view, what other shards have to prove is not yet known to work.
    elsewhere = (
        unjudged(trial, Status.MISSING)
        for trial in outcome.plan.trials
        if outcome.shard not in (None, trial.shard)
        and not trial.unaffected
        and any(claim.thing for claim in trial.claims)
    )
    seen = list(_sightings([*outcome.results, *elsewhere]))
    if not seen:
        return None
    standings = Standings(outcome)
    tones = {each.trial: standings.of(each).tone for each in outcome.results}
    columns = sorted({each.column for each in seen})
    owners = grouped(seen, lambda each: (each.result.cell.scenario.checked or ".", each.thing.owner))
    several = len({folder for folder, _ in owners}) > 1
    groups = []
    for folder, owner in sorted(owners):
        things = grouped(owners[folder, owner], lambda each: each.thing)
        ordered = sorted(things, key=lambda thing: (_KIND_RANK[thing.kind], thing.name))
        title = (f"{owner} in {folder}" if owner else folder) if several else owner or "the project"
        rows = tuple(_row(thing, things[thing], columns, tones, outcome.plan) for thing in ordered)
        groups.append(Group(one_line(title), rows))
    spared = {x.thing for trial in outcome.plan.trials if trial.unaffected for x in trial.claims if x.thing}
    unaffected = len(spared - {each.thing for each in seen})
    return ThingTable(tuple(map(one_line, columns)), tuple(groups), unaffected)


def _row(
    thing: Thing, seen: list[_Sighting], columns: Sequence[str], tones: dict[str, Tone], plan: Plan
) -> Row:
    def look(each: _Sighting) -> Look:
        return _look(each, tones.get(each.result.trial))

    def answer(own: list[_Sighting]) -> Answer:
        # Each trial measures the same text again, so they are not added up.
        most = max(0, *(each.claim.finding.characters or 0 for each in own))
        worst = own[0]
        return Answer(look(worst), most, worst.result.trial, worst.index, worst.result.cell.baseline)

    worst_first = sorted(seen, key=lambda each: look(each).rank)
    by_column = grouped(worst_first, lambda each: each.column)
    sources = list(dict.fromkeys(each.claim.planned.source for each in worst_first))
    return Row(
        thing.kind,
        one_line(replace(thing, owner="").title),
        and_more(place(located(sources[0], plan)), len(sources)),
        tuple(answer(by_column[column]) if column in by_column else None for column in columns),
    )


def folded(table: ThingTable, most: int) -> ThingTable:
    """Long runs of like things become one row each. Past `most` rows, so does each plugin of like things."""
    groups = [replace(group, rows=tuple(_folded_runs(group.rows))) for group in table.groups]
    if len(groups) > 1 and sum(len(group.rows) for group in groups) > most:
        groups = [_folded_owner(whole) or short for whole, short in zip(table.groups, groups, strict=True)]
    return replace(table, groups=tuple(groups))


def _folded_runs(rows: Sequence[Row]) -> Iterator[Row]:
    for kind, own in grouped(rows, lambda row: row.kind).items():
        alike = grouped(own, lambda row: row.looks)
        runs = {looks: run for looks, run in alike.items() if len(run) >= _LONG_RUN and _folds(looks)}
        yield from (_sum(counted(len(run), COUNT_WORDS[kind]), run) for run in runs.values())
        yield from (row for row in own if row.looks not in runs)


def _folded_owner(group: Group) -> Group | None:
    shapes = {row.looks for row in group.rows}
    if len(group.rows) == 1 or len(shapes) > 1 or not _folds(*shapes):
        return None
    return Group("", (_sum(f"{group.title}: {counted(len(group.rows), 'thing')}", group.rows),))


def _folds(looks: Iterable[Look | None]) -> bool:
    return all(look.state in _FOLDS for look in looks if look)


def _sum(name: str, rows: Sequence[Row]) -> Row:
    answers = zip(rows[0].looks, characters(rows), strict=True)
    folder = posixpath.dirname(posixpath.commonprefix([row.file for row in rows]))
    sums = tuple(Answer(look, total) if look else None for look, total in answers)
    return Row(rows[0].kind, name, folder and f"{folder}/", sums)


def accepted(outcome: Outcome) -> list[tuple[str, str]]:
    """Each reason for which a fault was accepted, with the things that it holds for."""
    seen = (each for each in _sightings(outcome.results) if each.state is State.ACCEPTED)
    return _with_things(grouped(seen, lambda each: each.claim.finding.waiver))


def skipped(outcome: Outcome) -> list[tuple[str, str]]:
    """Likewise for each thing that was waived, or whose trial skipped before it was judged."""
    reasons = grouped((each for each in _sightings(outcome.results) if not each.claim.passed), _why_skipped)
    reasons.pop("", None)
    return _with_things(reasons)


def _why_skipped(seen: _Sighting) -> str:
    skip, waiver = seen.result.skip, seen.claim.finding.waiver
    if seen.state is State.SKIPPED and waiver:
        return f"{skip.kind}: {waiver}" if skip else waiver
    return "" if seen.result.decided else seen.result.why_skipped  # that is told for the whole tier


def tells_skip(result: TrialResult) -> bool:
    """`skipped` gives all of this trial's reasons."""
    still_open = [claim for claim in result.claims if not claim.passed]
    return bool(still_open) and not result.unaffected and all(claim.planned.thing for claim in still_open)


def _with_things(reasons: dict[str, list[_Sighting]]) -> list[tuple[str, str]]:
    notes = []
    for reason, seen in reasons.items():
        things = grouped(seen, lambda each: each.thing)
        where = {thing: ", ".join(sorted({each.column for each in own})) for thing, own in things.items()}
        lists = (
            f"on {one_line(columns)}: {first_few((one_line(each.title) for each in own), len(own), _NAMED)}"
            for columns, own in grouped(where, where.__getitem__).items()
        )
        notes.append((one_line(reason, 1000), " · ".join(lists)))
    return notes
