"""Finds the tool schemas on which a provider refuses the whole request."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from dynobox.records.complaints import Complaint
from dynobox.records.mcp import full_name
from dynobox.records.offers import Offering
from dynobox.records.script import OfferedTool

_MAX_DEPTH = 32
_BY_NAME = ("properties", "$defs", "definitions")
_NESTED = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")


def with_mended(tool: OfferedTool, offering: Offering) -> OfferedTool:
    key = offering.flattened(tool.description)
    return replace(tool, mended=next(_faults({key: []}))) if key else tool


def refused_schemas(tools: Iterable[OfferedTool], left_out: Mapping[str, str] = {}) -> Iterator[Complaint]:
    """As the harness sent them, so one that it has mended is no fault. `left_out` has its reasons."""
    for name, said in left_out.items():
        yield Complaint("schema", name, f"the CLI left out the tool '{name}' for its input schema: {said}")
    for tool in tools:
        if why := next(_faults(tool.schema), None):
            name = full_name(tool.name, tool.namespace)
            yield Complaint("schema", name, f"the input schema of the tool '{name}' {why}")


def _faults(schema: Mapping[str, object]) -> Iterator[str]:
    for key in ("oneOf", "anyOf", "allOf"):
        if key in schema:
            yield f"has `{key}` at its top level, which Anthropic and OpenAI refuse"
    if schema.get("type", "object") not in ("object", "OBJECT"):
        yield "is not of type `object`, which Anthropic and OpenAI require"
    for place in _bare_arrays(schema, ()):
        yield f"has an array with no `items` at `{place}`, which OpenAI and Google refuse"


def _bare_arrays(schema: object, path: tuple[str, ...]) -> Iterator[str]:
    if not isinstance(schema, Mapping) or len(path) > _MAX_DEPTH:
        return
    kind = schema.get("type")
    if "array" in (kind if isinstance(kind, list) else [kind]) and "items" not in schema:
        yield ".".join(path)
    for key in filter(schema.__contains__, _BY_NAME):
        if isinstance(named := schema[key], Mapping):
            for name, each in named.items():
                yield from _bare_arrays(each, (*path, key, name))
    for key in filter(schema.__contains__, _NESTED):
        nested = schema[key]
        for each in nested if isinstance(nested, list) else [nested]:
            yield from _bare_arrays(each, (*path, key))
