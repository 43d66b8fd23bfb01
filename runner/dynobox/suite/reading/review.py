"""Validates data against a model, and says in plain words what is wrong and where."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from dynobox.assertions.base import Assertion
from dynobox.records.source import Problem, Source, unknown_name
from dynobox.suite.reading.document import place
from dynobox.suite.vocabulary import Vocabulary
from dynobox.values import Value

M = TypeVar("M", bound=BaseModel)

_WANTED = {
    "string": "text",
    "int": "a whole number",
    "float": "a number",
    "decimal": "a number",
    "finite": "a number",
    "bool": "true or false",
    "list": "a list",
    "tuple": "a list",
    "dict": "a mapping",
    "mapping": "a mapping",
    "model": "a mapping",
}
_BOUNDS = {"gt": "more than", "ge": "at least", "lt": "less than", "le": "at most"}


@dataclass
class Review:
    """Gathers what is found while files are read."""

    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    modules: set[str] = field(default_factory=set)  # the files that scenario files import
    imports: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the same, by scenario file
    names: dict[str, str] = field(default_factory=dict)  # that scenario files give themselves
    causes: dict[str, list[Problem]] = field(default_factory=dict)  # met in reading each, wherever they lie
    secret_names: Collection[str] = ()  # that the suite file lists
    suite_env: Collection[tuple[str, str]] = ()  # of its variants and backends
    may_go_on: bool = False  # something in the suite file may bring an agent back after its last word
    secrets: dict[str, str] = field(default_factory=dict)  # also those of scenarios that do not load

    def refuse(self, source: Source, message: str) -> None:
        self.problems.append(Problem(source, message))

    def warn(self, source: Source, message: str) -> None:
        self.warnings.append(Problem(source, message))

    def validate(self, model: type[M], data: Any, at: Source, what: str) -> M | None:
        types = self.vocabulary.assertions
        context = {"harness_ids": self.vocabulary.harnesses, "assertions": types}
        try:
            return model.model_validate(data, context=context)
        except ValidationError as failure:
            errors = failure.errors(include_url=False)
            found = [(each, _follow(each["loc"], model, _Spot(at, data, what, []), types)) for each in errors]
            self.problems += _explain(found, types)
            return None


@dataclass
class _Spot:
    source: Source
    node: Any
    subject: str
    keys: list[str]  # valid in the mapping that holds the error's last key


def _explain(found: list[tuple[Any, _Spot]], types: Collection[str]) -> Iterator[Problem]:
    messages = [_message(error, spot, types) for error, spot in found]
    meant = {
        (*error["loc"][:-1], guess[1])
        for (error, _), message in zip(found, messages, strict=True)
        if error["type"] == "extra_forbidden" and (guess := re.search(r"did you mean '(.*)'\?$", message))
    }
    for (error, spot), message in zip(found, messages, strict=True):
        # Echoes of other errors: a misspelt key is also missing, and a list of bad items too short.
        if error["type"] == "missing" and error["loc"] in meant:
            continue
        if error["type"] == "too_short" and len(error["input"]) >= error["ctx"]["min_length"]:
            continue
        yield Problem(spot.source, message)


def _models(annotation: Any) -> list[type[BaseModel]]:
    if arguments := get_args(annotation):
        return [model for argument in arguments for model in _models(argument)]
    return [annotation] if isinstance(annotation, type) and issubclass(annotation, BaseModel) else []


def _follow(
    path: tuple[Any, ...], model: type[BaseModel], spot: _Spot, types: Mapping[str, type[Assertion]]
) -> _Spot:
    """Passes over what the data lacks: a union's tag, a missing key, the key of a short form."""
    models = [model]
    for part in path:
        node = spot.node
        if (
            isinstance(node, dict)
            and isinstance(tag := node.get("type", node.get("kind")), str)
            and tag in types
        ):
            models = [types[tag]]
        fields = {info.alias or name: info for each in models for name, info in each.model_fields.items()}
        spot.keys = list(fields)
        if isinstance(node, dict) and part in node:
            spot.source, spot.node, spot.subject = place(node, part, spot.source), node[part], f"'{part}'"
            if part in fields:
                models = _models(fields[part].annotation)
        elif isinstance(node, list) and isinstance(part, int) and part < len(node):
            spot.source, spot.node = place(node, part, spot.source), node[part]
            spot.subject = f"item {part + 1} of {spot.subject}"
    return spot


def _shown(value: Any) -> str:
    if value is None:
        return "but it has no value"
    if isinstance(value, Mapping):
        return "not a mapping"
    return "not a list" if isinstance(value, list | tuple) else f"not '{str(value)[:80]}'"


def _message(error: Any, spot: _Spot, types: Collection[str]) -> str:
    kind, value, context, subject = error["type"], error["input"], error.get("ctx", {}), spot.subject
    if kind == "extra_forbidden":
        return unknown_name("key", str(error["loc"][-1])[:200], spot.keys)
    if kind == "missing":
        return f"{subject} needs the key '{error['loc'][-1]}'"
    if kind == "union_tag_invalid":
        tag, allowed = str(context["tag"])[:200], re.findall(r"'([^']*)'", context["expected_tags"])
        if tag in types:
            return f"'{tag}' cannot be used here; expected one of: {', '.join(allowed)}"
        return unknown_name("assertion type", tag, allowed)
    if kind == "union_tag_not_found":
        return f"{subject} must be a mapping with the key 'type'"
    if kind in ("literal_error", "enum"):
        allowed = re.findall(r"'([^']*)'", context["expected"])
        if isinstance(value, str):
            return unknown_name(subject.replace("'", ""), value[:200], allowed)
        return f"{subject} must be one of {', '.join(allowed)}, {_shown(value)}"
    return _bad_value(error, subject)


def _bad_value(error: Any, subject: str) -> str:
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    if kind in ("too_short", "string_too_short") and context["min_length"] == 1:
        return f"{subject} must not be empty"
    if kind == "too_short":
        return f"{subject} needs at least {context['min_length']} items"
    if bound := next((name for name in _BOUNDS if name in context), None):
        return f"{subject} must be {_BOUNDS[bound]} {context[bound]}, {_shown(value)}"
    if kind.endswith(("_type", "_parsing", "_from_float", "_number")) and (
        wanted := _WANTED.get(kind.split("_")[0])
    ):
        hint = "; quote text that holds ': '" if wanted == "text" and isinstance(value, Mapping) else ""
        if kind == "model_type" and (model := _named(context.get("class_name"))):
            wanted += f" (keys: {', '.join(info.alias or name for name, info in model.model_fields.items())})"
        return f"{subject} must be {wanted}, {_shown(value)}{hint}"
    text = str(context["error"] if kind in ("value_error", "assertion_error") else error["msg"])
    if text.startswith("must "):
        return f"{subject} {text}"
    return text if text.startswith("unknown ") or not subject.startswith("'") else f"{subject}: {text}"


def _named(name: str | None) -> type[BaseModel] | None:
    return next((model for model in Value.__subclasses__() if model.__name__ == name), None)
