"""Finds the shell lines that a CLI runs, with no tool call, as it loads a skill or a slash command."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from dynobox.harnesses.stream import text
from dynobox.logs import read_linked
from dynobox.records.channels import InlineLine
from dynobox.records.events import Session
from dynobox.records.regexes import Regex
from dynobox.records.wiring import Task
from dynobox.suite.front_matter import read_front_matter

_SLASH_COMMAND = Regex(r"\s*/(\S+)")


def home(task: Task) -> Path:
    return Path(task.env.get("HOME", task.dirs.home))


def invoked(task: Task, session: Session) -> list[str]:
    """The skills that the agent called, and the prompt's slash command."""
    called = (call for call in session.calls if not call.denied)
    command = _SLASH_COMMAND.match(task.prompt)
    return [*(call.skill for call in called if call.skill), *(command.groups() if command else ())]


def texts_of(names: Iterable[str], files: Iterable[Path]) -> Iterator[tuple[str, str]]:
    """Each name with the text of each file that goes by it. One that no file has is built into the CLI."""
    bare = {re.split("[:/]", name)[-1]: name for name in names}
    for file in dict.fromkeys(files if bare else ()):
        body = _body(file)
        own = (file.parent.name if file.name == "SKILL.md" else file.stem, *declared_name(body))
        if name := next((bare[each] for each in own if each in bare), None):
            yield name, body


def declared_name(body: str) -> list[str]:
    """That in its front matter, if there is one."""
    name = read_front_matter(body).fields.get("name")
    return [name] if name else []


def _body(file: Path) -> str:
    written = read_linked(file)
    if file.suffix == ".toml":
        with suppress(ValueError, RecursionError):
            return text(tomllib.loads(written).get("prompt"))
    return written


def braced_commands(task: Task, session: Session, folder: str) -> Iterator[InlineLine]:
    """In the form of Gemini CLI's slash commands, which Qwen Code shares."""
    own = [root / folder for root in (task.dirs.work, home(task))]
    installed = (each for root in own for each in root.glob("extensions/*"))
    # The CLI reads a linked plugin from the trial's copy.
    holders = (*own, *installed, *task.dirs.plugins.glob("*"), *task.dirs.plugins.glob("[0-9]*/*"))
    files = (file for each in holders for file in each.glob("commands/**/*.*"))
    for name, body in texts_of(invoked(task, session), files):
        yield from (InlineLine(name, line.strip()) for line in braced(body))


def braced(body: str) -> Iterator[str]:
    """What stands in each `!{…}`, in which braces nest."""
    start = depth = 0
    for brace in re.finditer(r"!?\{|\}", body):
        if depth:
            depth += -1 if brace[0] == "}" else 1
            if not depth:
                yield body[start : brace.start()].replace("{{args}}", "$ARGUMENTS")
        elif brace[0] == "!{":
            start, depth = brace.end(), 1
