"""The commands that a trial's evidence shows."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from dynobox import shell
from dynobox.assertions.findings import quote
from dynobox.frozen import frozen
from dynobox.records.channels import CLI_MOCK_CALLS, INLINE_LINES, MOCKED, RUN, TOOLS, CliMockCall
from dynobox.records.events import ToolResult
from dynobox.records.evidence import Evidence
from dynobox.shell.words import Word


@frozen
class SeenCommand:
    call: int  # index among the tool calls
    command: "shell.Command"
    result: ToolResult | None  # of its whole line
    line: str = ""
    logged: bool = False  # it comes from a mock's log, not from shell text
    placed: bool = True  # False when its order among its neighbours in the text is not known
    adrift: bool = False  # it came during `call` or any later one

    @property
    def denied(self) -> bool:
        return self.result is not None and self.result.outcome == "denied"


@frozen
class SeenCommands:
    commands: tuple[SeenCommand, ...]  # in order
    blind: str | None  # why there may have been more


INLINE = "a skill or slash command that was loaded runs it inline"


def parsed(line: str, evidence: Evidence) -> "shell.ParsedLine":
    """Once for all claims, however many lines the trial has."""
    return evidence.derived(_parser)(line)


def _parser(_: Evidence) -> Callable[[str], "shell.ParsedLine"]:
    return cache(_parse)


@lru_cache(maxsize=256)  # a scenario's trials often have the same lines
def _parse(line: str) -> "shell.ParsedLine":
    return shell.parse(line)


def commands_seen(evidence: Evidence) -> SeenCommands:
    """What the shell text asks for, with the agent's calls of mocks in their places."""
    return evidence.derived(_commands_seen)


def _commands_seen(evidence: Evidence) -> SeenCommands:
    written = _written(evidence)
    log = [each for each in evidence.get(CLI_MOCK_CALLS) if each.by == "agent"]
    return replace(written, commands=tuple(_merged(written.commands, log))) if log else written


def inline_commands(evidence: Evidence) -> SeenCommands:
    """What skills and slash commands run as they load. Nothing shows how far each line got."""
    commands: list[SeenCommand] = []
    blind = None
    for each in evidence.get(INLINE_LINES):
        line = parsed(each.line, evidence)
        if line.uncertain:
            blind = blind or f"{quote(each.line)} in {each.source} may run other commands: {line.uncertain}"
        commands.extend(SeenCommand(0, command, None, each.line) for command in line.commands)
    return SeenCommands(tuple(commands), blind)


def is_mocked(executable: str, evidence: Evidence) -> bool:
    return executable in evidence.get(MOCKED)


def _written(evidence: Evidence) -> SeenCommands:
    if TOOLS not in evidence and MOCKED in evidence:
        lines = [parsed(each.command, evidence) for each in evidence.get(RUN)]
        found = tuple(SeenCommand(0, command, None) for line in lines for command in line.commands)
        return SeenCommands(found, lines[0].uncertain if lines else "the harness does not show its commands")
    commands: list[SeenCommand] = []
    blind = evidence.gap(TOOLS)
    for index, call in enumerate(evidence[TOOLS]):
        if call.kind != "shell":
            continue
        if call.command is None:
            blind = blind or f"the harness did not show the command line of a {call.name} call"
            continue
        line = parsed(call.command, evidence)
        if line.uncertain:
            blind = blind or f"{quote(call.command)} may run other commands: {line.uncertain}"
        commands.extend(SeenCommand(index, command, call.result, call.command) for command in line.commands)
    return SeenCommands(tuple(commands), blind)


def _merged(written: Sequence[SeenCommand], log: Sequence[CliMockCall]) -> Iterator[SeenCommand]:
    """Keeps the order of both. A logged call follows the text that asked for it, if there is such text."""
    asking: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
    lines: defaultdict[int, list[int]] = defaultdict(list)
    for index, seen in enumerate(written):
        asking[seen.call, seen.command.executable].append(index)
        lines[seen.call].append(index)
    done = call = 0
    for entry in log:
        call = max(call, entry.call or 0)  # a call from the background may come during a later tool call
        options = [index for index in asking[call, entry.executable] if _asks(written[index], entry)]
        ahead = [index for index in options if index >= done]
        text = shlex.join((entry.executable, *entry.args))
        if ahead:
            until, source = ahead[0] + 1, written[ahead[0]].command
            text = source.text
            placed = not (source.deferred or source.may_repeat) and (source.certain_to_run or len(ahead) == 1)
        else:
            until = max(done, lines[call][0] + 1) if lines[call] else done
            placed = len(lines[call]) == 1
        yield from written[done:until]
        done = until
        command = shell.Command(
            entry.executable,
            entry.args,
            text,
            certain_to_run=True,
            gives_line_exit=True,
            succeeded_if_line_succeeded=True,
            words=tuple(map(Word.literal, entry.args)),
        )
        result = ToolResult("", exit_code=entry.exit_code, outcome="ran")
        adrift = entry.call != call
        yield SeenCommand(call, command, result, logged=True, placed=placed and not adrift, adrift=adrift)
    yield from written[done:]


def _asks(seen: SeenCommand, entry: CliMockCall) -> bool:
    return seen.command.dynamic_args or seen.command.args == entry.args
