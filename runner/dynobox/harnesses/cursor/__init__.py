"""Cursor's CLI, written from its documentation and never run: it has no package to test with."""

from dynobox.records.habits import Habits
from dynobox.records.protocols import Profile


class CursorProfile(Profile):
    id = "cursor"
    capabilities = frozenset({"tools", "replies"})
    counts_tokens = False
    keys = ("CURSOR_API_KEY",)
    habits = Habits(hosts=(r"api[0-9]*\.cursor\.sh",))
