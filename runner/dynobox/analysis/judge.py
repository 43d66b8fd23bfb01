"""Judges an earlier run's kept evidence by today's assertions."""

import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from dynobox.analysis.evidence_commands import run_again
from dynobox.analysis.runs import KeptEvidence
from dynobox.assertions.base import Assertion, flattened
from dynobox.assertions.families.verify import VerifyEvidence
from dynobox.engine.given import RUN_AGAIN, TIMEOUT, differences, have_changed
from dynobox.engine.planning import Project
from dynobox.judge.claims import skipped_if_waived, unanswered
from dynobox.judge.redacted import judge_redacted
from dynobox.plan.affected import with_changes
from dynobox.plan.shards import cell_key
from dynobox.records.channels import CHANGES, ENDPOINTS, EVIDENCE_RUNS, FILES, ORIGIN
from dynobox.records.errors import DynoboxError
from dynobox.records.evidence import Evidence, Recording
from dynobox.records.plan import Plan, PlannedTrial
from dynobox.records.results import Claim, Finding, TrialResult, unjudged
from dynobox.records.status import ClaimStatus, Status
from dynobox.redaction.names import without_credentials
from dynobox.store.evidence import read_evidence
from dynobox.store.snapshots import states_in
from dynobox.suite.cell import claims_of, for_cell
from dynobox.suite.readings import declared_names, resolved
from dynobox.suite.variables import expand

_NOT_KEPT = Finding(
    ClaimStatus.UNANSWERED, observed="this trial's evidence is not here; run it with --keep all"
)
_REDACTED = Finding(
    ClaimStatus.UNANSWERED, observed="it may depend on text that was redacted as a secret; run it again"
)
_CUT_SHORT = Finding(
    ClaimStatus.UNANSWERED, observed="this trial ended before its work was done; run it again"
)
_OTHER_TASK = "its prompt, command, script, set-up or variables have changed since this run; run it again"
_MARK = "REDACTED_"
# What these find is there, whatever else a secret hid.
_POSITIVE = ("artifact.exists", "artifact.contains", "finalMessage.contains", "transcript.contains")


def as_partial(project: Project, saved: Plan) -> Project:
    """Leaves out what that run left out as unaffected, unless it has been edited since."""
    if not saved.changes:
        return project
    plan, before = project.plan, {each.id: (each.task, each.claims) for each in saved.trials}
    edited = {
        each.cell.scenario_key
        for each in plan.trials
        if before.get(each.id) != (each.task, each.claims)
        or differences(saved.given.get(key := cell_key(each.id), {}), plan.given[key])
    }
    why = "it has been edited since this run"
    uses = tuple(replace(x, always=why) if x.scenario in edited else x for x in saved.changes.uses)
    return replace(project, plan=with_changes(plan, replace(saved.changes, uses=uses, saved=())))


def rejudge(
    project: Project, saved: Plan, earlier: Iterable[TrialResult], folder: Path
) -> Iterator[TrialResult]:
    tasks = {trial.id: trial.task for trial in saved.trials if trial.task}
    planned_skips = {trial.id for trial in saved.trials if trial.skip}
    by_trial = {result.trial: result for result in earlier}
    kept = KeptEvidence(folder)
    for trial in project.plan.trials:
        old = by_trial.get(trial.id)
        if old is None or old.status is Status.MISSING:
            continue
        if (trial.id in planned_skips and not trial.skip) or old.unaffected:
            continue  # it is due today and has no result, or else needs none
        status = old.status
        judged = status in (Status.PASSED, Status.ASSERTION_FAILED)
        if judged and tasks.get(trial.id, trial.task) != trial.task:
            status, claims = Status.ASSERTION_FAILED, unanswered(trial.claims, _OTHER_TASK)
        elif judged and (changed := _changed(project, saved, trial, old, bool(kept.of(old)))):
            status, claims = Status.ASSERTION_FAILED, _outdated(trial, changed)
        elif judged:
            evidence = kept.of(old)
            claims = (
                _judged(project, trial, old, evidence, bool(saved.given))
                if evidence
                else _carried_over(trial, old)
            )
            if old.diagnostics:  # it would have skipped but for a claim that had failed already
                claims = tuple(replace(x, finding=_CUT_SHORT) if x.passed else x for x in claims)
            status = (
                Status.PASSED if claims and all(each.passed for each in claims) else Status.ASSERTION_FAILED
            )
        else:
            claims = _still_true(project, saved, trial, old, tasks.get(trial.id, trial.task) == trial.task)
        result = replace(old, cell=trial.cell, claims=claims, status=status)
        yield skipped_if_waived(replace(result, plan=project.plan.id, shard=1, attempt=1))


def _still_true(
    project: Project, saved: Plan, trial: PlannedTrial, old: TrialResult, same_task: bool
) -> tuple[Claim, ...]:
    """A trial that skipped or broke off may have found out about some shipped things."""
    blank = unjudged(trial, old.status).claims
    if not (any(each.thing for each in trial.claims) and same_task):
        return blank
    if _changed(project, saved, trial, old, kept=False):
        return blank
    pairs = zip(_carried_over(trial, old), blank, strict=True)
    return tuple(fresh if before.finding is _NOT_KEPT else before for before, fresh in pairs)


def _changed(project: Project, saved: Plan, trial: PlannedTrial, old: TrialResult, kept: bool) -> list[str]:
    if (before := saved.given.get(key := cell_key(trial.id))) is None:
        return []
    changed = differences(before, project.plan.given[key])
    changed = [name for name in changed if not (kept and name.startswith(RUN_AGAIN))]
    longest = max(old.timing.get(phase, 0) for phase in ("setupMs", "harnessMs", "assertionsMs"))
    in_time = longest <= project.scenario(trial.cell).timeout * 1000
    return [name for name in changed if name != TIMEOUT or not in_time]


def _outdated(trial: PlannedTrial, changed: list[str]) -> tuple[Claim, ...]:
    return unanswered(trial.claims, f"{have_changed(changed)} since this run; run it again")


def doubts(saved: Plan, today: Plan) -> list[str]:
    """What may have changed without any trial's being known to depend on it."""
    then, now = saved.checkout, today.checkout
    if then and now and (then.tree, then.changes) != (now.tree, now.changes):
        return [f"the evidence is of commit {then.commit[:12]}, and the checkout has changed since"]
    if not saved.given and saved.id != today.id:
        return ["an earlier dynobox made this run, so changes to its mocks, hooks and files are not noticed"]
    return []


def _judged(
    project: Project, trial: PlannedTrial, old: TrialResult, folder: Path, known: bool
) -> tuple[Claim, ...]:
    evidence = read_evidence(folder)
    scenario = for_cell(project.scenario(trial.cell), project.suite.config, trial.cell)
    variables = {name: value for origin in evidence.get(ORIGIN) for name, value in origin.variables.items()}
    variables |= expand(dict(scenario.vars), variables)
    if scenario.opening:
        variables["DYNOBOX_PROMPT"] = expand(scenario.opening, variables)
    env = {name: value for origin in evidence.get(ORIGIN) for name, value in origin.env.items()}
    env |= expand(dict(scenario.env), variables)
    for watched in evidence.get(ENDPOINTS):  # all that a plan without `given` has to go by
        endpoint = expand(scenario.endpoints.get(watched.name), variables)
        now = (endpoint.method, without_credentials(endpoint.url)) if endpoint else None
        if not known and now not in (None, (watched.method, watched.url)) and _MARK not in watched.url:
            return _outdated(trial, ["endpoints"])
    declared = declared_names(project.suite.config, scenario)
    assertions = [resolved(each, variables, env, declared) for each in claims_of(scenario, trial.cell)]
    wanted = {
        need.detail for each in assertions for need in each.needs() if need.channel is FILES and need.detail
    }
    try:
        more = tuple(states_in(folder, wanted - {state.path for state in evidence.get(FILES)}))
    except tarfile.TarError as error:
        raise DynoboxError(f"the snapshot in {folder} is damaged: {error}") from None
    if CHANGES not in evidence or evidence.gap(CHANGES):  # the scan may not have reached every file
        more = tuple(state for state in more if state.kind != "absent")
    evidence.add(Recording(FILES, more))
    written = (each.command for each in flattened(scenario.assertions) if isinstance(each, VerifyEvidence))
    if commands := {str(expand(each, variables)): each for each in written}:
        evidence = run_again(evidence, commands, scenario, project.suite, variables)
    claims = list(judge_redacted(trial.claims, assertions, evidence, scenario.secrets))
    # The run also saw the secrets themselves, so its findings on such evidence are the better ones.
    for index, before in enumerate(_carried_over(trial, old)):
        if claims[index].passed and _reads_redacted(assertions[index], evidence):
            if before.finding is not _NOT_KEPT:
                claims[index] = before
            elif before.planned.type not in _POSITIVE:
                claims[index] = replace(before, finding=_REDACTED)
    return tuple(claims)


def _reads_redacted(assertion: Assertion, evidence: Evidence) -> bool:
    if any(need.channel is EVIDENCE_RUNS for need in assertion.needs()):
        return any(_MARK in repr(each.items) for each in evidence)
    return any(
        _MARK in repr(item)
        for need in assertion.needs()
        for item in evidence.get(need.channel)
        if need.channel is not FILES or item.path == need.detail
    )


def _carried_over(trial: PlannedTrial, old: TrialResult) -> tuple[Claim, ...]:
    """An assertion that has not changed keeps the finding that the evidence gave it."""
    found = {claim.planned.digest: claim.finding for claim in old.claims if claim.planned.digest}
    return tuple(Claim(planned, found.get(planned.digest, _NOT_KEPT)) for planned in trial.claims)
