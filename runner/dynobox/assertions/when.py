"""Limits an assertion or a script step to some cells."""

from collections.abc import Collection
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from dynobox.records.pins import Pin
from dynobox.records.plan import Cell
from dynobox.values import Placed, listed

Names = Annotated[tuple[str, ...], BeforeValidator(listed)]
Pins = Annotated[
    tuple[Annotated[str, AfterValidator(lambda text: str(Pin.parse(text)))], ...], BeforeValidator(listed)
]


class When(Placed):
    """Holds when every key that is given holds; a key holds for any one of its names."""

    variant: Names = ()
    harness: Pins = ()
    model: Names = ()
    backend: Names = ()
    tags: Names = ()

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        keys = [key for key, field in type(self).model_fields.items() if field.default == ()]
        given = self.model_fields_set.intersection(keys)
        if not given or not all(getattr(self, key) for key in given):
            raise ValueError(f"give names under at least one of: {', '.join(keys)}")
        return self

    def holds(self, cell: Cell, tags: Collection[str] = ()) -> bool:
        if self.harness and not any(Pin.read(x).covers(cell.harness, cell.version) for x in self.harness):
            return False
        axes = ("variant", "model", "backend")
        if any(getattr(self, axis) and getattr(cell, axis) not in getattr(self, axis) for axis in axes):
            return False
        return not self.tags or any(tag in tags for tag in self.tags)
