"""Skips the trials of a plan that a change does not affect. `engine.changed` finds what each one uses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dynobox.plan.build import digest
from dynobox.records.changes import Affected, Changes, Saving
from dynobox.records.plan import Plan, PlannedTrial, Skip
from dynobox.records.results import grouped
from dynobox.records.status import SkipKind
from dynobox.suite.affected import effect_of

# It names no commit, so that jobs which spell the base differently still make the same plan.
_UNAFFECTED = Skip(SkipKind.UNAFFECTED, "nothing that it uses has changed")


def with_changes(plan: Plan, changes: Changes) -> Plan:
    """A plan that leaves nothing out keeps its id."""
    effect = effect_of(changes)
    planned = dict.fromkeys(trial.cell.scenario_key for trial in plan.trials)
    spared = {each.scenario for each in changes.uses if each.scenario in planned} - effect.reasons.keys()
    # A trial cannot pass without its siblings, which are the scenarios of its tier and file.
    joined = {trial.cell.scenario_key for trial in plan.trials if trial.cell.siblings}
    running = {key[:2] for key in joined - spared}
    spared -= {key for key in joined if key[:2] in running}
    left_out = [trial for trial in plan.trials if trial.cell.scenario_key in spared and not trial.skip]
    affected = (Affected(key, effect.reasons[key]) for key in planned if key in effect.reasons)
    changes = replace(
        changes,
        everything=effect.everything,
        affected=() if effect.everything else tuple(affected),
        saved=changes.saved or tuple(_savings(left_out)),
    )
    trials = (replace(x, skip=_UNAFFECTED) if x.cell.scenario_key in spared else x for x in plan.trials)
    identity = digest(plan.id, sorted(spared)) if spared else plan.id
    return replace(plan, id=identity, trials=tuple(trials), changes=changes)


def _savings(trials: Sequence[PlannedTrial]) -> Iterator[Saving]:
    for tier, own in grouped(trials, lambda each: each.cell.tier).items():
        yield Saving(tier, len(own), sum(each.cell.baseline for each in own))
