"""Chooses the call for a step or, where there is none, whether that fails the trial or skips it."""

from pathlib import Path

from dynobox.frozen import frozen
from dynobox.instruments.model.calls import express
from dynobox.instruments.model.exchange import Request
from dynobox.instruments.model.role import Role
from dynobox.records.mcp import safe
from dynobox.records.protocols import Harness
from dynobox.records.script import Action, NativeCall


@frozen
class NoTool:
    why: str
    fails: bool  # the harness could have offered it, so the fault lies in what is under test


def choose(
    action: Action, request: Request, role: Role, harness: Harness, work: Path, *, expects: bool
) -> tuple[Action, NativeCall] | NoTool:
    """A step that `expects` something calls even a tool that was withheld, to see the harness refuse it."""
    if expressed := express(action, request, harness, work):
        return expressed
    withheld = express(action, role.lead, harness, work) if role.name else None
    if withheld and expects:
        return withheld
    fields, able = action.fields, harness.capabilities
    if action.kind == "mcp":
        if expects and "mcp" in able:
            return action, NativeCall(safe(f"mcp__{fields['server']}__{fields['tool']}"), fields["input"])
        name, possible = f"'{fields['server']}.{fields['tool']}' MCP", "mcp" in able
    else:
        name = f"'{fields['name'] if action.kind == 'tool' else action.kind}'"
        possible = action.kind == "agent" and "subagents" in able
    whom = f"the subagent '{role.name}' " if role.name else ""
    return NoTool(f"{harness.id} offers {whom}no {name} tool", bool(withheld) or possible)
