"""The rule for a step that goes wrong and has no `expect`: what fails the trial, and what only warns."""

from collections.abc import Iterator, Sequence

from dynobox.assertions.base import Assertion, flattened
from dynobox.frozen import frozen
from dynobox.records.events import ToolCall, ToolResult
from dynobox.records.offers import NOUNS
from dynobox.records.protocols import Harness
from dynobox.records.script import Action, PlayedCall, step_number
from dynobox.suite.keys.script import Step, required_steps


@frozen
class Mishap:
    what: str
    said: str = ""  # by the harness; whole, since text must be redacted before it is cut
    absent: Action | None = None  # the step that named a skill or subagent in vain


def absence(asked: Action, done: Action, played: PlayedCall, harness: Harness) -> Mishap | None:
    """`done` differs from `asked` where the shell stands in for a tool."""
    if asked.kind != "skill" and asked.kind != "agent":
        return None
    thing = f"{NOUNS[asked.kind]} '{asked.fields['name']}'"
    what = (
        f"step {step_number(*played.within, played.step)} names the {thing}, which {harness.id} does not have"
    )
    if done.kind == "shell":  # it reads the file of a skill only if that was listed
        return None if done.fields["command"].startswith("cat ") else Mishap(what, absent=asked)
    call = harness.recall(played)
    return Mishap(what, played.result or "", asked) if call and harness.found_nothing(call) else None


def unexpected_errors(
    script: Sequence[Step],
    played: Sequence[PlayedCall],
    calls: Sequence[ToolCall],
    claims: Sequence[Assertion],
) -> Iterator[Mishap]:
    steps, by_id = dict(required_steps(script)), {call.id: call for call in calls}
    for each in played:
        step, call = steps.get((*each.within, each.step)), by_id.get(each.id)
        if step is None or step.expect is not None or call is None or call.result is None:
            continue
        result = call.result
        # To deny a call is what a hook is for.
        if result.is_error and result.denied_by != "hook" and not _claimed(call, result, claims):
            how = "was denied" if call.denied else "ended in an error"
            how = f"exited with code {result.exit_code}" if result.exit_code else how
            number = step_number(*each.within, each.step)
            yield Mishap(f"step {number} ({call.name}) {how}, and has no `expect`", result.output)


def _claimed(call: ToolCall, result: ToolResult, claims: Sequence[Assertion]) -> bool:
    """Whether some claim says that a call ends as this one did."""
    for claim in flattened(claims):
        code, denier, outcome, is_error = (
            getattr(claim, key, None) for key in ("exit_code", "denied_by", "outcome", "is_error")
        )
        if call.denied and (denier or outcome == "denied"):
            return True
        if (result.exit_code and code == result.exit_code) or (call.mcp and is_error):
            return True
    return False
