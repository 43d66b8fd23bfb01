"""Puts the tracer before each hook in the copy of a plugin or a project."""

import json
import shlex
import tomllib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from dynobox.guest import program_text
from dynobox.harnesses.common.plugins.json_files import without_comments
from dynobox.logs import read_linked
from dynobox.records.plugins import HOOK_END, TRACERS, Plugin, as_written
from dynobox.records.project import Project
from dynobox.records.regexes import Regex
from dynobox.records.shipping import Shipping
from dynobox.trial.context import Context
from dynobox.trial.plugins.toml_hooks import with_commands

_ASYNC = ".async"  # ends the name of the tracer for hooks that a CLI does not wait for
_LINES = ("bash", "command", "exec")  # the keys that may say what a hook runs
_TRACES_ITSELF = Regex(r"\s*dynobox\s+trace\s")


def trace_hooks(trial: Context) -> None:
    for number, plugin in enumerate(trial.wiring.plugins, 1):
        for why in plugin.idle_hooks:
            trial.warn(as_written(why, [plugin]))
        for file in _copies(trial, plugin.hook_files):
            tracer = _write_tracer(trial, number, plugin.name)
            _rewrite(file, tracer, partial(_events_of, plugin, file), with_args=plugin.hook_args)


def trace_project_hooks(trial: Context, project: Project, shipping: Shipping) -> list[Path]:
    """Gives the files that it changed."""
    return [
        file
        for file in _copies(trial, project.hook_files)
        if _rewrite(
            file,
            _write_tracer(trial, 0, ""),
            lambda each: each.get("hooks"),
            with_args=shipping.hooks.args,
            comments=shipping.comments,
        )
    ]


def _copies(trial: Context, files: Sequence[Path]) -> Iterator[Path]:
    """Set-up may have put a link to the user's own file in the place of one."""
    return (file for file in map(Path.resolve, files) if file.is_relative_to(trial.dirs.root.resolve()))


def _write_tracer(trial: Context, number: int, plugin: str) -> Path:
    """It holds all that it needs, since a CLI may give a hook few variables."""
    tracer = trial.dirs.private / TRACERS / str(number)
    program = tracer.with_name("tracer.py")
    program.parent.mkdir(exist_ok=True)
    program.write_text(program_text("hook_tracer.py"), encoding="utf-8")
    trace = trial.variables["DYNOBOX_TRACE"]
    for file, mode in ((tracer, "plugin"), (tracer.with_suffix(_ASYNC), "plugin-async")):
        words = (*trial.site.python(), str(program), mode, trace, plugin)
        file.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n', encoding="utf-8")
        file.chmod(0o755)
    return tracer


def _rewrite(
    file: Path,
    tracer: Path,
    events: Callable[[dict[str, Any]], object],
    *,
    with_args: bool,
    comments: bool = False,
) -> bool:
    """Whether it changed the file. What the CLI would refuse there stays in it."""
    if file.suffix == ".toml":
        return _rewrite_toml(file, tracer)
    written = read_linked(file)
    body = written.lstrip("\ufeff")
    try:
        settings = json.loads(
            without_comments(body) if comments else body, object_pairs_hook=_without_repeats
        )
        hooks = list(_hooks_in(events(settings))) if isinstance(settings, dict) else []
    except (ValueError, RecursionError):
        return False
    if wrapped := [hook for hook in hooks if _wrap(hook, tracer, with_args)]:
        file.write_text(written.removesuffix(body) + json.dumps(settings, indent=2), encoding="utf-8")
    return bool(wrapped)


def _rewrite_toml(file: Path, tracer: Path) -> bool:
    written = read_linked(file)
    body = written.lstrip("\ufeff")
    try:
        hooks = [(each.get("command"), each) for each in _hooks_in(tomllib.loads(body).get("hooks"))]
    except (ValueError, RecursionError):
        return False
    if new := {line: hook["command"] for line, hook in hooks if line and _wrap(hook, tracer, False)}:
        file.write_text(written.removesuffix(body) + with_commands(body, new), encoding="utf-8")
    return bool(new)


def _without_repeats(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return found


def _events_of(plugin: Plugin, file: Path, settings: dict[str, Any]) -> object:
    return [
        each.get("hooks", each if plugin.bare_hooks else None) for each in _holders(settings, file, plugin)
    ]


def _holders(settings: dict[str, Any], file: Path, plugin: Plugin) -> list[dict[str, Any]]:
    if not (plugin.listing and plugin.listing.file.resolve() == file):
        return [settings]
    name, entries = plugin.listing.id.rpartition("@")[0], settings.get("plugins")
    listed = entries if isinstance(entries, list) else []
    return [each for each in listed if isinstance(each, dict) and each.get("name") == name]


def _hooks_in(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and any(isinstance(value.get(key), str) for key in _LINES):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _hooks_in(each)


def _wrap(hook: dict[str, Any], tracer: Path, with_args: bool) -> bool:
    key = next(each for each in _LINES if isinstance(hook.get(each), str))
    line = hook[key]
    foreign = hook.get("type", "command") != "command" or hook.get("shell", "bash") != "bash"
    if foreign or not line.strip() or str(tracer.parent) in line or _TRACES_ITSELF.match(line):
        return False
    if hook.get("async") is True or hook.get("asyncRewake") is True:
        tracer = tracer.with_suffix(_ASYNC)
    args = hook.get("args", [] if key == "exec" else None)
    if key == "exec" and not isinstance(args, list):
        return False
    if (with_args or key == "exec") and isinstance(args, list):  # no shell reads it
        hook |= {key: str(tracer), "args": ["--", line, *args]}
    else:
        # A CLI fills in variables as text, which would break any quoting. $0 is the shell that it chose.
        hook[key] = f"exec {shlex.quote(str(tracer))} \"$0\" 3<<'{HOOK_END}'\n{line}\n{HOOK_END}\n"
    return True
