"""The harnesses on which a test of a common feature runs."""

import pytest

OPENCODE = pytest.param("opencode", marks=pytest.mark.full)  # it is slow to start
each_harness = pytest.mark.parametrize("harness", ["playback", "claude-code", "codex", OPENCODE])
