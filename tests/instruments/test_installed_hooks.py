"""A hook that set-up installed is known wherever its CLI reads hooks, so its programs are not the agent's."""

import pytest

from dynobox.harnesses.registry import HARNESSES
from dynobox.instruments.execs.installed import InstalledHooks

JSON = '{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "./guard.sh"}]}]}}'
TOML = '[[hooks.PreToolUse]]\nhooks = [{type = "command", command = "./guard.sh"}]\n'


@pytest.mark.parametrize("root", ["work", "home"])
@pytest.mark.parametrize(
    ("harness", "name"),
    [
        ("claude-code", ".claude/settings.json"),
        ("codex", ".codex/hooks.json"),
        ("codex", ".codex/config.toml"),
        ("copilot", ".github/hooks/guard.json"),
        ("gemini", ".gemini/settings.json"),
        ("qwen", ".qwen/settings.json"),
    ],
)
def test_a_hook_is_found_in_its_clis_settings(tmp_path, root, harness, name):
    file = tmp_path / root / name
    file.parent.mkdir(parents=True)
    file.write_text(TOML if file.suffix == ".toml" else JSON)
    hooks = InstalledHooks(tmp_path / "work", tmp_path / "home", HARNESSES[harness].habits.hook_files, ())
    assert (hooks.runs("./guard.sh"), hooks.runs("git push")) == (True, False)
