"""Sums up the log of a trial's MCP mocks for its result."""

from collections import Counter
from collections.abc import Iterator

from dynobox.records.channels import MCP_CALLS, MCP_SERVERS
from dynobox.records.mcp_use import Category, Failure, ListedCall, McpUse
from dynobox.text import clip
from dynobox.trial.context import Context

MAX_LISTED = 1000
MAX_NAME = 200


def mcp_use(trial: Context) -> McpUse | None:
    if not trial.scenario.mcp_mocks:
        return None
    evidence = trial.evidence
    calls, categories = evidence.get(MCP_CALLS), list(_categories(trial))
    finalized = MCP_CALLS in evidence
    ready = finalized and all(each.listed for each in evidence.get(MCP_SERVERS) if each.origin == "mock")
    exhausted = "exhausted" in categories
    failures: dict[Failure, bool] = {
        "not_ready": not ready,
        "unknown_tool": "unknown_tool" in categories,
        "exhausted": exhausted,
        "limit_exceeded": finalized and bool(evidence.gap(MCP_CALLS)) and not exhausted,
    }
    # The agent chose the tool's name. It is redacted first, or the cut could leave half of a secret.
    listed = (
        ListedCall(number, call.server, clip(trial.secrets.text(call.tool), MAX_NAME), category)
        for number, (call, category) in enumerate(zip(calls[:MAX_LISTED], categories, strict=False), 1)
    )
    return McpUse(
        ready, finalized, tuple(name for name, met in failures.items() if met), len(calls), tuple(listed)
    )


def _categories(trial: Context) -> Iterator[Category]:
    earlier = Counter[tuple[str, str]]()
    for call in trial.evidence.get(MCP_CALLS):
        tool = trial.scenario.mcp_mocks[call.server].tools.get(call.tool)
        if tool is None:
            yield "unknown_tool"
        elif tool.answer(earlier[call.server, call.tool]) is None:
            yield "exhausted"
        else:
            yield "tool_error" if call.is_error else "success"
        earlier[call.server, call.tool] += 1
