"""Makes one run of all that tells of it: its folders and uploads, its shards, its gate and its judge."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any, TypeVar

from dynobox.dashboard.summary import MAX_REASONS, SavedCell, SavedRun, SavedTarget, key_of
from dynobox.records.results import grouped

# The longest that a GitHub job may run. Shards that no gate joined are one run only within it.
SHARD_WINDOW = timedelta(hours=6)
Counted = TypeVar("Counted", SavedTarget, SavedCell)
Accounts = list[SavedRun]
_SUMMED = {"passed", "failed", "skipped", "lost", "live_trials", "known_usd", "unknown_cost", "unaffected"}


def joined(accounts: Iterable[SavedRun]) -> tuple[list[SavedRun], dict[str, str]]:
    """The runs, oldest first, and for each account's id that of its run."""
    runs, aliases = [], dict[str, str]()
    for group in _with_their_shards(_sharing_a_start(sorted(accounts, key=lambda x: (x.at, x.id)))):
        run = _one(group)
        aliases |= {each.id: run.id for each in group}
        runs.append(run)
        for gate in _other_gates(group, run):
            runs.append(gate.model_copy(update={"id": key_of(gate.id, gate.scope and gate.scope.flags)}))
            aliases |= {gate.id: runs[-1].id} if gate.id != run.id else {}
    return sorted(runs, key=lambda run: (run.at, run.id)), aliases


def _sharing_a_start(accounts: Accounts) -> list[Accounts]:
    leads: dict[str, str] = {}

    def lead(key: str) -> str:
        while leads.setdefault(key, key) != key:
            key = leads[key]
        return key

    for account in accounts:
        for start in account.starts:
            leads[lead(start)] = lead(account.id)
    return list(grouped(accounts, lambda each: lead(each.id)).values())


def _with_their_shards(groups: list[Accounts]) -> list[Accounts]:
    runs: list[Accounts] = []
    latest: dict[tuple[str, str], Accounts] = {}
    for group in groups:
        first = group[0]
        if any(each.shard is None for each in group):
            runs.append(group)
            continue
        # Only the latest run takes shards. To fill an older one's gap would date a failure before a pass.
        key = first.plan, first.commit.removesuffix("-dirty")
        if key in latest and _lacks(latest[key], first):
            latest[key] += group
        else:
            latest[key] = group
            runs.append(group)
    return runs


def _lacks(run: Accounts, shard: SavedRun) -> bool:
    in_time = shard.attempt > 1 or shard.at - run[-1].at <= SHARD_WINDOW
    # An earlier release's upload may lack the count, and only a trial records uncommitted edits.
    counts = {each.shards for each in (*run, shard) if each.shards}
    commits = {each.commit for each in (*run, shard) if _judged(each)}
    is_new = all(each.shard != shard.shard or each.attempt < shard.attempt for each in run)
    return in_time and is_new and len(counts) <= 1 and len(commits) <= 1


def _judged(run: SavedRun) -> int:
    return sum(each.judged for each in run.targets)


def _one(group: Accounts) -> SavedRun:
    shards = [each for each in group if each.shard is not None]
    whole = [each for each in group if each.shard is None] + ([_of_shards(shards)] if shards else [])
    # Earlier releases did not mark what `judge` wrote. Edited assertions give it away, by another plan.
    plans = {each.plan for each in group if each.command == "run"}
    judged = [x for x in whole if x.command == "judge" or (plans and x.plan not in plans)]
    best = max([each for each in whole if each not in judged] or judged, key=_rank)
    others = sorted({each.verdict for each in judged} - {best.verdict})
    notes = tuple(f"`dynobox judge` later made this of the same evidence: {each}" for each in others)
    return best.model_copy(update={"at": min(x.at for x in group), "reasons": (*best.reasons, *notes)})


def _other_gates(group: Accounts, run: SavedRun) -> Accounts:
    """Each `gate --tier` that tells what the run does not: of other cells, or of a failure."""
    keys = {cell.key for cell in run.cells}
    gates = grouped((x for x in group if x.command == "gate" and x.scope != run.scope), lambda x: x.scope)
    return [
        gate
        for gate in (max(own, key=_rank) for own in gates.values())
        if (gate.verdict == "failed" != run.verdict) or any(cell.key not in keys for cell in gate.cells)
    ]


def _rank(run: SavedRun) -> tuple[object, ...]:
    """Whichever saw the most; then a gate, which may have had a baseline; then a red one."""
    ended, gated, red = run.verdict != "unfinished", run.command == "gate", run.verdict == "failed"
    # An earlier release's folder says what was asked for, and its upload does not.
    return run.attempt, _judged(run), ended, gated, red, run.scope is not None, run.id


def _of_shards(accounts: Accounts) -> SavedRun:
    by_shard = grouped(accounts, lambda each: each.shard or 0)
    shards = [max(by_shard[index], key=_rank) for index in sorted(by_shard)]
    verdicts = {each.verdict for each in shards}
    worst = next(x for x in ("failed", "unfinished", "passed", "advisory", "not-run") if x in verdicts)
    targets = grouped((each for shard in shards for each in shard.targets), lambda each: each.name)
    replaced = (each for each in accounts if each.attempt < max(x.attempt for x in by_shard[each.shard or 0]))
    retried = {cell.key for each in replaced for cell in each.cells if cell.failed}
    own = (cell for shard in shards for cell in shard.cells)
    marked = (x.model_copy(update={"retried": True}) if x.key in retried and x.passed else x for x in own)
    cells = grouped(marked, lambda each: each.key)
    reasons = dict.fromkeys(each for shard in shards for each in shard.reasons)
    return min(accounts, key=lambda each: each.at).model_copy(
        update={
            "verdict": worst,
            "commit": max(shards, key=_judged).commit,
            "shards": max(each.shards or 0 for each in accounts) or None,
            "shards_seen": tuple(sorted(by_shard)),
            "attempt": max(each.attempt for each in shards),
            "duration_ms": max(each.duration_ms for each in shards),
            "reasons": tuple(reasons)[:MAX_REASONS],
            "targets": tuple(_added(targets[name]) for name in sorted(targets)),
            "cells": tuple(sorted(map(_added, cells.values()), key=lambda each: not each.troubled)),
            "cells_left_out": sum(each.cells_left_out for each in shards),
        }
    )


def _added(parts: Sequence[Counted]) -> Counted:
    """Counts are summed. A mark or a cause holds if any shard has it, and a failure's cause comes first."""
    parts = sorted(parts, key=lambda each: not each.failed)
    values = {name: [getattr(each, name) for each in parts] for name in type(parts[0]).model_fields}
    return parts[0].model_copy(update={name: _sum(name, own) for name, own in values.items()})


def _sum(name: str, values: Sequence[Any]) -> object:
    if name == "files":
        return tuple(sorted({each for own in values for each in own}))
    return sum(values) if name in _SUMMED else next(filter(None, values), values[0])
