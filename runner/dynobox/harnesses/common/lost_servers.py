"""MCP servers that went away during a call. Each CLI tells the model so, in words of its own."""

import re

from dynobox.records.aftermath import Aftermath


def lost_servers(left: Aftermath, words: str) -> list[str]:
    """`words` is a pattern for the whole result, since a tool's own error may speak of connections too."""
    failed = ((call.mcp, call.result) for call in left.session.calls if call.result and call.result.is_error)
    lost = (mcp[0] for mcp, result in failed if mcp and re.fullmatch(words, result.output, re.DOTALL))
    return list(dict.fromkeys(lost))
