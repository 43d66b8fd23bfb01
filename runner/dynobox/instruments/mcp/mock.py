"""An MCP server that answers from a scenario's `mcpMocks` and keeps its log in the runner."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

from dynobox.records.channels import McpMockCall, ServerState
from dynobox.suite.keys.mcp import McpMock

VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
MAX_LOG_BYTES = 64 << 20


class _Refused(Exception):
    """Holds a JSON-RPC error's code and message."""


class MockServer:
    def __init__(self, name: str, mock: McpMock, calls: list[McpMockCall]) -> None:
        self.name = name
        self.fault: str | None = None
        self._tools = mock.tools
        self._instructions = mock.instructions
        self._calls = calls
        self._counts = Counter[str]()
        self._listed = False
        self._size = 0

    def state(self) -> ServerState:
        down = None if self._listed else "never connected: the harness did not ask for its tools"
        return ServerState(self.name, "mock", tuple(self._tools), self._listed, down)

    def answer(self, line: bytes) -> bytes:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return _reply(None, error={"code": -32700, "message": "the line is not JSON"})
        if not isinstance(message, dict):
            return _reply(None, error={"code": -32600, "message": "a message must be an object"})
        if "id" not in message or "method" not in message:
            return b""
        params = message.get("params")
        try:
            result = self._result(message["method"], params if isinstance(params, dict) else {}, len(line))
        except _Refused as refusal:
            return _reply(message["id"], error=dict(zip(("code", "message"), refusal.args, strict=True)))
        return _reply(message["id"], result=result)

    def _result(self, method: object, params: dict[str, Any], size: int) -> dict[str, Any]:
        match method:
            case "initialize":
                asked = params.get("protocolVersion")
                return {
                    "protocolVersion": asked if asked in VERSIONS else VERSIONS[-1],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": self.name, "version": "1.0.0"},
                    **({"instructions": self._instructions} if self._instructions else {}),
                }
            case "ping":
                return {}
            case "tools/list":
                self._listed = True
                return {"tools": [self._definition(name) for name in self._tools]}
            case "tools/call":
                return self._call(params.get("name"), params.get("arguments") or {}, size)
        raise _Refused(-32601, "this mock has only tools")

    def _definition(self, name: str) -> dict[str, Any]:
        tool = self._tools[name]
        schema = {"type": "object", "properties": {}, **tool.input_schema}
        return {"name": name, "description": tool.description, "inputSchema": schema}

    def _call(self, name: object, given: object, size: int) -> dict[str, Any]:
        if not isinstance(name, str) or not isinstance(given, dict):
            raise _Refused(-32602, "a call needs a name, and an object as its arguments")
        self._size += size
        if self._size > MAX_LOG_BYTES:
            return self._fail(f"was sent more than {MAX_LOG_BYTES >> 20} MiB of calls")
        self._calls.append(McpMockCall(self.name, name, given, is_error=True))
        if name not in self._tools:
            raise _Refused(-32602, f"unknown tool: {name}")
        tool = self._tools[name]
        response = tool.answer(self._counts[name])
        self._counts[name] += 1
        if response is None:
            return self._fail(
                f"ran out of responses: call {self._counts[name]} of '{name}' came after the last of "
                f"{len(tool.responses or ())}; add a response, or set 'onExhausted'"
            )
        self._calls[-1] = replace(self._calls[-1], is_error=bool(response.is_error))
        return response.model_dump(by_alias=True, exclude_none=True)

    def _fail(self, why: str) -> dict[str, Any]:
        text = f"the MCP mock '{self.name}' {why}"
        self.fault = self.fault or text
        return {"content": [{"type": "text", "text": text}], "isError": True}


def _reply(to: object, **body: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": to, **body}).encode() + b"\n"
