import os
import signal
import sys
from pathlib import Path

import pytest

from dynobox.backends import host, process_table
from dynobox.backends.host import HostBackend
from dynobox.records.protocols import Spawn
from dynobox.records.wiring import TrialDirs
from tests.support.processes import alive, eventually, pids_in

HIDING = [
    "sleep 300 & echo $! >> pids",
    "(trap '' TERM; exec sleep 300) & echo $! >> pids",
    """python3 -c 'import os, time; os.setsid(); print(os.getpid(), flush=1); time.sleep(300)' >> pids &""",
]
if sys.platform == "linux":
    HIDING.append("setsid env -i /bin/sh -c 'echo $$ >> pids; cd /; exec /bin/sleep 300' &")


@pytest.fixture
def backend():
    made = HostBackend()
    yield made
    made.close()


def dirs_in(folder):
    return TrialDirs(*6 * [folder / "trial"])


def shell(site, folder, line):
    env = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"]}
    return site.spawn(Spawn(("sh", "-c", line), env, folder, folder / "out", folder / "out"))


def test_closing_a_site_ends_its_daemons_and_not_its_neighbours(backend, tmp_path):
    with backend.open(dirs_in(tmp_path)) as neighbour:
        other = shell(neighbour, tmp_path, "sleep 300")
        with backend.open(dirs_in(tmp_path)) as site:
            assert shell(site, tmp_path, "\n".join(HIDING)).wait(30) == 0
            pids = pids_in(tmp_path / "pids", len(HIDING))
            assert set(pids) <= {process.pid for process in site.processes()}
            assert other.pid not in {process.pid for process in site.processes()}
        assert not any(map(alive, pids))
        assert other.wait(0) is None


def test_a_python_whose_posix_spawn_has_no_setsid_runs_trials(backend, tmp_path, monkeypatch):
    lacking = "import os\ndef refuse(*_, **__): raise NotImplementedError\nos.posix_spawn = refuse\n"
    monkeypatch.setattr(host, "_SERVE", lacking + host._SERVE)
    with backend.open(dirs_in(tmp_path)) as site:
        sleeper = shell(site, tmp_path, "sleep 300")
        assert os.getsid(sleeper.pid) == sleeper.pid
        first, second = shell(site, tmp_path, "echo a; exit 3"), shell(site, tmp_path, "echo b >&2")
        assert (first.wait(30), second.wait(30)) == (3, 0)
    assert sorted((tmp_path / "out").read_text().split()) == ["a", "b"]
    assert not alive(sleeper.pid)


def test_exit_codes_signals_and_failures_to_start(backend, tmp_path):
    with backend.open(dirs_in(tmp_path)) as site:
        assert shell(site, tmp_path, "exit 9").wait(30) == 9
        assert shell(site, tmp_path, "kill -9 $$").wait(30) == 137
        assert shell(site, tmp_path, "cat").wait(30) == 0  # stdin is at its end
        with pytest.raises(OSError, match="null"):
            shell(site, tmp_path, "echo \0")
        sleeper = shell(site, tmp_path, "sleep 300")
        sleeper.end()
        assert sleeper.wait(30) == 143


def test_ps_finds_a_marked_process_where_there_is_no_proc(backend, tmp_path):
    with backend.open(dirs_in(tmp_path)) as site:
        process = shell(site, tmp_path, f"echo ${process_table.MARK} > mark; echo $$ > pids; sleep 300; true")
        pids_in(tmp_path / "pids", 1)
        rows = process_table.rows_from_ps((tmp_path / "mark").read_text().strip())
        marked = {pid for pid, _, _, has_mark in rows if has_mark}
        assert process.pid in marked
        assert os.getpid() not in marked


@pytest.mark.skipif(sys.platform != "linux", reason="only there does a keeper adopt")
class TestWhatIsHardToSee:
    def test_a_process_that_one_look_misses_is_listed_and_ended(self, backend, tmp_path, monkeypatch):
        blinking = (
            "import itertools, os\n"
            "looks, listdir = itertools.count(), os.listdir\n"
            "os.listdir = lambda path: listdir(path) if path != '/proc' or next(looks) % 2 else []\n"
        )
        monkeypatch.setattr(host, "_SERVE", blinking + host._SERVE)
        with backend.open(dirs_in(tmp_path)) as site:
            sleeper = shell(site, tmp_path, "exec sleep 300")
            assert [each.pid for each in site.processes()] == [sleeper.pid]
        assert not alive(sleeper.pid)

    def test_a_process_whose_first_thread_has_ended_is_ended(self, backend, tmp_path):
        code = "import ctypes, threading, time; threading.Thread(target=time.sleep, args=(300,)).start()"
        code += "; ctypes.CDLL(None).pthread_exit(None)"
        with backend.open(dirs_in(tmp_path)) as site:
            stat = Path(f"/proc/{shell(site, tmp_path, f'exec {sys.executable} -c {code!r}').pid}/stat")
            eventually(lambda: ") Z " in stat.read_text())
        assert not stat.exists()

    def test_a_process_that_cannot_be_ended_is_not_the_next_trials(self, backend, tmp_path, monkeypatch):
        powerless = host._SERVE.replace(
            "from ", "from dynobox.backends import process_table as t; t.KILL_SECONDS = -1; from "
        )
        monkeypatch.setattr(host, "_SERVE", powerless)
        with backend.open(dirs_in(tmp_path)) as site:
            stubborn = shell(site, tmp_path, "trap '' TERM; echo $$ > pids; exec sleep 300")
            pids_in(tmp_path / "pids", 1)
        try:
            with backend.open(dirs_in(tmp_path)) as site:
                assert not site.processes()
        finally:
            os.kill(stubborn.pid, signal.SIGKILL)
