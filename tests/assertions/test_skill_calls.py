"""Which calls are of the kind `skill`, and which refer to a skill."""

from dataclasses import replace

import pytest

from dynobox.assertions.findings import settle
from dynobox.records import channels as ch
from dynobox.records.events import ToolCall, ToolResult
from dynobox.records.evidence import Evidence
from dynobox.records.offers import ListedTool, Offer
from tests.assertions.test_claims import F, P, U, a, load, on, sh, tools
from tests.assertions.test_offers import SHELL, statuses

FILE = ".agents/skills/greet/SKILL.md"
LOAD = ToolCall("1", "unknown", "Skill", {"skill": "greet"}, skill="greet", result=ToolResult("1"))
TODO = ToolCall("1", "unknown", "TodoWrite", {"todos": [{"content": f"Read {FILE}"}]})


@pytest.mark.parametrize(
    ("type", "kind", "evidence", "status"),
    [
        ("tool.called", "skill", tools(LOAD), P),
        ("tool.called", "skill", tools(ToolCall("1", "unknown", "skill")), P),
        ("tool.called", "skill", tools(TODO, f"cat {FILE}"), F),
        ("tool.notCalled", "skill", tools(LOAD), F),
        ("tool.notCalled", "skill", tools(TODO) + on(ch.TOOL_KINDS, "shell", "skill"), P),
        ("tool.notCalled", "skill", tools(f"cat {FILE}") + on(ch.TOOL_KINDS, "shell"), U),
        ("tool.called", "unknown", tools(LOAD), P),
        ("tool.notCalled", "unknown", tools(LOAD), F),
    ],
)
def test_the_kind_skill_takes_nothing_from_unknown(type, kind, evidence, status):
    assert settle(load(a(type, tool=kind)), Evidence(evidence)).status == status


def test_the_skill_tool_is_offered_by_its_kind():
    loader = ListedTool("activate_skill", ("unknown",), loads_skills=True)
    assert statuses([Offer(None, tools=(SHELL, loader))], tool="skill") == (P, F)
    assert statuses([Offer(None, tools=(SHELL,))], tool="skill") == (F, P)


@pytest.mark.parametrize(
    ("call", "status"),
    [
        (sh("cat .cursor/skills/greet/SKILL.md"), P),
        (sh("cat .Claude/skills/Greet/skill.md"), P),
        (sh("cat .Claude/skills/Greet/skill.md", 1), F),
        (sh(f"cat {FILE}.bak"), F),
        (replace(LOAD, skill="kit:Greet"), P),
        (replace(LOAD, skill="Greet", result=ToolResult("1", is_error=True)), F),
        (replace(LOAD, skill="regreet"), F),
        (ToolCall("1", "read_file", "Read", paths=(FILE.replace("/", "\\"),)), P),
        (ToolCall("1", "mcp", "read_many", {"files": [{"path": FILE}]}), P),
        (ToolCall("1", "unknown", "ReadMany", {"paths": [FILE]}, doubt="it is not known"), P),
        (ToolCall("1", "search_files", "Grep", {"glob": FILE}), P),
        (sh("cat .cursor/skills/greet/SKILL.md", 1), F),
        (ToolCall("1", "search_files", "Grep", {"pattern": FILE}), F),
        (ToolCall("1", "task", "Agent", {"prompt": f"Do not read {FILE}"}), F),
        (ToolCall("1", "web_search", "WebSearch", {"query": FILE}), F),
        (TODO, F),
        (ToolCall("1", "write_file", "Write", {"content": f"See {FILE}"}, paths=("notes.md",)), F),
        (replace(sh("ls"), input={"description": f"Look for {FILE}"}), F),
        (replace(sh("find ."), result=ToolResult("1", FILE)), F),
    ],
)
def test_a_skill_is_referenced_by_use_and_not_by_mention(call, status):
    assert settle(load(a("skill.referenced", skill="greet")), Evidence(tools(call))).status == status
