"""A trial's folders: made fresh, filled with fixtures, and removed."""

import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from dynobox.logs import create_file
from dynobox.records.errors import SetupFailed
from dynobox.records.wiring import TrialDirs
from dynobox.store.duties import note_of
from dynobox.trial.context import Context

GIT_CONFIG = b"[user]\n\tname = dynobox\n\temail = dynobox@localhost\n[init]\n\tdefaultBranch = main\n"


@contextmanager
def fresh_dirs(
    scratch: Path, shared: Path | None = None, remove: Callable[[Path], None] | None = None
) -> Iterator[TrialDirs]:
    root = Path(tempfile.mkdtemp(dir=scratch, prefix=""))
    try:
        folders = {name: root / name for name in ("work", "home", "tmp", "logs", "private")}
        for folder in folders.values():
            folder.mkdir()
        create_file(f"{root}/home/.gitconfig", GIT_CONFIG)
        if shared:  # as on one machine, where tools that keep their state in TMPDIR may collide
            folders["tmp"] = shared / "tmp"
        yield TrialDirs(root, **folders, shared=shared)
    finally:
        if os.path.exists(note_of(root)):
            _leave_for_clean(root)
        else:
            (remove or remove_tree)(root)


def _leave_for_clean(root: Path) -> None:
    """Without what dynobox put there that may hold a secret: raw output, and the agent's configuration."""
    for folder in (root / "logs", root / "private"):
        with suppress(OSError):
            for each in () if folder.is_symlink() else list(folder.iterdir()):
                if not _is_folder(each):
                    each.unlink()
                elif each != root / "private/cli":  # it is on the teardown's PATH
                    remove_tree(each)


def remove_tree(path: Path) -> None:
    try:
        _remove_folder(str(path))
    except (OSError, RecursionError):
        # Agents and package managers leave read-only folders, and trees deeper than Python can recurse.
        for argv in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            if not path.is_symlink() or argv[0] == "rm":
                subprocess.run([*argv, path], stdin=subprocess.DEVNULL, capture_output=True, check=False)


def _remove_folder(name: str, parent: int | None = None) -> None:
    """As `shutil.rmtree`, which takes twice the system calls for a trial's folders. Follows no link."""
    folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    try:
        for item in list(os.scandir(folder)):
            if not item.is_dir(follow_symlinks=False):
                os.unlink(item.name, dir_fd=folder)
                continue
            try:
                os.rmdir(item.name, dir_fd=folder)
            except OSError:
                _remove_folder(item.name, folder)
    finally:
        os.close(folder)
    os.rmdir(name, dir_fd=parent)


@contextmanager
def copying() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupFailed(f"could not copy {error.filename}: {error.strerror or error}") from None


def copy_fixtures(trial: Context, fixtures: Sequence[str]) -> None:
    with copying():
        for fixture in trial.expand(fixtures):
            source = Path(trial.folder, fixture)
            copy_into(source, trial.dirs.work if source.is_dir() else trial.dirs.work / source.name)


def copy_tree(source: Path, target: Path, pause: Callable[[float], None]) -> None:
    """For large trees, where `cp` is several times faster than Python and may share blocks."""
    argv = ["cp", "-pPR", f"{source}/.", str(target)]
    with (
        tempfile.TemporaryFile() as said,
        subprocess.Popen(argv, stdin=subprocess.DEVNULL, stderr=said) as copier,
    ):
        try:
            while copier.poll() is None:
                pause(0.005)
        finally:
            copier.kill()
        if copier.returncode:
            said.seek(0)
            raise SetupFailed(f"could not copy the result of prep: {said.read(500).decode(errors='replace')}")


def _is_folder(path: str | Path) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def copy_into(source: Path, target: Path, *, follow: bool = False, withheld: Container[str] = ()) -> None:
    """Later copies replace earlier files, never write through a link, and are always writable."""
    pending = [(str(source), str(target), True)]
    while pending:
        origin, copy, resolve = pending.pop()
        # A link to a folder cannot replace a folder, so what it holds is added to that.
        merges = _is_folder(copy) and os.path.isdir(origin)
        info = os.stat(origin, follow_symlinks=resolve or merges)
        if os.path.islink(copy) or os.path.isfile(copy):
            os.unlink(copy)
        if stat.S_ISDIR(info.st_mode):
            os.makedirs(copy, exist_ok=True)
            names = (
                name
                for name in os.listdir(origin)
                if name != ".dynobox" and f"{origin}/{name}" not in withheld
            )
            pending += ((f"{origin}/{name}", f"{copy}/{name}", follow) for name in names)
        elif stat.S_ISLNK(info.st_mode):
            os.symlink(os.readlink(origin), copy)
        elif stat.S_ISREG(info.st_mode):
            shutil.copyfile(origin, copy)
            os.chmod(copy, stat.S_IMODE(info.st_mode) | stat.S_IWUSR)
            os.utime(copy, ns=(info.st_atime_ns, info.st_mtime_ns))
