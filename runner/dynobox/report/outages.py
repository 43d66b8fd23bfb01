"""What a run's headline says of an outage: whose it was, and what to do."""

from dynobox.records.results import Outcome, TrialResult, grouped
from dynobox.text import counted, first_few, one_line


def headline(outcome: Outcome) -> str:
    """Empty without one."""
    found = [each.outage for each in outcome.results if each.provider_down and each.outage]
    found = [each for each in found if each.trouble.outage]
    if not found:
        return ""
    providers = grouped(found, lambda each: each.provider)
    named = (f"{one_line(name)} ({one_line(str(own[0].trouble), 160)})" for name, own in providers.items())
    failed = any(each.status.failed and outcome.blocks(each) for each in outcome.results)
    return (
        f"Provider outage: {first_few(named, len(providers), 2)} "
        f"left {counted(len(found), 'trial')} unjudged. "
        f"That is no regression{', but it does not explain the failures' if failed else ''}. "
        "Once it is over, re-run the job or use `dynobox run --resume`, which keeps what was judged."
    )


def why_skipped(result: TrialResult) -> str:
    """Brief for an outage, whose message the headline has."""
    if result.provider_down and result.outage:
        return f"provider: an outage of {result.outage.provider}"
    return result.why_skipped
