"""A conversation: what the user said in each turn, and what came of it."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from dynobox.frozen import frozen
from dynobox.records.regexes import Regex

# Capabilities.
REPLIES = "replies"
COMPACT = "compact"
CLEAR = "clear"

_COMMAND = Regex(r"/\w[\w:.-]*(?!\S)")  # a second slash makes it a path


@frozen
class Turn:
    prompt: str  # the scenario's own in the first turn, and then a reply
    final_message: str | None = None
    duration_ms: int = 0
    tool_calls: int = 0  # how many of the trial's calls are this turn's
    answered: bool = True  # by the model; False for a command that the CLI dealt with itself


def clears(said: str) -> bool:
    return said == "/clear"


def compacts(said: str) -> bool:
    return said.split()[:1] == ["/compact"]


def names_command(reply: str) -> bool:
    """One that must be expanded, as a `slashCommand` must."""
    return bool(_COMMAND.match(reply)) and not (clears(reply) or compacts(reply))


@frozen
class BlockedStop:
    """The agent meant to end its turn, and a Stop hook sent it back."""

    after_calls: int  # how many calls of the trial came before it
    said: str  # the agent's words
    reason: str  # the hook's
    turn: int = 0  # how many replies the user had given


def spans(turns: Sequence[Turn], calls: int) -> list[range]:
    """The indexes of each turn's calls. With no turns recorded, there was one."""
    ends = [min(end, calls) for end in accumulate(max(each.tool_calls, 0) for each in turns[:-1])]
    return [range(start, end) for start, end in pairwise((0, *ends, calls))]


def stops_in(stops: Sequence[BlockedStop], turn: int, span: range) -> dict[int, list[BlockedStop]]:
    """Those of one turn, by the index of the call that follows them, or else the end of its span."""
    found: dict[int, list[BlockedStop]] = {}
    for stop in (each for each in stops if each.turn == turn):
        found.setdefault(min(max(stop.after_calls, span.start), span.stop), []).append(stop)
    return found
