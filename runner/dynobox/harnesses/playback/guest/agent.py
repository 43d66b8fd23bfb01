"""The `playback` agent. It is copied into the trial, so it may import only the standard library.

Reads its settings as JSON on stdin, talks Chat Completions, and prints one JSON event a line.
"""

from __future__ import annotations

import atexit
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import threading
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

MAX_OUTPUT_BYTES = 2**20
MAX_PRINTED_BYTES = 64 * 2**20  # a command that prints more ends the trial
MAX_REMEMBERED_CALLS = 20
INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")
FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
ARGUMENTS = {
    "shell": ("command",),
    "read": ("path",),
    "write": ("path", "content"),
    "edit": ("path", "old", "new"),
    "search": ("pattern",),
    "skill": ("name",),
}


class EndpointError(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def emit(kind: str, **fields: Any) -> None:
    print(json.dumps({"type": kind, **fields}), flush=True)


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def front_matter_value(header: str, key: str) -> str:
    """A plain, quoted or block scalar, on one line."""
    found = re.search(rf"^{key}:(.*\n(?:[ \t].*\n|\n)*)", header, re.MULTILINE)
    value = " ".join(found[1].split()) if found else ""
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return value[1:-1]
    return re.sub(r"^[|>][+-]?( |$)", "", value)


def find_skills(folders: list[str]) -> dict[str, tuple[str, Path]]:
    """Each skill's description and file. It leaves out one that is incomplete or for users alone."""
    skills: dict[str, tuple[str, Path]] = {}
    for folder in folders:
        for file in sorted(Path(folder).glob("*/SKILL.md")):
            header = FRONT_MATTER.match(read_text(file)) if file.is_file() else None
            keys = ("name", "description", "disable-model-invocation")
            name, about, for_users = (front_matter_value(header[1] if header else "", k) for k in keys)
            if name and about and for_users.lower() != "true":
                skills.setdefault(name, (about, file.absolute()))
    return skills


class Tools:
    """Each tool gives its output, and the exit code if it has one."""

    hooks: list[str] | None = None  # starts the program that runs them
    stopped = False  # by a hook
    mcp: Any = None  # the `Servers` of mcp_servers.py

    def __init__(self, skills: dict[str, tuple[str, Path]]) -> None:
        self.skills = skills

    def shell(self, command: str) -> tuple[str, int]:
        # A file, not a pipe: a background process would hold a pipe open.
        with tempfile.TemporaryFile("a+b") as log:
            argv = [shutil.which("bash") or "/bin/sh", "-c", command]
            process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            # A thread, since `wait` with a timeout polls, and would slow down every short command.
            waiter = threading.Thread(target=process.wait, daemon=True)
            waiter.start()
            while waiter.is_alive():
                waiter.join(0.05)
                if os.fstat(log.fileno()).st_size > MAX_PRINTED_BYTES:
                    process.kill()
                    sys.exit(f"a command was ended for printing more than {MAX_PRINTED_BYTES >> 20} MiB")
            code = process.returncode
            output = os.pread(log.fileno(), MAX_OUTPUT_BYTES + 1, 0)
        return clipped(output), code if code >= 0 else 128 - code

    def read(self, path: str) -> tuple[str, None]:
        with open(path, "rb") as file:
            return clipped(file.read(MAX_OUTPUT_BYTES + 1)), None

    def write(self, path: str, content: str) -> tuple[str, None]:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content.encode())
        return f"Wrote {path}", None

    def edit(self, path: str, old: str, new: str) -> tuple[str, None]:
        content = Path(path).read_bytes()
        if b"\r\n" in content and "\r" not in old + new:
            old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
        times = content.count(old.encode())
        if times != 1:
            raise ValueError(f"the text to replace must occur once in {path}, and occurs {times} times")
        Path(path).write_bytes(content.replace(old.encode(), new.encode()))
        return f"Edited {path}", None

    def search(self, pattern: str) -> tuple[str, None]:
        wanted, hits = re.compile(pattern), []
        for folder, children, names in os.walk("."):
            children[:] = sorted(set(children) - {".git"})
            for file in (Path(folder, name) for name in sorted(names)):
                content = read_text(file) if file.is_file() and os.access(file, os.R_OK) else ""
                if content and "\0" not in content:
                    lines = enumerate(content.split("\n"), 1)
                    hits += [f"{file}:{number}:{line}" for number, line in lines if wanted.search(line)]
        return clipped("\n".join(hits).encode(errors="replace")) or "No matches found", None

    def skill(self, name: str) -> tuple[str, None]:
        if name not in self.skills:
            raise ValueError(f"unknown skill: {name}")
        file = self.skills[name][1]
        return f"Skill folder: {file.parent}\n\n{read_text(file)}", None

    def ask_hooks(self, event: str, **call: Any) -> Any:
        if not self.hooks:
            return {}
        said = subprocess.check_output(self.hooks, input=json.dumps({"event": event, **call}).encode())
        answer = json.loads(said)
        self.stopped |= answer["stops"]
        return answer

    def dispatch(self, name: str, given: dict[str, Any]) -> tuple[str, int | None, bool]:
        if self.mcp and name in self.mcp.tools:
            output, failed = self.mcp.call(name, given)
            return output, None, failed
        if name not in ARGUMENTS:
            raise ValueError(f"unknown tool: {name}")
        if not all(isinstance(given.get(each), str) for each in ARGUMENTS[name]):
            raise ValueError(f"{name} takes text for: {', '.join(ARGUMENTS[name])}")
        output, code = getattr(self, name)(*(given[each] for each in ARGUMENTS[name]))
        return output, code, bool(code)

    def perform(self, call: dict[str, Any]) -> dict[str, Any]:
        name, given = call["function"]["name"], json.loads(call["function"]["arguments"])
        emit("call", id=call["id"], name=name, input=given)
        before = self.ask_hooks("PreToolUse", id=call["id"], tool=name, input=given)
        if before.get("denied"):
            output = f"A hook denied this call: {before['denied']}"
            emit("result", id=call["id"], output=output, isError=True, denied=True)
            content = f"{output}\n\n{before['context']}".rstrip()
            return {"role": "tool", "tool_call_id": call["id"], "content": content}
        rewritten = before.get("input") is not None
        given = before["input"] if rewritten else given
        try:
            output, code, failed = self.dispatch(name, given)
        except (OSError, ValueError, re.error) as error:
            output, code, failed = f"Error: {error}", None, True
        emit("result", id=call["id"], output=output, exitCode=code, isError=failed, rewritten=rewritten)
        after = (
            {}
            if failed
            else self.ask_hooks("PostToolUse", id=call["id"], tool=name, input=given, response=output)
        )
        for note in filter(None, (before.get("context"), after.get("denied"), after.get("context"))):
            output += f"\n\n{note}"
        content = f"Exit code {code}\n{output}" if code else output
        return {"role": "tool", "tool_call_id": call["id"], "content": content}


def clipped(output: bytes) -> str:
    note = "\n[output truncated]" if len(output) > MAX_OUTPUT_BYTES else ""
    return output[:MAX_OUTPUT_BYTES].decode(errors="replace") + note


def system_prompt(skills: dict[str, tuple[str, Path]]) -> str:
    parts = [read_text(Path(name)) for name in INSTRUCTIONS if Path(name).is_file()]
    parts += ["Skills:", *(f"Skill {name}: {about}" for name, (about, _) in skills.items())]
    return "\n\n".join(["You are playback, an agent that performs scripts.", *parts])


def tool_schemas() -> list[dict[str, Any]]:
    def schema(names: tuple[str, ...]) -> dict[str, Any]:
        return {"type": "object", "properties": {n: {"type": "string"} for n in names}, "required": names}

    return [
        {"type": "function", "function": {"name": n, "parameters": schema(a)}} for n, a in ARGUMENTS.items()
    ]


def complete(settings: dict[str, Any], messages: list[dict[str, Any]], offered: list[Any]) -> Any:
    """`http.client` ignores proxy variables, which are meant for the agent's commands."""
    url = urlsplit(settings["url"])
    body = json.dumps({"model": "scripted", "messages": messages, "tools": offered}).encode()
    headers = {"Authorization": f"Bearer {settings['key']}", "Content-Type": "application/json"}
    connection = HTTPConnection(url.netloc)
    try:
        connection.request("POST", f"{url.path.rstrip('/')}/chat/completions", body, headers)
        response = connection.getresponse()
        answer = response.read().decode(errors="replace")
        if response.status != 200:
            raise EndpointError(f"the model answered {response.status}: {answer[:500]}", response.status)
        return json.loads(answer)
    except (OSError, HTTPException, ValueError) as error:
        raise EndpointError(f"no answer from the model: {error}") from error
    finally:
        connection.close()


def main() -> int:
    settings = json.load(sys.stdin)
    tools = Tools(find_skills(settings["skillDirs"]))
    tools.hooks = settings.get("hooks")
    offered = tool_schemas()
    if mcp := settings.get("mcp"):
        tools.mcp = runpy.run_path(mcp["client"])["Servers"](mcp["servers"], mcp["seconds"])
        atexit.register(tools.mcp.close)
        offered += tools.mcp.schemas()
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": system_prompt(tools.skills)},
    ]
    if settings.get("resume"):
        messages += json.loads(Path(settings["history"]).read_bytes())
    messages.append({"role": "user", "content": settings["prompt"]})
    code = converse(settings, tools, messages, offered)
    if settings.get("history"):
        Path(settings["history"]).write_text(json.dumps(messages[1:]))
        emit("saved", session_id="playback")
    return code


def converse(settings: dict[str, Any], tools: Tools, messages: list[Any], offered: list[Any]) -> int:
    """One turn, which adds to `messages`."""
    while True:
        try:
            answer = complete(settings, messages, offered)
        except EndpointError as error:
            emit("error", message=str(error), status=error.status)
            return 1
        message, usage = answer["choices"][0]["message"], answer.get("usage") or {}
        emit("usage", input=usage.get("prompt_tokens"), output=usage.get("completion_tokens"))
        if message.get("content"):
            emit("message", text=message["content"])
        messages.append(message)
        if not message.get("tool_calls"):
            emit("end")
            return 0
        messages += map(tools.perform, message["tool_calls"])
        forget_oldest_call(messages)
        if tools.stopped:
            emit("end")
            return 0


def forget_oldest_call(messages: list[Any]) -> None:
    """Each request repeats the history, so a script would cost the square of its length. Words stay."""
    calling = [at for at, each in enumerate(messages) if each.get("tool_calls")]
    if len(calling) > MAX_REMEMBERED_CALLS:
        at, oldest = calling[0], messages[calling[0]]
        words = [{"role": "assistant", "content": oldest["content"]}] if oldest.get("content") else []
        messages[at : at + 1 + len(oldest["tool_calls"])] = words


if __name__ == "__main__":
    sys.exit(main())
