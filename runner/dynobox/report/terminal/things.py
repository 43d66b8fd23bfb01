"""The table of things, laid out for the screen's width."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from dynobox.report.terminal.screen import SIGNS, Line, fitted, width_of
from dynobox.report.things import TITLE, Answer, Look, State, ThingTable, characters

Piece = tuple[str, str]
_SIGNS: dict[State, Piece] = {
    State.WORKS: ("✓", "green"),
    State.BROKEN: ("✗", "bold red"),
    State.NOT_SEEN: ("?", "red"),
    State.SKIPPED: ("○", "yellow"),
    State.NOT_SUPPORTED: ("∅", "dim"),
    State.ACCEPTED: ("!", "yellow"),
}
_NOT_TRIED = ("–", "dim")
_GAP = 2
_NAME_ROOM = 22  # with less, names get lines of their own
_LABEL_ROOM = 9  # for "  total"
_HEADING = 30


def thing_lines(table: ThingTable, screen: int) -> Iterator[Line]:
    yield ()
    yield ((TITLE, "bold"),)
    every = range(len(table.columns))
    worded = screen - sum(_widths(table, worded=True)) >= _NAME_ROOM
    widths = _widths(table, worded=worded)
    bands: list[list[int]] = [[]]  # columns that do not fit go into a further table
    for column in every:
        if bands[-1] and sum(widths[each] for each in (*bands[-1], column)) > screen - _LABEL_ROOM:
            bands.append([])
        bands[-1].append(column)
    for band in bands:
        if band is not bands[0]:
            yield ()
        yield from _Band(table, {column: widths[column] for column in band}, screen, worded).lines()
    yield from _legend(table, screen, worded)


def _cell(answer: Answer | None, worded: bool) -> Piece:
    if answer is None:
        return _NOT_TRIED
    sign, style = _sign(answer.look, worded)
    return " ".join(filter(None, (sign, answer.look.state * worded, _number(answer.characters)))), style


def _sign(look: Look, worded: bool) -> Piece:
    if look.ruling is None:
        return _SIGNS[look.state]
    sign, style = SIGNS[look.ruling]
    plain = worded or look.state in (State.WORKS, State.BROKEN)
    return sign if plain else sign + _SIGNS[look.state][0], style  # a bare ✗ would read as broken


def _number(total: int) -> str:
    return f"{total:,}" if total else ""


def _heading(column: str) -> list[str]:
    return [fitted(part, _HEADING) for part in column.split(" · ")]


def _widths(table: ThingTable, *, worded: bool) -> list[int]:
    """Each with the gap before it."""
    rows, widths = table.rows, []
    for at, (column, total) in enumerate(zip(table.columns, characters(rows), strict=True)):
        texts = (*_heading(column), _number(total), *(_cell(row.answers[at], worded)[0] for row in rows))
        widths.append(_GAP + max(map(width_of, texts)))
    return widths


class _Band:
    def __init__(self, table: ThingTable, widths: dict[int, int], screen: int, worded: bool) -> None:
        self._table, self._widths, self._screen, self._worded = table, widths, screen, worded
        self._indent = "    " if len(table.groups) > 1 else "  "
        room = screen - sum(widths.values())
        self._names = max(_LABEL_ROOM, *(width_of(self._indent + row.name) for row in table.rows))
        whole = self._names + _GAP + max(width_of(row.file) for row in table.rows)
        self._one_line = whole <= room
        self._left = whole if self._one_line else min(self._names, room)

    def lines(self) -> Iterator[Line]:
        table = self._table
        for parts in zip_longest(*map(_heading, table.columns), fillvalue=""):
            if any(parts[column] for column in self._widths):
                yield self._beside((), [(part, "dim") for part in parts])
        for group in table.groups:
            titled = len(table.groups) > 1 and group.title
            if titled:
                yield ((fitted(f"  {group.title}", self._screen), "bold"),)
            for row in group.rows:
                name = (self._indent if group.title else "  ") + row.name
                yield from self._row(name, row.file, [_cell(each, self._worded) for each in row.answers])
            if titled:
                yield from self._total(f"{self._indent}total", characters(group.rows), "dim")
        yield from self._total("  in all", characters(table.rows), "bold")

    def _row(self, name: str, file: str, cells: Sequence[Piece]) -> Iterator[Line]:
        below = f"{self._indent}  "
        own_line: list[Line] = [((below + fitted(file, self._screen - len(below)), "dim"),)] if file else []
        roomy = self._left >= min(self._names, _NAME_ROOM)
        if self._one_line:
            yield self._beside(((_padded(name, self._names + _GAP), ""), (file, "dim")), cells)
        elif roomy and width_of(name) <= self._left:
            yield self._beside(((name, ""),), cells)
            yield from own_line
        elif roomy and width_of(below + file) <= self._left:
            yield ((fitted(name, self._screen), ""),)
            yield self._beside(((below + file, "dim"),), cells)
        else:
            if file and width_of(name + file) + _GAP <= self._screen:
                yield (name, ""), (" " * _GAP + file, "dim")
            else:
                yield ((fitted(name, self._screen), ""),)
                yield from own_line
            yield self._beside((), cells)

    def _total(self, label: str, totals: Sequence[int], style: str) -> Iterator[Line]:
        if any(totals[column] for column in self._widths):
            yield self._beside(((label, style),), [(_number(total), style) for total in totals])

    def _beside(self, left: Line, cells: Sequence[Piece]) -> Line:
        line, behind = list(left), self._left - sum(width_of(text) for text, _ in left)
        for column, width in self._widths.items():
            text, style = cells[column]
            if text:
                line.append((" " * (behind + _GAP) + text, style))
            behind = width - _GAP - width_of(text) if text else behind + width
        return tuple(line)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def _legend(table: ThingTable, screen: int, worded: bool) -> Iterator[Line]:
    used = sorted(filter(None, table.looks), key=lambda look: ([*_SIGNS].index(look.state), look.words))
    signs = (f"{_sign(look, worded)[0]} {look.words}" for look in used if look.ruling or not worded)
    for note in ("  ".join(signs), *table.legend):
        yield from (((f"  {line}", "dim"),) for line in textwrap.wrap(note, max(screen - 2, 1)))
