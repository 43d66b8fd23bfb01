"""What a run was asked for, and why it saw only a part of a target."""

import os
from dataclasses import replace

from dynobox.records.plan import Filters, Plan
from dynobox.records.results import Outcome
from dynobox.records.status import LASTING_SKIPS


def paths_of(plan: Plan) -> list[str]:
    request = plan.request
    # Outside a repository the root follows PATH, so only the way to the root tells two PATHs apart.
    base = request.path if plan.checkout else os.path.join(plan.root, request.path)
    return [os.path.normpath(os.path.join(base, each)) for each in request.filters.paths or (".",)]


def flags_of(outcome: Outcome) -> str:
    """All but PATH that chose its cells, in words. Empty if nothing did."""
    plan, filters = outcome.plan, outcome.plan.request.filters
    flagged = {
        "tier": filters.tiers if len(outcome.tiers) == len(plan.tiers) else tuple(outcome.tiers),
        "scenario": filters.scenarios,
        "tag": filters.tags,
        "harness": filters.harnesses,
        "model": filters.models,
        "variant": filters.variants,
        "backend": filters.backends,
        "permission-mode": (filters.permission_mode,) if filters.permission_mode else (),
    }
    given = " ".join(f"--{flag} {','.join(values)}" for flag, values in flagged.items() if values)
    absent = ", ".join(tier.name for tier in plan.tiers if tier.not_run)
    return "; ".join(filter(None, (given and f"only {given}", absent and f"without the tier {absent}")))


def parts_of(outcome: Outcome) -> dict[str, str]:
    """Why, for each target that was cut by what was asked or by a skip that another run need not make."""
    plan = outcome.plan
    reasons = {
        each.cell.scenario.target: f"some trials skipped: {each.skip.kind}"
        for each in outcome.results
        if each.skip and each.skip.kind not in LASTING_SKIPS and not (each.unaffected or each.decided)
    }
    ungated = {each.cell.scenario.target for each in plan.trials if each.cell.tier not in outcome.tiers}
    why = flags_of(outcome) or f"only {', '.join(paths_of(plan))}"
    return reasons | dict.fromkeys((*_cut(plan), *ungated), why)


def _cut(plan: Plan) -> set[str]:
    if plan.cut_targets is not None:
        return set(plan.cut_targets)
    # Earlier releases did not record it, so whatever could have cut a target did.
    request, scenarios = plan.request, {each.cell.scenario for each in plan.trials}
    filtered = replace(request.filters, paths=(), iterations=None) != Filters()
    one_file = any(each.source.file == request.path for each in scenarios)
    cut = filtered or one_file or any(tier.not_run for tier in plan.tiers)
    return {each.target for each in scenarios} if cut else set()
