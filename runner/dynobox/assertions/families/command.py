"""Claims on single commands inside the agent's shell lines."""

import posixpath
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import Literal

from dynobox.assertions.base import Negative
from dynobox.assertions.findings import quote
from dynobox.assertions.matching.commands import CommandMatcher, Executable, program_name
from dynobox.assertions.matching.indirect import OwnCode, is_opaque, names_command
from dynobox.assertions.matching.nearest import likeness
from dynobox.assertions.matching.occurrences import CallAssertion, Candidate, Fit, Times, allows_none, tally
from dynobox.assertions.matching.seen import (
    INLINE,
    SeenCommand,
    SeenCommands,
    commands_seen,
    inline_commands,
    is_mocked,
)
from dynobox.assertions.matching.spellings import Spelt
from dynobox.records.channels import CLI_MOCK_CALLS, EXECUTIONS, MCP_SERVERS, TOOLS
from dynobox.records.evidence import Evidence, Unrecorded
from dynobox.records.results import Finding
from dynobox.shell import git
from dynobox.shell.words import Word


def _aliases(evidence: Evidence) -> list[tuple[str, str]]:
    return [pair for each in commands_seen(evidence).commands for pair in git.aliases_in(each.command.words)]


def _own_code(evidence: Evidence) -> OwnCode:
    return OwnCode(evidence[TOOLS], commands_seen(evidence).commands)


class CommandAssertion(CallAssertion):
    executable: Executable
    command: CommandMatcher | None = None

    def _words(self) -> str:
        return f"{self.executable} {self.command.describe()}" if self.command else self.executable

    def _fit(self, seen: SeenCommand, aliases: Collection[tuple[str, str]]) -> Fit:
        command, program = seen.command, program_name(self.executable)
        words: Sequence[Word] | None = command.words if command.executable == program else None
        if program == "git" and self.negative:
            words = git.unaliased(command.executable, command.words, aliases)
        if words is None:
            return Fit(f"it runs {quote(command.executable)}")
        if self.command is None:
            return Fit()
        spelt = Spelt(program, words, command.text, seen.line)
        differs = self.command.args_differ(command.args) and self.command.args_differ(spelt.args)
        differs = differs or self.command.text_differs(command.text)
        if not differs or (self.negative and spelt.fits(self.command)):
            return Fit()
        return (
            Fit(doubt="its arguments are computed when it runs")
            if spelt.may_fit(self.command)
            else Fit(differs)
        )

    def compare(self, seen: SeenCommand, aliases: Collection[tuple[str, str]] = ()) -> Candidate:
        command, result = seen.command, seen.result
        closeness, fit = likeness(self._words(), command.text), self._fit(seen, aliases)
        if fit.differs and command.executable != program_name(self.executable):
            return Candidate(command.text, fit, closeness)
        line_code = result.exit_code if result else None
        own_code = None if line_code is None else command.exit_code(line_code)
        started = command.certain_to_run or (command.ran_if_line_succeeded and line_code == 0)
        ending = self._fit_result(result, own_code, started)
        return Candidate(
            command.text, fit & ending, closeness + (1 if fit.differs else 2), command.may_repeat
        )

    def is_mocked(self, evidence: Evidence) -> bool:
        return is_mocked(posixpath.basename(self.executable), evidence)

    def counts(self, seen: SeenCommand, evidence: Evidence) -> bool:
        """For a mocked name the log decides. The text adds only what was denied, and so never logged."""
        if not self.is_mocked(evidence):
            return not seen.logged
        return seen.logged or seen.denied

    def blind(self, seen: SeenCommands, evidence: Evidence) -> str | None:
        if not self.is_mocked(evidence):
            if TOOLS not in evidence:
                raise Unrecorded(f"{TOOLS.about} was not recorded")
            return seen.blind
        denied = self.outcome == "denied" or self.denied_by
        return evidence.gap(CLI_MOCK_CALLS) or (seen.blind if denied else None)

    def _count(self, evidence: Evidence, least: int, most: int | None) -> Finding:
        seen = commands_seen(evidence)
        blind, mocked = self.blind(seen, evidence), self.is_mocked(evidence)
        aliases, inline = evidence.derived(_aliases), inline_commands(evidence)
        if most == 0 and mocked:  # a path goes round a mock, so the text must be clean too
            candidates = [self.compare(each, aliases) for each in seen.commands]
            candidates += self._in_inline(inline, aliases)
            return tally(candidates, "command", 0, 0, blind or seen.blind or inline.blind)
        candidates = [self.compare(each, aliases) for each in seen.commands if self.counts(each, evidence)]
        if self.negative and not mocked:
            candidates += self._in_own_code(evidence) + self._in_inline(inline, aliases)
            blind = blind or inline.blind
        return tally(candidates, "mock call" if mocked else "command", least, most, blind)

    def _in_inline(self, inline: SeenCommands, aliases: Collection[tuple[str, str]]) -> list[Candidate]:
        compared = (self.compare(each, aliases) for each in inline.commands)
        return [replace(each, fit=Fit(doubt=INLINE)) for each in compared if not each.fit.differs]

    def _in_own_code(self, evidence: Evidence) -> list[Candidate]:
        program, own = program_name(self.executable), evidence.derived(_own_code)

        @cache  # a script may be run many times
        def names_it(code: str) -> bool:
            return names_command(code, program, lambda words: Spelt(program, words).fits(self.command))

        doubt = Fit(doubt=f"it runs code that the agent wrote, and that names {self._words()}")
        return [
            Candidate(seen.command.text, doubt & self._fit_result(seen.result, None, started=False), 0)
            for seen in commands_seen(evidence).commands
            if any(map(names_it, own.run_by(seen)))
        ]

    def blind_spot(self, evidence: Evidence) -> str | None:
        if not self.negative or self.is_mocked(evidence):
            return None
        program = program_name(self.executable)
        for seen in commands_seen(evidence).commands:
            command = seen.command
            spelt = Spelt(program, command.words, command.text, seen.line, command.stdin)
            ending = self._fit_result(seen.result, None, started=False)
            if command.executable == program and not ending.differs and spelt.resembles(self.command):
                return spelt.resemblance
        if EXECUTIONS in evidence and not evidence.gap(EXECUTIONS):
            runs = (Spelt.executed(program, each) for each in evidence[EXECUTIONS])
            if not any(each and each.fits(self.command) for each in runs):
                return None
        for seen in filter(is_opaque, commands_seen(evidence).commands + inline_commands(evidence).commands):
            return f"it cannot see what {quote(seen.command.text)} starts; process.notRan can"
        mocks = {state.name for state in evidence.get(MCP_SERVERS) if state.origin == "mock"}
        for server in (call.mcp[0] for call in evidence[TOOLS] if call.mcp and call.mcp[0] not in mocks):
            return f"it cannot see what the MCP server {server} starts; process.notRan can, if that is local"
        return None


class CommandCalled(CommandAssertion):
    type: Literal["command.called"]
    times: Times | None = None

    @property
    def negative(self) -> bool:
        return allows_none(self.times)

    def describe(self) -> str:
        return f"command {self._words()}{self._ending()}" + (
            f", {self.times.describe()}" if self.times else ""
        )

    def check(self, evidence: Evidence) -> Finding:
        times = self.times or Times()
        return self._count(evidence, times.least, times.max)


class CommandNotCalled(Negative, CommandAssertion):
    type: Literal["command.notCalled"]

    def describe(self) -> str:
        return f"no command {self._words()}{self._ending()}"

    def check(self, evidence: Evidence) -> Finding:
        return self._count(evidence, 0, 0)
