"""What a trial has yet to undo, noted down in case the run ends first."""

import os
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from dynobox.backends.host import HostBackend
from dynobox.redaction.names import is_secret_name, without_credentials
from dynobox.store.duties import Borrowed, Duty, Note, NoteFile, check_of, note_of
from dynobox.suite.discover import repository_root
from dynobox.trial.sessions import remove_sessions

if TYPE_CHECKING:
    from dynobox.trial.context import Context


def current_project() -> Path:
    return repository_root(Path.cwd()) or Path.cwd()


class Duties:
    def __init__(self, trial: "Context") -> None:
        self._trial: Context = weakref.proxy(trial)  # or all its evidence would wait for the collector
        self._owed: dict[str, Duty] = {}
        self._file: NoteFile | None = None
        self._unnoted: OSError | None = None
        self.agent_began: float | None = None  # by the clock of the files

    @property
    def had_any(self) -> bool:
        return self._file is not None

    def owe(self, what: str, commands: Sequence[str]) -> None:
        if commands:
            self._owed[what] = self._duty(what, commands)
        elif not self._owed.pop(what, None):
            return
        file = self._file = self._file or NoteFile(note_of(self._trial.dirs.root))
        try:
            if self._owed:
                file.write(self._note())
            else:
                file.remove()
        except OSError as error:  # as with a read-only HOME; it matters only if something is left
            self._unnoted = error
            with suppress(OSError):
                file.remove()
        else:
            self._unnoted = None

    def close(self) -> None:
        """Warns of what is left."""
        if self._file:
            self._file.close()
        trial = self._trial
        if self._owed and self.agent_began and trial.was_given_secret:  # its folder stays, for `clean`
            remove_sessions(trial.dirs.home, self.agent_began, trial.secrets)
        for duty in reversed(self._owed.values()):
            if self._unnoted:
                advice = f"`dynobox clean` will not know of it ({self._unnoted})"
            elif duty.obstacle:
                advice = f"`dynobox clean` can only name it, since {duty.obstacle}"
            else:
                advice = "run `dynobox clean` to finish it"
            listed = "".join(f"\n$ {each}" for each in duty.commands)
            trial.warn(f"{duty.what} was not finished; {advice}:{listed}")

    def _note(self) -> Note:
        trial = self._trial
        name = trial.secrets.text(f"{trial.cell.scenario.name} ({trial.planned.id})")
        root, duties = trial.dirs.root, tuple(reversed(self._owed.values()))
        project, run = str(current_project()), os.path.abspath(trial.runtime.folder.path)
        inode, timeout = root.stat().st_ino, trial.scenario.timeout
        return Note(name, project, run, str(root), inode, trial.strict, timeout, duties)

    def _duty(self, what: str, commands: Sequence[str]) -> Duty:
        trial = self._trial
        env = trial.env(cli=True)  # first, since it learns of secrets
        plain = tuple(map(str, trial.expand(tuple(commands))))
        shown = tuple(map(trial.secrets.text, plain))
        if type(trial.runtime.backends[trial.cell.backend]) is not HostBackend:
            return Duty(what, shown, {}, obstacle=f"it runs only inside its {trial.cell.backend} trial")
        if shown != plain:
            return Duty(what, shown, {}, obstacle="a command holds a secret, which is never written down")
        borrowed = tuple(self._borrowed(env))
        names = {each.name for each in borrowed}
        return Duty(what, plain, {name: str(env[name]) for name in env if name not in names}, borrowed)

    def _borrowed(self, env: Mapping[str, str]) -> Iterator[Borrowed]:
        """Secrets, and whatever was passed on by name: that may be one under any name."""
        trial, scenario = self._trial, self._trial.scenario
        passed = {*scenario.pass_env, *scenario.requires.env}
        written = {*scenario.env, *scenario.vars}
        for name, value in env.items():
            # The runner's own may hold one that is too short to be redacted.
            doubtful = name not in written and (is_secret_name(name) or without_credentials(value) != value)
            if doubtful or trial.secrets.found_in(value):
                yield Borrowed(name, required=name in passed or name in written)
            elif name in passed and value == trial.host_env.get(name):
                yield Borrowed(name, required=True, check=check_of(value))
