"""Finishes the `stop` and `teardown` commands that ended runs left, or says why that cannot be done."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from dynobox.backends.host import HostSite, KeeperLink
from dynobox.engine.scratch import discard, end_processes, in_use
from dynobox.frozen import frozen
from dynobox.logs import read_log, tail
from dynobox.records.errors import TrialFault
from dynobox.records.protocols import Site, Spawn
from dynobox.redaction.secrets import Secrets
from dynobox.store.duties import Duty, Note, NoteFile, check_of, notes_of, unheld
from dynobox.trial.duties import current_project
from dynobox.trial.strict import strict_argv


@frozen
class Ending:
    text: str
    failed: bool = False
    kept: bool = False  # a later try may succeed


def finish_duties(*, forget: bool = False, of_run: Path | None = None) -> Iterator[Ending]:
    """Those of one run, or else of the projects in the current folder. With `forget`, they are only named."""
    for path in notes_of():
        try:
            with unheld(path) as file:
                if file:
                    yield from _finish(file, forget, of_run)
        except OSError as error:
            yield Ending(f"could not work on {path}: {error.strerror or error}", failed=True)


def _finish(file: NoteFile, forget: bool, of_run: Path | None) -> Iterator[Ending]:
    try:
        note = file.read()
    except ValueError as error:
        if forget:
            file.remove()
            yield Ending(f"forgot {file.path}: {error}")
        elif not of_run:
            yield Ending(f"did not use {file.path}: {error}", failed=True, kept=True)
        return
    scratch = Path(note.root).parent
    if (of_run and note.run != os.path.abspath(of_run)) or in_use(scratch):
        return
    if not (of_run or Path(note.project).is_relative_to(current_project())):
        # Its commands would get this project's secrets, where they have the same names.
        yield Ending(f"left the teardown of {note.trial} to a `dynobox clean` in {note.project}")
    elif not _is_there(note):
        yield from _work_off(file, note, forget, gone="the trial's folder is gone")
    else:
        end_processes(scratch)  # the agent must not work on beside its teardown
        yield from _work_off(file, note, forget)
        if not notes_of(scratch):  # no sweep finds it, if the run had another TMPDIR
            discard(scratch)
            yield Ending(f"removed {scratch}")


def _work_off(file: NoteFile, note: Note, forget: bool, gone: str | None = None) -> Iterator[Ending]:
    left: list[Duty] = []
    with ExitStack() as stack:
        site: Site | None = None
        for index, duty in enumerate(note.duties):
            title = f"{duty.what} of {note.trial}"
            if forget:
                yield Ending(_listed(f"forgot {title}", duty))
            elif why := duty.obstacle or gone:
                yield Ending(_listed(f"cannot finish {title}, since {why}. This is left to you", duty), True)
            elif lack := _lack(duty, os.environ):
                left.append(duty)
                yield Ending(_listed(f"did not run {title}: {lack}", duty), failed=True, kept=True)
            else:
                site = site or HostSite(stack.enter_context(closing(KeeperLink("clean"))))
                failed: list[str] = []
                for place, command in enumerate(duty.commands, 1):
                    fault = _run(command, duty, note, site)
                    failed += [command] if fault else []
                    rest = replace(duty, commands=(*failed, *duty.commands[place:]))
                    _save(file, note, [*left, rest, *note.duties[index + 1 :]])
                    if fault:
                        yield Ending(f"{title} failed in {note.root}/work: {command}\n{fault}", True, True)
                    else:
                        yield Ending(f"finished {title}: {command}")
                left.append(replace(duty, commands=tuple(failed)))
    _save(file, note, left)


def _save(file: NoteFile, note: Note, duties: list[Duty]) -> None:
    if left := tuple(each for each in duties if each.commands):
        file.write(replace(note, duties=left))
    else:
        file.remove()


def _listed(heading: str, duty: Duty) -> str:
    return "\n  ".join((f"{heading}:", *duty.commands))


def _is_there(note: Note) -> bool:
    try:
        info = os.lstat(note.root)
    except OSError:
        return False
    return (info.st_uid, info.st_ino) == (os.getuid(), note.inode)


def _lack(duty: Duty, env: Mapping[str, str]) -> str | None:
    wrong = [
        each.name
        for each in duty.borrowed
        if each.required and (each.name not in env or each.check not in (None, check_of(env[each.name])))
    ]
    return f"set {', '.join(wrong)} as in that run" if wrong else None


def _run(command: str, duty: Duty, note: Note, site: Site) -> str | None:
    """Says how it failed."""
    borrowed = {each.name: os.environ[each.name] for each in duty.borrowed if each.name in os.environ}
    with tempfile.NamedTemporaryFile(prefix="dynobox-clean-") as file:
        log, shell = Path(file.name), site.shell()
        try:
            argv = strict_argv(shell, command, lambda: False) if note.strict else (shell, "-c", command)
            process = site.spawn(Spawn(argv, {**duty.env, **borrowed}, Path(note.root, "work"), log, log))
            if (code := process.wait(note.timeout)) is None:
                process.end()
        except (OSError, TrialFault) as error:
            return f"  it could not start: {error}"
        if code == 0:
            return None
        secrets = Secrets.among(
            os.environ.items(), [each.name for each in duty.borrowed if each.check is None]
        )
        output = tail(secrets.without_edge(secrets.text(read_log(log)[0])), 5)
    how = f"it timed out after {note.timeout:g}s" if code is None else f"it exited with code {code}"
    return "\n".join(f"  {line}" for line in (*output.splitlines(), how))
