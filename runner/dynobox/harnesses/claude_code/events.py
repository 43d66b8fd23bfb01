"""The events of Claude Code's hooks, and how a script brings each about."""

import re
from collections.abc import Mapping
from dataclasses import replace

from dynobox.harnesses.claude_code.tools import TOOLS
from dynobox.harnesses.common.harmless import (
    ALWAYS,
    BY_ACTION,
    CHANGING,
    COMPACTIONS,
    FAILING,
    NO_SCRIPT,
    STARTS,
    on_subagents,
    on_tools,
    unraised,
)
from dynobox.records.regexes import Regex
from dynobox.records.script import GENERAL
from dynobox.records.shipping import Occasion

_GLOB = Occasion("Glob", ({"search": "note"}, {"tool": {"name": "Glob", "input": {"pattern": "*.txt"}}}))
_CALLS = (_GLOB, *on_tools(each for each in TOOLS if each.name != "Glob"))
_SUBAGENTS = on_subagents(GENERAL, "Explore", "Plan", "statusline-setup")
EVENTS: Mapping[str, tuple[Occasion, ...]] = {
    "SessionStart": (
        *STARTS,
        Occasion("compact", reply="/compact"),
        Occasion("clear", reply="/clear"),
        *unraised(NO_SCRIPT, "fork"),
    ),
    "SessionEnd": (
        Occasion("other"),
        *unraised("only a user ends a session so", "clear", "resume", "logout", "prompt_input_exit"),
    ),
    "UserPromptSubmit": (Occasion(each_session=True),),
    "Stop": ALWAYS,
    "PreToolUse": _CALLS,
    "PostToolUse": _CALLS,
    "PostToolUseFailure": on_tools(TOOLS, FAILING),
    "PermissionRequest": on_tools(TOOLS, CHANGING, asks=True),
    "PostToolBatch": (Occasion(None, BY_ACTION["shell"]),),
    "SubagentStart": _SUBAGENTS,
    "SubagentStop": _SUBAGENTS,
    "PreCompact": COMPACTIONS,
    "PostCompact": COMPACTIONS,
    **dict.fromkeys(
        """
        ConfigChange CwdChanged DirectoryAdded Elicitation ElicitationResult FileChanged InstructionsLoaded
        MessageDisplay Notification PermissionDenied PostModelSwitch PreModelSwitch Setup StopFailure
        TaskCompleted TaskCreated TeammateIdle UserPromptExpansion WorktreeCreate WorktreeRemove
        """.split(),  # noqa: SIM905
        tuple(unraised(NO_SCRIPT)),
    ),
}
_COMMAND_RULE = Regex(r"Bash\((\w[\w ./*-]*?)(?::\*)?\)")
_FILE_RULE = Regex(r"(?:Write|Edit)\(([\w*][\w./*-]*)\)")


def fitting(condition: str, occasion: Occasion) -> Occasion | None:
    """A rule is tried on each command of a line, also on one that never runs."""
    if condition in (occasion.subject, f"{occasion.subject}(*)"):
        return occasion
    if occasion.steps != BY_ACTION.get({"Bash": "shell", "Write": "write"}.get(occasion.subject or "", "")):
        return None
    if occasion.subject == "Bash" and (found := _COMMAND_RULE.fullmatch(condition)):
        return replace(occasion, steps=({"shell": f"true || {found[1].replace('*', 'x')}"},))
    if occasion.subject == "Write" and (found := _FILE_RULE.fullmatch(condition)) and ".." not in condition:
        path = re.sub(r"\*+", "dynobox", found[1])
        fresh = path != found[1] and condition.startswith("Write")
        return replace(occasion, steps=({"write": {"path": path, "content": "\n"}},)) if fresh else None
    return None
