"""What `--changed` ran, why, and what that saved."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from dynobox.records.changes import Changes
from dynobox.records.money import dollars
from dynobox.records.plan import Plan, PlannedTrial
from dynobox.records.results import Outcome, grouped
from dynobox.text import counted, duration, first_few, one_line

TITLE = "What changed"
_MAX_REASONS = 8


def of_outcome(outcome: Outcome) -> list[str]:
    return change_lines(
        outcome.plan, (each for each in outcome.plan.trials if each.cell.tier in outcome.tiers)
    )


def change_lines(plan: Plan, trials: Iterable[PlannedTrial]) -> list[str]:
    """A few, however many trials there are. None without `--changed`."""
    return [one_line(line, 400) for line in _lines(plan.changes, list(trials))] if plan.changes else []


def _lines(changes: Changes, trials: list[PlannedTrial]) -> Iterator[str]:
    if changes.unread:
        yield f"Everything runs, since the changes are not known: {changes.unread}"
        return
    since = f"{counted(len(changes.paths), 'file')} changed since {_base(changes)}"
    if changes.everything:
        yield f"{since}. Everything runs: {changes.everything}"
        return
    due = sum(not each.unaffected for each in trials)
    verb = "is" if due == 1 else "are"
    yield f"{since}: {f'{due:,}' if due else 'none'} of {counted(len(trials), 'trial')} {verb} affected"
    names = {each.cell.scenario_key: each.cell.scenario.name for each in trials}
    reasons = grouped((each for each in changes.affected if each.scenario in names), lambda each: each.why)
    for why, own in list(reasons.items())[:_MAX_REASONS]:
        titles = dict.fromkeys(names[each.scenario] for each in own)
        yield f"{first_few(titles, len(titles))}: {why}"
    if rest := {each.scenario for own in list(reasons.values())[_MAX_REASONS:] for each in own}:
        yield f"… and {counted(len(rest), 'more scenario')}; plan.json has every reason"
    yield from _saved(changes, {each.cell.tier for each in trials}, len(trials) - due)


def _base(changes: Changes) -> str:
    commit = changes.base[:12]
    named = commit if changes.base.startswith(changes.ref) else f"{changes.ref} ({commit})"
    return f"{named}, compared directly in this shallow checkout" if changes.direct else named


def _saved(changes: Changes, tiers: set[str], unaffected: int) -> Iterator[str]:
    saved = [each for each in changes.saved if each.tier in tiers]
    if not (trials := sum(each.trials for each in saved)):
        return
    parts, timed = [counted(trials, "trial")], sum(each.timed for each in saved)
    bound = "about" if timed >= trials else "at least"
    if timed:
        parts.append(f"{bound} {duration(sum(each.ms for each in saved))} of trial time")
    if usd := sum((each.usd for each in saved), Decimal(0)):
        parts.append(f"{'about' if all(each.priced for each in saved) else 'at least'} {dollars(usd)}")
    rest = f"; {unaffected - trials:,} more would have skipped anyway" if unaffected > trials else ""
    yield f"Saved: {', '.join(parts)}{rest}"
