"""What can be tested without starting a guest."""

import os
import shlex
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from paddock import guest, levels, mcp, project


class Unit(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.root / "paddock.json").write_text('{"services": {"web": {"port": 3000}}}')

    def test_the_configuration_is_found_from_a_subfolder(self):
        self.assertEqual(project.find(self.root / "a/b").root, self.root)

    def test_allowed_hosts_reach_the_hosts_file(self):
        self.assertIn("127.0.0.1 localhost\n", project.hosts_file(["localhost"]))

    def test_the_host_is_read_only_and_the_checkout_is_not(self):
        line = shlex.join(guest.bubblewrap(project.find(self.root)))
        self.assertIn("--ro-bind / /", line)
        self.assertIn(shlex.join(["--bind-try", str(self.root)]), line)

    def test_a_rewritten_command_is_one_word(self):
        answer = levels.hook_answer("rewrite", {"tool_name": "Bash", "tool_input": {"command": "a 'b'; c"}})
        self.assertEqual(shlex.split(answer["hookSpecificOutput"]["updatedInput"]["command"])[-1], "a 'b'; c")

    def test_other_tools_are_left_alone(self):
        self.assertIsNone(levels.hook_answer("deny", {"tool_name": "Read"}))

    def test_shims_can_be_taken_off_the_path(self):
        levels.install("shims", self.root / "shims")
        with mock.patch.dict(os.environ, PATH=f"{self.root}/shims:/bin"):
            self.assertEqual(guest.path_without_shims(), "/bin")

    def test_the_server_lists_its_tools(self):
        self.assertEqual(
            [tool["name"] for tool in mcp.answer(self.root, "tools/list", {})["tools"]],
            ["run", "url", "prepare"],
        )
