"""`@frozen`: what `@dataclass(frozen=True, slots=True)` makes, in a fraction of the time.

`dataclass` compiles six methods for each class at import, and a run defines some two hundred classes of
which it uses a few. Here only `__init__` is compiled, and not before it is needed.
"""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from reprlib import recursive_repr
from typing import Any, NoReturn, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(written: type[T]) -> type[T]:
    """For a class with no base, whose fields are all plain parameters of `__init__`."""
    written.__doc__ = written.__doc__ or written.__name__  # or `dataclass` works out a signature for it
    kind: Any = dataclass(init=False, repr=False, eq=False, slots=True)(written)
    kind.__dataclass_params__.frozen = True  # which a dataclass that derives from it must match
    names = [each.name for each in fields(kind) if each.compare]
    compared: Callable[[Any], object] = attrgetter(*names) if names else type

    def equal(self: object, other: object) -> Any:
        return compared(self) == compared(other) if type(other) is type(self) else NotImplemented

    def assign(self: object, name: str, value: object) -> None:
        if type(self) is kind or name in kind.__slots__:
            raise FrozenInstanceError(f"cannot assign to field {name!r}")
        object.__setattr__(self, name, value)

    methods = {
        "__init__": _Initializer(kind),
        "__eq__": equal,
        "__hash__": lambda self: hash(compared(self)),
        "__repr__": _shown,
        "__setattr__": assign,
        "__delattr__": _delete,
        "__getstate__": _state,
        "__setstate__": _restore,
    }
    for name in methods.keys() - vars(kind).keys():
        setattr(kind, name, methods[name])
    return kind  # type: ignore[no-any-return]


class _Initializer:
    """Puts the real `__init__` in its place when it is first looked up. Two threads may both do so."""

    def __init__(self, kind: Any) -> None:
        self._kind = kind

    def __get__(self, record: object, owner: type) -> Any:
        method = self._kind.__init__ = _compiled_init(self._kind)
        return method.__get__(record, owner)


def _compiled_init(kind: Any) -> Any:
    scope: dict[str, Any] = {"_MISSING": MISSING}
    parameters, lines = ["_self"], []
    for each in fields(kind):
        name = value = each.name
        scope[f"_set_{name}"], scope[f"_default_{name}"] = vars(kind)[name].__set__, each.default
        if each.default_factory is not MISSING:
            scope[f"_make_{name}"] = each.default_factory
            value = f"_make_{name}() if {name} is _MISSING else {name}"
        required = each.default is MISSING and each.default_factory is MISSING
        parameters.append(name if required else f"{name}=_default_{name}")
        lines.append(f"_set_{name}(_self, {value})")
    if hasattr(kind, "__post_init__"):
        lines.append("_self.__post_init__()")
    exec(f"def __init__({', '.join(parameters)}): {'; '.join(lines) or 'pass'}", scope)
    method = scope["__init__"]
    method.__qualname__ = f"{kind.__qualname__}.__init__"
    return method


@recursive_repr()
def _shown(self: Any) -> str:
    parts = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(parts)})"


def _delete(self: object, name: str) -> NoReturn:
    raise FrozenInstanceError(f"cannot delete field {name!r}")


def _state(self: Any) -> list[object]:
    return [getattr(self, each.name) for each in fields(self)]


def _restore(self: Any, state: list[object]) -> None:
    for each, value in zip(fields(self), state, strict=True):
        object.__setattr__(self, each.name, value)
