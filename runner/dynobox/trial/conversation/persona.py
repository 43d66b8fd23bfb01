"""A model that plays the user. It writes the next message, and has no say in the verdict."""

import re
from collections.abc import Sequence
from dataclasses import replace

from dynobox.harnesses.common.session import total
from dynobox.records.channels import FINAL_MESSAGE
from dynobox.records.errors import HarnessFailed, Interrupted, ProviderDown, Skipped, TrialFault
from dynobox.records.events import Usage
from dynobox.records.plan import OWN_MODEL, Cell, PlannedTrial
from dynobox.records.regexes import Regex
from dynobox.records.turns import Turn
from dynobox.suite.keys.scenario import Scenario
from dynobox.trial.access import require_harness
from dynobox.trial.context import Context
from dynobox.trial.outage import require_provider
from dynobox.trial.phases import Phases
from dynobox.trial.workspace import fresh_dirs

BRIEF = """\
You are playing a person who is using a coding agent. This is the person:

<persona>
{persona}
</persona>

This is the conversation so far, in which you are the user:

{turns}

Stay in character, and write the user's next message and nothing else. Correct the agent if it has \
misunderstood or gone wrong. Use no tools. If the user has what they wanted, answer with the one word DONE.
"""
_DONE = Regex(r"""[\s"'`*\u2018-\u201d]*done[\s"'`*\u2018-\u201d.!]*""", re.IGNORECASE)
# All that it has of the scenario: what may be needed to reach a provider.
_SHARED = ("env", "pass_env", "vars")


class _Aside(Context):
    """A trial of its own, of which nothing is kept."""

    brief = ""

    def set_prompt(self) -> None:
        self.variables["DYNOBOX_PROMPT"] = self.brief  # what the agent said is not searched for variables


class Persona:
    def __init__(self, trial: Context) -> None:
        """Raises Skipped, before the agent is paid for, if the persona could not be asked."""
        self._trial, self._user, cell = trial, trial.scenario.user, trial.cell
        self.most_turns = self._user.max_turns
        self._spent: list[Usage | None] = []
        self._cell = Cell(
            cell.tier,
            replace(cell.scenario, id=f"{cell.scenario.id}/persona/{cell.column}"),
            self._user.harness,
            self._user.model or OWN_MODEL,
            backend=cell.backend,
            version=cell.version if cell.harness == self._user.harness else None,
        )
        shared = {name: getattr(trial.scenario, name) for name in _SHARED} | {"home": trial.written.home}
        self._scenario = Scenario().model_copy(update=shared).at(trial.written.source)
        try:
            require_harness(self._cell, self._scenario, trial.runtime)
            require_provider(self._cell, self._scenario, trial.runtime)
        except Skipped as skip:
            raise _unplayed(skip) from None

    def reply(self, turns: Sequence[Turn], seconds: float) -> str | None:
        try:
            said = self._ask(self._brief(turns), seconds).strip()
        except Interrupted:
            raise
        except Skipped as skip:
            raise _unplayed(skip) from None
        except TrialFault as fault:
            raise HarnessFailed(f"the persona gave no reply {len(turns)}: {fault}") from None
        if not said:
            raise HarnessFailed(f"the persona gave no reply {len(turns)}: {self._cell.harness} said nothing")
        return None if _DONE.fullmatch(said) else said

    def added_to(self, agents: Usage | None) -> Usage | None:
        """Its tokens and cost count against the budget. Its requests are not the agent's."""
        if agents is None:
            return None
        return total([agents, *(replace(each or Usage(), turns=0) for each in self._spent)])

    def _brief(self, turns: Sequence[Turn]) -> str:
        told = "\n\n".join(
            f"<user>\n{each.prompt}\n</user>\n\n<agent>\n{each.final_message or '(no message)'}\n</agent>"
            for each in turns
        )
        brief = BRIEF.format(persona=self._trial.expand(self._user.persona), turns=told)
        return self._trial.secrets.text(brief)  # it may go to another provider than the agent's

    def _ask(self, brief: str, seconds: float) -> str:
        trial = self._trial
        with fresh_dirs(trial.runtime.scratch) as dirs:
            aside = _Aside(
                PlannedTrial(trial.planned.id, self._cell, ()), self._scenario, dirs, trial.runtime
            )
            aside.brief, aside.keeps_evidence, aside.delays = brief, False, trial.delays
            aside.scenario = aside.scenario.model_copy(update={"timeout": max(round(seconds, 1), 0.1)})
            phases = Phases(aside)
            try:
                phases.run()
            finally:
                trial.secrets |= aside.secrets
                if "harnessMs" in phases.timing:
                    self._spent.append(aside.usage)
            return "".join(aside.evidence.get(FINAL_MESSAGE))


def _unplayed(skip: Skipped) -> Skipped:
    why = f"the persona cannot be played: {skip}"
    return ProviderDown(skip.outage, why) if isinstance(skip, ProviderDown) else Skipped(skip.kind, why)
