"""Users' regular expressions: checked when loaded, and matched within a time limit."""

import time
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator

from dynobox.assertions.matching.javascript import translate
from dynobox.records.evidence import Unrecorded
from dynobox.records.regexes import Regex
from dynobox.text import clip
from dynobox.values import PatternText

MATCH_SECONDS = 2.0
MAX_LENGTH = 10_000

_VARIABLE = Regex(r"\$\{[A-Za-z_]\w*\}")
_LOOKS_AROUND = Regex(r"\(\?<?[=!]|\\[bB]")
_NOT_IN_PARTS = Regex(r"\(\?[a-z]*m|\\[1-9k]")  # lines and back references


def shown(pattern: str) -> str:
    return f"/{clip(pattern, 200)}/"


def _within_limit(compiled: Any, text: str, start: int) -> Any:
    """`regex` counts the processor time of all threads, so a search that others crowded out starts again."""
    allowed = MATCH_SECONDS
    while True:
        began = time.thread_time()
        try:
            return compiled.search(text, start, timeout=allowed)
        except TimeoutError:
            own = time.thread_time() - began
            if own >= 0.9 * MATCH_SECONDS:
                raise
            allowed *= max(1.5, min(MATCH_SECONDS / max(own, 1e-3), 64))


@lru_cache(maxsize=512)
def _compile(pattern: str) -> Any:
    import regex

    try:
        if len(pattern) > MAX_LENGTH:
            raise ValueError(f"it is longer than {MAX_LENGTH:,} characters")
        compiled = regex.compile(translate(pattern))
        # A match of nothing that needs at most one end of the text is found in every text.
        always = not _LOOKS_AROUND.search(pattern) and any(
            _within_limit(regex.compile(translate(pattern, never=anchor)), "", 0) for anchor in "^$"
        )
    except (ValueError, regex.error, RecursionError, OverflowError, TimeoutError) as error:
        cause = (
            "it is nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
        )
        raise ValueError(
            f"the pattern '{clip(pattern, 200)}' is not a valid regular expression: {cause}"
        ) from None
    if always:
        raise ValueError(f"the pattern '{clip(pattern, 200)}' matches every text, so it checks nothing")
    return compiled


def _checked(pattern: str) -> str:
    trial = _VARIABLE.sub("xx", pattern).replace("${$}", "[$]")
    try:
        _compile(trial)
    except ValueError as error:
        written = str(error).replace(f"'{trial}'", f"'{pattern}'", 1)
        raise ValueError(written) from None
    return PatternText(pattern)


Pattern = Annotated[str, AfterValidator(_checked)]


def search(pattern: str, text: str, start: int = 0) -> tuple[int, int] | None:
    """The span of the first match. Raises Unrecorded when there is no answer."""
    try:
        found = _within_limit(_compile(pattern), text, start)
    except ValueError as error:  # a variable's value broke it
        raise Unrecorded(str(error)) from None
    except TimeoutError:
        raise Unrecorded(
            f"the pattern {shown(pattern)} took more than {MATCH_SECONDS:g} s to match"
        ) from None
    return (found.start(), found.end()) if found else None


def may_extend(pattern: str, text: str, *, leftwards: bool = False) -> bool:
    """Whether a text that starts so, or with `leftwards` ends so, could match. True when in doubt."""
    import regex

    if not text or _LOOKS_AROUND.search(pattern) or _NOT_IN_PARTS.search(pattern):
        return True
    try:
        compiled = regex.compile(_compile(pattern).pattern, regex.REVERSE if leftwards else 0)
        return bool(compiled.search(text, partial=True, timeout=MATCH_SECONDS))
    except (ValueError, TimeoutError):
        return True


def reads_ahead(pattern: str) -> bool:
    """Whether text after a match could undo it."""
    return any(mark in pattern for mark in ("$", "(?!", "\\b", "\\B"))
