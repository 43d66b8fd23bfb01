"""`@frozen` is held against the standard library's own decorator."""

import copy
import dataclasses
import importlib
import inspect
import pkgutil
from dataclasses import FrozenInstanceError, dataclass, field

import pytest

import dynobox
from dynobox.frozen import frozen


def observed(decorator):
    @decorator
    class Point:
        x: int
        y: int = 2
        tags: tuple = field(default_factory=tuple)
        secret: str = field(default="", repr=False)
        note: str = field(default="", compare=False)

        def __post_init__(self):
            if self.x < 0:
                raise ValueError("negative")

    @dataclass(frozen=True)
    class Deep(Point):
        z: int = 0

    class Plain(Point):
        pass

    def outcome(attempt):
        try:
            return repr(attempt())
        except (TypeError, ValueError, FrozenInstanceError) as error:
            return type(error), str(error)

    attempts = [
        lambda: Plain(1),  # the first use may well be through another class
        lambda: Point(1, tags=("a",), secret="s"),
        lambda: Point(),
        lambda: Point(1, w=2),
        lambda: Point(-1),
        lambda: [Point(1) == each for each in (Point(1, note="n"), Point(1, secret="s"), Plain(1), (1, 2))],
        lambda: hash(Point(1, note="n")),
        lambda: hash(Point([])),
        lambda: setattr(Point(1), "x", 2),
        lambda: delattr(Point(1), "x"),
        lambda: setattr(Plain(1), "x", 2),
        lambda: hasattr(Point(1), "__dict__"),
        lambda: dataclasses.replace(Point(1), y=3),
        lambda: dataclasses.asdict(Point(1)),
        lambda: (copy.copy(Point(1)), copy.deepcopy(Deep(1, z=4))),
        lambda: (Point.__match_args__, list(inspect.signature(Point).parameters)),
    ]
    return [outcome(each) for each in attempts]


def test_a_frozen_class_behaves_as_a_frozen_dataclass():
    assert observed(frozen) == observed(dataclass(frozen=True, slots=True))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # of what mitmproxy imports
def test_each_record_takes_the_parameters_that_its_fields_declare():
    """`dataclass` would refuse a bad order of fields at import; `frozen` only at the first use."""
    names = [each.name for each in pkgutil.walk_packages(dynobox.__path__, "dynobox.")]
    modules = [importlib.import_module(name) for name in names if ".guest." not in name]
    kinds = {each for module in modules for each in vars(module).values() if isinstance(each, type)}
    records = [
        each for each in kinds if dataclasses.is_dataclass(each) and not each.__dataclass_params__.init
    ]
    assert len(records) > 100
    for kind in records:
        declared = dataclasses.fields(kind)
        assert list(inspect.signature(kind).parameters) == [each.name for each in declared], kind
        assert all(each.init and not each.kw_only and each.hash is None for each in declared), kind


def test_a_record_takes_no_new_attribute():
    @frozen
    class Empty:
        pass

    assert Empty() == Empty()
    with pytest.raises(FrozenInstanceError):
        Empty().other = 1
