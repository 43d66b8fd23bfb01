"""A model request that the provider did not answer, and what that means for a trial."""

import re

from dynobox.frozen import frozen
from dynobox.records.regexes import Regex

MAX_ASKED_SECONDS = 600.0  # a limit that lasts longer is one for hours or days

_SPENT = Regex(
    r"""insufficient[ _](quota | credits? | balance | funds) | credit[ _]balance[ _](is\ too\ low | exhausted)
    | out\ of\ credits | credits\ are\ depleted | billing[ _](error | hard[ _]limit)
    | (usage | spend(ing)?)[ _](limit | cap) | budget[ _](has\ been\ | limit\ )?exceeded
    | key\ limit\ exceeded
    | PerDay  # Google names a wait of seconds even for this one""",
    re.IGNORECASE | re.VERBOSE,
)
# Providers also use these words for a limit that soon passes.
_QUOTA = Regex(
    r"""(exceeded | exhausted)\ your\ (\w+\ )?quota
    | (?<!disk\ )quota[ _](is\ | has\ been\ )?(exceeded | exhausted)
    | (hit | reached)\ your\ [\w ]{0,30}(?<!rate\ )limit""",
    re.IGNORECASE | re.VERBOSE,
)
_DAILY = Regex(r"per[ _-](day|week|month)|\b(daily|weekly|monthly)\b", re.IGNORECASE)
_BRIEF = Regex(r"per[ _-]?(min|second)", re.IGNORECASE)
_LIMITED = Regex(r"rate[ _-]?limit|too many requests|resource[ _]exhausted|slow_down", re.IGNORECASE)
# Google refuses a key with 400, and several servers an unknown model.
_REFUSED = Regex(
    r"api[ _]key[ _](not[ _]valid|invalid)|invalid[ _](api[ _]key|model)|model[ _]not[ _]found|unknown model",
    re.IGNORECASE,
)
# Gateways and local servers answer 500 also for a wrong key, or for a request that they cannot take.
_ASKERS_FAULT = Regex(
    r"""invalid[ _-]?(request | argument | (json[ _])?schema | url) | bad[ _]?request
    | authentication[ _]?error
    | context[ _]?(length | window | size) | prompt\ is\ too\ long | jinja | chat\ template
    | schema\ conversion | certificate | ENOTFOUND | not\ known | nodename""",
    re.IGNORECASE | re.VERBOSE,
)
_UNDER_TEST = Regex(r"\b(mcp|hooks?)\b(?![.-])", re.IGNORECASE)  # a CLI quotes their errors too
# With no status, only these words show an outage.
_DOWN = Regex(
    r"""overloaded | \b(server|api)_error | internal\ (server\ )?error | service[ _]unavailable
    | E(CONN(REFUSED|RESET|ABORTED) | TIMEDOUT | PIPE | HOSTUNREACH) | socket\ hang\ up | broken\ pipe
    | connection\ ?(was\ )?(refused | reset | closed | aborted | error | failed | lost)
    | closed\ connection | connection\ to\ the\ API\ was\ lost | reading\ a\ body\ from\ connection
    | (unable\ to | cannot)\ connect | no\ route\ to\ host | fetch\ failed | error\ sending\ request
    | stream\ (disconnected | closed | ended) | cut\ short | premature\ close | other\ side\ closed
    | \bterminated\b | timed\ out""",
    re.IGNORECASE | re.VERBOSE,
)
_SPAN = r"(\d{1,9}(?:\.\d+)?) ?(ms|milli|h|m|s)[a-z]*"
_WAIT = Regex(rf"(?:try again|retry) (?:in|after) ((?:{_SPAN} ?)+)")
_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}


@frozen
class Trouble:
    status: int | None  # None when the connection broke, or the harness does not say
    message: str
    retry_after: float = 0.0  # where it is given apart from the message

    @property
    def wait(self) -> float:
        """The seconds that the provider asks for, as in "try again in 1m12s"; 0 if it names none."""
        said = _WAIT.search(self.message.lower())
        spans = re.findall(_SPAN, said[1]) if said else ()
        return self.retry_after or sum(float(number) * _SECONDS[unit] for number, unit in spans)

    @property
    def exhausted(self) -> bool:
        """Quota or credit is used up, for longer than a run can wait."""
        if self.status == 402:  # OpenRouter's has a wait when only the requests under way fill the credit
            return not 0 < self.wait <= MAX_ASKED_SECONDS
        if self.status not in (None, 400, 403, 422, 429):
            return False
        if _SPENT.search(self.message):
            return True
        if self.wait:
            return self._about_a_limit and self.wait > MAX_ASKED_SECONDS
        if self._about_a_limit and _DAILY.search(self.message):
            return True
        return bool(_QUOTA.search(self.message)) and not _BRIEF.search(self.message)

    @property
    def limited(self) -> bool:
        """A rate limit, which says nothing of what is left to spend."""
        return self.status in (None, 402, 429) and self._about_a_limit and not self.exhausted

    @property
    def oversized(self) -> bool:
        """The request alone is more than the rate limit, so no wait lets it through."""
        return self.limited and "request too large" in self.message.lower()

    @property
    def final(self) -> bool:
        """Asking again cannot help."""
        worded = self.status in (None, 400) and _REFUSED.search(self.message) is not None
        refused = worded or self.status in (301, 302, 303, 307, 308, 401, 403, 404)
        return self.exhausted or self.oversized or refused

    @property
    def passing(self) -> bool:
        return not self.final and (
            self.limited or self.status in (None, 408, 409) or (self.status or 0) >= 500
        )

    @property
    def outage(self) -> bool:
        """The provider was down, overloaded or limiting the rate, and nothing suggests a fault of ours."""
        if not self.passing or _UNDER_TEST.search(self.message):
            return False
        if self.limited:
            return True
        if _ASKERS_FAULT.search(self.message) or _REFUSED.search(self.message):
            return False
        if self.status is None:
            return _DOWN.search(self.message) is not None
        return self.status == 408 or (500 <= self.status < 600 and self.status not in (501, 505))

    @property
    def _about_a_limit(self) -> bool:
        return self.status in (402, 429) or bool(_LIMITED.search(self.message) or _QUOTA.search(self.message))

    def __str__(self) -> str:
        said = self.message or "no message"
        return f"HTTP {self.status}: {said}" if self.status and str(self.status) not in said else said


@frozen
class Outage:
    """The grounds of a `provider` skip."""

    provider: str  # its model, and its host where that is known
    status: int | None
    message: str
    tries: int = 1  # how often the trial met it; 0 if it was not started, since others had
    retry_after: float = 0.0

    @property
    def trouble(self) -> Trouble:
        return Trouble(self.status, self.message, self.retry_after)
