"""Every harness, by id. The code of a built-in one is imported when it is first used."""

import importlib
from collections.abc import Iterator, Mapping
from functools import cache

from dynobox.harnesses.antigravity import AntigravityProfile
from dynobox.harnesses.base import BaseHarness
from dynobox.harnesses.claude_code import ClaudeCodeProfile
from dynobox.harnesses.codex import CodexProfile
from dynobox.harnesses.copilot import CopilotProfile
from dynobox.harnesses.cursor import CursorProfile
from dynobox.harnesses.gemini import GeminiProfile
from dynobox.harnesses.opencode import OpenCodeProfile
from dynobox.harnesses.pi import PiProfile
from dynobox.harnesses.playback import PlaybackProfile
from dynobox.harnesses.qwen import QwenProfile
from dynobox.records.protocols import Harness, Profile

_PROFILES: tuple[Profile, ...] = (
    ClaudeCodeProfile(),
    CodexProfile(),
    OpenCodeProfile(),
    PiProfile(),
    CopilotProfile(),
    CursorProfile(),
    AntigravityProfile(),
    GeminiProfile(),
    QwenProfile(),
    PlaybackProfile(),
)
_BY_ID = {each.id: each for each in _PROFILES}


@cache
def _built_in(name: str) -> BaseHarness:
    """The class `X` in the file `harness.py` beside `XProfile`."""
    profile = type(_BY_ID[name])
    module = importlib.import_module(f"{profile.__module__}.harness")
    harness: BaseHarness = getattr(module, profile.__name__.removesuffix("Profile"))()
    return harness


class Harnesses(Mapping[str, Harness]):
    """The built-in ones, and those that were added. Going through `profiles` imports none."""

    def __init__(self, added: Mapping[str, Harness]) -> None:
        self._added = added
        self.profiles: Mapping[str, Profile] = {**_BY_ID, **added}

    def __getitem__(self, name: str) -> Harness:
        return self._added[name] if name in self._added else _built_in(name)

    def __contains__(self, name: object) -> bool:
        return name in self.profiles

    def __iter__(self) -> Iterator[str]:
        return iter(self.profiles)

    def __len__(self) -> int:
        return len(self.profiles)

    def __or__(self, more: Mapping[str, Harness]) -> "Harnesses":
        return Harnesses({**self._added, **more})


HARNESSES = Harnesses({})
OWN_HARNESS = PlaybackProfile.id  # needs nothing installed


def spellings(field: str) -> tuple[str, ...]:
    """What any CLI's tools call this argument. One often takes over another's word in a later version."""
    tools = (tool for name in _BY_ID for tool in _built_in(name).tools)
    return tuple(dict.fromkeys(tool.args[field] for tool in tools if field in tool.args))
