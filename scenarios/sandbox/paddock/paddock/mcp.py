"""An MCP server on standard input and output, with the guest as its tools."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from paddock import guest
from paddock.project import find

TOOLS = {
    "run": ("Runs a shell command in this checkout's guest.", "command"),
    "url": ("Gives the address of one of this checkout's services, such as `web`.", "service"),
    "prepare": (
        "Prepares this checkout on the host, for a platform. The guest's is in its $PADDOCK_PLATFORM.",
        "platform",
    ),
}


def _ended(output: str, code: int) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": f"{output}exit code {code}"}], "isError": code != 0}


def call(root: Path, name: str, arguments: dict[str, str]) -> dict[str, Any]:
    project = find(root)
    assert project, f"{root} has no paddock.json"
    if name == "url":
        return {"content": [{"type": "text", "text": guest.address(project, arguments["service"])}]}
    if name == "prepare":
        return _ended(*guest.prepare(project, arguments["platform"]))
    with open(os.devnull) as nothing, tempfile.TemporaryFile("w+") as output:
        streams = (nothing.fileno(), output.fileno(), output.fileno())
        code = guest.run(project, ["/bin/bash", "-c", arguments["command"]], "tool", streams)
        output.seek(0)
        return _ended(output.read(), code)


def answer(root: Path, method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        about = {"name": "paddock", "version": "1"}
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": about,
        }
    if method == "tools/list":
        return {"tools": [_described(name, *rest) for name, rest in TOOLS.items()]}
    return call(root, params["name"], params["arguments"]) if method == "tools/call" else {}


def _described(name: str, description: str, argument: str) -> dict[str, Any]:
    schema = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    return {"name": name, "description": description, "inputSchema": schema}


def serve(root: Path) -> None:
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(root, request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
