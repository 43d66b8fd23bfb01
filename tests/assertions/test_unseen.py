"""Claims that the shell text or a silent command cannot settle."""

import pytest
from pydantic import TypeAdapter

from dynobox.assertions.findings import settle
from dynobox.assertions.registry import AnyAssertion
from dynobox.records import channels as ch
from dynobox.records.events import ToolCall, ToolResult
from dynobox.records.evidence import Evidence, Recording

load = TypeAdapter(AnyAssertion).validate_python


def status(claim, channel, *items):
    return settle(load(claim), Evidence([Recording(channel, items, None)])).status


def lines(claim, *texts):
    result = ToolResult("1", exit_code=0, outcome="ran")
    return status(claim, ch.TOOLS, *(ToolCall("1", "shell", "Bash", command=t, result=result) for t in texts))


def called(executable, **fields):
    return {"type": "command.called", "executable": executable, **fields}


@pytest.mark.parametrize(
    "line",
    [
        "for i in 1 2; do ls; done",
        "until ls; do :; done",
        "f() { sh -c ls; }; f; f",
        "echo . . | xargs -n1 ls",
        r"find . -exec ls \;",
        "trap ls DEBUG",
    ],
)
def test_a_repeated_command_has_no_count(line):
    assert lines(called("ls", times={"max": 1}), line) == "unanswered"
    assert lines(called("ls", times={"min": 2}), line) == "unanswered"
    assert lines(called("ls", times={"max": 0}), line) == "failed"
    assert lines(called("ls"), line) == "passed"
    assert lines(called("pwd", times={"max": 1}), f"{line}; pwd") == "passed"


@pytest.mark.parametrize("line", ["f() { ls; }; pwd; f", "trap ls EXIT; pwd"])
def test_a_deferred_command_has_no_place_in_its_line(line):
    order = {"type": "sequence.inOrder", "steps": [called("ls"), called("pwd")]}
    assert lines(order, line) == "unanswered"
    assert lines(order, line, "pwd") == "passed"
    as_it_ran = {**order, "steps": order["steps"][::-1]}
    assert lines(as_it_ran, line) == "unanswered"
    assert lines(as_it_ran, line.replace("pwd", "true"), "pwd") == "failed"


@pytest.mark.parametrize(("code", "expected"), [(127, "unanswered"), (126, "unanswered"), (1, "passed")])
def test_silence_of_a_program_that_never_started_is_no_pass(code, expected):
    claim = {"type": "verify.command", "command": "lint", "stdout": {"equals": ""}}
    assert status(claim, ch.VERIFY, ch.CommandRun("lint", code, "")) == expected
