"""Which values are secret, and their removal from text, files and records."""

import dataclasses
import functools
import itertools
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import Enum
from pathlib import PurePath
from typing import Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints

from dynobox.redaction.forms import MIN_LENGTH, Form, forms_of, unquoted_forms_of
from dynobox.redaction.names import ADDRESS_NAME, is_secret, may_hold_secret
from dynobox.redaction.parts import credentials_in
from dynobox.redaction.views import ENTITIES, INVISIBLE, QUOTING, View

T = TypeVar("T")
_CUT = re.compile(r"(?:\n|\\n)\[output truncated\]")  # as playback ends a long result
_NOT_JSON = object()
_SWELLING = 32  # a program may colour each character by itself
_Marked = list[tuple[Form, str]]


@dataclasses.dataclass(frozen=True)
class Secrets:
    """Each method gives back its very argument when that holds no secret."""

    names: Mapping[str, str] = dataclasses.field(default_factory=dict, repr=False)  # by value

    @staticmethod
    def among(variables: Iterable[tuple[str, str]], listed: Collection[str] = ()) -> "Secrets":
        found = list[tuple[str, str]]()
        for name, value in variables:
            if not (name in listed or may_hold_secret(name)):
                continue
            if whole := is_secret(name, value, listed):
                found.append((name, value.strip()))
            if whole or ADDRESS_NAME.search(name):
                found += ((name, part) for part in credentials_in(value))
        return Secrets({value: name for name, value in sorted(found, reverse=True)})

    def __bool__(self) -> bool:
        return bool(self.names)

    def __or__(self, other: "Secrets") -> "Secrets":
        return self if other.names.keys() <= self.names.keys() else Secrets({**other.names, **self.names})

    def found_in(self, text: str) -> bool:
        views = self._views(text) if self.names else ()
        return any(next(form.spans(view.text), None) for view, forms in views for form, _ in forms)

    def text(self, text: str) -> str:
        if not self.names or len(text) < MIN_LENGTH:
            return text
        spans = list[tuple[int, int, str]]()
        for view, forms in self._views(text):
            found = [(span, mark) for form, mark in forms for span in form.spans(view.text)]
            for cut in _CUT.finditer(view.text) if "[output truncated]" in view.text else ():
                edges = (((form.edge(view.text, cut.start()), cut.start()), mark) for form, mark in forms)
                found += (edge for edge in edges if edge[0][0] < cut.start())
            placed = view.original([span for span, _ in found])
            spans += ((*span, mark) for span, (_, mark) in zip(placed, found, strict=True))
        parts, done = list[str](), 0
        for start, end, mark in sorted(spans, key=lambda span: (span[0], -span[1], span[2])):
            if start >= done:
                wide = text.startswith("\0", start + 1)  # so that the rest stays UTF-16
                parts += (text[done:start], "\0".join(mark) if wide else mark)
            done = max(done, end)
        return "".join((*parts, text[done:])) if spans else text

    def without_edge(self, text: str) -> str:
        """For a text that was cut short: drops the start of a secret at its end."""
        near, keep = max(len(text) - _SWELLING * self._longest, 0), len(text)
        for view, forms in self._views(text[near:]):
            size = len(view.text)
            if (at := min((form.edge(view.text, size) for form, _ in forms), default=size)) < size:
                keep = min(keep, near + view.original([(at, size)])[0][0])
        return text[:keep]

    def without_edges(self, start: bytes, end: bytes) -> tuple[bytes, bytes]:
        """For a file that loses its middle: drops as much on both sides as one secret could take up."""
        margin = 2 * self._longest
        if not margin:
            return start, end
        # Whole secrets go first, or the new cuts could halve one.
        start, end = self.file("", start), self.file("", end)
        return start[:-margin], end[margin:]

    def file(self, name: str, content: bytes) -> bytes:
        """JSON and JSON lines stay valid."""
        if not self.names or not self.found_in(text := content.decode(errors="surrogateescape")):
            return content
        if name.endswith((".json", ".jsonl", ".ndjson")):
            documents = [text] if name.endswith(".json") else text.split("\n")
            runs = itertools.groupby(documents, lambda each: _parsed(each) is not _NOT_JSON)
            text = "\n".join(
                "\n".join(map(self._json, run)) if valid else self.text("\n".join(run)) for valid, run in runs
            )
        else:
            text = self.text(text)
        return text.encode(errors="surrogateescape")

    def value(self, value: T) -> T:
        """Redacts every string in a record or model, but for enums and fields with a fixed set of values."""
        return cast(T, self._walk(value)) if self.names else value

    def _views(self, text: str) -> Iterator[tuple[View, _Marked]]:
        view = View(text)
        yield view, self._forms
        for undoing in (INVISIBLE, ENTITIES, ENTITIES):  # twice, for HTML inside JSON or inside HTML
            if (plainer := view.without(undoing)) is not view:
                yield (view := plainer), self._forms
            elif undoing is ENTITIES:
                break
        if self._unquoted:
            yield view.without(QUOTING), self._unquoted

    @functools.cached_property
    def _forms(self) -> _Marked:
        return [(form, mark) for value, mark in self._marks() for form in forms_of(value)]

    @functools.cached_property
    def _unquoted(self) -> _Marked:
        return [(form, mark) for value, mark in self._marks() for form in unquoted_forms_of(value)]

    @functools.cached_property
    def _longest(self) -> int:
        return max((len(form.text.encode(errors="replace")) for form, _ in self._forms), default=0)

    def _marks(self) -> Iterator[tuple[str, str]]:
        for number, (value, name) in enumerate(sorted(self.names.items())):
            # One word to a shell, a pattern and a glob, so that a redacted assertion means what it did.
            mark = "REDACTED_" + re.sub(r"\W", "_", name, flags=re.ASCII)
            if any(each in mark for each in self.names):
                mark = f"_{number}_"
            yield value, mark

    def _json(self, document: str) -> str:
        plain = self.text(document)
        if plain is document or _parsed(plain) is not _NOT_JSON:
            return plain
        return json.dumps(self._walk(_parsed(document), numbers=True))

    def _walk(self, value: Any, numbers: bool = False) -> Any:
        if isinstance(value, Enum):
            return value
        if isinstance(value, str):
            return value if (text := self.text(value)) is value else type(value)(text)
        if isinstance(value, PurePath):
            return type(value)(self.text(str(value))) if self.found_in(str(value)) else value
        if isinstance(value, bytes):
            return self.file("", value)
        if numbers and isinstance(value, int | float):
            return self.text(str(value)) if self.found_in(str(value)) else value
        if isinstance(value, tuple | list | frozenset):
            items = [self._walk(item, numbers) for item in value]
            return value if _same(items, value) else type(value)(items)
        if isinstance(value, Mapping):
            # Free-form data, such as a tool's input, where a secret may stand as a number.
            keys, items = [self._walk(key) for key in value], [self._walk(v, True) for v in value.values()]
            same = _same(keys, value) and _same(items, value.values())
            return value if same else dict(zip(keys, items, strict=True))
        old = {name: getattr(value, name) for name in _open_fields(cast(Any, type(value)))}
        changes = {name: new for name, part in old.items() if (new := self._walk(part)) is not part}
        if not changes:
            return value
        if hasattr(value, "model_copy"):
            return value.model_copy(update=changes)
        return dataclasses.replace(value, **changes)


def _same(new: Iterable[object], old: Iterable[object]) -> bool:
    return all(one is other for one, other in zip(new, old, strict=True))


def _parsed(document: str) -> Any:
    try:
        return json.loads(document)
    except (ValueError, RecursionError):
        return _NOT_JSON


@functools.cache
def _open_fields(kind: Any) -> tuple[str, ...]:
    if dataclasses.is_dataclass(kind):
        hints = get_type_hints(kind)
        fields = {field.name: hints[field.name] for field in dataclasses.fields(kind) if field.init}
    else:
        fields = {name: field.annotation for name, field in getattr(kind, "model_fields", {}).items()}
    return tuple(name for name, hint in fields.items() if not _fixed(hint))


def _fixed(hint: Any) -> bool:
    parts = [part for part in get_args(hint) if part not in (type(None), ...)]
    return get_origin(hint) is Literal or (bool(parts) and all(map(_fixed, parts)))
