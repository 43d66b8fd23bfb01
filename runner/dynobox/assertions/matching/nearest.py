"""Finds what came closest to a wanted text, at a cost linear in the evidence."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from operator import add

from dynobox.assertions.findings import quote
from dynobox.records.regexes import Regex

_COMPARED = 200  # characters of each candidate
_CONTEXT = 60
NEAR = 0.5  # unrelated lines of one language share many pairs of letters
_LEAST_START = 8  # a shorter start of a text is found anywhere
_FEW = 100  # so many candidates are all compared
_EACH_WAY = 12  # of more, so many for each way of being alike
_RARE_WORDS = 4
_WORD = Regex(r"[^\W_]+")


@lru_cache(maxsize=512)  # a claim's own text is compared with one candidate after another
def _pairs(start: str) -> frozenset[str]:
    text = start.lower()
    return frozenset(map(add, text, text[1:])) or frozenset({text})


def likeness(one: str, other: str) -> float:
    """From 0 to 1: the share of neighbouring characters in common."""
    ours, theirs = _pairs(one[:_COMPARED]), _pairs(other[:_COMPARED])
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def closest(wanted: str, candidates: Iterable[str]) -> str | None:
    best = max(candidates, key=lambda candidate: likeness(wanted, candidate), default=None)
    return best if best is not None and likeness(wanted, best) >= NEAR else None


class Nearby:
    """`closest` for many claims on the same candidates, at a cost for each that does not grow with those.

    It compares only the ones that start or end most like the wanted text, or share its rarest words.
    """

    def __init__(self, candidates: Iterable[str]) -> None:
        self._candidates = list(dict.fromkeys(candidates))
        keys = [_key(each) for each in self._candidates]
        self._by_start = sorted((key, at) for at, key in enumerate(keys))
        self._by_end = sorted((key[::-1], at) for at, key in enumerate(keys))
        self._by_word = defaultdict[str, list[int]](list)
        for at, key in enumerate(keys):
            for word in set(_WORD.findall(key)):
                self._by_word[word].append(at)

    def closest(self, wanted: str) -> str | None:
        if len(self._candidates) <= _FEW:
            return closest(wanted, self._candidates)
        key, likely = _key(wanted), set[int]()
        for order, sought in ((self._by_start, key), (self._by_end, key[::-1])):
            place = bisect_left(order, (sought, 0))
            likely.update(at for _, at in order[max(0, place - _EACH_WAY) : place + _EACH_WAY])
        holders = filter(None, map(self._by_word.get, dict.fromkeys(_WORD.findall(key))))
        for each in sorted(holders, key=len)[:_RARE_WORDS]:
            likely.update(each[:_EACH_WAY])
        return closest(wanted, (self._candidates[at] for at in sorted(likely)))


def _key(text: str) -> str:
    return text[:_COMPARED].strip().lower()


def excerpt(text: str, start: int, end: int) -> str:
    """The match with some of its line around it."""
    before = text[max(0, start - _CONTEXT) : start].rpartition("\n")[2]
    after = text[end : end + _CONTEXT].partition("\n")[0]
    return quote(before + text[start:end] + after)


def divergence(wanted: str, text: str) -> str:
    pairs = enumerate(zip(wanted, text, strict=False))
    at = next((at for at, (ours, theirs) in pairs if ours != theirs), min(len(wanted), len(text)))
    has = quote(text[at:], 40) if text[at:] else "the end"
    needs = quote(wanted[at:], 40) if wanted[at:] else "the end"
    return f"after {at} equal characters comes {has}, not {needs}"


@lru_cache(maxsize=4)  # many claims may fail on one text
def _lines(start: str) -> Nearby:
    return Nearby(start.split("\n", 20_000))


@lru_cache(maxsize=4)
def _loosened(text: str) -> tuple[str, str]:
    return text.lower(), " ".join(text.split())


def nearest_line(wanted: str, text: str) -> str:
    line = _lines(text[:1_000_000]).closest(wanted)
    return "" if line is None else f"the closest line is {quote(line)}"


def nearest_text(wanted: str, text: str) -> str:
    """How `text`, which does not hold `wanted`, comes closest to holding it."""
    lower, squeezed = _loosened(text)
    if (at := lower.find(wanted.lower())) >= 0:
        return f"{excerpt(text, at, at + len(wanted))} differs only in upper and lower case"
    words = " ".join(wanted.split())
    if words and (at := squeezed.find(words)) >= 0:
        return f"{excerpt(squeezed, at, at + len(words))} differs only in white space"
    for length in (len(wanted) * 3 // 4, len(wanted) // 2):
        if length >= _LEAST_START and (at := text.find(wanted[:length])) >= 0:
            return f"{excerpt(text, at, at + length)}: {divergence(wanted, text[at:])}"
    return nearest_line(wanted, text)
