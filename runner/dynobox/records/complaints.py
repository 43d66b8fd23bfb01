"""Faults in what was installed for the agent."""

from typing import Literal

from dynobox.frozen import frozen

Subject = Literal["plugin", "hook", "mcp", "skill", "agent", "command", "instructions", "schema"]
STOP_LOOP = "Stop"  # the name of each complaint of such a loop
LEFT_OUT = "left out"  # the name of each complaint of hooks that a CLI would not load, and did not name
UNTRACED = "untraced"  # likewise, of a run that was lost since dynobox's tracer itself failed
LOOP_ENDED = "dynobox ended a Stop hook's loop"  # the scripted model's error, which a CLI repeats
COULD_NOT_STOP = "was ended, since a Stop hook would not let it stop"  # follows the harness's name
UNFINISHED = "the script was not played to its end"
UNEXPANDED = "did not expand"  # stands between the harness's name and a command
MAX_BLOCKS = 25  # by a Stop hook, in a row and with no work between them


@frozen
class Complaint:
    about: Subject
    name: str  # of that plugin, hook, server or file
    # Its first line stands by itself: the thing, then the cause, in the CLI's words where it gave any.
    text: str


@frozen
class HookRun:
    """One that did not plainly succeed. The trial decides whether it is a fault, and words it."""

    event: str
    command: str = ""
    exit_code: int | None = None
    stderr: str = ""
    timed_out: bool = False
    problem: str = ""  # why its answer was rejected
    owner: str = ""  # follows "the hook", as in "in .github/hooks/guard.json"
    is_function: bool = False  # of the module that `command` names, which nothing executes
    by_model: bool = False  # it asked the model, and `problem` is with the model's answer


@frozen
class FailedServer:
    name: str
    why: str = ""
    stderr: str = ""


@frozen
class LostServer:
    """One that came up, and closed its connection during a call."""

    name: str
    stderr: str = ""  # some CLIs drop it


@frozen
class ToollessServer:
    """One that connected, and said that it has other things than tools."""

    name: str
    offers: tuple[str, ...]  # of "resources" and "prompts"


@frozen
class DroppedFile:
    """A skill or subagent that the CLI says it could not load."""

    kind: Literal["skill", "agent"]
    file: str
    why: str


def stop_loop(how: str, who: str = "a Stop hook", reason: str = "") -> Complaint:
    """`reason` is what the hook last gave for blocking."""
    advice = "let it allow the stop when `stop_hook_active` is true, or bound its loop"
    said = f"\nit last said: {reason}" if reason else ""
    return Complaint("hook", STOP_LOOP, f"{who} is in a loop: {how}; {advice}{said}")
