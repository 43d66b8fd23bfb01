"""A small process that starts a trial's processes and outlives them.

On Linux it adopts every orphan below it, so a daemon cannot leave its trial by `setsid` or a double fork.
It serves one trial at a time, and ends everything when the runner's pipe closes, even after a SIGKILL.
"""

import marshal
import os
import select
import signal
import sys
import time
from typing import Any

from dynobox.backends.process_table import GRACE_SECONDS, MARK, command_of, end_all, members

ADOPTS = sys.platform == "linux"
PR_SET_CHILD_SUBREAPER = 36
BRIEF_SECONDS = 0.02
APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW


def spawn_by_subprocess(program: str, argv: list[str], env: dict[str, str], files: list[str]) -> int:
    """For a Python built against an old C library, as conda's is, whose posix_spawn has no `setsid`."""
    import subprocess

    with (
        open(files[0], "rb") as stdin,
        open(os.open(files[1], APPEND, 0o644), "wb") as stdout,
        open(os.open(files[2], APPEND, 0o644), "wb") as stderr,
    ):
        child = subprocess.Popen(argv, 0, program, stdin, stdout, stderr, env=env, start_new_session=True)
    child.returncode = 0  # or `subprocess` would reap it, and the keeper never learn its exit code
    return child.pid


class Keeper:
    def __init__(self, mark: str) -> None:
        self._mark = mark
        self._codes: dict[int, int | None] = {}
        self.vacant = False  # no process is left, as only a keeper that adopts can know
        self._woken, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            signal.signal(number, lambda *_: None)

    def spawn(
        self, program: str, argv: list[str], env: dict[str, str], cwd: str, files: list[str], first: bool
    ) -> tuple[int, int | None]:
        """With the exit code of a command that ends at once, which spares the runner a second request."""
        if first:  # of its trial; the one before may have needed no sweep
            self._codes.clear()
        self.vacant = False
        stdin, stdout, stderr = files
        env = {**env, MARK: self._mark}
        os.chdir(cwd)
        try:
            pid = os.posix_spawn(
                program,
                argv,
                env,
                file_actions=[
                    (os.POSIX_SPAWN_OPEN, 0, stdin, os.O_RDONLY, 0),
                    (os.POSIX_SPAWN_OPEN, 1, stdout, APPEND, 0o644),
                    (os.POSIX_SPAWN_OPEN, 2, stderr, APPEND, 0o644),
                ],
                setsid=True,
                setsigdef=(signal.SIGPIPE, signal.SIGXFSZ, signal.SIGQUIT),
            )
        except NotImplementedError:
            pid = spawn_by_subprocess(program, argv, env, files)
        finally:
            os.chdir("/")
        self._codes[pid] = None
        return pid, self.wait(pid, BRIEF_SECONDS)

    def wait(self, pid: int, timeout: float) -> int | None:
        until = time.monotonic() + timeout
        while self._codes[pid] is None and (left := until - time.monotonic()) > 0:
            if self.idle(left):
                break
        return self._codes[pid]

    def end(self, pid: int) -> None:
        seen: set[int] = set()

        def tree() -> list[int]:
            # A descendant in a group of its own stays a target after its parent has died.
            pids = members(groups={pid, *seen})
            seen.update(pids)
            return pids

        end_all(tree)
        self._reap()

    def processes(self) -> list[tuple[int, str]]:
        return [(pid, command_of(pid)) for pid in self._members()]

    def sweep(self) -> bool:
        """False if some process is known to be left, such as one of another user."""
        end_all(self._members)
        left = self._reap() and ADOPTS
        self._codes.clear()
        return not left

    def idle(self, timeout: float | None) -> bool:
        """Waits for a signal or for the runner; true if the runner wrote or went away."""
        ready = select.select([0, self._woken], [], [], timeout)[0]
        if self._woken in ready:
            os.read(self._woken, 4096)
            self._reap()
        return 0 in ready

    def _members(self) -> list[int]:
        if not ADOPTS:
            return members(groups=self._codes, mark=self._mark)
        # A look through /proc misses a process that forks and ends meanwhile; `waitpid` misses none.
        until = time.monotonic() + GRACE_SECONDS
        while self._reap():
            if (found := members(parent=os.getpid())) or time.monotonic() > until:
                return found
        return []

    def _reap(self) -> bool:
        """True while a child is left."""
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                self.vacant = ADOPTS
                return False
            if not pid:
                return True
            if pid in self._codes:
                code = os.waitstatus_to_exitcode(status)
                self._codes[pid] = code if code >= 0 else 128 - code


def serve(mark: str) -> None:
    if ADOPTS:
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    keeper = Keeper(mark)
    try:
        while True:
            while not keeper.idle(None):
                pass
            method, args = marshal.loads(marshal.load(sys.stdin.buffer))
            reply: tuple[str | None, Any]
            try:
                reply = (None, getattr(keeper, method)(*args))
            except (OSError, ValueError) as error:
                reply = (getattr(error, "strerror", None) or str(error), None)
            marshal.dump(marshal.dumps((*reply, keeper.vacant)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
    except (EOFError, BrokenPipeError):
        pass
    finally:
        keeper.sweep()
        os._exit(0)
