"""Random runs with every excuse: `--changed`, `stopEarly`, outages, known failures and a cell's own rate."""

from dataclasses import replace
from decimal import Decimal

from dynobox.engine.early import EarlyStops
from dynobox.records.changes import Changes, Input, Saving, Uses
from dynobox.records.plan import ExpectedFailure, GateRules, PlannedTier, Skip
from dynobox.records.results import Attempt, TrialResult, unjudged
from dynobox.records.source import Source
from dynobox.records.status import SkipKind, Status
from dynobox.records.trouble import Outage
from tests.support.records import cell, claim, plan

DOWN = Outage("small", 503, "overloaded")
KNOWN = ExpectedFailure("a known fault", Source("dynobox.yaml", 4))
UNAFFECTED = Skip(SkipKind.UNAFFECTED, "nothing that it uses has changed")


def _tier(rng, name, needs):
    def share():
        return rng.choice([None, None, None, Decimal("0.25"), Decimal("0.5"), Decimal("0.8")])

    # A user may list the two that the gate must confirm, and that is to change nothing.
    allowed = rng.sample([SkipKind.PROVIDER, SkipKind.DECIDED, SkipKind.UNAFFECTED], rng.randint(0, 3))
    rules = GateRules(
        *(share(), share(), share(), rng.randint(1, 3)),
        allow_skips=(SkipKind.DECLARED, *allowed),
        block_on=rng.choice(["any", "harness"]),
        allow_flaky=rng.random() < 0.7,
    )
    return PlannedTier(name, rules, needs, stop_early=rng.random() < 0.8)


def _ending(rng, risk, kinds):
    status = Status.PASSED
    if rng.random() < risk:
        status = rng.choice([Status.ASSERTION_FAILED] * 4 + [Status.SETUP_FAILED, Status.HARNESS_FAILED])
    found = ["passed" if status is Status.PASSED else "unanswered"] * len(kinds)
    if status is Status.ASSERTION_FAILED:
        found = [rng.choice(["passed", "failed"]) for _ in kinds]
        found[rng.randrange(len(found))] = "failed"
    return status, tuple(claim(each, **kind) for each, kind in zip(found, kinds, strict=True))


def excused_run(rng):
    """A plan, and how each of its trials ends if it runs."""
    tiers = (_tier(rng, "t1", ()), _tier(rng, "t2", rng.choice([(), ("t1",)])))
    shards, risk, results = rng.randint(1, 3), rng.choice([0.02, 0.15, 0.5]), []
    touched = rng.choice([{"a", "b"}, {"a", "b"}, {"a"}])
    for tier, name in ((tier, name) for tier in tiers for name in "ab"):
        kinds = [
            {"line": line, "weight": Decimal(rng.randint(1, 5)), "critical": rng.random() < 0.05}
            for line in range(1, rng.randint(2, 3))
        ]
        for model in rng.sample(["scripted", "small", "large"], rng.randint(1, 2)):
            special = rng.choice([{}] * 9 + [{"expect_fail": KNOWN}, {"min_cell_pass_rate": Decimal("0.5")}])
            where = cell(name, tier=tier.name, model=model, **special)
            for iteration in range(1, rng.randint(2, 6)):
                status, claims = _ending(rng, 0.8 if where.expect_fail else risk, kinds)
                each = TrialResult(f"n{len(results)}", where, iteration, status, claims, "p1")
                each = replace(each, shard=rng.randint(1, shards))
                results.append(each if name in touched else skipped(each, UNAFFECTED))
    keys = dict.fromkeys(each.cell.scenario_key for each in results)
    spared = {tier.name: sum(x.unaffected and x.cell.tier == tier.name for x in results) for tier in tiers}
    changes = Changes(
        "main",
        paths=tuple(f"{name}/SKILL.md" for name in sorted(touched)),
        uses=tuple(Uses(key, (Input(key[2], "is in its skills"),)) for key in keys),
        saved=tuple(Saving(name, count) for name, count in spared.items() if count),
    )
    return plan(results, tiers=tiers, shards=shards, changes=changes), results


def skipped(result, skip, **changes):
    trial = plan([result]).trials[0]
    return replace(unjudged(trial, Status.SKIPPED, skip=skip), plan=result.plan, **changes)


def stopped_early(rng, whole, results, *, fail_fast=False):
    """Each shard runs its trials in any order, some at once, and skips what the engine tells it to."""
    ends, planned = [], {trial.id: trial for trial in whole.trials}
    for shard in range(1, whole.shards + 1):
        stops, jobs = EarlyStops(whole, [], 1, fail_fast=fail_fast), rng.randint(1, 3)
        for tier in whole.tiers:
            due = [each for each in results if (each.shard, each.cell.tier) == (shard, tier.name)]
            running = []
            for each in rng.sample(due, len(due)):
                skip = each.skip or stops.refusal(planned[each.trial])
                ends.append(skipped(each, skip) if skip else each)
                running.append(ends[-1])
                if len(running) == jobs:
                    stops.add(running.pop(rng.randrange(jobs)))
            for each in running:
                stops.add(each)
    return ends


def attempts(whole, results, number=1):
    own = [replace(each, attempt=number) for each in results]
    return [
        Attempt("p1", shard, number, [each for each in own if each.shard == shard])
        for shard in range(1, whole.shards + 1)
    ]


def forgeries(result, rules):
    """What a shard might report in place of a result.

    A `provider` skip with sound grounds, in a tier that allows those, is left out: like a forged pass, it
    is just what an honest shard would write.
    """
    for kind in (SkipKind.DECIDED, SkipKind.UNAFFECTED, SkipKind.PROVIDER):
        yield skipped(result, Skip(kind, "trust me"))
        yield replace(result, status=Status.SKIPPED, skip=Skip(kind, "trust me"))
    yield skipped(result, Skip(SkipKind.DECIDED, "trust me", fail_fast=True))
    down = Skip(SkipKind.PROVIDER, "it was down")
    yield skipped(result, down, outage=Outage("small", 401, "invalid api key"))
    if result.status is Status.ASSERTION_FAILED:
        yield replace(result, status=Status.SKIPPED, skip=down, outage=DOWN)
    if not result.cell.live or SkipKind.PROVIDER not in rules.allow_skips:
        yield skipped(result, down, outage=DOWN)
