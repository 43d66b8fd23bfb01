"""What is known of one agent CLI or container engine stays in its own folder."""

import ast
import re

import pytest

from dynobox.backends.containers.daemon import VARIABLES
from dynobox.harnesses.registry import HARNESSES
from tests.support import REPO

SOURCE = REPO / "runner/dynobox"
# Each may stand this many times in the file.
ELSEWHERE = {
    ("claude-code", "records/plan.py"): 1,  # the default
    ("cursor", "assertions/families/skill.py"): 1,  # a folder of skills, whichever CLI reads it
    ("cursor", "guest/mcp_client.py"): 3,  # a field of MCP
    ("cursor", "harnesses/codex/plugins.py"): 2,  # manifests that Codex reads too
    ("gemini", "harnesses/qwen/plugins.py"): 1,  # and Qwen Code
    ("gemini", "harnesses/copilot/shipping.py"): 1,  # an instruction file that Copilot reads too
    ("gemini", "records/wiring.py"): 2,  # also the name of Google's API
    ("gemini", "harnesses/pi/__init__.py"): 3,  # and of that API's variables
    ("gemini", "harnesses/pi/harness.py"): 1,
} | {  # the list that the npm tool exports
    (harness, "suite/node/sdk.mjs"): 1
    for harness in ("claude-code", "codex", "opencode", "pi", "cursor", "antigravity")
}


def code_of(name, text):
    """Without comments and docstrings, which may say whose habit a line is for."""
    if not name.endswith(".py"):
        return re.sub(r"(^|\s)(//|#) .*", "", text)
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)


def mentions(name, code):
    """In any case, and also as part of an identifier."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", code).lower()
    return len(re.findall(rf"(?<![a-z0-9]){name.replace('-', '[-_]')}(?![a-z0-9])", words))


@pytest.fixture(scope="module")
def code():
    files = (file for file in SOURCE.rglob("*") if file.suffix in (".py", ".js", ".cjs", ".mjs", ".sh"))
    return {str(file.relative_to(SOURCE)): code_of(file.name, file.read_text("utf-8")) for file in files}


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_harness_is_named_only_in_its_folder_and_the_registry(code, harness):
    own = f"harnesses/{harness.replace('-', '_')}/"
    assert mentions(harness, code[f"{own}__init__.py"])
    others = (file for file in code if not file.startswith(own) and file != "harnesses/registry.py")
    assert not [file for file in others if mentions(harness, code[file]) > ELSEWHERE.get((harness, file), 0)]


@pytest.mark.parametrize("engine", VARIABLES)
def test_a_container_engine_is_named_only_by_its_backend(code, engine):
    named = [file for file in code if re.search(f"['\"]{engine}['\"]", code[file])]
    assert named == ["backends/containers/daemon.py"]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("if harness.id == 'claude-code': pass", 1),
        ("from dynobox.harnesses.claude_code import ClaudeCode", 2),
        ("CLAUDE_CODE_HOME = f'{x}/claude-code'", 2),
        ("def f():\n    '''As claude-code does.'''  # claude-code", 0),
    ],
)
def test_the_search_sees_code_and_not_comments(text, count):
    assert mentions("claude-code", code_of("a.py", text)) == count
