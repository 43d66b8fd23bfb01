"""What a live harness's stream says about its provider: trouble, and what was spent."""

import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from time import monotonic

from dynobox.instruments.delays import Delays
from dynobox.records.events import Retrying, Session, Usage
from dynobox.records.money import priced
from dynobox.records.regexes import Regex
from dynobox.records.trouble import Trouble
from dynobox.suite.keys.declared import Price

GRACE_SECONDS = 5.0
# With no status, a mere mention is not enough: a crash may name a file such as rate-limit.js.
_PROVIDERS_WORDS = Regex(
    r"rate_limit_e(?:rror|xceeded)|rate limit (?:reached|exceeded)|too many requests|resource[ _]exhausted",
    re.IGNORECASE,
)


class RetryWatch:
    """Only a new failure ends a harness: silence after one may be a long answer on its way."""

    def __init__(self, session: Callable[[], Session], delays: Delays) -> None:
        self._session, self._delays = session, delays
        self._size = 0
        self._due = 0.0
        self._seen = 0
        self._before = 0  # the failures before the present run of them
        self._since = 0.0

    def look(self, size: int) -> Trouble | None:
        began = monotonic()
        if size == self._size or began < self._due:
            return None
        session, self._size = self._session(), size
        self._due = began + 20 * (monotonic() - began)  # a long stream is read less often
        retries, failures = session.retries, len(session.overcome) + len(session.retries)
        new, self._seen = failures > self._seen, failures
        if new or not retries:
            self._delays.end()
        if not (new and retries):
            return None
        if not self._since or len(session.overcome) != self._before:
            self._since, self._before = began, len(session.overcome)
        trouble, waited = _trouble(retries[-1]), began - self._since
        # Without a message, the harness's own last word is worth the few seconds.
        hopeless = trouble.exhausted or (trouble.final and bool(trouble.message))
        lasting = sum(not _trouble(each).limited for each in retries) >= 3 and waited > GRACE_SECONDS
        if hopeless or lasting or not self._delays.allows(trouble.wait, waited):
            return trouble
        self._delays.begin(trouble, None if trouble.limited and not trouble.wait else trouble.wait)
        return None


def _trouble(retry: Retrying) -> Trouble:
    # A CLI's own pause is no word from the provider that a spent quota will soon be back.
    said = Trouble(retry.status, retry.message)
    return said if said.exhausted else replace(said, retry_after=retry.wait_seconds)


def overcome(session: Session, delays: Delays) -> str | None:
    """The warning for failed requests that the trial got past."""
    last = _trouble(session.overcome[-1]) if session.overcome else delays.last
    if last is None:
        return None
    waited = f", with {delays.seconds:.0f}s of waiting" if delays.seconds >= 1 else ""
    return f"the provider failed a request, which was sent again{waited}: {last}"


def closing_trouble(session: Session) -> Trouble | None:
    closing = session.closing
    if closing is None or closing.error is None:
        return None
    status = closing.provider_status or (session.retries[-1].status if session.retries else None)
    trouble = Trouble(status, closing.error)
    worded = trouble.limited and (session.retries or trouble.wait or _PROVIDERS_WORDS.search(closing.error))
    # Some CLIs give their last error as the agent's message, as if they had overcome those before it.
    broken = trouble.outage and not trouble.limited and (session.retries or session.overcome)
    return trouble if status or trouble.final or worded or broken else None


def own_usage(session: Session, trouble: Trouble | None, price: Price | None) -> Usage | None:
    usage = session.usage
    if usage and (usage.input_tokens or usage.output_tokens):
        cost = priced(usage, price.input, price.output) if price else usage.cost_usd or None
        return replace(usage, cost_usd=cost)
    if trouble and (trouble.status or trouble.final or trouble.limited) and not session.calls:
        return Usage(cost_usd=(usage and usage.cost_usd) or Decimal(0))  # refused outright
    if usage and (session.calls or (session.closing and session.closing.error is None)):
        return replace(usage, cost_usd=usage.cost_usd or None)  # a model answered, and gave no figures
    return usage
