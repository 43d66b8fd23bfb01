"""`noRegression`: one tier against the same tier of an earlier run."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from dynobox.frozen import frozen
from dynobox.gate.baselines import CONDITIONS, counterparts, differences, meant_to_run, no_baseline, usable
from dynobox.gate.comparison import Difference, Pair, claim_key, weighed
from dynobox.gate.rules import cell_name, few
from dynobox.records.plan import Cell, GateRules
from dynobox.records.results import Claim, Finding, TrialResult, grouped
from dynobox.records.status import ClaimStatus, Status
from dynobox.text import counted, first_few

_LET_PASS = "or set `noRegression: {ifMissing: warn}` to pass without"


@frozen
class Regression:
    reasons: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    trials: tuple[str, ...] = ()  # the failures on which the reasons rest


class Unread(list[TrialResult]):
    """A baseline that may exist, and could not be fetched. It is not missing, so `ifMissing` has no say."""


def regression(
    tier: str, rules: GateRules, results: Sequence[TrialResult], baseline: Sequence[TrialResult] | None
) -> Regression:
    """What cannot be compared is never passed in silence."""
    now = grouped((x for x in results if x.cell.rated and x.status.judged), lambda x: x.cell)
    if not now:  # other rules say whether it may judge nothing
        return Regression()
    if isinstance(baseline, Unread):
        return Regression(("noRegression could not fetch its baseline; once it can, run this job again",))
    earlier = [each for each in baseline or () if each.cell.tier == tier and meant_to_run(each)]
    if why := no_baseline(tier, earlier, baseline):
        return _missing(rules, why, "pass --baseline with a whole run of this tier")
    before = grouped(earlier, lambda each: each.cell)
    planned = dict.fromkeys(each.cell for each in results if not each.cell.baseline)
    matched = counterparts(list(before), list(planned), rules.allow_different)
    cells = {x: (before[matched[x]], own) for x, own in now.items() if x in matched}
    pairs = {cell: (usable(then), own) for cell, (then, own) in cells.items()}

    differing = differences(pairs.values())
    refused = {key: told for key, told in differing.items() if key not in rules.allow_different}
    # On one commit, a single difference is the very thing under test.
    commits = {each.conditions.commit for pair in pairs.values() for side in pair for each in side}
    if len(refused) > 1 or (refused and len(commits) > 1):
        return Regression((_refusal(refused, rules),))

    drops = _drops(pairs.values())
    apart = f"; the runs also differ in {'; '.join(differing.values())}" if differing else ""
    found = Regression(
        tuple(few([_fell(each) + apart for each in drops])),
        (
            *(f"noRegression compared with a baseline of another {told}" for told in refused.values()),
            *_new_failures(now, cells),
        ),
        tuple(dict.fromkeys(trial for each in drops for trial in each.lost)),
    )
    holes = _holes(rules, cells, pairs, found.trials)
    return Regression(
        found.reasons + holes.reasons, found.warnings + holes.warnings, found.trials + holes.trials
    )


def _missing(rules: GateRules, why: str, remedy: str, trials: tuple[str, ...] = ()) -> Regression:
    if rules.if_missing == "warn":
        return Regression(warnings=(f"{why}, so a regression could pass; {remedy}",))
    return Regression((f"{why}; {remedy}, {_LET_PASS}",), (), trials)


def _refusal(refused: Mapping[str, str], rules: GateRules) -> str:
    names = ", ".join(key for key in CONDITIONS if key in refused or key in rules.allow_different)
    return (
        f"noRegression cannot compare this run with the baseline, which differs in "
        f"{'; '.join(refused.values())}; to compare them anyway, set `noRegression: "
        f"{{allowDifferent: [{names}]}}`"
    )


def _drops(pairs: Iterable[Pair]) -> list[Difference]:
    overall, claims = weighed(pairs)
    return [each for each in (overall, *claims) if each and each.verdict == "worse"]


def _fell(drop: Difference) -> str:
    return "{} fell from {}/{} in the baseline to {}/{}".format(drop.name, *drop.counts)


def _holes(
    rules: GateRules, cells: Mapping[Cell, Pair], pairs: Mapping[Cell, Pair], blamed: Collection[str]
) -> Regression:
    """Each trial that the baseline lacks may have passed. If that would make a drop, none is ruled out."""
    short = [cell for cell, (then, _) in cells.items() if len(pairs[cell][0]) < len(then)]
    if not any(each.status.failed for cell in short for each in cells[cell][1]):
        return Regression()
    filled = {cell: (_filled(cells[cell][0]), cells[cell][1]) for cell in short}
    hidden = {trial for each in _drops({**pairs, **filled}.values()) for trial in each.lost} - {*blamed}
    trials = [each for cell in short for each in cells[cell][1] if each.trial in hidden]
    if trials:
        why = f"the baseline has too few results of {_named(each.cell for each in trials)} to rule out a drop"
        return _missing(rules, why, "run the baseline again", tuple(each.trial for each in trials))
    blind = [x for x in short if not pairs[x][0] and any(each.status.failed for each in pairs[x][1])]
    told = f"noRegression did not compare the failures of {_named(blind)}: the baseline has no usable result"
    return Regression(warnings=(told,) if blind else ())


def _filled(then: Sequence[TrialResult]) -> list[TrialResult]:
    kept = {each.trial for each in usable(then)}
    return [each if each.trial in kept else _as_passed(each) for each in then]


def _as_passed(result: TrialResult) -> TrialResult:
    claims = tuple(Claim(each.planned, Finding(ClaimStatus.PASSED)) for each in result.claims)
    return replace(result, status=Status.PASSED, claims=claims)


def _new_failures(now: Mapping[Cell, Sequence[TrialResult]], cells: Mapping[Cell, Pair]) -> Iterator[str]:
    """What is new cannot have got worse, but a renamed scenario or an edited claim looks new too."""

    def unseen(cell: Cell) -> bool:
        known = {claim_key(claim) for claim in cells[cell][0][0].claims} if cell in cells else set()
        failed = (each for each in now[cell] if each.status.failed)
        return any(not known or {*map(claim_key, each.misses)} - known for each in failed)

    if new := list(filter(unseen, now)):
        yield (
            f"noRegression did not compare the failures of {_named(new)}: "
            "the cell or its claim is new or has changed since the baseline"
        )


def _named(cells: Iterable[Cell]) -> str:
    own = list(dict.fromkeys(cells))
    names = first_few(map(cell_name, own), len(own))
    return f"{counted(len(own), 'cell')} ({names})" if len(own) > 1 else names
