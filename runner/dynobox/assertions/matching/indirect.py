"""What a command may start that its shell line does not show."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dynobox import shell
from dynobox.assertions.matching.seen import SeenCommand
from dynobox.frozen import frozen
from dynobox.records.events import ToolCall
from dynobox.shell import git, programs
from dynobox.shell.words import Word

_STARTS_PROGRAMS = re.compile(r"system|exec|spawn|popen|subprocess|Command|\bqx\b|%x|`", re.IGNORECASE)
_COMMENT = re.compile(r"^\s*(?:#|//).*", re.MULTILINE)
_TOKEN = re.compile(r"[\w./:=+~*-]+")
_MAX_ARGS = 30
_WRITERS = ("tee", "sed")
_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
REDIRECTED = re.compile(r""">\|?\s*["']?([^\s"';&|<>]+)""")


def is_opaque(seen: SeenCommand) -> bool:
    """Whether it may have started programs of its own choosing."""
    command = seen.command
    if seen.logged or command.read_through or seen.denied:
        return False
    if posixpath.dirname(command.path) not in _SYSTEM_FOLDERS:  # `script/test` is not `test`
        return True
    if command.executable == "git":
        return git.may_start_others(command.words)
    return command.executable not in programs.START_NOTHING


@frozen
class _Write:
    call: int
    text: str
    whole: bool  # it certainly took the place of what the file held
    path: str = ""


def _replaces(call: ToolCall) -> bool:
    result = call.result
    return (
        call.kind == "write_file" and result is not None and result.outcome == "ran" and not result.is_error
    )


class OwnCode:
    """Code that the agent wrote and then ran: given to an interpreter, or saved as a script."""

    def __init__(self, calls: Sequence[ToolCall], commands: Sequence[SeenCommand]) -> None:
        writes = [
            (call.paths, _Write(index, "\n".join(_texts(call.input)), _replaces(call)))
            for index, call in enumerate(calls)
            if call.kind in ("write_file", "edit_file")
        ]
        for seen in commands:
            command = seen.command
            paths = [
                *REDIRECTED.findall(command.text),
                *(command.args if command.executable in _WRITERS else ()),
            ]
            writes.append((tuple(paths), _Write(seen.call, f"{command.text}\n{command.stdin}", False)))
        self._saved: dict[str, list[_Write]] = {}  # by file name, in the order of the calls
        for written, write in sorted(writes, key=lambda each: each[1].call):
            for path in set(written):
                self._saved.setdefault(posixpath.basename(path).lower(), []).append(replace(write, path=path))

    @property
    def files(self) -> Iterable[str]:
        return self._saved.keys()

    def all_run_by(self, seen: SeenCommand) -> list[str]:
        command = seen.command
        interpreted = programs.INTERPRETER.fullmatch(command.executable)
        codes = ["\n".join((*command.args, command.stdin))] if interpreted else []
        return codes + self.saved(_files_run(command), seen.call) if is_opaque(seen) else codes

    def saved(self, files: Iterable[str], until: int) -> list[str]:
        """What these files held of the agent's writing at the end of that call."""
        texts = []
        for name in files:
            replaced = set()
            for write in reversed(self._saved.get(posixpath.basename(name).lower(), ())):
                if write.call <= until and write.path not in replaced:
                    texts.append(write.text)
                    replaced |= {write.path} if write.whole else set()
        return list(dict.fromkeys(reversed(texts)))

    def run_by(self, seen: SeenCommand) -> Iterator[str]:
        """Only what can start a program."""
        name = seen.command.executable
        in_shell = not programs.INTERPRETER.fullmatch(name) or name in programs.TASK_FILES
        return (code for code in self.all_run_by(seen) if in_shell or _STARTS_PROGRAMS.search(code))


def _files_run(command: "shell.Command") -> set[str]:
    if command.executable in programs.TASK_FILES and command.executable != "bun":
        return {programs.TASK_FILES[command.executable]}
    names = {command.executable} if "/" in command.path else set()
    if command.runs_script or programs.INTERPRETER.fullmatch(command.executable):
        names |= {*map(posixpath.basename, command.args), programs.TASK_FILES.get(command.executable, "")}
    return names


def names_command(code: str, program: str, fits: Callable[[Sequence[Word]], bool]) -> bool:
    """Whether the program's name stands in the code, before words that `fits` takes for its arguments."""
    tokens = _TOKEN.findall(_COMMENT.sub("", code.replace("\\n", "\n").replace("\\t", " ")))
    return any(
        fits([Word.literal(each) for each in tokens[at : at + _MAX_ARGS]])
        for at, token in enumerate(tokens, 1)
        if posixpath.basename(token) == program
    )


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        # An edit also quotes the text that it takes out.
        yield from (text for key in value if not key.startswith("old") for text in _texts(value[key]))
    elif isinstance(value, list):
        yield from (text for each in value for text in _texts(each))
