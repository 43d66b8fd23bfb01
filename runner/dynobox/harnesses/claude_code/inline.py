"""The shell lines in Claude Code's skills and slash commands."""

import re
from collections.abc import Iterator
from pathlib import Path

from dynobox.harnesses.claude_code.config import config_folder
from dynobox.harnesses.common.inline import invoked, texts_of
from dynobox.harnesses.stream import text
from dynobox.records.channels import InlineLine
from dynobox.records.events import Session
from dynobox.records.regexes import Regex
from dynobox.records.wiring import Task

_LINE = Regex(r"```!(.*?)```|(?<!\S)!`([^`]+)`", re.DOTALL)
_FOLDER = Regex(r"\$\{(CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT|PROJECT_DIR))\}")
_PRELOADED = Regex(r"^skills:(.*(?:\n[ \t-].*)*)", re.MULTILINE)


def inline_lines(task: Task, session: Session) -> Iterator[InlineLine]:
    names = invoked(task, session)
    subagents = (text(call.input.get("subagent_type")) for call in session.calls if call.kind == "task")
    for _, body in texts_of(filter(None, subagents), _files(task, session)):
        names += (name for listed in _PRELOADED.findall(body) for name in re.findall(r"\w[\w:.-]*", listed))
    for name, body in texts_of(names, _files(task, session)):
        yield from (InlineLine(name, line.strip()) for line in shell_lines(body))


def _files(task: Task, session: Session) -> Iterator[Path]:
    own = config_folder(task)
    for folder in (own, *task.dirs.work.glob("**/.claude")):
        yield from folder.glob("skills/*/SKILL.md")
        yield from folder.glob("commands/**/*.md")
        yield from folder.glob("agents/**/*.md")
    for plugin in session.started.plugins if session.started else ():
        yield from Path(plugin).glob("**/*.md")  # its manifest may name any folder


def shell_lines(body: str) -> Iterator[str]:
    """It fills in the folders before a shell sees them, so they make no line a computed one."""
    return (_FOLDER.sub(r"/\1", block or line) for block, line in _LINE.findall(body))
