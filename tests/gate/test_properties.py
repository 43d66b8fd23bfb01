"""Random runs, written as real run folders, and then mishandled."""

import itertools
import random
import shutil
from collections import Counter
from dataclasses import replace
from decimal import Decimal

import pytest

from dynobox.gate.verdict import gate
from dynobox.records.plan import GateRules, PlannedTier, Skip
from dynobox.records.results import Attempt
from dynobox.records.status import SkipKind
from dynobox.store.attempts import find_attempts
from dynobox.store.folder import RESULTS, RunFolder
from tests.gate.excused_runs import DOWN, UNAFFECTED, attempts, excused_run, forgeries, skipped, stopped_early
from tests.support.records import cell, claim, plan, result

BAD = ["assertion_failed"] * 6 + ["setup_failed", "harness_failed", "skipped", "skipped", "interrupted"]


def random_run(rng):
    def share():
        return rng.choice([None, None, Decimal("0.5"), Decimal("0.9")])

    def rules():
        return GateRules(
            share(), share(), share(), rng.randint(1, 3), block_on=rng.choice(["any", "harness"])
        )

    tiers = (PlannedTier("t1", rules()), PlannedTier("t2", rng.choice([rules(), None]), needs=("t1",)))
    shards, risk, results = rng.randint(2, 4), rng.choice([0.05, 0.3]), []
    for tier in tiers:
        for model, baseline in (("small", False), ("large", False), ("large", True)):
            where = cell(tier=tier.name, model=model, baseline=baseline)
            kind = {"weight": Decimal(rng.randint(1, 30)) / 10, "critical": rng.random() < 0.2}
            for iteration in range(1, rng.randint(2, 4)):
                each = result(rng.choice(BAD) if rng.random() < risk else "passed", iteration=iteration)
                each = replace(each, trial=f"n{len(results)}", cell=where, shard=rng.randint(1, shards))
                skip = each.skip and Skip(rng.choice([SkipKind.DECLARED, SkipKind.QUOTA]), "why")
                results.append(
                    replace(each, skip=skip, claims=(claim(each.claims[0].finding.status, **kind),))
                )
    return plan(results, tiers=tiers, shards=shards), results


def passing(each):
    claims = tuple(replace(claim(), planned=old.planned) for old in each.claims)
    return replace(each, status=result().status, claims=claims, skip=None)


def write(path, whole, shard, number, results):
    own = [replace(each, plan=whole.id, attempt=number) for each in results if each.shard == shard]
    folder = RunFolder(path)
    folder.write_plan(whole, own)
    folder.write_attempt(whole.id, shard, number)
    folder.write_gate(gate(whole, [Attempt(whole.id, shard, number, own)], shard=shard))
    folder.close()


def red_tiers(outcome):
    return {name for name, tier in outcome.tiers.items() if tier.verdict == "failed"}


def test_sharding_changes_no_verdict_and_a_shard_is_red_only_if_the_gate_must_be():
    seen = set()
    for seed in range(300):
        whole, results = random_run(random.Random(seed))
        alone = [replace(each, shard=1) for each in results]
        expected = red_tiers(gate(plan(alone, tiers=whole.tiers), [Attempt("p1", None, 1, alone)]))
        shards = [
            Attempt("p1", shard, 1, [each for each in results if each.shard == shard])
            for shard in range(whole.shards, 0, -1)
        ]
        assert red_tiers(gate(whole, shards)) == expected, seed
        seen.add(bool(expected))
        for attempt in shards:
            view = red_tiers(gate(whole, [attempt], shard=attempt.shard))
            best = [each if each.shard == attempt.shard else passing(each) for each in results]
            certain = red_tiers(gate(whole, [Attempt("p1", None, 1, best)]))
            assert view <= certain <= expected, seed
            if {each.cell.tier for each in attempt.results} == {"t1", "t2"}:
                assert view == certain, seed
    assert seen == {True, False}


def mishandlings(rng, victim, others):
    """Each is in force until the next is asked for."""
    file = victim / RESULTS
    sound = file.read_bytes()
    lines = sound.splitlines(keepends=True)
    for index in range(len(lines)):
        file.write_bytes(b"".join(lines[:index] + lines[index + 1 :]))
        yield "drop a line"
    for size in (0, *rng.sample(range(len(sound)), 3)):
        file.write_bytes(sound[:size])
        yield "truncate"
    file.write_bytes(sound + b"".join(rng.choices(lines, k=9)))
    yield "duplicate lines"
    for other in others:
        theirs = (other / RESULTS).read_bytes()
        file.write_bytes(theirs)
        yield f"overwrite with {other.name}"
        (other / RESULTS).write_bytes(sound)
        yield f"swap with {other.name}"
        (other / RESULTS).write_bytes(theirs)
    file.unlink()
    yield "drop the file"
    file.write_bytes(sound)
    shutil.copytree(victim, victim / "copy")
    yield "duplicate the folder"
    shutil.rmtree(victim / "copy")


@pytest.mark.parametrize("seed", range(25))
def test_mishandled_results_never_turn_red_into_green(seed, tmp_path):
    rng, root = random.Random(seed), tmp_path / "runs"
    expected = set()
    while not expected:
        whole, results = random_run(rng)
        expected = red_tiers(gate(whole, [Attempt("p1", None, 1, results)]))
    for shard in range(1, whole.shards + 1):
        write(root / str(shard), whole, shard, 2, results)
    assert red_tiers(gate(whole, find_attempts([root]))) == expected

    shard, green = rng.randint(1, whole.shards), list(map(passing, results))
    victim = root / str(shard)
    victim.rename(tmp_path / "away")
    assert red_tiers(gate(whole, find_attempts([root]))) >= expected
    (tmp_path / "away").rename(victim)

    # The most tempting stand-ins: the same shard all green, in an earlier attempt and under another plan.
    write(root / "earlier", whole, shard, 1, green)
    write(tmp_path / "foreign", replace(whole, id="p0"), shard, 2, green)
    others = [tmp_path / "foreign", *(each for each in sorted(root.iterdir()) if each != victim)]
    for how in mishandlings(rng, victim, others):
        red = red_tiers(gate(whole, find_attempts([root])))
        assert red == expected if how.startswith("duplicate") else red >= expected, how


def verdicts(outcome):
    return {name: tier.verdict for name, tier in outcome.tiers.items()}


def test_an_early_stop_gives_the_verdict_of_the_full_run():
    stops = Counter()
    for seed in range(200):
        rng = random.Random(seed)
        whole, results = excused_run(rng)
        full = gate(whole, attempts(whole, results))
        early = gate(whole, attempts(whole, stopped_early(rng, whole, results)))
        assert verdicts(early) == verdicts(full), seed
        fast = gate(whole, attempts(whole, stopped_early(rng, whole, results, fail_fast=True)))
        assert fast.verdict == full.verdict and red_tiers(fast) >= red_tiers(full), seed
        stops.update(
            (tier.stopped.why, whole.shards > 1)
            for run in (early, fast)
            for tier in run.tiers.values()
            if tier.stopped
        )
    assert set(stops) == set(itertools.product(("won", "lost", "fail-fast"), (False, True)))


def red_runs(count):
    """Each with its results as they would be, and as its shards report them."""
    for seed in range(count):
        rng, expected = random.Random(seed), set()
        while not expected:
            whole, results = excused_run(rng)
            expected = red_tiers(gate(whole, attempts(whole, results)))
        yield seed, rng, whole, results, rng.choice([results, stopped_early(rng, whole, results)]), expected


def test_a_forged_excuse_never_turns_red_into_green():
    for seed, rng, whole, results, told, expected in red_runs(100):
        rules = {tier.name: tier.gate for tier in whole.tiers}
        guilty = [x for x in results if x.status.failed != bool(x.cell.expect_fail) and not x.unaffected]
        for victims in (guilty, guilty[:1], rng.sample(results, len(results) // 2), results):
            options = {each.trial: list(forgeries(each, rules[each.cell.tier])) for each in victims}
            # One kind for all, since a clumsy forgery would give the others away.
            for kind in (0, 2, *rng.sample(range(10), 2)):
                forged = [own[kind % len(own)] if (own := options.get(x.trial)) else x for x in told]
                assert red_tiers(gate(whole, attempts(whole, forged))) >= expected, (seed, kind)


def test_an_excuse_in_a_later_attempt_never_erases_a_failure():
    for seed, _, whole, results, _, expected in red_runs(100):
        for kind in (SkipKind.DECIDED, SkipKind.UNAFFECTED, SkipKind.PROVIDER):
            again = [
                skipped(x, Skip(kind, "trust me"), outage=DOWN)
                if x.status.failed or x.cell.expect_fail
                else x
                for x in results
            ]
            both = attempts(whole, results) + attempts(whole, again, 2)
            assert red_tiers(gate(whole, both)) >= expected, (seed, kind)


def test_lost_or_swapped_excuses_never_turn_red_into_green():
    for seed, rng, whole, _, told, _ in red_runs(100):
        # Some live trials meet a real outage.
        down = Skip(SkipKind.PROVIDER, "it was down")
        told = [
            skipped(x, down, outage=DOWN) if x.cell.live and x.status.judged and rng.random() < 0.05 else x
            for x in told
        ]
        expected = red_tiers(gate(whole, attempts(whole, told)))
        excuses, failures = [x for x in told if x.skip], [x for x in told if x.status.failed]
        losses = (excuses, failures, *([each] for each in rng.sample(told, 3)))
        damaged = [[x for x in told if x not in lost] for lost in losses]
        # An excuse whose grounds hold for its own trial only, under the name of a failure.
        movable = [x for x in excuses if not x.provider_down]
        for excuse, failure in zip(rng.sample(movable, min(len(movable), 3)), failures, strict=False):
            names = {excuse.trial: failure, failure.trial: excuse}
            for keys in (("trial",), ("trial", "cell", "iteration", "shard")):
                damaged.append(
                    [
                        replace(names[x.trial], **{key: getattr(x, key) for key in keys})
                        if x.trial in names
                        else x
                        for x in told
                    ]
                )
                if len(keys) > 1:  # the failure itself is not moved, but gone
                    damaged[-1] = [excuse if x.trial == excuse.trial else x for x in damaged[-1]]
        for index, each in enumerate(damaged):
            assert red_tiers(gate(whole, attempts(whole, each))) >= expected, (seed, index)


def test_a_plan_cannot_spare_a_scenario_that_its_own_changes_affect():
    for seed, _, whole, results, _, _ in red_runs(30):
        forged = [skipped(x, UNAFFECTED) if x.cell.scenario.id == "a" else x for x in results]
        lying = plan(forged, tiers=whole.tiers, shards=whole.shards, changes=whole.changes)
        for reported in (attempts(lying, forged), []):
            assert red_tiers(gate(lying, reported)) == {"t1", "t2"}, seed
