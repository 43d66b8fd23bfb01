"""What makes a shard's results untrustworthy, whatever they say."""

from collections import defaultdict
from collections.abc import Collection

from dynobox.gate.rules import rerun
from dynobox.records.plan import Plan
from dynobox.records.results import Attempt
from dynobox.text import and_more, counted


class Damage:
    def __init__(self, plan: Plan, spared: Collection[str]) -> None:
        self._plan, self._spared = plan, spared
        self._used = {trial.shard for trial in plan.trials}
        self._notes: dict[int | None, list[str]] = defaultdict(list)  # None: it could be any shard's

    def all(self) -> list[str]:
        return [note for notes in self._notes.values() for note in notes]

    def to(self, shards: Collection[int]) -> list[str]:
        """With that which belongs to no shard of the plan."""
        found = (notes for at, notes in self._notes.items() if at in shards or at not in self._used)
        return list(dict.fromkeys(note for notes in found for note in notes))

    def look_at(self, attempt: Attempt, strays: int, *, short: bool) -> None:
        """`strays` of its results are not this plan's. It is `short` if one of its trials has none."""
        plan, source = self._plan, attempt.folder or "a run folder"
        shards = range(1, plan.shards + 1) if attempt.shard is None else [attempt.shard]
        again = rerun(shards, plan.shards) if attempt.number else "fetch it again or remove it"
        notes = []
        if attempt.plan and attempt.plan != plan.id:
            notes.append(
                f"{source} is from another plan ({attempt.plan}, not {plan.id}); remove it or {again}"
            )
        elif unearned := sum(x.unaffected and x.trial not in self._spared for x in attempt.results):
            notes.append(
                f"{source} skips {counted(unearned, 'trial')} as unaffected, "
                f"which the plan does not bear out; {again}"
            )
        elif strays:
            notes.append(f"{source} has {counted(strays, 'result')} that this plan did not ask for; {again}")
        # A torn last line is what a killed job leaves, and its missing trial already tells of that.
        problems = [*attempt.problems, *([attempt.torn] if attempt.torn and not short else [])]
        if problems:
            notes.append(f"{and_more(problems[0], len(problems))}; {again}")
        if notes:
            self._notes[attempt.shard] += notes
