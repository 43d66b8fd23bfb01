"""A trial's folder is removed while the next trial starts."""

import threading
from contextlib import closing

import pytest

from dynobox.trial import removal


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """Two of them. Removing the first in another thread is held up until `go` is set."""
    go, remove_tree = threading.Event(), removal.remove_tree

    def held_up(folder):
        if folder.name == "first" and threading.current_thread() is not caller:
            go.wait(10)
        remove_tree(folder)

    caller = threading.current_thread()
    monkeypatch.setattr(removal, "remove_tree", held_up)
    for name in ("first", "second"):
        (tmp_path / name / "work").mkdir(parents=True)
    return tmp_path / "first", tmp_path / "second", go


def test_only_one_folder_waits_and_none_outlives_the_run(folders, monkeypatch):
    first, second, go = folders
    monkeypatch.setattr(removal, "free_bytes", lambda _: removal.LOW_BYTES + 1)
    with closing(removal.Remover()) as remover:
        remover.remove(first)
        remover.remove(second)
        assert (first.exists(), second.exists()) == (True, False)
        go.set()
    assert not first.exists()


def test_on_a_full_disk_the_room_is_free_before_the_next_trial(folders, monkeypatch):
    first, _, go = folders
    monkeypatch.setattr(removal, "free_bytes", lambda _: removal.LOW_BYTES - 1)
    with closing(removal.Remover()) as remover:
        remover.remove(first)
        assert not first.exists()
        go.set()
