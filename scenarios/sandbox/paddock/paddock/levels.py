"""The ways of putting paddock between an agent and its commands."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Any, NoReturn

from paddock.guest import bubblewrap
from paddock.project import PROGRAM, Project, find, log, main_repository

DENIAL = (
    "Commands do not run on this host. Call the `run` tool of the paddock MCP server with the same command."
)
SHIMMED = ("npm", "npx")


def hook_answer(mode: str, event: dict[str, Any]) -> dict[str, Any] | None:
    if event.get("tool_name") != "Bash":
        return None
    answer: dict[str, Any] = {"hookEventName": "PreToolUse"}
    if mode == "deny":
        answer |= {"permissionDecision": "deny", "permissionDecisionReason": DENIAL}
    else:
        command = shlex.join([*PROGRAM, "run", "hook", "/bin/bash", "-c", event["tool_input"]["command"]])
        answer |= {"permissionDecision": "allow", "updatedInput": {**event["tool_input"], "command": command}}
    return {"hookSpecificOutput": answer}


def install(level: str, folder: Path) -> None:
    """Writes `shims` for the package manager, or a `shell` that stands in for bash."""
    run = shlex.join([*PROGRAM, "run", level])
    scripts = {name: f'exec {run} {name} "$@"' for name in SHIMMED}
    if level == "shell":
        command_line = (
            f'for word; do case $word in -c | -?c) exec {run} /bin/bash --noprofile "$@";; esac; done'
        )
        scripts = {"bash": f'{command_line}\nexec /bin/bash "$@"'}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".paddock-shims").touch()
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)


def enter(project: Project, shared: str, argv: list[str], via: str = "inside") -> NoReturn:
    """The whole harness runs in a guest. It keeps the host's network, to reach its model."""
    log(event="guest", via=via, command=Path(argv[0]).name)
    os.execvp("bwrap", [*bubblewrap(project, [os.path.realpath(shared)]), "--chdir", os.getcwd(), *argv])


def cut(project: Project, name: str) -> Path:
    """The orchestrator's worktree for one task, with the packages that the checkout has installed."""
    tree = project.root / ".tasks" / name
    if not tree.exists():
        turn = ["flock", str(main_repository(project.root) / ".git")]  # git trips over a half-made worktree
        add = ["git", "worktree", "add", "-q", "-b", name, str(tree)]
        subprocess.run([*turn, *add], cwd=project.root, check=True)
        for ignored in project.config.get("carry", []):
            subprocess.run(["cp", "-al", project.root / ignored, tree], check=True)
    return tree


def launch(project: Project, name: str, shared: str, argv: list[str]) -> NoReturn:
    tree = cut(project, name)
    os.chdir(tree)
    os.environ["PWD"] = str(tree)
    enter(find(tree) or project, shared, argv, via="orchestrator")
