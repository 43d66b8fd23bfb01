"""The order of a trial. It names no instrument."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial

from dynobox.instruments.base import Instrument, Phase
from dynobox.instruments.registry import instruments_for
from dynobox.records.channels import COMPLAINTS
from dynobox.records.errors import HarnessFailed, Interrupted, ProviderDown, SetupFailed, Skipped, TrialFault
from dynobox.records.project import Project
from dynobox.records.results import SetupStep
from dynobox.records.status import SkipKind
from dynobox.suite.plugins import project_folder
from dynobox.trial.agent import Agent
from dynobox.trial.command import run_command
from dynobox.trial.context import Context
from dynobox.trial.conversation import Replies, Speaker
from dynobox.trial.evidence_commands import run_on_evidence
from dynobox.trial.harm import may_hide_harm
from dynobox.trial.keep import note_origin, require_keepable
from dynobox.trial.plugins import plugins_of
from dynobox.trial.prep import prepare
from dynobox.trial.program import choose_program
from dynobox.trial.project import copy_project, wire_project
from dynobox.trial.requirements import check_requirements
from dynobox.trial.siblings import Siblings
from dynobox.trial.skills import stage_skills
from dynobox.trial.steps import milliseconds_since, run_steps
from dynobox.trial.workspace import copy_fixtures
from dynobox.trial.worktrees import make_worktree


class Phases:
    def __init__(self, trial: Context, siblings: Siblings | None = None) -> None:
        self._trial, self._siblings = trial, siblings
        self._instruments: list[Instrument] = []
        self._plugins = plugins_of(trial)
        self.launched = False
        self.setup: list[SetupStep] = []
        self.timing: dict[str, int] = {}

    def run(self, persona: Speaker | None = None) -> None:
        """Fills the context's evidence, or raises the first TrialFault."""
        trial = self._trial
        with ExitStack() as stack:
            trial.site = stack.enter_context(trial.runtime.backends[trial.cell.backend].open(trial.dirs))
            check_requirements(trial)
            choose_program(trial)
            if self._plugins:
                self._plugins.stage()
            for instrument in instruments_for(trial, trial.runtime.instruments):
                trial.wiring += stack.enter_context(instrument.attach(trial))
                self._instruments.append(instrument)
            fault = None
            with self._torn_down():
                try:
                    self._observe(persona)
                except Interrupted:
                    raise  # a stopped run has time for the user's commands alone
                except TrialFault as caught:
                    fault = caught
                self._collect(Phase.TEARDOWN)
            self._collect(Phase.LEFTOVERS)
            if fault:
                raise fault

    def _observe(self, persona: Speaker | None) -> None:
        trial = self._trial
        with self._timed("setupMs"):
            trial.set_prompt()
            project = self._fill_workspace()
            self._collect(Phase.WORKSPACE)
            self._note_teardown()
            if failure := run_steps(trial, trial.scenario.setup, "setup.log", self.setup):
                raise SetupFailed(f"set-up {failure}")
            if project:
                wire_project(trial, project)
            if self._plugins:
                self._plugins.install()
            self._collect(Phase.BASELINE, Phase.SERVICES)
            trial.set_prompt()
            self._note_teardown()
            self._collect(Phase.LAUNCH)
            note_origin(trial)
        speaker = persona or Replies(trial.expand(trial.scenario.user.replies))
        agent = Agent(trial, self._instruments, speaker) if trial.harness else None
        with self._timed("harnessMs"):
            if agent:
                agent.run()
            skip = None if agent else run_command(trial)
        self.launched = True
        fault: TrialFault | None = None
        # Even after a skip, all that was done is recorded: a critical claim may have failed already.
        for instrument in self._instruments:
            try:
                self._ask(instrument, Phase.SNAPSHOT)
            except Skipped as late:
                skip = skip or late
            except SetupFailed as early:  # the harness may have said why
                fault = fault or early
        if self._plugins:
            self._plugins.report()
        if agent:
            with (
                self._verifying_after_an_outage(),
                suppress(*((HarnessFailed, ProviderDown) if fault or skip else ())),
            ):
                agent.conclude()
        if ending := fault or (skip and _unless_a_server_failed(skip, trial)):
            raise ending
        with self._timed("assertionsMs"):
            self._collect(Phase.VERIFY)
            run_on_evidence(trial)

    @contextmanager
    def _verifying_after_an_outage(self) -> Iterator[None]:
        try:
            yield
        except ProviderDown:
            if may_hide_harm(self._trial):
                for instrument in self._instruments:
                    with suppress(HarnessFailed):  # such as a script that the outage kept from its end
                        self._ask(instrument, Phase.VERIFY)
                run_on_evidence(self._trial)
            raise

    def _fill_workspace(self) -> Project | None:
        trial, fixtures = self._trial, self._trial.scenario.fixtures
        source = project_folder(trial.scenario, trial.variables)
        if trial.written.prep:
            project = prepare(trial, source)
            fixtures = fixtures[len(trial.written.fixtures) :]
        else:
            project = copy_project(trial, source) if source else None
        copy_fixtures(trial, fixtures)
        stage_skills(trial)
        if self._siblings:
            self._siblings.join_repository(trial)
        elif trial.scenario.workspace == "worktree":
            make_worktree(trial)
        return project

    @contextmanager
    def _torn_down(self) -> Iterator[None]:
        """However the trial ends."""
        trial = self._trial
        with ExitStack() as stack:
            stack.callback(trial.duties.close)
            stack.callback(self._run_teardown)
            for instrument in self._instruments:
                stack.callback(instrument.halt)
            self._note_teardown()
            yield
        if trial.duties.had_any:
            trial.pause(0)  # a stop during teardown let it go on, but still counts

    def _note_teardown(self) -> None:
        """Done again when more variables have values."""
        self._trial.owe("teardown", self._trial.scenario.teardown)

    def _run_teardown(self) -> None:
        trial = self._trial
        commands, left = trial.scenario.teardown, partial(trial.owe, "teardown")
        with trial.undoing():
            if failure := run_steps(trial, commands, "teardown.log", [], keep_going=True, left=left):
                trial.warn(f"teardown {failure}")

    def _collect(self, *phases: Phase) -> None:
        for phase in phases:
            with self._siblings.in_step(self._trial, phase) if self._siblings else nullcontext():
                for instrument in self._instruments:
                    self._ask(instrument, phase)

    def _ask(self, instrument: Instrument, phase: Phase) -> None:
        for recording in instrument.collect(phase):
            if type(instrument) in self._trial.runtime.instruments:
                require_keepable(recording)
            self._trial.evidence.add(recording)

    @contextmanager
    def _timed(self, name: str) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            self.timing[name] = milliseconds_since(began)


def _unless_a_server_failed(skip: Skipped, trial: Context) -> TrialFault:
    """The tool that the script found missing may be one of that server's."""
    failed = any(each.about == "mcp" for each in trial.evidence.get(COMPLAINTS))
    if failed and skip.kind is SkipKind.UNSUPPORTED:
        return HarnessFailed(f"{skip}, and an MCP server failed")
    return skip
