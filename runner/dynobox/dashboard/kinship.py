"""Finds the accounts of one run among those that earlier releases wrote, which have no start to share."""

import re
from collections.abc import Iterator, Sequence

from dynobox.dashboard.summary import SavedRun, key_of
from dynobox.frozen import frozen
from dynobox.records.results import Outcome, grouped

_SHARDS = re.compile(r"[^:]+: this is only the view of shard \d+ of (\d{1,9});")


@frozen
class Account:
    """One folder or upload."""

    run: SavedRun
    uploaded: bool
    timings: tuple[str, ...] = ()


def timings_of(outcome: Outcome) -> tuple[str, ...]:
    """Keys for how long each trial took, which `gate` and `judge` keep: one for all, then one a shard."""
    timed = sorted((each for each in outcome.results if each.timing), key=lambda each: each.trial)
    groups = [timed, *grouped(timed, lambda each: each.shard).values()] if timed else []
    return tuple(
        key_of([(each.trial, each.conditions.commit, sorted(each.timing.items())) for each in group])
        for group in groups
    )


def related(accounts: Sequence[Account]) -> Iterator[SavedRun]:
    """Each, with the ids of its kin among its starts."""
    uploads = {each.run.fingerprint: each.run for each in accounts if each.uploaded}
    ran = (each for each in accounts if each.timings and each.run.command == "run")
    by_timings = grouped(sorted(ran, key=lambda each: each.run.at), lambda each: each.timings[0])
    for account in accounts:
        run, timings = account.run, account.timings
        upload = None if account.uploaded else uploads.get(run.fingerprint)
        kin = [upload.id] if upload and not (upload.starts and run.starts) else []
        if timings and run.command != "run":
            # Two small runs may take the same times, so it joins only the last one before it.
            found = [by_timings[key] for key in timings if key in by_timings]
            sources = [max(own, key=lambda each: (each.run.at <= run.at, each.run.at)) for own in found]
            kin += [timings[0]] if not sources or len(set(timings)) > 1 else []
            kin += [each.run.id for each in sources]
        yield run.model_copy(update={"starts": (*run.starts, *kin), "shards": run.shards or _shards_of(run)})


def _shards_of(run: SavedRun) -> int | None:
    """An earlier release's upload tells how many shards there are only in its reasons."""
    return next((int(found[1]) for found in map(_SHARDS.match, run.reasons) if found), None)
