"""The middle of an agent scenario: runs the harness, and records what came of it."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from time import monotonic, time

from dynobox.harnesses.common.traced import with_trace
from dynobox.instruments.base import Instrument
from dynobox.logs import MAX_OUTPUT_BYTES, read_log, tail
from dynobox.records.aftermath import Aftermath
from dynobox.records.channels import (
    FINAL_MESSAGE,
    FINISH,
    INLINE_LINES,
    MODEL_INPUT,
    TOOL_KINDS,
    TOOLS,
    TRACE,
    TRANSCRIPT,
    Finish,
)
from dynobox.records.complaints import COULD_NOT_STOP, LOOP_ENDED
from dynobox.records.errors import HarnessFailed, Skipped, TrialFault, Untried
from dynobox.records.events import Session, Usage
from dynobox.records.evidence import Recording
from dynobox.records.plugins import PLUGINS
from dynobox.records.status import SkipKind
from dynobox.records.trouble import Trouble
from dynobox.trial.address import moved_by
from dynobox.trial.complaints import hear_harness
from dynobox.trial.context import Context
from dynobox.trial.conversation import Conversation, Speaker
from dynobox.trial.outage import Provider
from dynobox.trial.provider import closing_trouble, overcome, own_usage
from dynobox.trial.shell_start import broken_sandbox, missing_shell

MAX_MESSAGE = 1000


class DiedEarly(Untried):
    """The harness ended before it asked the model anything, so trying again costs nothing."""


class Agent:
    def __init__(self, trial: Context, instruments: Sequence[Instrument], speaker: Speaker) -> None:
        assert trial.harness
        self._trial = trial
        self._harness = trial.harness
        self._conversation = Conversation(trial, instruments, speaker)
        self._provider = Provider(trial.cell, trial.scenario, trial.runtime) if trial.cell.live else None

    def run(self) -> None:
        self._cool_down()
        self._began, self._trial.duties.agent_began = monotonic(), time()
        self._conversation.run()
        last = self._last = self._conversation.starts[-1]
        self._task, self._wiring = last.task, last.wiring

    def conclude(self) -> None:
        """Comes after the instruments have reported: the scripted model may know more than the stream."""
        trial, evidence = self._trial, self._trial.evidence
        conversation = self._conversation
        sessions = conversation.sessions()
        session = conversation.whole(sessions)
        conversation.record(sessions, session)
        stderr = trial.read_output(self._last.stderr)[0]
        self._hear(session, stderr)
        calls = with_trace(session.calls, evidence.get(TRACE), live=trial.cell.live)
        session = replace(session, calls=calls)
        live = trial.cell.live
        trouble = trial.trouble or (self._trouble(session) if live else None)
        if live and not trial.access.relayed:  # the relay has its own meter
            trial.usage = self._own_usage(session, sessions[-1], trouble)
        usage = trial.usage if live else session.usage
        fault = "had no answer from its provider" if trouble else self._last.fault(session)
        fault = fault or self._shell_fault(session)
        if fault and len(sessions) > 1:
            fault = f"in turn {len(sessions)} {fault}"
        unfinished = (
            "the harness failed" if fault else "a turn is missing" if conversation.cut_short else None
        )
        if "tools" in self._harness.capabilities:
            self._record_tools(session, unfinished or session.tools_gap)
        evidence.add(Recording(TRANSCRIPT, (session.transcript,), unfinished))
        evidence.add(
            Recording(FINAL_MESSAGE, () if session.final_message is None else (session.final_message,))
        )
        if trouble:
            raise self._provider_fault(trouble)
        if self._provider and not fault:
            self._provider.cooldown.got_through()
        if live and (warning := overcome(session, trial.delays)):
            trial.warn(trial.secrets.text(warning)[:MAX_MESSAGE])
        if fault and LOOP_ENDED in fault:  # its stderr has only the trace of our own error
            raise HarnessFailed(f"{self._harness.id} {COULD_NOT_STOP}")
        if fault:
            message = f"{self._harness.id} {fault}\n{tail(trial.secrets.text(stderr))}".rstrip()
            if trial.scenario.wrap and not (self._last.over_limit or session.closing or session.calls):
                message += (
                    "\ncheck that its `wrap` runs all its arguments as a command, and passes on the streams"
                )
            raise DiedEarly(message) if self._died_early(session) else HarnessFailed(message)
        conversation.require_whole()
        if trial.exit_code is None:
            trial.warn(f"{self._harness.id} did not exit after its closing event and was ended")
        cost = (usage.cost_usd if usage else None) if live else Decimal(0)
        turns = (usage.turns or None) if usage else None
        by_itself = all(each.exit_code is not None for each in conversation.starts)
        seconds = sum(each.seconds for each in conversation.starts)
        evidence.add(Recording(FINISH, (Finish(by_itself, seconds, turns, cost),)))

    def _cool_down(self) -> None:
        trial, seconds = self._trial, 0.0
        try:
            if self._provider:
                self._provider.require()
                seconds = self._provider.cooldown.seconds_left
            trial.pause(seconds)
        except TrialFault:
            trial.usage = Usage(cost_usd=Decimal(0)) if self._provider else None  # nothing was asked
            raise
        trial.delays.add(seconds)  # a persona waits in the agent's time

    def _hear(self, session: Session, stderr: str) -> None:
        trial, starts = self._trial, self._conversation.starts
        lines = read_log(trial.dirs.logs / "stream.jsonl", MAX_OUTPUT_BYTES)[0].split("\n")
        ended = any(each.exit_code is None for each in starts)
        trace = trial.evidence.get(TRACE)
        hear_harness(trial, Aftermath(self._task, self._wiring, session, stderr, trace, ended, lines))

    def _own_usage(self, whole: Session, last: Session, trouble: Trouble | None) -> Usage | None:
        price = self._trial.model.price if self._trial.model else None
        usage = own_usage(whole, trouble, price)
        if usage and self._last.fault(last) and own_usage(last, trouble, price) is None:
            return replace(usage, cost_usd=None)  # that of the earlier turns is not all
        return usage

    def _record_tools(self, session: Session, gap: str | None) -> None:
        evidence = self._trial.evidence
        evidence.add(Recording(TOOLS, session.calls, gap))
        if (kinds := self._harness.tool_kinds(self._wiring, session)) is not None:
            evidence.add(Recording(TOOL_KINDS, tuple(sorted(kinds))))
        found = (self._harness.inline_lines(each.task, session) for each in self._conversation.starts)
        first = tuple(next(found))
        later = dict.fromkeys(line for each in found for line in each if line not in first)
        if lines := (*first, *later):
            evidence.add(Recording(INLINE_LINES, lines))

    def _trouble(self, session: Session) -> Trouble | None:
        if trouble := closing_trouble(session):
            return trouble
        # A harness that gave up or ran out of time while it waited is not at fault.
        waiting = self._trial.access.relayed or session.retries
        # Exit code 0 alone does not show that it had its answer.
        usage = self._trial.usage
        unsure = self._harness.closes_by_exiting or (
            self._trial.access.relayed and not (usage and usage.turns)
        )
        return self._last.unanswered if waiting and (unsure or self._last.fault(session)) else None

    def _provider_fault(self, trouble: Trouble) -> TrialFault:
        trial, provider = self._trial, self._provider
        said = trial.secrets.text(str(trouble))[:MAX_MESSAGE]
        if trouble.exhausted:
            return trial.access.exhaust(said)
        if trouble.oversized:
            return Skipped(SkipKind.QUOTA, f"the provider's rate limit could not be waited out: {said}")
        # The relay has seen all that its provider said, so a harness's word adds nothing.
        seen = (trial.trouble or self._last.unanswered) if trial.access.relayed else trouble
        doubt = moved_by(trial, seen) if seen and seen.outage and not trial.access.relayed else None
        if doubt:
            said += f"\nThat is not taken for an outage, since {doubt}"
        elif provider and seen and seen.outage:
            grounds = replace(seen, message=trial.secrets.text(seen.message)[:MAX_MESSAGE])
            if grounds.outage:  # as the gate will see them
                return provider.failed(grounds, self._began)
        verb = "kept failing" if trouble.passing else "refused the request"
        return HarnessFailed(f"the provider {verb}, so {self._harness.id} could not go on: {said}")

    def _shell_fault(self, session: Session) -> str | None:
        probe = self._harness.sandbox_probe(self._task, self._wiring, session)
        return broken_sandbox(self._trial, session, probe, self._last.env) or missing_shell(
            session, self._harness.no_shell
        )

    def _died_early(self, session: Session) -> bool:
        if self._last.over_limit or session.calls or session.transcript or self._harness.closes_by_exiting:
            return False
        if self._last.expansion and self._last.expansion.refused:
            return False
        if session.retries or len(self._conversation.starts) > 1:
            return False
        evidence = self._trial.evidence
        crashed = any(
            line.text("plugin") and line.text("decision") == "error" for line in evidence.get(TRACE)
        )
        if crashed or any(each.loaded is False for each in evidence.get(PLUGINS)):  # it would do so again
            return False
        if self._trial.access.relayed:
            return not (self._trial.usage and self._trial.usage.turns)
        if MODEL_INPUT in self._trial.evidence:
            return not self._trial.evidence[MODEL_INPUT]
        return session.closing is None and session.usage is None
