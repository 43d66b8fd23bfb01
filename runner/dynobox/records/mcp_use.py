"""What a result says of MCP calls: names and counts, never their arguments."""

from dataclasses import dataclass, field
from typing import Literal

from dynobox.frozen import frozen
from dynobox.records.sparse import SPARSE

Category = Literal["success", "tool_error", "unknown_tool", "exhausted"]
Failure = Literal["not_ready", "unknown_tool", "exhausted", "limit_exceeded"]


@frozen
class ListedCall:
    sequence: int  # from 1, over all the mocks
    server: str
    tool: str
    category: Category


@frozen
class McpUse:
    """Of one trial's mocks."""

    ready: bool  # the harness fetched the tools of each
    finalized: bool  # the trial came as far as closing their log
    failures: tuple[Failure, ...]
    call_count: int
    calls: tuple[ListedCall, ...]  # the first of them


@dataclass(frozen=True, slots=True, kw_only=True)
class McpCounts:
    """Of one claim."""

    server: str
    tool: str | None
    has_input: bool
    call_count: int = 0  # of that tool, whatever their input
    match_count: int = 0
    failure: Literal["observation_unavailable"] | None = field(default=None, metadata=SPARSE)


@dataclass(frozen=True, slots=True, kw_only=True)
class McpBranch(McpCounts):
    """Of one step of `anyOf`."""

    branch_index: int  # from 1
    passed: bool
