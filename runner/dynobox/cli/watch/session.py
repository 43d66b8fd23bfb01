"""A watch, from its first round to Ctrl-C."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import NoReturn

import click

from dynobox.cli.process import Signalled
from dynobox.cli.watch.echoes import Echoes
from dynobox.cli.watch.handover import Handover, Used, read_handover
from dynobox.cli.watch.saves import Saves
from dynobox.engine.latest import RUNS, new_run_folder
from dynobox.records.errors import DynoboxError, ExitCode
from dynobox.store.lock import locked
from dynobox.suite.affected import Globs
from dynobox.suite.discover import LOG_ENDINGS, absolute, is_scenario_file, repository_root, suite_files
from dynobox.text import first_few, inert

KEPT_RUNS = 5
_MARK = "-watch"  # ends the name of a run folder that may be removed


def watch(path: Path, out: Path | None) -> NoReturn:
    start = absolute(path)
    folder = start if start.is_dir() else start.parent
    root = repository_root(folder) or next((each.parent for each in suite_files(folder)), folder)
    outputs = [each.resolve() for each in (RUNS, out) if each]
    if any(map(folder.is_relative_to, outputs)):
        raise DynoboxError(f"--out {out} holds the files to watch; name a folder of its own")
    with tempfile.TemporaryDirectory(prefix="dynobox-watch-") as name, closing(Saves(outputs)) as saves:
        saves.follow([root, folder])
        _Session(root, out, saves, Path(name, "round.json")).loop()


class _Session:
    def __init__(self, root: Path, out: Path | None, saves: Saves, file: Path) -> None:
        self._out, self._saves, self._file = out, saves, file
        self._root, self._globs, self._places = root, Globs(()), set[Path]()
        self._echoes = Echoes()
        self._owed: set[Path] | None = None  # saves that no round has dealt with. None: everything is

    def loop(self) -> NoReturn:
        while True:
            self._round()
            saved = self._saved_meanwhile() or self._pause()
            _say(f"\nChanged: {_listed(saved)}")
            self._owed = None if self._owed is None else self._owed | saved

    def _saved_meanwhile(self) -> set[Path]:
        saved, echoes = self._echoes.after_run(self._take(), self._is_input)
        self._tell_of(echoes)
        return saved

    def _pause(self) -> set[Path]:
        _say(f"\nWatching {os.path.relpath(self._root)} for changes. Ctrl-C ends it.")
        # Where the output is piped to a file, that very line changes it.
        saved = self._echoes.unknown(self._take())
        while not saved:
            saved = self._take()
        self._echoes.after_pause(saved)
        return saved

    def _tell_of(self, echoes: Collection[Path]) -> None:
        if echoes:
            _say(
                f"\nNot run again for {_listed(echoes)}: files kept changing during the runs, so a trial may "
                "be writing them. If the edit was yours, save again. If not, list them in .gitignore."
            )

    def _round(self) -> None:
        Handover(None if self._owed is None else tuple(map(str, self._owed))).write(self._file)
        out = () if self._out else ("--out", f"{new_run_folder()}{_MARK}")
        name = click.get_current_context().command.name or ""
        arguments = sys.argv[sys.argv.index(name, 1) + 1 :]
        try:
            code = _run(
                [sys.executable, "-P", "-m", "dynobox", name, "--round", str(self._file), *out, *arguments]
            )
        finally:
            _prune()
        if used := read_handover(self._file).used:
            self._learn(used)
            self._owed = set()
        elif code == ExitCode.USAGE and self._owed is None:
            click.get_current_context().exit(code)

    def _learn(self, used: Used) -> None:
        self._root, self._globs = Path(used.root), Globs(used.globs)
        # A folder that holds the whole project says nothing of any one file in it.
        self._places = {each for each in map(Path, used.places) if not self._root.is_relative_to(each)}
        self._saves.follow([self._root, *self._places])

    def _is_input(self, file: Path) -> bool:
        placed = not self._places.isdisjoint((file, *file.parents))
        return (
            placed
            or is_scenario_file(file.name)
            or any(self._globs.matching(os.path.relpath(file, self._root)))
        )

    def _take(self) -> set[Path]:
        """Without logs and what git ignores, unless a scenario uses them."""
        saved = {each for each in self._saves.take() if not _is_our_output(each)}
        doubtful = {each for each in saved if not self._is_input(each)}
        logs = {each for each in doubtful if each.name.endswith(LOG_ENDINGS)}
        return saved - logs - _ignored(doubtful, self._root)


def _run(command: list[str]) -> int:
    """In a process group of its own, so that it gets a signal once, and from here, whoever was sent it."""
    # The round lets SIGINT in once it has started; before that, Python would print a traceback.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0) as child:
        try:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
            return child.wait()
        except KeyboardInterrupt as stop:
            unsent: KeyboardInterrupt = stop
            while child.returncode is None:
                try:
                    child.send_signal(
                        unsent.exit_code - 128 if isinstance(unsent, Signalled) else signal.SIGINT
                    )
                    child.wait()
                except KeyboardInterrupt as again:  # it hurries the round's teardown
                    unsent = again
            raise


def _prune() -> None:
    for folder in sorted(RUNS.glob(f"*{_MARK}"), key=os.path.getmtime)[:-KEPT_RUNS]:
        with suppress(DynoboxError), locked(folder):  # another watch may be writing it
            shutil.rmtree(folder, ignore_errors=True)


def _is_our_output(file: Path) -> bool:
    with suppress(OSError):
        return any(os.path.samestat(file.stat(), os.fstat(stream)) for stream in (1, 2))
    return False


def _ignored(files: Collection[Path], root: Path) -> set[Path]:
    if not (files and repository_root(root)):
        return set()
    listed = b"".join(os.fsencode(each) + b"\0" for each in files if each.is_relative_to(root))
    with suppress(OSError):  # without git, nothing is known to be ignored
        command = ["git", "-C", str(root), "check-ignore", "--stdin", "-z"]
        done = subprocess.run(command, input=listed, capture_output=True)
        return {Path(os.fsdecode(each)) for each in done.stdout.split(b"\0") if each}
    return set()


def _listed(files: Iterable[Path]) -> str:
    names = sorted(map(os.path.relpath, files))
    return first_few(names, len(names))


def _say(text: str) -> None:
    click.echo(inert(text), err=True)
