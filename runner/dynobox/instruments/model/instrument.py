"""Gives a trial's harness the scripted model, and records what passed between them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from dynobox.instruments.base import Instrument, Phase, TrialContext
from dynobox.instruments.mcp.of_plugins import as_spelt, plugin_servers
from dynobox.instruments.model.apis.registry import APIS
from dynobox.instruments.model.hints import hint, servers_of
from dynobox.instruments.model.mishaps import Mishap, unexpected_errors
from dynobox.instruments.model.player import Player
from dynobox.instruments.model.responder import ModelJournal, Responder
from dynobox.instruments.model.schemas import refused_schemas, with_mended
from dynobox.records.channels import (
    AGENTS,
    COMPLAINTS,
    MCP_SERVERS,
    OFFERED,
    PLAYED,
    SKILLS,
    TOOLS,
    ServerState,
)
from dynobox.records.complaints import MAX_BLOCKS, UNFINISHED, stop_loop
from dynobox.records.errors import HarnessFailed, SetupFailed, Skipped
from dynobox.records.evidence import Recording
from dynobox.records.script import THWARTED, PlayedCall
from dynobox.records.status import SkipKind
from dynobox.records.wiring import SCRIPTED_KEY, ModelRoute, Wiring
from dynobox.suite.keys.script import Step, all_steps, required_steps
from dynobox.text import and_more, one_line

MAX_WARNINGS = 3


class ScriptedModel(Instrument):
    @property
    def requests(self) -> int:
        """How many model requests have come since the launch."""
        return self._responder.requests

    @contextmanager
    def attach(self, trial: TrialContext) -> Iterator[Wiring]:
        from dynobox.instruments.model.server import serve

        host = trial.site.listen()
        try:
            server = trial.shared((ScriptedModel, host), lambda: serve(host))
        except OSError as error:
            raise SetupFailed(f"the scripted model cannot listen on {host}: {error}") from error
        self.trial = trial
        self._ended_turns: list[set[str]] = []  # the calls that had been played by the end of each
        journal = ModelJournal()
        trial.log_if_kept("model-requests.jsonl", journal.log)
        self._responder = Responder(journal, trial.habits.subagent_headers)
        with server.route(self._responder.respond) as url:
            trial.variables["DYNOBOX_MODEL_URL"] = url
            # Expanded already, because a path that starts with a variable may prove to be absolute.
            actions = (step.action(trial.dirs.work) for step in all_steps(self._script()))
            yield Wiring(
                model=ModelRoute({api.name: url + api.base for api in APIS}, SCRIPTED_KEY),
                agents_named=tuple(trial.needed(AGENTS)),
                allow=() if trial.cell.asks else tuple(action for action in actions if action),
            )

    def collect(self, phase: Phase) -> Iterator[Recording[Any]]:
        """At the snapshot, the recordings come before any Skipped."""
        responder = self._responder
        if phase is Phase.LAUNCH:
            assert self.trial.harness is not None
            responder.player = Player(self._script(), self.trial.harness, self.trial.dirs.work)
            responder.player.offers.defined = (
                *self.trial.evidence.get(SKILLS),
                *self.trial.evidence.get(AGENTS),
            )
        elif phase is Phase.SNAPSHOT and responder.player:
            return self._snapshot(responder, responder.player)
        elif phase is Phase.VERIFY and responder.player:
            self._require_end(responder, responder.player)
            self._warn_of_errors(responder.player)
        return iter(())

    def ends_conversation(self) -> str | None:
        responder, player = self._responder, self._responder.player
        assert player
        with responder.lock:
            failure = player.failure and player.failure.what
            return responder.fault or failure or player.unsupported or player.delivery.fault

    def next_turn(self, reply: str) -> None:
        player = self._responder.player
        assert player
        with self._responder.lock:
            self._ended_turns.append({each.id for each in player.played})
            player.expect_reply(reply)

    def _in_turns(self, played: Iterable[PlayedCall]) -> tuple[PlayedCall, ...]:
        return tuple(
            replace(each, turn=sum(each.id not in ids for ids in self._ended_turns)) for each in played
        )

    def _script(self) -> tuple[Step, ...]:
        return as_spelt(self.trial.expand(self.trial.scenario.script or ()), list(plugin_servers(self.trial)))

    def _snapshot(self, responder: Responder, player: Player) -> Iterator[Recording[Any]]:
        with responder.lock:
            recordings = (
                responder.journal.recording(),
                Recording(PLAYED, self._in_turns(player.played), responder.fault),
                player.offers.recording(responder.fault),
            )
            offering = player.offers.offering
            offered = tuple(with_mended(each, offering) for each in player.seen_tools.values())
            refused = tuple(refused_schemas(offered, player.offers.refused))
        if responder.fault:
            self.trial.warn(responder.fault)  # the harness's own error may end the trial before VERIFY
        yield from recordings
        how = f"it blocked more than {MAX_BLOCKS} times after the script's end"
        loops = (stop_loop(f"{how} in the subagent '{name}'" if name else how) for name in player.loops)
        yield Recording(COMPLAINTS, (*loops, *refused))
        if self.trial.wants(MCP_SERVERS) or player.lacking:
            yield Recording(OFFERED, offered)
        if responder.fault:
            return
        for state in (*servers_of(player.lacking, self.trial.evidence), *self._own_servers_called(player)):
            if state.down:
                raise SetupFailed(f"the MCP server '{state.name}' {state.down}")
        if player.unsupported:
            raise Skipped(SkipKind.UNSUPPORTED, player.unsupported)

    def _own_servers_called(self, player: Player) -> Iterator[ServerState]:
        """The scenario's own must be up, or "no such tool" could satisfy an `expect` of an error."""
        places = {(*each.within, each.step) for each in player.played}
        steps = (step for place, step in required_steps(self._script()) if place in places)
        names = {step.mcp.server for step in steps if step.mcp}
        states = self.trial.evidence.get(MCP_SERVERS)
        return (each for each in states if each.name in names and each.origin != "named")

    def _require_end(self, responder: Responder, player: Player) -> None:
        with responder.lock:
            if responder.fault:
                raise HarnessFailed(responder.fault)
            if player.failure:
                cause = hint(player.failure.absent or player.lacking, self.trial.evidence)
                remedy = "if that is meant, give the step an `expect`" if player.failure.absent else None
                lines = (THWARTED + self._told(player.failure), cause, remedy)
                raise HarnessFailed("\n".join(filter(None, lines)))
            if undelivered := player.delivery.fault:
                raise HarnessFailed(undelivered)
            if not player.finished:
                raise HarnessFailed(f"{UNFINISHED}: {player.stopped_at()}")

    def _warn_of_errors(self, player: Player) -> None:
        trial = self.trial
        for mishap in player.cut_short:
            trial.warn(self._told(mishap))
        calls, claims = trial.evidence.get(TOOLS), trial.scenario.assertions
        errors = list(unexpected_errors(self._script(), player.played, calls, claims))
        for mishap in errors[: MAX_WARNINGS - 1]:
            trial.warn(self._told(mishap))
        if rest := errors[MAX_WARNINGS - 1 :]:
            trial.warn(and_more(self._told(rest[0]), len(rest)))

    def _told(self, mishap: Mishap) -> str:
        said = mishap.said and one_line(self.trial.secrets.text(mishap.said))
        return f"{mishap.what}: {said}" if said else mishap.what
