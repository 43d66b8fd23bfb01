"""Runs one planned trial and turns whatever happens into its result."""

import time
import traceback
from contextlib import closing
from dataclasses import fields, replace

from dynobox.judge.redacted import blind_spots_redacted, judge_redacted
from dynobox.records.channels import CLI_MOCK_CALLS, HTTP, TOOLS, TURNS
from dynobox.records.errors import (
    ANY_FAULT,
    ProviderDown,
    SetupFailed,
    Skipped,
    TrialFault,
    Untried,
    blamed_on_extension,
)
from dynobox.records.plan import PlannedTrial, Skip
from dynobox.records.plugins import as_written
from dynobox.records.results import TrialResult, unjudged
from dynobox.records.status import Status
from dynobox.redaction.secrets import Secrets
from dynobox.suite.keys.scenario import Scenario
from dynobox.trial.access import require_harness
from dynobox.trial.agent import DiedEarly
from dynobox.trial.command import junit_cases, skip_if_none_ran
from dynobox.trial.complaints import hook_messages, told
from dynobox.trial.context import Context, run_secrets
from dynobox.trial.conversation.persona import Persona
from dynobox.trial.harm import harm_before
from dynobox.trial.keep import keep_evidence
from dynobox.trial.mcp_use import mcp_use
from dynobox.trial.outage import require_provider
from dynobox.trial.phases import Phases
from dynobox.trial.removal import Remover
from dynobox.trial.requirements import breaks_promise
from dynobox.trial.runtime import Runtime
from dynobox.trial.siblings import Siblings
from dynobox.trial.skills import order_hints
from dynobox.trial.steps import milliseconds_since
from dynobox.trial.workspace import fresh_dirs

# The runner's own names, by which results are matched and found. Claims are redacted in part.
_NOT_TEXT = {
    "trial",
    "cell",
    "plan",
    "claims",
    "timing",
    "observations",
    "conditions",
    "evidence",
    "work_dir",
}


def run_trial(
    planned: PlannedTrial, scenario: Scenario, runtime: Runtime, siblings: Siblings | None = None
) -> TrialResult:
    """Never raises: a fault of any kind costs this trial, not the run."""
    began = time.monotonic()
    try:
        require_harness(planned.cell, scenario, runtime)
        require_provider(planned.cell, scenario, runtime)
    except Skipped as skip:
        return _faulted(planned, skip)
    try:
        try:
            result = _attempt(planned, scenario, runtime, siblings, retry_of=None)
        except DiedEarly as death:
            result = _attempt(planned, scenario, runtime, siblings, retry_of=death)
    except ANY_FAULT as error:
        result = _redacted(
            _faulted(planned, _unexpected(error, runtime)), run_secrets(runtime) | scenario.secrets
        )
    return replace(result, timing={**result.timing, "totalMs": milliseconds_since(began)})


def _attempt(
    planned: PlannedTrial,
    scenario: Scenario,
    runtime: Runtime,
    siblings: Siblings | None,
    retry_of: DiedEarly | None,
) -> TrialResult:
    # A CLI or a `prep` leaves many files. A few are quicker to remove than to hand over.
    many = planned.cell.harness or scenario.prep
    remove = runtime.shared.get(Remover, lambda: closing(Remover())).remove if many else None
    with (
        fresh_dirs(runtime.scratch, siblings.folder() if siblings else None, remove) as dirs,
        closing((trial := Context(planned, scenario, dirs, runtime)).pending_logs),
    ):
        if retry_of:
            trial.warn(f"retried once, since it ended before its first model request: {retry_of}")
        phases, persona = Phases(trial, siblings), None
        try:
            persona = Persona(trial) if trial.scenario.user.persona else None
            phases.run(persona)
            assertions = trial.assertions()
            claims = judge_redacted(planned.claims, assertions, trial.evidence, trial.secrets)
            trial.warnings += blind_spots_redacted(claims, assertions, trial.evidence, trial.secrets)
            skip_if_none_ran(claims, trial.evidence, trial.secrets)
            status = (
                Status.PASSED if claims and all(claim.passed for claim in claims) else Status.ASSERTION_FAILED
            )
            result = TrialResult(planned.id, planned.cell, planned.iteration, status, claims)
        except TrialFault as fault:
            if isinstance(fault, DiedEarly) and not (retry_of or siblings):  # they are over by now
                raise
            result = _faulted(planned, fault, trial)
            if isinstance(fault, Skipped) and phases.launched:
                result = harm_before(fault, trial) or result
        except ANY_FAULT as error:
            result = _faulted(planned, _unexpected(error, runtime))
        if phases.setup:
            result = replace(result, setup=tuple(phases.setup))
        trial.warnings += order_hints(trial, result)
        complaints = told(trial)
        if any(each.thing for each in planned.claims):
            result, complaints = _for_things(result, complaints, trial)
        warnings = (*(hook_messages(trial) if result.red else ()), *trial.warnings)
        result = replace(
            result,
            complaints=complaints,
            warnings=(*complaints, *(as_written(each, trial.wiring.plugins) for each in warnings)),
            timing=phases.timing,
            exit_code=trial.exit_code,
            observations={
                "toolEventCount": len(trial.evidence.get(TOOLS)),
                "cliMockCallCount": len(trial.evidence.get(CLI_MOCK_CALLS)),
                "harnessCliMockCallCount": sum(
                    each.by == "agent" for each in trial.evidence.get(CLI_MOCK_CALLS)
                ),
                "httpEventCount": len(trial.evidence.get(HTTP)),
            },
            usage=persona.added_to(trial.usage) if persona else trial.usage,
            turns=trial.evidence.get(TURNS),
            mcp=mcp_use(trial),
            cli_in_image=bool(trial.program and trial.program.in_image),
            cases=junit_cases(trial.evidence, trial.secrets),
            conditions=replace(runtime.conditions, harness_version=trial.program.version)
            if trial.program
            else runtime.conditions,
        )
        return _redacted(keep_evidence(trial, result), trial.secrets)


def _for_things(
    result: TrialResult, complaints: tuple[str, ...], trial: Context
) -> tuple[TrialResult, tuple[str, ...]]:
    from dynobox.trial.things import untaken, with_things

    result = with_things(result, trial)
    whole = result.diagnostics or any(each.planned.type == "harness.noComplaints" for each in result.claims)
    return result, complaints if whole else untaken(complaints, trial)


def _redacted(result: TrialResult, secrets: Secrets) -> TrialResult:
    if not secrets:
        return result
    told = {each.name: getattr(result, each.name) for each in fields(result) if each.name not in _NOT_TEXT}
    claims = tuple(
        replace(
            claim,
            planned=replace(claim.planned, label=secrets.text(claim.planned.label)),
            finding=secrets.value(claim.finding),
        )
        for claim in result.claims
    )
    return replace(result, claims=claims, **{name: secrets.value(part) for name, part in told.items()})


def _faulted(planned: PlannedTrial, fault: TrialFault, trial: Context | None = None) -> TrialResult:
    if isinstance(fault, Skipped):
        broken = trial is not None and breaks_promise(trial, fault)
        result = unjudged(planned, Status.SKIPPED, skip=Skip(fault.kind, str(fault), broken))
        return replace(result, outage=fault.outage) if isinstance(fault, ProviderDown) else result
    why = as_written(str(fault), trial.wiring.plugins if trial else ())
    return replace(unjudged(planned, fault.status, why=why), untried=isinstance(fault, Untried))


def _unexpected(error: BaseException, runtime: Runtime) -> TrialFault:
    if blamed := blamed_on_extension(error):
        return Untried(blamed)
    if isinstance(error, OSError):
        return SetupFailed(f"the machine refused something that the trial needs: {error}")
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{frame.filename.rpartition('/dynobox/')[2]}:{frame.lineno}"
    if files := runtime.suite.vocabulary.extensions:
        return Untried(f"dynobox failed, perhaps on what {' or '.join(files)} gave it: {error!r} at {place}")
    return Untried(f"dynobox itself failed, please report it: {error!r} at {place}")
