"""Verifies both ends, and narrows the releases between them."""

import itertools
import shutil
from collections.abc import Callable, Collection, Iterable, Sequence

from dynobox.analysis.bisect.bench import Tried
from dynobox.analysis.bisect.symptoms import State, Symptom, cause_of, symptoms_in
from dynobox.records.errors import DynoboxError
from dynobox.records.plan import Cell
from dynobox.records.results import TrialResult
from dynobox.records.status import Status
from dynobox.text import and_more, counted, one_line

PATIENCE = 10  # releases in a row that could not be judged: by then the fault is hardly theirs


class Search:
    def __init__(
        self,
        versions: Sequence[str],
        run: Callable[[str, Collection[Cell] | None], Tried],
        say: Callable[[str], None],
    ) -> None:
        self.versions, self._run, self._say = versions, run, say
        self._good, self._bad = 0, len(versions) - 1
        self._unjudged: dict[int, str] = {}
        self.symptoms: list[Symptom] = []  # empty until both ends are verified
        self.evidence: Tried | None = None  # of the oldest bad release

    @property
    def last_good(self) -> str:
        return self.versions[self._good]

    @property
    def suspects(self) -> Sequence[str]:
        """One of these is the first bad release. The last is known to be bad."""
        return self.versions[self._good + 1 : self._bad + 1]

    @property
    def why_unjudged(self) -> dict[str, str]:
        return {self.versions[at]: why for at, why in self._unjudged.items()}

    def verify_ends(self) -> None:
        good, bad = self.versions[0], self.versions[-1]
        self._say(f"{bad}: checking that it is bad")
        on_bad = self._run(bad, None)
        if not (found := symptoms_in(_all(on_bad))):
            passed = any(each.status is Status.PASSED for each in _all(on_bad))
            never = {each.id for each in on_bad.plan.trials if each.skip}
            if passed and not _doubt(each for each in _all(on_bad) if each.trial not in never):
                _discard(on_bad)
                raise DynoboxError(f"{bad} is not bad: nothing fails on it")
            raise _refusal(f"{bad} cannot be shown to be bad", on_bad)
        self._say(f"  bad: {_told(found, on_bad)}")
        self._say(f"{good}: checking that it is good")
        on_good = self._run(good, {each.place for each in found})
        states = {each: _state(each, on_good) for each in found}
        new = [each for each in found if states[each] is State.GOOD]
        if not new:
            _discard(on_bad)
            fails = State.BAD in states.values()
            raise _refusal(f"{good} {'is not good' if fails else 'cannot be shown to be good'}", on_good)
        self._say("  good")
        for state, words in ((State.BAD, "fails on both ends"), (State.UNKNOWN, f"was not judged on {good}")):
            if old := [each for each in found if states[each] is state]:
                self._say(f"  left out, as it {words}: {_told(old, on_bad)}")
        _discard(on_good)
        self.symptoms, self.evidence = new, on_bad

    def narrow(self) -> None:
        in_a_row = 0
        while (at := self._next()) is not None:
            if in_a_row == PATIENCE:
                self._say(f"Giving up: {PATIENCE} releases in a row could not be judged.")
                return
            left = len(self.suspects)
            about = counted((left - 1).bit_length(), "run")
            self._say(f"{self.versions[at]}: {left} releases left, about {about}")
            self._judge(at, self._run(self.versions[at], {each.place for each in self.symptoms}))
            in_a_row = in_a_row + 1 if at in self._unjudged else 0

    def confirm(self) -> None:
        """A failure by chance on BAD would make every other release look good, and BAD the first bad one."""
        bad = self.versions[-1]
        if self.versions[self._bad] != bad:
            return
        self._say(f"{bad}: no other release was bad, so checking that it fails again")
        _discard(self.evidence)  # the new run takes its folder
        self.evidence = None
        again = self._run(bad, {each.place for each in self.symptoms})
        if not self.shown_on(again):
            raise _refusal(
                f"{bad} did not show its failure again; if it comes and goes, raise --iterations", again
            )
        self._say("  bad")
        self.evidence = again

    def shown_on(self, tried: Tried) -> list[Symptom]:
        return [each for each in self.symptoms if _state(each, tried) is State.BAD]

    def _next(self) -> int | None:
        """The middle of the longest untried stretch, since broken releases often follow each other."""
        tried = sorted({self._good, self._bad, *(x for x in self._unjudged if self._good < x < self._bad)})
        low, high = max(itertools.pairwise(tried), key=lambda pair: pair[1] - pair[0])
        return (low + high) // 2 if high - low > 1 else None

    def _judge(self, at: int, tried: Tried) -> None:
        if shown := self.shown_on(tried):
            self._say(f"  bad: {_told(shown, tried)}")
            _discard(self.evidence)
            self._bad, self.evidence = at, tried
        elif open_ones := [each for each in self.symptoms if _state(each, tried) is State.UNKNOWN]:
            own = (x for each in open_ones for x in tried.results.get(each.place, ()))
            why = one_line(tried.why_not) or _doubt(own) or "the suite leaves out on it what fails on BAD"
            self._say(f"  not judged: {why}")
            self._unjudged[at] = why
        else:
            other = _doubt(_all(tried))
            self._say(f"  good, although {other}" if other else "  good")
            _discard(tried)
            self._good = at


def _state(symptom: Symptom, tried: Tried) -> State:
    return symptom.on(tried.results.get(symptom.place, ()))


def _all(tried: Tried) -> list[TrialResult]:
    return [each for own in tried.results.values() for each in own]


def _doubt(results: Iterable[TrialResult]) -> str:
    others = sorted((each for each in results if each.status is not Status.PASSED), key=lambda x: not x.red)
    return cause_of(others[0]) if others else ""


def _told(symptoms: Sequence[Symptom], tried: Tried) -> str:
    first = symptoms[0]
    result = next(each for each in tried.results[first.place] if first.in_trial(each) is State.BAD)
    return and_more(cause_of(result, first.claim), len(symptoms))


def _refusal(what: str, tried: Tried) -> DynoboxError:
    kept = f"\nIts run is in {tried.folder}" if tried.folder else ""
    return DynoboxError(f"{what}: {tried.why_not or _doubt(_all(tried))}{kept}".removesuffix(": "))


def _discard(tried: Tried | None) -> None:
    if tried and tried.folder:
        shutil.rmtree(tried.folder)
