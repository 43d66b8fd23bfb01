"""What the CLIs share whose plugins are JavaScript modules."""

from collections.abc import Iterator, Sequence

from dynobox.guest import program_text
from dynobox.harnesses.common.plugins.npm_package import absent
from dynobox.harnesses.stream import Json, json_lines, table
from dynobox.records.plugins import Plugin
from dynobox.records.regexes import Regex
from dynobox.records.wiring import Task

_NOT_FOUND = Regex(r"""Cannot find (?:module|package) ['"]((?:@[\w.-]+/)?\w[\w.-]*)""")


def tracing_program(name: str, beside: str, setup: object) -> str:
    """A guest program that may call `tracedHook`."""
    return program_text("module_trace.js", beside=__file__) + program_text(name, beside=beside, setup=setup)


def traced_as(task: Task, plugin: Plugin) -> Json:
    return {"trace": str(task.dirs.logs / "trace.jsonl"), "plugin": plugin.name, "folder": str(plugin.folder)}


def events_of(kind: str, lines: Sequence[str]) -> Iterator[Json]:
    fitting = json_lines(line for line in lines if f'"{kind}"' in line)
    return (each for each in map(table, fitting) if each.get("type") == kind)


def with_remedy(why: str, plugin: Plugin) -> str:
    """For an import of a package that is not there."""
    if not (found := _NOT_FOUND.search(why)):
        return why
    if found[1] in absent(plugin.source):
        return f"{why}; dynobox downloads nothing, so run `npm install` in {plugin.source} first"
    return f"{why}; a trial has only those `dependencies` of the package that are installed"
