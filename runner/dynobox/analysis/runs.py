"""Reads an earlier run: its results, its outcome as it was reported, and one trial with its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dynobox.gate.checkouts import of_the_plans_commit
from dynobox.gate.excuses import with_excuses
from dynobox.gate.merge import Merged
from dynobox.gate.verdict import gate
from dynobox.records.errors import DynoboxError
from dynobox.records.plan import Plan
from dynobox.records.results import Attempt, Outcome, TrialResult, grouped
from dynobox.records.source import unknown_name
from dynobox.records.status import Verdict
from dynobox.store.attempts import find_attempts, find_plan, is_gate_output, labelled
from dynobox.store.codec import decode_with
from dynobox.store.evidence import FILE
from dynobox.store.files import parse, reading
from dynobox.store.folder import EVIDENCE, GATE, GATE_SCHEMA, PLAN, RESULTS, SUPERSEDED
from dynobox.store.plans import read_plan
from dynobox.store.stream import read_results
from dynobox.suite.validation.tiers import ID_PREFIX
from dynobox.text import first_few


def earlier_results(folder: Path) -> Iterator[TrialResult]:
    """They only balance shards, so what is absent or damaged is passed over."""
    for file in [folder] if folder.is_file() else sorted(folder.rglob(RESULTS)):
        try:
            yield from read_results(file)[0]
        except DynoboxError:
            continue


def read_run(folder: Path) -> tuple[Plan, Sequence[TrialResult]]:
    """A run folder, the shards below a folder, or a zip of either: a result for each trial that was due."""
    if folder.is_file():
        from dynobox.store.zips import opened

        with opened(folder, evidence=False) as unpacked:
            return read_run(unpacked)
    if not folder.is_dir():
        raise DynoboxError(f"{folder} is not a run folder")
    if is_gate_output(folder):
        results, problems = read_results(folder / RESULTS)
        if problems:
            raise DynoboxError(problems[0])
        return read_plan(folder / PLAN), results
    plan, attempts = find_plan([folder]), find_attempts([folder])
    return plan, gate(plan, attempts, shard=attempts[0].shard if len(attempts) == 1 else None).results


def named(results: Sequence[TrialResult], wanted: str, damage: Sequence[str] = ()) -> set[str]:
    """`wanted` is a trial's id, else a scenario's id, else the start of a trial's id."""
    ids = (
        {each.trial for each in results if each.trial == wanted}
        or {each.trial for each in results if each.cell.scenario.id == wanted}
        or {each.trial for each in results if ID_PREFIX + each.cell.scenario.id == wanted}
        or {each.trial for each in results if each.trial.startswith(wanted)}
    )
    if not ids:
        names = sorted({name for each in results for name in (each.trial, each.cell.scenario.id)})
        raise DynoboxError("; ".join([unknown_name("trial", wanted, names), *damage[:1]]))
    return ids


def evidence_of(result: TrialResult, run: Path, directory: Path) -> Path | None:
    if (run / EVIDENCE / result.trial / FILE).is_file():
        return run / EVIDENCE / result.trial
    return KeptEvidence(directory).of(result)


class KeptEvidence:
    """Of several attempts below a folder, finds the evidence of the one that gave a result."""

    def __init__(self, folder: Path) -> None:
        self._kept = grouped((file.parent for file in sorted(folder.rglob(FILE))), lambda each: each.name)
        self._results: dict[Path, dict[str, TrialResult]] = {}

    def of(self, result: TrialResult) -> Path | None:
        found = self._kept.get(result.trial, []) if result.evidence else []
        # In CI the evidence is an artifact of its own, and may lie apart from any results.
        apart = [each for each in found if not (each.parent.parent / RESULTS).exists()]
        own = (each for each in found if each not in apart and self._gave(each.parent.parent, result))
        return next(own, apart[0] if len(apart) == 1 else None)

    def _gave(self, run: Path, result: TrialResult) -> bool:
        if run not in self._results:
            self._results[run] = {each.trial: each for each in read_results(run / RESULTS)[0]}
        return self._results[run].get(result.trial) == result


def why_no_evidence(result: TrialResult) -> str:
    if result.evidence:
        return "download its evidence artifact there too"
    return "run it again with --keep all" if result.status.judged else "it was not judged"


def read_outcome(folder: Path) -> Outcome:
    if not folder.is_dir():
        raise DynoboxError(f"{folder} is not a run folder or a zip of one")
    if not (folder / GATE).is_file():
        return gate(find_plan([folder]), find_attempts([folder]))
    # It was gated with a baseline and tiers that are not known here.
    plan, attempts = _stored(folder)
    with reading(folder / GATE):
        stored = parse((folder / GATE).read_bytes(), GATE_SCHEMA)
        was = decode_with(Outcome, stored, plan=plan, results=(), spend=None, excuses={})
    return with_excuses(_no_greener(labelled(was, folder), attempts))


def _no_greener(was: Outcome, attempts: Sequence[Attempt]) -> Outcome:
    """The stored verdict, less any pass that the results which are here do not bear out."""
    tiers = tuple(
        replace(tier, needs=(), gate=tier.gate and replace(tier.gate, no_regression=False))
        for tier in was.plan.tiers
    )
    chosen = [tier.name for tier in tiers if tier.name in was.tiers]
    now = gate(replace(was.plan, tiers=tiers), attempts, tiers=chosen, shard=was.shard)
    lost = {
        name: tier
        for name, tier in now.tiers.items()
        if tier.verdict is Verdict.FAILED
        and (name not in was.tiers or was.tiers[name].verdict is not Verdict.FAILED)
    }
    if not lost and (now.verdict is not Verdict.FAILED or was.verdict is Verdict.FAILED):
        return replace(was, results=now.results)
    reason = f"{GATE} says more than {RESULTS} bears out; fetch the run again, or repeat it"
    reasons = tuple(dict.fromkeys((*was.reasons, *now.reasons, reason)))
    return replace(
        was, results=now.results, verdict=Verdict.FAILED, tiers={**was.tiers, **lost}, reasons=reasons
    )


def _stored(folder: Path) -> tuple[Plan, list[Attempt]]:
    if not is_gate_output(folder):
        return find_plan([folder]), find_attempts([folder])
    plan, (results, problems) = read_plan(folder / PLAN), read_results(folder / RESULTS)
    if (folder / SUPERSEDED).exists():
        problems.append(f"{folder} holds old results: a later command there ended before its verdict")
    return plan, [Attempt(plan.id, None, 1, results, tuple(problems), planned_on=plan.checkout)]


def damage_in(folder: Path) -> tuple[str, ...]:
    """What makes the gate distrust the results in a folder, whatever they say."""
    plan, attempts = _stored(folder)
    current, stale = of_the_plans_commit(plan, attempts)
    return (*stale, *Merged(plan, current).damage.all())


def one_trial(outcome: Outcome, wanted: str) -> TrialResult:
    ids = named(outcome.results, wanted)
    found = [each for each in outcome.results if each.trial in ids]
    if len(found) > 1:
        found.sort(key=lambda each: not each.status.failed)
        names = first_few((f"{each.trial} ({each.status.value})" for each in found), len(found), 12)
        raise DynoboxError(f"'{wanted}' names {len(found)} trials, so give one of these ids: {names}")
    return found[0]
