"""Gives a module's default export the form that a YAML file is read into."""

from contextlib import closing
from pathlib import Path
from typing import Any

from dynobox.records.source import Source
from dynobox.suite.keys.cli_mocks import Handler
from dynobox.suite.node.process import Node, NodeFailed
from dynobox.suite.reading.document import BadFile, LocatedList, place, read_text
from dynobox.suite.reading.review import Review
from dynobox.values import Located

_HOLDING_TESTS = ("scenarios", "cases", "assertions", "steps")


def read_module(file: Path, review: Review) -> Any:
    read_text(file)  # for the limits and messages that every scenario file has
    with closing(Node(file)) as node:
        try:
            reply = node.load()
        except NodeFailed as error:
            raise BadFile(Source(str(file), error.line or 1), str(error)) from None
    review.modules.update(reply["modules"])
    review.imports[str(file)] = tuple(sorted(reply["modules"]))
    if printed := reply["printed"].strip():
        review.warn(Source(str(file)), f"the file prints to stdout, which is dropped: {printed[:80]!r}")
    data = _value(reply["data"], str(file), review)
    if not isinstance(data, Located):
        raise BadFile(Source(str(file)), "the default export must be an object: defineDyno({...})")
    return data


def _value(node: dict[str, Any], file: str, review: Review) -> Any:
    source = Source(file, node["line"])
    if "pairs" in node:
        mapping = Located({key: _value(item, file, review) for key, _, item in node["pairs"]})
        mapping.source, mapping.lines = source, {key: line for key, line, _ in node["pairs"]}
        for key, line in node.get("repeated", ()):
            report = review.refuse if key in _HOLDING_TESTS else review.warn
            report(place(mapping, key, source), f"repeated key '{key}'; the one on line {line} is lost")
        return mapping
    if "items" in node:
        items = LocatedList(_value(item, file, review) for item in node["items"])
        items.source, items.lines = source, [item["line"] for item in node["items"]]
        return items
    return Handler(source, node["handler"]) if "handler" in node else node["value"]
