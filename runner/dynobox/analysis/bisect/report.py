"""What a search found, in words."""

from collections.abc import Iterator

from dynobox.analysis.bisect.search import Search
from dynobox.analysis.bisect.symptoms import State
from dynobox.records.results import grouped
from dynobox.report.explain import explain, shown
from dynobox.text import counted, first_few

_MOST_CELLS = 10


def finding(search: Search, harness: str) -> Iterator[str]:
    suspects, good = search.suspects, search.last_good
    if len(suspects) == 1:
        yield f"FIRST BAD  {harness} {suspects[0]}; the last good release is {good}"
        return
    yield (
        f"NOT NARROWED  the first bad release of {harness} is one of {len(suspects)}, "
        f"from {suspects[0]} to {suspects[-1]}; the last good release is {good}"
    )
    unjudged = search.why_unjudged
    for why, own in grouped(suspects[:-1], unjudged.get).items():
        yield f"  {first_few(own, len(own), 10)}: {why or 'not tried'}"


def failures(search: Search) -> Iterator[str]:
    """Those of the oldest release that is known to be bad."""
    tried = search.evidence
    assert tried and tried.folder
    symptoms = search.shown_on(tried)
    by_place = list(grouped(symptoms, lambda each: each.place).items())
    for place, own in by_place[:_MOST_CELLS]:
        results = tried.results[place]
        failed = [each for each in results if any(x.in_trial(each) is State.BAD for x in own)]
        told = explain(failed[0], tried.plan, tried.folder)
        yield f"✗ {told.cell}, in {len(failed)} of {counted(len(results), 'trial')}"
        yield from (f"  {line}" for line in told.body().split("\n"))
        yield ""
    if more := len(by_place[_MOST_CELLS:]):
        yield f"… and {counted(more, 'more failure')}; junit.xml has them all"
    if later := [each for each in search.symptoms if each not in symptoms]:
        names = list(dict.fromkeys(each.place.scenario.name for each in later))
        yield (
            f"More fails on {search.versions[-1]} than on {tried.version}, "
            f"in: {first_few(names, len(names))}. "
            f"To find where that began, bisect again with {tried.version} as GOOD."
        )
    yield f"Run folder: {shown(tried.folder)}"
