"""The search of `bisect`, over histories that no registry has."""

import random
from contextlib import nullcontext
from dataclasses import replace

import pytest

from dynobox.analysis.bisect.bench import Tried
from dynobox.analysis.bisect.search import PATIENCE, Search
from dynobox.analysis.bisect.symptoms import place_of
from dynobox.records.errors import DynoboxError
from dynobox.records.plan import Skip
from dynobox.records.results import Finding, grouped
from dynobox.records.status import ClaimStatus, SkipKind
from tests.support.records import plan, result

PASS, FAIL = result("passed"), result("assertion_failed")
OUTAGE = replace(result("skipped"), skip=Skip(SkipKind.PROVIDER, "the provider is down"))


def crash(words, **changes):
    unseen = tuple(replace(each, finding=Finding(ClaimStatus.UNANSWERED)) for each in PASS.claims)
    return replace(result("harness_failed"), diagnostics=(words,), claims=unseen, **changes)


def searched(history):
    """Each release is its results, or None if it cannot be installed. Gives the search, and what it ran."""
    ran = []

    def run(version, places):
        ran.append(int(version))
        results = history[int(version)]
        own = [each for each in results or () if places is None or place_of(each.cell) in places]
        by_place = grouped(own, lambda each: place_of(each.cell))
        return Tried(version, plan([]), by_place, why_not="" if results else "cannot install it")

    search = Search([str(at) for at in range(len(history))], run, lambda line: None)
    search.verify_ends()
    search.narrow()
    return search, ran


@pytest.mark.parametrize("seed", range(200))
def test_the_answer_is_the_narrowest_that_holds_the_first_bad_release(seed):
    dice = random.Random(seed)
    size = dice.randint(2, 70)
    first = dice.randrange(1, size)
    history = [[PASS] if at < first else [PASS, FAIL] for at in range(size)]
    broken = set(dice.sample(range(1, size - 1), min(size - 2, dice.randrange(PATIENCE)))) if seed % 2 else ()
    for at in broken:
        history[at] = dice.choice((None, [OUTAGE], [PASS, OUTAGE], [crash("exited with code 1")]))
    search, ran = searched(history)
    good = max(at for at in range(first) if at not in broken)
    bad = min(at for at in range(first, size) if at not in broken)
    assert list(search.suspects) == [str(at) for at in range(good + 1, bad + 1)]
    assert search.evidence.version == str(bad)
    assert len(ran) == len(set(ran))
    assert broken or len(ran) <= 2 + (size - 2).bit_length()


@pytest.mark.parametrize(("again", "named"), [([FAIL], True), ([PASS], False), ([OUTAGE], False)])
def test_one_failure_by_chance_names_no_release(again, named):
    history = [[PASS], [PASS], [PASS], [FAIL]]
    search, ran = searched(history)
    history[-1] = again
    with nullcontext() if named else pytest.raises(DynoboxError, match="3 did not show its failure again"):
        search.confirm()
    assert ran.count(3) == 2


def test_a_failure_that_two_releases_showed_is_not_run_again():
    search, ran = searched([[PASS], [PASS], [FAIL], [FAIL]])
    search.confirm()
    assert len(ran) == len(set(ran))


def test_it_gives_up_when_nothing_can_be_judged():
    search, ran = searched([[PASS], *[[OUTAGE]] * 100, [FAIL]])
    assert (len(ran), len(search.suspects)) == (2 + PATIENCE, 101)


def test_a_crash_is_sought_by_its_words():
    sought = [[crash(f"exited with code 1\nbad settings in /tmp/{at}/x")] for at in range(3)]
    search, _ = searched([[PASS], [PASS], [crash("exited with code 1\nunknown option")], *sought])
    assert list(search.suspects) == ["2", "3"]


def test_a_claim_that_fails_on_both_ends_hides_no_other():
    def two(first, second):
        (claim,), (other,) = first.claims, second.claims
        return [replace(FAIL, claims=(claim, replace(other, planned=replace(other.planned, id="other"))))]

    search, _ = searched([two(FAIL, PASS)] * 5 + [two(FAIL, FAIL)] * 3)
    assert list(search.suspects) == ["5"]


def test_what_an_outage_left_unanswered_names_no_release():
    def after_harm(claim, **changes):
        (harm,) = FAIL.claims
        harm = replace(harm, planned=replace(harm.planned, id="harm"))
        return [replace(FAIL, claims=(harm, claim), **changes)]

    whole = after_harm(*PASS.claims)
    cut = after_harm(*crash("").claims, diagnostics=("a claim had failed before the outage: it is down",))
    with pytest.raises(DynoboxError, match="0 is not good"):
        searched([whole, whole, whole, cut])
    search, _ = searched([[PASS], cut, [crash("exited with code 1")]])
    assert list(search.suspects) == ["1", "2"]


REFUSED = crash("the persona gave no reply 1: the provider refused the request, so it stopped")
LIVE = replace(PASS.cell, model="haiku")


@pytest.mark.parametrize(
    ("good", "bad", "said"),
    [
        ([PASS], [PASS], "1 is not bad"),
        ([PASS], [PASS, OUTAGE], "1 cannot be shown to be bad: .*provider is down"),
        ([PASS], None, "1 cannot be shown to be bad: cannot install it"),
        ([replace(PASS, cell=LIVE)], [crash("timed out", cell=LIVE)], "1 cannot be shown to be bad"),
        ([PASS], [REFUSED], "1 cannot be shown to be bad"),
        ([PASS, FAIL], [FAIL], "0 is not good"),
        ([OUTAGE], [FAIL], "0 cannot be shown to be good"),
        (None, [FAIL], "0 cannot be shown to be good: cannot install it"),
    ],
)
def test_both_ends_must_be_as_said(good, bad, said):
    with pytest.raises(DynoboxError, match=said):
        searched([good, bad])
