"""How findings are worded and kept short."""

import json
from collections.abc import Iterable
from itertools import islice

from dynobox.assertions.base import Assertion
from dynobox.records.errors import ANY_FAULT, blamed_on_extension
from dynobox.records.evidence import Evidence, Unrecorded
from dynobox.records.results import Finding
from dynobox.records.status import ClaimStatus
from dynobox.text import clip
from dynobox.text import counted as counted  # outside assertions import it from here

MAX_FIELD = 1000
MAX_QUOTE = 200


def quote(text: str, limit: int = MAX_QUOTE) -> str:
    """On one line, with line ends and control characters made visible."""
    return json.dumps(clip(text, limit), ensure_ascii=False)


def listing(items: Iterable[str], total: int, shown: int = 5) -> str:
    head = ", ".join(quote(item, 120) for item in islice(items, shown))
    return head + (f" and {total - shown} more" if total > shown else "")


def passed(observed: str) -> Finding:
    return Finding(ClaimStatus.PASSED, observed=observed)


def failed(observed: str, nearest: str = "") -> Finding:
    return Finding(ClaimStatus.FAILED, observed=observed, nearest=nearest)


def unanswered(why: str, nearest: str = "") -> Finding:
    return Finding(ClaimStatus.UNANSWERED, observed=why, nearest=nearest)


def _is_sound(finding: object) -> bool:
    return isinstance(finding, Finding) and all(
        isinstance(each, str)
        for each in (finding.status, finding.expected, finding.observed, finding.nearest)
    )


def settle(assertion: Assertion, evidence: Evidence) -> Finding:
    """The assertion's finding, complete and length-capped, whatever happens in its check."""
    expected = assertion.type
    try:
        expected = assertion.describe()
        finding = assertion.check(evidence)
        if not _is_sound(finding):
            raise TypeError(f"it must return passed(TEXT), failed(TEXT) or unanswered(TEXT), not {finding!r}")
    except Unrecorded as error:
        finding = unanswered(str(error))
    except ANY_FAULT as error:  # one broken check must neither pass nor hide the other claims
        why = blamed_on_extension(error) or f"{type(error).__name__}: {error}"
        finding = unanswered(f"the check itself broke: {why}")
    return Finding(
        finding.status,
        clip(finding.expected or expected, MAX_FIELD),
        clip(finding.observed, MAX_FIELD),
        clip(finding.nearest, MAX_FIELD),
        finding.characters,
        clip(finding.waiver, MAX_FIELD),
        finding.matched_branch_index,
        finding.mcp,
        finding.mcp_branches,
    )
