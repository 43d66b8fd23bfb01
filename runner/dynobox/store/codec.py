"""Dataclasses to JSON values and back: camelCase keys, unknown keys ignored, missing ones defaulted.

A type's converter is built once from its annotations, so a new field needs no code here.
"""

import base64
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache
from pathlib import Path, PurePath
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from dynobox.records.sparse import SPARSE

T = TypeVar("T")
Decoder = Callable[[Any], Any]

_PLAIN = frozenset({str, int, float, bool, NoneType})


class Damaged(ValueError):
    """A JSON value does not have the shape that was written."""


def encode(value: Any) -> Any:
    kind: type = type(value)
    return value if kind in _PLAIN else _encoder(kind)(value)


def decode(kind: type[T], value: Any) -> T:
    return cast(T, _decoder(cast(Any, kind))(value))


def encode_without(record: Any, *names: str) -> dict[str, Any]:
    """For a record some of whose fields are stored in another shape."""
    kind: type = type(record)
    stored = {}
    for name, key, omitted in _stored(kind, names):
        value = getattr(record, name)
        if omitted is dataclasses.MISSING or value != omitted:
            stored[key] = value if type(value) in _PLAIN else encode(value)
    return stored


def decode_with(kind: type[T], value: Any, /, **given: Any) -> T:
    """The reverse: the fields in `given` are already decoded."""
    return cast(T, _record(cast(Any, kind))(value, given))


def objects(record: dict[str, Any], key: str, *, required: bool = False) -> list[dict[str, Any]]:
    found = record.get(key, None if required else [])
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise Damaged(f"'{key}' is not a list of objects")
    return found


@cache
def field_keys(kind: Any) -> tuple[str, ...]:
    return tuple(key for _, key in _keys(kind))


@cache
def _keys(kind: Any) -> tuple[tuple[str, str], ...]:
    return tuple((field.name, _camel(field.name)) for field in dataclasses.fields(kind))


@cache
def _stored(kind: Any, without: tuple[str, ...]) -> tuple[tuple[str, str, Any], ...]:
    """Each field's name and key, and the value with which it is left out, if there is one."""
    return tuple(
        (field.name, _camel(field.name), field.default if field.metadata == SPARSE else dataclasses.MISSING)
        for field in dataclasses.fields(kind)
        if field.name not in without
    )


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def _number(value: Decimal) -> int | float | str:
    """Text is used only where a JSON number would lose digits."""
    number = float(value)
    if Decimal(repr(number)) != value:
        return str(value)
    return int(value) if number.is_integer() else number


@cache
def _encoder(kind: type) -> Callable[[Any], Any]:
    if dataclasses.is_dataclass(kind):
        return encode_without
    encoders: tuple[tuple[Any, Callable[[Any], Any]], ...] = (
        (Enum, lambda value: value.value),
        (Decimal, _number),
        (str | PurePath | Fraction, str),
        (bytes, lambda value: base64.b64encode(value).decode()),
        (Mapping, lambda value: {key: encode(item) for key, item in value.items()}),
        (Sequence, lambda value: [encode(item) for item in value]),
        (frozenset, lambda value: sorted(encode(item) for item in value)),
    )
    for base, encoder in encoders:
        if issubclass(kind, base):
            return encoder
    raise TypeError(f"{kind.__name__} has no JSON form")


def _expect(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise Damaged(f"expected {kinds[0].__name__}, found {value!r:.40}")
    return value


def _converted(convert: Decoder, *kinds: type) -> Decoder:
    def read(value: Any) -> Any:
        try:
            return convert(_expect(value, *kinds))
        except (ValueError, ArithmeticError):
            raise Damaged(f"{value!r:.40} is not a valid value") from None

    return read


def _decimal(value: Any) -> Decimal:
    number = Decimal(str(value))
    if not number.is_finite():
        raise ValueError(value)
    return number


_SCALARS: dict[Any, Decoder] = {
    Any: lambda value: value,
    str: lambda value: _expect(value, str),
    int: lambda value: _expect(value, int),
    bool: lambda value: _expect(value, bool),
    float: lambda value: _expect(value, float, int),
    Decimal: _converted(_decimal, float, int, str),
    Fraction: _converted(Fraction, str),
    Path: _converted(Path, str),
    bytes: _converted(base64.b64decode, str),
}


@cache
def _decoder(kind: Any) -> Decoder:
    if kind in _SCALARS:
        return _SCALARS[kind]
    if dataclasses.is_dataclass(kind):
        return _record(cast(Any, kind))
    origin, args = get_origin(kind), get_args(kind)
    if origin is None and issubclass(kind, Enum):
        return _converted(kind, str, int)
    if origin is Literal:
        return _converted(lambda value: args[args.index(value)], str, int)
    if origin in (Union, UnionType):
        return _either(args)
    if origin in (Mapping, dict):
        item = _decoder(args[1])
        return lambda value: {key: item(each) for key, each in _expect(value, dict).items()}
    if origin is tuple and args[-1] is not Ellipsis:
        items = [_decoder(arg) for arg in args]
        return _converted(lambda value: tuple(f(each) for f, each in zip(items, value, strict=True)), list)
    if origin in (tuple, Sequence, list, frozenset):
        item, collect = _decoder(args[0]), tuple if origin is Sequence else origin
        return lambda value: collect(map(item, _expect(value, list)))
    raise TypeError(f"{kind} has no JSON form")


def _either(kinds: tuple[Any, ...]) -> Decoder:
    *earlier, last = (_decoder(kind) for kind in kinds if kind is not NoneType)
    optional = NoneType in kinds

    def read(value: Any) -> Any:
        if value is None and optional:
            return None
        for decoder in earlier:
            try:
                return decoder(value)
            except Damaged:
                continue
        return last(value)

    return read


@cache
def _record(kind: Any) -> Callable[..., Any]:
    hints = get_type_hints(kind)
    fields = [
        (
            field.name,
            _camel(field.name),
            _decoder(hints[field.name]),
            field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING,
        )
        for field in dataclasses.fields(kind)
    ]

    def read(value: Any, given: dict[str, Any] | None = None) -> Any:
        _expect(value, dict)
        found = given or {}
        for name, key, decoder, required in fields:
            if name in found:
                continue
            if key in value:
                try:
                    found[name] = decoder(value[key])
                except Damaged as error:
                    raise Damaged(f"{key}: {error}") from None
            elif required:
                raise Damaged(f"'{key}' is missing")
        return kind(**found)

    return read


class Decoded:
    """Decodes each distinct value once, so that a large run shares its cells and claims."""

    def __init__(self) -> None:
        self._seen: dict[tuple[type, str], Any] = {}

    def __call__(self, kind: type[T], value: Any) -> T:
        key = (kind, repr(value))
        if key not in self._seen:
            self._seen[key] = decode(kind, value)
        return cast(T, self._seen[key])
